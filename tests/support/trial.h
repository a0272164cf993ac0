/* Decoding a batch of generated files into mixed destinations, and comparing each image, its route
 * and the bytes around it with what they must be. */
#ifndef ODCT_TESTS_TRIAL_H
#define ODCT_TESTS_TRIAL_H

#include "tests/support/fixtures.h"

typedef enum destination {
    TO_LENT_MEMORY,
    TO_CALLER_MEMORY,
    TO_FIRST_BUFFER, /* The images of a batch share two buffers. */
    TO_SECOND_BUFFER,
    DESTINATION_COUNT
} destination;

typedef struct trial {
    image_spec spec;
    image_file file;
    odct_options options;
    reference_image expected;
    destination to;
    uint32_t gap;       /* Bytes before the image in its destination, */
    uint32_t row_gap;   /* and samples after its widest rows. Not for lent memory. */
    odct_route route;   /* The route that the image must end on, */
    const char *reason; /* and why. NULL: as run_trials() says. */
} trial;

/* Makes the file and its reference, bound for lent memory. `options` may be NULL. */
trial make_trial(const image_spec *spec, const odct_options *options);

/* Draws the destination and the gaps. */
void scatter_trials(trial *trials, size_t count, uint64_t seed);

/* Decodes them as one batch. Unless a trial says otherwise, it must take the highest route that its
 * coding allows on a decoder of this way. */
void run_trials(odct_decoder *decoder, way how, const trial *trials, size_t count);

/* The same on the shared decoder of each way that this libjpeg-turbo allows for the files. */
void run_trials_every_way(const trial *trials, size_t count);

void free_trials(trial *trials, size_t count);

#endif
