/* What libjpeg-turbo decodes for us. All that is allocated under it comes from its own pools, so
 * nothing leaks when an error leaves by longjmp(). */
#include "jpeg/decode.h"

#include "jpeg/libjpeg.h"
#include "util/numbers.h"

#include <string.h>

enum { BAND_ROWS = 16 };

static void read_into_plane(j_decompress_ptr from, const odct_pixel_request *request)
{
    while (from->output_scanline < from->output_height) {
        JSAMPROW rows[BAND_ROWS];
        const JDIMENSION count = ODCT_MIN(from->output_height - from->output_scanline, BAND_ROWS);
        for (JDIMENSION i = 0; i < count; i++)
            rows[i] = request->plane[0] + (from->output_scanline + i) * request->pitch[0];
        jpeg_read_scanlines(from, rows, count);
    }
}

static JDIMENSION idct_size(const jpeg_component_info *component)
{
#if JPEG_LIB_VERSION >= 70
    return (JDIMENSION)component->DCT_v_scaled_size;
#else
    return (JDIMENSION)component->DCT_scaled_size;
#endif
}

/* Returns the first column that will be decoded. libjpeg-turbo takes the edges of a crop for the
 * image's, so the crop reaches past all that upsampling and the smoothing of blocks look at. */
static JDIMENSION narrow_to_window(j_decompress_ptr from, const odct_pixel_request *request)
{
    const odct_rect window = request->window;
    const JDIMENSION mcu_width = (JDIMENSION)from->max_h_samp_factor * request->scale;
    const JDIMENSION margin = ODCT_MAX((from->progressive_mode ? 3 : 1) * mcu_width, 16);
    JDIMENSION left = window.left - ODCT_MIN(window.left, margin);
    JDIMENSION width = ODCT_MIN(window.left + window.width + margin, from->output_width) - left;
    jpeg_crop_scanline(from, &left, &width);
    /* Older releases forget here that a larger IDCT may have done part of the upsampling. */
    for (int c = 0; c < from->num_components; c++) {
        jpeg_component_info *component = &from->comp_info[c];
        const JDIMENSION mcu_samples = (JDIMENSION)component->h_samp_factor * idct_size(component);
        component->downsampled_width = ODCT_DIV_UP(width * mcu_samples, mcu_width);
    }
    return left;
}

/* Rows outside the window are still read, so that damage in them is reported, but libjpeg-turbo is
 * told that it need not transform their blocks. jpeg_skip_scanlines() would not read the last rows,
 * and some releases lose their place in it. */
static void read_in_bands(j_decompress_ptr from, const odct_pixel_request *request)
{
    const odct_rect window = request->window;
    const JDIMENSION pixel_size = (JDIMENSION)from->output_components;
    JSAMPARRAY band = from->mem->alloc_sarray((j_common_ptr)from, JPOOL_IMAGE,
                                              from->output_width * pixel_size, BAND_ROWS);
    const size_t indent = (size_t)(window.left - narrow_to_window(from, request)) * pixel_size;
    bool is_needed[ODCT_MAX_COMPONENTS] = {false};
    for (int c = 0; c < from->num_components; c++)
        is_needed[c] = from->comp_info[c].component_needed;

    /* It works up to two rows of MCUs ahead of its output. */
    const JDIMENSION lead = 2 * (JDIMENSION)from->max_v_samp_factor * request->scale + BAND_ROWS;
    const JDIMENSION bottom = window.top + window.height;
    while (from->output_scanline < from->output_height) {
        const JDIMENSION first = from->output_scanline;
        const bool is_near = first + lead >= window.top && first < bottom;
        for (int c = 0; c < from->num_components; c++)
            from->comp_info[c].component_needed = is_needed[c] && is_near;
        const JDIMENSION end = first + jpeg_read_scanlines(from, band, BAND_ROWS);
        for (JDIMENSION y = ODCT_MAX(first, window.top); y < ODCT_MIN(end, bottom); y++)
            request->take_row(request->context, y, band[y - first] + indent);
    }
}

static void read_rows(j_decompress_ptr from, const odct_pixel_request *request)
{
    from->out_color_space = odct_libjpeg_space(request->format);
    jpeg_start_decompress(from);
    if (request->take_row)
        read_in_bands(from, request);
    else
        read_into_plane(from, request);
}

