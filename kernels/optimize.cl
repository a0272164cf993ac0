/* Making a Huffman table from the counts of its symbols, with libjpeg-turbo's choices (T.81, K.2).
 * A work-group takes a table. It sorts in parallel, and one work-item joins the nodes. */
#include "kernels/coding.h"
#include "kernels/common.cl"

/* The spare symbol keeps the code of all 1 bits out of use. Counts of 32 bits allow no deeper tree.
 */
enum { SPARE_SYMBOL = 256, MAX_LEAVES = 257, MAX_DEPTH = 63, DHT = 0xC4 };

/* Nodes are taken in the order of their keys: the rarest first, and of equals the highest symbol.
 */
INLINE ulong key_of(uint count, uint symbol)
{
    return (ulong)count << 9 | (511 - symbol);
}

INLINE uint symbol_of(ulong key)
{
    return 511 - key % 512;
}

typedef struct tree {
    ulong unsorted[MAX_LEAVES]; /* The leaves, and later the inner nodes. */
    ulong leaves[MAX_LEAVES];
    ushort parents[2 * MAX_LEAVES]; /* The parent of each leaf, then of each inner node. */
    ushort order[MAX_LEAVES]; /* For each leaf, its depth, and in the bits below that its symbol. */
    uint lengths[MAX_DEPTH + 1]; /* The number of codes of each length. */
    uint size;                   /* The number of leaves. */
} tree;

/* An inner node has the symbol of its first child. They come out in the order of their keys, so
 * the next to take is always at the front of one of two lists. */
INLINE void join_nodes(local tree *all)
{
    const uint size = all->size;
    local ulong *inner = all->unsorted;
    uint leaf = 0, taken = 0;
    ulong next_leaf = all->leaves[0], next_inner = ULONG_MAX;
    for (uint made = 0; made + 1 < size; made++) {
        ulong sum = 0;
#pragma unroll
        for (uint child = 0; child < 2; child++) {
            const ulong key = min(next_leaf, next_inner);
            sum += child ? key >> 9 << 9 : key;
            if (next_leaf < next_inner) {
                all->parents[leaf++] = size + made;
                next_leaf = leaf < size ? all->leaves[leaf] : ULONG_MAX;
            } else {
                all->parents[size + taken++] = size + made;
                next_inner = taken < made ? inner[taken] : ULONG_MAX;
            }
        }
        inner[made] = sum;
        next_inner = taken == made ? sum : next_inner;
    }
}

/* T.81, figure K.3. */
INLINE void limit_lengths(local uint *lengths)
{
    uint length = MAX_DEPTH;
    for (; length > 16; length--) {
        while (lengths[length]) {
            uint shorter = length - 2;
            while (!lengths[shorter])
                shorter--;
            lengths[length] -= 2;
            lengths[length - 1] += 1;
            lengths[shorter + 1] += 2;
            lengths[shorter] -= 1;
        }
    }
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
    for (uint i = item; i <= MAX_DEPTH; i += items)
        all.lengths[i] = 0;
    if (item == 0) {
        all.unsorted[0] = key_of(1, SPARE_SYMBOL);
        all.size = 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint symbol = item; symbol < (is_ac ? 256 : 16); symbol += items)
        if (codebook[symbol])
            all.unsorted[atomic_inc(&all.size)] = key_of(codebook[symbol], symbol);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    const uint size = all.size;
    for (uint i = item; i < size; i += items) {
        const ulong key = all.unsorted[i];
        uint place = 0;
        for (uint other = 0; other < size; other++)
            place += all.unsorted[other] < key;
        all.leaves[place] = key;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        join_nodes(&all);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = item; i < size; i += items) {
        uint depth = 0;
        for (uint node = i; node != 2 * size - 2; node = all.parents[node])
            depth++;
        atomic_inc(all.lengths + depth);
        all.order[i] = depth << 9 | symbol_of(all.leaves[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        limit_lengths(all.lengths);
    barrier(CLK_LOCAL_MEM_FENCE);

    /* The spare symbol is the first leaf. */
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
