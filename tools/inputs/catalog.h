/* All members of one tar archive in memory, to be found by name. */
#ifndef CLI_CATALOG_H
#define CLI_CATALOG_H

#include <stddef.h>

#include "tar_reader.h"

/* An entry of an index, which is sorted by text and then by position. */
typedef struct cli_key {
    const char *text;
    size_t length;   /* The text need not end there. */
    size_t position; /* The member's place in the archive's order. */
} cli_key;

typedef struct cli_member_index {
    cli_key *keys;
    size_t count;
} cli_member_index;

void cli_index_sort(cli_member_index *index);

/* Returns the number of keys that come before `key`. */
size_t cli_index_rank(const cli_member_index *index, cli_key key);

/* Start with all zeros. */
typedef struct cli_catalog {
    cli_member *members; /* In the archive's order. */
    size_t count;
    char **paths; /* Each member's name without "./" and spare slashes. */
    cli_member_index by_path;
} cli_catalog;

void cli_catalog_read(cli_catalog *catalog, const char *archive);

/* Returns a member as `tar -x` would show it: a link has the bytes of the member that it leads to,
 * and is unreadable if it leads to none. The strings last as long as the catalog. */
cli_member cli_catalog_resolve(const cli_catalog *catalog, size_t position);

void cli_catalog_clear(cli_catalog *catalog);

#endif
