/* Decodes a file as `djpeg -memsrc` does, and compares results with that. */
#include "reference.h"

#include <stdlib.h>
#include <string.h>

#include "reference_orientation.h"
#include "reference_steps.h"
#include "reference_video.h"
#include "rows.h"

#include <jerror.h>

enum { SOF3 = 0xc3 };

#if JPEG_LIB_VERSION >= 70
#define SCALED_SIZE(component) ((component)->DCT_v_scaled_size)
#define MIN_SCALED_SIZE(decoder) ((decoder)->min_DCT_v_scaled_size)
#else
#define SCALED_SIZE(component) ((component)->DCT_scaled_size)
#define MIN_SCALED_SIZE(decoder) ((decoder)->min_DCT_scaled_size)
#endif

/* Its blocks are single samples. This holds only until the scale is applied. */
static bool is_lossless(j_decompress_ptr decoder)
{
    return MIN_SCALED_SIZE(decoder) == 1;
}

static int read_pixels(struct jpeg_decompress_struct *decoder, odct_format wanted,
                       reference_image *image)
{
    const J_COLOR_SPACE stored = decoder->jpeg_color_space;
    /* libjpeg-turbo does not repeat the grey of a lossless file. */
    const bool stays_gray = wanted == ODCT_FORMAT_AUTO || is_lossless(decoder);
    odct_format format = ODCT_FORMAT_RGB;
    decoder->out_color_space = JCS_RGB;
    if (wanted == ODCT_FORMAT_CMYK || stored == JCS_CMYK || stored == JCS_YCCK) {
        format = ODCT_FORMAT_CMYK;
        decoder->out_color_space = JCS_CMYK;
    } else if (wanted == ODCT_FORMAT_GRAY || (stays_gray && stored == JCS_GRAYSCALE)) {
        format = ODCT_FORMAT_GRAY;
        decoder->out_color_space = JCS_GRAYSCALE;
    } else if (decoder->num_components == 2 &&
               (wanted == ODCT_FORMAT_AUTO || wanted == ODCT_FORMAT_TWO_CHANNEL)) {
        format = ODCT_FORMAT_TWO_CHANNEL;
        decoder->out_color_space = JCS_UNKNOWN;
    }
    jpeg_start_decompress(decoder);
    if (reference_allocate(image, format, decoder->output_width, decoder->output_height))
        return -1;
    const size_t row_size = image->shape.size / image->shape.height;
    while (decoder->output_scanline < decoder->output_height)
        read_rows(decoder, &(JSAMPROW){image->pixels + decoder->output_scanline * row_size}, 1);
    return 0;
}

static int allocate_planes(const struct jpeg_decompress_struct *decoder, reference_image *image)
{
    odct_shape *shape = &image->shape;
    *shape = (odct_shape){
        .format = ODCT_FORMAT_YCBCR_PLANES,
        .width = decoder->output_width,
        .height = decoder->output_height,
        .channels = 1,
        .planes = decoder->jpeg_color_space == JCS_GRAYSCALE ? 1 : 3,
    };
    for (uint32_t c = 0; c < shape->planes; c++) {
        shape->plane_width[c] = decoder->comp_info[c].downsampled_width;
        shape->plane_height[c] = decoder->comp_info[c].downsampled_height;
        shape->size += (size_t)shape->plane_width[c] * shape->plane_height[c];
    }
    image->pixels = malloc(shape->size);
    return image->pixels ? 0 : reference_fail(image, ODCT_ERR_MEMORY, "out of memory");
}

