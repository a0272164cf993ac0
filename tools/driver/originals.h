/* Knows the user's originals: the inputs of a run, and the folders that they come from. */
#ifndef CLI_DRIVER_ORIGINALS_H
#define CLI_DRIVER_ORIGINALS_H

#include "task.h"
#include "tools/ledger.h"

/* Set `asked` and zero the rest. The inputs are listed only when a question needs it. */
typedef struct originals {
    const task *asked;
    cli_ledger unsearched; /* The identities of the output folders that the search leaves out. */
    cli_ledger inputs;     /* From the identity of each input to its path. */
    cli_ledger folders;    /* The identities of the input folders. */
    cli_ledger answers;    /* From a folder's path to "y" if it is in an input folder, or "n". */
    bool knows_inputs;
} originals;

/* Notes that the search for inputs leaves out this folder. Call it before the functions below. */
void originals_exclude(originals *known, const char *folder);

/* Returns the path of the input that a file is, from malloc(), or NULL. */
char *originals_find_input(originals *known, const struct stat *status);

/* Makes input folders of the folders among the operands, which takes no search. */
void originals_add_operands(originals *known);

/* Whether `folder`, which ends in a slash or is "", is an input folder or lies below one, as it is
 * spelled or by its `real` path. If the target is a folder, that includes every folder that is
 * searched or holds an input file. */
bool originals_surround(originals *known, const char *folder, const char *real);

void originals_clear(originals *known);

/* Gives the status of the file that holds an input, or returns false. */
bool stat_input(const cli_input *input, struct stat *status);

#endif
