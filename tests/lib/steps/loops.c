/* The host's loops for resizing: this processor's against the plain C, and the weights that are
 * kept for them. Every row has an allocation of exactly its size, so a sanitizer sees any access
 * outside it. */
#include "steps/loops.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"

#include <pthread.h>

enum { ROUNDS = 1500, THREADS = 4 };

static const uint32_t channel_counts[] = {1, 3, 4};

/* A row is noise, or white, or black and white, whose sums overshoot at both ends. */
static uint8_t *draw_samples(rng *random, size_t size)
{
    uint8_t *samples = filled_memory(size);
    const uint32_t kind = rng_between(random, 0, 4);
    for (size_t i = 0; i < size; i++)
        samples[i] = (uint8_t)(kind > 2                         ? rng_next(random)
                               : !kind || rng_one_in(random, 2) ? 255
                                                                : 0);
    return samples;
}

static odct_axis draw_axis(rng *random)
{
    static const odct_filter filters[] = {ODCT_FILTER_BICUBIC, ODCT_FILTER_BOX,
                                          ODCT_FILTER_BILINEAR, ODCT_FILTER_LANCZOS};
    odct_axis axis = {0};
    axis.inputs = rng_between(random, 1, rng_one_in(random, 2) ? 40 : 700);
    axis.outputs = rng_between(random, 1, rng_one_in(random, 2) ? 9 : 90);
    axis.first = rng_one_in(random, 2) ? rng_between(random, 0, axis.outputs - 1) : 0;
    axis.count = rng_between(random, 1, axis.outputs - axis.first);
    axis.extent = rng_one_in(random, 4) ? (float)axis.inputs - 0.25F : 0;
    axis.filter = filters[rng_between(random, 0, ODCT_COUNT(filters) - 1)];
    axis.torch = (uint32_t)rng_one_in(random, 4);
    axis.reversed = (uint32_t)rng_one_in(random, 2);
    return axis;
}

/* Frees both. */
static void expect_same(void *actual, void *expected, size_t size, int seed)
{
    char what[32];
    snprintf(what, sizeof what, "seed %d", seed);
    expect_bytes(actual, expected, size, what);
    free(actual);
    free(expected);
}

/* Otherwise the tests below would compare the plain C with itself. */
START_TEST(avx2_is_chosen_where_there_is_any)
{
    bool has_avx2 = false;
#ifdef __x86_64__
    has_avx2 = __builtin_cpu_supports("avx2");
#endif
    ck_assert_int_eq(odct_best_loops() != &odct_plain_loops, has_avx2);
}
END_TEST

START_TEST(the_halves_of_a_weight_make_it_up)
{
    int wrong = 0;
    for (int32_t weight = -(2 << ODCT_WEIGHT_BITS); weight <= 2 << ODCT_WEIGHT_BITS; weight++)
        wrong += odct_high_half(weight) * 65536 + odct_low_half(weight) != weight;
    ck_assert_int_eq(wrong, 0);
}
END_TEST

static uint8_t *resample_across(const odct_loops *loops, odct_row row, const odct_axis *axis)
{
    odct_host_weights *weights = odct_host_weights_borrow(axis, loops->splits_weights);
    ck_assert_ptr_nonnull(weights);
    uint8_t *out = filled_memory((size_t)axis->count * row.channels);
    row.planes =
        filled_memory(row.channels * odct_plane_size(row.width, weights) * sizeof(int16_t));
    loops->resample_across(out, &row, weights);
    free(row.planes);
    odct_host_weights_return(weights);
    return out;
}

START_TEST(a_pass_across_gives_the_plain_bytes)
{
    const uint32_t channels = channel_counts[_i];
    for (int seed = 0; seed < ROUNDS; seed++) {
        rng random = {(uint64_t)seed};
        const odct_axis axis = draw_axis(&random);
        const uint32_t width = odct_axis_needs(&axis).count;
        uint8_t *pixels = draw_samples(&random, (size_t)width * channels);
        const odct_row row = {pixels, width, channels, NULL};
        expect_same(resample_across(odct_best_loops(), row, &axis),
                    resample_across(&odct_plain_loops, row, &axis), (size_t)axis.count * channels,
                    seed);
        free(pixels);
    }
}
END_TEST

/* Makes the axis's first output. The samples, and where the bands end, follow from `random`. */
static uint8_t *resample_down(const odct_loops *loops, rng random, const odct_host_weights *weights,
                              size_t size)
{
    uint8_t *out = filled_memory(size);
    odct_band band = {.size = size, .sums = filled_memory(size * sizeof(int32_t))};
    const uint32_t taps = weights->spans[0].count;
    for (uint32_t done = 0; done < taps; done += band.count) {
        band.weights = weights->weights + done;
        band.count = rng_between(&random, 1, ODCT_MIN(taps - done, ODCT_BAND_ROWS));
        band.continues = done > 0;
        band.out = done + band.count == taps ? out : NULL;
        uint8_t *rows[ODCT_BAND_ROWS] = {NULL};
        for (uint32_t i = 0; i < band.count; i++)
            band.rows[i] = rows[i] = draw_samples(&random, size);
        loops->resample_down(&band);
        for (size_t i = 0; i < ODCT_BAND_ROWS; i++)
            free(rows[i]);
    }
    free(band.sums);
    return out;
}

