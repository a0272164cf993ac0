/* A map of strings that can hold an entry for every file of a run in a few megabytes of memory. */
#ifndef CLI_LEDGER_H
#define CLI_LEDGER_H

#include <sys/stat.h>

#include "spool.h"

/* Start with all zeros. */
typedef struct cli_ledger {
    struct cli_index *index; /* NULL while it is empty. */
    cli_spool records;
} cli_ledger;

void cli_ledger_clear(cli_ledger *book);

/* A later value hides an earlier one. */
void cli_ledger_add(cli_ledger *book, const char *key, const char *value);

/* Returns the value, from malloc(), or NULL for a new key. */
char *cli_ledger_find(const cli_ledger *book, const char *key);

/* Returns the first character of the value, which is 0 if that is empty, or -1 for a new key. */
int cli_ledger_peek(const cli_ledger *book, const char *key);

/* These continue the hash `seed`, which may be 0, over more bytes, or a text with its end. */
uint64_t cli_hash(uint64_t seed, const void *bytes, size_t size);
uint64_t cli_hash_text(uint64_t seed, const char *text);

/* A key for a file, whatever its names. */
typedef struct cli_identity {
    char text[48];
} cli_identity;
cli_identity cli_identify(const struct stat *status);

#endif
