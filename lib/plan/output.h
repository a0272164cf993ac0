/* An output: a plan, and the place for what it makes. An image can have several. */
#ifndef ODCT_PLAN_OUTPUT_H
#define ODCT_PLAN_OUTPUT_H

#include "plan/plan.h"

/* Pinned outputs are aligned and padded to this, so that neighbours download as one. */
enum { ODCT_OUTPUT_ALIGNMENT = 64 };

typedef struct odct_place {
    uint8_t *bytes;         /* The destination, if it is host memory. */
    bool pinned;            /* The device can write `bytes` directly, and they have no pitch. */
    struct _cl_mem *buffer; /* NOLINT: OpenCL's name. The destination, if it is a cl_mem. */
    size_t offset;          /* Where in `buffer` the image starts. */
    size_t pitch;           /* 0: rows have no gaps. */
} odct_place;

/* An encoded file, where the executor that made it has put it. */
typedef struct odct_file {
    uint8_t *bytes;
    size_t size;
    void *loan;       /* The lent block that holds the bytes, or NULL if they are from malloc(). */
    uint32_t quality; /* The quality that `max_bytes` has chosen, or 0. */
} odct_file;

typedef struct odct_output {
    odct_place place;
    odct_file *file; /* If the plan encodes, the executor fills this and ignores the place. */
    struct odct_output *next; /* The next output of the same image. */
    odct_plan plan;           /* It comes last, since its own end is seldom used. */
} odct_output;

/* Whether kernels can write its file. If it has one that they cannot, the host compresses their
 * pixels. */
static inline bool odct_kernels_encode(const odct_output *output)
{
    return output->file && (!output->plan.png || output->plan.png->level <= ODCT_FAST_PNG_LEVEL);
}

#endif
