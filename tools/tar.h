/* Writes tar archives, through libarchive. In a build without it, creating one fails and says so.
 */
#ifndef CLI_TAR_H
#define CLI_TAR_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

typedef struct archive cli_tar;

/* Whether the name ends in .tar, in any letter case. */
bool cli_names_tar(const char *path);

/* Returns NULL with a static phrase in `problem` if it fails. */
cli_tar *cli_tar_create(FILE *stream, const char **problem);

/* The functions below return 0 or an errno value. After an error, the new archive is of no use. */

int cli_tar_add(cli_tar *tar, const char *name, const void *bytes, size_t size);

/* Adds a regular file whose bytes lie at `offset` in the file `source`, such as a member of another
 * archive. It needs little memory whatever the size. */
int cli_tar_copy(cli_tar *tar, const char *name, const char *source, uint64_t offset, uint64_t size,
                 time_t modified);

/* Ends the archive, but leaves its stream open. */
int cli_tar_close(cli_tar *tar);

#endif
