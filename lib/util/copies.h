/* Many small copies that are freed together, and so need no allocation each. */
#ifndef ODCT_UTIL_COPIES_H
#define ODCT_UTIL_COPIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It starts as zero. */
typedef struct odct_copies {
    struct odct_held_memory *held; /* All that is to be freed, the newest first. */
    uint8_t *next;                 /* Where the next copy goes. */
    size_t left;                   /* The bytes that are free from `next` on. */
    size_t allocated;              /* The bytes that have been allocated so far. */
} odct_copies;

/* Returns a copy that is aligned for any type, or NULL without memory. `size` is not 0. */
void *odct_copies_add(odct_copies *copies, const void *bytes, size_t size);

/* Takes over memory from malloc(). Without memory, it frees that and returns false. */
bool odct_copies_adopt(odct_copies *copies, void *memory);

void odct_copies_free(odct_copies *copies);

#endif
