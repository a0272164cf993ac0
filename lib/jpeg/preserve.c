/* Goes through a file's segments and decides for each whether it is copied, corrected or left out.
 */
#include "jpeg/preserve.h"

#include "jpeg/extended_xmp.h"
#include "jpeg/links.h"
#include "jpeg/photoshop.h"
#include "jpeg/preview.h"
#include "jpeg/tiff.h"
#include "jpeg/xml.h"
#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>

#define GAIN_MAP_LABEL "urn:iso:std:iso:ts:21496:-1"

typedef struct keeper {
    const odct_header *header;
    const odct_preserving *asked;
    odct_edit edit;
    odct_trailer trailer;
    odct_buffer *out;
    odct_bytes rest; /* The file from the present segment on. */
    bool copies_all; /* Everything is kept, and the picture is the same. */
    bool has_flashpix_preview;
    bool has_seen_exif, has_seen_resources, has_seen_xmp;
    odct_error *error;
} keeper;

static bool is_metadata(uint32_t code)
{
    return (code & 0xF0) == ODCT_APP0 || code == ODCT_COM;
}

static bool has_label(const odct_marker *marker, uint32_t n, const char *label)
{
    odct_bytes payload;
    return odct_is_labelled(marker, n, label, strlen(label), &payload);
}

/* Returns the body of the copy, or NULL without memory. */
static uint8_t *copy(const keeper *k, const odct_marker *marker, size_t size)
{
    uint8_t *to = odct_buffer_extend(k->out, 4 + size);
    if (!to)
        return NULL;
    odct_put_number(to, 0xFF00 | marker->code, 2, true);
    odct_put_number(to + 2, (uint32_t)size + 2, 2, true);
    return memcpy(to + 4, marker->body.data, size);
}

static void copy_if(const keeper *k, const odct_marker *marker, bool stays)
{
    if (stays)
        copy(k, marker, marker->body.size);
}

static void add_split(const keeper *k, uint32_t n, odct_bytes label, odct_bytes data)
{
    uint8_t *to = odct_buffer_extend(k->out, odct_write_split(ODCT_APP0 + n, label, data, NULL));
    if (to)
        odct_write_split(ODCT_APP0 + n, label, data, to);
}

/* It always stays, since it says that the samples are YCbCr. */
static void add_jfif(const keeper *k, const odct_marker *marker)
{
    enum { UNIT = 7, ACROSS = 8, DOWN = 10, THUMBNAIL = 12, SIZE = 14 };
    const odct_change *change = &k->edit.change;
    const bool keeps_thumbnail = k->edit.keep & ODCT_KEEP_OTHER && !odct_outdates_previews(change);
    uint8_t *body = copy(k, marker, keeps_thumbnail ? marker->body.size : SIZE);
    if (!body)
        return;
    if (!keeps_thumbnail)
        memset(body + THUMBNAIL, 0, 2);
    if (!(k->edit.keep & ODCT_KEEP_DENSITY)) {
        memcpy(body + UNIT, (uint8_t[]){0, 0, 1, 0, 1}, 5);
    } else if (change->is_transposed) {
        memcpy(body + ACROSS, marker->body.data + DOWN, 2);
        memcpy(body + DOWN, marker->body.data + ACROSS, 2);
    }
}

/* It always stays, since it says how the colours are coded. */
static void add_adobe(const keeper *k, const odct_marker *marker)
{
    enum { COLOR_TRANSFORM = 11 };
    uint8_t *body = copy(k, marker, marker->body.size);
    if (body && k->edit.change.is_recolored)
        body[COLOR_TRANSFORM] = 0;
}

/* Adds the block that starts at the present segment, or with a `size` of 0 only an orientation. */
static void add_exif_block(keeper *k, size_t size)
{
    const uint64_t inside = ODCT_KEEP_EXIF | ODCT_KEEP_XMP | ODCT_KEEP_IPTC;
    uint8_t *joined = calloc(size + odct_exif_room(size), 1), *block = joined;
    if (joined && size)
        odct_join(k->rest, ODCT_JOIN_EXIF, joined);
    if (joined && size && odct_keeps_unread(&k->edit, inside)) {
        size = odct_patch_exif(joined, size, &k->edit.change);
    } else if (joined) {
        block += size;
        size = odct_edit_exif((odct_bytes){joined, size}, &k->edit, block);
    }
    if (joined && size != SIZE_MAX)
        add_split(k, 1, ODCT_BYTES_OF(ODCT_EXIF_LABEL), (odct_bytes){block, size});
    else
        k->out->has_failed = true;
    free(joined);
}

