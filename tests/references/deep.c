/* The C references of the kernels for lossless scans and for the 12-bit IDCT. They go a bit and a
 * sample at a time, in the order of T.81 and libjpeg-turbo. */
#include "tests/references/references.h"

#include "kernels/tables.h"
#include "util/numbers.h"

typedef struct bit_reader {
    const uint8_t *next;
    uint32_t byte, left;
} bit_reader;

static uint32_t read_bit(bit_reader *in)
{
    if (!in->left) {
        in->byte = *in->next++;
        in->next += in->byte == 0xFF;
        in->left = 8;
    }
    return in->byte >> --in->left & 1;
}

static uint16_t read_difference(bit_reader *in, const uint8_t *table)
{
    const uint8_t *symbols = table + 16;
    uint32_t rank = read_bit(in), bits = 0;
    for (const uint8_t *count = table; rank >= *count; symbols += *count++)
        rank = 2 * (rank - *count) + read_bit(in);
    const uint32_t size = symbols[rank];
    if (size == 16)
        return 32768;
    for (uint32_t i = 0; i < size; i++)
        bits = 2 * bits + read_bit(in);
    return (uint16_t)(2 * bits >> size ? bits : bits + 1 - (1u << size));
}

static void read_mcu(bit_reader *in, const odct_frame *frame, const odct_scan *scan, uint32_t mcu_x,
                     uint32_t mcu_y, uint16_t *const planes[ODCT_MAX_COMPONENTS])
{
    for (uint32_t i = 0; i < scan->components; i++) {
        const odct_component *own = &frame->component[scan->component[i]];
        const uint32_t h = scan->components > 1 ? own->h : 1, v = scan->components > 1 ? own->v : 1;
        for (uint32_t slot = 0; slot < h * v; slot++) {
            const uint32_t x = mcu_x * h + slot % h, y = mcu_y * v + slot / h;
            const uint16_t difference = read_difference(in, scan->dc_table[i]);
            if (x < own->blocks_wide && y < own->blocks_high)
                planes[scan->component[i]][y * own->blocks_wide + x] = difference;
        }
    }
}

static int predict(uint32_t predictor, int a, int b, int c)
{
    const int all[] = {a, b, c, a + b - c, a + ((b - c) >> 1), b + ((a - c) >> 1), (a + b) >> 1};
    return all[predictor - 1];
}

/* libjpeg-turbo reads `v` rows before it predicts them, so any restart among them hits the first.
 */
static bool starts_afresh(const odct_component *own, uint32_t interval_rows, uint32_t y)
{
    for (uint32_t row = y; y % own->v == 0 && row < ODCT_MIN(y + own->v, own->blocks_high); row++)
        if (row % interval_rows == 0)
            return true;
    return false;
}

static void predict_plane(const odct_frame *frame, const odct_scan *scan, const odct_component *own,
                          uint16_t *plane)
{
    const uint32_t width = own->blocks_wide, mcu_rows = scan->interval_blocks / scan->row_blocks;
    for (uint32_t y = 0; y < own->blocks_high; y++) {
        const bool is_first = starts_afresh(own, mcu_rows * (scan->components > 1 ? own->v : 1), y);
        uint16_t *row = plane + y * width;
        const uint16_t *above = is_first ? row : row - width;
        row[0] =
            (uint16_t)(row[0] + (is_first ? 1 << (frame->precision - scan->shift - 1) : above[0]));
        for (uint32_t x = 1; x < width; x++)
            row[x] = (uint16_t)(row[x] + predict(is_first ? 1 : scan->first, row[x - 1], above[x],
                                                 above[x - 1]));
    }
    for (uint32_t i = 0; i < width * own->blocks_high; i++)
        plane[i] = (uint16_t)(plane[i] << scan->shift & (frame->precision > 8 ? 0xFFFF : 0xFF));
}

void lossless_reference(const odct_frame *frame, const odct_script *script,
                        uint16_t *const planes[ODCT_MAX_COMPONENTS])
{
    for (const odct_scan *scan = script->scans; scan < script->scans + script->count; scan++) {
        bit_reader in = {.next = scan->coded.data};
        const uint32_t wide = scan->row_blocks / scan->slots;
        for (uint32_t mcu = 0; mcu < scan->blocks / scan->slots; mcu++) {
            if (mcu && mcu * scan->slots % scan->interval_blocks == 0)
                in = (bit_reader){.next = in.next + 2};
            read_mcu(&in, frame, scan, mcu % wide, mcu / wide, planes);
        }
        for (const uint32_t *c = scan->component; c < scan->component + scan->components; c++)
            predict_plane(frame, scan, &frame->component[*c], planes[*c]);
    }
}

/* Output `i` of the 1-D transform of eight terms that lie `step` apart. */
static int32_t transform(const int32_t *terms, size_t step, uint32_t size, uint32_t i, int shift)
{
    const bool is_mirrored = 2 * i >= size;
    const int *row =
        odct_idct_matrices[ODCT_IDCT_FIRST_ROW(size) + (is_mirrored ? size - 1 - i : i)];
    int64_t sum = 1 << (shift - 1);
    for (size_t k = 0; k < 8; k++)
        sum += (int64_t)terms[k * step] * (is_mirrored && k % 2 ? -row[k] : row[k]);
    return (int32_t)(sum >> shift);
}

void deep_idct_reference(const int16_t block[64], const uint16_t quantizer[64], uint32_t size,
                         uint16_t *samples, size_t row_length)
{
    const int extra = size == 2 ? 2 : size == 4;
    int32_t terms[64], halfway[8];
    for (int k = 0; k < 64; k++)
        terms[k] = block[k] * quantizer[k];
    for (uint32_t y = 0; y < size; y++) {
        for (int k = 0; k < 8; k++)
            halfway[k] = transform(terms + k, 8, size, y, 12 + extra);
        for (uint32_t x = 0; x < size; x++) {
            const uint32_t result = (uint32_t)transform(halfway, 1, size, x, 17 + extra);
            const int sample = (int)((result + 8192) % 16384) - 8192 + 2048;
            samples[y * row_length + x] = (uint16_t)ODCT_CLAMP(sample, 0, 4095);
        }
    }
}
