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
            rows[i] = request->pixels + (from->output_scanline + i) * request->pitch;
        odct_libjpeg_read_rows(from, rows, count);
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
    odct_libjpeg_crop(from, &left, &width);
    /* Older releases forget here that a larger IDCT may have done part of the upsampling. */
    for (int c = 0; c < from->num_components; c++) {
        jpeg_component_info *component = &from->comp_info[c];
        const JDIMENSION mcu_samples = (JDIMENSION)component->h_samp_factor * idct_size(component);
        component->downsampled_width = ODCT_DIV_UP(width * mcu_samples, mcu_width);
    }
    return left;
}

/* Into a row that is aligned for its vectors, libjpeg-turbo writes past the cache. These rows are
 * read again at once, so they are put out of line. */
static JSAMPARRAY allocate_band(j_decompress_ptr from)
{
    enum { SKEW = 8 };
    const JDIMENSION samples = from->output_width * (JDIMENSION)from->output_components;
    JSAMPARRAY band =
        from->mem->alloc_sarray((j_common_ptr)from, JPOOL_IMAGE, samples + SKEW, BAND_ROWS);
    for (int y = 0; y < BAND_ROWS; y++)
        band[y] += SKEW;
    return band;
}

/* Rows outside the window are still read, so that damage in them is reported, but libjpeg-turbo is
 * told that it need not transform their blocks. jpeg_skip_scanlines() would not read the last rows,
 * and some releases lose their place in it.
 *
 * That is for 8-bit DCT files only. The colour conversion looks up whatever is left in memory, and
 * 16 bits of that would lead outside its tables. */
static void read_in_bands(j_decompress_ptr from, const odct_frame *frame,
                          const odct_pixel_request *request)
{
    const odct_rect window = request->window;
    const JDIMENSION channels = (JDIMENSION)from->output_components;
    JSAMPARRAY band = allocate_band(from);
    const JDIMENSION left = odct_is_lossless(frame) ? 0 : narrow_to_window(from, request);
    const size_t indent =
        (size_t)(window.left - left) * channels * odct_sample_size(frame->precision);
    bool is_needed[ODCT_MAX_COMPONENTS] = {false};
    for (int c = 0; c < from->num_components; c++)
        is_needed[c] = from->comp_info[c].component_needed;

    /* It works up to two rows of MCUs ahead of its output. */
    const JDIMENSION lead = 2 * (JDIMENSION)from->max_v_samp_factor * request->scale + BAND_ROWS;
    const JDIMENSION bottom = window.top + window.height;
    const JDIMENSION last = request->stops_early ? bottom : from->output_height;
    while (from->output_scanline < last) {
        const JDIMENSION first = from->output_scanline;
        const bool is_near =
            !odct_is_8_bit_dct(frame) || (first + lead >= window.top && first < bottom);
        for (int c = 0; c < from->num_components; c++)
            from->comp_info[c].component_needed = is_needed[c] && is_near;
        const JDIMENSION end =
            first + odct_libjpeg_read_rows(from, band, ODCT_MIN(last - first, BAND_ROWS));
        for (JDIMENSION y = ODCT_MAX(first, window.top); y < ODCT_MIN(end, bottom); y++)
            request->take_row(request->context, y, band[y - first] + indent);
    }
}

static void read_rows(j_decompress_ptr from, const odct_frame *frame,
                      const odct_pixel_request *request)
{
    from->out_color_space = odct_libjpeg_space(request->format);
    jpeg_start_decompress(from);
    if (request->take_row)
        read_in_bands(from, frame, request);
    else
        read_into_plane(from, request);
}

static void set_idct_size(j_decompress_ptr from, jpeg_component_info *component, int size)
{
#if JPEG_LIB_VERSION >= 70
    component->DCT_h_scaled_size = component->DCT_v_scaled_size = size;
#else
    component->DCT_scaled_size = size;
#endif
    component->downsampled_height =
        ODCT_DIV_UP(from->image_height * (JDIMENSION)(component->v_samp_factor * size),
                    8 * (JDIMENSION)from->max_v_samp_factor);
}

