/* Gathering a decoder's time per stage. */
#include "device/profiler.h"

#include "device/kernels.h"
#include "util/clock.h"
#include "util/numbers.h"

_Static_assert((int)ODCT_ROW_COUNT < (int)ODCT_PROFILE_ROWS, "a profile ends with an empty row");

void odct_profiler_add(void *profiler, int row, double seconds)
{
    odct_profiler *sum = profiler;
    pthread_mutex_lock(&sum->lock);
    sum->figures.rows[row].seconds += seconds;
    pthread_mutex_unlock(&sum->lock);
}

double odct_profiler_start(odct_profiler *profiler)
{
    return profiler->timing ? odct_now() : 0;
}

void odct_profiler_stop(odct_profiler *profiler, int row, double start)
{
    if (start > 0)
        odct_profiler_add(profiler, row, odct_now() - start);
}

void odct_profiler_count(odct_profiler *profiler, const odct_profile *counts)
{
    odct_profile *sum = &profiler->figures;
    pthread_mutex_lock(&profiler->lock);
    sum->chunks += counts->chunks;
    sum->uploaded += counts->uploaded;
    sum->downloaded += counts->downloaded;
    sum->allocations += counts->allocations;
    sum->device_bytes = ODCT_MAX(sum->device_bytes, counts->device_bytes);
    sum->pinned_bytes = ODCT_MAX(sum->pinned_bytes, counts->pinned_bytes);
    pthread_mutex_unlock(&profiler->lock);
}

odct_profile odct_profiler_take(odct_profiler *profiler)
{
    static const char *const names[ODCT_ROW_COUNT] = {
        [ODCT_ROW_READ] = "read",     [ODCT_ROW_ENQUEUE] = "enqueue",
        [ODCT_ROW_PLAN] = "plan",     [ODCT_ROW_FILL] = "fill",
        [ODCT_ROW_UPLOAD] = "upload", [ODCT_ROW_DOWNLOAD] = "download",
        [ODCT_ROW_COPY] = "copy out", [ODCT_ROW_HOST] = "host decode",
    };
    pthread_mutex_lock(&profiler->lock);
    odct_profile taken = profiler->figures;
    profiler->figures = (odct_profile){0};
    pthread_mutex_unlock(&profiler->lock);
    for (int row = 0; row < ODCT_ROW_COUNT; row++) {
        taken.rows[row].name = names[row] ? names[row] : odct_stage_name((odct_stage)row);
        taken.rows[row].on_device = row < ODCT_ROW_READ;
    }
    return taken;
}
