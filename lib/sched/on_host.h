/* Running a job on the host route. */
#ifndef ODCT_SCHED_ON_HOST_H
#define ODCT_SCHED_ON_HOST_H

#include "sched/job.h"

/* Makes its outputs, in host memory or the application's buffer, and gives it its verdict. */
void odct_job_run_on_host(odct_job *job);

/* What it must claim of the decoder's host memory before it runs. */
uint64_t odct_job_host_memory(const odct_job *job);

#endif
