/* Requests for files on disk, and checks of single results of a batch. */
#ifndef ODCT_TESTS_RESULTS_H
#define ODCT_TESTS_RESULTS_H

#include "tests/support/scratch.h"
#include "tests/support/trial.h"

/* The route of a baseline file on a decoder of this way. */
odct_route route_of(way how);

/* The trial of a baseline photo. `options` may be NULL. */
trial photo_trial(uint64_t seed, uint32_t width, uint32_t height, const odct_options *options);

/* Writes a file in the scratch folder, and extends it with zeros to at least `size` bytes. */
path store_file(const char *name, image_file file, uint64_t size);

odct_request request_for_path(const char *name);
odct_request request_for_part(int descriptor, uint64_t position, size_t size);

odct_batch *submit_all(odct_decoder *decoder, const odct_request *requests, size_t count);

/* Expects this status and image by this route. `pixels` is NULL for those of the result. */
void expect_image(odct_batch *batch, size_t index, const reference_image *expected,
                  const uint8_t *pixels, odct_route route);

/* Expects this failure and error number, with `words` in the message. */
void expect_failure(odct_batch *batch, size_t index, odct_status status, int error_number,
                    const char *words);

#endif
