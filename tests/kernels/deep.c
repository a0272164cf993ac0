/* The kernels for lossless scans and the 12-bit IDCT, against their C references. */
#include "device/idct.h"
#include "tests/references/references.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/rig.h"

static odct_options own_colours(const odct_frame *frame)
{
    odct_options options = ODCT_OPTIONS_INIT;
    options.deep = 1;
    options.format = frame->components == 4 ? ODCT_FORMAT_CMYK : ODCT_FORMAT_AUTO;
    return options;
}

static void expect_plane(const rig *bench, const odct_prediction *job, const uint16_t *expected)
{
    for (size_t i = 0; i < (size_t)job->width * job->height; i++) {
        const size_t at = i / job->width * job->row_length + i % job->width;
        const uint8_t *samples = bench->arena + job->samples;
        const uint32_t sample =
            job->sample_size == 2 ? ((const uint16_t *)samples)[at] : samples[at];
        if (sample != expected[i])
            ck_abort_msg("%s: sample %zu is %u instead of %u", bench->label, i, sample,
                         expected[i]);
    }
}

/* With any length of piece and lead. The kernels keep to their tables and the scratch memory. */
static void check_lossless(const image_spec *spec, image_file file)
{
    rig_file image;
    rig_read_file(&image, file);
    image.indent = spec->seed % 16;
    image.launch_sizes.piece_bytes <<= spec->seed % 5;
    image.launch_sizes.lead_bytes <<= spec->seed % 3;
    const odct_frame *frame = &image.header.frame;
    const odct_options options = own_colours(frame);
    rig bench = rig_open_file(&image, &options, describe_spec(spec).text);
    const uint8_t *before = rig_expect(&bench);
    rig_run(&bench, ODCT_STAGE_LOOKUP, ODCT_STAGE_WAVEFRONT);
    expect_bytes(bench.arena + RIG_FLAGS, before + RIG_FLAGS, offsetof(odct_flags, consumed),
                 bench.label);
    const uint64_t *start = bench.start.part, *end = bench.end.part;
    const size_t input = (size_t)start[ODCT_PART_INPUT], last = (size_t)end[ODCT_PART_SCRATCH];
    expect_bytes(bench.arena + input, before + input, (size_t)end[ODCT_PART_INPUT] - input,
                 bench.label);
    expect_filled(bench.arena + start[ODCT_PART_OUTPUT],
                  (size_t)(end[ODCT_PART_OUTPUT] - start[ODCT_PART_OUTPUT]), bench.label);
    expect_filled(bench.arena + last, bench.size - last, bench.label);

    uint16_t *planes[ODCT_MAX_COMPONENTS] = {0};
    for (uint32_t c = 0; c < frame->components; c++)
        planes[c] = filled_memory(sizeof(uint16_t) * frame->width * frame->height);
    lossless_reference(frame, &image.script, planes);
    for (uint32_t c = 0; c < frame->components; c++) {
        expect_plane(&bench, rig_descriptor(&bench, ODCT_STAGE_SUM_ROWS, c), planes[c]);
        free(planes[c]);
    }
    rig_close(&bench);
    odct_script_clear(&image.script);
    free(file.data);
}

START_TEST(lossless_scans)
{
    const image_spec spec = random_lossless_spec(100 + (uint64_t)_i, _i % 8 ? 70 : 300);
    check_lossless(&spec, make_jpeg(&spec));
}
END_TEST

/* More rows and columns than a tile or a work-group has. */
START_TEST(any_differences_under_each_predictor)
{
    image_spec spec = {.seed = (uint64_t)_i,
                       .width = _i % 2 ? 530 : 19,
                       .height = _i % 2 ? 40 : 600,
                       .precision = _i % 3 ? 16 : 7,
                       .predictor = 1 + (uint32_t)_i / 2};
    check_lossless(&spec, craft_lossless(&spec));
}
END_TEST

/* Any 16-bit terms and factors, far beyond what a picture gives. */
START_TEST(the_12_bit_idct_is_exact_for_any_block)
{
    const uint32_t size = (uint32_t)_i;
    image_spec spec = {.seed = size, .width = 190, .height = 190, .quality = 90, .precision = 12};
    const image_file file = make_jpeg(&spec);
    rig_file image;
    rig_read_file(&image, file);
    odct_options options = own_colours(&image.header.frame);
    options.scale_num = size;
    options.scale_denom = 8;
    rig bench = rig_open_file(&image, &options, describe_spec(&spec).text);
    odct_plane *plane = (odct_plane *)rig_descriptor(&bench, ODCT_STAGE_DEEP_ROWS, 0);
    int16_t *terms = (int16_t *)(bench.arena + plane->coefficients);
    rng random = {spec.seed};
    uint16_t factors[64];
    for (int k = 0; k < 64; k++)
        factors[k] = (uint16_t)rng_between(&random, 1, k % 9 ? 20 : 65535);
    odct_transpose_factors(plane->quantizer, factors);
    for (size_t i = 0; i < 64 * (size_t)plane->blocks; i++)
        terms[i] = (int16_t)((int16_t)rng_between(&random, 0, 65535) / (1 << i / 64 % 16));

    rig_run(&bench, ODCT_STAGE_DEEP_ROWS, ODCT_STAGE_DEEP_ROWS);
    uint16_t *samples = (uint16_t *)(rig_expect(&bench) + plane->samples);
    for (size_t i = 0, wide = plane->blocks_wide, length = plane->pitch / 2; i < plane->blocks;
         i++) {
        int16_t block[64];
        transpose_block(terms + 64 * i, block);
        deep_idct_reference(block, factors, size, samples + (i / wide * length + i % wide) * size,
                            length);
    }
    rig_check(&bench, ODCT_STAGE_DEEP_COLUMNS);
    rig_close(&bench);
    odct_script_clear(&image.script);
    free(file.data);
}
END_TEST

void add_deep_tests(TCase *tests)
{
    tcase_add_loop_test(tests, lossless_scans, 0, 40);
    tcase_add_loop_test(tests, any_differences_under_each_predictor, 0, 14);
    tcase_add_loop_test(tests, the_12_bit_idct_is_exact_for_any_block, 1, 17);
}
