/* Plans alone: made from a frame and options, without a file, a decoder or a device. */
#include "plan/plan.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"

/* A YCbCr frame whose luma has these factors. */
static odct_frame frame_of(uint32_t width, uint32_t height, uint32_t h, uint32_t v)
{
    odct_frame frame = {.width = width,
                        .height = height,
                        .precision = 8,
                        .components = 3,
                        .component = {{.h = h, .v = v}, {.h = 1, .v = 1}, {.h = 1, .v = 1}},
                        .colorspace = ODCT_COLORSPACE_YCBCR};
    odct_frame_measure(&frame);
    return frame;
}

static odct_plan plan_of(const odct_frame *frame, const odct_options *options, uint32_t orientation)
{
    odct_plan plan;
    odct_error error;
    EXPECT_OK(odct_plan_make((odct_subject){.frame = frame, .orientation = orientation}, options,
                             &plan, &error));
    return plan;
}

#define EXACT(w, h) .resize = ODCT_RESIZE_EXACT, .width = (w), .height = (h)
#define FIT(w, h) .resize = ODCT_RESIZE_FIT, .width = (w), .height = (h)
#define CROP(w, h, x, y) .crop_width = (w), .crop_height = (h), .crop_x = (x), .crop_y = (y)
#define STEPS(...)                                                                                 \
    .steps = (const odct_step[]){__VA_ARGS__},                                                     \
    .step_count = ODCT_COUNT(((const odct_step[]){__VA_ARGS__}))
#define TURN(name)                                                                                 \
    {                                                                                              \
        ODCT_STEP_TURN, .as.turn = ODCT_TURN_##name                                                \
    }
#define CUT(w, h)                                                                                  \
    {                                                                                              \
        ODCT_STEP_CROP, .as.crop = {.width = (w), .height = (h) }                                  \
    }

/* Of a 400x300 frame in orientation 6. An operation is a letter and the size that it makes: planes,
 * colour, resampling along x or y, a turn that transposes, a flip, a crop (k) and a pointwise map.
 */
static const struct {
    odct_options options;
    const char *steps;
} listings[] = {
    {{0}, "c400x300"},
    {{.format = ODCT_FORMAT_YCBCR_PLANES, .scale_num = 1, .scale_denom = 2}, "p200x150"},
    {{.scale_num = 1, .scale_denom = 3}, "c150x113"},
    {{CROP(10, 20, 390, 280)}, "c10x20"},
    {{.mirror = 1}, "c400x300 f400x300"},
    {{.orient = 1}, "c400x300 t300x400"},
    {{.orient = 1, .mirror = 1}, "c400x300 t300x400"},
    {{EXACT(400, 300)}, "c400x300"},
    {{FIT(1000, 1000)}, "c400x300"},
    {{EXACT(400, 30)}, "c400x300 y400x30"},
    {{EXACT(40, 300)}, "c400x300 x40x300"},
    {{FIT(100, 100)}, "c400x300 x100x300 y100x75"},
    {{FIT(100, 100), .orient = 1}, "c400x300 y400x75 x100x75 t75x100"},
    {{EXACT(390, 30), .pillow = 1202}, "c400x300 x390x300 y390x30"},
    {{EXACT(390, 30)}, "c400x300 y400x30 x390x30"},
    {{CROP(2, 300, 0, 0), EXACT(5, 9)}, "c2x300 y2x9 x5x9"},
    {{CROP(2, 300, 0, 0), EXACT(5, 9), .pillow = 1201}, "c2x300 x5x300 y5x9"},
    {{.resize = ODCT_RESIZE_CENTER, .shorter_side = 300, .width = 8, .height = 6}, "c8x6"},
    {{.resize = ODCT_RESIZE_CENTER,
      .shorter_side = 150,
      .width = 8,
      .height = 6,
      .filter = ODCT_FILTER_BOX},
     "c16x12 x8x12 y8x6"},
    {{STEPS(TURN(90), TURN(270))}, "c400x300"},
    {{STEPS(TURN(90), {.kind = ODCT_STEP_INVERT}, CUT(10, 20))}, "c20x10 m20x10 t10x20"},
    {{STEPS({.kind = ODCT_STEP_EQUALIZE}, CUT(10, 20))}, "c400x300 m400x300 k10x20"},
};

static char letter_of(const odct_operation *operation)
{
    if (operation->type == &odct_resample_type)
        return "xy"[operation->resample.vertical];
    if (operation->type == &odct_turn_type)
        return "ft"[operation->turn.transposes];
    return "mk"[operation->type == &odct_crop_type];
}

