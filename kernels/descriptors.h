/* The descriptors that the host writes and the kernels read.
 *
 * All data of a chunk of images lies in one buffer, the arena. An `odct_offset` is a place in it.
 * Each kernel runs once per chunk, and each of its work-groups takes one tile from a list. */
#ifndef ODCT_DESCRIPTORS_H
#define ODCT_DESCRIPTORS_H

#ifdef __OPENCL_VERSION__
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
#else
#include <stdint.h>
#endif

typedef uint32_t odct_offset;

typedef struct odct_tile {
    odct_offset descriptor; /* 0: nothing to do. */
    uint32_t number;        /* Which part of the described work. */
} odct_tile;

/* Why an image must be decoded again by another route. Each has a word of its own, because a
 * kernel may only read what earlier launches wrote: its work-items must all take one decision. */
typedef struct odct_flags {
    uint32_t unsettled;    /* The scan did not synchronise within the bounded effort. */
    uint32_t irregular;    /* A bad code, a run past the band's end, or too few or many bits. */
    uint32_t out_of_range; /* The IDCT left the range in which it is exact. */
} odct_flags;

/* ---- Huffman decoding ------------------------------------------------------------------------ */

/* A lookup table is indexed by this many bits, and has a tail for the longest codes. */
#define ODCT_LOOKUP_ENTRIES(bits) ((bits) == 10 ? 1536 : 512)

/* A reader may run this many bytes past a stream: one block of the longest codes. */
enum { ODCT_STREAM_SLACK = 320 };

/* The walks keep at most this many lookup tables in local memory. */
enum { ODCT_MAX_TABLES = 8 };

/* A table of leaps is an AC table whose entries pass several symbols at once. */
enum { ODCT_DC_TABLE, ODCT_AC_TABLE, ODCT_LEAP_TABLE, ODCT_TABLE_KINDS };

/* A Huffman table. Codes are thought of as padded with zeros to 16 bits. */
typedef struct odct_code {
    uint32_t limit[16]; /* The first such value whose code is longer than i + 1 bits. */
    int32_t base[16];   /* Added to a code of i + 1 bits, gives its place in `symbols`. */
    uint8_t symbols[256];
    uint32_t kind;
    odct_offset lookup; /* uint16_t[ODCT_LOOKUP_ENTRIES] */
} odct_code;

/* The bits of one scan, without stuffed bytes and restart markers. */
typedef struct odct_stream {
    odct_offset flags;
    odct_offset words;
    odct_offset starts; /* uint32_t[intervals + 1]: the first bit of each restart interval. */
    uint32_t intervals, interval_blocks, blocks;
    odct_offset codes, lookups; /* Arrays of `code_count` tables. */
    uint32_t code_count;
    uint32_t set_size; /* Sequential: a DC table, an AC table and maybe leaps. Progressive: one. */
    uint32_t slots;    /* Blocks in an MCU. */
    uint32_t component_of_slot; /* Two bits each, like the next. */
    uint32_t tables_of_slot;    /* The number of a set. */
} odct_stream;

/* A sequential scan is cut into pieces of `piece_bits`, anew in each restart interval. A work-item
 * walks a piece, and a work-group a run of consecutive pieces. */
typedef struct odct_sequential {
    odct_stream stream;
    uint32_t period; /* After this many slots the tables repeat; the bits tell no more than that. */
    uint32_t piece_bits, lead_bits;
    uint32_t piece_count;
    uint32_t run_pieces;      /* A few less than a work-group has items. */
    odct_offset first_pieces; /* uint32_t[intervals + 1] */
    odct_offset walks;        /* odct_walk[piece_count] */
    odct_offset bases;        /* odct_base[piece_count] */
    odct_offset runs;         /* odct_run per work-group */
    odct_offset index;        /* odct_block_start[blocks] */
} odct_sequential;

/* What walking a piece found. A state is the bits past the piece's edge (5 bits), the zigzag index
 * (6) and the slot (4). */
