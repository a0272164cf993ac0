/* The descriptors of the encoder, and what its kernels hand to each other. */
#ifndef ODCT_KERNELS_CODING_H
#define ODCT_KERNELS_CODING_H

#include "kernels/pixels.h"
#include "kernels/planes.h"
#include "kernels/quality.h"

/* An image's quantised blocks. They are numbered by component, and within one in the order of an
 * interleaved scan.
 *
 * A block's head has its DC term in the upper 16 bits, then the count of its non-zero AC terms
 * before zigzag index 32, then the count of all. Each of those is a 16-bit token: the value, and
 * below it the low 5 bits of the index. Blocks lie in shelves, where four tokens of each make a
 * row. So neighbouring work-items read neighbouring words, and most rows are never touched. */
typedef struct odct_quantized {
    odct_offset heads, shelves;
    odct_offset assembly; /* The odct_assembly of the file that the blocks go into. */
    uint32_t components;
    /* Byte `c` counts an MCU's blocks of components 0 to `c`, or all of them past the last
     * component. */
    uint32_t slot_ends;
    uint32_t mcus_wide, mcus;
    /* The codebooks of all scans, which the kernel that makes the blocks has to zero. */
    odct_offset counts;
    uint32_t count_words;
} odct_quantized;

enum { ODCT_SHELF_BLOCKS = 32, ODCT_TOKEN_BYTES = 128 /* The room for one block's tokens. */ };

/* In local memory, a block has its tokens and its samples. The spare bytes after those 64 spread
 * the blocks over the banks. */
enum { ODCT_SAMPLE_BYTES = 80, ODCT_FORWARD_LOCAL_BYTES = ODCT_TOKEN_BYTES + ODCT_SAMPLE_BYTES };

typedef struct odct_forward {
    odct_surface from; /* All of this surface's steps are positive. */
    int64_t end;       /* The end of the bytes that may be read. */
    odct_quantized to;
    uint32_t width, height;
    /* Only the first component has more than one block in an MCU. These are the logarithms of its
     * sampling factors, and its size without the dummy blocks. */
    uint32_t h_shift, v_shift, blocks_wide, blocks_high;
    uint32_t tile_mcus; /* MCUs in a tile. They have no more blocks than a group has work-items. */
    int32_t matrix[3][4]; /* Gives a component, times 65536, from three channels and 1. */
    odct_offset factors;  /* uint16_t[components][64], row by row */
} odct_forward;

/* Describes how the decoder's blocks become one component of an odct_quantized. */
typedef struct odct_tokenizing {
    odct_turned_blocks from;
    odct_quantized to;
    uint32_t h, v;        /* The component's blocks in an MCU, across and down. */
    uint32_t first_block; /* The number of its first block among those of all components. */
} odct_tokenizing;

/* A codebook has a word for each AC symbol, and then for each DC symbol. At first that is its
 * count, and later ODCT_CODE(), which leaves room for the extra bits. */
enum { ODCT_FIRST_DC_SYMBOL = 256, ODCT_CODEBOOK_WORDS = 272 };
#define ODCT_CODE(symbol, bits, length) ((bits) << (symbol) % 16 << 5 | ((length) + (symbol) % 16))

/* Room for a DHT segment with one table. */
enum { ODCT_DHT_ROOM = 288 };

/* The depot: what the encoded files of a chunk share, which is their room and the standard
 * codebooks. */
typedef struct odct_depot {
    odct_offset files; /* The files lie here, one after another in no particular order. */
    uint32_t used;     /* The bytes of `files` that are taken so far. */
    uint32_t standard_codebooks[2][ODCT_CODEBOOK_WORDS];
} odct_depot;

/* A receipt tells the host where an encoded file lies among those of its chunk. A size of 0 means
 * that the file did not fit its room. */
typedef struct odct_receipt {
    uint32_t start, size;
    uint32_t quality; /* The quality that an odct_search chose, if there was one. */
} odct_receipt;

/* A strip: the coded bits of one tile of a scan. A file's strips are listed in the order of the
 * file. */
typedef struct odct_strip {
    uint32_t bits;
    uint32_t first_word;  /* An index into the file's `words`. The first bit is the highest. */
    uint32_t opener;      /* The first strip of its restart interval. */
    uint16_t marker_size; /* The bytes of the restart marker or scan headers before the strip. */
    uint16_t closes;      /* Whether this is the last strip of its restart interval. */
    uint16_t ones[8]; /* Entry i: how often eight 1 bits end after 8 n + i of the strip's bits. */

    uint32_t bits_before; /* The bits of all earlier strips, without padding, modulo 2^32. */
    uint32_t carry;       /* A 1 bit, then the earlier strips' bits of its first byte. */
    /* Where in the file the strip's marker starts. A strip writes the bytes that end in it. */
    uint32_t start;
    /* The sums in a note (see tally.cl), taken over all of the strip's blocks. */
    uint32_t band_total;
} odct_strip;

/* A strip takes a multiple of this many words, with at least 7 bits to spare. */
enum { ODCT_STRIP_WORDS = 4 };

typedef struct odct_assembly {
    odct_offset flags, depot, receipt;
    odct_offset strips, words;
    uint32_t strip_count;
    uint32_t word_room, words_used;
    uint32_t header_size, trailer_size; /* These bytes are left free for the host to fill. */
    uint32_t room;                      /* The most bytes that the whole file may take. */
} odct_assembly;

/* The search for the highest quality at which a file fits. */
typedef struct odct_search {
    odct_bisection bisection;
    uint32_t max_bytes;
    odct_offset assembly;
    odct_offset factors; /* The quantisers of the odct_forward, which each trial rewrites. */
    uint32_t components;
    uint32_t has_chroma; /* All components but the first take the table of slot 1. */
} odct_search;

enum { ODCT_SCAN_HEADER_ROOM = 24 }; /* Bytes for the DRI and SOS segments. */

typedef struct odct_coding {
    odct_quantized from;
    /* An AC scan has one component, and other scans have all. These are its first slot and its
     * blocks in an MCU of `from`, and its width without the dummy blocks. */
    uint32_t first_slot, h, v, blocks_wide;
    uint32_t first, last;    /* The band of zigzag indices. */
    uint32_t refines, shift; /* Whether Ah is not 0, and Al. */
    /* The MCUs of this scan and of a restart interval. Without restarts, they are equal. */
    uint32_t mcus, interval;
    uint32_t tile_mcus; /* MCUs in a tile. They have no more blocks than a group has work-items. */
    /* Tiles in a restart interval. No tile reaches into the next interval. */
    uint32_t interval_tiles;
    uint32_t first_strip;    /* The number of the strip that tile 0 makes. */
    odct_offset codebooks;   /* If there are two, the second is for components 1 and 2. */
    uint32_t codebook_count; /* 0 to 2 */
    odct_offset notes, runs; /* For an AC scan: a uint32_t and a uint16_t for each block. */
    /* The DHT segments that the kernels make: where they go, their number, which may be 0, and the
     * Tc and Th of each. */
    odct_offset tables;
    uint32_t table_count;
    uint8_t table_ids[4];
    uint32_t header_size;
    uint8_t header[ODCT_SCAN_HEADER_ROOM];
} odct_coding;

#endif