START_TEST(only_the_steps_that_are_needed)
{
    const odct_frame frame = frame_of(400, 300, 2, 2);
    const odct_plan plan = plan_of(&frame, &listings[_i].options, 6);
    odct_form form = plan.form;
    char text[200];
    snprintf(text, sizeof text, "%c%ux%u", "cp"[plan.start == ODCT_START_PLANES], form.width,
             form.height);
    for (uint32_t i = 0; i < plan.operation_count; i++) {
        const odct_operation *operation = &odct_plan_operations(&plan)[i];
        form = operation->out;
        snprintf(text + strlen(text), sizeof text - strlen(text), " %c%ux%u", letter_of(operation),
                 form.width, form.height);
    }
    ck_assert_str_eq(text, listings[_i].steps);
    ck_assert_uint_eq(plan.shape.width, form.width);
    ck_assert_uint_eq(plan.shape.height, form.height);
}
END_TEST

typedef struct point {
    uint32_t x, y;
} point;

/* Where a pixel of the upright image is stored, by the EXIF standard. */
static point stored_at(point p, const odct_frame *frame, uint32_t orientation)
{
    const uint32_t right = frame->width - 1, bottom = frame->height - 1;
    const point places[] = {
        {p.x, p.y}, {right - p.x, p.y},  {right - p.x, bottom - p.y}, {p.x, bottom - p.y},
        {p.y, p.x}, {p.y, bottom - p.x}, {right - p.y, bottom - p.x}, {right - p.y, p.x}};
    return places[orientation - 1];
}

static point trace_back(point p, const odct_plan *plan)
{
    for (uint32_t i = plan->operation_count; i-- > 0;) {
        const odct_operation *turn = &odct_plan_operations(plan)[i];
        ck_assert(turn->type == &odct_turn_type);
        p = (point){turn->turn.flips_x ? turn->out.width - 1 - p.x : p.x,
                    turn->turn.flips_y ? turn->out.height - 1 - p.y : p.y};
        if (turn->turn.transposes)
            p = (point){p.y, p.x};
    }
    return (point){plan->region.left + p.x, plan->region.top + p.y};
}

START_TEST(every_pixel_of_a_turned_crop_comes_from_its_place)
{
    const uint32_t orientation = (uint32_t)_i / 2 + 1;
    const odct_frame frame = frame_of(41, 29, 2, 1);
    const odct_options options = {CROP(5, 3, 7, 11), .orient = 1, .mirror = _i % 2};
    const odct_plan plan = plan_of(&frame, &options, orientation);
    ck_assert(plan.shape.width == 5 && plan.shape.height == 3);
    for (uint32_t i = 0; i < 5 * 3; i++) {
        const point out = {i % 5, i / 5};
        const point upright = {7 + (options.mirror ? 4 - out.x : out.x), 11 + out.y};
        const point ours = trace_back(out, &plan), theirs = stored_at(upright, &frame, orientation);
        ck_assert(ours.x == theirs.x && ours.y == theirs.y);
        const double *m = plan.geometry.matrix, x = theirs.x + 0.5, y = theirs.y + 0.5;
        ck_assert(m[0] * x + m[1] * y + m[2] == out.x + 0.5);
        ck_assert(m[3] * x + m[4] * y + m[5] == out.y + 0.5);
    }
}
END_TEST

/* The blocks along one axis must hold the window's samples, with one more on each side where they
 * are doubled, and no block may lie beyond those. */
static void expect_span(odct_span blocks, odct_span pixels, uint32_t ratio, uint32_t samples,
                        uint32_t size)
{
    bool is_needed[400] = {false};
    for (uint32_t pixel = pixels.first; pixel < pixels.first + pixels.count; pixel++)
        for (int side = -(ratio == 2); side <= (ratio == 2); side++)
            is_needed[(uint32_t)ODCT_CLAMP((int)(pixel / ratio) + side, 0, (int)samples - 1) /
                      size] = true;
    for (uint32_t block = 0; block < ODCT_COUNT(is_needed); block++)
        if (is_needed[block] != (block - blocks.first < blocks.count))
            ck_abort_msg("block %u, for %u pixels from %u", block, pixels.count, pixels.first);
}

START_TEST(a_crop_takes_just_the_blocks_that_it_needs)
{
    rng random = {(uint64_t)_i};
    const odct_frame frame = frame_of(400, 300, 1u << _i % 3, 1u << _i / 3);
    for (uint32_t scale = 1; scale <= 16; scale++) {
        const uint32_t x = rng_between(&random, 0, 40 * scale),
                       y = rng_between(&random, 0, 30 * scale);
        const odct_options options = {
            CROP(rng_between(&random, 1, 10 * scale), rng_between(&random, 1, 7 * scale), x, y),
            .scale_num = scale, .scale_denom = 8};
        const odct_plan plan = plan_of(&frame, &options, 1);
        ck_assert_uint_eq(plan.planes.count, 3);
        for (const odct_sampling *c = plan.planes.sampling; c < plan.planes.sampling + 3; c++) {
            expect_span((odct_span){c->blocks.left, c->blocks.width},
                        (odct_span){x, options.crop_width}, c->x_ratio, c->width, c->idct_size);
            expect_span((odct_span){c->blocks.top, c->blocks.height},
                        (odct_span){y, options.crop_height}, c->y_ratio, c->height, c->idct_size);
        }
    }
}
END_TEST

