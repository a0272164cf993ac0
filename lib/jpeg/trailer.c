/* Making a trailer follow the change of its main image. A further image is changed likewise where
 * that is exact. Anything else is copied, unless it may show the picture as it no longer is. */
#include "jpeg/trailer.h"

#include "jpeg/preview.h"
#include "jpeg/tiff.h"
#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>

/* An entry has four bytes each of attributes, size and offset, and four that name other entries. */
enum { ENTRIES_TAG = 0xB002, ENTRY_SIZE = 16 };

/* The low 24 bits of the attributes are the image's type, whose highest byte is its class. */
enum { TYPE_MASK = 0xFFFFFF, PREVIEW_CLASS = 1, VIEW_CLASS = 2 };
enum { PANORAMA = 0x020001, STEREO = 0x020002, MULTI_ANGLE = 0x020003 };

/* Unknown data of up to this size is taken for notes, such as the time zone that phones add. */
enum { MAX_NOTES_SIZE = 4096 };

#define LEAVE_OUT "; to go on without it, leave `trailer` out of what is kept"

/* Of several entries for one place, the one with the largest size comes last. */
static int by_place(const void *a, const void *b)
{
    const odct_further_image *x = a, *y = b;
    if (x->old.data == y->old.data)
        return (x->old.size > y->old.size) - (x->old.size < y->old.size);
    return x->old.data > y->old.data ? 1 : -1;
}

bool odct_trailer_read(odct_trailer *trailer)
{
    const odct_bytes index = trailer->index, old = trailer->old;
    const uint64_t tag =
        odct_is_tiff(index) ? odct_tiff_find(index, odct_tiff_number(index, 4, 4), ENTRIES_TAG) : 0;
    if (!tag)
        return true;
    const uint64_t count = odct_tiff_number(index, tag + 4, 4) / ENTRY_SIZE;
    const uint64_t first = odct_tiff_number(index, tag + 8, 4);
    if (!count || first + count * ENTRY_SIZE > index.size)
        return true;
    trailer->first_entry = first;
    odct_further_image *images = trailer->images = calloc(count, sizeof *images);
    if (!images)
        return false;

    /* Editors leave entries behind that point nowhere. They are not listed, and stay as they are.
     */
    size_t found = 0;
    const uint64_t before = (uint64_t)(old.data - index.data);
    for (size_t entry = first; entry < first + count * ENTRY_SIZE; entry += ENTRY_SIZE) {
        const uint64_t size = odct_tiff_number(index, entry + 4, 4);
        const uint64_t offset = odct_tiff_number(index, entry + 8, 4);
        if (offset >= before && offset - before < old.size) {
            const odct_bytes rest = odct_bytes_after(old, offset - before);
            images[found++] =
                (odct_further_image){.old = {rest.data, ODCT_MIN(size, rest.size)}, .entry = entry};
        }
    }
    qsort(images, found, sizeof *images, by_place);
    for (size_t i = 0; i + 1 < found; i++)
        images[i].old.size =
            ODCT_MIN(images[i].old.size, (size_t)(images[i + 1].old.data - images[i].old.data));
    trailer->image_count = found;
    return true;
}

static bool holds(odct_bytes bytes, const char *text)
{
    return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}

static bool is_padding(uint8_t byte)
{
    return byte == 0 || byte == 0xFF;
}

static odct_bytes without_padding(odct_bytes bytes)
{
    while (bytes.size && is_padding(bytes.data[bytes.size - 1]))
        bytes.size--;
    while (bytes.size && is_padding(bytes.data[0]))
        bytes = odct_bytes_after(bytes, 1);
    return bytes;
}

/* Copies bytes that MPF does not list. A video says itself which way is up, so it suits a picture
 * that is shown as before. It is found from the end of the file, so nothing after it may change. */
