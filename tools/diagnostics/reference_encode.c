/* The encoder's oracle. */
#include "reference_encode.h"

#include <stdlib.h>
#include <string.h>

#include "reference_steps.h"
#include "trap.h"

enum { ROWS_PER_CALL = 16 };

static const struct {
    J_COLOR_SPACE space;
    int channels;
} layouts[] = {
    [ODCT_FORMAT_RGB] = {JCS_RGB, 3},        [ODCT_FORMAT_BGR] = {JCS_EXT_BGR, 3},
    [ODCT_FORMAT_RGBA] = {JCS_EXT_RGBX, 4},  [ODCT_FORMAT_BGRA] = {JCS_EXT_BGRX, 4},
    [ODCT_FORMAT_GRAY] = {JCS_GRAYSCALE, 1}, [ODCT_FORMAT_CMYK] = {JCS_CMYK, 4},
    [ODCT_FORMAT_RGB_PLANAR] = {JCS_RGB, 3},
};

static void set_quantizers(j_compress_ptr codec, const odct_encoding *encoding)
{
    const int count = (int)encoding->quantizer_count;
    jpeg_set_quality(codec, encoding->quality ? (int)encoding->quality : 90, TRUE);
    for (int slot = 0; slot < count; slot++) {
        unsigned factors[64];
        for (int k = 0; k < 64; k++)
            factors[k] = encoding->quantizers[64 * slot + k];
        jpeg_add_quant_table(codec, slot, factors, 100, FALSE);
    }
    for (int c = 0; count > 0 && c < codec->num_components; c++)
        codec->comp_info[c].quant_tbl_no = c < count ? c : count - 1;
}

static void set_parameters(j_compress_ptr codec, const odct_encoding *encoding)
{
    static const char *const samplings[] = {
        [ODCT_SUBSAMPLING_444] = "1x1", [ODCT_SUBSAMPLING_422] = "2x1",
        [ODCT_SUBSAMPLING_420] = "2x2", [ODCT_SUBSAMPLING_440] = "1x2",
        [ODCT_SUBSAMPLING_411] = "4x1",
    };
    jpeg_set_defaults(codec);
    set_quantizers(codec, encoding);
    if (encoding->subsampling) {
        codec->comp_info[0].h_samp_factor = samplings[encoding->subsampling][0] - '0';
        codec->comp_info[0].v_samp_factor = samplings[encoding->subsampling][2] - '0';
    }
    codec->optimize_coding = encoding->optimize != 0;
    codec->restart_in_rows = (int)encoding->restart_rows;
    codec->restart_interval = encoding->restart_interval;
    if (encoding->progressive)
        jpeg_simple_progression(codec);
    if (encoding->x_density) {
        codec->write_JFIF_header = TRUE;
        codec->density_unit = (UINT8)encoding->density_unit;
        codec->X_density = (UINT16)encoding->x_density;
        codec->Y_density = (UINT16)encoding->y_density;
    }
}

/* `label` counts with its closing zero. */
static void write_app1(j_compress_ptr codec, const char *label, size_t label_size,
                       const uint8_t *data, size_t size)
{
    if (size == 0)
        return;
    jpeg_write_m_header(codec, JPEG_APP0 + 1, (unsigned)(label_size + size));
    for (size_t i = 0; i < label_size + size; i++)
        jpeg_write_m_byte(codec, i < label_size ? label[i] : data[i - label_size]);
}

static void write_metadata(j_compress_ptr codec, const odct_encoding *encoding)
{
    static const char exif[] = "Exif\0", xmp[] = "http://ns.adobe.com/xap/1.0/";
    const int is_labelled =
        encoding->exif_size >= sizeof exif && memcmp(encoding->exif, exif, sizeof exif) == 0;
    write_app1(codec, exif, is_labelled ? 0 : sizeof exif, encoding->exif, encoding->exif_size);
    write_app1(codec, xmp, sizeof xmp, encoding->xmp, encoding->xmp_size);
    if (encoding->icc_size > 0)
        jpeg_write_icc_profile(codec, encoding->icc, (unsigned)encoding->icc_size);
    if (encoding->comment_size > 0)
        jpeg_write_marker(codec, JPEG_COM, encoding->comment, (unsigned)encoding->comment_size);
}

static void write_planes(j_compress_ptr codec, const uint8_t *data, size_t pitch)
{
    const size_t width = codec->image_width, height = codec->image_height;
    JSAMPARRAY row =
        codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE, 3 * codec->image_width, 1);
    for (size_t y = 0; y < height; y++) {
        for (size_t i = 0; i < 3 * width; i++)
            row[0][i] = data[(i % 3 * height + y) * pitch + i / 3];
        jpeg_write_scanlines(codec, row, 1);
    }
}

