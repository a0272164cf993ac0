/* Lists the members of a tar archive, and the places where some may be missing. */
#ifndef CLI_TAR_READER_H
#define CLI_TAR_READER_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef enum cli_member_type {
    CLI_MEMBER_FILE, /* Its bytes lie at `offset`. */
    CLI_MEMBER_HARD_LINK,
    CLI_MEMBER_SYMBOLIC_LINK,
    CLI_MEMBER_UNREADABLE, /* A device, a sparse file or a file that is cut short. */
    CLI_MEMBER_DAMAGE,     /* No member, but a place where some may be missing. Its name is "". */
} cli_member_type;

typedef struct cli_member {
    cli_member_type type;
    const char *name;
    const char *detail; /* A link's target, or the problem in words. It is "" for a file. */
    uint64_t offset, size;
    time_t modified;
} cli_member;

typedef struct cli_tar_reader cli_tar_reader;

/* A file that cannot be read as an archive gives one CLI_MEMBER_DAMAGE. */
cli_tar_reader *cli_tar_reader_open(const char *path);

/* Gives the next member that is no folder, or returns false. Its strings last until the next call.
 * After damage, the listing goes on at the next header that can be found. */
bool cli_tar_reader_next(cli_tar_reader *reader, cli_member *member);

/* Accepts NULL. */
void cli_tar_reader_close(cli_tar_reader *reader);

#endif