/* As TurboJPEG does, though it reaches into the decoder's modules for it. */
static void keep_subsampling(struct jpeg_decompress_struct *decoder)
{
    while (!jpeg_input_complete(decoder))
        jpeg_consume_input(decoder);
    const uint32_t size = (uint32_t)MIN_SCALED_SIZE(decoder);
    const uint32_t mcu[2] = {8 * (uint32_t)decoder->max_h_samp_factor,
                             8 * (uint32_t)decoder->max_v_samp_factor};
    for (int c = 0; c < decoder->num_components; c++) {
        jpeg_component_info *each = &decoder->comp_info[c];
        SCALED_SIZE(each) = (int)size;
#if JPEG_LIB_VERSION >= 70
        each->DCT_h_scaled_size = (int)size;
#endif
        each->downsampled_width =
            (decoder->image_width * (uint32_t)each->h_samp_factor * size + mcu[0] - 1) / mcu[0];
        each->downsampled_height =
            (decoder->image_height * (uint32_t)each->v_samp_factor * size + mcu[1] - 1) / mcu[1];
    }
    jpeg_start_output(decoder, decoder->input_scan_number);
}

static int read_planes(struct jpeg_decompress_struct *decoder, const odct_options *options,
                       reference_image *image)
{
    if (decoder->jpeg_color_space != JCS_YCbCr && decoder->jpeg_color_space != JCS_GRAYSCALE)
        return reference_fail(image, ODCT_ERR_UNSUPPORTED, "the file has no YCbCr planes");
    if (options->orient || options->crop_x || options->crop_y || options->crop_width ||
        options->crop_height || options->resize || options->mirror || options->bottom_up)
        return reference_fail(image, ODCT_ERR_ARGUMENT, "YCbCr planes can only be scaled");
    decoder->raw_data_out = TRUE;
    decoder->buffered_image = options->format != ODCT_FORMAT_YCBCR_PLANES;
    jpeg_start_decompress(decoder);
    if (decoder->buffered_image)
        keep_subsampling(decoder);
    if (allocate_planes(decoder, image))
        return -1;

    const odct_shape *shape = &image->shape;
    JSAMPARRAY bands[3];
    uint32_t band_rows[3];
    for (uint32_t c = 0; c < shape->planes; c++) {
        const jpeg_component_info *component = &decoder->comp_info[c];
        const uint32_t width = component->width_in_blocks * (uint32_t)SCALED_SIZE(component);
        band_rows[c] = (uint32_t)(component->v_samp_factor * SCALED_SIZE(component));
        bands[c] =
            decoder->mem->alloc_sarray((j_common_ptr)decoder, JPOOL_IMAGE, width, band_rows[c]);
    }
    const uint32_t image_rows = (uint32_t)(decoder->max_v_samp_factor * MIN_SCALED_SIZE(decoder));
    for (uint32_t band = 0; decoder->output_scanline < decoder->output_height; band++) {
        jpeg_read_raw_data(decoder, bands, image_rows);
        uint8_t *plane = image->pixels;
        for (uint32_t c = 0; c < shape->planes; c++) {
            const size_t width = shape->plane_width[c];
            const uint32_t top = band * band_rows[c];
            for (uint32_t y = 0; y < band_rows[c] && top + y < shape->plane_height[c]; y++)
                memcpy(plane + (top + y) * width, bands[c][y], width);
            plane += width * shape->plane_height[c];
        }
    }
    if (decoder->buffered_image)
        jpeg_finish_output(decoder);
    if (options->format == ODCT_FORMAT_I420 || options->format == ODCT_FORMAT_NV12)
        return reference_video(image, decoder, options->format);
    image->shape.format = options->format;
    return 0;
}

static bool is_offered(j_decompress_ptr decoder, odct_format format, bool as_planes)
{
    if (format == ODCT_FORMAT_TWO_CHANNEL)
        return decoder->num_components == 2;
    if (as_planes)
        return decoder->data_precision == 8 && !is_lossless(decoder);
    return !is_lossless(decoder) || decoder->num_components != 4 || format == ODCT_FORMAT_CMYK;
}

static int fails_strict(const error_trap *trap, const odct_options *options, reference_image *image)
{
    if (!options->strict || trap->manager.num_warnings == 0)
        return 0;
    return reference_fail(image, ODCT_ERR_CORRUPT, trap->message);
}