static void add_exif(keeper *k, odct_bytes part)
{
    const bool is_first = !k->has_seen_exif;
    k->has_seen_exif = true;
    if (is_first || (odct_is_tiff(part) && k->edit.keep & ODCT_KEEP_EXIF))
        add_exif_block(k, odct_join(k->rest, ODCT_JOIN_EXIF, NULL));
}

static void add_resources(keeper *k)
{
    const size_t size = k->has_seen_resources ? 0 : odct_join(k->rest, ODCT_JOIN_PHOTOSHOP, NULL);
    odct_buffer joined = {0}, kept = {0};
    k->has_seen_resources = true;
    if (odct_buffer_extend(&joined, size)) {
        odct_join(k->rest, ODCT_JOIN_PHOTOSHOP, joined.data);
        odct_preserve_resources((odct_bytes){joined.data, size}, &k->edit, &kept);
    }
    add_split(k, 13, ODCT_BYTES_OF(ODCT_PHOTOSHOP_LABEL), (odct_bytes){kept.data, kept.size});
    k->out->has_failed |= joined.has_failed || kept.has_failed;
    free(joined.data);
    free(kept.data);
}

static bool mentions(odct_bytes packet, const char *const *words)
{
    while (*words && !memmem(packet.data, packet.size, *words, strlen(*words)))
        words++;
    return *words;
}

/* Edits a packet into `to`. One that is malformed stays as it is, if it cannot have become untrue.
 */
static odct_status edit_packet(const keeper *k, odct_bytes packet, const char *guid,
                               odct_buffer *to)
{
    static const char *const dependent[] = {"Orientation", "Dimension", "Width",
                                            "Thumbnail",   "Region",    "Container",
                                            "hdrgm",       "Video",     NULL};
    if (!odct_buffer_extend(to, odct_xmp_room(packet.size)))
        return to->has_failed ? ODCT_NO_MEMORY(k->error) : ODCT_OK;
    to->size = odct_edit_xmp(packet, &k->edit, guid, to->data);
    if (to->size == SIZE_MAX)
        return ODCT_NO_MEMORY(k->error);
    if (to->size || !odct_xml_trim(packet).size || !(k->edit.keep & ODCT_KEEP_XMP))
        return ODCT_OK;
    if (!odct_keeps_unread(&k->edit, ODCT_KEEP_XMP) || mentions(packet, dependent))
        return ODCT_FAIL(k->error, ODCT_ERR_UNSUPPORTED,
                         "its XMP is malformed, and cannot be corrected; to go on without it, "
                         "leave `xmp` and `trailer` out of what is kept");
    odct_buffer_add(to, packet.data, packet.size);
    return ODCT_OK;
}

/* Only the first packet can have an extension. */
static odct_status add_xmp(keeper *k, odct_bytes packet)
{
    static const char *const further_images[] = {"ns.google.com/photos/1.0/depthmap/",
                                                 "ns.google.com/photos/1.0/image/",
                                                 "ns.leiainc.com/photos/1.0/image/", NULL};
    if (k->edit.keep & ODCT_KEEP_TRAILER && odct_moves_pixels(&k->edit.change) &&
        mentions(packet, further_images))
        return ODCT_FAIL(k->error, ODCT_ERR_UNSUPPORTED,
                         "its XMP holds a depth map or another image, which cannot be turned or "
                         "cut with it; to go on without that, leave `trailer` out of what is kept");
    odct_header own = *k->header;
    own.xmp = packet;
    uint8_t *joined = NULL;
    size_t size = 0;
    if (!k->has_seen_xmp && !odct_extended_xmp_join(&own, &joined, &size))
        return ODCT_NO_MEMORY(k->error);
    k->has_seen_xmp = true;

    odct_buffer edited = {0}, extension = {0};
    odct_extended_xmp named = {0};
    odct_status status = edit_packet(k, (odct_bytes){joined, size}, NULL, &extension);
    if (status == ODCT_OK && extension.size)
        named = odct_extended_xmp_of((odct_bytes){extension.data, extension.size});
    if (status == ODCT_OK)
        status = edit_packet(k, packet, extension.size ? named.guid : NULL, &edited);
    if (status == ODCT_OK && edited.size > ODCT_MAX_SEGMENT - sizeof ODCT_XMP_LABEL)
        status = ODCT_FAIL(k->error, ODCT_ERR_UNSUPPORTED,
                           "its XMP no longer fits a segment once it is corrected");
    packet = (odct_bytes){edited.data, edited.size};
    uint8_t *to = status == ODCT_OK && packet.size
                      ? odct_buffer_extend(k->out, odct_write_xmp(packet, &named, NULL))
                      : NULL;
    if (to)
        odct_write_xmp(packet, &named, to);
    free(edited.data);
    free(extension.data);
    free(joined);
    return status;
}

