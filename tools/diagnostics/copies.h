/* Private copies of a benchmark's files. Each place in a batch reads its own, or a few files would
 * never leave the processor's caches. */
#ifndef ODCT_DIAGNOSTICS_COPIES_H
#define ODCT_DIAGNOSTICS_COPIES_H

#include "octodct_cl.h"
#include "workload.h"

typedef struct copy {
    size_t file;
    uint8_t *data;          /* The file's bytes, unless the plan has FROM_FILES. */
    char *path;             /* With FROM_FILES, a file under $TMPDIR. */
    uint32_t width, height; /* The size of the image that a crop is cut from. */
    odct_pixels pixels;     /* The source, if the plan starts from pixels. */
} copy;

typedef struct copy_set {
    copy *copies;
    size_t count;
    origin from;
    char *folder;
    cl_mem buffer; /* For FROM_DEVICE_PIXELS. */
} copy_set;

/* `count` copies of the plan's files, taken in turn. */
copy_set copies_create(odct_decoder *decoder, const workload_plan *plan, size_t count);

void copies_destroy(copy_set *set);

#endif
