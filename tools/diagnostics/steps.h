/* Printing the plan that the library would follow for a file. */
#ifndef ODCT_DIAGNOSTICS_STEPS_H
#define ODCT_DIAGNOSTICS_STEPS_H

#include <stdbool.h>

#include "octodct.h"

typedef struct file_plan file_plan;

/* Plans the output of a JPEG file. `encoding` may be NULL. Free `*made` even after a failure. */
odct_status plan_steps(const void *data, size_t size, const odct_options *options,
                       const odct_encoding *encoding, file_plan **made, odct_error *error);

/* Prints a line for each step, or with `json` the member "plan". */
void print_steps(const file_plan *made, bool json);

/* Accepts NULL. */
void free_steps(file_plan *made);

#endif
