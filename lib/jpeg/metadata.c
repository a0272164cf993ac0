/* Finding a file's EXIF block and ICC profile. Of EXIF only the orientation tag is read. */
#include "jpeg/metadata.h"

#include <string.h>

bool odct_is_exif(const odct_marker *marker, odct_bytes *block)
{
    return odct_is_labelled(marker, 1, "Exif\0", 6, block);
}

bool odct_is_icc(const odct_marker *marker, odct_bytes *chunk)
{
    return odct_is_labelled(marker, 2, "ICC_PROFILE", 12, chunk) && chunk->size >= 2;
}

/* A number of `length` bytes in the block's byte order. Past the end it is 0. */
static uint32_t tiff_number(odct_bytes tiff, uint64_t offset, uint32_t length)
{
    uint32_t number = 0;
    if (offset + length <= tiff.size)
        for (uint32_t i = 0; i < length; i++)
            number = number << 8 | tiff.data[offset + (tiff.data[0] == 'M' ? i : length - 1 - i)];
    return number;
}

static void read_orientation(odct_exif *exif)
{
    enum { ORIENTATION_TAG = 0x0112, TYPE_SHORT = 3, TYPE_LONG = 4 };
    const odct_bytes tiff = exif->block;
    if (tiff.size < 4 || (memcmp(tiff.data, "II*\0", 4) != 0 && memcmp(tiff.data, "MM\0*", 4) != 0))
        return;
    const uint64_t directory = tiff_number(tiff, 4, 4);
    const uint32_t entries = tiff_number(tiff, directory, 2);
    for (uint64_t i = 0, entry = directory + 2; i < entries; i++, entry += 12) {
        if (entry + 12 > tiff.size)
            return;
        if (tiff_number(tiff, entry, 2) != ORIENTATION_TAG)
            continue;
        const uint32_t type = tiff_number(tiff, entry + 2, 2);
        const uint32_t length = type == TYPE_LONG ? 4 : 2;
        const uint32_t value = tiff_number(tiff, entry + 8, length);
        if ((type == TYPE_SHORT || type == TYPE_LONG) && value >= 1 && value <= 8) {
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

/* Each chunk starts with its number, from 1, and the count of chunks (ICC.1, annex B.4). */
size_t odct_icc_join(odct_bytes file, void *profile, size_t capacity)
{
    odct_bytes chunks[256] = {{0}}, payload;
    uint32_t count = 0;
    odct_marker marker;
    while (file.size && odct_next_header_marker(&file, &marker)) {
        if (!odct_is_icc(&marker, &payload))
            continue;
        const uint32_t number = payload.data[0];
        if (!count)
            count = payload.data[1];
        if (payload.data[1] != count || number < 1 || number > count || chunks[number].data)
            return 0;
        chunks[number] = (odct_bytes){payload.data + 2, payload.size - 2};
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
