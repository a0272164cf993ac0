/* Searches a tar archive for image files, and for the members that go with them. */
#ifndef CLI_ARCHIVE_H
#define CLI_ARCHIVE_H

#include "kinds.h"
#include "tools/inputs.h"

/* A queue of members that belong to no image. Start with all zeros, and clear `records` in the end.
 */
typedef struct cli_strays {
    cli_spool records;
    uint64_t next; /* The offset of the first record that has not been given. */
} cli_strays;

/* All that it points to must outlast the search. */
typedef struct cli_archive_rules {
    unsigned sought;         /* A combination of CLI_SEEK_JPEG and CLI_SEEK_BITMAPS. */
    cli_census *passed_over; /* Counts the images of other kinds. */
    cli_strays *strays;      /* If it is NULL, neither strays nor companions are sought. */
    bool companions; /* Whether companions are sought. If not, all other members are strays. */
} cli_archive_rules;

typedef struct cli_archive_search cli_archive_search;

/* `path` must outlast the search. */
cli_archive_search *cli_archive_open(const char *path, const cli_archive_rules *rules);

/* These give the next input, or return false. `relative` is the member's name as it is stored. */
bool cli_archive_next(cli_archive_search *search, cli_input *input);
bool cli_strays_next(cli_strays *strays, cli_input *stray);

/* Accepts NULL. */
void cli_archive_close(cli_archive_search *search);

#endif
