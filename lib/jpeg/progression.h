/* The scans of a file that is being written. */
#ifndef ODCT_JPEG_PROGRESSION_H
#define ODCT_JPEG_PROGRESSION_H

#include "jpeg/frame.h"

enum { ODCT_MAX_PASSES = 2 + 4 * ODCT_MAX_COMPONENTS };

/* One scan. If it has the DC terms it has all components, and otherwise one. */
typedef struct odct_pass {
    uint8_t component;
    uint8_t first, last; /* Ss and Se */
    uint8_t high, low;   /* Ah and Al */
} odct_pass;

/* Lists the scans that libjpeg-turbo would write for the frame, and returns their count. */
uint32_t odct_list_passes(const odct_frame *frame, odct_pass passes[ODCT_MAX_PASSES]);

/* The slot of a component's Huffman tables. The second component has the highest. */
static inline uint32_t odct_table_slot(const odct_frame *frame, uint32_t component)
{
    return (component == 1 || component == 2) && (frame->colorspace == ODCT_COLORSPACE_YCBCR ||
                                                  frame->colorspace == ODCT_COLORSPACE_YCCK);
}

/* Gives the Tc and Th of the tables that a scan uses, in the order of their DHT segments, and
 * returns their count. */
uint32_t odct_list_tables(const odct_frame *frame, odct_pass pass, uint8_t ids[4]);

#endif
