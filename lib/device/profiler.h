/* Gathering a decoder's time per stage, from host clocks and OpenCL events. */
#ifndef ODCT_DEVICE_PROFILER_H
#define ODCT_DEVICE_PROFILER_H

#include "arena/layout.h"
#include "internal.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

/* The rows after those of the stages. */
enum {
    ODCT_ROW_UPLOAD = ODCT_STAGE_COUNT,
    ODCT_ROW_DOWNLOAD,
    ODCT_ROW_READ, /* The rows from here on are the host's. */
    ODCT_ROW_PLAN,
    ODCT_ROW_FILL,
    ODCT_ROW_ENQUEUE,
    ODCT_ROW_COPY,
    ODCT_ROW_HOST,
    ODCT_ROW_COUNT
};

typedef struct odct_profiler {
    atomic_bool timing;
    pthread_mutex_t lock; /* Guards `figures`. */
    odct_profile figures;
} odct_profiler;

/* An odct_timer. */
void odct_profiler_add(void *profiler, int row, double seconds);

/* A reading of the host's clock to pass to odct_profiler_stop(). */
double odct_profiler_start(odct_profiler *profiler);
void odct_profiler_stop(odct_profiler *profiler, int row, double start);

/* Adds the counters of `counts`, and keeps the larger working set. */
void odct_profiler_count(odct_profiler *profiler, const odct_profile *counts);

odct_profile odct_profiler_take(odct_profiler *profiler);

#endif
