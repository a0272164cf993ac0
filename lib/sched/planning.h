/* Planning a job: getting its file and header, and making and checking the plan of each entry. */
#ifndef ODCT_SCHED_PLANNING_H
#define ODCT_SCHED_PLANNING_H

#include "sched/job.h"

/* Leaves an accepted job planned or refused. `memory` is for a file that has to be read. Jobs may
 * be planned in parallel. */
void odct_job_plan(odct_job *job, odct_loan_group *memory);

/* Does only the reading and the header, unless that has been done. */
void odct_job_parse(odct_job *job, odct_loan_group *memory);

#endif
