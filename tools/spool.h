/* Bytes that are appended and read back, however many, in a megabyte of memory. The rest go to a
 * temporary file, and stay in memory only if no such file can be written. */
#ifndef CLI_SPOOL_H
#define CLI_SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Start with all zeros. */
typedef struct cli_spool {
    uint64_t size;
    uint64_t stored; /* This many bytes from the start are in the file. */
    char *tail;      /* The bytes after those that are stored. */
    size_t capacity;
    int file;
    bool has_file, stays_in_memory;
} cli_spool;

void cli_spool_append(cli_spool *spool, const void *bytes, size_t size);

/* Reads what has been appended, or fails. */
void cli_spool_read(const cli_spool *spool, uint64_t offset, void *bytes, size_t size);

void cli_spool_clear(cli_spool *spool);

#endif
