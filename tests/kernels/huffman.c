/* The kernels that decode sequential and progressive scans, against libjpeg-turbo's coefficients,
 * and the fused IDCT against the C references of the two passes. */
#include "host/idct.h"
#include "tests/references/references.h"
#include "tests/suites.h"
#include "tests/support/craft.h"
#include "tests/support/rig.h"

static uint32_t draw_knob(rng *random, odct_knob knob)
{
    const uint32_t value = odct_knobs[knob].min << rng_between(random, 0, 4);
    return ODCT_MIN(value, odct_knobs[knob].max);
}

/* Half of the images are scaled. One in three is cropped, so that its planes start inside the scan.
 */
static odct_options draw_options(rng *random, const odct_frame *frame)
{
    odct_options options = ODCT_OPTIONS_INIT;
    options.scale_num = 1;
    options.scale_denom = rng_one_in(random, 2) ? 1 : 1u << rng_between(random, 1, 3);
    const uint32_t width = ODCT_DIV_UP(frame->width, options.scale_denom);
    const uint32_t height = ODCT_DIV_UP(frame->height, options.scale_denom);
    if (rng_one_in(random, 3)) {
        options.crop_x = rng_between(random, 0, width - 1);
        options.crop_y = rng_between(random, 0, height - 1);
        options.crop_width = rng_between(random, 1, width - options.crop_x);
        options.crop_height = rng_between(random, 1, height - options.crop_y);
    }
    return options;
}

static void expand_reference(uint8_t *arena, const odct_plane *plane, image_file file,
                             bool is_sequential)
{
    const component_blocks from = read_blocks(file, plane->component);
    odct_flags *flags = (odct_flags *)(arena + RIG_FLAGS);
    for (size_t i = 0; i < plane->blocks; i++) {
        const size_t x = i % plane->blocks_wide, y = i / plane->blocks_wide;
        int16_t block[64], halfway[64];
        transpose_block(from.terms + 64 * ((plane->top + y) * from.wide + plane->left + x), block);
        if (plane->fused) {
            uint8_t *samples = arena + plane->samples + plane->size * (y * plane->pitch + x);
            if (plane->size == 1 && is_sequential) /* The other terms are not even decoded. */
                memset(block + 1, 0, sizeof block - sizeof *block);
            flags->out_of_range |= !odct_idct_rows_reference(plane, block, halfway);
            flags->out_of_range |= !odct_idct_columns_reference(plane, halfway, samples);
        } else {
            memcpy(arena + plane->coefficients + i * sizeof block, block, sizeof block);
        }
    }
    free(from.terms);
}

/* The kernels that find the blocks keep to their own tables, which come before the planes. */
static void check_locating(rig *bench)
{
    const uint64_t *part = bench->start.part;
    const size_t input = (size_t)part[ODCT_PART_INPUT], output = (size_t)part[ODCT_PART_OUTPUT];
    const odct_sequential *scan = rig_descriptor(bench, ODCT_STAGE_SYNCHRONIZE, 0);
    uint8_t *before = rig_expect(bench);
    ((odct_flags *)(before + RIG_FLAGS))->consumed = scan ? scan->stream.coded_size : 0;
    rig_run(bench, ODCT_STAGE_LOOKUP, ODCT_STAGE_TRACE);
    expect_bytes(bench->arena, before, (size_t)part[ODCT_PART_UPLOAD], bench->label);
    expect_bytes(bench->arena + input, before + input, (size_t)part[ODCT_PART_WORK] - input,
                 bench->label);
    expect_filled(bench->arena + output, bench->size - output, bench->label);

    /* A piece that was left out would keep an old walk, which might seem to fit. */
    for (uint32_t piece = 0; scan && piece < scan->piece_count; piece++)
        ck_assert_msg(((odct_walk *)(bench->arena + scan->walks))[piece].guessed_entry !=
                          FILL * 0x101,
                      "%s: piece %u was not synchronised", bench->label, piece);
}

/* Frees the file. */
static void check_file(const image_spec *spec, image_file file, bool fuse)
{
    rng random = {spec->seed};
    rig_file image;
    rig_read_file(&image, file);
    image.image.fuse = fuse;
    image.indent = spec->seed % 16;
    image.launch_sizes.piece_bytes = draw_knob(&random, ODCT_KNOB_PIECE_BYTES);
    image.launch_sizes.lead_bytes = draw_knob(&random, ODCT_KNOB_LEAD_BYTES);
    const odct_options options = draw_options(&random, &image.header.frame);
    const odct_stage expand = image.image.block_source == ODCT_FROM_PROGRESSIVE
                                  ? ODCT_STAGE_EXPAND_PROGRESSIVE
                              : fuse ? ODCT_STAGE_EXPAND_FUSED
                                     : ODCT_STAGE_EXPAND_SEQUENTIAL;
    rig bench = rig_open_file(&image, &options, describe_spec(spec).text);
    check_locating(&bench);

    uint8_t *expected = rig_expect(&bench);
    for (uint32_t c = 0; c < image.header.frame.components; c++) {
        const odct_plane *plane = rig_descriptor(&bench, expand, c);
        ck_assert(plane && plane->component == c && plane->fused == fuse);
        expand_reference(expected, plane, file, expand != ODCT_STAGE_EXPAND_PROGRESSIVE);
    }
    rig_check(&bench, expand);
    rig_close(&bench);
    odct_script_clear(&image.script);
    free(file.data);
}

