/* Reserving the planes of samples, and the kernels that make them. */
#include "device/idct.h"

#include "util/numbers.h"

#include <string.h>

/* The colour kernels load this many bytes before the first sample that they need, and after the
 * last. */
enum { SAMPLE_MARGIN = 32 };

void odct_transpose_factors(uint16_t *restrict to, const uint16_t *restrict from)
{
    for (int i = 0; i < 64; i++)
        to[i] = from[i % 8 * 8 + i / 8];
}

odct_order *odct_reserve_blocks(odct_booking *booking, const odct_plane *plane, odct_stage producer)
{
    const uint64_t blocks = plane->blocks;
    odct_order *order = odct_reserve_order(booking, sizeof *plane);
    order->plane = *plane;
    order->plane.flags = booking->flags;
    const bool has_own_kernel = plane->fused && producer == ODCT_STAGE_EXPAND_SEQUENTIAL;
    odct_reserve_tiles(booking, order, has_own_kernel ? ODCT_STAGE_EXPAND_FUSED : producer,
                       ODCT_DIV_UP(blocks, ODCT_BLOCK_TILE));
    if (!plane->fused)
        order->plane.coefficients =
            odct_reserve(booking, ODCT_PART_SCRATCH, blocks * ODCT_BLOCK_SIZE);
    return order;
}

static odct_order *reserve_passes(odct_booking *booking, const odct_plane *plane,
                                  odct_stage producer, bool is_deep)
{
    const uint64_t blocks = plane->blocks, tiles = ODCT_DIV_UP(blocks, ODCT_BLOCK_TILE);
    odct_order *order = odct_reserve_blocks(booking, plane, producer);
    if (plane->fused)
        return order;
    order->plane.halfway =
        odct_reserve(booking, ODCT_PART_SCRATCH,
                     blocks * 8 * plane->size * (is_deep ? sizeof(int32_t) : sizeof(int16_t)));
    odct_reserve_tiles(booking, order, is_deep ? ODCT_STAGE_DEEP_ROWS : ODCT_STAGE_ROWS, tiles);
    odct_reserve_tiles(booking, order, is_deep ? ODCT_STAGE_DEEP_COLUMNS : ODCT_STAGE_COLUMNS,
                       tiles);
    return order;
}

odct_order *odct_reserve_plane(odct_booking *booking, const odct_plane *plane, odct_stage producer)
{
    return reserve_passes(booking, plane, producer, false);
}

odct_offset odct_reserve_samples(odct_booking *booking, uint64_t size)
{
    return odct_reserve(booking, ODCT_PART_SCRATCH, size + 2 * (uint64_t)SAMPLE_MARGIN) +
           SAMPLE_MARGIN;
}

static void fill_quantizer(const odct_order *order, const odct_filling *filling)
{
    odct_plane *plane = (odct_plane *)(filling->staging + order->at);
    memcpy(plane->quantizer, filling->quantizers[order->plane.component], sizeof plane->quantizer);
}

odct_samples odct_reserve_component(odct_booking *booking, const odct_planes *planes,
                                    uint32_t component, odct_plane_source source,
                                    odct_stage producer, bool fuse)
{
    const odct_rect blocks = planes->sampling[component].blocks;
    const uint32_t size = planes->sampling[component].idct_size;
    const uint32_t sample_size = planes->has_residuals ? 2 : odct_sample_size(planes->precision);
    const bool is_deep = planes->precision > 8;
    /* A sample's address is aligned as its column in the whole plane is. */
    const uint32_t indent = blocks.left * size % 8 * sample_size;
    const uint32_t pitch =
        ODCT_ROUND_UP(indent + blocks.width * size * sample_size, ODCT_ALIGNMENT);
    const odct_plane plane = {
        .component = component,
        .left = blocks.left,
        .top = blocks.top,
        .blocks_wide = blocks.width,
        .blocks = blocks.width * blocks.height,
        .source = source.at,
        .source_count = source.count,
        .fused = fuse && !is_deep && 8 % size == 0 && producer != ODCT_STAGE_IMPORT,
        .samples = odct_reserve_samples(booking, (uint64_t)pitch * blocks.height * size) + indent,
        .pitch = pitch,
        .size = size,
        .residuals = planes->has_residuals,
    };
    reserve_passes(booking, &plane, producer, is_deep)->fill = fill_quantizer;
    return (odct_samples){.origin = plane.samples -
                                    (blocks.left * sample_size + blocks.top * pitch) * size,
                          .pitch = pitch};
}
