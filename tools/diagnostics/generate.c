/* Encodes the file that an image_spec describes. */
#include "generate.h"

#include <stdlib.h>
#include <string.h>

#include "coder.h"
#include "generate_deep.h"
#include "paint.h"
#include "trap.h"

enum {
    HIGHEST_FIRST_BIT = 3, /* The largest Al with which a random script starts a coefficient. */
    MOST_SCANS = 4 * DCTSIZE2 * (HIGHEST_FIRST_BIT + 1),
    ENOUGH_SCANS = 30, /* From here on a random script splits no more bands. */
    UNSENT = -1
};
enum { EXIF_SIZE = 32, SOF9 = 0xc9, SOF10 = 0xca };

/* For each coefficient of each component, the lowest bit sent so far, or UNSENT. */
typedef int sent_bits[4][DCTSIZE2];

static int blocks_per_mcu(const struct jpeg_compress_struct *encoder, int component)
{
    const jpeg_component_info *info = &encoder->comp_info[component];
    return info->h_samp_factor * info->v_samp_factor;
}

/* Draws the components of a DC scan: `first`, and later ones that have come equally far. */
static void draw_dc_scan(const struct jpeg_compress_struct *encoder, rng *random, sent_bits sent,
                         int first, jpeg_scan_info *scan)
{
    int blocks = blocks_per_mcu(encoder, first);
    for (int c = first + 1; c < encoder->num_components; c++) {
        const int fits = blocks + blocks_per_mcu(encoder, c) <= C_MAX_BLOCKS_IN_MCU;
        if (fits && sent[c][0] == sent[first][0] && !rng_one_in(random, 4)) {
            scan->component_index[scan->comps_in_scan++] = c;
            blocks += blocks_per_mcu(encoder, c);
        }
    }
}

/* Draws a band around coefficient `k`, of coefficients that have come equally far. */
static void draw_ac_scan(rng *random, const int *sent, int k, int may_split, jpeg_scan_info *scan)
{
    scan->Ss = k;
    scan->Se = k;
    while (scan->Ss > 1 && sent[scan->Ss - 1] == sent[k])
        scan->Ss--;
    while (scan->Se < DCTSIZE2 - 1 && sent[scan->Se + 1] == sent[k])
        scan->Se++;
    if (may_split && rng_one_in(random, 3)) {
        /* Most of an image is in the lowest frequencies, so that is where splits matter. */
        const uint32_t last = rng_between(random, (uint32_t)scan->Ss, (uint32_t)scan->Se);
        scan->Se = (int)rng_between(random, (uint32_t)scan->Ss, last);
    }
}

/* Returns the number of scans. The rules are those of T.81, G.1.1.1. */
static int draw_progressive_script(const struct jpeg_compress_struct *encoder, rng *random,
                                   jpeg_scan_info *scans)
{
    sent_bits sent;
    for (int c = 0; c < 4; c++) {
        for (int k = 0; k < DCTSIZE2; k++)
            sent[c][k] = UNSENT;
    }
    const uint32_t highest_bit = rng_between(random, 0, HIGHEST_FIRST_BIT);
    int unfinished = encoder->num_components * DCTSIZE2;
    int count = 0;
    while (unfinished > 0) {
        const int c = (int)rng_between(random, 0, (uint32_t)encoder->num_components - 1);
        const int is_dc = sent[c][0] == UNSENT || rng_one_in(random, 4);
        const int k = is_dc ? 0 : (int)rng_between(random, 1, DCTSIZE2 - 1);
        const int before = sent[c][k];
        if (before == 0)
            continue;

        jpeg_scan_info *scan = &scans[count++];
        *scan = (jpeg_scan_info){.comps_in_scan = 1, .component_index = {c}};
        scan->Ah = before == UNSENT ? 0 : before;
        scan->Al = before == UNSENT ? (int)rng_between(random, 0, highest_bit) : before - 1;
        if (is_dc)
            draw_dc_scan(encoder, random, sent, c, scan);
        else
            draw_ac_scan(random, sent[c], k, count < ENOUGH_SCANS, scan);

        for (int i = 0; i < scan->comps_in_scan; i++) {
            for (int z = scan->Ss; z <= scan->Se; z++) {
                sent[scan->component_index[i]][z] = scan->Al;
                unfinished -= scan->Al == 0;
            }
        }
    }
    return count;
}

