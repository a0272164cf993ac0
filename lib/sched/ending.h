/* The end of a job: delivering its encoded files, and telling the caller of its results. */
#ifndef ODCT_SCHED_ENDING_H
#define ODCT_SCHED_ENDING_H

#include "sched/job.h"

/* Frees all that its results do not need, and tells the caller of them. The job may be gone
 * afterwards. */
void odct_job_conclude(odct_job *job);

/* The one way out for a job that has been started. Its batch may be gone afterwards. */
void odct_job_end(odct_job *job);

/* Fails the requests of a source for whose job there is no memory. */
void odct_end_without_job(const odct_control *control, size_t source);

/* Frees an encoded file, and leaves it empty. */
void odct_file_clear(odct_file *file);

#endif
