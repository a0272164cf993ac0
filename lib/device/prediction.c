/* Reserving the planes of a lossless file, and the kernels that make them. */
#include "device/prediction.h"

#include "util/numbers.h"

/* Each component is in just one. */
static const odct_scan *scan_of(const odct_script *script, uint32_t component)
{
    for (const odct_scan *scan = script->scans;; scan++)
        for (uint32_t i = 0; i < scan->components; i++)
            if (scan->component[i] == component)
                return scan;
}

static void reserve_kernels(odct_booking *booking, odct_order *order)
{
    odct_prediction *job = &order->prediction;
    const uint64_t height = job->height, intervals = ODCT_DIV_UP(height, job->interval_rows);
    if (job->predictor == 1 || job->predictor == 3) {
        job->first_column = odct_reserve(booking, ODCT_PART_SCRATCH, height * sizeof(uint16_t));
        odct_reserve_tiles(booking, order, ODCT_STAGE_FIRST_COLUMN, 1);
    }
    odct_reserve_tiles(booking, order, ODCT_STAGE_SUM_ROWS,
                       ODCT_DIV_UP(height, ODCT_SUM_TILE_ROWS));
    if (job->predictor == 1)
        return;
    job->values =
        odct_reserve(booking, ODCT_PART_SCRATCH, height * job->row_length * sizeof(uint16_t));
    if (job->predictor <= 4)
        odct_reserve_tiles(booking, order, ODCT_STAGE_SUM_COLUMNS,
                           intervals * ODCT_DIV_UP(job->width, ODCT_SUM_TILE_COLUMNS));
    else
        odct_reserve_tiles(booking, order, ODCT_STAGE_WAVEFRONT, intervals);
}

odct_samples odct_reserve_prediction(odct_booking *booking, const odct_image *image,
                                     uint32_t component, odct_plane_source source)
{
    const odct_frame *frame = &image->header->frame;
    const odct_component *own = &frame->component[component];
    const odct_scan *scan = scan_of(image->script, component);
    const bool is_alone = scan->components == 1;
    const uint32_t row_length = ODCT_ROUND_UP(own->blocks_wide, 32);
    const uint32_t sample_size = odct_sample_size(frame->precision);
    const uint32_t pitch = row_length * sample_size;
    odct_order *order = odct_reserve_order(booking, sizeof(odct_prediction));
    order->prediction = (odct_prediction){
        .flags = booking->flags,
        .source = source.at,
        .width = own->blocks_wide,
        .height = own->blocks_high,
        .predictor = scan->first,
        .shift = scan->shift,
        .initial = 1u << (frame->precision - scan->shift - 1),
        .interval_rows = scan->interval_blocks / scan->row_blocks * (is_alone ? 1 : own->v),
        .row_group = is_alone ? own->v : 1,
        .samples = odct_reserve_samples(booking, (uint64_t)pitch * own->blocks_high),
        .row_length = row_length,
        .sample_size = sample_size,
    };
    reserve_kernels(booking, order);
    return (odct_samples){.origin = order->prediction.samples, .pitch = pitch};
}
