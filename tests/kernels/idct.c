/* The kernels of the two-pass IDCT against their C references. */
#include "device/idct.h"
#include "host/idct.h"
#include "tests/references/references.h"
#include "tests/suites.h"
#include "tests/support/rig.h"

static const odct_image no_file = {.block_source = ODCT_FROM_PIXELS};

/* The plane is a window of its source, which has `source_count` blocks to a row. */
static size_t source_blocks(const odct_plane *plane)
{
    return (size_t)(plane->top + plane->blocks / plane->blocks_wide) * plane->source_count;
}

static void reserve(odct_booking *booking, void *argument)
{
    odct_plane *plane = argument;
    const uint64_t rows = (uint64_t)plane->blocks / plane->blocks_wide * plane->size;
    plane->source = odct_reserve(booking, ODCT_PART_INPUT, source_blocks(plane) * ODCT_BLOCK_SIZE);
    plane->samples = odct_reserve(booking, ODCT_PART_OUTPUT, rows * plane->pitch);
    *plane = odct_reserve_plane(booking, plane, ODCT_STAGE_IMPORT)->plane;
}

static void check_import(rig *bench, const odct_plane *plane)
{
    uint8_t *arena = rig_expect(bench);
    const int16_t *source = (const int16_t *)(arena + plane->source);
    for (size_t i = 0; i < plane->blocks; i++) {
        const size_t x = plane->left + i % plane->blocks_wide;
        const size_t y = plane->top + i / plane->blocks_wide;
        transpose_block(source + 64 * (y * plane->source_count + x),
                        (int16_t *)(arena + plane->coefficients) + 64 * i);
    }
    rig_check(bench, ODCT_STAGE_IMPORT);
}

/* This and the next return whether the pass flagged the image, and clear the flag. */
static bool check_rows(rig *bench, const odct_plane *plane)
{
    uint8_t *arena = rig_expect(bench);
    odct_flags *flags = (odct_flags *)(arena + RIG_FLAGS);
    for (size_t i = 0; i < plane->blocks; i++) {
        const int16_t *block = (const int16_t *)(arena + plane->coefficients) + 64 * i;
        int16_t *halfway = (int16_t *)(arena + plane->halfway) + 8 * i * plane->size;
        flags->out_of_range |= !odct_idct_rows_reference(plane, block, halfway);
    }
    rig_check(bench, ODCT_STAGE_ROWS);
    memset(bench->arena + RIG_FLAGS, 0, sizeof *flags);
    return flags->out_of_range;
}

static bool check_columns(rig *bench, const odct_plane *plane)
{
    uint8_t *arena = rig_expect(bench);
    odct_flags *flags = (odct_flags *)(arena + RIG_FLAGS);
    const size_t block_width = plane->residuals ? 2 * plane->size : plane->size;
    for (size_t i = 0; i < plane->blocks; i++) {
        const size_t x = i % plane->blocks_wide, y = i / plane->blocks_wide;
        const int16_t *halfway = (const int16_t *)(arena + plane->halfway) + 8 * i * plane->size;
        uint8_t *out = arena + plane->samples + y * plane->size * plane->pitch + x * block_width;
        flags->out_of_range |= !odct_idct_columns_reference(plane, halfway, out);
    }
    rig_check(bench, ODCT_STAGE_COLUMNS);
    memset(bench->arena + RIG_FLAGS, 0, sizeof *flags);
    return flags->out_of_range;
}

static odct_plane draw_plane(rng *random, uint32_t size, bool residuals, uint32_t largest_factor)
{
    odct_plane plane = {.flags = RIG_FLAGS, .size = size, .residuals = residuals};
    plane.blocks_wide = rng_between(random, 1, 45);
    plane.blocks = plane.blocks_wide * rng_between(random, 1, 45);
    plane.left = rng_between(random, 0, 2);
    plane.top = rng_between(random, 0, 2);
    plane.source_count = plane.left + plane.blocks_wide + rng_between(random, 0, 2);
    plane.pitch = plane.blocks_wide * size * (residuals ? 2 : 1) + 8 * rng_between(random, 0, 2);
    for (int k = 0; k < 64; k++)
        plane.quantizer[k] = (uint16_t)rng_between(random, 1, largest_factor);
    return plane;
}

