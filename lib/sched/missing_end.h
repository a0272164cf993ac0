/* Decoding a file that lacks only its EOI marker, where libjpeg-turbo is too old to take it. */
#ifndef ODCT_SCHED_MISSING_END_H
#define ODCT_SCHED_MISSING_END_H

#include "sched/job.h"

/* For a job whose scans the kernels have refused. Points its header to a copy of the file with an
 * end, and returns true, as long as there is such a copy left to try. */
bool odct_job_add_end(odct_job *job);

/* Once the copy has been decoded, gives the job the outcome that libjpeg-turbo would. */
void odct_job_report_missing_end(odct_job *job);

#endif
