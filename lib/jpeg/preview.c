/* An image is told by an unbroken chain of segments, which video and other noise do not have. */
#include "jpeg/preview.h"

#include "jpeg/markers.h"

#include <string.h>

/* Bounds the work for each byte that could start an image. */
enum { MAX_SEGMENTS = 64 };

/* Whether segments lead from the start of `rest` to a scan, which is then at its front. */
static bool leads_to_scan(odct_bytes *rest)
{
    for (int i = 0; i < MAX_SEGMENTS && rest->size >= 4 && rest->data[0] == 0xFF; i++) {
        const uint32_t code = rest->data[1], size = 2 + odct_big_endian16(rest->data + 2);
        if (code < ODCT_SOF0 || size > rest->size)
            return false;
        *rest = odct_bytes_after(*rest, size);
        if (code == ODCT_SOS)
            return i > 0;
    }
    return false;
}

odct_bytes odct_find_preview(odct_bytes bytes)
{
    const uint8_t *end = bytes.data + bytes.size;
    while (bytes.size > 2) {
        const uint8_t *code = memmem(bytes.data + 1, bytes.size - 1, "\xD8\xFF", 2);
        if (!code)
            break;
        odct_bytes rest = odct_bytes_between(code + 1, end);
        if (leads_to_scan(&rest)) {
            odct_marker marker;
            while (odct_next_marker(&rest, &marker))
                if (marker.code == ODCT_EOI)
                    return odct_bytes_between(code - 1, marker.after);
            return odct_bytes_between(code - 1, end);
        }
        bytes = odct_bytes_between(code, end);
    }
    return (odct_bytes){0};
}
