/* Making a lossless component's samples of their differences (T.81, H.1.2.1), modulo 2^16.
 *
 * The first row of a restart interval is predicted from the left, and the first column from above.
 * Predictors 1 to 4 are prefix sums: along rows, down columns, down diagonals, and along rows and
 * then down columns.
 *
 *   odct_first_column  a work-group per component sums the differences down its first column
 *   odct_sum_rows      16 work-items per row take it out of the scan, and sum it if that applies
 *   odct_sum_columns   for predictors 2 to 4, a work-item per column or diagonal of an interval
 *   odct_wavefront     for 5 to 7, a work-group per interval and a work-item per row */
#include "kernels/common.cl"
#include "kernels/lossless.h"

enum { ROW_LANES = 16 };

/* A component's differences among those of its scan. */
typedef struct component_view {
    odct_membership member;
    odct_offset differences;
    uint pitch, slots;
} component_view;

INLINE component_view view_of(global uchar *arena, const odct_prediction *job)
{
    const odct_membership member = *AT(odct_membership, job->source);
    global const odct_lossless *scan = AT(odct_lossless, member.scan);
    const component_view view = {member, scan->differences, scan->pitch, scan->walked.stream.slots};
    return view;
}

/* The first difference of row `y`. */
INLINE global const ushort *start_of_row(global uchar *arena, const component_view *view, uint y)
{
    const odct_membership member = view->member;
    return AT(ushort, view->differences + y / member.v * view->pitch) + member.first_slot +
           y % member.v * member.h;
}

/* The row at which interval `number` starts to predict afresh, or past the last one the height. */
INLINE uint interval_top(const odct_prediction *job, uint number)
{
    const uint row = number * job->interval_rows;
    return row < job->height ? row / job->row_group * job->row_group : job->height;
}

INLINE uint interval_of(const odct_prediction *job, uint y)
{
    return (min((y / job->row_group + 1) * job->row_group, job->height) - 1) / job->interval_rows;
}

INLINE global ushort *value_at(global uchar *arena, const odct_prediction *job, uint x, uint y)
{
    return AT(ushort, job->values) + (y * job->row_length + x);
}

/* Samples are cut to their size, but not to their precision. */
INLINE void store_eight(global uchar *arena, const odct_prediction *job, uint x, uint y,
                        uint8 values)
{
    const odct_offset at = job->samples + (y * job->row_length + x) * job->sample_size;
    if (job->sample_size == 2)
        *AT(ushort8, at) = convert_ushort8(values << job->shift);
    else
        *AT(uchar8, at) = convert_uchar8(values << job->shift);
}

kernel void odct_first_column(global uchar *arena, odct_offset tiles)
{
    local partial_sums partial;
    const odct_prediction job = *AT(odct_prediction, my_tile(arena, tiles).descriptor);
    if (!is_located(arena, job.flags))
        return;
    const component_view view = view_of(arena, &job);
    uint carried = 0;
    for (uint top = 0; top < job.height; top += get_local_size(0)) {
        const uint y = top + get_local_id(0);
        uint total;
        const uint before =
            sum_before(y < job.height ? *start_of_row(arena, &view, y) : 0, &partial, &total);
        if (y < job.height)
            AT(ushort, job.first_column)[y] = carried + before;
        carried += total;
    }
    REJOIN();
}

/* The differences from column `x` on. Past the end of the row they are zero. */
INLINE uint16 load_sixteen(global const ushort *row, const component_view *view, uint x, uint width)
{
    if (view->slots == 1)
        return convert_uint16(*(global const ushort16 *)(row + x));
    const uint h = view->member.h;
    uint values[16], mcu = x / h, column = x % h;
#pragma unroll
    for (uint i = 0; i < 16; i++) {
        values[i] = x + i < width ? row[mcu * view->slots + column] : 0;
        column = column + 1 == h ? 0 : column + 1;
        mcu += column == 0;
    }
    return vload16(0, values);
}

INLINE uint16 running_sums(uint16 terms)
{
    uint sums[16];
    vstore16(terms, 0, sums);
#pragma unroll
    for (uint i = 1; i < 16; i++)
        sums[i] += sums[i - 1];
    return vload16(0, sums);
}

/* What is added to the first difference of row `y`, in the interval that starts at `top`. */
INLINE uint row_seed(global uchar *arena, const odct_prediction *job, uint y, uint top)
{
    global const ushort *above = AT(ushort, job->first_column);
    if (job->predictor == 1 || job->predictor == 3)
        return job->initial + above[y] - above[top];
    return y == top ? job->initial : 0;
}

