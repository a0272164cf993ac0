/* Finding a file's metadata. Of what it says, only the orientation is read. */
#include "jpeg/metadata.h"

#include "jpeg/properties.h"
#include "jpeg/segments.h"
#include "jpeg/tiff.h"
#include "util/numbers.h"

#include <stdlib.h>

/* Some programs write the label twice. */
bool odct_is_exif(const odct_marker *marker, odct_bytes *block)
{
    const size_t length = sizeof ODCT_EXIF_LABEL;
    if (!odct_is_labelled(marker, 1, ODCT_EXIF_LABEL, length, block))
        return false;
    while (block->size >= length && !memcmp(block->data, ODCT_EXIF_LABEL, length))
        *block = (odct_bytes){block->data + length, block->size - length};
    return true;
}

bool odct_is_xmp(const odct_marker *marker, odct_bytes *packet)
{
    return odct_is_labelled(marker, 1, ODCT_XMP_LABEL, sizeof ODCT_XMP_LABEL, packet);
}

bool odct_is_icc(const odct_marker *marker, odct_bytes *chunk)
{
    return odct_is_labelled(marker, 2, "ICC_PROFILE", 12, chunk) && chunk->size >= 2;
}

bool odct_is_mpf(const odct_marker *marker, odct_bytes *index)
{
    return odct_is_labelled(marker, 2, "MPF", 4, index);
}

static void read_orientation(odct_exif *exif)
{
    const odct_bytes tiff = exif->block;
    if (!odct_is_tiff(tiff))
        return;
    const uint64_t directory = odct_tiff_number(tiff, 4, 4);
    const uint32_t entries = odct_tiff_number(tiff, directory, 2);
    for (uint64_t i = 0, entry = directory + 2; i < entries; i++, entry += ODCT_TIFF_ENTRY_SIZE) {
        if (entry + ODCT_TIFF_ENTRY_SIZE > tiff.size)
            return;
        if (odct_tiff_number(tiff, entry, 2) != ODCT_TIFF_ORIENTATION)
            continue;
        const uint32_t type = odct_tiff_number(tiff, entry + 2, 2);
        const bool is_long = type == ODCT_TIFF_LONG || type == ODCT_TIFF_SLONG;
        const uint32_t length = is_long ? 4 : 2, value = odct_tiff_number(tiff, entry + 8, length);
        exif->has_tag = true;
        if ((is_long || type == ODCT_TIFF_SHORT || type == ODCT_TIFF_SSHORT) && value - 1 < 8) {
            exif->orientation = value;
            exif->orientation_offset = (size_t)entry + 8 + (tiff.data[0] == 'M' ? length - 1 : 0);
        }
        return;
    }
}

odct_exif odct_exif_read(odct_bytes block)
{
    odct_exif exif = {.block = block, .orientation = 1};
    read_orientation(&exif);
    return exif;
}

/* Gives the first character of the value after the next `name`, and moves `rest` on to it. It goes
 * by the text alone. Returns 0 if there is no more. */
static uint8_t next_value(odct_bytes *rest, const char *name)
{
    const uint8_t *at = memmem(rest->data, rest->size, name, strlen(name));
    if (!at)
        return 0;
    const uint8_t *end = rest->data + rest->size;
    for (at += strlen(name); at < end && (!*at || strchr("=\"'> \t\r\n", *at));)
        at++;
    *rest = odct_bytes_between(at, end);
    return at < end ? *at : 0;
}

static uint32_t orientation_of(int digit)
{
    return digit >= '1' && digit <= '8' ? (uint32_t)(digit - '0') : 1;
}

/* Few packets can hold an orientation other than 1, and only those are parsed. */
static bool may_turn(odct_bytes xmp)
{
    bool has_value = false;
    odct_bytes rest = xmp;
    /* After a closing tag comes another tag, which is no value. */
    for (uint8_t first; !has_value && (first = next_value(&rest, "Orientation"));)
        has_value = first != '1' && (first != '<' || (rest.size > 1 && rest.data[1] == '!'));
    return has_value;
}

