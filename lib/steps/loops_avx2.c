/* The inner loops of resizing for processors with AVX2, and the choice of them at run time.
 *
 * A weight has 22 bits after the point, too many for a 16-bit multiply-add. So the samples are
 * multiplied by each half of it, and the two sums are joined. They may wrap around on the way,
 * since the whole sum fits in 32 bits. */
#include "steps/loops.h"

#ifdef __x86_64__

#include "steps/element.h"
#include "util/numbers.h"

#include <immintrin.h>
#include <string.h>

#define AVX2 __attribute__((target("avx2")))

ODCT_SPECIALIZED AVX2 __m256i load(const void *from)
{
    return _mm256_loadu_si256(from);
}

ODCT_SPECIALIZED AVX2 void store(void *to, __m256i value)
{
    _mm256_storeu_si256(to, value);
}

/* Loads 16 bytes into each lane. */
ODCT_SPECIALIZED AVX2 __m256i load_lanes(const void *first, const void *second)
{
    return _mm256_inserti128_si256(_mm256_castsi128_si256(_mm_loadu_si128(first)),
                                   _mm_loadu_si128(second), 1);
}

/* GCC copies a sum in every round of a loop if it is declared as __m256i. */
typedef uint32_t eight_sums __attribute__((vector_size(32)));

/* Sums of samples times weights, apart for the weights' halves. */
typedef struct split_sums {
    eight_sums low, high;
} split_sums;

/* Each sum gains two neighbouring 16-bit samples times their weights. */
ODCT_SPECIALIZED AVX2 void multiply_add(split_sums *sums, __m256i samples, __m256i low,
                                        __m256i high)
{
    sums->low += (eight_sums)_mm256_madd_epi16(samples, low);
    sums->high += (eight_sums)_mm256_madd_epi16(samples, high);
}

ODCT_SPECIALIZED AVX2 __m256i join(split_sums sums)
{
    return (__m256i)(sums.low + (sums.high << 16));
}

/* Packing the results into bytes then clamps them. */
ODCT_SPECIALIZED AVX2 __m256i round_sums(__m256i sums)
{
    const __m256i half = _mm256_set1_epi32(1 << (ODCT_WEIGHT_BITS - 1));
    return _mm256_srai_epi32(_mm256_add_epi32(sums, half), ODCT_WEIGHT_BITS);
}

/* Three bytes are copied in two parts, or they would take a detour through the stack. */
ODCT_SPECIALIZED void store_pixel(uint8_t *out, int32_t pixel, size_t channels)
{
    memcpy(out, &pixel, channels == 3 ? 2 : channels);
    if (channels == 3)
        out[2] = (uint8_t)(pixel >> 16);
}

/* Each lane has a pixel, with 32 bits for each channel. Stores the first, or both. */
ODCT_SPECIALIZED AVX2 void store_pixels(uint8_t *out, __m256i pixels, size_t channels, bool both)
{
    const __m256i words = _mm256_packs_epi32(pixels, pixels);
    const __m256i bytes = _mm256_packus_epi16(words, words);
    store_pixel(out, _mm256_extract_epi32(bytes, 0), channels);
    if (both)
        store_pixel(out + channels, _mm256_extract_epi32(bytes, 4), channels);
}

/* One channel of 16 pixels, as 16-bit samples. Each lane picks its 8 from the first and the last
 * 16 bytes of its pixels. An index with its top bit set picks 0. */
ODCT_SPECIALIZED AVX2 __m256i pick_channel(const uint8_t *pixels, size_t channel, size_t channels)
{
    if (channels == 1)
        return _mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)pixels));
    const size_t lane_size = 8 * channels, last = lane_size - 16;
    const __m256i columns = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7);
    const __m256i indices =
        _mm256_add_epi16(_mm256_mullo_epi16(columns, _mm256_set1_epi16((int16_t)channels)),
                         _mm256_set1_epi16((int16_t)(0x8000 + channel)));
    const __m256i in_first = _mm256_add_epi8(indices, _mm256_set1_epi16(0x80 - 16));
    const __m256i in_last = _mm256_sub_epi8(indices, _mm256_set1_epi16((int16_t)last));
    return _mm256_or_si256(
        _mm256_shuffle_epi8(load_lanes(pixels, pixels + lane_size), in_first),
        _mm256_shuffle_epi8(load_lanes(pixels + last, pixels + lane_size + last), in_last));
}

