/* The Huffman tables, quantisers and restart interval that a file's segments have put in force. */
#ifndef ODCT_JPEG_TABLES_H
#define ODCT_JPEG_TABLES_H

#include "jpeg/markers.h"

enum { ODCT_TABLE_SLOTS = 4 };

/* The pointers lead into the file, or are NULL for an empty slot. */
typedef struct odct_tables {
    /* DC, then AC, as in a DHT segment: 16 counts, then the symbols. */
    const uint8_t *huffman[2][ODCT_TABLE_SLOTS];
    const uint8_t *quantizer[ODCT_TABLE_SLOTS]; /* As in a DQT segment, from its Pq byte on. */
    uint32_t restart_interval;
} odct_tables;

/* Takes in a DHT, DQT or DRI segment. Returns false if it is malformed. */
bool odct_tables_update(odct_tables *tables, const odct_marker *segment);

/* The Huffman table of T.81, annex K, that belongs in slot 0 (luminance) or 1. */
const uint8_t *odct_standard_table(bool is_ac, uint32_t slot);

size_t odct_symbol_count(const uint8_t *huffman_table);

/* Compares two Huffman tables by content. Either may be NULL. */
bool odct_same_table(const uint8_t *a, const uint8_t *b);

/* A quantiser's factors, row by row. */
void odct_quantizer_factors(const uint8_t *quantizer, uint16_t factors[64]);

/* The same 64, column by column. */
void odct_quantizer_columns(const uint8_t *quantizer, uint16_t *restrict factors);

#endif
