/* Finding the offsets that lead into a trailer: in MPF, in maker notes, and in the two kinds of
 * trailer that count from the start of the file. The others count from their own end. */
#include "jpeg/links.h"

#include "jpeg/preview.h"
#include "jpeg/tiff.h"
#include "util/numbers.h"

enum { SOI_SIZE = 2 };

/* Four bytes that hold the size of the main image plus `addend`. */
typedef struct link {
    size_t at; /* An offset into the file, or into its trailer. */
    uint32_t addend;
    bool is_in_trailer, is_big_endian;
} link;

typedef struct finder {
    odct_bytes file;
    odct_trailer *trailer;
    odct_buffer *segments, *links;
} finder;

static void add(const finder *f, link each)
{
    odct_buffer_add(f->links, &each, sizeof each);
}

/* The first segment of a kind, after its label. */
static odct_bytes find_segment(odct_bytes rest, bool (*is_kind)(const odct_marker *, odct_bytes *))
{
    odct_marker marker;
    for (odct_bytes payload; rest.size && odct_next_header_marker(&rest, &marker);)
        if (is_kind(&marker, &payload))
            return payload;
    return (odct_bytes){0};
}

static void find_in_index(const finder *f)
{
    const odct_trailer *trailer = f->trailer;
    uint8_t *segments = f->segments->data;
    const odct_bytes index = find_segment((odct_bytes){segments, f->segments->size}, odct_is_mpf);
    if (!trailer->first_entry || !index.data || index.size != trailer->index.size)
        return;
    const size_t start = (size_t)(index.data - segments), base = SOI_SIZE + start;
    const bool is_big = index.data[0] == 'M';
    if (!odct_tiff_number(index, trailer->first_entry + 8, 4))
        add(f, (link){base + trailer->first_entry + 4, 0, false, is_big});
    const odct_further_image *image = NULL;
    for (size_t i = trailer->image_count; i-- > 0;) {
        /* Of several entries for one image, the last has its bytes. */
        if (!image || image->old.data != trailer->images[i].old.data)
            image = &trailer->images[i];
        const size_t entry = trailer->images[i].entry;
        if (image->size != image->old.size)
            odct_put_number(segments + start + entry + 4, (uint32_t)image->size, 4, is_big);
        add(f, (link){base + entry + 8, (uint32_t)(image->start - base), false, is_big});
    }
}

static uint8_t *find_number(uint8_t *start, const uint8_t *end, size_t number, bool is_big)
{
    uint8_t bytes[4];
    odct_put_number(bytes, (uint32_t)number, 4, is_big);
    return memmem(start, (size_t)(end - start), bytes, sizeof bytes);
}

/* Each maker has a form of its own, so an offset is told by its value. It counts from the TIFF
 * header, the maker note or the start of the file, and Sony's leads to 32 bytes before the image.
 */
static void find_in_maker_note(const finder *f, const odct_further_image *image)
{
    enum { SONY_HEADER_SIZE = 32, NEARBY = 2 * ODCT_TIFF_ENTRY_SIZE };
    uint8_t *segments = f->segments->data;
    const odct_bytes old = find_segment(f->file, odct_is_exif);
    const odct_bytes exif = find_segment((odct_bytes){segments, f->segments->size}, odct_is_exif);
    const odct_bytes note = odct_tiff_maker_note(exif);
    if (!note.size || !old.size)
        return;
    uint8_t *start = segments + (note.data - segments), *end = start + note.size;
    const size_t target = (size_t)(image->old.data - f->file.data);
    const size_t was = (size_t)(old.data - f->file.data);
    const size_t is = SOI_SIZE + (size_t)(exif.data - segments);
    const size_t inside = (size_t)(note.data - exif.data);
    const size_t bases[][2] = {{was, is},
                               {was + inside, is + inside},
                               {0, 0},
                               {was + SONY_HEADER_SIZE, is + SONY_HEADER_SIZE}};
    for (size_t i = 0; i < 2 * ODCT_COUNT(bases); i++) {
        const bool is_big = (exif.data[0] == 'M') != (i >= ODCT_COUNT(bases));
        const size_t *base = bases[i % ODCT_COUNT(bases)];
        uint8_t *offset = find_number(start, end, target - base[0], is_big);
        if (!offset)
            continue;
        add(f, (link){SOI_SIZE + (size_t)(offset - segments), (uint32_t)(image->start - base[1]),
                      false, is_big});
        uint8_t *size =
            find_number(offset - ODCT_MIN(offset - start, NEARBY),
                        offset + ODCT_MIN(end - offset, NEARBY), image->old.size, is_big);
        if (size)
            odct_put_number(size, (uint32_t)image->size, 4, is_big);
        return;
    }
}

