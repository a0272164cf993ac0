/* Walking over a file's marker segments (ITU-T T.81, B.1.1), as leniently as libjpeg-turbo. */
#ifndef ODCT_JPEG_MARKERS_H
#define ODCT_JPEG_MARKERS_H

#include "jpeg/frame.h"

enum {
    ODCT_SOF0 = 0xC0,
    ODCT_DHT = 0xC4,
    ODCT_RST0 = 0xD0,
    ODCT_SOI = 0xD8,
    ODCT_EOI = 0xD9,
    ODCT_SOS = 0xDA,
    ODCT_DQT = 0xDB,
    ODCT_DRI = 0xDD,
    ODCT_APP0 = 0xE0,
    ODCT_COM = 0xFE
};

typedef struct odct_marker {
    uint32_t code;
    odct_bytes body;      /* After the length field. Empty for SOI and EOI. */
    const uint8_t *after; /* The byte after the code. */
    bool skipped;         /* Something other than fill bytes came before it. */
} odct_marker;

/* Takes the next marker from the front of `rest`, passing over scan data, restart markers and
 * stray bytes. Returns false if the file ends before the segment does. */
bool odct_next_marker(odct_bytes *rest, odct_marker *marker);

/* Like odct_next_marker(), but returns false from the first scan header on. */
bool odct_next_header_marker(odct_bytes *rest, odct_marker *marker);

/* If the segment is APPn and starts with `label`, gives what follows the label. */
bool odct_is_labelled(const odct_marker *marker, uint32_t n, const char *label, size_t length,
                      odct_bytes *payload);

/* Gives the components that the body of a scan header names, and returns their count. Returns 0 if
 * it is malformed, or if they are not in the frame's order. */
uint32_t odct_scan_members(const odct_frame *frame, odct_bytes body,
                           uint32_t members[ODCT_MAX_COMPONENTS]);

/* Counts the scans before EOI, but no further than one above `limit`. */
uint64_t odct_count_scans(odct_bytes file, uint32_t limit);

/* Counts the bytes of the scans' data before EOI, but may stop once there are `enough`. */
uint64_t odct_count_coded_bytes(odct_bytes file, uint64_t enough);

/* Whether an EOI marker follows. */
bool odct_has_end(odct_bytes rest);

static inline uint32_t odct_big_endian16(const uint8_t *bytes)
{
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

static inline uint32_t odct_big_endian32(const uint8_t *bytes)
{
    return odct_big_endian16(bytes) << 16 | odct_big_endian16(bytes + 2);
}

#endif
