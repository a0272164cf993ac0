/* The fuzz targets, one for each kind of input that has a parser of ours. The sanitizers find stray
 * accesses, and the assertions what later stages rely on. */
#ifndef STRESS_FUZZ_TARGETS_H
#define STRESS_FUZZ_TARGETS_H

#undef NDEBUG
#include <assert.h>
#include <stdint.h>
#include <stdio.h>

#include <octodct.h>

/* Takes any bytes. */
typedef void fuzz_function(const uint8_t *data, size_t size);
fuzz_function fuzz_jpeg, fuzz_profile, fuzz_steps, fuzz_png, fuzz_pnm, fuzz_tar, fuzz_record,
    fuzz_tuning;

/* Writes a sound input for fuzzing to start from. */
typedef void seed_writer(FILE *stream, uint64_t seed);
seed_writer write_jpeg_seed, write_profile_seed, write_steps_seed, write_png_seed, write_pnm_seed,
    write_tar_seed, write_record_seed, write_tuning_seed;

typedef struct fuzz_target {
    const char *name; /* NULL ends the list. */
    fuzz_function *run;
    seed_writer *write_seed;
    uint32_t seed_count; /* This many seeds show all that the writer can do. */
} fuzz_target;

extern const fuzz_target fuzz_targets[];

/* The most pixels of an image that a target makes, so that time which grows with them is no fault.
 */
enum { FUZZ_MAX_PIXELS = 1 << 12 };

/* A decoder on the host route with that limit. It lasts as long as the process. */
odct_decoder *fuzz_decoder(void);

#endif