/* Returns 0 without memory. */
static uint32_t xmp_orientation(odct_bytes xmp)
{
    if (!xmp.size || !may_turn(xmp))
        return 1;
    odct_xml_value value;
    const odct_status status = odct_xml_find(xmp, ODCT_XMP_ORIENTATION, &value);
    if (status == ODCT_ERR_MEMORY)
        return 0;
    if (status == ODCT_OK || value.length)
        return value.length == 1 ? orientation_of(value.text[0]) : 1;
    /* Pillow goes by the usual prefix, and so turns a picture whose packet is malformed. */
    return orientation_of(next_value(&xmp, "tiff:Orientation"));
}

uint32_t odct_find_orientation(odct_bytes file, bool has_more_exif, odct_bytes xmp)
{
    odct_exif whole = {0};
    const size_t size = has_more_exif ? odct_join(file, ODCT_JOIN_EXIF, NULL) : 0;
    uint8_t *joined = size ? malloc(size) : NULL;
    if (joined)
        whole = odct_exif_read((odct_bytes){joined, odct_join(file, ODCT_JOIN_EXIF, joined)});
    else if (size)
        return 0;
    free(joined);
    return whole.has_tag ? whole.orientation : xmp_orientation(xmp);
}

static bool is_part(const odct_marker *marker, odct_joining kind, odct_bytes *part)
{
    if (kind == ODCT_JOIN_EXIF)
        return odct_is_exif(marker, part);
    if (kind == ODCT_JOIN_PHOTOSHOP)
        return odct_is_labelled(marker, 13, ODCT_PHOTOSHOP_LABEL, sizeof ODCT_PHOTOSHOP_LABEL,
                                part);
    *part = marker->body;
    return marker->code == ODCT_COM;
}

size_t odct_join(odct_bytes file, odct_joining kind, uint8_t *to)
{
    size_t size = 0;
    odct_marker marker;
    for (odct_bytes part; file.size && odct_next_header_marker(&file, &marker);) {
        if (!is_part(&marker, kind, &part) || !part.size)
            continue;
        if (size && kind == ODCT_JOIN_EXIF && odct_is_tiff(part))
            break;
        const size_t gap = size && kind == ODCT_JOIN_COMMENTS;
        if (to) {
            memset(to + size, '\n', gap);
            memcpy(to + size + gap, part.data, part.size);
        }
        size += gap + part.size;
    }
    return size;
}

/* Each chunk starts with its number, from 1, and the count of chunks (ICC.1, annex B.4). Of two
 * whole profiles, the first counts. */
size_t odct_icc_join(odct_bytes file, void *profile, size_t capacity)
{
    odct_bytes chunks[256] = {{0}}, payload;
    uint32_t count = 0, found = 0;
    odct_marker marker;
    while (file.size && odct_next_header_marker(&file, &marker)) {
        if (!odct_is_icc(&marker, &payload))
            continue;
        const uint32_t number = payload.data[0];
        if (found && found == count && number >= 1 && number <= payload.data[1])
            break;
        if (!count)
            count = payload.data[1];
        if (payload.data[1] != count || number < 1 || number > count || chunks[number].data)
            return 0;
        chunks[number] = (odct_bytes){payload.data + 2, payload.size - 2};
        found++;
    }

    size_t total = 0;
    for (uint32_t number = 1; number <= count; number++) {
        if (!chunks[number].data)
            return 0;
        total += chunks[number].size;
    }
    uint8_t *to = total <= capacity ? profile : NULL;
    for (uint32_t number = 1; to && number <= count; number++) {
        memcpy(to, chunks[number].data, chunks[number].size);
        to += chunks[number].size;
    }
    return total;
}

/* A resource is "8BIM", an id, a counted name and counted data. The last two are padded to even. */
bool odct_next_resource(odct_bytes *rest, odct_resource *resource)
{
    if (rest->size < ODCT_RESOURCE_HEADER_SIZE || memcmp(rest->data, "8BIM", 4) != 0)
        return false;
    const size_t start = 6 + ODCT_ROUND_UP(1u + rest->data[6], 2) + 4;
    if (start > rest->size)
        return false;
    const size_t size = ODCT_MIN(odct_big_endian32(rest->data + start - 4), rest->size - start);
    *resource = (odct_resource){
        odct_big_endian16(rest->data + 4), {rest->data, start + size}, {rest->data + start, size}};
    *rest = odct_bytes_after(*rest, ODCT_MIN(start + size + size % 2, rest->size));
    return true;
}
