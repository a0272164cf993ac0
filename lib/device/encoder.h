/* The encoder's program, which is built when the first image needs it. */
#ifndef ODCT_DEVICE_ENCODER_H
#define ODCT_DEVICE_ENCODER_H

#include "device/kernels.h"

#include <stdatomic.h>

typedef struct odct_encoder {
    pthread_mutex_t lock; /* Held while building, which takes long. */
    atomic_bool is_built;
    bool has_failed;
    odct_program program; /* Read-only once it is built. */
} odct_encoder;

/* Builds the program, unless that has been done. A build that has failed is tried again. */
odct_status odct_encoder_build(odct_encoder *encoder, const odct_context *context,
                               odct_error *error);

/* The tuning, with groups that the encoder's kernels are sure to be launched with at least. The
 * first call builds the program. It leaves a failure for the image's chunk to meet and report. */
odct_tuning odct_encoder_fit(odct_encoder *encoder, const odct_context *context,
                             odct_tuning tuning);

#endif
