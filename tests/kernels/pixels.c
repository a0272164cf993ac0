/* The colour, transposition and resampling kernels against their C references, on random samples.
 */
#include "device/operations.h"
#include "tests/references/references.h"
#include "tests/suites.h"
#include "tests/support/rig.h"

/* The colour kernel may load this far beside a plane. */
enum { MARGIN = 32 };

typedef struct scene {
    odct_output output;
    odct_input input;
    uint32_t indent; /* Bytes by which the target is out of alignment. */
    size_t pitch;
} scene;

static void reserve(odct_booking *booking, void *argument)
{
    scene *work = argument;
    const odct_plan *plan = &work->output.plan;
    for (uint32_t c = 0; c < plan->planes.count; c++) {
        const odct_sampling *from = &plan->planes.sampling[c];
        const uint32_t pitch = ODCT_ROUND_UP(from->width, 8);
        const odct_offset start =
            odct_reserve(booking, ODCT_PART_WORK, pitch * from->height + 2 * MARGIN);
        work->input.samples[c] =
            (odct_samples){.origin = start + MARGIN, .pitch = pitch, .height = from->height};
    }
    const uint64_t size = work->indent + odct_shape_extent(&plan->shape, work->pitch);
    const odct_target target = {.origin =
                                    odct_reserve(booking, ODCT_PART_OUTPUT, size) + work->indent,
                                .pitch = work->pitch};
    odct_reserve_operations(booking, plan, &work->input, target);
}

static odct_frame frame_of(const image_spec *spec)
{
    static const uint32_t components[] = {1, 3, 3, 4, 4};
    odct_frame frame = {.precision = 8,
                        .width = spec->width,
                        .height = spec->height,
                        .components = components[spec->colorspace],
                        .colorspace = spec->colorspace};
    for (uint32_t c = 0; c < frame.components; c++) {
        frame.component[c] = (odct_component){.h = spec->h_sampling[c], .v = spec->v_sampling[c]};
        frame.max_h = ODCT_MAX(frame.max_h, frame.component[c].h);
        frame.max_v = ODCT_MAX(frame.max_v, frame.component[c].v);
    }
    return frame;
}

/* Half the samples are 0 or 255, which is where conversions and filters overshoot. */
static void draw_samples(rng *random, uint8_t *arena, const odct_samples *plane)
{
    for (size_t i = 0; i < (size_t)plane->pitch * plane->height; i++) {
        const int value = (int)rng_between(random, 0, 511) - 128;
        arena[plane->origin + i] = (uint8_t)ODCT_CLAMP(value, 0, 255);
    }
}

static rig open_scene(scene *work, const image_spec *spec, const odct_options *options)
{
    rng random = {spec->seed};
    odct_frame frame = frame_of(spec);
    /* Plain ink is resized as it is, with no pointwise kernel before and after. */
    frame.plain_cmyk = options->format == ODCT_FORMAT_CMYK;
    const uint32_t orientation = options->orient ? ODCT_MAX(spec->orientation, 1) : 1;
    odct_error error;
    *work = (scene){0};
    const odct_image image = {.block_source = ODCT_FROM_PIXELS, .outputs = &work->output};
    odct_plan *plan = &work->output.plan;
    EXPECT_OK(odct_plan_make((odct_subject){.frame = &frame, .orientation = orientation}, options,
                             plan, &error));
    if (spec->seed % 2) {
        const odct_shape *shape = &plan->shape;
        work->indent = rng_between(&random, 0, 16);
        work->pitch = (size_t)shape->width * shape->channels + rng_between(&random, 0, 16);
    }
    rig bench = rig_open(reserve, work, &image, describe_spec(spec).text);
    for (uint32_t c = 0; c < plan->planes.count; c++)
        draw_samples(&random, bench.arena, &work->input.samples[c]);
    return bench;
}

/* Checks each stage that the options need, on what the one before it wrote. */
static void check_scene(const image_spec *spec, const odct_options *options)
{
    scene work;
    rig bench = open_scene(&work, spec, options);
    uint8_t *expected = rig_expect(&bench);
    const odct_stage color =
        rig_descriptor(&bench, ODCT_STAGE_COLOR_YCC, 0) ? ODCT_STAGE_COLOR_YCC : ODCT_STAGE_COLOR;
    for (unsigned i = 0; rig_descriptor(&bench, color, i); i++)
        color_reference(expected, rig_descriptor(&bench, color, i), false);
    rig_check(&bench, color);

    odct_plan *plan = &work.output.plan;
    const odct_operation *operation = odct_plan_operations(plan);
    for (uint32_t left = plan->operation_count; left--; operation++) {
        if (operation->type == &odct_resample_type) {
            const odct_resampling *job = rig_descriptor(&bench, ODCT_STAGE_RESAMPLE, 0);
            ck_assert(resample_reference(expected, job, operation));
            rig_check(&bench, ODCT_STAGE_RESAMPLE);
        } else if (operation->type == &odct_turn_type && operation->turn.transposes) {
            transpose_reference(expected, rig_descriptor(&bench, ODCT_STAGE_TRANSPOSE, 0));
            rig_check(&bench, ODCT_STAGE_TRANSPOSE);
        }
    }
    ck_assert_uint_eq(bench.step_turn, bench.step_list_count);
    odct_plan_clear(plan);
    rig_close(&bench);
}

