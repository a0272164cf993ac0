/* Writing marker segments, in the order and form in which libjpeg-turbo and Pillow write them. */
#ifndef ODCT_JPEG_SEGMENTS_H
#define ODCT_JPEG_SEGMENTS_H

#include "jpeg/progression.h"
#include "jpeg/settings.h"

/* With their closing zeros, these start the body of a segment. */
#define ODCT_EXIF_LABEL "Exif\0"
#define ODCT_XMP_LABEL "http://ns.adobe.com/xap/1.0/"
#define ODCT_EXTENDED_XMP_LABEL "http://ns.adobe.com/xmp/extension/"
#define ODCT_PHOTOSHOP_LABEL "Photoshop 3.0"
#define ODCT_ICC_LABEL "ICC_PROFILE"

enum {
    ODCT_MAX_SEGMENT = 65533, /* Bytes after the length field. */
    ODCT_EXIF_CHUNK_SIZE = ODCT_MAX_SEGMENT - sizeof ODCT_EXIF_LABEL,
    ODCT_MAX_EXIF = 255 * ODCT_EXIF_CHUNK_SIZE,
    ODCT_IPTC_RESOURCE = 0x0404,
    ODCT_RESOURCE_HEADER_SIZE = 12,
    ODCT_MAX_IPTC = ODCT_MAX_SEGMENT - sizeof ODCT_PHOTOSHOP_LABEL - ODCT_RESOURCE_HEADER_SIZE - 1,
    ODCT_ICC_CHUNK_SIZE = ODCT_MAX_SEGMENT - sizeof ODCT_ICC_LABEL - 2
};

#define ODCT_MAX_ICC (255 * (size_t)ODCT_ICC_CHUNK_SIZE)

/* Each of these returns the bytes that it writes to `to`. With NULL, it only counts them. */

/* All between SOI and the tables: JFIF's or Adobe's segment, EXIF, XMP and its extension, the ICC
 * profile, IPTC and the comment. */
size_t odct_write_metadata(const odct_settings *settings, const odct_frame *frame, uint8_t *to);

size_t odct_write_xmp(odct_bytes packet, const odct_extended_xmp *extension, uint8_t *to);

/* `data` in as many segments as it takes, each with the label. */
size_t odct_write_split(uint32_t code, odct_bytes label, odct_bytes data, uint8_t *to);

/* All from SOI to the frame header, and the Huffman tables if they are the standard ones. */
size_t odct_write_file_header(const odct_settings *settings, const odct_frame *frame, uint8_t *to);

/* SOS, after a DRI if the restart interval changes. */
size_t odct_write_scan_header(const odct_frame *frame, odct_pass pass, uint32_t interval,
                              uint32_t interval_before, uint8_t *to);

size_t odct_write_file_trailer(uint8_t *to);

#endif
