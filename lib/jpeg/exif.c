/* Editing an EXIF block. One that is sound and needs no change is copied. Any other is built anew
 * from the entries that stay, so that no other byte survives, and without IFD1 and its preview. */
#include "jpeg/edit.h"

#include "jpeg/tiff.h"
#include "util/numbers.h"

#include <stdlib.h>

/* A directory comes after the one that points to it. */
typedef enum kind { MAIN, PHOTO, GPS, INTEROP, PREVIEW, KIND_COUNT } kind;

enum { PREVIEW_START = 0x0201, PREVIEW_SIZE = 0x0202, TYPE_IFD = 13 };

static const struct {
    kind parent;
    uint32_t tag;
} pointers[PREVIEW] = {[PHOTO] = {MAIN, ODCT_TIFF_PHOTO},
                       [GPS] = {MAIN, 0x8825},
                       [INTEROP] = {PHOTO, ODCT_TIFF_INTEROP}};

typedef struct entry {
    uint32_t tag, type, count;
    /* Where the value lies in the old block. If `start` is 0, the value is `number`. */
    uint32_t start, size;
    uint32_t number;
    kind child; /* The directory that it points to, or MAIN. */
} entry;

typedef struct directory {
    uint32_t old_offset, new_offset;
    uint32_t count;
    entry *entries;
    bool has_seen_note;
} directory;

typedef struct editor {
    odct_bytes tiff;
    const odct_edit *edit;
    directory directories[KIND_COUNT];
    bool differs; /* The old block cannot be copied as it is. */

    uint8_t *to;
    size_t used, room;
    /* A maker's note may hold offsets from the start of the block, so it stays where it was. */
    size_t note_start, note_end;
} editor;

static bool read_entry(odct_bytes tiff, uint64_t at, entry *read)
{
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4};
    enum { TYPE_UTF8 = 129 };
    *read = (entry){.tag = odct_tiff_number(tiff, at, 2),
                    .type = odct_tiff_number(tiff, at + 2, 2),
                    .count = odct_tiff_number(tiff, at + 4, 4)};
    const uint64_t unit = read->type < sizeof sizes ? sizes[read->type] : read->type == TYPE_UTF8;
    const uint64_t size = unit * read->count;
    const uint64_t start = size > 4 ? odct_tiff_number(tiff, at + 8, 4) : at + 8;
    read->start = (uint32_t)start;
    read->size = (uint32_t)size;
    return unit && start >= ODCT_TIFF_HEADER_SIZE && start + size <= tiff.size;
}

static uint32_t value_of(const editor *e, const entry *read)
{
    const bool is_short = read->type == ODCT_TIFF_SHORT || read->type == ODCT_TIFF_SSHORT;
    return odct_tiff_number(e->tiff, read->start, is_short ? 2 : 4);
}

static bool is_number(const entry *read)
{
    return read->count == 1 && (read->type == ODCT_TIFF_SHORT || read->type == ODCT_TIFF_LONG ||
                                read->type == ODCT_TIFF_SSHORT || read->type == ODCT_TIFF_SLONG);
}

static void set_number(editor *e, entry *each, uint32_t number)
{
    e->differs |= !is_number(each) || value_of(e, each) != number;
    const bool is_long = each->type == ODCT_TIFF_LONG || number > UINT16_MAX;
    *each = (entry){.tag = each->tag,
                    .type = is_long ? ODCT_TIFF_LONG : ODCT_TIFF_SHORT,
                    .count = 1,
                    .number = number};
}

/* Some makers overwrite a preview's first byte. */
static bool holds_jpeg(const editor *e, const entry *each)
{
    const uint8_t *value = e->tiff.data + each->start;
    for (uint32_t i = 0; i + 2 < each->size; i++)
        if (value[i] == 0xD8 && value[i + 1] == 0xFF && value[i + 2] >= 0xC0)
            return true;
    return false;
}

/* A maker note can hold a location, serial numbers and a preview, in a form of its own. Only the
 * first in a directory counts, so that many entries cannot have the same bytes searched. */
