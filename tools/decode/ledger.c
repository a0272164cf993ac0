/* A chained hash table whose records lie in an append-only log. The start of the log is in memory,
 * and the rest in a temporary file that only large runs need. */
#include "ledger.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/text.h"

enum { BUCKETS = 1 << 17, RESIDENT_BYTES = 1 << 19 };

/* The key and the value follow it, each with its terminator. */
typedef struct record {
    uint64_t previous; /* The offset of the bucket's older record, or 0. */
    uint64_t hash;
    uint64_t text_size;
} record;

struct ledger {
    uint64_t end; /* Of the log. It starts at 1, so that offset 0 means none. */
    FILE *overflow;
    uint64_t newest[BUCKETS];
    char resident[RESIDENT_BYTES];
};

/* FNV-1a. */
static uint64_t hash_text(const char *text)
{
    uint64_t hash = 0xCBF29CE484222325;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001B3;
    return hash;
}

static int load(const ledger *book, uint64_t offset, void *bytes, size_t size)
{
    if (offset < RESIDENT_BYTES) {
        memcpy(bytes, book->resident + offset, size);
        return 0;
    }
    const ssize_t got = pread(fileno(book->overflow), bytes, size, (off_t)offset);
    return got == (ssize_t)size ? 0 : EIO;
}

static int store(ledger *book, uint64_t offset, const void *bytes, size_t size)
{
    if (offset < RESIDENT_BYTES) {
        memcpy(book->resident + offset, bytes, size);
        return 0;
    }
    if (!book->overflow)
        book->overflow = tmpfile();
    const ssize_t put =
        book->overflow ? pwrite(fileno(book->overflow), bytes, size, (off_t)offset) : -1;
    if (put < 0)
        return errno;
    return put == (ssize_t)size ? 0 : ENOSPC;
}

ledger *ledger_create(void)
{
    ledger *book = cli_need(calloc(1, sizeof *book));
    book->end = 1;
    return book;
}

void ledger_destroy(ledger *book)
{
    if (book && book->overflow)
        fclose(book->overflow);
    free(book);
}

int ledger_add(ledger *book, const char *key, const char *value)
{
    const size_t key_size = strlen(key) + 1;
    const size_t value_size = strlen(value) + 1;
    const uint64_t hash = hash_text(key);
    const record head = {book->newest[hash % BUCKETS], hash, key_size + value_size};
    const size_t size = sizeof head + key_size + value_size;

    char *bytes = cli_need(malloc(size));
    memcpy(bytes, &head, sizeof head);
    memcpy(bytes + sizeof head, key, key_size);
    memcpy(bytes + sizeof head + key_size, value, value_size);

    /* A record lies wholly in memory or wholly in the file. */
    if (book->end < RESIDENT_BYTES && book->end + size > RESIDENT_BYTES)
        book->end = RESIDENT_BYTES;
    const int error = store(book, book->end, bytes, size);
    if (error == 0) {
        book->newest[hash % BUCKETS] = book->end;
        book->end += size;
    }
    free(bytes);
    return error;
}

int ledger_find(const ledger *book, const char *key, char **value)
{
    const uint64_t hash = hash_text(key);
    int error = 0;
    record head;

    *value = NULL;
    for (uint64_t at = book->newest[hash % BUCKETS]; at && !*value; at = head.previous) {
        error = load(book, at, &head, sizeof head);
        if (error == 0 && head.hash == hash) {
            char *text = cli_need(malloc((size_t)head.text_size));
            error = load(book, at + sizeof head, text, (size_t)head.text_size);
            if (error == 0 && strcmp(text, key) == 0)
                *value = cli_need(strdup(text + strlen(key) + 1));
            free(text);
        }
        if (error != 0)
            break;
    }
    return error;
}
