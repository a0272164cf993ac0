/* The steps of one plan on the host. Rows go in at the top and are passed down as they become
 * ready, so nothing of the source's height is ever held. */
#ifndef ODCT_HOST_PIPELINE_H
#define ODCT_HOST_PIPELINE_H

#include "host/convert.h"
#include "host/reduce.h"
#include "host/resample.h"
#include "jpeg/encode.h"
#include "plan/output.h"

typedef struct odct_pipeline {
    const odct_plan *plan;
    uint8_t *converted;   /* A row, if odct_host_converts(). */
    uint8_t *inverted[2]; /* If the plan inverts: a row before it is resized, and one after. */
    odct_reducer reducer;
    uint32_t resampler_count;
    odct_resampler resamplers[2];

    uint8_t *output;
    odct_surface output_surface;
    uint8_t *unfinished; /* All the pixels that ODCT_STEP_FINISH is going to read. */

    uint8_t *base;          /* One of those two. */
    odct_surface surface;   /* As the rows see it, so with the transposition applied too. */
    uint32_t width, height; /* Of those rows. */
    uint32_t stored;
    uint8_t *band; /* When transposing: rows that wait to be written as columns. */

    /* When encoding, `output` is the pipeline's own: one row, or all if they cannot go at once. */
    odct_compressor *compressor;
    bool holds_all;
} odct_pipeline;

/* For a plan that starts with ODCT_STEP_COLOR, and unless it encodes, memory with room for its
 * shape at this pitch. Returns false without memory. It needs closing in any case. */
bool odct_pipeline_open(odct_pipeline *pipeline, const odct_plan *plan, uint8_t *pixels,
                        size_t pitch);

void odct_pipeline_close(odct_pipeline *pipeline);

/* Takes the next row of the colour step's window, in odct_pipeline_format(). */
void odct_pipeline_take(odct_pipeline *pipeline, const uint8_t *row);

/* After the last row, completes the output, which is `file` if the plan encodes. */
odct_status odct_pipeline_finish(odct_pipeline *pipeline, odct_file *file, odct_error *error);

#endif