START_TEST(random_options_and_layouts)
{
    const image_spec spec = random_spec(4000 + (uint64_t)_i, 200);
    const odct_options options = random_options(spec.seed, &spec);
    check_scene(&spec, &options);
}
END_TEST

static const odct_format formats[] = {ODCT_FORMAT_GRAY, ODCT_FORMAT_RGB, ODCT_FORMAT_BGRA,
                                      ODCT_FORMAT_RGB_PLANAR};

/* Even seeds give an aligned target, and whole tiles of it take faster code than the rest. */
START_TEST(transposing_around_whole_tiles)
{
    static const uint32_t sizes[][2] = {{128, 64}, {127, 63}, {129, 65}, {300, 132}, {1, 200}};
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = formats[_i];
    options.orient = 1;
    for (uint32_t variant = 0; variant < 8 * ODCT_COUNT(sizes); variant++) {
        image_spec spec = photo_spec(variant, sizes[variant / 8][0], sizes[variant / 8][1]);
        spec.orientation = 5 + variant / 2 % 4;
        check_scene(&spec, &options);
    }
}
END_TEST

/* Every place of the right edge among a work-item's pixels, and of a crop among its pairs of rows.
 */
START_TEST(the_short_way_at_all_edges)
{
    static const odct_format colored[] = {ODCT_FORMAT_RGB, ODCT_FORMAT_BGR, ODCT_FORMAT_BGRA};
    for (uint32_t variant = 0; variant < 48; variant++) {
        image_spec spec = photo_spec(variant, 121 + variant / 3, 63 + variant % 4);
        spec.h_sampling[0] = _i ? 2 : 1;
        spec.v_sampling[0] = _i == 2 ? 2 : 1;
        odct_options options = ODCT_OPTIONS_INIT;
        options.format = colored[variant % 3];
        options.crop_x = variant % 5;
        options.crop_y = variant / 4 % 3;
        options.crop_width = spec.width - options.crop_x;
        options.crop_height = spec.height - options.crop_y - variant / 24;
        check_scene(&spec, &options);
    }
}
END_TEST

START_TEST(resampling_by_extreme_ratios)
{
    static const uint32_t sizes[][4] = {
        {700, 90, 1, 1}, {1, 1, 70, 50}, {3, 900, 40, 7}, {97, 61, 97, 60}, {97, 61, 98, 61}};
    odct_options options = ODCT_OPTIONS_INIT;
    options.format = formats[_i];
    options.resize = ODCT_RESIZE_EXACT;
    for (uint32_t variant = 0; variant < 4 * ODCT_COUNT(sizes); variant++) {
        const uint32_t *size = sizes[variant / 4];
        const image_spec spec = photo_spec(variant, size[0], size[1]);
        options.width = size[2];
        options.height = size[3];
        options.filter = (odct_filter)(variant % 4);
        check_scene(&spec, &options);
    }
}
END_TEST

/* Places are taken for more than 2^32 pixels, but only the last row of tiles is run, on a surface
 * that is moved up to put it into the arena. */
static void reserve_giant(odct_booking *booking, void *argument)
{
    scene *work = argument;
    work->input.samples[0] = (odct_samples){
        .origin = odct_reserve(booking, ODCT_PART_WORK, 64 + 2 * MARGIN) + MARGIN, .pitch = 8};
    odct_reserve(booking, ODCT_PART_OUTPUT, 4 * (uint64_t)work->output.plan.shape.width);
    odct_reserve_operations(booking, &work->output.plan, &work->input, (odct_target){0});
}

