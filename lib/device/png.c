/* Reserving the kernels that write a PNG file, or else having libpng compress their pixels.
 * kernels/png.h describes what lies between the kernels. */
#include "device/png.h"

#include "util/numbers.h"

#include <stdlib.h>

/* The file gets the most room that it could need, which is hardly more than its pixels take. */
void odct_reserve_png(odct_booking *booking, const odct_png *png, odct_surface from,
                      odct_offset receipt)
{
    const uint64_t row_size = 1 + (uint64_t)png->width * png->pixel_size;
    const uint64_t size = row_size * png->height, count = ODCT_DIV_UP(size, ODCT_SEGMENT_BYTES);
    const uint64_t most_in_chunks =
        size + (count - 1) * (ODCT_IDAT_ROOM - ODCT_SEGMENT_BYTES) + ODCT_IDAT_OVERHEAD;
    odct_reserve(booking, ODCT_PART_FILES,
                 png->head_size + size + count * ODCT_IDAT_OVERHEAD + ODCT_PNG_TAIL_SIZE);
    odct_order *order = odct_reserve_order(booking, sizeof(odct_png_file));
    odct_png_file *file = &order->png_file;
    *file = (odct_png_file){
        .from = from,
        .flags = booking->flags,
        .depot = booking->depot,
        .receipt = receipt,
        .sample_size = png->bits / 8,
        .precision = png->precision,
        .swaps_red_blue = png->swaps_red_blue,
        .is_stored = png->level == 0,
        .row_size = (uint32_t)row_size,
        .size = (uint32_t)size,
        .filtered = odct_reserve(booking, ODCT_PART_SCRATCH, size),
        .segments = odct_reserve(booking, ODCT_PART_WORK, count * sizeof(odct_segment)),
        .segment_count = (uint32_t)count,
        .head_size = (uint32_t)png->head_size,
        .tail_size = ODCT_PNG_TAIL_SIZE,
    };
    file->chunks = odct_reserve(booking, ODCT_PART_WORK, most_in_chunks);
    odct_reserve_tiles(booking, order, ODCT_STAGE_PAETH, count);
    odct_reserve_tiles(booking, order, ODCT_STAGE_DEFLATE, count);
    odct_reserve_tiles(booking, order, ODCT_STAGE_IDAT_PLACE, 1);
    odct_reserve_tiles(booking, order, ODCT_STAGE_IDAT_PACK, count);
}

static const uint8_t *interleave(const odct_shape *shape, const uint8_t *red, uint8_t *row)
{
    const size_t size = shape->bits / 8, row_size = shape->width * size;
    for (size_t c = 0; c < shape->planes; c++)
        for (size_t i = 0; i < row_size; i++)
            row[(i / size * shape->planes + c) * size + i % size] =
                red[c * row_size * shape->height + i];
    return row;
}

bool odct_compress_fetched(const odct_output *output, const uint8_t *pixels)
{
    const odct_shape *shape = &output->plan.shape;
    const size_t row_size = odct_shape_row_size(shape, 0);
    uint8_t *row = calloc(shape->planes, row_size);
    odct_png_writer *writer = row ? odct_png_writer_create(output->plan.png) : NULL;
    for (uint32_t y = 0; writer && y < shape->height; y++, pixels += row_size)
        odct_png_writer_take(writer, shape->planes > 1 ? interleave(shape, pixels, row) : pixels);
    const bool is_done = writer && odct_png_writer_finish(writer, &output->file->bytes,
                                                          &output->file->size, NULL) == ODCT_OK;
    odct_png_writer_destroy(writer);
    free(row);
    return is_done;
}