static bool note_stays(editor *e, directory *own, const entry *each)
{
    const bool is_first = !own->has_seen_note;
    own->has_seen_note = true;
    return is_first && e->edit->keep & ODCT_KEEP_GPS && e->edit->keep & ODCT_KEEP_SERIAL &&
           !(odct_outdates_previews(&e->edit->change) && holds_jpeg(e, each));
}

static bool is_serial_number(uint32_t tag)
{
    /* EXIF's for the body and the lens, DNG's, and Camera Raw's. */
    return tag == 0xA431 || tag == 0xA435 || tag == 0xC62F || tag == 0xFDE9;
}

static bool is_credit(uint32_t tag)
{
    /* Artist, Copyright, and Windows' author. */
    return tag == 0x013B || tag == 0x8298 || tag == 0x9C9D;
}

/* The tag of the resolution across is just before that of the resolution down. */
static void swap_axes(const odct_change *change, entry *each, uint32_t across)
{
    if (change->is_transposed)
        each->tag = each->tag == across ? across + 1 : across;
}

/* Whether an entry goes into a new block, and in what form. */
static bool stays(editor *e, kind which, entry *each)
{
    const uint64_t keep = e->edit->keep;
    const odct_change *change = &e->edit->change;
    if (which == GPS)
        return keep & ODCT_KEEP_GPS;
    if (is_serial_number(each->tag))
        return keep & ODCT_KEEP_SERIAL;
    if (!(keep & ODCT_KEEP_EXIF))
        return keep & ODCT_KEEP_COPYRIGHT && is_credit(each->tag);

    const bool keeps_focal_plane = !change->is_scaled && !change->is_cropped;
    switch (each->tag) {
    case ODCT_TIFF_ORIENTATION:
        if (which != MAIN)
            return false;
        /* Many cameras write 0 for 1. */
        if (!is_number(each) || value_of(e, each) || change->orientation != 1)
            set_number(e, each, change->orientation);
        return true;
    case 0x0100: /* ImageWidth */
    case 0x1001: /* RelatedImageWidth */
    case 0xA002: /* PixelXDimension */
        if (odct_has_new_size(change))
            set_number(e, each, change->width);
        return true;
    case 0x0101: /* ImageLength */
    case 0x1002: /* RelatedImageLength */
    case 0xA003: /* PixelYDimension */
        if (odct_has_new_size(change))
            set_number(e, each, change->height);
        return true;
    case 0x011A: /* XResolution */
    case 0x011B: /* YResolution */
        swap_axes(change, each, 0x011A);
        return !change->is_scaled;
    case 0x0128: /* ResolutionUnit */
        return !change->is_scaled;
    case 0xA20E: /* FocalPlaneXResolution */
    case 0xA20F: /* FocalPlaneYResolution */
    case 0x920E: /* The same two in TIFF/EP. */
    case 0x920F:
        swap_axes(change, each, each->tag & ~1u);
        return keeps_focal_plane;
    case 0xA210: /* FocalPlaneResolutionUnit */
    case 0x9210:
        return keeps_focal_plane;
    case 0x9214: /* SubjectArea */
    case 0xA214: /* SubjectLocation */
        return !odct_moves_pixels(change);
    case ODCT_TIFF_COLOR_SPACE:
        if (change->is_converted)
            set_number(e, each, ODCT_TIFF_SRGB);
        return true;
    case ODCT_TIFF_INTEROP_INDEX:
    case 0x012D: /* TransferFunction */
    case 0x013E: /* WhitePoint */
    case 0x013F: /* PrimaryChromaticities */
    case 0x0106: /* PhotometricInterpretation */
    case 0x0115: /* SamplesPerPixel */
    case 0x0102: /* BitsPerSample */
    case 0xA500: /* Gamma */
        return !change->is_converted;
    case ODCT_TIFF_MAKER_NOTE:
        return note_stays(e, &e->directories[which], each);
    case 0xC634: /* DNGPrivateData, which is a copy of the maker note. */
        return keep & ODCT_KEEP_GPS && keep & ODCT_KEEP_SERIAL && !odct_outdates_previews(change);
    case 0x02BC: /* Copies of XMP, IPTC and Photoshop's resources. */
    case 0x83BB:
    case 0x8649:
        e->differs |= !(keep & ODCT_KEEP_XMP && keep & ODCT_KEEP_IPTC);
        return false;
    case 0x8773: /* A copy of the profile. */
    case 0x0111: /* Offsets and sizes of strips, tiles, previews and other directories. */
    case 0x0117:
    case 0x0144:
    case 0x0145:
    case 0x014A:
    case PREVIEW_START:
    case PREVIEW_SIZE:
    case ODCT_TIFF_PHOTO:
    case 0x8825:
    case ODCT_TIFF_INTEROP:
        return false;
    default:
        return each->type != TYPE_IFD;
    }
}

