/* The driver's threads. */
#ifndef CLI_DRIVER_WORKERS_H
#define CLI_DRIVER_WORKERS_H

#include "target.h"

/* Reads, decodes, writes and reports every job of the plan. Returns false if an output that cannot
 * be written has ended the run before its last input. */
bool run_workers(odct_decoder *decoder, task *asked, plan *outline, target *out, report *tally);

#endif