static odct_status add_other(const keeper *k, const odct_marker *marker)
{
    const odct_change *change = &k->edit.change;
    const bool is_preview =
        has_label(marker, 0, "JFXX") || (k->has_flashpix_preview && has_label(marker, 2, "FPXR"));
    if (!odct_keeps_unread(&k->edit, ODCT_KEEP_OTHER) ||
        (is_preview && odct_outdates_previews(change)))
        return ODCT_OK;
    if (odct_moves_pixels(change) && odct_find_preview(marker->body).size)
        return ODCT_FAIL(k->error, ODCT_ERR_UNSUPPORTED,
                         "its APP%u segment holds another image, which cannot be turned or cut "
                         "with it; to go on without that, leave `other` out of what is kept",
                         marker->code - ODCT_APP0);
    copy_if(k, marker, true);
    return ODCT_OK;
}

/* Whether the first segments have taken this one's place. */
static bool is_replaced(const keeper *k, const odct_marker *marker)
{
    const uint64_t given = k->asked->given;
    odct_bytes payload;
    return k->asked->first.size &&
           (has_label(marker, 0, "JFIF") || has_label(marker, 14, "Adobe") ||
            (given & ODCT_KEEP_COMMENT && marker->code == ODCT_COM) ||
            (given & ODCT_KEEP_EXIF && odct_is_exif(marker, &payload)) ||
            (given & ODCT_KEEP_XMP && has_label(marker, 1, "http://ns.adobe.com/")) ||
            (given & ODCT_KEEP_ICC && odct_is_icc(marker, &payload)) ||
            (given & ODCT_KEEP_IPTC && has_label(marker, 13, ODCT_PHOTOSHOP_LABEL)));
}

static odct_status add_segment(keeper *k, const odct_marker *marker)
{
    const uint64_t keep = k->edit.keep;
    odct_bytes payload;
    if (k->copies_all)
        copy_if(k, marker, true);
    else if (marker->code == ODCT_COM)
        copy_if(k, marker, keep & ODCT_KEEP_COMMENT);
    else if (has_label(marker, 0, "JFIF") && marker->body.size >= 14)
        add_jfif(k, marker);
    else if (has_label(marker, 14, "Adobe") && marker->body.size >= 12)
        add_adobe(k, marker);
    else if (odct_is_exif(marker, &payload))
        add_exif(k, payload);
    else if (odct_is_xmp(marker, &payload))
        return keep & (ODCT_KEEP_XMP | ODCT_KEEP_COPYRIGHT) ? add_xmp(k, payload) : ODCT_OK;
    else if (odct_is_icc(marker, &payload)) /* A profile for colours does not suit a grey image. */
        copy_if(k, marker, keep & ODCT_KEEP_ICC && !k->edit.change.is_recolored);
    else if (odct_is_mpf(marker, &payload) || has_label(marker, 2, GAIN_MAP_LABEL))
        copy_if(k, marker, keep & ODCT_KEEP_TRAILER);
    else if (has_label(marker, 13, ODCT_PHOTOSHOP_LABEL))
        add_resources(k);
    else if (!has_label(marker, 1, ODCT_EXTENDED_XMP_LABEL))
        return add_other(k, marker);
    return ODCT_OK;
}

/* Finds the trailer and its index. Returns where the last metadata ends, which can be after a scan.
 */
static const uint8_t *survey(keeper *k)
{
    odct_bytes rest = odct_bytes_after(k->header->file, 2), payload;
    const uint8_t *end = rest.data;
    k->trailer.old = odct_bytes_after(rest, rest.size);
    for (odct_marker marker; odct_next_marker(&rest, &marker);) {
        if (marker.code == ODCT_EOI) {
            k->trailer.old = rest;
            break;
        }
        if (is_metadata(marker.code))
            end = rest.data;
        if (!k->trailer.index.size && odct_is_mpf(&marker, &payload))
            k->trailer.index = payload;
        k->has_flashpix_preview |=
            has_label(&marker, 2, "FPXR") && odct_find_preview(marker.body).size;
    }
    return end;
}

