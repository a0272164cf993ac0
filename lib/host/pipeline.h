/* The operations of one plan on the host. Rows go in at the top and are passed down as they become
 * ready, so memory follows the output and not the source. */
#ifndef ODCT_HOST_PIPELINE_H
#define ODCT_HOST_PIPELINE_H

#include "plan/output.h"
#include "steps/element.h"

typedef struct odct_pipeline {
    const odct_output *output;
    uint32_t count;
    odct_element *elements; /* The last one writes the output, or encodes it. */
    /* The operation of the last element, if the plan does not end with a turn. */
    odct_operation store;
} odct_pipeline;

/* Returns false without memory. It needs closing in any case, and must not move until then. */
bool odct_pipeline_open(odct_pipeline *pipeline, const odct_output *output);

/* Takes the next row of the plan's region, interleaved and in the plan's format. */
static inline void odct_pipeline_take(odct_pipeline *pipeline, const uint8_t *row)
{
    odct_element_take(pipeline->elements, row);
}

/* After the last row, gives the output its file if the plan encodes. */
odct_status odct_pipeline_finish(odct_pipeline *pipeline, odct_error *error);

void odct_pipeline_close(odct_pipeline *pipeline);

#endif
