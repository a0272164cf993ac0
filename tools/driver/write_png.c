/* Writes PNG through libpng. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <zlib.h>

#include "formats.h"
#include "icc.h"
#include "libpng.h"
#include "tools/text.h"

enum { CHUNK_BYTES = 1 << 16 };

static void escape(png_structp png, png_const_charp message)
{
    (void)message;
    png_longjmp(png, 1);
}

static void set_compression(png_structp png, int level)
{
    png_set_compression_buffer_size(png, CHUNK_BYTES);
    png_set_compression_level(png, level);
    if (level == 0) {
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_NONE);
    } else if (level == 1) {
        /* Filtered photos have few long matches, so searching for them only costs time. */
        png_set_filter(png, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB);
        png_set_compression_strategy(png, Z_RLE);
    }
}

/* An iTXt chunk must be UTF-8, and what is not is taken for the Latin-1 of a tEXt chunk. */
static void set_text(png_structp png, png_infop info, const char *key, const void *bytes,
                     size_t size)
{
    if (size == 0)
        return;
    /* PNG's texts hold no zero bytes, with which many programs end a comment. */
    char *text = cli_need(calloc(size + 1, 1)), *end = text;
    for (const char *at = bytes; at < (const char *)bytes + size; at++) {
        if (*at)
            *end++ = *at;
    }
    png_text chunk = {
        .compression = PNG_ITXT_COMPRESSION_NONE, .key = (png_charp)key, .text = text};
    unsigned code;
    for (size_t at = 0, length = 1; text[at] && length > 0; at += length) {
        length = cli_utf8_decode(text + at, &code);
        if (length == 0)
            chunk.compression = PNG_TEXT_COMPRESSION_NONE;
    }
    png_set_text(png, info, &chunk, 1);
    free(text);
}

static void set_density(png_structp png, png_infop info, const odct_encoding *kept)
{
    static const double per_metre[] = {1, 1 / 0.0254, 100};
    const double factor = per_metre[kept->density_unit];
    png_set_pHYs(png, info, (png_uint_32)lround(kept->x_density * factor),
                 (png_uint_32)lround(kept->y_density * factor),
                 kept->density_unit ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
}

static void set_metadata(png_structp png, png_infop info, const odct_encoding *kept)
{
    /* A libpng that checks profiles then leaves out one that it dislikes, instead of giving up. */
    png_set_benign_errors(png, 1);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    if (kept->icc_size > 0 && icc_suits_png(kept->icc, kept->icc_size))
        png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, kept->icc,
                     (png_uint_32)kept->icc_size);
    if (kept->exif_size > 0)
        png_set_eXIf_1(png, info, (png_uint_32)kept->exif_size, (png_bytep)kept->exif);
    if (kept->x_density > 0)
        set_density(png, info, kept);
    set_text(png, info, "XML:com.adobe.xmp", kept->xmp, kept->xmp_size);
    set_text(png, info, "Comment", kept->comment, kept->comment_size);
}

/* PNG's samples span all their 8 or 16 bits, so fewer are repeated to fill them. */
static uint8_t *stretch_row(const picture *image, size_t y, uint8_t *row)
{
    const uint32_t bits = image->shape->bits, most = (1U << image->precision) - 1;
    const size_t count = (size_t)image->shape->width * image->shape->channels;
    uint8_t *out = row;
    for (size_t i = y * count; i < (y + 1) * count; i++) {
        uint32_t sample = picture_sample(image, i);
        sample = (sample < most ? sample : most) << (bits - image->precision);
        for (uint32_t filled = image->precision; filled < bits; filled *= 2)
            sample |= sample >> filled;
        if (bits > 8)
            *out++ = (uint8_t)(sample >> 8);
        *out++ = (uint8_t)sample;
    }
    return row;
}

/* `row` has room for one, unless the precision is 8. */
static void write_image(png_structp png, png_infop info, const picture *image, uint8_t *row)
{
    static const int color_types[] = {
        [1] = PNG_COLOR_TYPE_GRAY, [3] = PNG_COLOR_TYPE_RGB, [4] = PNG_COLOR_TYPE_RGB_ALPHA};
    const odct_shape *shape = image->shape;

    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, shape->width, shape->height, (int)shape->bits,
                 color_types[shape->channels], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
                 PNG_FILTER_TYPE_BASE);
    const png_byte used = (png_byte)image->precision;
    if (used != shape->bits)
        png_set_sBIT(png, info, &(png_color_8){used, used, used, used, used});
    set_compression(png, image->png_level);
    set_metadata(png, info, image->metadata);
    png_write_info(png, info);
    for (size_t y = 0; y < shape->height; y++)
        png_write_row(png, row ? stretch_row(image, y, row)
                               : image->pixels + y * shape->width * shape->channels);
    /* Given `info`, some versions of libpng would write the EXIF block a second time. */
    png_write_end(png, NULL);
}

static bool try_writing(png_structp png, png_infop info, const picture *image, uint8_t *row)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_image(png, info, image, row);
    return true;
}

int write_png(FILE *stream, const picture *image)
{
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, escape, ignore_warning);
    png_infop info = png_create_info_struct(png);
    int error = ENOMEM;
    uint8_t *row = image->precision == 8 ? NULL : malloc(image->size / image->shape->height);
    if (info && (row || image->precision == 8)) {
        png_init_io(png, stream);
        if (try_writing(png, info, image, row))
            error = 0;
        else if (ferror(stream))
            error = errno;
    }
    free(row);
    png_destroy_write_struct(&png, &info);
    return error;
}
