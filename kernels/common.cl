/* What every kernel uses. A program is built with these macros:
 *
 *   ODCT_MAX_GROUP    no work-group is larger; groups are powers of two, and at least 16
 *   ODCT_LOOKUP_BITS  10, or 8 where local memory is scarce
 *   ODCT_STAGED_STARTS  the blocks whose starts odct_locate has room for in local memory
 *   ODCT_PTX          defined if the device takes the PTX of instructions.cl
 *
 * deep.cl also defines ODCT_DEEP, with which the colour kernels take 16-bit samples.
 *
 * No kernel's name may be the start of another's: Oclgrind would add up their local memory. */
#include "kernels/arena.h"
#include "kernels/instructions.cl"

/* The array or descriptor of `type` at an offset in the arena. */
#define AT(type, offset) ((global type *)(arena + (odct_offset)(offset)))

#ifdef ODCT_DEEP
typedef ushort stored_sample;
#define SAMPLE_SIZE 2
#else
typedef uchar stored_sample;
#define SAMPLE_SIZE 1
#endif

/* Sample `x` of the row at an offset. */
#define SAMPLE_AT(row, x) AT(stored_sample, (row) + SAMPLE_SIZE * (x))

/* For a function that PoCL cannot inline between barriers: 5.0 crashes, and 3.1 may have all
 * work-items run the loops that are meant for one. If it were static, 3.1 would crash on an
 * argument that always points to the same local variable. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define INLINE_EXCEPT_ON_POCL __attribute__((noinline))
#else
#define INLINE_EXCEPT_ON_POCL INLINE
#endif

/* The last statement of a kernel that has both barriers and an early return. Without it, PoCL 3.1
 * makes all work-items take the first one's way at the branches that lead to the kernel's end. */
#define REJOIN() barrier(CLK_LOCAL_MEM_FENCE)

INLINE odct_tile my_tile(global uchar *arena, odct_offset tiles)
{
#ifdef cl_intel_vec_len_hint
    /* Intel's compiler for CPUs evaluates all of a kernel's early returns at once, loads included,
     * although each guards the next. It stops looking for them at the first side effect. */
    mem_fence(CLK_LOCAL_MEM_FENCE);
#endif
    return AT(odct_tile, tiles)[get_group_id(0)];
}

/* Whether the image's blocks have been found. */
INLINE bool is_located(global uchar *arena, odct_offset flags)
{
    return !(AT(odct_flags, flags)->unsettled | AT(odct_flags, flags)->irregular);
}

/* Whether its samples are right. Otherwise they may be another image's, and must not get out. */
INLINE bool is_exact(global uchar *arena, odct_offset flags)
{
    return is_located(arena, flags) && !AT(odct_flags, flags)->out_of_range;
}

/* Room for sum_before(). */
typedef struct partial_sums {
    uint of_item[ODCT_MAX_GROUP], of_row[ODCT_MAX_GROUP / 16];
    uint before_row[ODCT_MAX_GROUP / 16 + 1]; /* The one after the last row holds the total. */
} partial_sums;

/* Returns the sum of `value` over the work-items of lower rank, and gives that over all in `total`.
 * The whole group must call it, and the ranks are its local ids in any order. */
INLINE uint sum_before_rank(uint rank, uint value, local partial_sums *partial, uint *total)
{
    const uint item = get_local_id(0), rows = get_local_size(0) / 16;
    const uint place = rank % 16 * rows + rank / 16; /* Rows of 16 items, interleaved. */
    partial->of_item[place] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < rows) {
        uint values[16], sum = 0;
#pragma unroll
        for (uint i = 0; i < 16; i++)
            values[i] = partial->of_item[i * rows + item];
#pragma unroll
        for (uint i = 0; i < 16; i++) {
            partial->of_item[i * rows + item] = sum;
            sum += values[i];
        }
        partial->of_row[item] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item <= rows) {
        uint sum = 0;
#pragma unroll
        for (uint row = 0; row < ODCT_MAX_GROUP / 16; row++)
            sum += row < item ? partial->of_row[row] : 0;
        partial->before_row[item] = sum;
    }
    const uint in_row = partial->of_item[place];
    barrier(CLK_LOCAL_MEM_FENCE);
    *total = partial->before_row[rows];
    return partial->before_row[rank / 16] + in_row;
}

INLINE uint sum_before(uint value, local partial_sums *partial, uint *total)
{
    return sum_before_rank(get_local_id(0), value, partial, total);
}

INLINE int4 unpack_bytes(uint word)
{
    return (int4)(word & 255, byte_of(word, 1), byte_of(word, 2), word >> 24);
}

INLINE int8 unpack_eight(uint2 words)
{
    return (int8)(unpack_bytes(words.x), unpack_bytes(words.y));
}
