/* Making a Huffman table from the counts of its symbols, with libjpeg-turbo's choices (T.81, K.2).
 * A work-group takes a table. */
#include "kernels/coding.h"
#include "kernels/tree.cl"

/* The spare symbol keeps the code of all 1 bits out of use. */
enum { SPARE_SYMBOL = 256, MAX_CODE_BITS = 16, DHT = 0xC4 };

/* Takes out the spare symbol's code. */
INLINE void drop_longest(local uint *lengths)
{
    uint length = MAX_CODE_BITS;
    while (!lengths[length])
        length--;
    lengths[length]--;
}

/* The code of the symbol that is number `place` in its DHT segment. */
INLINE uint code_of(local const uint *lengths, uint symbol, uint place)
{
    uint length = 1, first = 0;
    for (; place >= lengths[length]; length++) {
        place -= lengths[length];
        first = 2 * (first + lengths[length]);
    }
    return ODCT_CODE(symbol, first + place, length);
}

kernel void odct_optimize(global uchar *arena, odct_offset tiles)
{
    local tree all;
    const odct_tile tile = my_tile(arena, tiles);
    global const odct_coding *scan = AT(odct_coding, tile.descriptor);
    const uint item = get_local_id(0), items = get_local_size(0);
    const uint id = scan->table_ids[tile.number], is_ac = id >> 4;
    global uint *codebook = AT(uint, scan->codebooks) + (is_ac ? 0 : ODCT_FIRST_DC_SYMBOL) +
                            (scan->codebook_count > 1 ? id % 16 * ODCT_CODEBOOK_WORDS : 0);
    if (item == 0) {
        all.unsorted[0] = key_of(1, SPARE_SYMBOL);
        all.size = 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint symbol = item; symbol < (is_ac ? 256 : 16); symbol += items)
        if (codebook[symbol])
            all.unsorted[atomic_inc(&all.size)] = key_of(codebook[symbol], symbol);
    grow_tree(&all, MAX_CODE_BITS);
    if (item == 0)
        drop_longest(all.lengths);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* The spare symbol is the first leaf. */
    const uint size = all.size;
    global uchar *segment = AT(uchar, scan->tables + tile.number * ODCT_DHT_ROOM);
    for (uint i = 1 + item; i < size; i += items) {
        const uint mine = all.order[i], symbol = mine % 512;
        uint place = 0;
        for (uint other = 1; other < size; other++)
            place += all.order[other] < mine;
        segment[21 + place] = symbol;
        codebook[symbol] = code_of(all.lengths, symbol, place);
    }
    if (item < 16)
        segment[5 + item] = all.lengths[1 + item];
    if (item == 0) {
        const uint length = 18 + size;
        vstore4((uchar4)(0xFF, DHT, length >> 8, length), 0, segment);
        segment[4] = id;
    }
}
