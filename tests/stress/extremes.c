/* Valid files whose coefficients no picture would give. They lie on both sides of the range in
 * which the device's IDCT is exact, and need the longest codes and values. */
#include "extremes.h"

#include <stdlib.h>

#include "runner.h"
#include "tools/diagnostics/trap.h"

/* The largest magnitude that libjpeg-turbo encodes, whatever the DC term before it. */
enum { MAX_TERM = 1023 };

static void fill_block(JCOEF *block, const JQUANT_TBL *quantizer, int reach, rng *random)
{
    const uint32_t terms = rng_one_in(random, 4) ? DCTSIZE2 : rng_between(random, 1, 4);
    for (uint32_t i = 0; i < terms; i++) {
        const uint32_t k = terms == DCTSIZE2 ? i : rng_between(random, 0, DCTSIZE2 - 1);
        const int wanted = reach / quantizer->quantval[k];
        const int term = wanted < MAX_TERM ? wanted : MAX_TERM;
        block[k] = (JCOEF)(rng_one_in(random, 2) ? term : -term);
    }
}

static void fill_blocks(j_decompress_ptr source, jvirt_barray_ptr *arrays, rng *random)
{
    /* How large the terms are once dequantised: any order of magnitude is as likely. */
    const uint32_t shift = rng_between(random, 0, 9);
    const int reach = (int)(rng_between(random, 64, 127) << shift);
    const uint32_t rarity = UINT32_C(1) << rng_between(random, 0, 5);
    for (int c = 0; c < source->num_components; c++) {
        const jpeg_component_info *component = &source->comp_info[c];
        for (JDIMENSION y = 0; y < component->height_in_blocks; y++) {
            JBLOCKARRAY rows =
                source->mem->access_virt_barray((j_common_ptr)source, arrays[c], y, 1, TRUE);
            for (JDIMENSION x = 0; x < component->width_in_blocks; x++)
                if (rng_one_in(random, rarity))
                    fill_block(rows[0][x], component->quant_table, reach, random);
        }
    }
}

static void recode(j_decompress_ptr source, j_compress_ptr target, error_trap *trap,
                   const image_file *file, FILE *stream, rng *random)
{
    if (setjmp(trap->escape))
        fail_at(__FILE__, __LINE__, "cannot recode a generated file: %s", trap->message);
    jpeg_create_decompress(source);
    jpeg_create_compress(target);
    jpeg_mem_src(source, file->data, file->size);
    jpeg_read_header(source, TRUE);
    jvirt_barray_ptr *arrays = jpeg_read_coefficients(source);
    fill_blocks(source, arrays, random);

    jpeg_stdio_dest(target, stream);
    jpeg_copy_critical_parameters(source, target);
    target->restart_interval = source->restart_interval;
    target->optimize_coding = rng_one_in(random, 2);
    if (source->progressive_mode)
        jpeg_simple_progression(target);
    jpeg_write_coefficients(target, arrays);
    jpeg_finish_compress(target);
}

void recode_with_extremes(image_file *file, rng *random)
{
    char *data = NULL;
    size_t size = 0;
    FILE *stream = cli_need(open_memstream(&data, &size));
    error_trap trap;
    struct jpeg_decompress_struct source = {.err = error_trap_init(&trap)};
    struct jpeg_compress_struct target = {.err = source.err};
    recode(&source, &target, &trap, file, stream, random);
    jpeg_destroy_compress(&target);
    jpeg_destroy_decompress(&source);
    REQUIRE(fclose(stream) == 0, "out of memory");
    free(file->data);
    *file = (image_file){(uint8_t *)data, size};
}