static odct_status add_unlisted(odct_trailer *trailer, odct_bytes bytes, bool is_last,
                                const odct_edit *edit, odct_error *error)
{
    const odct_change *change = &edit->change;
    odct_buffer_add(&trailer->made, bytes.data, bytes.size);
    const bool may_be_private = !odct_keeps_unread(edit, ODCT_KEEP_TRAILER);
    if ((!may_be_private && !odct_moves_pixels(change)) || !without_padding(bytes).size)
        return ODCT_OK;
    const bool has_video = holds(bytes, "ftyp");
    const bool has_image =
        odct_find_preview(bytes).size || holds(bytes, "\x89PNG") || holds(bytes, "DepthMap");
    const char *what = has_video ? "a video" : has_image ? "another image" : "unknown data";
    if (may_be_private)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "%s follows the image, and may hold the location or a serial "
                         "number" LEAVE_OUT,
                         what);
    const bool stays = has_video ? is_last && odct_is_shown_as_before(change)
                                 : without_padding(bytes).size <= MAX_NOTES_SIZE;
    if (has_image || !stays)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "%s follows the image, and cannot be turned or cut with it" LEAVE_OUT,
                         has_image && odct_is_shown_as_before(change) ? "another image" : what);
    return ODCT_OK;
}

/* The part of a further image that is kept, along one of its stored axes. */
typedef struct span {
    uint32_t start, length;
    uint32_t turned_start; /* Where it starts once the image is turned and trimmed. */
} span;

/* Finds the span that shows what the main image keeps. Returns false if it does not end between
 * pixels, or cannot be moved as whole MCUs. */
static bool find_span(const odct_change *change, uint32_t axis, const odct_frame *frame,
                      bool may_trim, span *found)
{
    const double *row = change->matrix + 3 * odct_new_axis(change, axis);
    const bool is_mirrored = row[axis] < 0;
    const uint64_t whole = axis ? change->old_height : change->old_width;
    const uint64_t kept = odct_new_axis(change, axis) ? change->height : change->width;
    const uint64_t from = (uint64_t)(is_mirrored ? row[2] - (double)kept : -row[2]);
    const uint32_t side = axis ? frame->height : frame->width;
    const uint32_t mcu = frame->components == 1 ? 8 : 8 * (axis ? frame->max_v : frame->max_h);
    const uint32_t trimmed = side / mcu * mcu;
    if (may_trim) {
        *found = (span){.length = is_mirrored ? trimmed : side};
        return found->length > 0;
    }
    const uint32_t start = (uint32_t)(from * side / whole),
                   length = (uint32_t)(kept * side / whole);
    *found = (span){start, length, is_mirrored ? trimmed - start - length : start};
    return from * side % whole == 0 && kept * side % whole == 0 &&
           (start + (is_mirrored ? length : 0)) % mcu == 0;
}

static odct_turn turn_of(const odct_change *change)
{
    static const odct_turn turns[2][2][2] = {
        {{ODCT_TURN_NONE, ODCT_TURN_BOTTOM_UP}, {ODCT_TURN_MIRROR, ODCT_TURN_180}},
        {{ODCT_TURN_TRANSPOSE, ODCT_TURN_270}, {ODCT_TURN_90, ODCT_TURN_TRANSVERSE}}};
    const double *m = change->matrix;
    return turns[change->is_transposed][m[0] + m[1] < 0][m[3] + m[4] < 0];
}

/* The change of a further image that follows the main one's, and keeps these spans. */
static odct_change change_of(const odct_header *image, const span spans[2], const odct_change *main)
{
    odct_change change = *main;
    change.old_width = image->frame.width;
    change.old_height = image->frame.height;
    change.width = spans[odct_new_axis(main, 0)].length;
    change.height = spans[odct_new_axis(main, 1)].length;
    change.old_orientation = image->exif.orientation;
    if (change.old_orientation != main->old_orientation)
        change.orientation = change.old_orientation;
    for (uint32_t axis = 0; axis < 2; axis++) {
        double *row = change.matrix + 3 * odct_new_axis(main, axis);
        const double start = spans[axis].start;
        row[2] = row[axis] < 0 ? start + spans[axis].length : -start;
    }
    return change;
}