ODCT_SPECIALIZED AVX2 void fill_planes(odct_row row, size_t plane_size, size_t channels)
{
    if (row.width < 16) {
        for (size_t i = 0; i < row.width * channels; i++)
            row.planes[i % channels * plane_size + i / channels] = row.pixels[i];
        return;
    }
    for (size_t done = 0; done < row.width; done += 16) {
        const size_t x = ODCT_MIN(done, row.width - 16); /* The last run ends with the row. */
        __m256i samples[4];
#pragma GCC unroll 4
        for (size_t c = 0; c < channels; c++)
            samples[c] = pick_channel(row.pixels + x * channels, c, channels);
#pragma GCC unroll 4
        for (size_t c = 0; c < channels; c++)
            store(row.planes + c * plane_size + x, samples[c]);
    }
}

/* Within each lane, gives the totals of the four numbers of `a`, of `b`, of `c` and of `d`. */
ODCT_SPECIALIZED AVX2 __m256i totals_of(__m256i a, __m256i b, __m256i c, __m256i d)
{
    const __m256i ab = _mm256_add_epi32(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
    const __m256i cd = _mm256_add_epi32(_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
    return _mm256_add_epi32(_mm256_unpacklo_epi64(ab, cd), _mm256_unpackhi_epi64(ab, cd));
}

/* Each lane makes one output. In planes, a run of its taps is one load for each channel. */
ODCT_SPECIALIZED AVX2 void resample_pixels(uint8_t *out, const odct_row *row,
                                           const odct_host_weights *weights, size_t channels)
{
    const size_t plane_size = odct_plane_size(row->width, weights);
    fill_planes(*row, plane_size, channels);
    const int16_t *planes = row->planes;
    const odct_span *spans = weights->spans;
    const odct_split_weights *run = weights->split;
    const size_t outputs = weights->axis.count, runs = weights->runs;
    for (size_t x = 0; x < outputs; x += 2) {
        const bool both = x + 1 < outputs;
        const int16_t *first = planes + spans[x].first, *second = planes + spans[x + both].first;
        split_sums sums[4] = {0};
        for (size_t tap = 0; tap < runs * ODCT_SPLIT_TAPS; tap += ODCT_SPLIT_TAPS, run++) {
#pragma GCC unroll 4
            for (size_t c = 0; c < channels; c++) {
                const size_t at = c * plane_size + tap;
                multiply_add(&sums[c], load_lanes(first + at, second + at), load(run->low),
                             load(run->high));
            }
        }
        const __m256i totals =
            totals_of(join(sums[0]), join(sums[1]), join(sums[2]), join(sums[3]));
        store_pixels(out + x * channels, round_sums(totals), channels, both);
    }
}

static AVX2 void resample_across(uint8_t *out, const odct_row *row,
                                 const odct_host_weights *weights)
{
    if (row->channels == 1)
        resample_pixels(out, row, weights, 1);
    else if (row->channels == 3)
        resample_pixels(out, row, weights, 3);
    else
        resample_pixels(out, row, weights, 4);
}

/* Two rows of a band, with the halves of their weights side by side in every 32 bits. */
typedef struct row_pair {
    __m256i low, high;
    const uint8_t *upper, *lower;
} row_pair;

/* An odd row at the end is paired with itself, at a weight of 0. */
ODCT_SPECIALIZED AVX2 row_pair pair_rows(const odct_band *band, uint32_t tap)
{
    const bool both = tap + 1 < band->count;
    const int32_t upper = band->weights[tap], lower = both ? band->weights[tap + 1] : 0;
    return (row_pair){_mm256_unpacklo_epi16(_mm256_set1_epi16(odct_low_half(upper)),
                                            _mm256_set1_epi16(odct_low_half(lower))),
                      _mm256_unpacklo_epi16(_mm256_set1_epi16(odct_high_half(upper)),
                                            _mm256_set1_epi16(odct_high_half(lower))),
                      band->rows[tap], band->rows[tap + both]};
}

ODCT_SPECIALIZED AVX2 void add_pair(split_sums sums[4], const row_pair *pair, size_t at)
{
    const __m256i upper = load(pair->upper + at), lower = load(pair->lower + at);
    const __m256i left = _mm256_unpacklo_epi8(upper, lower);
    const __m256i right = _mm256_unpackhi_epi8(upper, lower), zero = _mm256_setzero_si256();
    multiply_add(&sums[0], _mm256_unpacklo_epi8(left, zero), pair->low, pair->high);
    multiply_add(&sums[1], _mm256_unpackhi_epi8(left, zero), pair->low, pair->high);
    multiply_add(&sums[2], _mm256_unpacklo_epi8(right, zero), pair->low, pair->high);
    multiply_add(&sums[3], _mm256_unpackhi_epi8(right, zero), pair->low, pair->high);
}

/* Unpacking shuffles the samples of a run, and packing puts them back. */
static AVX2 void resample_down(const odct_band *band)
{
    row_pair pairs[ODCT_BAND_ROWS / 2];
    const uint32_t pair_count = ODCT_DIV_UP(band->count, 2);
    for (uint32_t i = 0; i < pair_count; i++)
        pairs[i] = pair_rows(band, 2 * i);
    for (size_t done = 0; done < band->size; done += ODCT_BAND_RUN) {
        split_sums sums[4] = {0};
        if (band->continues) {
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++)
                sums[i].low = (eight_sums)load(band->sums + done + 8 * i);
        }
        for (uint32_t i = 0; i < pair_count; i++)
            add_pair(sums, &pairs[i], done);
        if (!band->out) {
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++)
                store(band->sums + done + 8 * i, join(sums[i]));
            continue;
        }
        const __m256i left =
            _mm256_packs_epi32(round_sums(join(sums[0])), round_sums(join(sums[1])));
        const __m256i right =
            _mm256_packs_epi32(round_sums(join(sums[2])), round_sums(join(sums[3])));
        store(band->out + done, _mm256_packus_epi16(left, right));
    }
}

