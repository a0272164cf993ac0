/* The pointwise steps, from a raster of 8-bit samples. A work-group takes a run of pixels.
 *
 *   odct_histogram_count  a work-item per pixel counts its levels
 *   odct_histogram_table  a work-item per channel makes a step's table from those counts
 *   odct_pointwise        a work-item per pixel runs the image's program on it */
#include "kernels/steps/table.h"
#include "kernels/surface.cl"

kernel void odct_histogram_count(global uchar *arena, odct_offset tiles)
{
    local uint counts[4 * 256];
    const odct_tile tile = my_tile(arena, tiles);
    const odct_histogram job = *AT(odct_histogram, tile.descriptor);
    const uint first = tile.number * ODCT_HISTOGRAM_TILE, bins = 256 * job.channels;
    const uint end = min(first + ODCT_HISTOGRAM_TILE, job.from.width * job.from.height);
    for (uint bin = get_local_id(0); bin < bins; bin += get_local_size(0))
        counts[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = first + get_local_id(0); i < end; i += get_local_size(0)) {
        const uint pixel = load_pixel(arena, job.from, i % job.from.width, i / job.from.width);
        for (uint c = 0; c < job.channels; c++)
            atomic_inc(&counts[256 * c + (pixel >> 8 * c & 255)]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = get_local_id(0); bin < bins; bin += get_local_size(0))
        atomic_add(AT(uint, job.counts) + bin, counts[bin]);
}

kernel void odct_histogram_table(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_histogram *job = AT(odct_histogram, tile.descriptor);
    odct_map_histogram(job->function, AT(uint, job->counts) + 256 * tile.number,
                       AT(uchar, job->table) + 256 * tile.number);
}

INLINE uint run_instruction(global uchar *arena, odct_instruction instruction, uint channels,
                            uint pixel)
{
    uint mapped = 0;
    for (uint c = 0; c < channels; c++) {
        const uint level = pixel >> 8 * c & 255;
        mapped |= (instruction.table ? AT(uchar, instruction.table)[256 * c + level]
                                     : odct_map_level(instruction.function, level))
                  << 8 * c;
    }
    return (mapped & ~instruction.alpha) | (pixel & instruction.alpha);
}

kernel void odct_pointwise(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_mapping *job = AT(odct_mapping, tile.descriptor);
    if (!is_exact(arena, job->flags))
        return;
    const odct_raster from = job->from;
    const odct_surface surface = job->to;
    const uint channels = job->channels, size = job->to_size;
    /* If the samples get wider, the last instruction has the table that widens them. */
    const uint byte_instructions = job->count - (size > 1);
    const odct_offset wide_table = job->program[job->count - 1].table;
    const uint first = tile.number * ODCT_POINTWISE_TILE;
    const uint end = min(first + ODCT_POINTWISE_TILE, from.width * from.height);

    for (uint i = first + get_local_id(0); i < end; i += get_local_size(0)) {
        const uint x = i % from.width, y = i / from.width;
        uint pixel = load_pixel(arena, from, x, y);
        for (uint n = 0; n < byte_instructions; n++)
            pixel = run_instruction(arena, job->program[n], channels, pixel);
        global uchar *to = surface_at(arena, external, surface, x, y);
        if (size == 1)
            store_pixel(to, surface, pixel);
        for (uint c = 0; size > 1 && c < channels; c++, pixel >>= 8, to += surface.channel_step)
            store_sample(
                to, size,
                load_sample(AT(uchar, wide_table + (256 * c + (pixel & 255)) * size), size));
    }
}
