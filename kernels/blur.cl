/* Pillow's Gaussian blur: three box filters along each axis, which repeat the image's edge.
 *
 *   odct_blur        a work-group per square tile does all six passes in local memory
 *   odct_box_filter  for boxes too wide for that, one pass: a work-item per run along the axis */
#include "kernels/pass.cl"

INLINE uint box_pixel(odct_box box, uint4 inner, uint4 outer)
{
    return odct_box_mean(box, inner.x, outer.x) | odct_box_mean(box, inner.y, outer.y) << 8 |
           odct_box_mean(box, inner.z, outer.z) << 16 | odct_box_mean(box, inner.w, outer.w) << 24;
}

/* The pixels from `first` up to `end`. */
typedef struct region {
    int2 first, end;
} region;

INLINE region grown(region tile, int2 margin, int2 image_size)
{
    return (region){max(tile.first - margin, (int2)0), min(tile.end + margin, image_size)};
}

/* Gives each work-item its share of a region of a patch, by number. */
#define FOR_MY_SHARE(i, part)                                                                      \
    for (uint i = get_local_id(0), width = (part).end.x - (part).first.x,                          \
              count = width * ((part).end.y - (part).first.y), reciprocal = (1 << 20) / width + 1; \
         i < count; i += get_local_size(0))

/* In such a loop, the place of pixel `i`. So few pixels need no true division. */
#define PLACE_OF(i, part)                                                                          \
    ((part).first + (int2)(i - (i * reciprocal >> 20) * width, i * reciprocal >> 20))

/* The box around `at`, which has `before` and `after` more pixels of the image on its line. */
INLINE uint filter_in_patch(local const uint *at, int step, int before, int after, odct_box box)
{
    const int reach = box.reach;
    uint2 inner = spread(*at);
    for (int n = 1; n <= reach; n++)
        inner += spread(at[-min(n, before) * step]) + spread(at[min(n, after) * step]);
    const uint2 outer =
        spread(at[-min(reach + 1, before) * step]) + spread(at[min(reach + 1, after) * step]);
    return box_pixel(box, spread_channels(inner), spread_channels(outer));
}

kernel void odct_blur(global uchar *arena, odct_offset tiles, global uchar *external)
{
    local uint patches[2][ODCT_BLUR_PATCH * ODCT_BLUR_PATCH];
    const odct_tile tile = my_tile(arena, tiles);
    const odct_blurring job = *AT(odct_blurring, tile.descriptor);
    const int2 size = (int2)(job.pass.width, job.pass.height);
    const int2 corner =
        (int2)(tile.number % job.tiles_wide, tile.number / job.tiles_wide) * (int)job.tile_side;
    const region own = {corner, min(corner + (int)job.tile_side, size)};

    /* Each pass makes only what those after it will reach. */
    const int each = job.box.reach + 1;
    int2 margin = ODCT_BLUR_PASSES / 2 * each;
    const region patch = grown(own, margin, size);
    const int origin = patch.first.y * ODCT_BLUR_PATCH + patch.first.x;
    FOR_MY_SHARE (i, patch) {
        const int2 at = PLACE_OF(i, patch);
        patches[0][at.y * ODCT_BLUR_PATCH + at.x - origin] =
            load_pixel(arena, job.pass.from, at.x, at.y);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint n = 0; n < ODCT_BLUR_PASSES; n++) {
        const bool vertical = job.vertical >> n & 1;
        margin -= vertical ? (int2)(0, each) : (int2)(each, 0);
        const region made = grown(own, margin, size);
        FOR_MY_SHARE (i, made) {
            const int2 at = PLACE_OF(i, made), after = size - 1 - at;
            const int index = at.y * ODCT_BLUR_PATCH + at.x - origin;
            patches[~n & 1][index] =
                filter_in_patch(&patches[n & 1][index], vertical ? ODCT_BLUR_PATCH : 1,
                                vertical ? at.y : at.x, vertical ? after.y : after.x, job.box);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    const bool may_store = is_exact(arena, job.pass.flags);
    FOR_MY_SHARE (i, own) {
        const int2 at = PLACE_OF(i, own);
        if (may_store)
            put_pixel(arena, external, &job.pass, at.x, at.y,
                      patches[0][at.y * ODCT_BLUR_PATCH + at.x - origin]);
    }
    REJOIN();
}

INLINE uint4 load_on_line(global uchar *arena, const odct_blurring *job, uint line, int place)
{
    const odct_raster from = job->pass.from;
    const uint inside = clamp(place, 0, (int)(job->vertical ? from.height : from.width) - 1);
    return channels_of(
        load_pixel(arena, from, job->vertical ? line : inside, job->vertical ? inside : line));
}

/* Neighbouring work-items take neighbouring lines. */
kernel void odct_box_filter(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_blurring job = *AT(odct_blurring, tile.descriptor);
    if (!is_exact(arena, job.pass.flags))
        return;
    const uint lines = job.vertical ? job.pass.width : job.pass.height;
    const int length = job.vertical ? job.pass.height : job.pass.width, reach = job.box.reach;
    for (uint i = get_local_id(0); i < ODCT_BOX_TILE; i += get_local_size(0)) {
        const uint run = tile.number * ODCT_BOX_TILE + i, line = run % lines;
        const int first = run / lines * ODCT_BOX_RUN, end = min(first + ODCT_BOX_RUN, length);
        if (first >= end)
            break;
        uint4 inner = 0, before = load_on_line(arena, &job, line, first - reach - 1);
        for (int place = first - reach; place <= first + reach; place++)
            inner += load_on_line(arena, &job, line, place);
        for (int place = first; place < end; place++) {
            const uint4 after = load_on_line(arena, &job, line, place + reach + 1);
            put_pixel(arena, external, &job.pass, job.vertical ? line : place,
                      job.vertical ? place : line, box_pixel(job.box, inner, before + after));
            before = load_on_line(arena, &job, line, place - reach);
            inner += after - before;
        }
    }
}
