/* A chained hash table whose records lie in a spool. Most keys that are sought are new, and a Bloom
 * filter answers for those without reading it. */
#include "ledger.h"

#include <stdlib.h>
#include <string.h>

#include "text.h"

enum { BUCKETS = 1 << 16, FILTER_WORDS = 1 << 18 };

/* The key and the value follow it, each with its terminator. */
typedef struct record {
    uint64_t previous; /* Where the bucket's older record starts, plus 1, or 0. */
    uint64_t hash;
    uint64_t text_size;
} record;

struct cli_index {
    uint64_t newest[BUCKETS];
    uint64_t filter[FILTER_WORDS];
};

/* FNV-1a, with its high bits folded into the low ones. */
uint64_t cli_hash(uint64_t seed, const void *bytes, size_t size)
{
    uint64_t hash = seed ^ 0xCBF29CE484222325;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001B3;
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 32;
}

uint64_t cli_hash_text(uint64_t seed, const char *text)
{
    return cli_hash(seed, text, strlen(text) + 1);
}

static uint64_t filter_bits(uint64_t hash)
{
    uint64_t bits = 0;
    for (int shift = 40; shift < 64; shift += 6)
        bits |= (uint64_t)1 << (hash >> shift & 63);
    return bits;
}

void cli_ledger_clear(cli_ledger *book)
{
    free(book->index);
    book->index = NULL;
    cli_spool_clear(&book->records);
}

void cli_ledger_add(cli_ledger *book, const char *key, const char *value)
{
    if (!book->index)
        book->index = cli_need(calloc(1, sizeof *book->index));
    const size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
    const uint64_t hash = cli_hash_text(0, key);
    const record head = {book->index->newest[hash % BUCKETS], hash, key_size + value_size};
    book->index->newest[hash % BUCKETS] = book->records.size + 1;
    book->index->filter[hash % FILTER_WORDS] |= filter_bits(hash);
    cli_spool_append(&book->records, &head, sizeof head);
    cli_spool_append(&book->records, key, key_size);
    cli_spool_append(&book->records, value, value_size);
}

char *cli_ledger_find(const cli_ledger *book, const char *key)
{
    const uint64_t hash = cli_hash_text(0, key);
    if (!book->index || (~book->index->filter[hash % FILTER_WORDS] & filter_bits(hash)))
        return NULL;

    char *value = NULL;
    record head;
    for (uint64_t at = book->index->newest[hash % BUCKETS]; at && !value; at = head.previous) {
        cli_spool_read(&book->records, at - 1, &head, sizeof head);
        if (head.hash != hash)
            continue;
        char *text = cli_need(malloc((size_t)head.text_size));
        cli_spool_read(&book->records, at - 1 + sizeof head, text, (size_t)head.text_size);
        if (strcmp(text, key) == 0)
            value = cli_need(strdup(text + strlen(key) + 1));
        free(text);
    }
    return value;
}

int cli_ledger_peek(const cli_ledger *book, const char *key)
{
    char *value = cli_ledger_find(book, key);
    const int first = value ? (unsigned char)*value : -1;
    free(value);
    return first;
}

cli_identity cli_identify(const struct stat *status)
{
    cli_identity key;
    snprintf(key.text, sizeof key.text, "%jx:%jx", (uintmax_t)status->st_dev,
             (uintmax_t)status->st_ino);
    return key;
}
