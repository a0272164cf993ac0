/* Makes Huffman tables from counts, and writes symbols and bits with them. */
#include "coder.h"

#include <stdbool.h>
#include <stdlib.h>

enum { SYMBOLS = 256, LONGEST_CODE = 16, DHT = 0xc4 };

void write_word(FILE *stream, uint32_t value)
{
    putc((int)(value >> 8), stream);
    putc((int)(value & 0xff), stream);
}

void write_segment(FILE *stream, int marker, uint32_t size)
{
    write_word(stream, 0xff00 | (uint32_t)marker);
    write_word(stream, size + 2);
}

void coder_bits(coder *out, uint32_t value, int count)
{
    if (!out->stream)
        return;
    out->bits = out->bits << count | (value & ((1U << count) - 1));
    for (out->bit_count += count; out->bit_count >= 8; out->bit_count -= 8) {
        const int byte = (int)(out->bits >> (out->bit_count - 8) & 0xff);
        putc(byte, out->stream);
        if (byte == 0xff)
            putc(0, out->stream);
    }
}

void coder_symbol(coder *out, int table, int symbol)
{
    out->tables[table].count[symbol]++;
    coder_bits(out, out->tables[table].code[symbol], out->tables[table].length[symbol]);
}

void coder_value(coder *out, int table, int run, int value)
{
    int size = 0;
    while (abs(value) >> size)
        size++;
    coder_symbol(out, table, run << 4 | size);
    if (size < 16)
        coder_bits(out, (uint32_t)(value < 0 ? value - 1 : value), size);
}

void coder_align(coder *out, int marker)
{
    coder_bits(out, 0xff, -out->bit_count & 7);
    if (out->stream && marker)
        write_word(out->stream, 0xff00 | (uint32_t)marker);
}

/* The tree with the least weight, or -1. */
static int lightest(const uint64_t *weights, int except)
{
    int best = -1;
    for (int i = 0; i <= SYMBOLS; i++) {
        if (weights[i] && i != except && (best < 0 || weights[i] <= weights[best]))
            best = i;
    }
    return best;
}

/* Huffman's algorithm, on counts that are evened out by `shift`. One more symbol keeps the code of
 * all ones free. Returns whether the codes are short enough. */
static bool choose_lengths(coder_table *table, int shift)
{
    uint64_t weights[SYMBOLS + 1] = {[SYMBOLS] = 1};
    int tree[SYMBOLS];
    for (int i = 0; i < SYMBOLS; i++) {
        weights[i] = table->count[i] ? (table->count[i] >> shift) + 1 : 0;
        table->length[i] = 0;
        tree[i] = i;
    }
    for (;;) {
        const int first = lightest(weights, -1), second = lightest(weights, first);
        if (second < 0)
            return true;
        weights[first] += weights[second];
        weights[second] = 0;
        for (int i = 0; i < SYMBOLS; i++) {
            if (tree[i] != first && tree[i] != second)
                continue;
            tree[i] = first;
            if (++table->length[i] > LONGEST_CODE)
                return false;
        }
    }
}

static void write_table(coder_table *table, int id, FILE *stream)
{
    for (int shift = 0; !choose_lengths(table, shift); shift++)
        continue;
    uint8_t per_length[LONGEST_CODE] = {0}, symbols[SYMBOLS];
    uint32_t count = 0, code = 0;
    for (int length = 1; length <= LONGEST_CODE; length++, code *= 2) {
        for (int i = 0; i < SYMBOLS; i++) {
            if (table->length[i] != length)
                continue;
            table->code[i] = (uint16_t)code++;
            symbols[count++] = (uint8_t)i;
            per_length[length - 1]++;
        }
    }
    if (count == 0)
        return;
    write_segment(stream, DHT, 1 + LONGEST_CODE + count);
    putc(id, stream);
    fwrite(per_length, 1, LONGEST_CODE, stream);
    fwrite(symbols, 1, count, stream);
}

void coder_write_tables(coder *out, FILE *stream)
{
    for (int i = 0; i < CODER_TABLES; i++)
        write_table(&out->tables[i], i / CODER_AC << 4 | i % CODER_AC, stream);
    out->stream = stream;
}