START_TEST(joined_planes_serve_both_outputs)
{
    const odct_frame frame = frame_of(400, 300, 1, 1);
    const odct_options gray = {CROP(8, 8, 80, 160), .format = ODCT_FORMAT_GRAY};
    const odct_options color = {CROP(16, 8, 16, 8)};
    odct_planes planes = plan_of(&frame, &gray, 1).planes;
    ck_assert_uint_eq(planes.count, 1);
    const odct_planes other = plan_of(&frame, &color, 1).planes;
    odct_planes_join(&planes, &other);
    ck_assert_uint_eq(planes.count, 3);
    expect_bytes(&planes.sampling[0].blocks, &(odct_rect){2, 1, 9, 20}, sizeof(odct_rect), "luma");
    expect_bytes(&planes.sampling[2].blocks, &(odct_rect){2, 1, 2, 1}, sizeof(odct_rect), "chroma");
}
END_TEST

START_TEST(sizes_do_not_wrap_at_32_bits)
{
    const odct_frame frame = frame_of(65500, 65500, 2, 2);
    const odct_options doubled = {
        .scale_num = 2, .scale_denom = 1, .format = ODCT_FORMAT_RGB_PLANAR};
    const odct_plan plan = plan_of(&frame, &doubled, 1);
    const uint64_t pixels = UINT64_C(131000) * 131000;
    ck_assert_uint_eq(plan.peak_pixels, pixels);
    ck_assert_uint_eq(plan.shape.size, 3 * pixels);
    ck_assert_int_eq(odct_shape_surface(&plan.shape, 0, 0, 0).channel_step, (int64_t)pixels);

    const odct_options widened = {EXACT(1 << 24, 1), .pillow = 1202};
    ck_assert_uint_eq(plan_of(&frame, &widened, 1).peak_pixels, UINT64_C(65500) << 24);
}
END_TEST

static const struct {
    odct_options options;
    odct_status status;
    const char *words;
} refusals[] = {
    {{CROP(401, 1, 0, 0)}, ODCT_ERR_ARGUMENT, "inside the 400x300 image"},
    {{CROP(400, 1, 0, 0), .orient = 1}, ODCT_ERR_ARGUMENT, "inside the 300x400 image"},
    {{CROP(2, 2, UINT32_MAX, 0)}, ODCT_ERR_ARGUMENT, "inside"},
    {{EXACT(0, 1)}, ODCT_ERR_ARGUMENT, "each side"},
    {{EXACT(1, (1 << 24) + 1)}, ODCT_ERR_ARGUMENT, "each side"},
    {{.scale_num = 1}, ODCT_ERR_ARGUMENT, "scale 1/0"},
    {{.format = ODCT_FORMAT_YCBCR_PLANES, .mirror = 1}, ODCT_ERR_ARGUMENT, "YCbCr planes"},
    {{.format = ODCT_FORMAT_CMYK}, ODCT_ERR_UNSUPPORTED, "only CMYK"},
};

START_TEST(options_that_do_not_suit_the_frame)
{
    const odct_frame frame = frame_of(400, 300, 2, 2);
    odct_plan plan;
    odct_error error;
    ck_assert_int_eq(odct_plan_make((odct_subject){.frame = &frame, .orientation = 6},
                                    &refusals[_i].options, &plan, &error),
                     refusals[_i].status);
    EXPECT_TEXT(error.message, refusals[_i].words);
}
END_TEST

void add_plan_tests(TCase *tests)
{
    ADD_TEST_FOR_EACH(tests, only_the_steps_that_are_needed, listings);
    tcase_add_loop_test(tests, every_pixel_of_a_turned_crop_comes_from_its_place, 0, 2 * 8);
    tcase_add_loop_test(tests, a_crop_takes_just_the_blocks_that_it_needs, 0, 3 * 2);
    tcase_add_test(tests, joined_planes_serve_both_outputs);
    if (sizeof(size_t) > sizeof(uint32_t))
        tcase_add_test(tests, sizes_do_not_wrap_at_32_bits);
    ADD_TEST_FOR_EACH(tests, options_that_do_not_suit_the_frame, refusals);
}
