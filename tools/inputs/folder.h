/* Searches a folder and those below it for image files. */
#ifndef CLI_FOLDER_H
#define CLI_FOLDER_H

#include <time.h>

#include "kinds.h"
#include "tools/inputs.h"
#include "tools/ledger.h"

/* All that it points to must outlast the search. */
typedef struct cli_folder_rules {
    unsigned sought;            /* A combination of CLI_SEEK_JPEG and CLI_SEEK_BITMAPS. */
    const cli_ledger *excluded; /* The identities of folders to leave out. */
    cli_census *passed_over;    /* Counts the images of other kinds. */
    struct timespec started;    /* Newer files are not counted: they may be the run's outputs. */
} cli_folder_rules;

typedef struct cli_folder_search cli_folder_search;

/* Returns NULL and sets errno if the folder cannot be listed. */
cli_folder_search *cli_folder_open(const char *path, const struct stat *status,
                                   const cli_folder_rules *rules);

/* Gives the next file, or a folder that cannot be listed, or returns false. `relative` is the path
 * below the folder that was opened. */
bool cli_folder_next(cli_folder_search *search, cli_input *input);

/* Accepts NULL. */
void cli_folder_close(cli_folder_search *search);

#endif
