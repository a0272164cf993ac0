/* The arena: the one buffer in which all data of a chunk of images lies. The host writes
 * descriptors into it, which the other headers of this folder define. Each work-group of a kernel
 * takes one tile from a list, and the tile leads it to a descriptor. */
#ifndef ODCT_KERNELS_ARENA_H
#define ODCT_KERNELS_ARENA_H

#ifdef __OPENCL_VERSION__
typedef uchar uint8_t;
typedef ushort uint16_t;
typedef int int32_t;
typedef uint uint32_t;
typedef long int64_t;
typedef ulong uint64_t;
#define ODCT_GLOBAL global
#define ODCT_LOCAL local
#else
#include <stdint.h>
#define ODCT_GLOBAL /* On the host, pointers have no address space. */
#define ODCT_LOCAL
#endif

typedef uint32_t odct_offset; /* A byte offset into the arena. */

typedef struct odct_tile {
    odct_offset descriptor;
    uint32_t number; /* Which tile of the descriptor's work this is. */
} odct_tile;

/* Why an image must be decoded again by another route. Each has a word of its own, because a
 * kernel may only read what earlier launches wrote: its work-items must all take one decision. */
typedef struct odct_flags {
    uint32_t unsettled;    /* The scan did not synchronise within the bounded effort. */
    uint32_t irregular;    /* A bad code, run or marker, or too few or many bits. */
    uint32_t out_of_range; /* The IDCT left the range in which it is exact. */
    uint32_t consumed; /* Not a flag: the size of a sequential scan in bytes, through its EOI. */
} odct_flags;

#endif
