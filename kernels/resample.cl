/* Resizing along one axis with Pillow's integer arithmetic: a work-item per quad of pixels
 * produced, a work-group per rectangle of quads. The host supplies the weights. An image takes this
 * kernel once for each axis that changes. */
#include "kernels/surface.cl"

/* The four inputs of one tap. `rows` leads to each of them, unless they lie side by side. */
INLINE uint4 load_quad(global const uchar *at, uint4 rows, bool vertical, uint channels)
{
    if (vertical)
        return channels > 1 ? *(global const uint4 *)at
                            : as_uint4(unpack_bytes(*(global const uint *)at));
    if (channels == 1)
        return (uint4)(at[0], at[rows.y], at[rows.z], at[rows.w]);
    return (uint4)(*(global const uint *)at, *(global const uint *)(at + rows.y),
                   *(global const uint *)(at + rows.z), *(global const uint *)(at + rows.w));
}

INLINE uint4 finish_channel(int4 sum, uint channel)
{
    return as_uint4(CLAMP_TO_BYTE(int4, sum >> ODCT_WEIGHT_BITS)) << 8 * channel;
}

/* `first` is the quad's first pixel across the axis, and `count` how many of the four exist.
 * `vertical` and `channels` are constants. */
INLINE uint4 make_quad(global uchar *arena, const odct_resampling *job, uint output, uint first,
                       uint count, bool vertical, uint channels)
{
    const uint pixel_size = channels > 1 ? 4 : 1, pitch = job->from.pitch;
    const uint along = vertical ? pitch : pixel_size, across = vertical ? pixel_size : pitch;
    const uint4 rows = min((uint4)(0, 1, 2, 3), (uint4)(count - 1)) * pitch;
    const odct_span span = AT(odct_span, job->weights)[output];
    global const int *weight = AT(int, job->weights) + 2 * job->outputs + output;
    global const uchar *in = AT(uchar, job->from.origin + span.first * along + first * across);

    int4 a = 1 << (ODCT_WEIGHT_BITS - 1), b = a, c = a, d = a;
    for (uint n = span.count; n > 0; n--, weight += job->outputs, in += along) {
        const uint4 pixels = load_quad(in, rows, vertical, channels);
        a += *weight * as_int4(pixels & 255);
        b += *weight * as_int4(pixels >> 8 & 255);
        c += *weight * as_int4(pixels >> 16 & 255);
        d += *weight * as_int4(pixels >> 24);
    }
    uint4 quad = finish_channel(a, 0);
    if (channels > 1)
        quad |= finish_channel(b, 1) | finish_channel(c, 2);
    return channels == 4 ? quad | finish_channel(d, 3) : quad;
}

INLINE uint4 make_any_quad(global uchar *arena, const odct_resampling *job, uint output, uint first,
                           uint count, bool vertical)
{
    if (job->channels == 3)
        return make_quad(arena, job, output, first, count, vertical, 3);
    return job->channels == 1 ? make_quad(arena, job, output, first, count, vertical, 1)
                              : make_quad(arena, job, output, first, count, vertical, 4);
}

kernel void odct_resample(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_resampling job = *AT(odct_resampling, tile.descriptor);
    if (!is_exact(arena, job.flags))
        return;
    const uint left = tile.number % job.tiles_wide * job.tile_width;
    const uint top = tile.number / job.tiles_wide * job.tile_height;
    const uint width = min(job.tile_width, job.quads_wide - left);
    const uint height = min(job.tile_height, job.quads_high - top);

    for (uint i = get_local_id(0); i < width * height; i += get_local_size(0)) {
        const uint x = (left + i % width) * (job.vertical ? 4 : 1);
        const uint y = (top + i / width) * (job.vertical ? 1 : 4);
        const uint count = min(job.vertical ? job.from.width - x : job.from.height - y, 4u);
        uint4 quad = job.vertical ? make_any_quad(arena, &job, y, x, count, true)
                                  : make_any_quad(arena, &job, x, y, count, false);
        global uchar *to = surface_at(arena, external, job.to, x, y);
        if (job.vertical && count == 4 && store_as_words(to, job.to, quad))
            continue;
        const long step = job.vertical ? job.to.x_step : job.to.y_step;
        if (count == 4 && holds_words(to, job.to)) {
            *(global uint *)to = quad.x;
            *(global uint *)(to + step) = quad.y;
            *(global uint *)(to + 2 * step) = quad.z;
            *(global uint *)(to + 3 * step) = quad.w;
            continue;
        }
        for (uint n = 0; n < count; n++, quad = quad.yzwx)
            store_pixel(to + n * step, job.to, quad.x);
    }
}