static void decode(struct jpeg_decompress_struct *decoder, error_trap *trap, const void *data,
                   size_t size, const odct_options *options, reference_image *image)
{
    if (setjmp(trap->escape)) {
        reference_fail(image, ODCT_ERR_CORRUPT, trap->message);
        return;
    }
    jpeg_create_decompress(decoder);
    decoder->mem->max_memory_to_use = 0; /* No limit, whatever $JPEGMEM says. */
    jpeg_mem_src(decoder, data, size);
    jpeg_save_markers(decoder, JPEG_APP0 + 1, 0xffff);
    jpeg_read_header(decoder, TRUE);
    image->precision = (uint32_t)decoder->data_precision;
    if (image->precision != 8 && !options->deep) {
        reference_fail(image, ODCT_ERR_UNSUPPORTED, "deep samples were not asked for");
        return;
    }
    /* The library refuses such a header before it looks at its limits, so the image may be huge. */
    if (fails_strict(trap, options, image))
        return;
    const uint32_t orientation = reference_orientation(decoder);
    decoder->scale_num = options->scale_num ? options->scale_num : 1;
    decoder->scale_denom = options->scale_denom ? options->scale_denom : 1;
    decoder->do_fancy_upsampling = !options->no_smooth;

    const int as_planes = options->format == ODCT_FORMAT_YCBCR_PLANES ||
                          options->format == ODCT_FORMAT_YCBCR_SUBSAMPLED ||
                          options->format == ODCT_FORMAT_I420 ||
                          options->format == ODCT_FORMAT_NV12;
    if (!is_offered(decoder, options->format, as_planes)) {
        reference_fail(image, ODCT_ERR_UNSUPPORTED, "the format is not for this kind of file");
        return;
    }
    if (as_planes ? read_planes(decoder, options, image)
                  : read_pixels(decoder, options->format, image))
        return;
    jpeg_finish_decompress(decoder);

    if (fails_strict(trap, options, image))
        return;
    image->status = trap->manager.num_warnings > 0 ? ODCT_WARNING : ODCT_OK;
    snprintf(image->message, sizeof image->message, "%s", trap->message);
    if (!as_planes)
        reference_finish(image, options, orientation);
    /* A viewer that transposes must flip the other way to show a mirrored image. */
    const bool is_reversed = orientation >= 5 && !options->mirror != !options->bottom_up;
    image->orientation = options->orient ? 1
                         : is_reversed   ? 5 + (orientation - 3) % 4
                                         : orientation;
}

reference_image reference_decode(const void *data, size_t size, const odct_options *options)
{
    static const odct_options defaults = ODCT_OPTIONS_INIT;
    reference_image image = {0};
    error_trap trap;
    struct jpeg_decompress_struct decoder = {.err = error_trap_init(&trap)};
    decode(&decoder, &trap, data, size, options ? options : &defaults, &image);
    jpeg_destroy_decompress(&decoder);
    return image;
}

static void read_header(struct jpeg_decompress_struct *decoder, error_trap *trap, const void *data,
                        size_t size)
{
    if (setjmp(trap->escape))
        return;
    jpeg_create_decompress(decoder);
    jpeg_mem_src(decoder, data, size);
    jpeg_read_header(decoder, TRUE);
}

/* Version 3.0 added 8, 12 and 16 bits, and 3.1 the other precisions. */
bool reference_can_read(const void *data, size_t size)
{
    if (LIBJPEG_TURBO_VERSION_NUMBER >= 3001000)
        return true;
    error_trap trap;
    struct jpeg_decompress_struct decoder = {.err = error_trap_init(&trap)};
    read_header(&decoder, &trap, data, size);
    const int code = trap.manager.msg_code, value = trap.manager.msg_parm.i[0];
    const bool is_second_frame = decoder.image_width != 0;
    jpeg_destroy_decompress(&decoder);
    if (LIBJPEG_TURBO_VERSION_NUMBER >= 3000000)
        return code != JERR_BAD_PRECISION || value < 2 || value > 16;
    return !(code == JERR_BAD_PRECISION && value == 12) &&
           !(code == JERR_SOF_UNSUPPORTED && value == SOF3 && !is_second_frame);
}

