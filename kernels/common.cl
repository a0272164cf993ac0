/* What every kernel uses. The program is all the files of this folder, joined in the order that
 * lib/local.am gives, and built with these macros:
 *
 *   ODCT_MAX_GROUP    no work-group is larger; groups are powers of two, and at least 16
 *   ODCT_LOOKUP_BITS  10, or 8 where local memory is scarce */

/* The array or descriptor of `type` at an offset in the arena. */
#define AT(type, offset) ((global type *)(arena + (odct_offset)(offset)))

#define INLINE static inline __attribute__((always_inline))

/* For a function that crashes PoCL 5.0's compiler if it is inlined between barriers. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define INLINE_EXCEPT_ON_POCL static __attribute__((noinline))
#else
#define INLINE_EXCEPT_ON_POCL INLINE
#endif

/* The last statement of a kernel that has both barriers and an early return. Without it, PoCL 3.1
 * makes all work-items take the first one's way at the branches that lead to the kernel's end. */
#define REJOIN() barrier(CLK_LOCAL_MEM_FENCE)

/* The bounds are vectors because Oclgrind misreads scalar ones. */
#define CLAMP_TO_BYTE(type, value) clamp(value, (type)0, (type)255)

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

/* Returns the sum of `value` over the earlier work-items, and gives that over all in `total`.
 * The whole group must call it. `partial` has an element for each work-item. */
INLINE uint4 sum_before(uint4 value, local uint4 *partial, uint4 *total)
{
    const uint item = get_local_id(0), items = get_local_size(0);
    uint4 sum = value;
    partial[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint distance = 1; distance < items; distance *= 2) {
        sum += item >= distance ? partial[item - distance] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        partial[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    *total = partial[items - 1];
    barrier(CLK_LOCAL_MEM_FENCE);
    return sum - value;
}

INLINE global uchar *surface_at(global uchar *arena, global uchar *external, odct_surface surface,
                                uint x, uint y)
{
    return (surface.external ? external : arena) +
           (surface.origin + x * surface.x_step + y * surface.y_step);
}

/* Stores the low `surface.channels` bytes of `pixel`. */
INLINE void store_pixel(global uchar *to, odct_surface surface, uint pixel)
{
    if (surface.channels == 4 && surface.channel_step == 1 && (size_t)to % 4 == 0) {
        *(global uint *)to = pixel;
        return;
    }
    for (uint c = 0; c < surface.channels; c++)
        to[c * surface.channel_step] = pixel >> 8 * c;
}
