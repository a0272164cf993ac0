/* Bytes in memory that grows as they are added. */
#ifndef ODCT_UTIL_BUFFER_H
#define ODCT_UTIL_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It starts as zero, and its owner frees `data`. */
typedef struct odct_buffer {
    uint8_t *data;
    size_t size, room;
    bool has_failed; /* Memory ran out, and nothing has been added since. */
} odct_buffer;

/* Adds `size` bytes for the caller to fill. Returns NULL if there are none, or no memory. */
uint8_t *odct_buffer_extend(odct_buffer *buffer, size_t size);

void odct_buffer_add(odct_buffer *buffer, const void *bytes, size_t size);

#endif