uint64_t reference_hash(uint64_t hash, const odct_shape *shape, const uint8_t *pixels, size_t pitch)
{
    for (uint32_t p = 0; p < shape->planes; p++) {
        const size_t count = (size_t)shape->plane_width[p] * shape->channels;
        for (uint32_t y = 0; y < shape->plane_height[p]; y++) {
            for (size_t i = 0; i <= count; i++) {
                hash += i < count ? reference_sample(pixels, shape->bits, i) : shape->bits << 16;
                hash = (hash ^ hash >> 29) * UINT64_C(0x9e3779b97f4a7c15) + 1;
            }
            pixels += pitch ? pitch : count * (shape->bits / 8);
        }
    }
    return hash;
}

static const char *outcome_name(odct_status status)
{
    if (status < 0)
        return "an error: ";
    return status == ODCT_WARNING ? "a warning: " : "no complaint";
}

static int same_shape(const odct_shape *a, const odct_shape *b)
{
    if (a->size != b->size || a->format != b->format || a->width != b->width ||
        a->height != b->height || a->channels != b->channels || a->planes != b->planes)
        return 0;
    for (uint32_t p = 0; p < a->planes; p++) {
        if (a->plane_width[p] != b->plane_width[p] || a->plane_height[p] != b->plane_height[p])
            return 0;
    }
    return 1;
}

static difference compare_samples(const odct_shape *shape, const uint8_t *expected,
                                  const uint8_t *actual, size_t pitch)
{
    for (uint32_t p = 0; p < shape->planes; p++) {
        const size_t row_size = (size_t)shape->plane_width[p] * shape->channels *
                                (shape->bits > 8 ? shape->bits / 8 : 1);
        for (uint32_t y = 0; y < shape->plane_height[p]; y++) {
            if (memcmp(expected, actual, row_size) != 0) {
                size_t i = 0;
                while (expected[i] == actual[i])
                    i++;
                i /= shape->bits > 8 ? shape->bits / 8 : 1;
                difference first = {.found = 1};
                snprintf(first.text, sizeof first.text,
                         "x %zu, y %u, channel %zu is %u, but libjpeg-turbo gives %u",
                         i / shape->channels, y, p + i % shape->channels,
                         reference_sample(actual, shape->bits, i),
                         reference_sample(expected, shape->bits, i));
                return first;
            }
            expected += row_size;
            actual += pitch ? pitch : row_size;
        }
    }
    return (difference){0};
}

difference reference_compare(const reference_image *expected, const odct_result *result,
                             const uint8_t *pixels, size_t pitch)
{
    if (expected->status < 0 && result->status < 0)
        return (difference){0};

    difference first = {.found = 1};
    const odct_shape *ours = &result->shape;
    const odct_shape *theirs = &expected->shape;
    if (expected->status != result->status) {
        snprintf(first.text, sizeof first.text, "octodct has %s%s, but libjpeg-turbo has %s%s",
                 outcome_name(result->status), result->message, outcome_name(expected->status),
                 expected->message);
        return first;
    }
    if (!same_shape(ours, theirs)) {
        snprintf(first.text, sizeof first.text,
                 "the image is %ux%u in format %d (%zu bytes), but libjpeg-turbo's is %ux%u in "
                 "format %d (%zu bytes)",
                 ours->width, ours->height, (int)ours->format, ours->size, theirs->width,
                 theirs->height, (int)theirs->format, theirs->size);
        return first;
    }
    return compare_samples(theirs, expected->pixels, pixels, pitch);
}

difference reference_check(const odct_request *request, const odct_result *result)
{
    const reference_image expected =
        reference_decode(request->data, request->size, request->options);
    const difference first = reference_compare(&expected, result, result->pixels, request->pitch);
    free(expected.pixels);
    return first;
}