/* The first component has a scan to itself, and each later one may join the one before it. */
static int draw_sequential_script(const struct jpeg_compress_struct *encoder, rng *random,
                                  jpeg_scan_info *scans)
{
    int count = 0;
    int blocks = 0;
    for (int c = 0; c < encoder->num_components; c++) {
        blocks += blocks_per_mcu(encoder, c);
        if (c < 2 || blocks > C_MAX_BLOCKS_IN_MCU || rng_one_in(random, 2)) {
            scans[count++] = (jpeg_scan_info){.Se = DCTSIZE2 - 1};
            blocks = blocks_per_mcu(encoder, c);
        }
        jpeg_scan_info *scan = &scans[count - 1];
        scan->component_index[scan->comps_in_scan++] = c;
    }
    return count;
}

static void set_coding(struct jpeg_compress_struct *encoder, const image_spec *spec)
{
    const image_coding coding =
        spec->predictor && spec->coding != CODING_BASELINE ? CODING_MULTI_SCAN : spec->coding;
    encoder->arith_code = coding == CODING_ARITHMETIC || coding == CODING_ARITHMETIC_PROGRESSIVE;
    encoder->restart_interval = spec->restart_interval;
    if (coding == CODING_PROGRESSIVE || coding == CODING_ARITHMETIC_PROGRESSIVE) {
        jpeg_simple_progression(encoder);
    } else if (coding == CODING_MULTI_SCAN || coding == CODING_PROGRESSIVE_RANDOM) {
        rng random = {spec->seed};
        jpeg_scan_info *scans = encoder->mem->alloc_small((j_common_ptr)encoder, JPOOL_PERMANENT,
                                                          MOST_SCANS * sizeof *scans);
        encoder->scan_info = scans;
        encoder->num_scans = coding == CODING_MULTI_SCAN
                                 ? draw_sequential_script(encoder, &random, scans)
                                 : draw_progressive_script(encoder, &random, scans);
    }
}

static void set_huffman_tables(struct jpeg_compress_struct *encoder, image_tables tables)
{
    if (tables == TABLES_OMITTED) {
        for (int slot = 0; slot < 2; slot++) {
            encoder->dc_huff_tbl_ptrs[slot]->sent_table = TRUE;
            encoder->ac_huff_tbl_ptrs[slot]->sent_table = TRUE;
        }
    } else if (tables != TABLES_STANDARD) {
        encoder->optimize_coding = TRUE;
    }
    if (tables == TABLES_SHARED || tables == TABLES_PER_COMPONENT) {
        for (int c = 0; c < encoder->num_components; c++) {
            encoder->comp_info[c].dc_tbl_no = tables == TABLES_SHARED ? 0 : c;
            encoder->comp_info[c].ac_tbl_no = tables == TABLES_SHARED ? 0 : c;
        }
    }
}

static void set_frame(struct jpeg_compress_struct *encoder, const image_spec *spec)
{
    static const struct {
        J_COLOR_SPACE painted, stored;
        int channels;
    } spaces[] = {
        [ODCT_COLORSPACE_GRAY] = {JCS_GRAYSCALE, JCS_GRAYSCALE, 1},
        [ODCT_COLORSPACE_YCBCR] = {JCS_RGB, JCS_YCbCr, 3},
        [ODCT_COLORSPACE_RGB] = {JCS_RGB, JCS_RGB, 3},
        [ODCT_COLORSPACE_CMYK] = {JCS_CMYK, JCS_CMYK, 4},
        [ODCT_COLORSPACE_YCCK] = {JCS_CMYK, JCS_YCCK, 4},
    };
    encoder->image_width = spec->width;
    encoder->image_height = spec->height;
    encoder->in_color_space = spaces[spec->colorspace].painted;
    encoder->input_components = spaces[spec->colorspace].channels;
    jpeg_set_defaults(encoder);
    jpeg_set_colorspace(encoder, spaces[spec->colorspace].stored);
    for (int c = 0; c < encoder->num_components; c++) {
        encoder->comp_info[c].h_samp_factor = spec->h_sampling[c] ? spec->h_sampling[c] : 1;
        encoder->comp_info[c].v_samp_factor = spec->v_sampling[c] ? spec->v_sampling[c] : 1;
    }

    jpeg_set_quality(encoder, (int)spec->quality, !spec->wide_quantizers);
    if (spec->wide_quantizers) {
        /* One factor above 255 makes the table a 16-bit one at any quality. */
        encoder->quant_tbl_ptrs[0]->quantval[DCTSIZE2 - 1] += 256;
        encoder->quant_tbl_ptrs[1]->quantval[DCTSIZE2 - 1] += 256;
    }
}

