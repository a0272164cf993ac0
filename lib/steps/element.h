/* An element of the host's pipeline: one operation at work on the rows of one image. The elements
 * of a pipeline lie side by side, and each passes its rows to the next. */
#ifndef ODCT_STEPS_ELEMENT_H
#define ODCT_STEPS_ELEMENT_H

#include "steps/operation.h"

#include <stdlib.h>

/* Loops of this fixed length become vector code at any level of optimisation. */
enum { ODCT_VECTOR_RUN = 16 };

/* For a function that is fast because some of its arguments are constants at each call. */
#define ODCT_SPECIALIZED static inline __attribute__((always_inline))

typedef struct odct_element {
    const odct_operation *operation;
    void (*take)(struct odct_element *element, const uint8_t *row);
    uint32_t taken, made; /* Rows taken and made so far, without the one that is being handled. */
    uint8_t *row;         /* Room for one row of the output. */
    void *state;          /* Whatever the operation keeps between rows. */

    /* A turn that ends the pipeline writes to this surface of `output`, and passes nothing on. */
    uint8_t *output;
    odct_surface surface;

    uint32_t allocation_count;
    void *allocations[6];
} odct_element;

/* Returns zeroed memory that is freed with the element, or NULL. */
static inline void *odct_element_allocate(odct_element *element, size_t count, size_t size)
{
    return element->allocations[element->allocation_count++] = calloc(count, size);
}

/* Sets sample `i` of an aligned row of samples of this size. */
static inline void odct_put_sample(uint8_t *row, size_t i, size_t size, uint32_t sample)
{
    if (size == 4)
        ((uint32_t *)row)[i] = sample;
    else if (size == 2)
        ((uint16_t *)row)[i] = (uint16_t)sample;
    else
        row[i] = (uint8_t)sample;
}

/* Gives an element its next row. */
static inline void odct_element_take(odct_element *element, const uint8_t *row)
{
    element->take(element, row);
    element->taken++;
}

static inline void odct_pass_on(odct_element *element, const uint8_t *row)
{
    odct_element_take(element + 1, row);
    element->made++;
}

static inline bool odct_is_last_row(const odct_element *element)
{
    return element->taken + 1 == element->operation->in.height;
}

#endif
