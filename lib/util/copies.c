/* Many small copies that are freed together. They are cut from allocations that grow. */
#include "util/copies.h"

#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

/* malloc() serves these sizes without asking the system for fresh pages each time. */
enum { LEAST_ROOM = 768, MOST_ROOM = 1 << 16 };

typedef struct odct_held_memory {
    _Alignas(max_align_t) struct odct_held_memory *earlier;
    void *memory; /* From malloc(). This struct lies in it, or in memory that is held earlier. */
} held_memory;

void *odct_copies_add(odct_copies *copies, const void *bytes, size_t size)
{
    const size_t taken = ODCT_ROUND_UP(size, _Alignof(max_align_t));
    if (taken > copies->left) {
        const size_t room = ODCT_MAX(taken, ODCT_CLAMP(copies->allocated, LEAST_ROOM, MOST_ROOM));
        held_memory *more = malloc(sizeof *more + room);
        if (!more)
            return NULL;
        *more = (held_memory){copies->held, more};
        *copies = (odct_copies){more, (uint8_t *)(more + 1), room, copies->allocated + room};
    }
    void *copy = memcpy(copies->next, bytes, size);
    copies->next += taken;
    copies->left -= taken;
    return copy;
}

bool odct_copies_adopt(odct_copies *copies, void *memory)
{
    held_memory *note = odct_copies_add(copies, &(held_memory){.memory = memory}, sizeof *note);
    if (!note) {
        free(memory);
        return false;
    }
    note->earlier = copies->held;
    copies->held = note;
    return true;
}

void odct_copies_free(odct_copies *copies)
{
    while (copies->held) {
        const held_memory last = *copies->held;
        free(last.memory);
        copies->held = last.earlier;
    }
}