/* A TIFF header, and a directory whose only entry is the orientation. */
static void make_exif(const image_spec *spec, JOCTET *exif)
{
    JOCTET little[EXIF_SIZE] = "Exif\0\0II*\0\10\0\0\0\1\0\22\1\3\0\1\0\0\0";
    JOCTET big[EXIF_SIZE] = "Exif\0\0MM\0*\0\0\0\10\0\1\1\22\0\3\0\0\0\1";
    little[24] = (JOCTET)spec->orientation;
    big[25] = (JOCTET)spec->orientation;
    memcpy(exif, spec->seed % 2 ? big : little, EXIF_SIZE);
}

/* With arithmetic coding, it is an 8-bit file that claims 12 bits, and so has little contrast. */
static void claim_12_bits(uint8_t *data)
{
    uint8_t *segment = data + 2;
    while (segment[1] != SOF9 && segment[1] != SOF10)
        segment += 2 + (segment[2] << 8 | segment[3]);
    segment[4] = 12;
}

static int encode(struct jpeg_compress_struct *encoder, error_trap *trap, const image_spec *spec,
                  FILE *stream)
{
    if (setjmp(trap->escape))
        return -1;
    jpeg_create_compress(encoder);
    encoder->mem->max_memory_to_use = 0; /* No limit, whatever $JPEGMEM says. */
    jpeg_stdio_dest(encoder, stream);
    set_frame(encoder, spec);
    set_coding(encoder, spec);
    if (!encoder->arith_code)
        set_huffman_tables(encoder, spec->tables);
    JOCTET exif[EXIF_SIZE];
    make_exif(spec, exif);
    if (spec->predictor || (spec->precision == 12 && !encoder->arith_code)) {
        fputs("\xff\xd8", stream);
        if (spec->orientation) {
            write_segment(stream, JPEG_APP0 + 1, sizeof exif);
            fwrite(exif, 1, sizeof exif, stream);
        }
        return write_deep_image(encoder, spec, stream) || ferror(stream);
    }
    jpeg_start_compress(encoder, FALSE);
    if (spec->orientation)
        jpeg_write_marker(encoder, JPEG_APP0 + 1, exif, sizeof exif);

    const uint32_t channels = (uint32_t)encoder->input_components;
    JSAMPARRAY row =
        encoder->mem->alloc_sarray((j_common_ptr)encoder, JPOOL_IMAGE, spec->width * channels, 1);
    for (uint32_t y = 0; y < spec->height; y++) {
        paint_row(spec, y, channels, row[0]);
        jpeg_write_scanlines(encoder, row, 1);
    }
    jpeg_finish_compress(encoder);
    return 0;
}

image_file generate_jpeg(const image_spec *spec)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    if (!stream)
        return (image_file){0};

    error_trap trap;
    struct jpeg_compress_struct encoder = {.err = error_trap_init(&trap)};
    const int failed = encode(&encoder, &trap, spec, stream);
    jpeg_destroy_compress(&encoder);
    if (fclose(stream) != 0 || failed) {
        free(data);
        return (image_file){0};
    }
    if (spec->precision == 12 && encoder.arith_code)
        claim_12_bits((uint8_t *)data);
    return (image_file){.data = (uint8_t *)data, .size = size};
}