/* Sizes 1 to 16, then residuals. Each is tried inside the exact range, and far outside it. */
START_TEST(random_blocks)
{
    rng random = {(uint64_t)_i};
    const bool residuals = _i / 2 == 16, is_wild = _i % 2;
    const uint32_t size = residuals ? 8 : (uint32_t)_i / 2 + 1;
    odct_plane plane = draw_plane(&random, size, residuals, is_wild ? UINT16_MAX : 4);
    rig bench = rig_open(reserve, &plane, &no_file, "random blocks");
    int16_t *terms = (int16_t *)(bench.arena + plane.source);
    for (size_t i = 0; i < 64 * source_blocks(&plane); i++) {
        const uint32_t reach = i % 64 ? 12 : 500;
        const int tame = (int)rng_between(&random, 0, 2 * reach) - (int)reach;
        const int extreme = rng_one_in(&random, 2) ? INT16_MIN : INT16_MAX;
        terms[i] = (int16_t)(is_wild && rng_one_in(&random, 4) ? extreme : tame);
    }
    check_import(&bench, &plane);
    ck_assert_int_eq(check_rows(&bench, &plane), is_wild);
    ck_assert_int_eq(check_columns(&bench, &plane), is_wild);
    rig_close(&bench);
}
END_TEST

static odct_plane one_block(void)
{
    odct_plane plane = {.blocks_wide = 1, .blocks = 1, .source_count = 1, .pitch = 8, .size = 8};
    for (int k = 0; k < 64; k++)
        plane.quantizer[k] = 1;
    return plane;
}

/* A DC term alone becomes 4 times itself after one pass, and an eighth of itself after both. */
static const struct {
    int16_t dc;
    bool rows_flag, columns_flag;
} edges[] = {
    {4091, false, false},  {4092, false, true},  {4095, false, true},  {4096, true, true},
    {-4096, false, false}, {-4097, true, false}, {-4100, true, false}, {-4101, true, true},
};

START_TEST(edges_of_the_exact_range)
{
    odct_plane plane = one_block();
    rig bench = rig_open(reserve, &plane, &no_file, "a DC term");
    int16_t *block = memset(bench.arena + plane.coefficients, 0, ODCT_BLOCK_SIZE);
    block[0] = edges[_i].dc;
    ck_assert_int_eq(check_rows(&bench, &plane), edges[_i].rows_flag);
    ck_assert_int_eq(check_columns(&bench, &plane), edges[_i].columns_flag);
    rig_close(&bench);
}
END_TEST

/* If a work-item wrote more than its own row, rows would get their neighbours' values. */
START_TEST(each_row_keeps_its_own_values)
{
    static const int16_t first_column[8] = {-200, -426, -245, -42, 81, 84, 25, -36};
    static const int times_eight[8] = {-1600, -3408, -1960, -336, 648, 672, 200, -288};
    odct_plane plane = one_block();
    rig bench = rig_open(reserve, &plane, &no_file, "a first column");
    int16_t *block = memset(bench.arena + plane.coefficients, 0, ODCT_BLOCK_SIZE);
    for (size_t row = 0; row < 8; row++)
        block[8 * row] = first_column[row];
    ck_assert(!check_rows(&bench, &plane));

    const int16_t *times_four = (const int16_t *)(bench.arena + plane.halfway);
    for (int i = 0; i < 64; i++)
        ck_assert_int_eq(2 * times_four[i], times_eight[i / 8]);
    rig_close(&bench);
}
END_TEST

void add_idct_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_blocks, 0, 2 * 17);
    ADD_TEST_FOR_EACH(tests, edges_of_the_exact_range, edges);
    tcase_add_test(tests, each_row_keeps_its_own_values);
}
