/* Walking over a file's marker segments. */
#include "jpeg/markers.h"

#include "util/numbers.h"

#include <string.h>

/* With its marker. */
enum { MAX_SEGMENT_SIZE = 2 + 0xFFFF };

/* Codes below SOF0 are stuffed zeros, TEM and reserved ones, none of which has a length. */
static bool starts_segment(uint32_t code)
{
    return code >= ODCT_SOF0 && (code & 0xF8) != ODCT_RST0;
}

typedef uint8_t byte_vector __attribute__((vector_size(16)));

/* Passes over coded data, and stops shortly before the first FF that is not stuffed. memchr() would
 * stop at the others too, every 200 bytes or so, and would not fetch ahead. */
static const uint8_t *skip_coded(const uint8_t *at, const uint8_t *end)
{
    enum { LINE = 64, AHEAD = 2048 };
    for (; end - at > LINE; at += LINE) {
        __builtin_prefetch(at + ODCT_MIN(end - at, AHEAD));
        byte_vector found = {0};
#pragma GCC unroll 4
        for (size_t i = 0; i < LINE; i += sizeof found) {
            byte_vector bytes, next;
            memcpy(&bytes, at + i, sizeof bytes);
            memcpy(&next, at + i + 1, sizeof next);
            found |= (byte_vector)(bytes == 0xFF) & next;
        }
        uint64_t halves[2];
        memcpy(halves, &found, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    return at;
}

bool odct_next_marker(odct_bytes *rest, odct_marker *marker)
{
    const uint8_t *at = rest->data, *end = at + rest->size;
    const uint8_t *prefix;
    do {
        if (at != rest->data)
            at = skip_coded(at, end);
        prefix = at < end ? memchr(at, 0xFF, (size_t)(end - at)) : NULL;
        if (!prefix)
            return false;
        for (at = prefix; at < end && *at == 0xFF;)
            at++;
        if (at == end)
            return false;
    } while (!starts_segment(*at++));

    *marker = (odct_marker){.code = at[-1], .after = at, .skipped = prefix != rest->data};
    if (marker->code != ODCT_SOI && marker->code != ODCT_EOI) {
        if (end - at < 2 || odct_big_endian16(at) > (size_t)(end - at))
            return false;
        const uint32_t length = odct_big_endian16(at);
        marker->body = (odct_bytes){at + 2, length > 2 ? length - 2 : 0};
        at += 2 + marker->body.size;
    }
    *rest = (odct_bytes){at, (size_t)(end - at)};
    return true;
}

bool odct_next_header_marker(odct_bytes *rest, odct_marker *marker)
{
    return odct_next_marker(rest, marker) && marker->code != ODCT_SOS && marker->code != ODCT_EOI;
}

bool odct_is_labelled(const odct_marker *marker, uint32_t n, const char *label, size_t length,
                      odct_bytes *payload)
{
    if (marker->code != ODCT_APP0 + n || marker->body.size < length ||
        memcmp(marker->body.data, label, length) != 0)
        return false;
    *payload = (odct_bytes){marker->body.data + length, marker->body.size - length};
    return true;
}

uint32_t odct_scan_members(const odct_frame *frame, odct_bytes body,
                           uint32_t members[ODCT_MAX_COMPONENTS])
{
    const uint32_t count = body.size ? body.data[0] : 0;
    if (count > ODCT_MAX_COMPONENTS || body.size != 2 * count + 4)
        return 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t c = i;
        while (c < frame->components && frame->component[c].id != body.data[1 + 2 * i])
            c++;
        if (c >= frame->components || (i && c <= members[i - 1]))
            return 0;
        members[i] = c;
    }
    return count;
}

uint64_t odct_count_scans(odct_bytes file, uint32_t limit)
{
    uint64_t scans = 0;
    odct_marker marker;
    while (scans <= limit && odct_next_marker(&file, &marker) && marker.code != ODCT_EOI)
        scans += marker.code == ODCT_SOS;
    return scans;
}

uint64_t odct_count_coded_bytes(odct_bytes file, uint64_t enough)
{
    uint64_t count = 0;
    odct_marker marker;
    while (count < enough && odct_next_marker(&file, &marker) && marker.code != ODCT_EOI) {
        if (marker.code != ODCT_SOS)
            continue;
        odct_bytes ahead = {file.data,
                            (size_t)ODCT_MIN(file.size, enough - count + MAX_SEGMENT_SIZE)};
        if (!odct_next_marker(&ahead, &marker))
            return count + ahead.size;
        count += (size_t)(marker.after - 2 - file.data);
    }
    return count;
}

bool odct_has_end(odct_bytes rest)
{
    odct_marker marker;
    while (odct_next_marker(&rest, &marker))
        if (marker.code == ODCT_EOI)
            return true;
    return false;
}
