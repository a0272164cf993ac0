/* C = A x B for square matrices whose rows are `pitch` elements apart. The host defines:
 *
 *   TILE  a work-group of the tiled kernel computes TILE x TILE elements of C,
 *   ROWS  and each of its work-items 4 columns of this many rows. */

/* A work-item per element. Each multiplication costs two reads of global memory. */
kernel void naive(global const uint *a, global const uint *b, global uint *c, uint size, uint pitch)
{
    const size_t x = get_global_id(0), y = get_global_id(1);
    if (x >= size || y >= size)
        return;
    uint sum = 0;
    for (uint k = 0; k < size; k++)
        sum += a[y * pitch + k] * b[(size_t)k * pitch + x];
    c[y * pitch + x] = sum;
}

/* The group copies a tile of A and one of B to local memory, where each element is used TILE
 * times. A work-item keeps its sums in registers, so that each value it reads from there serves
 * several multiplications. Private arrays must stay this small: one that holds a whole row spills
 * to slow memory, or makes the launch fail.
 *
 * The matrices are padded with zeros to whole tiles, so no work-item has an edge to test for, and
 * all of them reach every barrier. */
kernel void tiled(global const uint4 *a, global const uint4 *b, global uint4 *c, uint size,
                  uint pitch)
{
    local uint4 a_tile[TILE][TILE / 4], b_tile[TILE][TILE / 4];
    const uint x = get_local_id(0), y = get_local_id(1) * ROWS;
    const size_t column = get_global_id(0), row = get_global_id(1) * ROWS, quads = pitch / 4;
    uint4 sums[ROWS] = {0};

    for (uint start = 0; start < size; start += TILE) {
#pragma unroll
        for (uint r = 0; r < ROWS; r++) {
            a_tile[y + r][x] = a[(row + r) * quads + start / 4 + x];
            b_tile[y + r][x] = b[(start + y + r) * quads + column];
        }
        barrier(CLK_LOCAL_MEM_FENCE); /* The tiles are complete. */

#pragma unroll 4
        for (uint k = 0; k < TILE; k += 4) {
#pragma unroll
            for (uint r = 0; r < ROWS; r++) {
                const uint4 factors = a_tile[y + r][k / 4];
                sums[r] += factors.x * b_tile[k][x];
                sums[r] += factors.y * b_tile[k + 1][x];
                sums[r] += factors.z * b_tile[k + 2][x];
                sums[r] += factors.w * b_tile[k + 3][x];
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE); /* Nobody reads them any more. */
    }

#pragma unroll
    for (uint r = 0; r < ROWS; r++)
        c[(row + r) * quads + column] = sums[r];
}
