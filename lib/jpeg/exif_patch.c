/* Correcting an EXIF block where it lies. No byte moves, so whatever a maker has put into it keeps
 * its offsets, and previews are overwritten with zeros. */
#include "jpeg/edit.h"

#include "jpeg/preview.h"
#include "jpeg/tiff.h"
#include "util/numbers.h"

enum { STRIP_START = 0x0111, STRIP_SIZE = 0x0117, PREVIEW_START = 0x0201, PREVIEW_SIZE = 0x0202 };

typedef struct patcher {
    uint8_t *data;
    odct_bytes tiff; /* The same bytes, for reading. */
    const odct_change *change;
} patcher;

static void put(const patcher *p, uint64_t at, uint32_t number, uint32_t length)
{
    if (at + length <= p->tiff.size)
        odct_put_number(p->data + at, number, length, p->data[0] == 'M');
}

/* The bytes of an entry's one number, or 0 if it holds something else. */
static uint32_t number_length(const patcher *p, uint64_t entry)
{
    const uint32_t type = odct_tiff_number(p->tiff, entry + 2, 2);
    if (!entry || odct_tiff_number(p->tiff, entry + 4, 4) != 1)
        return 0;
    if (type == ODCT_TIFF_SHORT || type == ODCT_TIFF_SSHORT)
        return 2;
    return type == ODCT_TIFF_LONG || type == ODCT_TIFF_SLONG ? 4 : 0;
}

static uint32_t get_number(const patcher *p, uint32_t directory, uint32_t tag)
{
    const uint64_t entry = odct_tiff_find(p->tiff, directory, tag);
    return odct_tiff_number(p->tiff, entry + 8, number_length(p, entry));
}

static void set_number(const patcher *p, uint32_t directory, uint32_t tag, uint32_t number)
{
    const uint64_t entry = odct_tiff_find(p->tiff, directory, tag);
    put(p, entry + 8, number, number_length(p, entry));
}

/* The height's tag follows the width's. */
static void set_size(const patcher *p, uint32_t directory, uint32_t width_tag)
{
    set_number(p, directory, width_tag, p->change->width);
    set_number(p, directory, width_tag + 1, p->change->height);
}

/* Exchanges the values of a tag for across and of the next one, which is for down. */
static void swap_axes(const patcher *p, uint32_t directory, uint32_t across_tag)
{
    const uint64_t across = odct_tiff_find(p->tiff, directory, across_tag);
    const uint64_t down = odct_tiff_find(p->tiff, directory, across_tag + 1);
    uint8_t value[ODCT_TIFF_ENTRY_SIZE - 2];
    if (across && down) {
        memcpy(value, p->data + across + 2, sizeof value);
        memcpy(p->data + across + 2, p->data + down + 2, sizeof value);
        memcpy(p->data + down + 2, value, sizeof value);
    }
}

static void remove_entry(const patcher *p, uint32_t directory, uint64_t entry)
{
    const uint32_t count = odct_tiff_number(p->tiff, directory, 2);
    const uint64_t end = ODCT_MIN(odct_tiff_link(p->tiff, directory) + 4, p->tiff.size);
    memmove(p->data + entry, p->data + entry + ODCT_TIFF_ENTRY_SIZE,
            end - entry - ODCT_TIFF_ENTRY_SIZE);
    put(p, directory, count - 1, 2);
}

/* The subject is a point, which a diameter or a width and height may follow. It goes if the point
 * has been cut away. */
static void move_subject(const patcher *p, uint32_t directory, uint32_t tag)
{
    const odct_change *change = p->change;
    const uint64_t entry = odct_tiff_find(p->tiff, directory, tag);
    const uint32_t count = odct_tiff_number(p->tiff, entry + 4, 4);
    if (!entry || odct_tiff_number(p->tiff, entry + 2, 2) != ODCT_TIFF_SHORT || count < 2)
        return;
    const uint64_t at = count > 2 ? odct_tiff_number(p->tiff, entry + 8, 4) : entry + 8;
    uint32_t old[4];
    for (uint32_t i = 0; i < 4; i++)
        old[i] = odct_tiff_number(p->tiff, at + 2 * i, 2);
    /* Nothing is written before the entry's fate is known, since in a damaged block its numbers can
     * lie within the directory. */
    double place[2];
    for (uint32_t axis = 0; axis < 2; axis++) {
        const uint32_t side = odct_new_axis(change, axis) ? change->height : change->width;
        place[axis] = odct_move(change, axis, old[axis] + 0.5);
        if (place[axis] < 0 || place[axis] > side) {
            remove_entry(p, directory, entry);
            return;
        }
    }
    for (uint32_t axis = 0; axis < 2; axis++) {
        const uint32_t to = odct_new_axis(change, axis);
        put(p, at + 2 * to, (uint32_t)place[axis], 2);
        if (count == 4)
            put(p, at + 4 + 2 * to, old[2 + axis], 2);
    }
}

