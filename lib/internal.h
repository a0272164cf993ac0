/* What the diagnostics, tests and samples may ask of a decoder beyond the public API. None of it
 * is exported from the installed library. */
#ifndef ODCT_INTERNAL_H
#define ODCT_INTERNAL_H

#include "cl/tuning.h"
#include "octodct_cl.h"

enum { ODCT_PROFILE_ROWS = 80 };

/* Time summed over all threads and queues, so the rows can add up to more than the wall clock. */
typedef struct odct_profile {
    struct {
        const char *name; /* Static. NULL past the last row. */
        int on_device;    /* Timed by OpenCL events instead of a host clock. */
        double seconds;
    } rows[ODCT_PROFILE_ROWS];
    uint64_t chunks;
    uint64_t uploaded, downloaded;       /* Bytes. */
    uint64_t allocations;                /* Device and pinned buffers made for the working set. */
    uint64_t device_bytes, pinned_bytes; /* The largest working set. */
} odct_profile;

/* Replaces the tuning of an idle decoder whose device has started. Values that the device cannot
 * take are lowered. */
void odct_decoder_set_tuning(odct_decoder *decoder, const odct_tuning *tuning);

/* The tuning in force on a decoder whose device has started. */
odct_tuning odct_decoder_tuning(odct_decoder *decoder);

/* Switches the timing of stages on or off for an idle decoder. It costs a little speed. */
void odct_decoder_set_profiling(odct_decoder *decoder, int on);

/* Takes the figures gathered since the last call. */
odct_profile odct_decoder_take_profile(odct_decoder *decoder);

#endif