/* Only in buffered-image mode does libjpeg-turbo return between sizing its IDCTs and choosing them.
 */
static void start_planes(j_decompress_ptr from, const odct_pixel_request *request)
{
    from->raw_data_out = TRUE;
    jpeg_calc_output_dimensions(from);
    for (int c = 0; request->keeps_subsampling && c < from->num_components; c++)
        from->buffered_image |= idct_size(&from->comp_info[c]) != request->scale;
    jpeg_start_decompress(from);
    if (!from->buffered_image)
        return;
    while (!jpeg_input_complete(from))
        jpeg_consume_input(from);
    for (int c = 0; c < from->num_components; c++)
        set_idct_size(from, &from->comp_info[c], (int)request->scale);
    jpeg_start_output(from, from->input_scan_number);
}

/* libjpeg-turbo writes whole blocks, so each band goes through a buffer. */
static void read_planes(j_decompress_ptr from, const odct_pixel_request *request)
{
    start_planes(from, request);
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
                request->take_samples(request->context, (uint32_t)c, top + y, bands[c][y]);
        }
    }
    if (from->buffered_image)
        jpeg_finish_output(from);
}

typedef struct pixel_reader {
    const odct_header *header;
    odct_pixel_request *request;
} pixel_reader;

static void read_pixels(j_decompress_ptr from, void *argument)
{
    const pixel_reader *reader = argument;
    odct_pixel_request *request = reader->request;
    odct_libjpeg_configure(from, request->scale, request->smooth);
    if (request->format == ODCT_FORMAT_YCBCR_PLANES)
        read_planes(from, request);
    else
        read_rows(from, &reader->header->frame, request);
    if (request->stops_early)
        return;
    jpeg_finish_decompress(from);
    request->consumed = odct_libjpeg_consumed(from, reader->header->file);
}

odct_status odct_decode_pixels(const odct_header *header, odct_pixel_request *request,
                               odct_error *error)
{
    pixel_reader reader = {header, request};
    return odct_libjpeg_run(header->file, header->container,
                            request->strict ? ODCT_STOP : ODCT_CARRY_ON, read_pixels, &reader,
                            error);
}

/* libjpeg-turbo leaves this type to its memory manager. Ours puts the blocks straight into the
 * caller's memory, which is reused: on fresh pages, reading them costs more than a full decode. */
struct jvirt_barray_control {
    JDIMENSION blocks_wide, zeroed_rows;
    JBLOCKROW rows[];
};

typedef struct coefficient_reader {
    odct_bytes file;
    odct_block_request *result;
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
    const coefficient_reader *reader = argument;
    odct_block_request *result = reader->result;
    from->client_data = argument;
    from->mem->request_virt_barray = request_blocks;
    from->mem->access_virt_barray = access_blocks;
    jvirt_barray_ptr *arrays = jpeg_read_coefficients(from);

    result->consumed = odct_libjpeg_consumed(from, reader->file);
    result->complete = true;
    for (int c = 0; c < from->num_components; c++) {
        /* This zeroes the rows that no scan has reached. */
        access_blocks(NULL, arrays[c], 0, from->comp_info[c].height_in_blocks, FALSE);
        const JQUANT_TBL *table = from->comp_info[c].quant_table;
        if (table)
            memcpy(result->quantizer[c], table->quantval, sizeof result->quantizer[c]);
        else
            result->complete = false;
        for (int k = 0; from->progressive_mode && k < ODCT_SMOOTHED_TERMS; k++)
            result->complete &= from->coef_bits[c][k] == 0;
    }
}

odct_status odct_decode_blocks(const odct_header *header, odct_block_request *request,
                               odct_error *error)
{
    coefficient_reader reader = {.file = header->file, .result = request};
    return odct_libjpeg_run(header->file, header->container,
                            request->strict ? ODCT_STOP : ODCT_CARRY_ON, read_coefficients, &reader,
                            error);
}