static odct_status add_segments(keeper *k, const uint8_t *end)
{
    odct_bytes rest = odct_bytes_between(k->header->file.data + 2, end);
    odct_status status = ODCT_OK;
    odct_marker marker;
    odct_buffer_add(k->out, k->asked->first.data, k->asked->first.size);
    while (status == ODCT_OK && odct_next_marker(&rest, &marker)) {
        k->rest = odct_bytes_between(marker.after - 2, end);
        if (is_metadata(marker.code) && !is_replaced(k, &marker))
            status = add_segment(k, &marker);
    }
    /* An orientation that came from XMP has to outlast it. */
    const uint64_t given = k->asked->given;
    if (!k->has_seen_exif && !(given & ODCT_KEEP_EXIF) && !(k->edit.keep & ~given & ODCT_KEEP_XMP))
        add_exif_block(k, 0);
    return status;
}

static odct_remake remake_image;

/* For a further image, `asked` has no `recode`, since the images after it are not its own. */
static odct_status preserve(const odct_header *header, const odct_edit *edit,
                            const odct_preserving *asked, odct_preserved *preserved,
                            odct_error *error)
{
    *preserved = (odct_preserved){0};
    keeper k = {.header = header,
                .asked = asked,
                .edit = *edit,
                .out = &preserved->segments,
                .copies_all = odct_keeps_unread(edit, ODCT_KEEP_ALL) &&
                              !odct_outdates_previews(&edit->change) &&
                              edit->change.orientation == edit->change.old_orientation,
                .error = error};
    const uint8_t *end = survey(&k);
    odct_status status = ODCT_OK;
    if (edit->keep & ODCT_KEEP_TRAILER)
        status = !asked->recode || odct_trailer_read(&k.trailer)
                     ? odct_trailer_make(&k.trailer, edit, remake_image, (void *)asked, error)
                     : ODCT_NO_MEMORY(error);
    k.edit.trailer = &k.trailer;
    if (status == ODCT_OK)
        status = add_segments(&k, end);
    const bool has_failed = k.out->has_failed || k.trailer.made.has_failed;
    if (status == ODCT_OK && !has_failed && edit->keep & ODCT_KEEP_TRAILER)
        odct_links_find(header->file, &k.trailer, k.out, &preserved->links);
    preserved->trailer = k.trailer.made;
    free(k.trailer.images);
    return status == ODCT_OK && (has_failed || preserved->links.has_failed) ? ODCT_NO_MEMORY(error)
                                                                            : status;
}

static odct_status remake_image(void *context, const odct_header *image,
                                const odct_recoding *recoding, const odct_edit *edit,
                                odct_buffer *to, odct_error *error)
{
    const odct_preserving *asked = context;
    odct_preserved preserved;
    uint8_t *recoded = NULL;
    size_t size = 0;
    odct_status status = preserve(image, edit, &(odct_preserving){0}, &preserved, error);
    if (status == ODCT_OK && recoding)
        status = asked->recode(asked->context, image, recoding, &recoded, &size, error);
    if (status == ODCT_OK)
        odct_preserved_join(&preserved, recoding ? (odct_bytes){recoded, size} : image->file, to);
    free(recoded);
    odct_preserved_clear(&preserved);
    return status;
}

odct_status odct_preserve(const odct_header *header, const odct_change *change,
                          const odct_preserving *asked, odct_preserved *preserved,
                          odct_error *error)
{
    const odct_edit edit = {.keep = asked->keep, .change = *change, .is_lossless = true};
    return preserve(header, &edit, asked, preserved, error);
}

void odct_preserved_join(const odct_preserved *preserved, odct_bytes image, odct_buffer *to)
{
    const size_t start = to->size;
    odct_buffer_add(to, image.data, 2);
    odct_buffer_add(to, preserved->segments.data, preserved->segments.size);
    odct_bytes rest = odct_bytes_after(image, 2);
    const uint8_t *copied = rest.data;
    for (odct_marker marker = {0}; marker.code != ODCT_EOI && odct_next_marker(&rest, &marker);) {
        if (is_metadata(marker.code)) {
            odct_buffer_add(to, copied, (size_t)(marker.after - 2 - copied));
            copied = rest.data;
        }
    }
    odct_buffer_add(to, copied, (size_t)(rest.data - copied));
    const size_t image_size = to->size - start;
    odct_buffer_add(to, preserved->trailer.data, preserved->trailer.size);
    if (!to->has_failed)
        odct_links_write(&preserved->links, to->data + start, image_size);
}

void odct_preserved_clear(odct_preserved *preserved)
{
    free(preserved->segments.data);
    free(preserved->trailer.data);
    free(preserved->links.data);
    *preserved = (odct_preserved){0};
}
