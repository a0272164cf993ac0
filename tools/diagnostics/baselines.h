/* What the benchmark sets the library's speed beside: libjpeg-turbo, and the bus to the device. */
#ifndef ODCT_DIAGNOSTICS_BASELINES_H
#define ODCT_DIAGNOSTICS_BASELINES_H

#include "octodct_cl.h"
#include "workload.h"

/* Decodes the plan's files on its threads for `seconds`, each thread into one buffer of its own.
 * Of the options, only grey output, the scale and `no_smooth` apply. If the plan encodes, so does
 * this, and from pixels it does nothing else.
 *
 * This retunes malloc() in libjpeg-turbo's favour for good, so time everything else first. */
tally time_libjpeg(const workload_plan *plan, double seconds);

/* Bytes a second between pinned host memory and the device. */
typedef struct transfer_limits {
    double upload, download;
} transfer_limits;

transfer_limits time_transfers(odct_decoder *decoder);

#endif
