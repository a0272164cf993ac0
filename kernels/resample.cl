/* Resizing along one axis with Pillow's integer arithmetic: a work-item per pixel produced. The
 * host supplies the weights. An image takes this kernel once for each axis that changes. */

kernel void odct_resample(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    if (!tile.descriptor)
        return;
    const odct_resampling job = *AT(odct_resampling, tile.descriptor);
    if (!is_exact(arena, job.flags))
        return;
    const uint width = job.vertical ? job.from.width : job.outputs;
    const uint height = job.vertical ? job.outputs : job.from.height;
    const uint along = job.vertical ? job.from.pitch : job.from.pixel_size;
    const uint across = job.vertical ? job.from.pixel_size : job.from.pitch;
    const uint end = min((tile.number + 1) * ODCT_RESAMPLE_TILE, width * height);

    for (uint i = tile.number * ODCT_RESAMPLE_TILE + get_local_id(0); i < end;
         i += get_local_size(0)) {
        const uint y = i / width, x = i - y * width, output = job.vertical ? y : x;
        const odct_span span = AT(odct_span, job.spans)[output];
        global const int *weight = AT(int, job.weights) + output;
        global const uchar *in =
            AT(uchar, job.from.origin + span.first * along + (job.vertical ? x : y) * across);
        int4 sum = 1 << (ODCT_WEIGHT_BITS - 1);
        if (job.from.pixel_size == 4) {
            for (uint n = span.count; n > 0; n--, weight += job.outputs, in += along)
                sum += *weight * unpack_bytes(*(global const uint *)in);
        } else {
            for (uint n = span.count; n > 0; n--, weight += job.outputs, in += along)
                sum.x += *weight * *in;
        }
        store_pixel(surface_at(arena, external, job.to, x, y), job.to,
                    pack_bytes(CLAMP_TO_BYTE(int4, sum >> ODCT_WEIGHT_BITS)));
    }
}