START_TEST(resampling_reaches_the_last_of_more_than_2_to_the_32_pixels)
{
    enum { SIDE = 70000, GRAY = 77 };
    image_spec spec = photo_spec(1, 8, 8);
    spec.colorspace = ODCT_COLORSPACE_GRAY;
    const odct_frame frame = frame_of(&spec);
    const odct_options options = {
        .format = ODCT_FORMAT_GRAY, .resize = ODCT_RESIZE_EXACT, .width = SIDE, .height = SIDE};
    scene work = {0};
    odct_error error;
    EXPECT_OK(odct_plan_make((odct_subject){.frame = &frame, .orientation = 1}, &options,
                             &work.output.plan, &error));
    const odct_image image = {.block_source = ODCT_FROM_PIXELS, .outputs = &work.output};
    rig bench = rig_open(reserve_giant, &work, &image, "a giant");
    memset(bench.arena + work.input.samples[0].origin, GRAY, 64);
    rig_run(&bench, ODCT_STAGE_COLOR, ODCT_STAGE_RESAMPLE);

    const odct_stage last = ODCT_STAGE_RESAMPLE;
    odct_resampling *job = (odct_resampling *)rig_descriptor(&bench, last, 0);
    ck_assert_uint_eq(job->tile_height, 4);
    const uint64_t rows = bench.start.part[ODCT_PART_OUTPUT];
    job->to.origin = (int64_t)rows - (int64_t)(SIDE - 4) * SIDE;
    odct_step_list *tiles = &bench.step_lists[bench.step_turn];
    const uint32_t last_row = job->tiles_wide * (uint32_t)sizeof(odct_tile);
    *tiles = (odct_step_list){tiles->launch, last_row, tiles->at + tiles->size - last_row};
    memset(rig_expect(&bench) + rows, GRAY, (size_t)4 * SIDE);
    rig_run(&bench, last, last);
    expect_bytes(bench.arena, bench.expected, bench.size, bench.label);
    rig_close(&bench);
}
END_TEST

static const odct_flags faults[] = {{.unsettled = 1}, {.irregular = 1}, {.out_of_range = 1}};

/* Its samples may be another image's. */
static void check_flagged(odct_flags fault, odct_format format, odct_stage color)
{
    image_spec spec = photo_spec(1, 50, 40);
    spec.orientation = 6;
    odct_options options = ODCT_OPTIONS_INIT;
    options.orient = 1;
    options.resize = ODCT_RESIZE_EXACT;
    options.width = options.height = 20;
    options.format = format;
    const odct_step steps[] = {
        {.kind = ODCT_STEP_INVERT},
        {ODCT_STEP_SHARPNESS, .as.amount = 2},
        {ODCT_STEP_BLUR, .as.amount = 1},
        {ODCT_STEP_BLUR, .as.amount = 9},
        {ODCT_STEP_AFFINE, .as.affine = {{1, 0.5, 0, 0, 1, 0}, .filter = ODCT_FILTER_NEAREST}},
        {ODCT_STEP_RESIZE, .as.resize = {ODCT_RESIZE_EXACT, 9, 9, .filter = ODCT_FILTER_NEAREST}},
        {ODCT_STEP_RESIZE, .as.resize = {ODCT_RESIZE_EXACT, 8, 8, .filter = ODCT_FILTER_AREA,
                                         .like = ODCT_RESIZE_LIKE_OPENCV}},
        {ODCT_STEP_CROP, .as.crop = {.width = 22, .height = 22, .pad = 1}}};
    options.steps = steps;
    options.step_count = ODCT_COUNT(steps);
    scene work;
    rig bench = open_scene(&work, &spec, &options);
    /* Filled rasters would give filled pixels, and hide a store. */
    rng random = {0};
    for (size_t i = (size_t)bench.start.part[ODCT_PART_WORK]; i < bench.size; i++)
        bench.arena[i] = (uint8_t)rng_next(&random);
    memcpy(bench.arena + RIG_FLAGS, &fault, sizeof fault);
    rig_expect(&bench);
    rig_check(&bench, color);
    ck_assert_uint_eq(bench.step_list_count, 16);
    for (uint32_t i = 0; i < bench.step_list_count; i++)
        rig_check(&bench, odct_stage_of_launch(bench.step_lists[i].launch));
    odct_plan_clear(&work.output.plan);
    rig_close(&bench);
}

START_TEST(a_flagged_image_gives_no_pixels)
{
    check_flagged(faults[_i], ODCT_FORMAT_RGB, ODCT_STAGE_COLOR_YCC);
    check_flagged(faults[_i], ODCT_FORMAT_GRAY, ODCT_STAGE_COLOR);
}
END_TEST

void add_pixel_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_options_and_layouts, 0, 300);
    tcase_add_loop_test(tests, the_short_way_at_all_edges, 0, 3);
    ADD_TEST_FOR_EACH(tests, transposing_around_whole_tiles, formats);
    ADD_TEST_FOR_EACH(tests, resampling_by_extreme_ratios, formats);
    if (sizeof(size_t) > sizeof(uint32_t))
        tcase_add_test(tests, resampling_reaches_the_last_of_more_than_2_to_the_32_pixels);
    ADD_TEST_FOR_EACH(tests, a_flagged_image_gives_no_pixels, faults);
}
