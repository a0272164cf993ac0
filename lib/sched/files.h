/* The files that a job's outputs have been encoded into. */
#ifndef ODCT_SCHED_FILES_H
#define ODCT_SCHED_FILES_H

#include "sched/job.h"

/* Moves each file to where its request wants it, and frees those of a job that has failed. */
void odct_job_deliver_files(odct_job *job);

/* Frees a file, and leaves it empty. */
void odct_file_clear(odct_file *file);

#endif
