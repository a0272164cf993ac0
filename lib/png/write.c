/* Compressing a PNG file's rows through libpng. */
#include "kernels/png.h"
#include "png/libpng.h"

#include <stdlib.h>
#include <string.h>

#include <zlib.h>

enum { CHUNK_BYTES = 1 << 16 };

struct odct_png_writer {
    odct_libpng to; /* Its scratch memory holds a row, unless the precision is 8. */
    const odct_png *png;
};

static void set_compression(png_structp png, int level)
{
    png_set_compression_buffer_size(png, CHUNK_BYTES);
    png_set_compression_level(png, level);
    if (level == 0) {
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    } else if (level == ODCT_FAST_PNG_LEVEL) {
        /* Filtered photos have few long matches, so searching for them only costs time. */
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
        png_set_compression_strategy(png, Z_RLE);
    }
}

/* The head that libpng writes has no metadata, and gives way to the one that has. */
static void start(odct_libpng *to, const odct_png *png)
{
    if (to->status != ODCT_OK)
        return;
    if (setjmp(png_jmpbuf(to->png)))
        return;
    odct_libpng_describe(to, png);
    set_compression(to->png, png->level);
    png_write_info(to->png, to->info);
    to->file.size = 0;
    odct_buffer_add(&to->file, png->head, png->head_size);
    if (png->swaps_red_blue)
        png_set_bgr(to->png);
    if (png->precision != 8)
        to->scratch = png_malloc(to->png, (size_t)png->width * png->pixel_size);
}

odct_png_writer *odct_png_writer_create(const odct_png *png)
{
    odct_png_writer *self = calloc(1, sizeof *self);
    if (self) {
        self->png = png;
        odct_libpng_open(&self->to);
        start(&self->to, png);
    }
    return self;
}

static uint8_t *stretch_row(const odct_png *png, const uint8_t *row, uint8_t *stretched)
{
    uint8_t *out = stretched;
    for (size_t i = 0; i < (size_t)png->width * png->channels; i++) {
        uint16_t sample = row[i];
        if (png->bits > 8)
            memcpy(&sample, row + 2 * i, sizeof sample);
        const uint32_t full = odct_stretch(sample, png->precision, png->bits);
        if (png->bits > 8)
            *out++ = (uint8_t)(full >> 8);
        *out++ = (uint8_t)full;
    }
    return stretched;
}

void odct_png_writer_take(odct_png_writer *self, const uint8_t *row)
{
    if (self->to.status != ODCT_OK)
        return;
    if (setjmp(png_jmpbuf(self->to.png)) == 0)
        png_write_row(self->to.png,
                      self->to.scratch ? stretch_row(self->png, row, self->to.scratch) : row);
}

static void write_end(odct_libpng *to)
{
    if (setjmp(png_jmpbuf(to->png)) == 0)
        png_write_end(to->png, NULL);
}

odct_status odct_png_writer_finish(odct_png_writer *self, uint8_t **bytes, size_t *size,
                                   odct_error *error)
{
    odct_libpng *to = &self->to;
    if (to->status == ODCT_OK)
        write_end(to);
    if (to->status == ODCT_OK) {
        *bytes = to->file.data;
        *size = to->file.size;
        to->file = (odct_buffer){0};
    }
    return odct_libpng_report(to, error);
}

void odct_png_writer_destroy(odct_png_writer *self)
{
    if (self)
        odct_libpng_close(&self->to);
    free(self);
}
