/* The host's work on blocks of coefficients, with no IDCT. */
#ifndef ODCT_HOST_BLOCKS_H
#define ODCT_HOST_BLOCKS_H

#include "host/execute.h"

/* Makes the outputs from `first` up to `end`, whose plans all start with blocks. */
odct_status odct_host_blocks(odct_host_job *job, const odct_output *first, const odct_output *end,
                             odct_error *error);

/* Gives a file of a job's picture of blocks, in memory from malloc(). */
odct_status odct_host_file_of_blocks(const odct_host_job *job, odct_file *file, odct_error *error);

#endif
