/* Growing a buffer. */
#include "util/buffer.h"

#include <stdlib.h>
#include <string.h>

uint8_t *odct_buffer_extend(odct_buffer *buffer, size_t size)
{
    if (buffer->has_failed || !size)
        return NULL;
    if (size > buffer->room - buffer->size) {
        const size_t room = 2 * buffer->size + size;
        uint8_t *data = realloc(buffer->data, room);
        if (!data) {
            buffer->has_failed = true;
            return NULL;
        }
        buffer->data = data;
        buffer->room = room;
    }
    buffer->size += size;
    return buffer->data + buffer->size - size;
}

void odct_buffer_add(odct_buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *to = odct_buffer_extend(buffer, size);
    if (to)
        memcpy(to, bytes, size);
}
