/* Printing the plan that the library would follow for a file. */
#ifndef ODCT_DIAGNOSTICS_STEPS_H
#define ODCT_DIAGNOSTICS_STEPS_H

#include <stdbool.h>

#include "octodct.h"

/* Prints a step a line, or else the array "plan" of the open JSON object. odct_probe() must have
 * accepted the file with these options. */
void print_steps(const void *data, size_t size, const odct_options *options, bool json);

#endif
