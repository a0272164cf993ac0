/* Chooses the metadata that an output takes over, and has each kind edited to suit it. */
#include "jpeg/carry.h"

#include "jpeg/edit.h"
#include "jpeg/extended_xmp.h"
#include "jpeg/stated_icc.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

/* The kinds that lie in an EXIF block. */
enum { EXIF_KINDS = ODCT_KEEP_EXIF | ODCT_KEEP_GPS | ODCT_KEEP_SERIAL };

static void carry_density(const odct_frame *frame, const odct_change *change,
                          odct_encoding *encoding)
{
    const bool says_something = frame->density_unit || frame->x_density != frame->y_density;
    if (change->is_scaled || !says_something || frame->density_unit > 2 || !frame->x_density ||
        !frame->y_density)
        return;
    encoding->density_unit = frame->density_unit;
    encoding->x_density = change->is_transposed ? frame->y_density : frame->x_density;
    encoding->y_density = change->is_transposed ? frame->x_density : frame->y_density;
}

/* Points one kind at `size` bytes from `*next` on, if there are any. */
static void take(const void **data, size_t *stated, uint8_t **next, size_t size)
{
    if (size) {
        *data = *next;
        *stated = size;
        *next += size;
    }
}

uint64_t odct_given_kinds(const odct_encoding *encoding)
{
    return (encoding->icc_size ? ODCT_KEEP_ICC : 0) | (encoding->exif_size ? EXIF_KINDS : 0) |
           (encoding->xmp_size ? ODCT_KEEP_XMP : 0) | (encoding->iptc_size ? ODCT_KEEP_IPTC : 0) |
           (encoding->comment_size ? ODCT_KEEP_COMMENT : 0) |
           (encoding->x_density ? ODCT_KEEP_DENSITY : 0);
}

/* The kinds that `encoding` wants and does not have. */
static uint64_t wanted_kinds(const odct_encoding *encoding)
{
    const uint64_t keep = encoding->keep;
    const uint64_t for_credits =
        keep & ODCT_KEEP_COPYRIGHT ? ODCT_KEEP_EXIF | ODCT_KEEP_XMP | ODCT_KEEP_IPTC : 0;
    return (keep | for_credits | (odct_keeps_icc(keep) ? ODCT_KEEP_ICC : 0)) & ODCT_KEEP_ALL &
           ~odct_given_kinds(encoding);
}

/* The orientation goes into an EXIF block even if nothing else does. */
static bool states_orientation(const odct_encoding *encoding, const odct_change *change)
{
    return change->orientation != 1 && !encoding->exif_size && !(encoding->keep & ODCT_KEEP_NONE);
}

/* Writes both packets from `*next` on. Without `apart`, they are merged into one, by way of
 * `scratch`. Either place has room for both. Returns false without memory. */
static bool carry_xmp(odct_bytes packet, odct_bytes extension, const odct_edit *edit,
                      odct_encoding *encoding, odct_extended_xmp *apart, uint8_t **next,
                      uint8_t *scratch)
{
    uint8_t *edited = apart ? *next : scratch;
    extension = (odct_bytes){edited, odct_edit_xmp(extension, edit, NULL, edited)};
    if (extension.size == SIZE_MAX)
        return false;
    const bool stays_apart = apart && extension.size;
    if (stays_apart) {
        *apart = odct_extended_xmp_of(extension);
        *next += extension.size;
    }
    size_t size = odct_edit_xmp(packet, edit, stays_apart ? apart->guid : NULL, *next);
    if (size == SIZE_MAX)
        return false;
    if (size && extension.size && !apart) {
        packet = (odct_bytes){memcpy(scratch + extension.size, *next, size), size};
        const size_t merged = odct_extended_xmp_merge(packet, extension, *next);
        if (merged == SIZE_MAX)
            return false;
        if (merged)
            size = merged;
        else
            memcpy(*next, packet.data, size);
    }
    if (apart && !size)
        *apart = (odct_extended_xmp){0};
    take(&encoding->xmp, &encoding->xmp_size, next, size);
    return true;
}

/* `icc` is the profile to take over, and `extension` the file's extended XMP. See carry_xmp() for
 * `apart`. */
