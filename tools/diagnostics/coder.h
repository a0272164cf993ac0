/* Huffman coding for generated files. A scan is coded twice: first to count its symbols, and after
 * coder_write_tables() to write them. */
#ifndef ODCT_DIAGNOSTICS_CODER_H
#define ODCT_DIAGNOSTICS_CODER_H

#include <stdint.h>
#include <stdio.h>

enum { CODER_AC = 4, CODER_TABLES = 8 }; /* The four DC tables come first. */

typedef struct coder_table {
    uint64_t count[256];
    uint16_t code[256];
    uint8_t length[256];
} coder_table;

/* All zero is a coder that counts. */
typedef struct coder {
    FILE *stream;
    uint32_t bits;
    int bit_count;
    coder_table tables[CODER_TABLES];
} coder;

void coder_bits(coder *out, uint32_t value, int count);
void coder_symbol(coder *out, int table, int symbol);

/* A run of zeros and the size of `value` as one symbol, then its bits (T.81, F.1.2 and H.1.2.2). */
void coder_value(coder *out, int table, int run, int value);

/* Completes the last byte, and then writes `marker` unless it is 0. */
void coder_align(coder *out, int marker);

/* Writes a DHT segment for each table that has counts, and turns from counting to writing. */
void coder_write_tables(coder *out, FILE *stream);

void write_word(FILE *stream, uint32_t value);

/* Starts a marker segment that has `size` bytes after its length. */
void write_segment(FILE *stream, int marker, uint32_t size);

#endif
