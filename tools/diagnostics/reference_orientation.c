/* The oracle's own reading of a file's orientation. */
#include "reference_orientation.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { TAG = 0x112, SHORT = 3, LONG = 4, SIGNED_SHORT = 8, SIGNED_LONG = 9 };

static const char exif_label[] = "Exif\0", xmp_label[] = "http://ns.adobe.com/xap/1.0/";

/* The number at `offset` in a TIFF block, or 0 if the block ends first. */
static size_t tiff_number(const uint8_t *tiff, size_t size, size_t offset, size_t bytes)
{
    if (offset > size || bytes > size - offset)
        return 0;
    size_t number = 0;
    for (size_t i = 0; i < bytes; i++)
        number = number << 8 | tiff[offset + (tiff[0] == 'M' ? i : bytes - 1 - i)];
    return number;
}

static bool starts_with(const uint8_t *bytes, size_t size, const char *start, size_t length)
{
    return size >= length && memcmp(bytes, start, length) == 0;
}

static bool starts_tiff(const uint8_t *bytes, size_t size)
{
    return starts_with(bytes, size, "II*\0", 4) || starts_with(bytes, size, "MM\0*", 4);
}

/* 0 if there is no tag. */
static uint32_t tiff_orientation(const uint8_t *tiff, size_t size)
{
    if (!starts_tiff(tiff, size))
        return 0;
    const size_t directory = tiff_number(tiff, size, 4, 4);
    const size_t count = tiff_number(tiff, size, directory, 2);
    for (size_t i = 0; i < count; i++) {
        const size_t entry = directory + 2 + 12 * i;
        if (entry + 12 > size || tiff_number(tiff, size, entry, 2) != TAG)
            continue;
        const size_t type = tiff_number(tiff, size, entry + 2, 2);
        const bool is_long = type == LONG || type == SIGNED_LONG;
        const size_t value = tiff_number(tiff, size, entry + 8, is_long ? 4 : 2);
        const bool is_number = is_long || type == SHORT || type == SIGNED_SHORT;
        return is_number && value >= 1 && value <= 8 ? (uint32_t)value : 1;
    }
    return 0;
}

/* A block goes on in later segments, until one starts another. */
static uint32_t exif_orientation(j_decompress_ptr decoder)
{
    size_t room = 1, size = 0;
    for (jpeg_saved_marker_ptr segment = decoder->marker_list; segment; segment = segment->next)
        room += segment->data_length;
    uint8_t *tiff = decoder->mem->alloc_large((j_common_ptr)decoder, JPOOL_IMAGE, room);
    for (jpeg_saved_marker_ptr segment = decoder->marker_list; segment; segment = segment->next) {
        const uint8_t *part = segment->data, *end = part + segment->data_length;
        while (starts_with(part, (size_t)(end - part), exif_label, sizeof exif_label))
            part += sizeof exif_label;
        const size_t length = (size_t)(end - part);
        if (part == segment->data || !length)
            continue;
        if (size && starts_tiff(part, length))
            break;
        memcpy(tiff + size, part, length);
        size += length;
    }
    return tiff_orientation(tiff, size);
}

/* Writes the name of the property as this packet spells it, with the prefix that it declares. */
static void spell_name(const char *text, size_t size, char *name, size_t room)
{
    static const char uri[] = "http://ns.adobe.com/tiff/1.0/";
    const char *end = memmem(text, size, uri, strlen(uri)), *start = end;
    while (start && start > text && start[-1] != ':')
        start--;
    if (start)
        snprintf(name, room, "%.*s:Orientation", (int)strcspn(start, "= \t\r\n:"), start);
    else
        snprintf(name, room, "tiff:Orientation");
}

static uint32_t xmp_orientation(const uint8_t *text, size_t size)
{
    char name[64];
    spell_name((const char *)text, size, name, sizeof name);
    const uint8_t *at = memmem(text, size, name, strlen(name)), *end = text + size;
    if (!at)
        return 1;
    for (at += strlen(name); at < end && strchr("=\"'> \t\r\n", *at);)
        at++;
    return at < end && *at >= '1' && *at <= '8' ? *at - (uint32_t)'0' : 1;
}

uint32_t reference_orientation(j_decompress_ptr decoder)
{
    const uint32_t by_exif = exif_orientation(decoder);
    uint32_t by_xmp = 1;
    for (jpeg_saved_marker_ptr segment = decoder->marker_list; segment; segment = segment->next)
        if (starts_with(segment->data, segment->data_length, xmp_label, sizeof xmp_label))
            by_xmp = xmp_orientation(segment->data, segment->data_length);
    return by_exif ? by_exif : by_xmp;
}