/* Cameras put at most one image behind the main one that MPF does not list. */
static void find_previews(const finder *f)
{
    const odct_trailer *trailer = f->trailer;
    enum { MAX_PREVIEWS = 4 };
    for (size_t i = 0; i < ODCT_MIN(trailer->image_count, MAX_PREVIEWS); i++)
        find_in_maker_note(f, &trailer->images[i]);
    if (trailer->image_count)
        return;
    const odct_bytes preview = odct_find_preview(trailer->old);
    if (preview.size)
        find_in_maker_note(
            f, &(odct_further_image){.old = preview,
                                     .start = (size_t)(preview.data - trailer->old.data),
                                     .size = preview.size});
}

/* Takes the four bytes at `at` in the old trailer for an offset in the file, if they lead into the
 * trailer. Returns where in it, or SIZE_MAX. */
static size_t follow(const finder *f, size_t at, bool is_big)
{
    const odct_trailer *trailer = f->trailer;
    const size_t before = (size_t)(trailer->old.data - f->file.data);
    if (at > trailer->old.size - 4)
        return SIZE_MAX;
    const size_t offset = odct_get_number(trailer->old.data + at, 4, is_big);
    const size_t moved = odct_trailer_move(trailer, at);
    if (offset < before || offset > f->file.size || moved > trailer->made.size - 4)
        return SIZE_MAX;
    add(f, (link){moved, (uint32_t)odct_trailer_move(trailer, offset - before), true, is_big});
    return offset - before;
}

static bool has_text(odct_bytes bytes, size_t at, const char *text)
{
    return at <= bytes.size - strlen(text) && !memcmp(bytes.data + at, text, strlen(text));
}

static void find_in_trailer(const finder *f)
{
    enum { QDIO_SIZE = 30, AFCP_RECORD_SIZE = 12 };
    const odct_bytes old = f->trailer->old;
    if (old.size < QDIO_SIZE || f->trailer->made.size < QDIO_SIZE)
        return;
    /* Samsung's Sound & Shot ends with the start and the end of its sound. */
    if (has_text(old, old.size - 6, "QDIOBS") && has_text(old, old.size - QDIO_SIZE, "QDIO")) {
        follow(f, old.size - 18, false);
        follow(f, old.size - 14, false);
    }
    /* AFCP's last record leads to its first, which counts the entries that follow it. */
    const size_t last = old.size - AFCP_RECORD_SIZE;
    const bool is_big = has_text(old, last, "AXS!");
    const size_t first =
        is_big || has_text(old, last, "AXS*") ? follow(f, last + 4, is_big) : SIZE_MAX;
    if (first < last && has_text(old, first, "AXS"))
        for (size_t i = odct_get_number(old.data + first + 6, 2, is_big); i > 0; i--)
            follow(f, first + i * AFCP_RECORD_SIZE + 8, is_big);
}

void odct_links_find(odct_bytes file, odct_trailer *trailer, odct_buffer *segments,
                     odct_buffer *links)
{
    const finder f = {file, trailer, segments, links};
    find_in_index(&f);
    find_previews(&f);
    find_in_trailer(&f);
}

void odct_links_write(const odct_buffer *links, uint8_t *file, size_t image_size)
{
    for (size_t done = 0; done < links->size; done += sizeof(link)) {
        link each;
        memcpy(&each, links->data + done, sizeof each);
        odct_put_number(file + (each.is_in_trailer ? image_size : 0) + each.at,
                        (uint32_t)image_size + each.addend, 4, each.is_big_endian);
    }
}
