/* The blocks of generated 12-bit files: their transform, and their symbols in any kind of scan. */
#ifndef ODCT_DIAGNOSTICS_DEEP_BLOCKS_H
#define ODCT_DIAGNOSTICS_DEEP_BLOCKS_H

#include "coder.h"

#include <jpeglib.h>

/* For each place in a scan, the coefficient's place in its block. */
extern const uint8_t deep_zigzag[DCTSIZE2];

/* Turns the 8x8 samples at `samples` into quantised coefficients, in the order of a scan. */
void deep_transform(const uint16_t *samples, size_t pitch, const UINT16 *quantizer, int16_t *block);

/* What a scan carries from block to block. All zero at its start and after a restart. */
typedef struct block_state {
    int dc[4];
    int empty_blocks; /* T.81's EOBRUN. */
    int table;        /* The Huffman table that codes that run. */
    int held_count;   /* The number of correction bits in `held`, which follow the run. */
    uint8_t held[1024];
} block_state;

void deep_code_block(coder *out, block_state *state, const jpeg_scan_info *scan,
                     const jpeg_component_info *component, const int16_t *block);

/* Codes the run of empty blocks that is pending. */
void deep_end_run(coder *out, block_state *state);

#endif
