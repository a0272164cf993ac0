/* The descriptors of Huffman decoding. */
#ifndef ODCT_KERNELS_SCANS_H
#define ODCT_KERNELS_SCANS_H

#include "kernels/arena.h"

/* A lookup table is indexed by this many bits, and has a tail for the longest codes. */
#define ODCT_LOOKUP_ENTRIES(bits) ((bits) == 10 ? 1536 : 512)

/* A reader may run this many bytes past a stream: one block of the longest codes. */
enum { ODCT_STREAM_SLACK = 320 };

/* The walks keep at most this many lookup tables in local memory. */
enum { ODCT_MAX_TABLES = 8 };

enum { ODCT_DC_CODE, ODCT_AC_CODE, ODCT_BAND_CODE /* An AC code in a progressive scan. */ };

/* A Huffman table. Codes are thought of as padded with zeros to 16 bits. */
typedef struct odct_code {
    uint32_t limit[16]; /* The first such value whose code is longer than i + 1 bits. */
    int32_t base[16];   /* Added to a code of i + 1 bits, gives its place in `symbols`. */
    uint32_t kind;
    uint8_t symbols[256]; /* Only as many are filled in as the table has. */
} odct_code;

/* A lookup table, and what it is built from. */
typedef struct odct_lookup {
    odct_offset code;      /* The odct_code. */
    odct_offset next_code; /* The AC code of further symbols that an entry passes too, or 0. */
    odct_offset entries;   /* uint16_t[ODCT_LOOKUP_ENTRIES] */
} odct_lookup;

/* A set of lookup tables serves the blocks that share a DC and an AC code. In a sequential scan it
 * has these, of which the last is left out if there are many sets. */
enum { ODCT_DC_MULTI_SYMBOL, ODCT_AC_SYMBOLS, ODCT_AC_MULTI_SYMBOL, ODCT_FULL_SET };

/* Bytes in a tile, which starts at a multiple of 16 in the arena. */
enum { ODCT_UNSTUFF_TILE = 16384 };

/* The bits of `markers` in odct_stream. A sound scan has ODCT_WELL_CLOSED alone. */
enum { ODCT_WELL_CLOSED = 1, ODCT_OUT_OF_PLACE = 2 };

/* One scan. The kernels turn its coded bytes into a stream: its bits without stuffed bytes and
 * markers, in words whose first bit is the highest. */
typedef struct odct_stream {
    odct_offset flags;
    odct_offset coded;
    uint32_t coded_size;
    /* Whether the scan must end with EOI. Otherwise it ends with the last of its bytes. */
    uint32_t ends_image;
    odct_offset tallies; /* uint32_t[tiles][2]: the bytes kept, and the markers. */
    odct_offset words;
    odct_offset starts; /* uint32_t[intervals + 1]: the first bit of each restart interval. */
    uint32_t intervals, interval_blocks, blocks;
    uint32_t slots; /* Blocks in an MCU. */
    /* These two have two bits for each slot: its component, and its set of lookup tables. */
    uint32_t component_of_slot;
    uint32_t set_of_slot;
    /* odct_lookup[], and their entries: `set_size` for each set. In a sequential scan, a table of
     * single DC symbols for each set follows. */
    odct_offset lookups, entries;
    uint32_t sets, set_size;
    uint32_t markers; /* Zero, until the kernels set what they find. */
} odct_stream;

/* A sequential stream is cut into pieces, at each multiple of `piece_bits` and at each interval. A
 * work-item walks a piece, and a work-group a run of consecutive pieces. */
typedef struct odct_sequential {
    odct_stream stream;
    uint32_t period; /* After this many slots the sets repeat; the bits tell no more than that. */
    uint32_t piece_bits, lead_bits;
    uint32_t patience;        /* Bits that odct_settle may walk in order before it gives up. */
    uint32_t piece_count;     /* Set by odct_cut. Zero if the markers are wrong. */
    odct_offset first_pieces; /* uint32_t[intervals + 1] */
    uint32_t run_pieces;      /* Pieces in a run: a few less than a work-group has work-items. */
    /* Bitmaps of where blocks start, for walks from the guessed entry and from a corrected one. The
     * pieces take turns in them, 16 bytes at a time, so that neighbours store together. */
    odct_offset guessed_marks, marks;
    uint32_t mark_step; /* The distance from one 16 bytes of a piece's marks to the next. */
    odct_offset walks;  /* odct_walk[piece_count] */
    odct_offset bases;  /* odct_base[piece_count] */
    odct_offset runs;   /* odct_run per work-group */
    odct_offset index;  /* odct_block_start[blocks] */
} odct_sequential;

/* What walking a piece found. A state is the bits past the piece's edge (5 bits), the zigzag index
 * (6) and the slot (4). */
typedef struct odct_walk {
    uint16_t entry, guessed_entry;
    uint32_t outcome, guessed_outcome; /* The exit, a bit for a flaw, and the blocks that start. */
    uint32_t blocks_before;            /* The blocks that start in earlier pieces of the run. */
    uint16_t dc_before[4];             /* Sums of DC differences in the run, modulo 2^16. */
} odct_walk;

typedef struct odct_run {
    uint16_t first_exit, exit; /* The run's exit state as first found, and after mending. */
    uint32_t blocks, blocks_before;
    uint16_t dc[4];
} odct_run;

/* What the blocks that start in a piece are relative to. */
typedef struct odct_base {
    uint32_t bit;
    uint16_t dc[4];
} odct_base;

typedef struct odct_block_start {
    uint32_t piece;
    uint16_t bit; /* Where the block's first AC code starts, relative to the piece's odct_base. */
    uint16_t dc;
} odct_block_start;

typedef struct odct_pause {
    uint32_t bit, end_run, stopped;
    int32_t dc[4];
} odct_pause;

/* The most work-items that trace a progressive scan. Each takes one block of a round. */
enum { ODCT_MAX_ROUND_BLOCKS = 32 };

/* A progressive scan. One work-group traces it, a stretch of blocks per launch. */
typedef struct odct_progressive {
    odct_stream stream;
    uint32_t first, last, shift, refines; /* Ss, Se, Al, and whether Ah is not 0. */
    uint32_t stretch_blocks;
    /* The launches before its first stretch, one for each earlier traced AC scan of the component.
     */
    uint32_t delay;
    odct_offset masks; /* uint64_t[blocks]: which terms those scans made non-zero. */
    /* For each block: an AC scan's first bit in 32 bits, or a first DC scan's term in 16. */
    odct_offset index;
    uint32_t has_masks;    /* Whether an earlier scan has set `masks`. */
    odct_offset next_pass; /* The component's next scan for odct_first_passes, or 0. */
    odct_pause paused;
} odct_progressive;

#define ODCT_IN_END_RUN 0x80000000u /* In an index: the block is inside a run of ended bands. */

/* Where a component's blocks are in a scan. */
typedef struct odct_membership {
    odct_offset scan; /* odct_sequential or odct_progressive */
    uint32_t h, v, mcus_wide, first_slot;
} odct_membership;

#endif