/* Sets the entries to 0 that give this size as one LONG, so that no reader looks for the preview.
 */
static void forget_size(const patcher *p, uint32_t size)
{
    /* A maker note can have a byte order of its own. */
    for (int is_big = 0; is_big < 2; is_big++) {
        uint8_t value[10];
        odct_put_number(value, ODCT_TIFF_LONG, 2, is_big);
        odct_put_number(value + 2, 1, 4, is_big);
        odct_put_number(value + 6, size, 4, is_big);
        uint8_t *found = memmem(p->data, p->tiff.size, value, sizeof value);
        if (found)
            memset(found + 6, 0, 4);
    }
}

/* Returns the size of the block, which is less if it ended with the thumbnail. */
static size_t remove_previews(const patcher *p, uint32_t first)
{
    enum { MAX_SIZES_TO_FORGET = 8 };
    const uint64_t link = odct_tiff_link(p->tiff, first);
    const uint32_t second = odct_tiff_number(p->tiff, link, 4);
    const bool is_jpeg = get_number(p, second, PREVIEW_SIZE);
    const uint64_t start = get_number(p, second, is_jpeg ? PREVIEW_START : STRIP_START);
    const uint64_t end = start + get_number(p, second, is_jpeg ? PREVIEW_SIZE : STRIP_SIZE);
    /* Some programs leave the link out, and other data then lies in its place. */
    if (odct_tiff_link(p->tiff, second) <= p->tiff.size)
        put(p, link, 0, 4);

    /* A wrong offset must not cost other metadata. */
    bool is_thumbnail = !is_jpeg && start > second && end <= p->tiff.size;
    if (is_thumbnail)
        memset(p->data + start, 0, end - start);
    odct_bytes rest = p->tiff;
    for (uint32_t i = 0; (rest = odct_find_preview(rest)).size; i++) {
        const size_t offset = (size_t)(rest.data - p->data);
        is_thumbnail |= offset == start;
        memset(p->data + offset, 0, rest.size);
        if (offset != start && i < MAX_SIZES_TO_FORGET)
            forget_size(p, (uint32_t)rest.size);
        rest = odct_bytes_after(p->tiff, offset + rest.size);
    }
    return is_thumbnail && end == p->tiff.size ? start : p->tiff.size;
}

size_t odct_patch_exif(uint8_t *block, size_t size, const odct_change *change)
{
    const patcher p = {block, {block, size}, change};
    if (!odct_is_tiff(p.tiff))
        return size;
    const uint32_t first = odct_tiff_number(p.tiff, 4, 4);
    const uint32_t photo = odct_tiff_value(p.tiff, first, ODCT_TIFF_PHOTO);
    const uint32_t interop = odct_tiff_value(p.tiff, photo, ODCT_TIFF_INTEROP);
    if (change->orientation != change->old_orientation)
        set_number(&p, first, ODCT_TIFF_ORIENTATION, change->orientation);
    if (odct_has_new_size(change)) {
        set_size(&p, first, 0x0100);   /* ImageWidth */
        set_size(&p, photo, 0xA002);   /* PixelXDimension */
        set_size(&p, interop, 0x1001); /* RelatedImageWidth */
    }
    if (change->is_transposed) {
        swap_axes(&p, first, 0x011A); /* XResolution */
        swap_axes(&p, photo, 0xA20E); /* FocalPlaneXResolution */
        swap_axes(&p, photo, 0x920E); /* The same in TIFF/EP. */
    }
    if (odct_moves_pixels(change)) {
        move_subject(&p, photo, 0x9214); /* SubjectArea */
        move_subject(&p, photo, 0xA214); /* SubjectLocation */
    }
    return odct_outdates_previews(change) ? remove_previews(&p, first) : size;
}
