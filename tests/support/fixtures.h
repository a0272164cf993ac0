/* What most suites need: shared decoders, files, filled memory and assertions. Every function fails
 * the current test instead of returning an error. */
#ifndef ODCT_TESTS_FIXTURES_H
#define ODCT_TESTS_FIXTURES_H

#include "internal.h"
#include "tools/diagnostics/generate.h"
#include "tools/diagnostics/reference.h"
#include "util/numbers.h"

#include <check.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Outputs start as this byte, so that a missing or stray store shows. */
enum { FILL = 0xA5 };

#define ADD_TEST_FOR_EACH(tests, test, array)                                                      \
    tcase_add_loop_test(tests, test, 0, (int)ODCT_COUNT(array))

/* A literal and its length, as two arguments. */
#define BYTES(text) text, sizeof(text) - 1

/* For a call that was given `&error`. */
#define EXPECT_OK(call) ck_assert_msg((call) == ODCT_OK, "%s: %.1500s", #call, error.message)

#define EXPECT_CL(call) ck_assert_int_eq(call, CL_SUCCESS)

#define EXPECT_TEXT(text, part)                                                                    \
    ck_assert_msg(strstr(text, part), "\"%.1500s\" does not say \"%s\"", text, part)

/* The ways to decode. */
typedef enum way { WAY_FUSED, WAY_TWO_PASS, WAY_HYBRID, WAY_HOST, WAY_COUNT } way;

odct_decoder_params params_for(way how);

odct_decoder *new_decoder(const odct_decoder_params *params);

/* It lives until release_shared_decoders(). */
odct_decoder *shared_decoder(way how);

void release_shared_decoders(void);

cl_command_queue queue_of(odct_decoder *decoder);
cl_context context_of(odct_decoder *decoder);
odct_device_info device_of(odct_decoder *decoder);

/* From malloc(), and set to FILL. */
void *filled_memory(size_t size);

cl_mem filled_buffer(odct_decoder *decoder, size_t size);

/* A copy of the whole buffer, from malloc(). */
uint8_t *read_buffer(odct_decoder *decoder, cl_mem buffer);

/* Names the first byte that differs. */
void expect_bytes(const void *actual, const void *expected, size_t size, const char *what);

void expect_filled(const void *memory, size_t size, const char *what);

image_file make_jpeg(const image_spec *spec);

/* The file of photo_spec(). */
image_file make_photo(uint32_t width, uint32_t height);

odct_request request_for(image_file file, const odct_options *options);

/* Decodes into host memory, and expects libjpeg-turbo's status and pixels by this route, for this
 * reason. The result comes back without its pixels. */
odct_result expect_decode(odct_decoder *decoder, image_file file, const odct_options *options,
                          odct_route route, const char *reason);

/* Expects a failure with this status, whose message has `words` in it. */
void expect_refusal(odct_decoder *decoder, const odct_request *request, odct_status status,
                    const char *words);

/* The same, from both probing and decoding. */
void expect_bad_header(image_file file, const odct_options *options, odct_status status,
                       const char *words);

#endif
