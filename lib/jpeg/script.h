/* The scans of a Huffman-coded file, with the tables that each one uses. */
#ifndef ODCT_JPEG_SCRIPT_H
#define ODCT_JPEG_SCRIPT_H

#include "jpeg/frame.h"

enum { ODCT_MAX_MCU_BLOCKS = 10 };

typedef struct odct_scan {
    /* Through the next marker. For a sequential scan, whose end is found only while it is copied,
     * through the end of the file. */
    odct_bytes coded;
    uint32_t components, component[ODCT_MAX_COMPONENTS];
    /* As in a DHT segment: 16 counts, then the symbols. Those that the scan uses are valid. */
    const uint8_t *dc_table[ODCT_MAX_COMPONENTS], *ac_table[ODCT_MAX_COMPONENTS];
    uint32_t first, last;     /* The band of zigzag indices: Ss and Se. */
    uint32_t shift;           /* Al. */
    bool refines;             /* Ah is not 0. */
    uint32_t slots;           /* Blocks in an MCU. */
    uint32_t blocks;          /* In the scan. */
    uint32_t interval_blocks; /* In each restart interval but the last. */
    uint32_t intervals;
} odct_scan;

typedef struct odct_script {
    odct_scan *scans;
    uint32_t count;
    const uint8_t *quantizer[ODCT_MAX_COMPONENTS]; /* As in a DQT segment, from its Pq byte on. */
    uint8_t *standard_tables;                      /* Only if the file leaves them out. */
} odct_script;

/* Lists the scans of a file that is progressive or has one scan, and whose header libjpeg-turbo
 * read without a warning. Returns false, with an empty script, for anything that libjpeg-turbo
 * might warn about, refuse or smooth, and without memory. */
bool odct_script_read(odct_bytes file, const odct_frame *frame, odct_script *script);

/* Leaves the script empty. */
void odct_script_clear(odct_script *script);

/* The number of symbols in a Huffman table that is given as in odct_scan. */
size_t odct_symbol_count(const uint8_t *table);

/* A component's quantiser, row by row. */
void odct_script_quantizer(const odct_script *script, uint32_t component, uint16_t factors[64]);

/* The component of each block in an MCU of the scan, as an index into `scan->component`. */
void odct_scan_slots(const odct_frame *frame, const odct_scan *scan,
                     uint32_t member[ODCT_MAX_MCU_BLOCKS]);

#endif
