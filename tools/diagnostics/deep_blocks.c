/* Transforms and codes 12-bit blocks. All is in integers, so a seed gives one file everywhere. */
#include "deep_blocks.h"

#include <stdlib.h>

enum { CENTER = 2048, COSINE_BITS = 15, ZRL = 0xf0, LONGEST_RUN = 0x7fff };

const uint8_t deep_zigzag[DCTSIZE2] = {
    0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
    41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
    30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};

/* The weight of sample `x` in frequency `u`, times 2^COSINE_BITS. */
static int64_t basis(size_t u, size_t x)
{
    static const int16_t cosines[] = {16384, 16069, 15137, 13623, 11585, 9102, 6270, 3196, 0};
    size_t angle = u ? (2 * x + 1) * u % 32 : 4; /* In sixteenths of pi. */
    if (angle > 16)
        angle = 32 - angle;
    return angle > 8 ? -cosines[16 - angle] : cosines[angle];
}

void deep_transform(const uint16_t *samples, size_t pitch, const UINT16 *quantizer, int16_t *block)
{
    int64_t rows[DCTSIZE][DCTSIZE] = {{0}};
    for (size_t u = 0; u < DCTSIZE; u++) {
        for (size_t x = 0; x < DCTSIZE; x++) {
            for (size_t y = 0; y < DCTSIZE; y++)
                rows[y][u] += basis(u, x) * (samples[y * pitch + x] - CENTER);
        }
    }
    for (int k = 0; k < DCTSIZE2; k++) {
        const size_t at = deep_zigzag[k];
        int64_t sum = 0;
        for (size_t y = 0; y < DCTSIZE; y++)
            sum += basis(at / DCTSIZE, y) * rows[y][at % DCTSIZE];
        const int64_t step = (int64_t)quantizer[at] << 2 * COSINE_BITS;
        block[k] = (int16_t)((sum + (sum < 0 ? -step : step) / 2) / step);
    }
}

static void code_corrections(coder *out, const uint8_t *bits, int *count)
{
    for (int i = 0; i < *count; i++)
        coder_bits(out, bits[i], 1);
    *count = 0;
}

void deep_end_run(coder *out, block_state *state)
{
    if (state->empty_blocks == 0)
        return;
    int size = 0;
    while (state->empty_blocks >> (size + 1))
        size++;
    coder_symbol(out, state->table, size << 4);
    coder_bits(out, (uint32_t)state->empty_blocks, size);
    code_corrections(out, state->held, &state->held_count);
    state->empty_blocks = 0;
}

/* T.81, G.1.2.2 and G.1.2.3. A sequential scan is a first one whose runs are one block long. */
static void code_band(coder *out, block_state *state, const jpeg_scan_info *scan,
                      const int16_t *block)
{
    const int first = scan->Ss ? scan->Ss : 1;
    int last_new = 0;
    for (int k = first; k <= scan->Se; k++) {
        const int magnitude = abs(block[k]) >> scan->Al;
        if (scan->Ah ? magnitude == 1 : magnitude > 0)
            last_new = k;
    }
    uint8_t corrections[DCTSIZE2] = {0};
    int run = 0, count = 0;
    if (last_new)
        deep_end_run(out, state);
    for (int k = first; k <= scan->Se; k++) {
        const int magnitude = abs(block[k]) >> scan->Al;
        if (magnitude == 0) {
            run++;
            continue;
        }
        for (; run > 15 && k <= last_new; run -= 16) {
            coder_symbol(out, state->table, ZRL);
            code_corrections(out, corrections, &count);
        }
        if (scan->Ah && magnitude > 1) {
            corrections[count++] = (uint8_t)(magnitude & 1);
            continue;
        }
        coder_value(out, state->table, run, block[k] < 0 ? -magnitude : magnitude);
        code_corrections(out, corrections, &count);
        run = 0;
    }
    if (last_new == scan->Se)
        return;
    for (int i = 0; i < count; i++)
        state->held[state->held_count++] = corrections[i];
    if (++state->empty_blocks == LONGEST_RUN || scan->Ss == 0 ||
        state->held_count > (int)sizeof state->held - DCTSIZE2)
        deep_end_run(out, state);
}

void deep_code_block(coder *out, block_state *state, const jpeg_scan_info *scan,
                     const jpeg_component_info *component, const int16_t *block)
{
    const int dc = block[0] >> scan->Al;
    if (scan->Ss == 0 && scan->Ah) {
        coder_bits(out, (uint32_t)dc, 1);
    } else if (scan->Ss == 0) {
        coder_value(out, component->dc_tbl_no, 0, dc - state->dc[component->component_index]);
        state->dc[component->component_index] = dc;
    }
    state->table = CODER_AC + component->ac_tbl_no;
    if (scan->Se > 0)
        code_band(out, state, scan, block);
}
