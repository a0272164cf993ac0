/* The frame and the scans of a 12-bit or lossless file. A "unit" is what T.81 calls a data unit: a
 * block, or in a lossless file a sample. */
#include "generate_deep.h"

#include <assert.h>
#include <stdbool.h>
#include <string.h>

#include "deep_blocks.h"
#include "paint.h"

enum { SOF1 = 0xc1, SOF2 = 0xc2, SOF3 = 0xc3, SOS = 0xda, DQT = 0xdb, DRI = 0xdd };

typedef struct plane {
    const jpeg_component_info *info;
    uint32_t h, v;
    uint32_t width, height; /* In units, without those that complete an MCU. */
    size_t pitch;           /* Units in a row, with those that complete an MCU. */
    uint16_t *samples;
    int16_t *blocks;
} plane;

typedef struct frame {
    j_compress_ptr settings;
    const image_spec *spec;
    FILE *stream;
    uint32_t precision, unit;
    uint32_t max_h, max_v, mcus_across, mcus_down;
    plane planes[4];
} frame;

static uint32_t divide_up(uint32_t dividend, uint32_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

static uint32_t at_most(uint32_t value, uint32_t limit)
{
    return value < limit ? value : limit;
}

static uint16_t *allocate(const frame *image, size_t count)
{
    return image->settings->mem->alloc_large((j_common_ptr)image->settings, JPOOL_PERMANENT,
                                             count * sizeof(uint16_t));
}

/* Painted channels are alike, as red, green and blue are. Their differences make fair chroma. */
static uint16_t stored_sample(const frame *image, const uint16_t *pixel, int c)
{
    const odct_colorspace space = image->spec->colorspace;
    if (image->spec->predictor)
        return (uint16_t)(pixel[c] >> image->spec->point_transform);
    if ((space == ODCT_COLORSPACE_YCBCR || space == ODCT_COLORSPACE_YCCK) && (c == 1 || c == 2))
        return (uint16_t)((pixel[c] - pixel[0] + 4096) / 2);
    return pixel[c];
}

static void make_plane(frame *image, int c, const uint16_t *picture)
{
    const image_spec *spec = image->spec;
    const size_t channels = (size_t)image->settings->num_components;
    plane *each = &image->planes[c];
    assert(each->h && each->v);
    each->width = divide_up(spec->width * each->h, image->max_h * image->unit);
    each->height = divide_up(spec->height * each->v, image->max_v * image->unit);
    each->pitch = (size_t)image->mcus_across * each->h;
    const size_t columns = each->pitch * image->unit;
    const size_t rows = (size_t)image->mcus_down * each->v * image->unit;
    each->samples = allocate(image, columns * rows);
    for (uint32_t y = 0; y < rows; y++) {
        const size_t top = at_most(y * image->max_v / each->v, spec->height - 1);
        for (uint32_t x = 0; x < columns; x++) {
            const size_t left = at_most(x * image->max_h / each->h, spec->width - 1);
            each->samples[y * columns + x] =
                stored_sample(image, picture + (top * spec->width + left) * channels, c);
        }
    }
    if (spec->predictor)
        return;
    each->blocks = (int16_t *)allocate(image, columns * rows);
    const UINT16 *quantizer = image->settings->quant_tbl_ptrs[each->info->quant_tbl_no]->quantval;
    for (size_t i = 0; i < columns * rows / DCTSIZE2; i++) {
        deep_transform(each->samples + (i / each->pitch * columns + i % each->pitch) * DCTSIZE,
                       columns, quantizer, each->blocks + i * DCTSIZE2);
    }
}

static void make_planes(frame *image)
{
    const image_spec *spec = image->spec;
    const uint32_t channels = (uint32_t)image->settings->num_components;
    image->max_h = image->max_v = 1;
    for (uint32_t c = 0; c < channels; c++) {
        jpeg_component_info *info = &image->settings->comp_info[c];
        info->component_index = (int)c;
        plane *each = &image->planes[c];
        *each = (plane){
            .info = info, .h = (uint32_t)info->h_samp_factor, .v = (uint32_t)info->v_samp_factor};
        image->max_h = each->h > image->max_h ? each->h : image->max_h;
        image->max_v = each->v > image->max_v ? each->v : image->max_v;
    }
    image->mcus_across = divide_up(spec->width, image->max_h * image->unit);
    image->mcus_down = divide_up(spec->height, image->max_v * image->unit);

    const size_t row_size = (size_t)spec->width * channels;
    uint16_t *picture = allocate(image, row_size * spec->height);
    for (uint32_t y = 0; y < spec->height; y++)
        paint_deep_row(spec, y, channels, picture + y * row_size);
    for (int c = 0; c < (int)channels; c++)
        make_plane(image, c, picture);
}

static void write_quantizer(const frame *image, int slot)
{
    const UINT16 *factors = image->settings->quant_tbl_ptrs[slot]->quantval;
    const bool wide = image->spec->wide_quantizers;
    write_segment(image->stream, DQT, wide ? 1 + 2 * DCTSIZE2 : 1 + DCTSIZE2);
    putc((wide ? 0x10 : 0) | slot, image->stream);
    for (int k = 0; k < DCTSIZE2; k++) {
        if (wide)
            putc(factors[deep_zigzag[k]] >> 8, image->stream);
        putc(factors[deep_zigzag[k]] & 0xff, image->stream);
    }
}

static void write_frame(const frame *image, int marker)
{
    const struct jpeg_compress_struct *settings = image->settings;
    FILE *stream = image->stream;
    if (settings->write_JFIF_header) {
        write_segment(stream, JPEG_APP0, 14);
        fwrite("JFIF\0\1\1\0\0\1\0\1\0\0", 1, 14, stream);
    } else {
        write_segment(stream, JPEG_APP0 + 14, 12);
        fwrite("Adobe\0\144\0\0\0\0", 1, 11, stream);
        putc(settings->jpeg_color_space == JCS_YCCK ? 2 : 0, stream);
    }
    for (int slot = 0; slot < 2 && marker != SOF3; slot++)
        write_quantizer(image, slot);
    write_segment(stream, marker, 6 + 3 * (uint32_t)settings->num_components);
    putc((int)image->precision, stream);
    write_word(stream, image->spec->height);
    write_word(stream, image->spec->width);
    putc(settings->num_components, stream);
    for (int c = 0; c < settings->num_components; c++) {
        const jpeg_component_info *info = &settings->comp_info[c];
        putc(info->component_id, stream);
        putc(info->h_samp_factor << 4 | info->v_samp_factor, stream);
        putc(marker == SOF3 ? 0 : info->quant_tbl_no, stream);
    }
}

/* T.81, H.1.2.1. `is_first_row` of the scan or of a restart interval. */
static int predict(const frame *image, const jpeg_scan_info *scan, const uint16_t *sample,
                   size_t pitch, bool is_first_column, bool is_first_row)
{
    if (is_first_row)
        return is_first_column ? 1 << ((int)image->precision - scan->Al - 1) : sample[-1];
    const uint16_t *above = sample - pitch;
    if (is_first_column)
        return above[0];
    const int a = sample[-1], b = above[0], c = above[-1];
    const int predictions[] = {a,           b, c, a + b - c, a + ((b - c) >> 1), b + ((a - c) >> 1),
                               (a + b) >> 1};
    return predictions[scan->Ss - 1];
}

typedef struct scan_walk {
    const jpeg_scan_info *scan;
    uint32_t across, down, interval; /* In MCUs. */
} scan_walk;

static void code_mcu(const frame *image, const scan_walk *walk, uint32_t mcu, coder *out,
                     block_state *state)
{
    const jpeg_scan_info *scan = walk->scan;
    const bool in_first_row = (walk->interval ? mcu % walk->interval : mcu) < walk->across;
    for (int i = 0; i < scan->comps_in_scan; i++) {
        const plane *each = &image->planes[scan->component_index[i]];
        const uint32_t h = scan->comps_in_scan > 1 ? each->h : 1;
        const uint32_t v = scan->comps_in_scan > 1 ? each->v : 1;
        assert(h && v);
        for (uint32_t slot = 0; slot < h * v; slot++) {
            const uint32_t x = mcu % walk->across * h + slot % h;
            const size_t at = (mcu / walk->across * v + slot / h) * each->pitch + x;
            if (each->blocks) {
                deep_code_block(out, state, scan, each->info, each->blocks + at * DCTSIZE2);
                continue;
            }
            const int prediction = predict(image, scan, each->samples + at, each->pitch, x == 0,
                                           in_first_row && slot < h);
            coder_value(out, each->info->dc_tbl_no, 0, (int16_t)(each->samples[at] - prediction));
        }
    }
}

static void code_scan(const frame *image, const scan_walk *walk, coder *out)
{
    block_state state = {0};
    for (uint32_t mcu = 0; mcu < walk->across * walk->down; mcu++) {
        if (walk->interval && mcu && mcu % walk->interval == 0) {
            deep_end_run(out, &state);
            coder_align(out, JPEG_RST0 + (int)((mcu / walk->interval - 1) % 8));
            memset(state.dc, 0, sizeof state.dc);
        }
        code_mcu(image, walk, mcu, out, &state);
    }
    deep_end_run(out, &state);
    coder_align(out, 0);
}

/* Gives every symbol a code, as a table that was made for no one image does. */
static void count_every_symbol(const frame *image, const jpeg_scan_info *scan, coder *out)
{
    for (int i = 0; i < scan->comps_in_scan; i++) {
        const jpeg_component_info *info = &image->settings->comp_info[scan->component_index[i]];
        for (int size = 0; size <= (image->spec->predictor ? 16 : 15); size++)
            coder_symbol(out, info->dc_tbl_no, size);
        for (int symbol = 0; symbol < 16 * 14 && scan->Se; symbol++)
            coder_symbol(out, CODER_AC + info->ac_tbl_no, symbol / 14 << 4 | (symbol % 14 + 1));
    }
}

static int write_scan(const frame *image, const jpeg_scan_info *scan)
{
    const image_spec *spec = image->spec;
    const plane *alone = scan->comps_in_scan == 1 ? &image->planes[scan->component_index[0]] : NULL;
    scan_walk walk = {.scan = scan,
                      .across = alone ? alone->width : image->mcus_across,
                      .down = alone ? alone->height : image->mcus_down,
                      .interval = spec->restart_interval};
    /* libjpeg-turbo restarts prediction only at the top of a group of v rows. */
    if (spec->predictor)
        walk.interval *= walk.across * (alone ? alone->v : 1);
    if (walk.interval > UINT16_MAX)
        return -1;

    coder out = {0};
    code_scan(image, &walk, &out);
    if (!image->settings->optimize_coding)
        count_every_symbol(image, scan, &out);
    FILE *stream = image->stream;
    coder_write_tables(&out, stream);
    if (walk.interval) {
        write_segment(stream, DRI, 2);
        write_word(stream, walk.interval);
    }
    write_segment(stream, SOS, 4 + 2 * (uint32_t)scan->comps_in_scan);
    putc(scan->comps_in_scan, stream);
    for (int i = 0; i < scan->comps_in_scan; i++) {
        const jpeg_component_info *info = &image->settings->comp_info[scan->component_index[i]];
        putc(info->component_id, stream);
        putc(info->dc_tbl_no << 4 | (scan->Se ? info->ac_tbl_no : 0), stream);
    }
    putc(scan->Ss, stream);
    putc(scan->Se, stream);
    putc(scan->Ah << 4 | scan->Al, stream);
    code_scan(image, &walk, &out);
    return 0;
}

int write_deep_image(j_compress_ptr settings, const image_spec *spec, FILE *stream)
{
    frame image = {.settings = settings,
                   .spec = spec,
                   .stream = stream,
                   .precision = spec_precision(spec),
                   .unit = spec->predictor ? 1 : DCTSIZE};
    make_planes(&image);
    const jpeg_scan_info whole = {.comps_in_scan = settings->num_components,
                                  .component_index = {0, 1, 2, 3},
                                  .Se = DCTSIZE2 - 1};
    const jpeg_scan_info *scans = settings->scan_info ? settings->scan_info : &whole;
    write_frame(&image, spec->predictor ? SOF3 : scans[0].Se ? SOF1 : SOF2);
    for (int i = 0; i < (settings->scan_info ? settings->num_scans : 1); i++) {
        jpeg_scan_info scan = scans[i];
        if (spec->predictor) {
            scan.Ss = ((int)spec->predictor - 1 + i) % 7 + 1;
            scan.Se = 0;
            scan.Al = (int)spec->point_transform;
        }
        if (write_scan(&image, &scan))
            return -1;
    }
    write_word(stream, 0xff00 | JPEG_EOI);
    return 0;
}
