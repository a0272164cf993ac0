/* A program that is built when the first image needs it. */
#ifndef ODCT_DEVICE_LAZY_H
#define ODCT_DEVICE_LAZY_H

#include "device/kernels.h"

#include <stdatomic.h>

typedef struct odct_lazy_program {
    odct_program_kind kind;
    pthread_mutex_t lock; /* Held while building, which takes long. */
    atomic_bool is_built;
    bool has_failed;
    odct_program program; /* Read-only once it is built. */
} odct_lazy_program;

/* Builds the program, unless that has been done. A build that has failed is tried again. */
odct_status odct_lazy_build(odct_lazy_program *lazy, const odct_context *context,
                            odct_error *error);

/* The tuning, with the groups that the program's kernels are launched with. The first call builds
 * it. It leaves a failure for the image's chunk to meet and report, and then gives the least. */
odct_tuning odct_lazy_fit(odct_lazy_program *lazy, const odct_context *context, odct_tuning tuning);

#endif