START_TEST(sequential_scans)
{
    image_spec spec = random_spec(1000 + (uint64_t)_i, _i % 8 ? 120 : 500);
    spec.coding = CODING_BASELINE;
    check_file(&spec, make_jpeg(&spec), _i % 3 == 0);
}
END_TEST

START_TEST(progressive_scans)
{
    image_spec spec = random_spec(2000 + (uint64_t)_i, _i % 8 ? 100 : 300);
    spec.coding = _i % 4 ? CODING_PROGRESSIVE_RANDOM : CODING_PROGRESSIVE;
    check_file(&spec, make_jpeg(&spec), _i % 3 == 0);
}
END_TEST

/* Noise fills several work-groups of pieces, and uses every constant of the fused IDCT. */
START_TEST(dense_scans)
{
    image_spec spec = photo_spec(2500 + (uint64_t)_i, 515, 389);
    spec.content = CONTENT_NOISE;
    spec.tables = (image_tables)(_i % (TABLES_OMITTED + 1));
    spec.restart_interval = _i % 3 ? 0 : 400;
    check_file(&spec, make_jpeg(&spec), _i % 2);
}
END_TEST

/* The longest codes and values in every term, and the largest steps of DC. */
static void draw_full(rng *random, int16_t block[64])
{
    for (int k = 0; k < 64; k++)
        block[k] = rng_one_in(random, 2) ? 1023 : -1023;
}

/* Three runs of 16 zeros, and no code for the end of the block. */
static void draw_last_only(rng *random, int16_t block[64])
{
    block[63] = rng_one_in(random, 2) ? 1 : -1023;
}

/* Every run with every size, the small ones far more often, so that some codes are very long. */
static void draw_any_symbol(rng *random, int16_t block[64])
{
    const uint32_t spacing = rng_between(random, 1, 30);
    for (int k = 0; k < 64; k++) {
        const int magnitude = 1023 >> rng_between(random, rng_one_in(random, 20) ? 0 : 8, 9);
        if (rng_one_in(random, spacing))
            block[k] = (int16_t)(rng_one_in(random, 2) ? magnitude : -magnitude);
    }
}

/* Long runs of empty blocks. */
static void draw_rare(rng *random, int16_t block[64])
{
    if (rng_one_in(random, 200))
        draw_any_symbol(random, block);
}

/* Blocks that are too long for a window whose size follows the short ones before them. */
static void draw_bursts(rng *random, int16_t block[64])
{
    if (rng_one_in(random, 40))
        draw_full(random, block);
    else
        block[1] = block[6] = 5;
}

/* Refinements whose new terms lie among long runs of correction bits. */
static void draw_mostly_known(rng *random, int16_t block[64])
{
    for (int k = 1; k < 64; k++)
        block[k] = (int16_t)(rng_one_in(random, 40) ? 1 : (int)rng_between(random, 0, 200) - 100);
}

static void (*const extremes[])(rng *, int16_t *) = {draw_full, draw_last_only, draw_any_symbol,
                                                     draw_rare, draw_bursts,    draw_mostly_known};

START_TEST(extreme_coefficients)
{
    for (uint32_t variant = 0; variant < 12; variant++) {
        image_spec spec = photo_spec(3000 + 100 * (uint64_t)_i + variant, 151, 93);
        spec.quality = 100;
        spec.coding = variant % 3 == 2 ? CODING_PROGRESSIVE : CODING_BASELINE;
        spec.tables = variant % 3 == 1 ? TABLES_OPTIMISED : TABLES_STANDARD;
        spec.restart_interval = variant % 2 * 7;
        check_file(&spec, craft_jpeg(&spec, extremes[_i]), variant >= 6);
    }
}
END_TEST

/* One code covers at most 32,767 empty blocks of a progressive scan. */
START_TEST(longest_run_of_empty_blocks)
{
    image_spec spec = photo_spec(2, 2056, 1032);
    spec.colorspace = ODCT_COLORSPACE_GRAY;
    spec.content = CONTENT_FLAT;
    spec.coding = CODING_PROGRESSIVE;
    check_file(&spec, make_jpeg(&spec), false);
}
END_TEST

/* In the larger file, the second scan of AC terms is too long for odct_first_passes. */
START_TEST(dense_first_passes)
{
    image_spec spec = photo_spec(4, _i ? 1600 : 520, _i ? 1400 : 400);
    spec.colorspace = ODCT_COLORSPACE_GRAY;
    spec.content = CONTENT_FLAT;
    spec.quality = 100;
    spec.coding = CODING_PROGRESSIVE;
    const image_file file = craft_jpeg(&spec, _i ? draw_full : draw_any_symbol);
    rig_file image;
    rig_read_file(&image, file);
    ck_assert_int_eq(image.script.scans[2].coded.size > 2 * ODCT_MIB, _i);
    odct_script_clear(&image.script);
    check_file(&spec, file, false);
}
END_TEST

void add_huffman_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sequential_scans, 0, 80);
    tcase_add_loop_test(tests, progressive_scans, 0, 60);
    tcase_add_loop_test(tests, dense_scans, 0, 10);
    ADD_TEST_FOR_EACH(tests, extreme_coefficients, extremes);
    tcase_add_test(tests, longest_run_of_empty_blocks);
    tcase_add_loop_test(tests, dense_first_passes, 0, 2);
}
