/* Walking over Photoshop's image resources, and correcting those that depend on the pixels. */
#include "jpeg/photoshop.h"

#include "jpeg/segments.h"
#include "jpeg/tiff.h"
#include "util/numbers.h"

enum {
    RESOLUTION = 0x03ED,
    OLD_THUMBNAIL = 0x0409,
    THUMBNAIL = 0x040C,
    FIRST_COPY = 0x0422, /* Two copies of EXIF and one of XMP. */
    LAST_COPY = 0x0424,
    FIRST_PATH = 0x07D0,
    LAST_PATH = 0x0BB5
};

/* A path is a list of records. A knot has three points, each a vertical and a horizontal share of
 * the image with 24 bits after the point. */
static void move_path(uint8_t *records, size_t size, const odct_change *change)
{
    enum { RECORD_SIZE = 26, KNOT_KINDS = 1 << 1 | 1 << 2 | 1 << 4 | 1 << 5, WHOLE = 1 << 24 };
    for (uint8_t *record = records; record + RECORD_SIZE <= records + size; record += RECORD_SIZE) {
        const uint32_t kind = odct_big_endian16(record);
        if (kind > 5 || !(KNOT_KINDS >> kind & 1))
            continue;
        for (uint8_t *point = record + 2; point < record + RECORD_SIZE; point += 8) {
            const int32_t old[2] = {(int32_t)odct_big_endian32(point + 4),
                                    (int32_t)odct_big_endian32(point)};
            for (uint32_t axis = 0; axis < 2; axis++) {
                const double share = odct_move_share(change, axis, (double)old[axis] / WHOLE);
                odct_put_number(point + (odct_new_axis(change, axis) ? 0 : 4),
                                (uint32_t)(int32_t)(ODCT_CLAMP(share, -127, 127) * WHOLE), 4, true);
            }
        }
    }
}

static void swap_resolutions(uint8_t *data)
{
    uint8_t across[8];
    memcpy(across, data, sizeof across);
    memcpy(data, data + sizeof across, sizeof across);
    memcpy(data + sizeof across, across, sizeof across);
}

static bool goes(uint32_t id, const odct_edit *edit)
{
    if (id == ODCT_IPTC_RESOURCE)
        return !(edit->keep & (ODCT_KEEP_IPTC | ODCT_KEEP_COPYRIGHT));
    if (!odct_keeps_unread(edit, ODCT_KEEP_OTHER))
        return true;
    return odct_outdates_previews(&edit->change) &&
           (id == OLD_THUMBNAIL || id == THUMBNAIL || (id >= FIRST_COPY && id <= LAST_COPY));
}

static void add_resource(const odct_resource *resource, const odct_edit *edit, odct_buffer *to)
{
    const odct_change *change = &edit->change;
    const size_t header = (size_t)(resource->data.data - resource->whole.data);
    size_t size = resource->data.size;
    uint8_t *whole = odct_buffer_extend(to, header + size);
    if (!whole)
        return;
    uint8_t *data = (uint8_t *)memcpy(whole, resource->whole.data, header + size) + header;
    if (resource->id == ODCT_IPTC_RESOURCE &&
        (odct_outdates_previews(change) || !odct_keeps_unread(edit, ODCT_KEEP_IPTC))) {
        const size_t edited = odct_edit_iptc(resource->whole, edit, data);
        to->size -= size - edited;
        size = edited;
    }
    if (resource->id == RESOLUTION && size >= 16 && change->is_transposed)
        swap_resolutions(data);
    if (resource->id >= FIRST_PATH && resource->id <= LAST_PATH && odct_moves_pixels(change))
        move_path(data, size, change);
    odct_put_number(data - 4, (uint32_t)size, 4, true);
    odct_buffer_add(to, "", size % 2);
}

void odct_preserve_resources(odct_bytes resources, const odct_edit *edit, odct_buffer *to)
{
    for (odct_resource each; odct_next_resource(&resources, &each);)
        if (!goes(each.id, edit))
            add_resource(&each, edit, to);
    if (odct_keeps_unread(edit, ODCT_KEEP_OTHER))
        odct_buffer_add(to, resources.data, resources.size);
}
