/* The host side of the three sources of coefficients. */
#include "stages/entropy.h"

#include "jpeg/decode.h"
#include "jpeg/unstuff.h"
#include "stages/idct.h"
#include "util/numbers.h"

#include <string.h>

/* A progressive scan is walked in about this many launches, of at most this many blocks. More
 * slices let the scans of a component overlap more. */
enum { SLICES = 12, MIN_SLICE_BLOCKS = 64, MAX_SLICE_BLOCKS = 4096 };

/* Runs overlap by this much as they synchronise. Nearly every walk of a photo is in step by then.
 */
enum { OVERLAP_BYTES = 1024 };

/* The canonical codes of T.81, annex C. */
static void write_code(odct_code *code, const uint8_t *table, uint32_t kind, odct_offset lookup)
{
    *code = (odct_code){.kind = kind, .lookup = lookup};
    int32_t next = 0, symbols = 0;
    for (int i = 0; i < 16; i++) {
        code->base[i] = symbols - next;
        symbols += table[i];
        next += table[i];
        code->limit[i] = (uint32_t)next << (15 - i);
        next *= 2;
    }
    memcpy(code->symbols, table + 16, (size_t)symbols);
}

static bool same_table(const uint8_t *a, const uint8_t *b)
{
    if (a == b)
        return true;
    if (!a || !b || memcmp(a, b, 16) != 0)
        return false;
    return memcmp(a + 16, b + 16, odct_symbol_count(a)) == 0;
}

/* Gives each distinct pair of tables a number, and returns their count. Tables are compared by
 * content, since components with equal ones cannot be told apart in the bits. */
static uint32_t number_tables(const odct_scan *scan, uint32_t *number, uint32_t *owner)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < scan->components; i++) {
        uint32_t n = 0;
        while (n < count && !(same_table(scan->dc_table[owner[n]], scan->dc_table[i]) &&
                              same_table(scan->ac_table[owner[n]], scan->ac_table[i])))
            n++;
        if (n == count)
            owner[count++] = i;
        number[i] = n;
    }
    return count;
}

static void describe_tables(odct_layout *layout, const odct_image *image, const odct_scan *scan,
                            odct_stream *stream)
{
    uint32_t number[ODCT_MAX_COMPONENTS], owner[ODCT_MAX_COMPONENTS], member[ODCT_MAX_MCU_BLOCKS];
    const uint32_t distinct = number_tables(scan, number, owner);
    odct_scan_slots(&image->frame, scan, member);
    for (uint32_t slot = 0; slot < scan->slots; slot++) {
        stream->component_of_slot |= scan->component[member[slot]] << 2 * slot;
        stream->tables_of_slot |= number[member[slot]] << 2 * slot;
    }

    const bool has_dc = scan->dc_table[0], has_ac = scan->ac_table[0];
    const bool has_leaps = has_dc && has_ac && distinct * ODCT_TABLE_KINDS <= ODCT_MAX_TABLES;
    const uint32_t lookup_size = image->lookup_entries * (uint32_t)sizeof(uint16_t);
    stream->set_size = (uint32_t)has_dc + has_ac + has_leaps;
    stream->code_count = distinct * stream->set_size;
    stream->codes = odct_reserve_upload(layout, stream->code_count * sizeof(odct_code));
    stream->lookups = odct_reserve_work(layout, stream->code_count * lookup_size);
    odct_add_tiles(layout, ODCT_STAGE_LOOKUP, stream->codes, stream->code_count);
    if (!layout->staging)
        return;
    odct_code *codes = (odct_code *)(layout->staging + stream->codes);
    for (uint32_t i = 0; i < stream->code_count; i++) {
        const uint32_t kind = (has_dc ? ODCT_DC_TABLE : ODCT_AC_TABLE) + i % stream->set_size;
        const uint32_t user = owner[i / stream->set_size];
        write_code(&codes[i], kind == ODCT_DC_TABLE ? scan->dc_table[user] : scan->ac_table[user],
                   kind, stream->lookups + i * lookup_size);
    }
}

/* Returns false for a scan with markers out of place. */
static bool describe_stream(odct_layout *layout, const odct_image *image, const odct_scan *scan,
                            odct_offset flags, odct_stream *stream)
{
    *stream = (odct_stream){.flags = flags,
                            .intervals = scan->intervals,
                            .interval_blocks = scan->interval_blocks,
                            .blocks = scan->blocks,
                            .slots = scan->slots};
    describe_tables(layout, image, scan, stream);
    stream->starts =
        odct_reserve_upload(layout, (scan->intervals + UINT64_C(1)) * sizeof(uint32_t));
    stream->words = odct_reserve_upload(layout, scan->coded.size + ODCT_STREAM_SLACK);
    return !layout->staging || odct_unstuff(scan, layout->staging + stream->words,
                                            (uint32_t *)(layout->staging + stream->starts));
}