/* libjpeg-turbo writes whole blocks, so each band goes through a buffer and is cut to size. */
static void read_planes(j_decompress_ptr from, const odct_pixel_request *request)
{
    from->raw_data_out = TRUE;
    jpeg_start_decompress(from);
    JSAMPARRAY bands[3];
    JDIMENSION band_rows[3];
    const int planes = ODCT_MIN(from->num_components, 3);
    for (int c = 0; c < planes; c++) {
        const jpeg_component_info *component = &from->comp_info[c];
        band_rows[c] = (JDIMENSION)component->v_samp_factor * idct_size(component);
        bands[c] = from->mem->alloc_sarray((j_common_ptr)from, JPOOL_IMAGE,
                                           component->width_in_blocks * idct_size(component),
                                           band_rows[c]);
    }
    for (JDIMENSION band = 0; from->output_scanline < from->output_height; band++) {
        jpeg_read_raw_data(from, bands, (JDIMENSION)from->max_v_samp_factor * request->scale);
        for (int c = 0; c < planes; c++) {
            const jpeg_component_info *component = &from->comp_info[c];
            const JDIMENSION top = band * band_rows[c];
            for (JDIMENSION y = 0; y < band_rows[c] && top + y < component->downsampled_height; y++)
                memcpy(request->plane[c] + (top + y) * request->pitch[c], bands[c][y],
                       component->downsampled_width);
        }
    }
}

static void read_pixels(j_decompress_ptr from, void *argument)
{
    const odct_pixel_request *request = argument;
    from->scale_num = request->scale;
    from->scale_denom = 8;
    from->dct_method = JDCT_ISLOW;
    from->do_fancy_upsampling = request->smooth;
    if (request->format == ODCT_FORMAT_YCBCR_PLANES)
        read_planes(from, request);
    else
        read_rows(from, request);
    jpeg_finish_decompress(from);
}

odct_status odct_decode_pixels(odct_bytes file, const odct_pixel_request *request,
                               odct_error *error)
{
    odct_pixel_request copy = *request;
    return odct_libjpeg_run(file, request->strict ? ODCT_STOP : ODCT_CARRY_ON, read_pixels, &copy,
                            error);
}

/* libjpeg-turbo leaves this type to its memory manager. Ours puts the blocks straight into the
 * caller's memory, which is reused: on fresh pages, reading them costs more than a full decode. */
struct jvirt_barray_control {
    JDIMENSION blocks_wide, zeroed_rows;
    JBLOCKROW rows[];
};

typedef struct coefficient_reader {
    odct_coefficients *result;
    int arrays; /* libjpeg-turbo asks for one per component, in order. */
} coefficient_reader;

static jvirt_barray_ptr request_blocks(j_common_ptr codec, int pool, boolean zeroed,
                                       JDIMENSION blocks_wide, JDIMENSION blocks_high,
                                       JDIMENSION rows_at_once)
{
    (void)zeroed;
    (void)rows_at_once;
    coefficient_reader *reader = codec->client_data;
    JBLOCKROW blocks = (JBLOCKROW)reader->result->blocks[reader->arrays++];
    jvirt_barray_ptr array =
        codec->mem->alloc_large(codec, pool, sizeof *array + blocks_high * sizeof(JBLOCKROW));
    array->blocks_wide = blocks_wide;
    array->zeroed_rows = 0;
    for (JDIMENSION y = 0; y < blocks_high; y++)
        array->rows[y] = blocks + (size_t)y * blocks_wide;
    return array;
}

/* Rows are zeroed as they are first reached, while they are wanted in the cache anyway. */
static JBLOCKARRAY access_blocks(j_common_ptr codec, jvirt_barray_ptr array, JDIMENSION first,
                                 JDIMENSION count, boolean writable)
{
    (void)codec;
    (void)writable;
    while (array->zeroed_rows < first + count)
        memset(array->rows[array->zeroed_rows++], 0, array->blocks_wide * sizeof(JBLOCK));
    return array->rows + first;
}

static void read_coefficients(j_decompress_ptr from, void *argument)
{
    odct_coefficients *result = ((coefficient_reader *)argument)->result;
    from->client_data = argument;
    from->mem->request_virt_barray = request_blocks;
    from->mem->access_virt_barray = access_blocks;
    jpeg_read_coefficients(from);

    result->complete = true;
    for (int c = 0; c < from->num_components; c++) {
        const JQUANT_TBL *table = from->comp_info[c].quant_table;
        if (table)
            memcpy(result->quantizer[c], table->quantval, sizeof result->quantizer[c]);
        else
            result->complete = false;
        for (int k = 0; from->progressive_mode && k < ODCT_SMOOTHED_TERMS; k++)
            result->complete &= from->coef_bits[c][k] == 0;
    }
}

odct_status odct_decode_coefficients(odct_bytes file, odct_coefficients *coefficients)
{
    coefficient_reader reader = {.result = coefficients};
    return odct_libjpeg_run(file, ODCT_STOP, read_coefficients, &reader, NULL);
}
