/* The lengths of a Huffman code, with libjpeg-turbo's choices (T.81, K.2). A work-group sorts the
 * symbols in parallel, and one work-item joins the nodes. */
#include "kernels/common.cl"

/* PoCL takes half a minute to compile loops like these if they are inlined between barriers. It
 * crashes on a static function that is not inlined and is given local memory. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define OUT_OF_LINE __attribute__((noinline))
#else
#define OUT_OF_LINE INLINE
#endif

/* Deflate has the most symbols. Counts of 32 bits allow no deeper tree. */
enum { MAX_LEAVES = 286, MAX_DEPTH = 63 };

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
OUT_OF_LINE void join_nodes(local tree *all)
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
OUT_OF_LINE void limit_lengths(local uint *lengths, uint limit)
{
    for (uint length = MAX_DEPTH; length > limit; length--) {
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
}

/* Fills in a tree that has its `size` and its `unsorted` leaves. No code gets more than `limit`
 * bits. The whole group must call it. */
INLINE void grow_tree(local tree *all, uint limit)
{
    const uint item = get_local_id(0), items = get_local_size(0);
    for (uint i = item; i <= MAX_DEPTH; i += items)
        all->lengths[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    const uint size = all->size;
    for (uint i = item; i < size; i += items) {
        const ulong key = all->unsorted[i];
        uint place = 0;
        for (uint other = 0; other < size; other++)
            place += all->unsorted[other] < key;
        all->leaves[place] = key;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        join_nodes(all);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint i = item; i < size; i += items) {
        uint depth = 0;
        for (uint node = i; node != 2 * size - 2; node = all->parents[node])
            depth++;
        atomic_inc(all->lengths + depth);
        all->order[i] = depth << 9 | symbol_of(all->leaves[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0)
        limit_lengths(all->lengths, limit);
    barrier(CLK_LOCAL_MEM_FENCE);
}
