/* An output: a plan, and the place for what it makes. An image can have several. */
#ifndef ODCT_PLAN_OUTPUT_H
#define ODCT_PLAN_OUTPUT_H

#include "plan/plan.h"

/* Pinned outputs are aligned and padded to this, so that neighbours download as one. */
enum { ODCT_OUTPUT_ALIGNMENT = 64 };

typedef struct odct_place {
    uint8_t *bytes;         /* Host memory, */
    bool pinned;            /* which the device can write directly, and which has no pitch. */
    struct _cl_mem *buffer; /* NOLINT: OpenCL's name. Or else a buffer of the application's, */
    size_t offset;          /* and where in it the image starts. */
    size_t pitch;           /* 0: rows have no gaps. */
} odct_place;

/* An encoded file, where the executor that made it has put it. */
typedef struct odct_file {
    uint8_t *bytes;
    size_t size;
    void *loan; /* What stands for the lent memory that holds it. NULL: it is from malloc(). */
    uint32_t quality; /* That `max_bytes` has chosen, or 0. */
} odct_file;

typedef struct odct_output {
    odct_plan plan;
    odct_place place;
    odct_file *file; /* If the plan encodes, the executor fills this and ignores the place. */
    struct odct_output *next; /* Of the same image. */
} odct_output;

#endif
