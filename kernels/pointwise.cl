/* The pointwise steps and erasing. A work-group takes a run of pixels.
 *
 *   odct_histogram_count  a work-item per pixel runs the program as far as the instruction that
 *                         needs a histogram, and counts the levels
 *   odct_histogram_table  a work-group per channel makes that instruction's table from the counts
 *   odct_pointwise        a work-item per pixel runs the whole program */
#include "kernels/pass.cl"
#include "kernels/steps/table.h"

INLINE odct_rgb color_of(uint pixel, odct_channel_order order)
{
    return (odct_rgb){channel_of(pixel, order.red), channel_of(pixel, (order.red + order.blue) / 2),
                      channel_of(pixel, order.blue)};
}

INLINE uint run_instruction(global uchar *arena, odct_instruction instruction, uint channels,
                            uint pixel)
{
    const odct_channel_order order = instruction.order;
    uint mapped = 0;
    if (instruction.table) {
        for (uint c = 0; c < channels; c++)
            mapped |= (uint)AT(uchar, instruction.table)[256 * c + channel_of(pixel, c)] << 8 * c;
    } else if (ODCT_MIXES_CHANNELS(instruction.function)) {
        const odct_rgb color =
            odct_map_color(instruction.function, color_of(pixel, order), instruction.amount);
        mapped = color.red << 8 * order.red | color.green << 4 * (order.red + order.blue) |
                 color.blue << 8 * order.blue;
    } else {
        for (uint c = 0; c < channels; c++)
            mapped |= odct_map_level(instruction.function, channel_of(pixel, c), instruction.amount)
                      << 8 * c;
    }
    const uint alpha = order.alpha == ODCT_NO_ALPHA ? 0 : 255u << 8 * order.alpha;
    return (mapped & ~alpha) | (pixel & alpha);
}

INLINE uint run_program(global uchar *arena, global const odct_instruction *program, uint count,
                        uint channels, uint pixel)
{
    for (uint n = 0; n < count; n++)
        pixel = run_instruction(arena, program[n], channels, pixel);
    return pixel;
}

kernel void odct_histogram_count(global uchar *arena, odct_offset tiles)
{
    local uint counts[4 * 256];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_mapping *job = AT(odct_mapping, tile.descriptor);
    const odct_raster_pass pass = job->pass;
    const uint before = job->counted;
    const odct_instruction counted = job->program[before];
    const bool of_gray = ODCT_COUNTS_GRAY(counted.function);
    const uint histograms = of_gray ? 1 : pass.channels;
    for (uint bin = get_local_id(0); bin < 256 * histograms; bin += get_local_size(0))
        counts[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    FOR_MY_PIXELS (i, pass, tile, ODCT_HISTOGRAM_TILE) {
        uint pixel = load_pixel(arena, pass.from, i % pass.width, i / pass.width);
        pixel = run_program(arena, job->program, before, pass.channels, pixel);
        if (of_gray)
            pixel = odct_luma(color_of(pixel, counted.order));
        for (uint c = 0; c < histograms; c++)
            atomic_inc(&counts[256 * c + channel_of(pixel, c)]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = get_local_id(0); bin < 256 * histograms; bin += get_local_size(0))
        if (counts[bin])
            atomic_add(AT(uint, job->counts) + bin, counts[bin]);
    REJOIN();
}

kernel void odct_histogram_table(global uchar *arena, odct_offset tiles)
{
    local uint counts[256], summary[3];
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_mapping *job = AT(odct_mapping, tile.descriptor);
    const odct_instruction counted = job->program[job->counted];
    const uint first_bin = ODCT_COUNTS_GRAY(counted.function) ? 0 : 256 * tile.number;
    for (uint level = get_local_id(0); level < 256; level += get_local_size(0))
        counts[level] = AT(uint, job->counts)[first_bin + level];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        const odct_histogram found = odct_summarize(counts);
        summary[0] = found.least;
        summary[1] = found.greatest;
        summary[2] = found.mean;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    const odct_histogram histogram = {counts, summary[0], summary[1], summary[2]};
    for (uint level = get_local_id(0); level < 256; level += get_local_size(0))
        AT(uchar, counted.table)
    [256 * tile.number + level] =
        odct_map_by_histogram(counted.function, level, histogram, counted.amount);
    REJOIN();
}

/* Samples that are wide already come only to be erased. */
kernel void odct_pointwise(global uchar *arena, odct_offset tiles, global uchar *external)
{
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_mapping *job = AT(odct_mapping, tile.descriptor);
    const odct_raster_pass pass = job->pass;
    if (!is_exact(arena, pass.flags))
        return;
    const odct_erasure erasure = job->erasure;
    const odct_offset wide_table = job->wide_table;
    const uint count = job->count, size = pass.sample_size;

    FOR_MY_PIXELS (i, pass, tile, ODCT_POINTWISE_TILE) {
        const uint x = i % pass.width, y = i / pass.width;
        const bool is_erased = x - erasure.left < erasure.width && y - erasure.top < erasure.height;
        global uchar *to = surface_at(arena, external, pass.to, x, y);
        uint pixel = 0;
        if (size == 1 || wide_table)
            pixel = run_program(arena, job->program, count, pass.channels,
                                load_pixel(arena, pass.from, x, y));
        if (size == 1 && !is_erased) {
            store_pixel(to, pass.to, pixel);
            continue;
        }
        for (uint c = 0; c < pass.channels; c++, to += pass.to.channel_step) {
            uint sample;
            if (is_erased && erasure.content == ODCT_FILLED)
                sample = job->erasure.fill[c];
            else if (is_erased)
                sample = odct_noise_sample(&erasure, odct_noise_number(&erasure, x, y) + c);
            else if (wide_table)
                sample = load_sample(
                    AT(uchar, wide_table + (256 * c + channel_of(pixel, c)) * size), size);
            else
                sample = load_same_sample(arena, &pass, x, y, c);
            store_sample(to, size, sample);
        }
    }
}
