/* Writing marker segments (ITU-T T.81, annex B). */
#include "jpeg/segments.h"

#include "jpeg/tables.h"
#include "kernels/tables.h"
#include "util/numbers.h"

#include <string.h>

/* The bytes of a 16-bit and of a 32-bit field. */
#define WORD(value) (uint8_t)((value) >> 8), (uint8_t)(value)
#define LONG_WORD(value) WORD((value) >> 16), WORD(value)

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
    put(out, (uint8_t[]){0xFF, (uint8_t)code, WORD(length)}, 4);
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

/* In as many segments as it takes, each with the label. */
static void put_split(pen *out, uint32_t code, const void *label, size_t label_size,
                      const uint8_t *data, size_t size)
{
    const size_t room = ODCT_MAX_SEGMENT - label_size;
    for (size_t done = 0; done < size; done += room)
        put_labelled(out, code, label, label_size, data + done, ODCT_MIN(size - done, room));
}

size_t odct_write_split(uint32_t code, odct_bytes label, odct_bytes data, uint8_t *to)
{
    pen out = {to, 0};
    put_split(&out, code, label.data, label.size, data.data, data.size);
    return out.size;
}

static void put_extended_xmp(pen *out, const odct_extended_xmp *extension)
{
    enum { HEADER_SIZE = sizeof ODCT_EXTENDED_XMP_LABEL + ODCT_GUID_SIZE + 8 };
    const odct_bytes packet = extension->packet;
    for (size_t done = 0, size; done < packet.size; done += size) {
        size = ODCT_MIN(packet.size - done, ODCT_MAX_SEGMENT - HEADER_SIZE);
        open_segment(out, ODCT_APP0 + 1, HEADER_SIZE + size);
        put(out, ODCT_EXTENDED_XMP_LABEL, sizeof ODCT_EXTENDED_XMP_LABEL);
        put(out, extension->guid, ODCT_GUID_SIZE);
        put(out, (uint8_t[]){LONG_WORD(packet.size), LONG_WORD(done)}, 8);
        put(out, packet.data + done, size);
    }
}

static void put_xmp(pen *out, odct_bytes packet, const odct_extended_xmp *extension)
{
    put_labelled(out, ODCT_APP0 + 1, ODCT_XMP_LABEL, sizeof ODCT_XMP_LABEL, packet.data,
                 packet.size);
    put_extended_xmp(out, extension);
}

/* One resource, padded to an even size. It goes on in further segments if need be. */
static void put_iptc(pen *out, const uint8_t *sets, size_t size)
{
    const uint8_t header[ODCT_RESOURCE_HEADER_SIZE] = {
        '8', 'B', 'I', 'M', WORD(ODCT_IPTC_RESOURCE), 0, 0, LONG_WORD(size)};
    for (size_t done = 0, part; done < size; done += part) {
        part = ODCT_MIN(size - done, ODCT_MAX_IPTC);
        const size_t before = done ? 0 : sizeof header, after = done + part == size ? size % 2 : 0;
        open_segment(out, ODCT_APP0 + 13, sizeof ODCT_PHOTOSHOP_LABEL + before + part + after);
        put(out, ODCT_PHOTOSHOP_LABEL, sizeof ODCT_PHOTOSHOP_LABEL);
        put(out, header, before);
        put(out, sets + done, part);
        put(out, "", after);
    }
}

static void put_metadata(pen *out, const odct_settings *settings)
{
    const odct_encoding *encoding = &settings->encoding;
    put_split(out, ODCT_APP0 + 1, ODCT_EXIF_LABEL, sizeof ODCT_EXIF_LABEL, encoding->exif,
              encoding->exif_size);
    put_xmp(out, (odct_bytes){encoding->xmp, encoding->xmp_size}, &settings->extended_xmp);
    const size_t chunks = ODCT_DIV_UP(encoding->icc_size, ODCT_ICC_CHUNK_SIZE);
    for (size_t i = 0; i < chunks; i++) {
        uint8_t label[sizeof ODCT_ICC_LABEL + 2] = ODCT_ICC_LABEL;
        label[sizeof ODCT_ICC_LABEL] = (uint8_t)(i + 1);
        label[sizeof ODCT_ICC_LABEL + 1] = (uint8_t)chunks;
        const size_t done = i * ODCT_ICC_CHUNK_SIZE;
        put_labelled(out, ODCT_APP0 + 2, label, sizeof label, (const uint8_t *)encoding->icc + done,
                     ODCT_MIN(encoding->icc_size - done, ODCT_ICC_CHUNK_SIZE));
    }
    put_iptc(out, encoding->iptc, encoding->iptc_size);
    put_split(out, ODCT_COM, "", 0, encoding->comment, encoding->comment_size);
}

