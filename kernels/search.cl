/* Ending a trial in the search for a quality. A work-group takes a file, measures it, and prepares
 * the forward DCT and the coding to run again. */
#include "kernels/pack.cl"

kernel void odct_choose_quality(global uchar *arena, odct_offset tiles)
{
    local partial_sums partial;
    global odct_search *search = AT(odct_search, my_tile(arena, tiles).descriptor);
    global odct_assembly *file = AT(odct_assembly, search->assembly);
    const uint size = place_strips(arena, file, &partial);
    /* A file that has no room for its strips is larger than `max_bytes`. */
    const odct_bisection next = odct_bisect(search->bisection, size && size <= search->max_bytes);
    for (uint i = get_local_id(0); i < 64 * search->components; i += get_local_size(0))
        AT(ushort, search->factors)
    [i] = odct_quality_factor(next.quality, search->has_chroma && i >= 64, i % 64);
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) {
        search->bisection = next;
        file->words_used = 0;
        AT(odct_receipt, file->receipt)->quality = next.quality;
    }
    REJOIN();
}
