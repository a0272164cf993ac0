/* What a PNG file has besides its pixels: its shape and its metadata. */
#include "icc/header.h"
#include "icc/png.h"
#include "png/libpng.h"
#include "util/error.h"

#include <math.h>
#include <stdlib.h>

static bool is_utf8(const uint8_t *text)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    while (*text) {
        const uint32_t first = *text++;
        const uint32_t more = (uint32_t)((first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0));
        uint32_t code = first & 0x7Fu >> more;
        for (uint32_t i = 0; i < more; i++) {
            if ((*text & 0xC0) != 0x80)
                return false;
            code = code << 6 | (*text++ & 0x3Fu);
        }
        const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
        if ((first & 0xC0) == 0x80 || code < smallest[more] || code > 0x10FFFF || is_surrogate)
            return false;
    }
    return true;
}

/* An iTXt chunk must be UTF-8, and what is not is taken for the Latin-1 of a tEXt chunk. */
static void set_text(odct_libpng *to, const char *key, const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return;
    /* PNG's texts hold no zero bytes, with which many programs end a comment. */
    free(to->scratch);
    uint8_t *text = to->scratch = png_calloc(to->png, size + 1), *end = text;
    for (const uint8_t *at = bytes; at < bytes + size; at++) {
        if (*at)
            *end++ = *at;
    }
    const png_text chunk = {.compression = is_utf8(text) ? PNG_ITXT_COMPRESSION_NONE
                                                         : PNG_TEXT_COMPRESSION_NONE,
                            .key = (png_charp)key,
                            .text = (png_charp)text};
    png_set_text(to->png, to->info, &chunk, 1);
}

static void set_density(odct_libpng *to, const odct_encoding *encoding)
{
    static const double per_metre[] = {1, 1 / 0.0254, 100};
    const double factor = per_metre[encoding->density_unit];
    png_set_pHYs(to->png, to->info, (png_uint_32)lround(encoding->x_density * factor),
                 (png_uint_32)lround(encoding->y_density * factor),
                 encoding->density_unit ? PNG_RESOLUTION_METER : PNG_RESOLUTION_UNKNOWN);
}

static void set_metadata(odct_libpng *to, const odct_encoding *encoding)
{
    /* A libpng that checks profiles then leaves out one that it dislikes, instead of giving up. */
    png_set_benign_errors(to->png, 1);
    png_set_option(to->png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    if (encoding->icc_size)
        png_set_iCCP(to->png, to->info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, encoding->icc,
                     (png_uint_32)odct_icc_length(encoding->icc, encoding->icc_size));
    if (encoding->exif_size)
        png_set_eXIf_1(to->png, to->info, (png_uint_32)encoding->exif_size,
                       (png_bytep)encoding->exif);
    if (encoding->x_density)
        set_density(to, encoding);
    set_text(to, "XML:com.adobe.xmp", encoding->xmp, encoding->xmp_size);
    set_text(to, "Comment", encoding->comment, encoding->comment_size);
}

static void write_head(odct_libpng *to, const odct_png *png, const odct_encoding *encoding)
{
    if (to->status != ODCT_OK)
        return;
    if (setjmp(png_jmpbuf(to->png)))
        return;
    odct_libpng_describe(to, png);
    const png_byte used = (png_byte)png->precision;
    if (used != png->bits)
        png_set_sBIT(to->png, to->info, &(png_color_8){used, used, used, used, used});
    set_metadata(to, encoding);
    png_write_info(to->png, to->info);
}

static odct_status check(const odct_encoding *encoding, const odct_shape *shape, odct_error *error)
{
    const odct_format format = shape->format;
    if (format > ODCT_FORMAT_GRAY && format != ODCT_FORMAT_RGB_PLANAR)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "a PNG file is made of grey, RGB, BGR, RGBA, BGRA or planar RGB pixels");
    if (shape->bits > 16)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "a PNG file cannot hold %u-bit samples",
                         shape->bits);
    const size_t length = odct_icc_length(encoding->icc, encoding->icc_size);
    const bool is_gray = format == ODCT_FORMAT_GRAY;
    if (encoding->icc_size && (!odct_icc_suits_png(encoding->icc, length) ||
                               odct_icc_colors(encoding->icc, length) != (is_gray ? 1 : 3)))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "this PNG file needs a well-formed ICC profile for %s",
                         is_gray ? "grey" : "RGB");
    return ODCT_OK;
}

odct_status odct_png_create(const odct_encoding *encoding, const odct_shape *shape,
                            uint32_t precision, odct_png **result, odct_error *error)
{
    odct_status status = check(encoding, shape, error);
    if (status != ODCT_OK)
        return status;
    const uint32_t channels = shape->channels * shape->planes;
    const int level = encoding->png_level ? encoding->png_level : ODCT_FAST_PNG_LEVEL;
    odct_png png = {.width = shape->width,
                    .height = shape->height,
                    .channels = channels,
                    .bits = shape->bits,
                    .precision = precision,
                    .pixel_size = channels * shape->bits / 8,
                    .swaps_red_blue =
                        shape->format == ODCT_FORMAT_BGR || shape->format == ODCT_FORMAT_BGRA,
                    .level = level == ODCT_PNG_STORED ? 0 : level};
    odct_libpng head = {0};
    odct_libpng_open(&head);
    write_head(&head, &png, encoding);
    png.head_size = head.file.size;
    status = odct_libpng_report(&head, error);
    *result = status == ODCT_OK ? malloc(sizeof png + png.head_size) : NULL;
    if (*result) {
        **result = png;
        memcpy((*result)->head, head.file.data, png.head_size);
    }
    odct_libpng_close(&head);
    return status == ODCT_OK && !*result ? ODCT_NO_MEMORY(error) : status;
}

void odct_png_complete(const odct_png *png, uint8_t *file, size_t size)
{
    static const uint8_t tail[ODCT_PNG_TAIL_SIZE] = {0,   0,   0,    0,    'I',  'E',
                                                     'N', 'D', 0xAE, 0x42, 0x60, 0x82};
    memcpy(file, png->head, png->head_size);
    memcpy(file + size - sizeof tail, tail, sizeof tail);
}
