/* Finding where each block of a progressive scan starts (T.81, annex G): a small work-group for
 * each scan. It stores no AC terms: only each block's first bit, and a mask of the terms that are
 * non-zero so far. Of a first DC scan it stores the terms.
 *
 * A launch takes one stretch of each scan, which keeps it short. The AC scans of a component follow
 * each other one stretch apart, so each finds the masks that it needs and none shares a block. */
#include "kernels/bands.cl"

enum { MAX_DC = 32767 };

/* Decodes the blocks from `block` to `end` of a first DC scan. Returns whether they are regular. */
INLINE_EXCEPT_ON_POCL bool trace_dc(global uchar *arena, const odct_progressive *scan,
                                    global odct_pause *paused, uint block, uint end)
{
    const odct_stream *stream = &scan->stream;
    reader in = {AT(uint, stream->words), paused->bit};
    int4 sums = vload4(0, paused->dc);
    bool regular = true;
    for (uint slot = block % stream->slots; block < end && regular;) {
        const uint interval = block / stream->interval_blocks;
        const uint end_bit = AT(uint, stream->starts)[interval + 1];
        const uint interval_end = min((interval + 1) * stream->interval_blocks, stream->blocks);
        for (; block < min(end, interval_end) && regular; block++) {
            const uint window = peek(&in), table = stream->set_of_slot >> 2 * slot & 3;
            const int4 mine =
                (int4)(0, 1, 2, 3) == (int)(stream->component_of_slot >> 2 * slot & 3);
            uint symbol;
            DECODE(symbol, AT(ushort, stream->entries) + table * LOOKUP_ENTRIES,
                   AT(odct_lookup, stream->lookups) + table, window);
            in.bit += symbol_length(symbol);
            sums += mine & symbol_value(symbol, window);
            const int4 only = mine & sums;
            const int dc = only.x | only.y | only.z | only.w;
            AT(ushort, scan->index)[block] = (uint)dc << scan->shift;
            slot = slot + 1 == stream->slots ? 0 : slot + 1;
            regular = symbol_advance(symbol) != BAD_CODE && abs(dc) <= MAX_DC && in.bit <= end_bit;
        }
        if (block == interval_end) {
            regular &= ends_cleanly(in.bit, end_bit);
            in.bit = end_bit;
            sums = 0;
        }
    }
    paused->bit = in.bit;
    vstore4(sums, 0, paused->dc);
    return regular;
}

/* A refinement of DC terms has one bit for each block, so only its length can be wrong. Checks this
 * work-item's share of the intervals that start from `block` to `end`. */
INLINE bool check_dc_refinement(global uchar *arena, const odct_stream *stream, uint block,
                                uint end)
{
    global const uint *starts = AT(uint, stream->starts);
    const uint each = stream->interval_blocks;
    bool regular = true;
    for (uint i = (block + each - 1) / each + get_local_id(0); i * each < end;
         i += get_local_size(0))
        regular &= ends_cleanly(starts[i] + min(each, stream->blocks - i * each), starts[i + 1]);
    return regular;
}

/* Does this work-item's share of the blocks from `block` to `end`, unless they are an AC scan's.
 * Returns whether it found nothing irregular. */
INLINE bool trace_any_dc(global uchar *arena, const odct_progressive *scan,
                         global odct_pause *paused, uint block, uint end)
{
    if (scan->first > 0)
        return true;
    if (scan->refines)
        return check_dc_refinement(arena, &scan->stream, block, end);
    return get_local_id(0) > 0 || trace_dc(arena, scan, paused, block, end);
}

INLINE void stop_tracing(global uchar *arena, global odct_progressive *scan)
{
    atomic_or(&AT(odct_flags, scan->stream.flags)->irregular, 1);
    atomic_or(&scan->paused.stopped, 1);
}

kernel void odct_trace(global uchar *arena, odct_offset tiles, uint step)
{
    local band_round round;
    global odct_progressive *stored = AT(odct_progressive, my_tile(arena, tiles).descriptor);
    const odct_progressive scan = *stored;
    const uint item = get_local_id(0), block = (step - scan.delay) * scan.stretch_blocks;
    const uint end = min(block + scan.stretch_blocks, scan.stream.blocks);
    const bool has_work = step >= scan.delay && !scan.paused.stopped &&
                          (ulong)(step - scan.delay) * scan.stretch_blocks < scan.stream.blocks;
    const bool is_closed = scan.stream.markers == ODCT_WELL_CLOSED;
    if (item == 0) {
        round.bit = scan.paused.bit;
        round.end_run = scan.paused.end_run;
        round.irregular = 0;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    if (has_work && !(is_closed && trace_any_dc(arena, &scan, &stored->paused, block, end)))
        stop_tracing(arena, stored);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (!(has_work & is_closed & (scan.first != 0)))
        return;

    trace_bands(arena, &scan, &round, block, end);
    if (item == 0) {
        stored->paused.bit = round.bit;
        stored->paused.end_run = round.end_run;
        if (round.irregular)
            stop_tracing(arena, stored);
    }
    REJOIN();
}
