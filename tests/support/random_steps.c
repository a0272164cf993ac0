/* Steps are drawn blindly, and those that the library refuses for the image so far are dropped. */
#include "tests/support/random_steps.h"

#include "steps/draft.h"

enum { LAST_KIND = ODCT_STEP_EQUALIZE, LONGEST_SIDE = 150 };

/* It is large enough for four channels of 32 bits. */
static const uint8_t *noise_table(void)
{
    static uint32_t table[4 * 256];
    rng random = {1};
    for (size_t i = 0; i < ODCT_COUNT(table); i++)
        table[i] = rng_next(&random);
    return (const uint8_t *)table;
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
    for (uint32_t c = 0; c < shape.channels * shape.planes; c++)
        crop.fill[c] = rng_between(random, 0, 255);
    return crop;
}

static odct_resize_step draw_resize(rng *random)
{
    odct_resize_step resize = {0};
    resize.mode = (odct_resize)rng_between(random, ODCT_RESIZE_EXACT, ODCT_RESIZE_THUMBNAIL_COVER);
    resize.filter = (odct_filter)rng_between(random, 0, ODCT_FILTER_LANCZOS);
    resize.like = rng_one_in(random, 4) ? ODCT_RESIZE_LIKE_TORCH : ODCT_RESIZE_LIKE_PILLOW;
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

static odct_step draw_step(rng *random, odct_shape shape, bool may_widen)
{
    odct_step step = {.kind = (odct_step_kind)rng_between(random, 1, LAST_KIND)};
    if (step.kind == ODCT_STEP_CROP)
        step.as.crop = draw_crop(random, shape);
    else if (step.kind == ODCT_STEP_RESIZE)
        step.as.resize = draw_resize(random);
    else if (step.kind == ODCT_STEP_TURN)
        step.as.turn = (odct_turn)rng_between(random, ODCT_TURN_NONE, ODCT_TURN_270);
    else if (step.kind == ODCT_STEP_LOOKUP)
        step.as.lookup =
            (odct_lookup_step){noise_table(), may_widen ? 8u << rng_between(random, 0, 2) : 8, 0};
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