static bool take_pointer(editor *e, kind parent, entry *each)
{
    for (kind child = PHOTO; child < PREVIEW; child++) {
        directory *target = &e->directories[child];
        if (pointers[child].parent != parent || pointers[child].tag != each->tag ||
            target->old_offset)
            continue;
        target->old_offset = value_of(e, each);
        e->differs |= !target->old_offset;
        *each = (entry){.tag = each->tag, .type = ODCT_TIFF_LONG, .count = 1, .child = child};
        return true;
    }
    return false;
}

static int by_tag(const void *a, const void *b)
{
    const entry *x = a, *y = b;
    if (x->tag != y->tag)
        return x->tag < y->tag ? -1 : 1;
    return (x->start > y->start) - (x->start < y->start);
}

static uint32_t find_value(const editor *e, const directory *in, uint32_t tag)
{
    for (const entry *each = in->entries; each < in->entries + in->count; each++)
        if (each->tag == tag)
            return each->start ? value_of(e, each) : each->number;
    return 0;
}

/* Lists the entries that stay. Returns false without memory. */
static bool read_directory(editor *e, kind which)
{
    directory *own = &e->directories[which];
    const uint64_t first = (uint64_t)own->old_offset + 2;
    const uint64_t stated = own->old_offset >= ODCT_TIFF_HEADER_SIZE
                                ? odct_tiff_number(e->tiff, own->old_offset, 2)
                                : 0;
    const uint64_t count =
        stated ? ODCT_MIN(stated, (e->tiff.size - first) / ODCT_TIFF_ENTRY_SIZE) : 0;
    const uint64_t end = first + count * ODCT_TIFF_ENTRY_SIZE;
    e->differs |= own->old_offset && (own->old_offset < ODCT_TIFF_HEADER_SIZE || count < stated ||
                                      end + 4 > e->tiff.size);
    own->entries = calloc(count + 1, sizeof(entry));
    if (!own->entries)
        return false;

    for (uint64_t at = first; at < end; at += ODCT_TIFF_ENTRY_SIZE) {
        entry *each = &own->entries[own->count];
        if (!read_entry(e->tiff, at, each))
            e->differs = true;
        else if (which == PREVIEW || take_pointer(e, which, each) || stays(e, which, each))
            own->count++;
    }
    const uint32_t next = odct_tiff_number(e->tiff, end, 4);
    if (which == MAIN)
        e->directories[PREVIEW].old_offset = own->old_offset ? next : 0;
    e->differs |= which == PREVIEW && own->old_offset && next;
    return true;
}

/* Sorts the entries, and drops repeated tags and the pointers to empty directories. */
static void tidy(editor *e, directory *own)
{
    qsort(own->entries, own->count, sizeof(entry), by_tag);
    uint32_t count = 0;
    for (const entry *each = own->entries; each < own->entries + own->count; each++)
        if ((!each->child || e->directories[each->child].count) &&
            (!count || own->entries[count - 1].tag != each->tag))
            own->entries[count++] = *each;
    own->count = count;
}

static bool read_block(editor *e)
{
    directory *all = e->directories;
    all[MAIN].old_offset = odct_tiff_number(e->tiff, 4, 4);
    e->differs |= !all[MAIN].old_offset;
    for (kind which = MAIN; which < KIND_COUNT; which++)
        if (!read_directory(e, which))
            return false;
    e->differs |= (uint64_t)find_value(e, &all[PREVIEW], PREVIEW_START) +
                      find_value(e, &all[PREVIEW], PREVIEW_SIZE) >
                  e->tiff.size;
    const uint32_t orientation = e->edit->change.orientation;
    if (orientation != 1 && !find_value(e, &all[MAIN], ODCT_TIFF_ORIENTATION)) {
        entry *added = &all[MAIN].entries[all[MAIN].count++];
        *added = (entry){.tag = ODCT_TIFF_ORIENTATION};
        set_number(e, added, orientation);
    }
    for (kind which = PREVIEW; which-- > MAIN;)
        tidy(e, &all[which]);
    return true;
}

