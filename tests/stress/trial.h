/* A trial: a batch of samples, each bound for some kind of memory, and the check of its results. */
#ifndef STRESS_TRIAL_H
#define STRESS_TRIAL_H

#include <stdbool.h>

#include "octodct_cl.h"
#include "sample.h"

typedef enum destination { TO_LENT, TO_CALLER, TO_BUFFER } destination;

typedef struct attempt {
    const sample *sample;
    destination to;
    size_t padding; /* Samples between rows, unless the memory is lent. */

    size_t offset, extent; /* Its place, with the guard that follows, set by trial_prepare(). */
    odct_result result;    /* Set by trial_collect(). */
} attempt;

typedef struct trial {
    attempt *attempts;
    odct_request *requests;
    size_t count;
    cl_command_queue queue;
    cl_mem buffer;
    uint8_t *memory[TO_BUFFER + 1]; /* The caller's, and a copy of the buffer. */
    size_t size[TO_BUFFER + 1];
    odct_batch *batch;
} trial;

/* The caller fills in the first fields of each attempt, then calls trial_prepare(). */
trial trial_create(size_t count);

/* Fills the outputs with a guard value. `queue` is needed only for TO_BUFFER, and is retained. */
void trial_prepare(trial *run, cl_command_queue queue);

/* A prepared trial of all these samples, bound for random places: in a buffer too, if there is a
 * `queue`. */
trial trial_of(const sample *samples, size_t count, cl_command_queue queue, uint64_t seed);

/* Draws an attempt's destination and padding in the same way. */
attempt random_attempt(const sample *one, bool with_buffer, rng *random);

void trial_submit(trial *run, odct_decoder *decoder);

/* Waits for the results, and calls trial_read_back(). */
void trial_collect(trial *run);

/* Copies the buffer, if there is one, to where trial_check() looks. */
void trial_read_back(trial *run);

/* Where a collected attempt's image is in host memory. */
const uint8_t *trial_pixels(const trial *run, size_t index);

/* Whether an attempt's status, message or pixels differ from libjpeg-turbo's, or its guards are
 * overwritten. The text names the sample too. */
difference trial_check(const trial *run, size_t index);

/* Only the guards, for an attempt that had to fail. */
bool trial_guards_hold(const trial *run, size_t index);

/* Collects the results, and ends the process if any differs. */
void trial_require(trial *run);

/* Ends the process unless every collected attempt took this route. */
void trial_require_route(const trial *run, odct_route route);

/* Releases the batch too, if there is one. */
void trial_clear(trial *run);

/* Submits, requires and clears a trial_of() the samples. */
void require_exact(odct_decoder *decoder, const sample *samples, size_t count,
                   cl_command_queue queue, uint64_t seed);

/* The same check for odct_decode(). Returns the route. */
odct_route require_exact_alone(odct_decoder *decoder, const sample *one);

/* A request with no destination. */
odct_request request_for(const sample *one);

const char *route_text(odct_route route);

#endif