/* Returns false if the component is not in the scan. */
static bool find_member(const odct_frame *frame, const odct_scan *scan, uint32_t c,
                        odct_offset descriptor, odct_membership *member)
{
    const odct_component *component = &frame->component[c];
    *member = (odct_membership){descriptor, component->h, component->v, frame->mcus_wide, 0};
    if (scan->components == 1)
        *member = (odct_membership){descriptor, 1, 1, component->blocks_wide, 0};
    for (uint32_t i = 0; i < scan->components; i++) {
        if (scan->component[i] == c)
            return true;
        const odct_component *earlier = &frame->component[scan->component[i]];
        member->first_slot += earlier->h * earlier->v;
    }
    return false;
}

static uint32_t period_of(const odct_stream *stream)
{
    const uint32_t pattern = stream->tables_of_slot, slots = stream->slots;
    for (uint32_t period = 1; period < slots; period++)
        if (slots % period == 0 && pattern >> 2 * period == pattern % (1u << 2 * (slots - period)))
            return period;
    return slots;
}

static uint32_t cut_pieces(uint8_t *staging, const odct_sequential *scan)
{
    const uint32_t *starts = (const uint32_t *)(staging + scan->stream.starts);
    uint32_t *first_pieces = (uint32_t *)(staging + scan->first_pieces);
    first_pieces[0] = 0;
    for (uint32_t i = 0; i < scan->stream.intervals; i++)
        first_pieces[i + 1] =
            first_pieces[i] + ODCT_DIV_UP(starts[i + 1] - starts[i], scan->piece_bits);
    return first_pieces[scan->stream.intervals];
}

static odct_outcome describe_sequential(odct_layout *layout, const odct_image *image,
                                        odct_offset flags, odct_plane *planes)
{
    const odct_scan *from = image->script.scans;
    const uint32_t overlap = ODCT_MIN(OVERLAP_BYTES / image->piece_bytes, image->walk_group / 16);
    odct_sequential scan = {.piece_bits = 8 * image->piece_bytes,
                            .lead_bits = 8 * image->lead_bytes,
                            .run_pieces = image->walk_group - overlap};
    if (!describe_stream(layout, image, from, flags, &scan.stream))
        return ODCT_IRREGULAR;
    layout->tables = ODCT_MAX(layout->tables, scan.stream.code_count);

    /* The true count is known only once the scan has been copied. */
    const uint64_t most_pieces = from->coded.size / image->piece_bytes + from->intervals;
    const uint64_t most_runs = ODCT_DIV_UP(most_pieces, scan.run_pieces);
    scan.period = period_of(&scan.stream);
    scan.first_pieces =
        odct_reserve_upload(layout, (from->intervals + UINT64_C(1)) * sizeof(uint32_t));
    scan.walks = odct_reserve_work(layout, most_pieces * sizeof(odct_walk));
    scan.bases = odct_reserve_work(layout, most_pieces * sizeof(odct_base));
    scan.runs = odct_reserve_work(layout, most_runs * sizeof(odct_run));
    scan.index = odct_reserve_work(layout, (uint64_t)from->blocks * sizeof(odct_block_start));
    if (layout->staging)
        scan.piece_count = cut_pieces(layout->staging, &scan);
    const odct_offset descriptor = odct_put(layout, &scan, sizeof scan);

    static const odct_stage per_run[] = {ODCT_STAGE_SYNCHRONIZE, ODCT_STAGE_MEND, ODCT_STAGE_LOCATE,
                                         ODCT_STAGE_PREDICT};
    const uint32_t runs = ODCT_DIV_UP(scan.piece_count, scan.run_pieces);
    for (size_t i = 0; i < ODCT_COUNT(per_run); i++) {
        odct_add_tiles(layout, per_run[i], descriptor, runs);
        odct_add_tiles(layout, per_run[i], 0, most_runs - runs);
    }
    odct_add_tiles(layout, ODCT_STAGE_SETTLE, descriptor, 1);

    for (uint32_t c = 0; c < image->recipe.components; c++) {
        odct_membership member;
        find_member(&image->frame, from, c, descriptor, &member);
        planes[c].source = odct_put(layout, &member, sizeof member);
        planes[c].source_count = 1;
    }
    return ODCT_DONE;
}

