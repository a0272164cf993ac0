/* Extended XMP: a second packet, for what does not fit into a JPEG file's one segment of XMP. The
 * main packet names it by a GUID (XMP Specification, part 3, 1.1.3.1). */
#ifndef ODCT_JPEG_EXTENDED_XMP_H
#define ODCT_JPEG_EXTENDED_XMP_H

#include "jpeg/header.h"
#include "jpeg/segments.h"

/* Joins the extension that the file's main packet names. `*packet` comes from malloc(), and is NULL
 * if there is none or it is incomplete. Returns false without memory. */
bool odct_extended_xmp_join(const odct_header *header, uint8_t **packet, size_t *size);

/* Gives the extension with this packet its GUID. */
odct_extended_xmp odct_extended_xmp_of(odct_bytes packet);

/* Writes one packet with the properties of both to `to`, which has room for both. Returns its size,
 * 0 if they cannot be merged, or SIZE_MAX without memory. */
size_t odct_extended_xmp_merge(odct_bytes packet, odct_bytes extension, uint8_t *to);

#endif
