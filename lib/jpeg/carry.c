/* Works out what has happened to an image, and has each kind of its metadata edited to suit. */
#include "jpeg/carry.h"

#include "jpeg/edit.h"
#include "jpeg/segments.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

static odct_edit describe(const odct_header *header, const odct_options *options,
                          const odct_shape *shape, uint64_t keep)
{
    /* Where a viewer transposes, our flip would otherwise come out along the other axis. */
    static const uint8_t after_mirror[] = {0, 1, 2, 3, 4, 7, 8, 5, 6};
    const uint32_t before = header->exif.orientation;
    odct_edit edit = {
        .keep = keep,
        .width = shape->width,
        .height = shape->height,
        .orientation = !options->mirror != !options->bottom_up ? after_mirror[before] : before,
        .is_resized = shape->width != header->frame.width || shape->height != header->frame.height,
        .is_rearranged = options->orient || options->mirror || options->bottom_up ||
                         options->crop_width || options->window_width ||
                         options->resize == ODCT_RESIZE_CENTER ||
                         options->resize == ODCT_RESIZE_THUMBNAIL_COVER};
    if (options->orient)
        edit.orientation = 1;
    edit.must_state_it = edit.orientation != 1 && keep & ODCT_KEEP_EXIF &&
                         !(keep & ODCT_KEEP_XMP && header->xmp.size);
    return edit;
}

static void carry_density(const odct_header *header, const odct_options *options,
                          const odct_shape *shape, odct_encoding *encoding)
{
    const odct_frame *frame = &header->frame;
    const bool turns = options->orient && header->exif.orientation >= 5;
    const bool has_all_pixels = shape->width == (turns ? frame->height : frame->width) &&
                                shape->height == (turns ? frame->width : frame->height);
    const uint64_t eighths =
        options->scale_denom ? ODCT_DIV_UP(8 * (uint64_t)options->scale_num, options->scale_denom)
                             : 8;
    const bool says_something = frame->density_unit || frame->x_density != frame->y_density;
    if (eighths != 8 || (options->resize && (!has_all_pixels || options->crop_width)) ||
        !says_something || frame->density_unit > 2 || !frame->x_density || !frame->y_density)
        return;
    encoding->density_unit = frame->density_unit;
    encoding->x_density = turns ? frame->y_density : frame->x_density;
    encoding->y_density = turns ? frame->x_density : frame->y_density;
}

/* The length that a profile declares, or 0 if it is cut short or describes other samples than
 * these, as the profile of a CMYK file does after the conversion to RGB (ICC.1, clause 7.2). */
static size_t fitting_size(const uint8_t *icc, size_t size, odct_format format)
{
    enum { SPACE = 16, SMALLEST = 132 };
    if (size < SMALLEST)
        return 0;
    const char *space = format == ODCT_FORMAT_GRAY   ? "GRAY"
                        : format == ODCT_FORMAT_CMYK ? "CMYK"
                                                     : "RGB ";
    const size_t declared = (size_t)odct_big_endian16(icc) << 16 | odct_big_endian16(icc + 2);
    return declared >= SMALLEST && declared <= size && !memcmp(icc + SPACE, space, 4) ? declared
                                                                                      : 0;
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

/* The kinds that `encoding` wants and does not have. */
static uint64_t wanted_kinds(const odct_encoding *encoding)
{
    const uint64_t given = (encoding->icc_size ? ODCT_KEEP_ICC : 0) |
                           (encoding->exif_size ? ODCT_KEEP_EXIF | ODCT_KEEP_GPS : 0) |
                           (encoding->xmp_size ? ODCT_KEEP_XMP : 0) |
                           (encoding->iptc_size ? ODCT_KEEP_IPTC : 0) |
                           (encoding->comment_size ? ODCT_KEEP_COMMENT : 0) |
                           (encoding->x_density ? ODCT_KEEP_DENSITY : 0);
    return encoding->keep & ~given;
}

bool odct_carry_metadata(const odct_header *header, const odct_options *options,
                         const odct_shape *shape, odct_encoding *encoding, void **memory)
{
    const odct_bytes file = header->file;
    const odct_edit edit = describe(header, options, shape, encoding->keep);
    const uint64_t wanted = wanted_kinds(encoding);
    encoding->keep = 0;
    if (wanted & ODCT_KEEP_DENSITY)
        carry_density(header, options, shape, encoding);

    const bool wants_exif = wanted & (ODCT_KEEP_EXIF | ODCT_KEEP_GPS);
    const size_t icc = wanted & ODCT_KEEP_ICC && header->has_icc ? odct_icc_join(file, NULL, 0) : 0;
    const size_t exif = wants_exif ? odct_join(file, ODCT_JOIN_EXIF, NULL) : 0;
    const size_t xmp = wanted & ODCT_KEEP_XMP ? header->xmp.size : 0;
    const size_t iptc = wanted & ODCT_KEEP_IPTC ? odct_join(file, ODCT_JOIN_PHOTOSHOP, NULL) : 0;
    const size_t comment =
        wanted & ODCT_KEEP_COMMENT ? odct_join(file, ODCT_JOIN_COMMENTS, NULL) : 0;
    const size_t exif_room = exif || (wants_exif && edit.must_state_it) ? odct_exif_room(exif) : 0;
    const size_t room = exif_room + icc + xmp + iptc + comment;
    *memory = room ? calloc(room + ODCT_MAX(exif, iptc), 1) : NULL;
    if (!*memory)
        return !room;

    uint8_t *next = *memory, *joined = next + room;
    if (exif_room) {
        const odct_bytes block = {joined, odct_join(file, ODCT_JOIN_EXIF, joined)};
        const size_t size = odct_edit_exif(block, &edit, next);
        if (size == SIZE_MAX)
            return false;
        take(&encoding->exif, &encoding->exif_size, &next, size <= ODCT_MAX_EXIF ? size : 0);
    }
    if (icc)
        take(&encoding->icc, &encoding->icc_size, &next,
             fitting_size(next, odct_icc_join(file, next, icc), shape->format));
    if (xmp)
        take(&encoding->xmp, &encoding->xmp_size, &next, odct_edit_xmp(header->xmp, &edit, next));
    if (iptc) {
        const odct_bytes resources = {joined, odct_join(file, ODCT_JOIN_PHOTOSHOP, joined)};
        take(&encoding->iptc, &encoding->iptc_size, &next, odct_edit_iptc(resources, &edit, next));
    }
    if (comment) {
        odct_join(file, ODCT_JOIN_COMMENTS, next);
        take(&encoding->comment, &encoding->comment_size, &next,
             ODCT_MIN(comment, ODCT_MAX_SEGMENT));
    }
    return true;
}