static bool carry_blocks(const odct_header *header, odct_bytes icc, odct_bytes extension,
                         const odct_edit *edit, odct_encoding *encoding, odct_extended_xmp *apart,
                         void **memory)
{
    const odct_bytes file = header->file;
    const uint64_t wanted = wanted_kinds(encoding);
    const size_t exif = wanted & EXIF_KINDS ? odct_join(file, ODCT_JOIN_EXIF, NULL) : 0;
    const size_t xmp = wanted & ODCT_KEEP_XMP ? header->xmp.size + extension.size : 0;
    const size_t iptc = wanted & ODCT_KEEP_IPTC ? odct_join(file, ODCT_JOIN_PHOTOSHOP, NULL) : 0;
    const size_t comment =
        wanted & ODCT_KEEP_COMMENT ? odct_join(file, ODCT_JOIN_COMMENTS, NULL) : 0;
    const size_t exif_room =
        exif || states_orientation(encoding, &edit->change) ? odct_exif_room(exif) : 0;
    const size_t room = exif_room + icc.size + xmp + iptc + comment;
    *memory = room ? calloc(room + ODCT_MAX(ODCT_MAX(exif, iptc), xmp), 1) : NULL;
    if (!*memory)
        return !room;

    uint8_t *next = *memory, *scratch = next + room;
    if (exif_room) {
        const odct_bytes block = {scratch, exif ? odct_join(file, ODCT_JOIN_EXIF, scratch) : 0};
        const size_t size = odct_edit_exif(block, edit, next);
        if (size == SIZE_MAX)
            return false;
        take(&encoding->exif, &encoding->exif_size, &next, size);
    }
    if (icc.size) {
        memcpy(next, icc.data, icc.size);
        take(&encoding->icc, &encoding->icc_size, &next, icc.size);
    }
    if (xmp && !carry_xmp(header->xmp, extension, edit, encoding, apart, &next, scratch))
        return false;
    if (iptc) {
        const odct_bytes resources = {scratch, odct_join(file, ODCT_JOIN_PHOTOSHOP, scratch)};
        take(&encoding->iptc, &encoding->iptc_size, &next, odct_edit_iptc(resources, edit, next));
    }
    if (comment)
        take(&encoding->comment, &encoding->comment_size, &next,
             odct_join(file, ODCT_JOIN_COMMENTS, next));
    return true;
}

static bool carry(const odct_header *header, odct_bytes given_icc, const odct_change *change,
                  odct_encoding *encoding, odct_extended_xmp *apart, void **memory)
{
    const odct_edit edit = {.keep = encoding->keep, .change = *change};
    const uint64_t wanted = wanted_kinds(encoding);
    if (wanted & ODCT_KEEP_DENSITY)
        carry_density(&header->frame, change, encoding);
    *memory = NULL;
    uint8_t *extension = NULL;
    size_t size = 0;
    odct_stated_icc icc = {0};
    if (wanted & ODCT_KEEP_ICC && !change->is_converted &&
        !odct_read_stated_icc(header, given_icc, &icc))
        return false;
    if (!odct_can_hold(encoding, change->format, &icc))
        icc.bytes.size = 0;
    const bool is_carried =
        (!(wanted & ODCT_KEEP_XMP) || odct_extended_xmp_join(header, &extension, &size)) &&
        carry_blocks(header, icc.bytes, (odct_bytes){extension, size}, &edit, encoding, apart,
                     memory);
    free(extension);
    free(icc.memory);
    encoding->keep = 0;
    return is_carried;
}

bool odct_carry_metadata(const odct_header *header, const odct_change *change,
                         odct_encoding *encoding, void **memory)
{
    return carry(header, (odct_bytes){0}, change, encoding, NULL, memory);
}

bool odct_carry_settings(const odct_header *header, odct_bytes given_icc, const odct_change *change,
                         const odct_settings *asked, odct_settings **own)
{
    *own = NULL;
    const bool has_icc = !change->is_converted && odct_states_icc(header, given_icc);
    const uint64_t wanted = wanted_kinds(&asked->encoding) & ~(has_icc ? 0u : ODCT_KEEP_ICC);
    if (!wanted && !states_orientation(&asked->encoding, change))
        return true;
    odct_settings carried = *asked;
    void *memory;
    odct_extended_xmp *apart = asked->encoding.type == ODCT_FILE_PNG ? NULL : &carried.extended_xmp;
    if (carry(header, given_icc, change, &carried.encoding, apart, &memory))
        *own = odct_settings_copy(&carried);
    free(memory);
    return *own != NULL;
}
