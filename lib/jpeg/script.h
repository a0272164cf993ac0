/* A script: the list of a Huffman-coded file's scans, with the tables that each one uses. */
#ifndef ODCT_JPEG_SCRIPT_H
#define ODCT_JPEG_SCRIPT_H

#include "jpeg/header.h"

typedef struct odct_scan {
    /* Through the next marker. The host does not look for the end of a sequential scan, so that
     * goes on to the end of the file, or as far as its blocks could need. */
    odct_bytes coded;
    uint32_t components, component[ODCT_MAX_COMPONENTS];
    /* The tables have the form of those in odct_tables. Those that the scan does not use are
     * NULL. */
    const uint8_t *dc_table[ODCT_MAX_COMPONENTS], *ac_table[ODCT_MAX_COMPONENTS];
    uint32_t first,
        last;        /* The band of zigzag indices: Ss and Se. Lossless: the predictor, and 0. */
    uint32_t shift;  /* Al. */
    bool refines;    /* Ah is not 0. */
    uint32_t slots;  /* Blocks in an MCU. */
    uint32_t blocks; /* Blocks in the scan. */
    uint32_t row_blocks;      /* Blocks in a row of MCUs. */
    uint32_t interval_blocks; /* Blocks in each restart interval but the last. */
    uint32_t intervals;
} odct_scan;

/* A script may point into itself, so it must not be copied. */
typedef struct odct_script {
    odct_scan *scans;
    uint32_t count;
    /* Each component's quantiser, in the form of odct_tables. NULL if the file is lossless. */
    const uint8_t *quantizer[ODCT_MAX_COMPONENTS];
    const uint8_t *end; /* After several scans: the byte after EOI. */
    /* The warning that libjpeg-turbo would give about a harmless fault, or NULL. */
    const char *warning;
    odct_scan only; /* Holds the scan of a file that has just one, which saves an allocation. */
} odct_script;

/* Lists the scans of a file whose header was read without a warning. `script` is zero, or holds a
 * list that this replaces. Returns false, with an empty script, for anything else that
 * libjpeg-turbo might warn about, refuse or smooth, and without memory. */
bool odct_script_read(const odct_header *header, odct_script *script);

/* Leaves the script empty. */
void odct_script_clear(odct_script *script);

/* The component of each block in an MCU of the scan, as an index into `scan->component`. */
void odct_scan_slots(const odct_frame *frame, const odct_scan *scan,
                     uint32_t member[ODCT_MAX_MCU_BLOCKS]);

#endif
