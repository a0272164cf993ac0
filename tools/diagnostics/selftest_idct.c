/* Transforms the blocks of a grey file that is one block wide. Its image, at any scale, is then
 * the transformed blocks one after another, so libjpeg-turbo's pixels can be compared directly. */
#include "selftest_idct.h"

#include <stdlib.h>
#include <string.h>

#include "reference.h"
#include "support.h"
#include "tools/text.h"
#include "trap.h"

enum { BLOCKS = 101, LARGEST_SIZE = 16 };

typedef struct block_strip {
    image_file file;
    uint16_t quantizer[DCTSIZE2];
    int16_t blocks[BLOCKS * DCTSIZE2];
} block_strip;

static void read_blocks(block_strip *strip)
{
    error_trap trap;
    struct jpeg_decompress_struct decoder = {.err = error_trap_init(&trap)};
    if (setjmp(trap.escape))
        cli_fail("libjpeg-turbo cannot read a test image");
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, strip->file.data, strip->file.size);
    jpeg_read_header(&decoder, TRUE);
    jvirt_barray_ptr plane = jpeg_read_coefficients(&decoder)[0];
    memcpy(strip->quantizer, decoder.comp_info[0].quant_table->quantval, sizeof strip->quantizer);
    for (JDIMENSION i = 0; i < BLOCKS; i++) {
        JBLOCKARRAY row =
            decoder.mem->access_virt_barray((j_common_ptr)&decoder, plane, i, 1, FALSE);
        memcpy(strip->blocks + (size_t)i * DCTSIZE2, row[0][0], sizeof(JBLOCK));
    }
    jpeg_destroy_decompress(&decoder);
}

static int residual_to_sample(int residual)
{
    if (residual < -128)
        return 0;
    return residual > 127 ? 255 : residual + 128;
}

static char *check_size(odct_decoder *decoder, const block_strip *strip, uint32_t size,
                        int residuals)
{
    odct_idct_params params = ODCT_IDCT_PARAMS_INIT;
    params.quantizer = strip->quantizer;
    params.size = size;
    params.residuals = residuals;
    union {
        uint8_t samples[BLOCKS * LARGEST_SIZE * LARGEST_SIZE];
        int16_t residuals[BLOCKS * DCTSIZE2];
    } values = {{0}};
    odct_error error;
    if (odct_idct(decoder, &params, strip->blocks, BLOCKS, &values, &error) != ODCT_OK)
        return cli_format("size %u: %s", size, error.message);

    odct_options options = ODCT_OPTIONS_INIT;
    options.format = ODCT_FORMAT_GRAY;
    options.scale_num = size;
    options.scale_denom = DCTSIZE;
    const reference_image expected = reference_decode(strip->file.data, strip->file.size, &options);
    char *problem = expected.status == ODCT_OK ? NULL : cli_format("%s", expected.message);
    for (size_t i = 0; i < expected.shape.size && !problem; i++) {
        const int sample = residuals ? residual_to_sample(values.residuals[i]) : values.samples[i];
        if (sample != expected.pixels[i])
            problem = cli_format("size %u: %s %zu gives %d, but libjpeg-turbo gives %d", size,
                                 residuals ? "residual" : "sample", i, sample, expected.pixels[i]);
    }
    free(expected.pixels);
    return problem;
}

char *check_idct_alone(odct_decoder *decoder)
{
    const image_spec spec = {
        .width = DCTSIZE,
        .height = DCTSIZE * BLOCKS,
        .colorspace = ODCT_COLORSPACE_GRAY,
        .quality = 80,
        .content = CONTENT_NOISE,
    };
    block_strip strip = {.file = need_jpeg(&spec)};
    read_blocks(&strip);
    char *problem = check_size(decoder, &strip, DCTSIZE, 1);
    for (uint32_t size = 1; size <= LARGEST_SIZE && !problem; size++)
        problem = check_size(decoder, &strip, size, 0);
    free(strip.file.data);
    return problem;
}