static void write_rows(j_compress_ptr codec, const uint8_t *data, size_t pitch)
{
    while (codec->next_scanline < codec->image_height) {
        JSAMPROW rows[ROWS_PER_CALL];
        JDIMENSION count = 0;
        for (; count < ROWS_PER_CALL && codec->next_scanline + count < codec->image_height; count++)
            rows[count] = (JSAMPROW)data + (codec->next_scanline + count) * pitch;
        jpeg_write_scanlines(codec, rows, count);
    }
}

static void compress(j_compress_ptr codec, const odct_pixels *pixels, const odct_encoding *encoding)
{
    codec->mem->max_memory_to_use = 0; /* No limit, whatever $JPEGMEM says. */
    codec->image_width = pixels->width;
    codec->image_height = pixels->height;
    codec->in_color_space = layouts[pixels->format].space;
    codec->input_components = layouts[pixels->format].channels;
    set_parameters(codec, encoding);
    jpeg_start_compress(codec, TRUE);
    write_metadata(codec, encoding);
    const size_t row_size = (size_t)pixels->width * (size_t)codec->input_components;
    if (pixels->format == ODCT_FORMAT_RGB_PLANAR)
        write_planes(codec, pixels->data, pixels->pitch ? pixels->pitch : pixels->width);
    else
        write_rows(codec, pixels->data, pixels->pitch ? pixels->pitch : row_size);
    jpeg_finish_compress(codec);
}

typedef struct attempt {
    error_trap trap;
    struct jpeg_compress_struct codec;
    unsigned char *data;
    unsigned long size;
} attempt;

static int try_compress(attempt *run, const odct_pixels *pixels, const odct_encoding *encoding)
{
    if (setjmp(run->trap.escape))
        return 0;
    jpeg_create_compress(&run->codec);
    jpeg_mem_dest(&run->codec, &run->data, &run->size);
    compress(&run->codec, pixels, encoding);
    return 1;
}

image_file reference_encode(const odct_pixels *pixels, const odct_encoding *encoding)
{
    attempt run = {0};
    run.codec.err = error_trap_init(&run.trap);
    if (!try_compress(&run, pixels, encoding)) {
        if (run.codec.dest)
            run.codec.dest->term_destination(&run.codec); /* The buffer may have moved. */
        free(run.data);
        run.data = NULL;
    }
    jpeg_destroy_compress(&run.codec);
    return (image_file){run.data, run.data ? run.size : 0};
}

odct_pixels reference_pixels(const reference_image *image)
{
    return (odct_pixels){.struct_size = sizeof(odct_pixels),
                         .format = image->shape.format,
                         .width = image->shape.width,
                         .height = image->shape.height,
                         .data = image->pixels,
                         .size = image->shape.size};
}

image_file reference_encode_image(const reference_image *image, const odct_encoding *encoding)
{
    /* A TIFF header, a directory whose only entry is the orientation, and no next one. */
    uint8_t exif[26] = "II*\0\10\0\0\0\1\0\22\1\3\0\1\0\0\0";
    exif[18] = (uint8_t)image->orientation;
    odct_encoding stated = *encoding;
    if (image->orientation > 1 && !encoding->exif_size) {
        stated.exif = exif;
        stated.exif_size = sizeof exif;
    }
    const odct_pixels pixels = reference_pixels(image);
    return reference_encode(&pixels, &stated);
}

difference reference_compare_file(image_file expected, const odct_result *result)
{
    difference first = {.found = 1};
    if (result->status < ODCT_OK || !expected.data) {
        snprintf(first.text, sizeof first.text, "%s",
                 result->status < ODCT_OK ? result->message : "libjpeg-turbo does not encode it");
        return first;
    }
    if (result->size == expected.size && memcmp(result->pixels, expected.data, expected.size) == 0)
        return (difference){0};
    size_t same = 0;
    while (same < result->size && same < expected.size &&
           result->pixels[same] == expected.data[same])
        same++;
    snprintf(first.text, sizeof first.text,
             "the file of %zu bytes differs from libjpeg-turbo's of %zu from byte %zu on",
             result->size, expected.size, same);
    return first;
}

difference reference_check_encoded(const odct_request *request, const odct_result *result)
{
    reference_image decoded = reference_decode(request->data, request->size, request->options);
    if (decoded.precision != 8 && decoded.pixels)
        reference_fail(&decoded, ODCT_ERR_UNSUPPORTED, "only 8-bit samples are encoded");
    if (decoded.shape.format == ODCT_FORMAT_TWO_CHANNEL)
        reference_fail(&decoded, ODCT_ERR_UNSUPPORTED, "two channels are not encoded");
    difference first;
    if (decoded.status >= ODCT_OK && result->status == decoded.status) {
        const image_file expected = reference_encode_image(&decoded, request->encoding);
        first = reference_compare_file(expected, result);
        free(expected.data);
    } else {
        first = reference_compare(&decoded, result, NULL, 0); /* Of the statuses alone. */
    }
    free(decoded.pixels);
    return first;
}
