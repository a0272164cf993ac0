/* Writing marker segments (ITU-T T.81, annex B). */
#include "jpeg/segments.h"

#include "jpeg/markers.h"
#include "util/numbers.h"

#include <string.h>

typedef struct pen {
    uint8_t *to; /* NULL while measuring. */
    size_t size;
} pen;

static void put(pen *out, const void *bytes, size_t size)
{
    if (out->to)
        memcpy(out->to + out->size, bytes, size);
    out->size += size;
}

static void open_segment(pen *out, uint32_t code, size_t body_size)
{
    const size_t length = body_size + 2;
    put(out, (uint8_t[]){0xFF, (uint8_t)code, (uint8_t)(length >> 8), (uint8_t)length}, 4);
}

static void put_labelled(pen *out, uint32_t code, const void *label, size_t label_size,
                         const void *data, size_t size)
{
    if (!size)
        return;
    open_segment(out, code, label_size + size);
    put(out, label, label_size);
    put(out, data, size);
}

static void put_metadata(pen *out, const odct_encoding *encoding)
{
    put_labelled(out, ODCT_APP0 + 1, ODCT_EXIF_LABEL, sizeof ODCT_EXIF_LABEL, encoding->exif,
                 encoding->exif_size);
    put_labelled(out, ODCT_APP0 + 1, ODCT_XMP_LABEL, sizeof ODCT_XMP_LABEL, encoding->xmp,
                 encoding->xmp_size);
    const size_t chunks = ODCT_DIV_UP(encoding->icc_size, ODCT_ICC_CHUNK_SIZE);
    for (size_t i = 0; i < chunks; i++) {
        uint8_t label[sizeof ODCT_ICC_LABEL + 2] = ODCT_ICC_LABEL;
        label[sizeof ODCT_ICC_LABEL] = (uint8_t)(i + 1);
        label[sizeof ODCT_ICC_LABEL + 1] = (uint8_t)chunks;
        const size_t done = i * ODCT_ICC_CHUNK_SIZE;
        put_labelled(out, ODCT_APP0 + 2, label, sizeof label, (const uint8_t *)encoding->icc + done,
                     ODCT_MIN(encoding->icc_size - done, ODCT_ICC_CHUNK_SIZE));
    }
    put_labelled(out, ODCT_COM, "", 0, encoding->comment, encoding->comment_size);
}

size_t odct_write_metadata(const odct_settings *settings, uint8_t *to)
{
    pen out = {to, 0};
    put_metadata(&out, &settings->encoding);
    return out.size;
}