typedef struct odct_walk {
    uint16_t entry, guessed_entry;
    uint32_t outcome, guessed_outcome; /* The exit, and above it the blocks that start. */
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

/* A progressive scan. One work-item walks it, a slice of blocks per launch. */
typedef struct odct_progressive {
    odct_stream stream;
    uint32_t first, last, shift, refines; /* Ss, Se, Al, and whether Ah is not 0. */
    uint32_t slice_blocks;
    uint32_t delay;     /* Launches before its first slice: the component's earlier AC scans. */
    odct_offset masks;  /* uint64_t[blocks]: which terms those scans made non-zero. */
    odct_offset index;  /* uint32_t[blocks]: a DC scan's term, or an AC scan's first bit. */
    odct_offset paused; /* odct_pause */
} odct_progressive;

#define ODCT_IN_END_RUN 0x80000000u /* In an index: the block is inside a run of ended bands. */

typedef struct odct_pause {
    uint32_t bit, end_run, stopped;
    int32_t dc[4];
} odct_pause;

/* Where a component's blocks are in a scan. */
typedef struct odct_membership {
    odct_offset scan; /* odct_sequential or odct_progressive */
    uint32_t h, v, mcus_wide, first_slot;
} odct_membership;

/* ---- The IDCT -------------------------------------------------------------------------------- */

enum { ODCT_BLOCK_TILE = 512 };       /* Blocks. */
enum { ODCT_LOCAL_BLOCK_TERMS = 66 }; /* A block takes this many int16_t of local memory. */

/* The blocks of one component that the output needs.
 *
 * libjpeg-turbo transforms columns first, and the order changes the rounding. So blocks and
 * quantisers are kept transposed: our row pass is its column pass. */
typedef struct odct_plane {
    uint16_t quantizer[64];
    odct_offset flags;
    uint32_t component;
    uint32_t left, top, blocks_wide, blocks;
    /* odct_membership[source_count], or libjpeg-turbo's blocks, `source_count` to a row. */
    odct_offset source;
    uint32_t source_count;
    uint32_t fused;           /* Blocks go straight to `samples`, past the next two. */
    odct_offset coefficients; /* int16_t[blocks][8][8] */
    odct_offset halfway;      /* int16_t[blocks][8][size], between the passes. */
    odct_offset samples;      /* The blocks side by side. Aligned to 8 bytes for size 8. */
    uint32_t pitch;
    uint32_t size;      /* Samples a side from each block. */
    uint32_t residuals; /* Write int16_t without level shift. */
    uint32_t unused;    /* Keeps `quantizer` aligned to 16 bytes in an array. */
} odct_plane;

/* ---- Pixels ---------------------------------------------------------------------------------- */

/* Where pixels go. Negative steps flip the image, and a large channel step makes it planar. */
typedef struct odct_surface {
    int64_t origin, x_step, y_step, channel_step;
    uint32_t channels;
    uint32_t external; /* In the application's buffer instead of the arena. */
} odct_surface;

enum { ODCT_COPY, ODCT_FANCY_H2V1, ODCT_FANCY_H1V2, ODCT_FANCY_H2V2, ODCT_REPLICATE };

typedef struct odct_samples {
    odct_offset origin; /* Where sample (0, 0) would be, modulo 2^32. Aligned to 8, like `pitch`. */
    uint32_t pitch, width, height;
    uint32_t upsampling, x_ratio, y_ratio;
} odct_samples;

/* The steps of colour conversion, in their order. */
enum {
    ODCT_YCC_TO_RGB = 1,
    ODCT_INVERT = 2, /* With the above, YCCK to CMYK. */
    ODCT_CMYK_TO_RGB = 4,
    ODCT_RGB_TO_GRAY = 8,
    ODCT_SWAP_RED_BLUE = 16
};

/* Tiles start at a multiple of 8 pixels in the whole image. */
enum { ODCT_COLOR_TILE_WIDTH = 128, ODCT_COLOR_TILE_HEIGHT = 64 };

typedef struct odct_coloring {
    odct_surface to;
    odct_offset flags;
    uint32_t left, top, width, height; /* The part of the image to produce. */
    uint32_t tiles_wide;
    uint32_t conversion;
    uint32_t components;
    odct_samples from[4];
    /* If the first component is copied and the next two share a method, that one. Otherwise
     * ODCT_REPLICATE, which has no shortcut. */
    uint32_t usual_chroma;
    uint32_t unused;
} odct_coloring;

/* Pixels between two stages. Rows are aligned to 16 bytes. */
typedef struct odct_raster {
    odct_offset origin;
    uint32_t pitch, width, height;
    uint32_t pixel_size; /* 1, or 4 whether three or four channels are used. */
} odct_raster;

enum { ODCT_TRANSPOSE_TILE_BYTES = 128, ODCT_TRANSPOSE_TILE_ROWS = 64 };

typedef struct odct_transposition {
    odct_surface to;
    odct_raster from;
    odct_offset flags;
    uint32_t tiles_wide;
    uint32_t unused;
} odct_transposition;

enum { ODCT_RESAMPLE_TILE = 1024 }; /* Pixels produced. */
enum { ODCT_WEIGHT_BITS = 22 };

/* The inputs that make one output along an axis. */
typedef struct odct_span {
    uint32_t first, count;
} odct_span;

typedef struct odct_resampling {
    odct_surface to;
    odct_raster from;
    odct_offset flags;
    uint32_t vertical;
    uint32_t outputs;    /* Along the axis. */
    odct_offset spans;   /* odct_span[outputs] */
    odct_offset weights; /* int32_t[longest span][outputs] */
} odct_resampling;

#endif