ODCT_SPECIALIZED AVX2 void sum_row(uint32_t *sums, const uint8_t *row, size_t size, bool adds)
{
    size_t done = 0;
#pragma GCC unroll 4
    for (; done + 8 <= size; done += 8) {
        const __m256i samples = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)(row + done)));
        store(sums + done, adds ? _mm256_add_epi32(load(sums + done), samples) : samples);
    }
    for (; done < size; done++)
        sums[done] = (adds ? sums[done] : 0) + row[done];
}

static AVX2 void start_sums(uint32_t *sums, const uint8_t *row, size_t size)
{
    sum_row(sums, row, size, false);
}

static AVX2 void add_row(uint32_t *sums, const uint8_t *row, size_t size)
{
    sum_row(sums, row, size, true);
}

/* Each lane makes one pixel, and loads four sums whatever the channels. So this stops short of the
 * row's end, and returns how many pixels it made. */
ODCT_SPECIALIZED AVX2 uint32_t average_pixels(uint8_t *out, odct_cells cells, size_t channels,
                                              size_t width)
{
    const size_t cell_size = width * channels;
    const __m256i factor = _mm256_set1_epi32((int32_t)cells.factor);
    uint32_t x = 0;
    for (; (x + 2) * cell_size + 4 - channels <= cells.count * cell_size; x += 2) {
        const uint32_t *first = cells.sums + x * cell_size;
        __m256i sums = _mm256_set1_epi32((int32_t)cells.bias);
#pragma GCC unroll 3
        for (size_t i = 0; i < cell_size; i += channels)
            sums = _mm256_add_epi32(sums, load_lanes(first + i, first + cell_size + i));
        const __m256i means = _mm256_srli_epi32(_mm256_mullo_epi32(sums, factor), 24);
        store_pixels(out + x * channels, means, channels, true);
    }
    return x;
}

/* After the IDCT's scaling, a photo's thumbnail mostly has cells that are 2 or 3 pixels wide. */
static AVX2 void average(uint8_t *out, const odct_cells *cells)
{
    const size_t channels = cells->channels, width = cells->width;
    const uint32_t done = channels == 1   ? average_pixels(out, *cells, 1, width)
                          : channels == 4 ? average_pixels(out, *cells, 4, width)
                          : width == 2    ? average_pixels(out, *cells, 3, 2)
                          : width == 3    ? average_pixels(out, *cells, 3, 3)
                                          : average_pixels(out, *cells, 3, width);
    odct_cells rest = *cells;
    rest.sums += done * channels * width;
    rest.count -= done;
    odct_plain_loops.average(out + done * channels, &rest);
}

static const odct_loops avx2_loops = {
    .splits_weights = true,
    .resample_across = resample_across,
    .resample_down = resample_down,
    .start_sums = start_sums,
    .add_row = add_row,
    .average = average,
};

#endif

const odct_loops *odct_best_loops(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return &avx2_loops;
#endif
    return &odct_plain_loops;
}