START_TEST(a_pass_down_gives_the_plain_bytes)
{
    for (int seed = 0; seed < ROUNDS / 3; seed++) {
        rng random = {(uint64_t)seed};
        const odct_axis axis = draw_axis(&random);
        const size_t size = (size_t)ODCT_BAND_RUN * rng_between(&random, 1, 3);
        odct_host_weights *weights = odct_host_weights_borrow(&axis, false);
        ck_assert_ptr_nonnull(weights);
        expect_same(resample_down(odct_best_loops(), random, weights, size),
                    resample_down(&odct_plain_loops, random, weights, size), size, seed);
        odct_host_weights_return(weights);
    }
}
END_TEST

/* Some cells also have many white rows, for large sums. */
static uint8_t *reduce(const odct_loops *loops, rng random, uint32_t count, uint32_t channels)
{
    const uint32_t width = rng_between(&random, 1, 9), height = rng_between(&random, 1, 5);
    const uint32_t white_rows = rng_one_in(&random, 4) ? 4090 : 0;
    const uint32_t area = width * (white_rows + height);
    const size_t size = (size_t)count * width * channels;
    uint32_t *sums = filled_memory(size * sizeof *sums);
    for (uint32_t y = 0; y < height; y++) {
        uint8_t *row = draw_samples(&random, size);
        (y == 0 ? loops->start_sums : loops->add_row)(sums, row, size);
        free(row);
    }
    for (size_t i = 0; i < size; i++)
        sums[i] += 255 * white_rows;
    uint8_t *out = filled_memory((size_t)count * channels);
    loops->average(out, &(odct_cells){sums, count, channels, width, area / 2, (1 << 24) / area});
    free(sums);
    return out;
}

START_TEST(a_reduction_gives_the_plain_bytes)
{
    const uint32_t channels = channel_counts[_i];
    for (int seed = 0; seed < ROUNDS; seed++) {
        rng random = {(uint64_t)seed};
        const uint32_t count = rng_between(&random, 1, 21);
        expect_same(reduce(odct_best_loops(), random, count, channels),
                    reduce(&odct_plain_loops, random, count, channels), (size_t)count * channels,
                    seed);
    }
}
END_TEST

/* The mark shows that they were not made anew, perhaps at the same address. */
START_TEST(weights_are_reused_by_one_borrower_at_a_time)
{
    const odct_axis axis = {.inputs = 2048, .outputs = 224, .count = 224};
    odct_host_weights *first = odct_host_weights_borrow(&axis, true);
    ck_assert_ptr_nonnull(first);
    first->weights[0] ^= 1;
    const int32_t mark = first->weights[0];
    odct_host_weights_return(first);

    odct_host_weights *again = odct_host_weights_borrow(&axis, true);
    odct_host_weights *other = odct_host_weights_borrow(&axis, true);
    ck_assert(again && other);
    ck_assert_int_eq(again->weights[0], mark);
    ck_assert_int_eq(other->weights[0], mark ^ 1);
    again->weights[0] ^= 1;
    odct_host_weights_return(again);
    odct_host_weights_return(other);
}
END_TEST

typedef struct borrower {
    pthread_t thread;
    rng random;
    int wrong;
} borrower;

/* There are more axes than slots, so some are reused and some are pushed out. */
static void *borrow_many(void *argument)
{
    borrower *self = argument;
    for (int i = 0; i < ROUNDS; i++) {
        const odct_axis axis = {
            .inputs = rng_between(&self->random, 1, 100), .outputs = 1, .count = 1};
        const bool splits = rng_one_in(&self->random, 2);
        odct_span span;
        int32_t expected[100];
        odct_axis_weights(&axis, &span, expected, 0, 1);
        odct_host_weights *weights = odct_host_weights_borrow(&axis, splits);
        self->wrong += !weights || (weights->runs > 0) != splits || weights->taps != span.count ||
                       memcmp(weights->weights, expected, span.count * sizeof *expected) != 0;
        odct_host_weights_return(weights);
    }
    return NULL;
}

START_TEST(threads_get_the_weights_that_they_ask_for)
{
    borrower all[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        all[i] = (borrower){.random = {i}};
        ck_assert_int_eq(pthread_create(&all[i].thread, NULL, borrow_many, &all[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        ck_assert_int_eq(pthread_join(all[i].thread, NULL), 0);
        ck_assert_int_eq(all[i].wrong, 0);
    }
}
END_TEST

void add_loop_tests(TCase *tests)
{
    tcase_add_test(tests, avx2_is_chosen_where_there_is_any);
    tcase_add_test(tests, the_halves_of_a_weight_make_it_up);
    ADD_TEST_FOR_EACH(tests, a_pass_across_gives_the_plain_bytes, channel_counts);
    tcase_add_test(tests, a_pass_down_gives_the_plain_bytes);
    ADD_TEST_FOR_EACH(tests, a_reduction_gives_the_plain_bytes, channel_counts);
    tcase_add_test(tests, weights_are_reused_by_one_borrower_at_a_time);
    tcase_add_test(tests, threads_get_the_weights_that_they_ask_for);
}