/* A JFIF segment would make a reader take three components for YCbCr, whatever Adobe's says. */
static void put_signatures(pen *out, const odct_frame *frame)
{
    const odct_colorspace space = frame->colorspace;
    if (odct_has_luma(frame) || (frame->x_density && space != ODCT_COLORSPACE_RGB)) {
        const uint32_t x = ODCT_MAX(frame->x_density, 1), y = ODCT_MAX(frame->y_density, 1);
        const uint8_t jfif[] = {1, 1, (uint8_t)frame->density_unit, WORD(x), WORD(y), 0, 0};
        put_labelled(out, ODCT_APP0, "JFIF", 5, jfif, sizeof jfif);
    }
    if (!odct_has_luma(frame) && space != ODCT_COLORSPACE_UNKNOWN) {
        const uint8_t adobe[] = {0, 100, 0, 0, 0, 0, space == ODCT_COLORSPACE_YCCK ? 2 : 0};
        put_labelled(out, ODCT_APP0 + 14, "Adobe", 5, adobe, sizeof adobe);
    }
}

static void put_segments(pen *out, const odct_settings *settings, const odct_frame *frame)
{
    if (!settings->segments) {
        put_signatures(out, frame);
        put_metadata(out, settings);
    } else if (settings->segments->size) {
        put(out, settings->segments->data, settings->segments->size);
    }
}

size_t odct_write_xmp(odct_bytes packet, const odct_extended_xmp *extension, uint8_t *to)
{
    pen out = {to, 0};
    put_xmp(&out, packet, extension);
    return out.size;
}

size_t odct_write_metadata(const odct_settings *settings, const odct_frame *frame, uint8_t *to)
{
    pen out = {to, 0};
    put_segments(&out, settings, frame);
    return out.size;
}

/* Returns whether its factors take 16 bits. */
static bool put_quantizer(pen *out, uint32_t slot, const uint16_t factors[64])
{
    uint16_t all = 0;
    for (int i = 0; i < 64; i++)
        all |= factors[i];
    const size_t wide = all > 255;
    uint8_t body[129];
    body[0] = (uint8_t)(wide << 4 | slot);
    for (int i = 0; out->to && i < 64; i++) {
        uint8_t *at = body + 1 + (odct_zigzag[i] << wide);
        at[0] = (uint8_t)(factors[i] >> 8);
        at[wide] = (uint8_t)factors[i];
    }
    put_labelled(out, ODCT_DQT, "", 0, body, 1 + (64u << wide));
    return wide;
}

static void put_frame(pen *out, const odct_frame *frame)
{
    bool is_extended = false;
    for (uint32_t c = 0, written = 0; c < frame->components; c++) {
        const uint32_t slot = frame->component[c].quantizer_slot;
        if (!(written >> slot & 1))
            is_extended |= put_quantizer(out, slot, odct_frame_factors(frame, c));
        written |= 1u << slot;
    }
    const bool progressive = frame->process == ODCT_PROCESS_PROGRESSIVE;
    open_segment(out, ODCT_SOF0 + (progressive ? 2 : is_extended), 6 + 3 * frame->components);
    put(out, (uint8_t[]){8, WORD(frame->height), WORD(frame->width), (uint8_t)frame->components},
        6);
    for (uint32_t c = 0; c < frame->components; c++) {
        const odct_component *each = &frame->component[c];
        const uint8_t fields[] = {(uint8_t)each->id, (uint8_t)(each->h << 4 | each->v),
                                  (uint8_t)each->quantizer_slot};
        put(out, fields, sizeof fields);
    }
}

static void put_standard_tables(pen *out, const odct_frame *frame)
{
    uint8_t ids[4];
    const uint32_t count = odct_list_tables(frame, (odct_pass){.last = 63}, ids);
    for (const uint8_t *id = ids; id < ids + count; id++) {
        const uint8_t *table = odct_standard_table(*id >> 4, *id & 15);
        put_labelled(out, ODCT_DHT, id, 1, table, 16 + odct_symbol_count(table));
    }
}

size_t odct_write_file_header(const odct_settings *settings, const odct_frame *frame, uint8_t *to)
{
    pen out = {to, 0};
    put(&out, (uint8_t[]){0xFF, ODCT_SOI}, 2);
    put_segments(&out, settings, frame);
    put_frame(&out, frame);
    if (!odct_settings_optimize(settings))
        put_standard_tables(&out, frame);
    return out.size;
}

size_t odct_write_scan_header(const odct_frame *frame, odct_pass pass, uint32_t interval,
                              uint32_t interval_before, uint8_t *to)
{
    pen out = {to, 0};
    if (interval != interval_before)
        put_labelled(&out, ODCT_DRI, "", 0, (uint8_t[]){WORD(interval)}, 2);
    const uint8_t count = pass.first ? 1 : (uint8_t)frame->components;
    open_segment(&out, ODCT_SOS, 4 + 2 * (size_t)count);
    put(&out, &count, 1);
    for (uint32_t c = pass.component; c < pass.component + count; c++) {
        const uint32_t slot = odct_table_slot(frame, c);
        const uint32_t slots = (pass.first || pass.high ? 0 : slot << 4) | (pass.last ? slot : 0);
        put(&out, (uint8_t[]){(uint8_t)frame->component[c].id, (uint8_t)slots}, 2);
    }
    put(&out, (uint8_t[]){pass.first, pass.last, (uint8_t)(pass.high << 4 | pass.low)}, 3);
    return out.size;
}

size_t odct_write_file_trailer(uint8_t *to)
{
    pen out = {to, 0};
    put(&out, (uint8_t[]){0xFF, ODCT_EOI}, 2);
    return out.size;
}
