/* Steps are drawn blindly, and those that the library refuses for the image so far are dropped. */
#include "tests/support/random_steps.h"

#include "steps/draft.h"

enum { LONGEST_SIDE = 150 };

/* It is large enough for four channels of 32 bits. */
static const uint8_t *noise_table(void)
{
    static uint32_t table[4 * 256];
    rng random = {1};
    for (size_t i = 0; i < ODCT_COUNT(table); i++)
        table[i] = rng_next(&random);
    return (const uint8_t *)table;
}

static void draw_fill(rng *random, odct_shape shape, uint32_t fill[4])
{
    for (uint32_t c = 0; c < shape.channels * shape.planes; c++)
        fill[c] = rng_between(random, 0, 255);
}

/* Half are round, which puts results where the last bit decides. */
static double draw_number(rng *random, double least, double most)
{
    const uint32_t parts = rng_one_in(random, 2) ? 20 : 99991;
    return least + (most - least) * rng_between(random, 0, parts) / parts;
}

static odct_crop_step draw_crop(rng *random, odct_shape shape)
{
    odct_crop_step crop = {.width = rng_between(random, ODCT_DIV_UP(shape.width, 3), shape.width),
                           .height =
                               rng_between(random, ODCT_DIV_UP(shape.height, 3), shape.height)};
    crop.x = (int32_t)rng_between(random, 0, shape.width - crop.width);
    crop.y = (int32_t)rng_between(random, 0, shape.height - crop.height);
    if (rng_one_in(random, 2))
        return crop;
    crop.pad = 1;
    crop.anchor = (odct_anchor)rng_between(random, 0, ODCT_ANCHOR_CENTER_FLOOR);
    crop.x -= (int32_t)rng_between(random, 0, 20);
    crop.y -= (int32_t)rng_between(random, 0, 20);
    crop.width += rng_between(random, 0, 30);
    crop.height += rng_between(random, 0, 30);
    if (rng_one_in(random, 2))
        crop.pad_mode = (odct_pad_mode)rng_between(random, ODCT_PAD_EDGE, ODCT_PAD_SYMMETRIC);
    else
        draw_fill(random, shape, crop.fill);
    return crop;
}

static odct_resize_step draw_resize(rng *random)
{
    odct_resize_step resize = {0};
    resize.mode = (odct_resize)rng_between(random, ODCT_RESIZE_EXACT, ODCT_RESIZE_CONTAIN);
    resize.filter = (odct_filter)rng_between(random, 0, ODCT_FILTER_AREA);
    resize.like = rng_one_in(random, 4) ? ODCT_RESIZE_LIKE_TORCH : ODCT_RESIZE_LIKE_PILLOW;
    if (resize.filter == ODCT_FILTER_AREA ||
        (resize.filter == ODCT_FILTER_BILINEAR && rng_one_in(random, 2)))
        resize.like = ODCT_RESIZE_LIKE_OPENCV;
    resize.pillow = rng_one_in(random, 2) ? 1202 : 0;
    const uint32_t longest = odct_is_thumbnail(resize.mode) ? 30 : LONGEST_SIDE;
    if (resize.mode == ODCT_RESIZE_SHORTER) {
        resize.shorter_side = rng_between(random, 1, 60);
        resize.longer_side = LONGEST_SIDE;
    } else {
        resize.width = rng_between(random, 1, longest);
        resize.height = rng_between(random, 1, longest);
    }
    return resize;
}

static odct_affine_step draw_affine(rng *random, odct_shape shape)
{
    static const odct_filter filters[] = {ODCT_FILTER_NEAREST, ODCT_FILTER_BILINEAR,
                                          ODCT_FILTER_BICUBIC};
    odct_affine_step affine = {.filter = filters[rng_between(random, 0, 2)]};
    const bool only_scales = rng_one_in(random, 3);
    for (size_t axis = 0; axis < 2; axis++) {
        double *row = affine.matrix + 3 * axis;
        const bool flips = rng_one_in(random, 4);
        row[axis] = draw_number(random, 0.5, 1.5) * (flips ? -1 : 1);
        row[!axis] = only_scales ? 0 : draw_number(random, -0.5, 0.5);
        row[2] = (draw_number(random, -0.25, 0.25) + flips) * (axis ? shape.height : shape.width);
    }
    if (rng_one_in(random, 2)) {
        affine.width = rng_between(random, 1, LONGEST_SIDE);
        affine.height = rng_between(random, 1, LONGEST_SIDE);
    }
    draw_fill(random, shape, affine.fill);
    return affine;
}

