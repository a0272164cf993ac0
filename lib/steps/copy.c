/* Reserving rasters, copies, passes and tables. */
#include "steps/copy.h"

#include "steps/surface.h"
#include "util/numbers.h"

#include <string.h>

odct_raster odct_reserve_raster(odct_booking *booking, odct_form form)
{
    const uint32_t pixel_size = (form.channels > 1 ? 4u : 1u) * form.sample_size;
    const uint64_t pitch = ODCT_ROUND_UP((uint64_t)form.width * pixel_size, ODCT_ALIGNMENT);
    return (odct_raster){odct_reserve(booking, ODCT_PART_SCRATCH, pitch * form.height),
                         (uint32_t)pitch, form.width, form.height, pixel_size};
}

odct_surface odct_raster_surface(odct_raster raster, odct_form form)
{
    return odct_interleaved_surface(raster.origin, raster.pitch, form.channels > 1 ? 4 : 1,
                                    form.sample_size);
}

odct_order *odct_reserve_copy(odct_booking *booking, odct_surface from, odct_form in,
                              odct_surface to, odct_form out)
{
    odct_order *order = odct_reserve_order(booking, sizeof(odct_copying));
    order->copying = (odct_copying){
        .to = to,
        .from = from,
        .flags = booking->flags,
        .channels = out.channels,
        .from_size = in.sample_size,
        .to_size = out.sample_size,
        .from_width = in.width,
        .from_height = in.height,
        .width = out.width,
        .height = out.height,
        .tiles_wide = ODCT_DIV_UP(out.width * out.channels, ODCT_COPY_TILE_SAMPLES),
    };
    odct_reserve_tiles(booking, order, ODCT_STAGE_COPY,
                       order->copying.tiles_wide *
                           ODCT_DIV_UP((uint64_t)out.height, ODCT_COPY_TILE_ROWS));
    return order;
}

odct_order *odct_reserve_pass(odct_booking *booking, const odct_launch_group *group, size_t size)
{
    const odct_form out = group->last->out;
    odct_order *order = odct_reserve_order(booking, size);
    order->pass = (odct_raster_pass){.to = group->to,
                                     .from = group->from,
                                     .flags = booking->flags,
                                     .channels = out.channels,
                                     .width = out.width,
                                     .height = out.height,
                                     .sample_size = out.sample_size};
    order->subject = group->first;
    return order;
}

void odct_reserve_runs(odct_booking *booking, odct_order *order, odct_stage stage, uint32_t run)
{
    odct_reserve_tiles(booking, order, stage,
                       ODCT_DIV_UP((uint64_t)order->pass.width * order->pass.height, run));
}

odct_offset odct_reserve_table(odct_booking *booking, const odct_operation *operation)
{
    const odct_form out = operation->out;
    return odct_reserve(booking, ODCT_PART_UPLOAD,
                        (uint64_t)out.channels * operation->map.levels * out.sample_size);
}

void odct_fill_table(const odct_operation *operation, uint8_t *room)
{
    const uint8_t *table = operation->map.table;
    const size_t used = (size_t)operation->map.levels * operation->out.sample_size;
    const size_t given = (size_t)operation->map.length * operation->out.sample_size;
    for (size_t c = 0; c < operation->out.channels; c++)
        memcpy(room + c * used, table + c * given, used);
}
