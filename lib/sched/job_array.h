/* The memory of a batch's jobs. A job takes ten times as much as its request and result do, so a
 * large batch has only those in memory that are under way, in arrays that a lender recycles. */
#ifndef ODCT_SCHED_JOB_ARRAY_H
#define ODCT_SCHED_JOB_ARRAY_H

#include "sched/job.h"

typedef struct odct_job_array {
    size_t first, end; /* It has the jobs of the batch's sources from `first` up to `end`. */
    odct_job *jobs;    /* Their entries follow them. */
    odct_block *loan;  /* The lent block that holds them, or NULL if they are from malloc(). */
} odct_job_array;

/* Finds memory for the jobs of `count` sources from `first` on, and leaves it untouched. Without a
 * lender, that comes from malloc(). Returns false, with nothing changed, if there is none. */
bool odct_job_array_create(odct_job_array *array, const odct_accepted *accepted, size_t first,
                           size_t count, odct_lender *lender);

/* Leaves it empty. A lent array lasts until all its jobs have been concluded. */
void odct_job_array_release(odct_job_array *array);

static inline odct_job *odct_job_at(const odct_job_array *array, size_t source)
{
    return &array->jobs[source - array->first];
}

/* The entry of a request whose source it has. */
odct_entry *odct_entry_at(const odct_job_array *array, const odct_accepted *accepted,
                          size_t request);

/* Makes the job of a source, and returns it. Threads may open different jobs at once. */
odct_job *odct_job_open(const odct_job_array *array, const odct_control *control, size_t source);

/* Gives the entries of a job that has been held what their requests say now. */
void odct_job_reopen(odct_job *job);

#endif