/* The whole group must call it, with a row for each 16 work-items, which share `totals`. */
INLINE void sum_row(global uchar *arena, const odct_prediction *job, const component_view *view,
                    uint y, bool has_row, local uint *totals)
{
    const uint lane = get_local_id(0) % ROW_LANES, top = interval_top(job, interval_of(job, y));
    const bool is_summed = y == top || job->predictor == 1 || job->predictor == 4;
    global const ushort *row = start_of_row(arena, view, y);
    const uint seed = row_seed(arena, job, y, top);
    uint carried = 0;
    for (uint left = 0; left < job->width; left += 16 * ROW_LANES) {
        const uint x = left + 16 * lane;
        const bool is_inside = has_row && x < job->width;
        uint16 terms = 0;
        if (is_inside)
            terms = load_sixteen(row, view, x, job->width);
        terms.s0 += x == 0 ? seed : 0;
        const uint16 sums = running_sums(terms);
        totals[lane] = sums.sf;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = 0;
#pragma unroll
        for (uint i = 0; i < ROW_LANES; i++) {
            before = i == lane ? carried : before;
            carried += totals[i];
        }
        const uint16 values = is_summed ? sums + before : terms;
        if (is_inside && job->predictor == 1) {
            store_eight(arena, job, x, y, values.lo);
            store_eight(arena, job, x + 8, y, values.hi);
        } else if (is_inside) {
            *(global ushort16 *)value_at(arena, job, x, y) = convert_ushort16(values);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

kernel void odct_sum_rows(global uchar *arena, odct_offset tiles)
{
    local uint totals[ODCT_MAX_GROUP];
    const odct_tile tile = my_tile(arena, tiles);
    const odct_prediction job = *AT(odct_prediction, tile.descriptor);
    if (!is_located(arena, job.flags))
        return;
    const component_view view = view_of(arena, &job);
    const uint team = get_local_id(0) / ROW_LANES, top = tile.number * ODCT_SUM_TILE_ROWS;
    const uint bottom = min(top + ODCT_SUM_TILE_ROWS, job.height);
    for (uint y = top; y < bottom; y += get_local_size(0) / ROW_LANES)
        sum_row(arena, &job, &view, min(y + team, bottom - 1), y + team < bottom,
                totals + team * ROW_LANES);
    REJOIN();
}

/* A diagonal that leaves on the right goes on as the one that starts on the left. */
INLINE void sum_down(global uchar *arena, const odct_prediction *job, uint x, uint top, uint bottom)
{
    const uint slope = job->predictor == 3;
    uint sum = 0;
    for (uint y = top; y < bottom; y++) {
        sum += *value_at(arena, job, x, y);
        const odct_offset at = job->samples + (y * job->row_length + x) * job->sample_size;
        if (job->sample_size == 2)
            *AT(ushort, at) = sum << job->shift;
        else
            *AT(uchar, at) = sum << job->shift;
        x += slope;
        if (x == job->width)
            x = sum = 0;
    }
}

kernel void odct_sum_columns(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_prediction job = *AT(odct_prediction, tile.descriptor);
    if (!is_located(arena, job.flags))
        return;
    const uint tiles_wide = (job.width + ODCT_SUM_TILE_COLUMNS - 1) / ODCT_SUM_TILE_COLUMNS;
    const uint interval = tile.number / tiles_wide;
    const uint left = tile.number % tiles_wide * ODCT_SUM_TILE_COLUMNS;
    const uint right = min(left + ODCT_SUM_TILE_COLUMNS, job.width);
    for (uint x = left + get_local_id(0); x < right; x += get_local_size(0))
        sum_down(arena, &job, x, interval_top(&job, interval), interval_top(&job, interval + 1));
}

/* From the values to the left, above, and above that to the left. */
INLINE int predict(uint predictor, int a, int b, int c)
{
    return predictor == 5 ? a + ((b - c) >> 1) : predictor == 6 ? b + ((a - c) >> 1) : (a + b) >> 1;
}

/* Turns eight differences into values. `beside` has those to the left in this row and the one
 * above, and is moved on. */
INLINE uint8 predict_eight(global uchar *arena, const odct_prediction *job, uint x, uint y,
                           int2 *beside)
{
    global ushort8 *own = (global ushort8 *)value_at(arena, job, x, y);
    int values[8], above[8];
    vstore8(convert_int8(*own), 0, values);
    vstore8(convert_int8(*(global const ushort8 *)value_at(arena, job, x, y - 1)), 0, above);
#pragma unroll
    for (uint i = 0; i < 8; i++) {
        values[i] += x + i ? predict(job->predictor, beside->x, above[i], beside->y) : above[0];
        *beside = (int2)(values[i] & 0xFFFF, above[i]);
    }
    const uint8 result = as_uint8(vload8(0, values));
    *own = convert_ushort8(result);
    return result;
}

/* A step takes eight samples of a row, and each row is one step behind the one above. A work-item
 * starts its next row a `period` after the last, when that and the row above are both under way. */
kernel void odct_wavefront(global uchar *arena, odct_offset tiles)
{
    const odct_tile tile = my_tile(arena, tiles);
    const odct_prediction job = *AT(odct_prediction, tile.descriptor);
    if (!is_located(arena, job.flags))
        return;
    const uint item = get_local_id(0), items = get_local_size(0);
    const uint top = interval_top(&job, tile.number), bottom = interval_top(&job, tile.number + 1);
    const uint row_steps = (job.width + 7) / 8, period = max(row_steps, items);
    const uint last = bottom - top - 1;
    const uint steps = bottom > top ? last / items * period + last % items + row_steps : 0;
    int2 beside = 0;
    for (uint step = 0; step < steps; step++) {
        const uint own = step - min(step, item);
        const uint x = own % period * 8, y = top + own / period * items + item;
        if (step >= item && x < job.width && y < bottom)
            store_eight(arena, &job, x, y,
                        y == top
                            ? convert_uint8(*(global const ushort8 *)value_at(arena, &job, x, y))
                            : predict_eight(arena, &job, x, y, &beside));
        barrier(CLK_GLOBAL_MEM_FENCE);
    }
    REJOIN();
}
