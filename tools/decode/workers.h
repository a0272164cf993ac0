/* The threads of `decode`. */
#ifndef CLI_DECODE_WORKERS_H
#define CLI_DECODE_WORKERS_H

#include "plan.h"
#include "report.h"

/* Reads, decodes, writes and reports every job of the plan. Returns false if an output that cannot
 * be written has ended the run before its last input. */
bool run_workers(odct_decoder *decoder, plan *outline, const encoding *how, report *tally);

#endif