/* What the AC scans of a component share. */
typedef struct chain {
    odct_offset masks;
    uint32_t length;
} chain;

/* Returns false for a scan with markers out of place. */
static bool describe_pass(odct_layout *layout, const odct_image *image, const odct_scan *from,
                          odct_offset flags, chain *earlier, odct_offset *descriptor)
{
    odct_progressive scan = {
        .first = from->first, .last = from->last, .shift = from->shift, .refines = from->refines};
    if (!describe_stream(layout, image, from, flags, &scan.stream))
        return false;
    if (from->first > 0) {
        if (!earlier->length)
            earlier->masks = odct_reserve_work(layout, from->blocks * sizeof(uint64_t));
        scan.masks = earlier->masks;
        scan.delay = earlier->length++;
    }
    const uint32_t even_slice = ODCT_DIV_UP(from->blocks, SLICES);
    scan.slice_blocks = ODCT_CLAMP(even_slice, MIN_SLICE_BLOCKS, MAX_SLICE_BLOCKS);
    scan.index = odct_reserve_work(layout, from->blocks * sizeof(uint32_t));
    scan.paused = odct_put(layout, &(odct_pause){0}, sizeof(odct_pause));
    *descriptor = odct_put(layout, &scan, sizeof scan);
    odct_add_tiles(layout, ODCT_STAGE_TRACE, *descriptor, 1);
    const uint32_t steps = scan.delay + ODCT_DIV_UP(from->blocks, scan.slice_blocks);
    layout->trace_steps = ODCT_MAX(layout->trace_steps, steps);
    return true;
}

static odct_outcome describe_progressive(odct_layout *layout, const odct_image *image,
                                         odct_offset flags, odct_plane *planes)
{
    const odct_script *script = &image->script;
    for (uint32_t c = 0; c < image->recipe.components; c++)
        planes[c].source = odct_reserve_upload(layout, script->count * sizeof(odct_membership));

    /* Scans that the output does not need are walked too: a fault in them is a warning. */
    chain chains[ODCT_MAX_COMPONENTS] = {{0}};
    for (const odct_scan *scan = script->scans; scan < script->scans + script->count; scan++) {
        odct_offset descriptor;
        if (!describe_pass(layout, image, scan, flags, &chains[scan->component[0]], &descriptor))
            return ODCT_IRREGULAR;
        for (uint32_t c = 0; layout->staging && c < image->recipe.components; c++) {
            odct_membership member,
                *members = (odct_membership *)(layout->staging + planes[c].source);
            if (find_member(&image->frame, scan, c, descriptor, &member))
                members[planes[c].source_count++] = member;
        }
    }
    return ODCT_DONE;
}

static odct_outcome describe_libjpeg(odct_layout *layout, const odct_image *image,
                                     odct_plane *planes)
{
    const odct_frame *frame = &image->frame;
    odct_coefficients read = {0};
    for (uint32_t c = 0; c < frame->components; c++) {
        const uint64_t rows = frame->mcus_high * frame->component[c].v;
        planes[c].source_count = frame->mcus_wide * frame->component[c].h;
        planes[c].source =
            odct_reserve_upload(layout, rows * planes[c].source_count * ODCT_BLOCK_SIZE);
        if (layout->staging)
            read.blocks[c] = (int16_t *)(layout->staging + planes[c].source);
    }
    if (!layout->staging)
        return ODCT_DONE;
    const odct_status status = odct_decode_coefficients(image->file, &read);
    if (status != ODCT_OK)
        return status == ODCT_ERR_MEMORY ? ODCT_NO_HOST_MEMORY : ODCT_DAMAGED;
    for (uint32_t c = 0; c < frame->components; c++)
        odct_set_quantizer(&planes[c], read.quantizer[c]);
    return read.complete ? ODCT_DONE : ODCT_INCOMPLETE;
}

odct_outcome odct_describe_source(odct_layout *layout, const odct_image *image, odct_offset flags,
                                  odct_plane planes[ODCT_MAX_COMPONENTS])
{
    if (image->source == ODCT_SOURCE_LIBJPEG)
        return describe_libjpeg(layout, image, planes);
    for (uint32_t c = 0; layout->staging && c < image->recipe.components; c++) {
        uint16_t factors[64];
        odct_script_quantizer(&image->script, c, factors);
        odct_set_quantizer(&planes[c], factors);
    }
    if (image->source == ODCT_SOURCE_SEQUENTIAL)
        return describe_sequential(layout, image, flags, planes);
    return describe_progressive(layout, image, flags, planes);
}
