/* Gives the file of a lossless transform all that its source holds besides the image. */
#ifndef ODCT_SCHED_PRESERVING_H
#define ODCT_SCHED_PRESERVING_H

#include "sched/job.h"

/* For an entry whose plan makes a file of a file's blocks. It gets `preserved`, and settings of its
 * own that have the segments. */
odct_status odct_entry_preserve(odct_entry *entry, odct_error *error);

/* Appends the trailer to the entry's finished file, and writes the offsets that lead to it. Returns
 * false without memory. */
bool odct_entry_append_trailer(odct_entry *entry);

#endif
