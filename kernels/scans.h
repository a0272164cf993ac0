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

enum { ODCT_DC_CODE, ODCT_AC_CODE, ODCT_BAND_CODE /* AC, in a progressive scan. */ };

/* A Huffman table. Codes are thought of as padded with zeros to 16 bits. */
typedef struct odct_code {
    uint32_t limit[16]; /* The first such value whose code is longer than i + 1 bits. */
    int32_t base[16];   /* Added to a code of i + 1 bits, gives its place in `symbols`. */
    uint32_t kind;
    uint8_t symbols[256]; /* Those that the table does not have are left off. */
} odct_code;

/* A lookup table, and what it is built from. */
typedef struct odct_lookup {
    odct_offset code;      /* 0: the scan uses another's tables. */
    odct_offset next_code; /* The AC code of further symbols that an entry passes too, or 0. */
    odct_offset entries;   /* uint16_t[ODCT_LOOKUP_ENTRIES] */
} odct_lookup;

/* A set of lookup tables serves the blocks that share a DC and an AC code. In a sequential scan it
 * has these, of which the last is left out if there are many sets. */
enum { ODCT_DC_MULTI_SYMBOL, ODCT_AC_SYMBOLS, ODCT_AC_MULTI_SYMBOL, ODCT_FULL_SET };

enum { ODCT_UNSTUFF_TILE = 16384 }; /* Bytes, from a multiple of 16 in the arena. */

/* What the markers of a scan are like. Only the first of these, alone, is right. */
enum { ODCT_WELL_CLOSED = 1, ODCT_OUT_OF_PLACE = 2 };

/* One scan. The kernels turn its coded bytes into a stream: its bits without stuffed bytes and
 * markers, in words whose first bit is the highest. */
typedef struct odct_stream {
    odct_offset flags;
    odct_offset coded;
    uint32_t coded_size;
    uint32_t ends_image; /* It must end with EOI. Any other ends with the last of its bytes. */
    odct_offset tallies; /* uint32_t[tiles][2]: the bytes kept, and the markers. */
    odct_offset words;
    odct_offset starts; /* uint32_t[intervals + 1]: the first bit of each restart interval. */
    uint32_t intervals, interval_blocks, blocks;
    uint32_t slots;             /* Blocks in an MCU. */
    uint32_t component_of_slot; /* Two bits each, like the next. */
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
    uint32_t run_pieces;      /* A few less than a work-group has items. */
    /* Bitmaps of where blocks start, for walks from the guessed entry and from a corrected one. The
     * pieces take turns in them, 16 bytes at a time, so that neighbours store together. */
    odct_offset guessed_marks, marks;
    uint32_t mark_step; /* From a piece's 16 bytes to its next. */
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
    uint32_t blocks_before;            /* In the run. */
    uint16_t dc_before[4];             /* Sums of DC differences in the run, modulo 2^16. */
} odct_walk;

typedef struct odct_run {
    uint16_t first_exit, exit; /* As first found, and as mended. */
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
    uint16_t bit; /* Of its first AC code. */
    uint16_t dc;
} odct_block_start;

typedef struct odct_pause {
    uint32_t bit, end_run, stopped;
    int32_t dc[4];
} odct_pause;

/* A progressive scan. One work-item walks it, a stretch of blocks per launch. */
typedef struct odct_progressive {
    odct_stream stream;
    uint32_t first, last, shift, refines; /* Ss, Se, Al, and whether Ah is not 0. */
    uint32_t stretch_blocks;
    uint32_t delay;    /* Launches before its first stretch: the component's earlier AC scans. */
    odct_offset masks; /* uint64_t[blocks]: which terms those scans made non-zero. */
    odct_offset index; /* uint32_t[blocks]: a DC scan's term, or an AC scan's first bit. */
    odct_pause paused;
} odct_progressive;

#define ODCT_IN_END_RUN 0x80000000u /* In an index: the block is inside a run of ended bands. */

/* Where a component's blocks are in a scan. */
typedef struct odct_membership {
    odct_offset scan; /* odct_sequential or odct_progressive */
    uint32_t h, v, mcus_wide, first_slot;
} odct_membership;

#endif