static void put_number(const editor *e, size_t at, uint32_t number, uint32_t length)
{
    odct_put_number(e->to + at, number, length, e->to[0] == 'M');
}

/* Returns an even offset, or 0 if there is no room, which takes values that overlap. */
static uint32_t allocate(editor *e, size_t size)
{
    size_t start = ODCT_ROUND_UP(e->used, 2);
    if (start < e->note_end && start + size > e->note_start)
        start = ODCT_ROUND_UP(e->note_end, 2);
    if (start + size > e->room)
        return 0;
    e->used = start + size;
    return (uint32_t)start;
}

static bool write_entry(editor *e, size_t at, const entry *each)
{
    const bool is_in_place = each->tag == ODCT_TIFF_MAKER_NOTE && each->start == e->note_start &&
                             each->start + each->size == e->note_end;
    size_t value = at + 8;
    if (each->size > 4) {
        value = is_in_place ? each->start : allocate(e, each->size);
        if (!value)
            return false;
        put_number(e, at + 8, (uint32_t)value, 4);
    }
    put_number(e, at, each->tag, 2);
    put_number(e, at + 2, each->type, 2);
    put_number(e, at + 4, each->count, 4);
    if (each->start)
        memcpy(e->to + value, e->tiff.data + each->start, each->size);
    else
        put_number(e, value, each->child ? e->directories[each->child].new_offset : each->number,
                   each->type == ODCT_TIFF_LONG ? 4 : 2);
    return true;
}

static size_t write_block(editor *e)
{
    directory *all = e->directories, *end = all + PREVIEW;
    for (const entry *each = all[PHOTO].entries; each < all[PHOTO].entries + all[PHOTO].count;
         each++) {
        if (each->tag == ODCT_TIFF_MAKER_NOTE && each->size > 4) {
            e->note_start = each->start;
            e->note_end = (size_t)each->start + each->size;
        }
    }
    memcpy(e->to, e->tiff.data, 4);
    e->used = ODCT_TIFF_HEADER_SIZE;
    for (directory *own = all; own < end; own++) {
        own->new_offset =
            own->count ? allocate(e, 6 + (size_t)own->count * ODCT_TIFF_ENTRY_SIZE) : 0;
        if (own->count && !own->new_offset)
            return 0;
    }
    put_number(e, 4, all[MAIN].new_offset, 4);
    for (const directory *own = all; own < end; own++) {
        uint32_t written = 0;
        for (const entry *each = own->entries; each < own->entries + own->count; each++)
            written +=
                write_entry(e, own->new_offset + 2 + (size_t)written * ODCT_TIFF_ENTRY_SIZE, each);
        if (own->count)
            put_number(e, own->new_offset, written, 2);
    }
    return all[MAIN].count ? ODCT_MAX(e->used, e->note_end) : 0;
}

size_t odct_edit_exif(odct_bytes tiff, const odct_edit *edit, uint8_t *to)
{
    const uint64_t whole = ODCT_KEEP_EXIF | ODCT_KEEP_GPS | ODCT_KEEP_SERIAL;
    editor e = {.tiff = odct_is_tiff(tiff) ? tiff : (odct_bytes){(const uint8_t *)"II*", 4},
                .edit = edit,
                .differs = (edit->keep & whole) != whole || odct_moves_pixels(&edit->change) ||
                           edit->change.is_converted,
                .to = to,
                .room = odct_exif_room(tiff.size)};
    size_t size = SIZE_MAX;
    if (read_block(&e)) {
        size = e.differs ? write_block(&e) : tiff.size;
        if (!e.differs)
            memcpy(to, tiff.data, size);
    }
    for (kind which = MAIN; which < KIND_COUNT; which++)
        free(e.directories[which].entries);
    return size;
}
