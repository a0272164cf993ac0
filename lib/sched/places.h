/* Finding memory for the outputs whose requests name no destination. */
#ifndef ODCT_SCHED_PLACES_H
#define ODCT_SCHED_PLACES_H

#include "sched/job.h"

bool odct_lacks_place(const odct_job *job);

/* Both of these fail an entry for which there is no memory. */

/* Takes the memory from malloc(). */
void odct_allocate_places(odct_job *job);

/* Lends memory to the entries from `first` up to `end`, side by side. */
void odct_lend_places(odct_decoder *decoder, odct_entry *first, const odct_entry *end);

#endif