static odct_erase_step draw_erase(rng *random, odct_shape shape)
{
    odct_erase_step erase = {.width = rng_between(random, 0, shape.width)};
    erase.height = rng_between(random, 0, shape.height);
    erase.x = rng_between(random, 0, shape.width - erase.width);
    erase.y = rng_between(random, 0, shape.height - erase.height);
    if (shape.bits == 8 || rng_one_in(random, 4)) {
        draw_fill(random, shape, erase.fill);
        return erase;
    }
    erase.noise = rng_one_in(random, 4) ? ODCT_NOISE_PER_CHANNEL : ODCT_NOISE_PER_PIXEL;
    erase.bfloat16 = rng_one_in(random, 2);
    erase.seed = rng_next(random);
    return erase;
}

static double draw_amount(rng *random, odct_step_kind kind)
{
    switch (kind) {
    case ODCT_STEP_POSTERIZE:
        return rng_between(random, 2, 8);
    case ODCT_STEP_SOLARIZE:
    case ODCT_STEP_SOLARIZE_ADD:
        return rng_between(random, 0, 255);
    case ODCT_STEP_HUE:
        return draw_number(random, -0.5, 0.5);
    case ODCT_STEP_BLUR:
        return draw_number(random, 0, rng_one_in(random, 2) ? 2 : 8);
    default:
        return draw_number(random, 0.2, 2.2);
    }
}

/* The first kinds are drawn more often, since the rewrites are about them. */
static odct_step draw_step(rng *random, odct_shape shape, bool may_widen)
{
    const uint32_t last_kind = rng_one_in(random, 3) ? ODCT_STEP_TURN : odct_last_step_kind;
    odct_step step = {.kind = (odct_step_kind)rng_between(random, 1, last_kind)};
    if (step.kind == ODCT_STEP_CROP)
        step.as.crop = draw_crop(random, shape);
    else if (step.kind == ODCT_STEP_RESIZE)
        step.as.resize = draw_resize(random);
    else if (step.kind == ODCT_STEP_TURN)
        step.as.turn = (odct_turn)rng_between(random, ODCT_TURN_NONE, ODCT_TURN_270);
    else if (step.kind == ODCT_STEP_LOOKUP)
        step.as.lookup =
            (odct_lookup_step){noise_table(), may_widen ? 8u << rng_between(random, 0, 2) : 8, 0};
    else if (step.kind == ODCT_STEP_AFFINE)
        step.as.affine = draw_affine(random, shape);
    else if (step.kind == ODCT_STEP_ERASE)
        step.as.erase = draw_erase(random, shape);
    else
        step.as.amount = draw_amount(random, step.kind);
    return step;
}

void draw_steps(rng *random, image_file file, odct_options *options, odct_step *steps, size_t count,
                bool may_widen)
{
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    options->steps = steps;
    options->step_count = 0;
    EXPECT_OK(odct_probe(file.data, file.size, options, &info, &error));
    for (odct_shape shape = info.shape; options->step_count < count;) {
        odct_step *step = &steps[options->step_count++];
        *step = draw_step(random, shape, may_widen);
        /* As a file's first step, a thumbnail would be another one than it is of its pixels. */
        const bool scales_idct = step == steps && step->kind == ODCT_STEP_RESIZE &&
                                 odct_is_thumbnail(step->as.resize.mode);
        if (!scales_idct && odct_measure(options, &info, NULL) == ODCT_OK)
            shape = info.shape;
        else
            options->step_count--;
    }
}
