/* Seeded cases for the encoder: a source, settings, and the file that they must give. */
#ifndef ODCT_DIAGNOSTICS_ENCODE_CASE_H
#define ODCT_DIAGNOSTICS_ENCODE_CASE_H

#include <stdbool.h>

#include "octodct_cl.h"
#include "reference_encode.h"

typedef enum case_source { CASE_HOST_PIXELS, CASE_BUFFER_PIXELS, CASE_JPEG } case_source;

/* It points into itself, so it must not be moved. */
typedef struct encode_case {
    image_spec spec;      /* For a source of pixels, only the seed, size and content count. */
    odct_options options; /* For a JPEG source. */
    case_source from;
    odct_format format; /* This and the next two are for a source of pixels. */
    size_t padding;     /* Bytes between rows. */
    size_t offset;      /* Bytes before the first row. */
    bool to_caller;     /* The file goes to memory of just its size. */
    odct_encoding encoding;
    uint16_t quantizers[4][64];
    uint8_t metadata[200];

    image_file source; /* The rest is set by encode_case_prepare(). */
    odct_pixels pixels;
    image_file expected;
    odct_request request;
} encode_case;

/* An RGB photo in host memory, with the default settings. */
void encode_case_plain(encode_case *one, uint64_t seed, uint32_t width, uint32_t height);

/* Draws every field, with sides from 1 to `max_side`. Any may then be overwritten. */
void encode_case_draw(encode_case *one, uint64_t seed, uint32_t max_side);

/* Paints the source unless it is there, and makes the request and the expected file. `queue` is
 * for CASE_BUFFER_PIXELS. Returns false without memory. The case needs clearing anyway. */
bool encode_case_prepare(encode_case *one, cl_command_queue queue);

void encode_case_clear(encode_case *one);

/* Whether the result is not the expected file, by this route. ODCT_ROUTE_AUTO allows any. */
difference encode_case_check(const encode_case *one, const odct_result *result, odct_route route);

/* Prepares the cases, encodes them in one batch, checks and clears them. Gives the first problem.
 */
difference encode_cases_run(odct_decoder *decoder, encode_case *cases, size_t count,
                            odct_route route);

/* The same for `count` drawn cases, from `seed` on, in as many batches as it takes. */
difference encode_cases_run_drawn(odct_decoder *decoder, uint64_t seed, size_t count,
                                  uint32_t max_side, odct_route route);

#endif
