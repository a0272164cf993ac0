/* Resizing along one axis exactly as Pillow's Image.resize does: which inputs make an output, and
 * with what weights. */
#ifndef ODCT_STEPS_AXIS_H
#define ODCT_STEPS_AXIS_H

#include "kernels/pixels.h"
#include "octodct.h"

#include <stdbool.h>

/* Of `inputs` pixels resized to `outputs`, the `count` from `first` on are wanted. Equal axes have
 * equal weights, and can be compared as bytes. */
typedef struct odct_axis {
    uint32_t inputs, outputs, first, count;
    float extent; /* How many inputs the outputs span, if the last counts only in part, or 0. */
    odct_filter filter;
    uint32_t torch;    /* The weights are rounded as torch rounds them for uint8 tensors. */
    uint32_t reversed; /* Inputs and outputs both lie in memory from the last to the first. */
} odct_axis;

static inline bool odct_axis_changes(const odct_axis *axis)
{
    return axis->inputs != axis->outputs || axis->extent > 0;
}

const char *odct_filter_name(odct_filter filter);

/* How many inputs there are for each output. */
double odct_axis_scale(const odct_axis *axis);

/* Whether the pass along y comes first. `pillow` is as in odct_options. */
bool odct_resizes_down_first(const odct_axis *x, const odct_axis *y, uint32_t pillow);

/* The inputs that the wanted outputs depend on. An operation is given only those. */
odct_span odct_axis_needs(const odct_axis *axis);

/* No span of this axis is longer. */
uint32_t odct_longest_span(const odct_axis *axis);

/* Fills a span for each wanted output, and its weights. All three are in the order of memory, and
 * spans count from the first input that is needed. Weight `tap` of output `i` goes to
 * `weights[i * output_step + tap * tap_step]`. */
void odct_axis_weights(const odct_axis *axis, odct_span *spans, int32_t *weights,
                       size_t output_step, size_t tap_step);

#endif
