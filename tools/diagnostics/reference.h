/* The oracle: what a decode must give, worked out through libjpeg-turbo's ordinary API and plain
 * loops. Only the resampling of a resize is shared with the library. */
#ifndef ODCT_DIAGNOSTICS_REFERENCE_H
#define ODCT_DIAGNOSTICS_REFERENCE_H

#include <stdbool.h>

#include "octodct.h"

typedef struct reference_image {
    /* Whatever libjpeg-turbo refuses, or warns about under `strict`, is ODCT_ERR_CORRUPT. */
    odct_status status;
    odct_shape shape;
    uint32_t precision;   /* The file's precision. 0: 8. */
    uint32_t orientation; /* What a viewer must still apply to the pixels. */
    uint8_t *pixels;      /* From malloc(), with no gaps between rows. NULL after a failure. */
    char message[256];    /* The first warning or the error, or "". */
} reference_image;

/* `options` may be NULL. The caller frees `pixels`. No limits apply, so do not pass a file that the
 * library has refused with ODCT_ERR_LIMIT. */
reference_image reference_decode(const void *data, size_t size, const odct_options *options);

/* False if the file is 12-bit or lossless and this libjpeg-turbo is too old for it. That
 * reference_decode() refuses such a file says nothing about it. */
bool reference_can_read(const void *data, size_t size);

#define REFERENCE_TOO_OLD "cannot be compared: that takes a build with libjpeg-turbo 3.1 or later"

/* Mixes an image into `hash`, which starts as 0, to compare it with a recorded result. It depends
 * on the values of the samples and not on the order of their bytes. */
uint64_t reference_hash(uint64_t hash, const odct_shape *shape, const uint8_t *pixels,
                        size_t pitch);

typedef struct difference {
    int found;
    char text[1024]; /* The two outcomes, the two shapes, or the first differing sample. Or "". */
} difference;

/* Compares a result with the reference. They agree if both failed, or if status, shape and every
 * sample are equal. The samples are read from `pixels`, whose rows are `pitch` bytes apart (0: no
 * gaps), so that an image read back from a device can be compared too. */
difference reference_compare(const reference_image *expected, const odct_result *result,
                             const uint8_t *pixels, size_t pitch);

/* reference_decode() and reference_compare() in one, for the image at `result->pixels`. */
difference reference_check(const odct_request *request, const odct_result *result);

#endif
