/* Running a job on the host route. */
#ifndef ODCT_SCHED_ON_HOST_H
#define ODCT_SCHED_ON_HOST_H

#include "sched/job.h"

/* Makes its outputs, in host memory or the application's buffer, and gives it its verdict. */
void odct_job_run_on_host(odct_job *job);

#endif