/* Whether the views of a scene still lie as their MPF segments say, which are copied. Stereo views
 * are numbered from left to right, so mirroring each would invert the depth. Multi-angle views
 * state where the camera was, and those of a panorama their direction and their overlap. */
static bool keeps_arrangement(uint32_t type, const odct_change *change)
{
    switch (type) {
    case STEREO:
        return odct_keeps_shown_axis(change, 0);
    case MULTI_ANGLE:
        return odct_keeps_shown_axis(change, 0) && odct_keeps_shown_axis(change, 1);
    case PANORAMA:
        return odct_is_shown_as_before(change);
    default:
        return true;
    }
}

static odct_status add_image(odct_trailer *trailer, const odct_further_image *image,
                             const odct_edit *edit, odct_remake *remake, void *context,
                             odct_error *error)
{
    const odct_change *change = &edit->change;
    const uint32_t type = odct_tiff_number(trailer->index, image->entry, 4) & TYPE_MASK;
    const bool is_preview = type >> 16 == PREVIEW_CLASS, is_view = type >> 16 == VIEW_CLASS;
    const bool turns_gray = (is_preview || is_view) && change->is_recolored;
    const bool is_recoded = odct_moves_pixels(change) || turns_gray;
    odct_header header;
    if ((!is_recoded && odct_keeps_unread(edit, ODCT_KEEP_TRAILER)) ||
        odct_header_read(image->old, NULL, true, &header, NULL) != ODCT_OK)
        return add_unlisted(trailer, image->old, false, edit, error);
    if (odct_moves_pixels(change) && !keeps_arrangement(type, change))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "another view follows the image, and would no longer lie as its MPF "
                         "segment says" LEAVE_OUT);

    const odct_frame *frame = &header.frame;
    const bool may_trim = is_preview && !change->is_cut;
    span spans[2];
    if (!find_span(change, 0, frame, may_trim, &spans[0]) ||
        !find_span(change, 1, frame, may_trim, &spans[1]))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "%s of %ux%u follows the image, and its MCUs do not let it be turned or "
                         "cut alike" LEAVE_OUT,
                         is_preview ? "a preview" : "a gain map or other image", frame->width,
                         frame->height);
    const span x = spans[odct_new_axis(change, 0)], y = spans[odct_new_axis(change, 1)];
    const odct_recoding recoding = {
        {x.turned_start, y.turned_start, x.length, y.length}, turn_of(change), turns_gray};
    odct_edit own = {.keep = edit->keep | ODCT_KEEP_ICC,
                     .change = change_of(&header, spans, change),
                     .is_lossless = true};
    own.change.is_recolored = turns_gray;
    odct_error why;
    const odct_status status =
        remake(context, &header, is_recoded ? &recoding : NULL, &own, &trailer->made, &why);
    return status == ODCT_OK
               ? ODCT_OK
               : ODCT_FAIL(error, status, "in an image that follows the first: %s", why.message);
}

odct_status odct_trailer_make(odct_trailer *trailer, const odct_edit *edit, odct_remake *remake,
                              void *context, odct_error *error)
{
    const uint8_t *next = trailer->old.data, *end = next + trailer->old.size;
    for (size_t i = 0; i < trailer->image_count; i++) {
        odct_further_image *image = &trailer->images[i];
        odct_status status =
            add_unlisted(trailer, odct_bytes_between(next, image->old.data), false, edit, error);
        image->start = trailer->made.size;
        if (status == ODCT_OK)
            status = add_image(trailer, image, edit, remake, context, error);
        if (status != ODCT_OK)
            return status;
        image->size = trailer->made.size - image->start;
        next = image->old.data + image->old.size;
    }
    return add_unlisted(trailer, odct_bytes_between(next, end), true, edit, error);
}

size_t odct_trailer_move(const odct_trailer *trailer, size_t offset)
{
    size_t moved = offset;
    for (size_t i = 0; i < trailer->image_count; i++) {
        const odct_further_image *image = &trailer->images[i];
        if (image->old.data < trailer->old.data + offset)
            moved += image->size - image->old.size;
    }
    return moved;
}
