/* Knows the user's originals: the inputs of a run, and the folders that they come from. */
#ifndef CLI_DRIVER_ORIGINALS_H
#define CLI_DRIVER_ORIGINALS_H

#include "task.h"
#include "tools/ledger.h"

/* Set `asked` and zero the rest. The inputs are listed only when a question needs it. */
typedef struct originals {
    const task *asked;
    cli_ledger inputs; /* From the identity of each input to its path. */
    bool knows_inputs;
} originals;

/* Whether a search could take the run's outputs for inputs. */
bool feeds_itself(const task *asked);

/* Keeps a search out of the output folders, if it would find inputs there. */
void exclude_outputs(const task *asked, cli_walk *walk);

/* Returns the path of the input that a file is, from malloc(), or NULL. */
char *originals_find_input(originals *known, const struct stat *status);

/* Whether `folder`, which ends in a slash or is "", is an operand or lies below one, as it is
 * spelled or by its real path. */
bool is_in_input_folder(const task *asked, const char *folder);

void originals_clear(originals *known);

/* Gives the status of the file that holds an input, or returns false. */
bool stat_input(const cli_input *input, struct stat *status);

#endif
