/* Resizing exactly as Pillow's Image.resize: the weights, and the C twin of the kernel. */
#ifndef ODCT_STAGES_RESIZE_H
#define ODCT_STAGES_RESIZE_H

#include "stages/surface.h"

/* Of `inputs` pixels resized to `outputs`, the `count` from `first` on are wanted. */
typedef struct odct_axis {
    uint32_t inputs, outputs, first, count;
} odct_axis;

/* Pixels in host memory. */
typedef struct odct_view {
    uint8_t *base;
    odct_surface surface;
} odct_view;

/* Returns how many of the axes x and y change, and says whether each pass is the one along y.
 * `pillow` is as in odct_options. */
uint32_t odct_order_passes(odct_axis x, odct_axis y, uint32_t pillow, bool vertical[2]);

/* No span of this axis is longer. */
uint32_t odct_longest_span(odct_axis axis, odct_filter filter);

/* Fills a span for each wanted output, and its weights: number `tap` of output `i` goes to
 * `weights[tap * axis.count + i]`. Returns false without memory. */
bool odct_resize_weights(odct_axis axis, odct_filter filter, odct_span *spans, int32_t *weights);

/* Runs the passes, of which there is at least one. Returns false without memory. */
bool odct_resize_view(odct_view from, odct_view to, const odct_axis axis[2], uint32_t passes,
                      const bool vertical[2], odct_filter filter);

/* The same for a whole image without gaps, of any two sizes. Returns 0, or -1 without memory. */
int odct_resize_pixels(const uint8_t *in, uint32_t in_width, uint32_t in_height, uint32_t channels,
                       uint8_t *out, uint32_t width, uint32_t height, odct_filter filter,
                       uint32_t pillow);

#endif
