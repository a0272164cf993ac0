/* A map of strings that can hold an entry for every file of a run in a few megabytes of memory. */
#ifndef CLI_DECODE_LEDGER_H
#define CLI_DECODE_LEDGER_H

typedef struct ledger ledger;

ledger *ledger_create(void);

/* Accepts NULL. */
void ledger_destroy(ledger *book);

/* These two return 0 or an errno value. `*value` comes from malloc(), or is NULL for a new key. */
int ledger_add(ledger *book, const char *key, const char *value);
int ledger_find(const ledger *book, const char *key, char **value);

#endif
