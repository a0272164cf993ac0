/* Tar archives, through libarchive. In a build without it, opening one fails and says so. */
#ifndef CLI_TAR_H
#define CLI_TAR_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

typedef struct archive cli_tar;

/* Whether the name ends in .tar, in any letter case. */
bool cli_names_tar(const char *path);

typedef struct cli_member {
    const char *name; /* Valid until the next member. */
    bool is_plain;    /* Not a link, a device or a sparse file: its bytes lie at `offset`. */
    uint64_t offset, size;
    time_t modified;
} cli_member;

/* These return NULL with a static phrase in `problem` if they fail. */
cli_tar *cli_tar_open(const char *path, const char **problem);
cli_tar *cli_tar_create(FILE *stream, const char **problem);

/* Gives the next member that is no folder. At the end it returns false, and sets `problem` if the
 * archive is damaged. */
bool cli_tar_next(cli_tar *tar, cli_member *member, const char **problem);

/* These return 0 or an errno value. Closing a new archive ends it, but leaves its stream open. */
int cli_tar_add(cli_tar *tar, const char *name, const void *bytes, size_t size);
int cli_tar_close(cli_tar *tar);

#endif
