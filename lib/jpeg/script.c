/* Listing a file's scans. Whatever is unusual is refused, and left to libjpeg-turbo. */
#include "jpeg/script.h"

#include "jpeg/decode.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { NOT_SENT = 0xFF, MAX_SHIFT = 13, MAX_PREDICTOR = 7 };

/* A block has at most 64 symbols of 31 bits, a lossless sample one, and every byte may be stuffed.
 * An interval adds its padding and marker. The rest is for fill bytes. */
enum {
    MAX_SYMBOL_BYTES = 2 * 4,
    MAX_BLOCK_BYTES = 2 * 248,
    MAX_INTERVAL_BYTES = 16,
    MAX_SPARE_BYTES = 4096
};

typedef struct parser {
    const odct_frame *frame;
    odct_script *script;
    odct_tables tables;
    /* The Al of the last scan that held each coefficient. */
    uint8_t shift[ODCT_MAX_COMPONENTS][64];
} parser;

/* libjpeg-turbo refuses a table that is overfull or has a code of all ones. */
static bool is_valid_table(const uint8_t *table, bool is_dc, uint32_t largest_size)
{
    uint32_t used = 0;
    for (int length = 1; length <= 16; length++)
        used += (uint32_t)table[length - 1] << (16 - length);
    for (size_t i = 0, count = is_dc ? odct_symbol_count(table) : 0; i < count; i++)
        if (table[16 + i] > largest_size)
            return false;
    return used < 1 << 16;
}

/* Returns NULL if the table is missing or invalid. Most files have the standard tables. Those come
 * back as our own copies, which can be compared by their address. */
static const uint8_t *find_table(const parser *p, bool is_ac, uint32_t slot)
{
    const uint8_t *table = slot < ODCT_TABLE_SLOTS ? p->tables.huffman[is_ac][slot] : NULL;
    const bool lossless = odct_is_lossless(p->frame);
    const uint8_t *standard = slot < 2 ? odct_standard_table(is_ac, slot) : NULL;
    if (table ? odct_same_table(table, standard)
              : !lossless && p->frame->process != ODCT_PROCESS_PROGRESSIVE)
        return standard;
    return table && is_valid_table(table, !is_ac, lossless ? 16 : 15) ? table : NULL;
}

/* Finds the tables of the scan's member `i`. */
static bool read_member(parser *p, uint32_t selectors, uint32_t i, odct_scan *scan)
{
    if (odct_is_lossless(p->frame))
        return (scan->dc_table[i] = find_table(p, false, selectors >> 4));

    /* A component keeps the quantiser that was in its slot when its first scan began. */
    const uint32_t c = scan->component[i], slot = p->frame->component[c].quantizer_slot;
    if (!p->script->quantizer[c] && slot < ODCT_TABLE_SLOTS)
        p->script->quantizer[c] = p->tables.quantizer[slot];

    const bool uses_dc = scan->first == 0 && !scan->refines, uses_ac = scan->last > 0;
    scan->dc_table[i] = uses_dc ? find_table(p, false, selectors >> 4) : NULL;
    scan->ac_table[i] = uses_ac ? find_table(p, true, selectors & 15) : NULL;
    return p->script->quantizer[c] && (!uses_dc || scan->dc_table[i]) &&
           (!uses_ac || scan->ac_table[i]);
}

/* Outside a progressive file, a component is sent in one scan. */
static bool sends_once(parser *p, const odct_scan *scan)
{
    for (uint32_t i = 0; i < scan->components; i++) {
        uint8_t *shift = p->shift[scan->component[i]];
        if (shift[0] != NOT_SENT)
            return false;
        memset(shift, 0, sizeof *p->shift);
    }
    return !scan->refines;
}

/* T.81, G.1.1.1: DC comes first, and each bit of each coefficient is sent once, in order. */
static bool follows_on(parser *p, const odct_scan *scan, uint32_t previous_shift)
{
    if (odct_is_lossless(p->frame))
        return scan->first >= 1 && scan->first <= MAX_PREDICTOR && scan->last == 0 &&
               scan->shift < p->frame->precision && sends_once(p, scan);
    if (p->frame->process != ODCT_PROCESS_PROGRESSIVE)
        return scan->first == 0 && scan->last == 63 && !scan->shift && sends_once(p, scan);
    if (scan->first > scan->last || scan->last > 63 || scan->shift > MAX_SHIFT ||
        (scan->first == 0 ? scan->last != 0 : scan->components != 1) ||
        (scan->refines && previous_shift != scan->shift + 1))
        return false;
    for (uint32_t i = 0; i < scan->components; i++) {
        uint8_t *shift = p->shift[scan->component[i]];
        if (scan->first > 0 && shift[0] == NOT_SENT)
            return false;
        for (uint32_t k = scan->first; k <= scan->last; k++) {
            if (shift[k] != (scan->refines ? previous_shift : NOT_SENT))
                return false;
            shift[k] = (uint8_t)scan->shift;
        }
    }
    return true;
}

static bool count_blocks(const parser *p, odct_scan *scan)
{
    const odct_frame *frame = p->frame;
    const odct_component *only = &frame->component[scan->component[0]];
    uint32_t wide = only->blocks_wide, high = only->blocks_high;
    scan->slots = 1;
    if (scan->components > 1) {
        wide = frame->mcus_wide;
        high = frame->mcus_high;
        scan->slots = 0;
        for (uint32_t i = 0; i < scan->components; i++) {
            const odct_component *component = &frame->component[scan->component[i]];
            scan->slots += component->h * component->v;
        }
    }
    const uint32_t mcus = wide * high;
    const uint32_t interval = p->tables.restart_interval ? p->tables.restart_interval : mcus;
    scan->blocks = mcus * scan->slots;
    scan->row_blocks = wide * scan->slots;
    scan->interval_blocks = interval * scan->slots;
    scan->intervals = ODCT_DIV_UP(mcus, interval);
    /* The kernels count in 31 bits. A lossless scan restarts only between rows. */
    return scan->slots <= ODCT_MAX_MCU_BLOCKS && (uint64_t)mcus * scan->slots <= INT32_MAX &&
           (!odct_is_lossless(frame) || interval % wide == 0);
}

static uint64_t most_bytes(const odct_frame *frame, const odct_scan *scan)
{
    return (uint64_t)scan->blocks * (odct_is_lossless(frame) ? MAX_SYMBOL_BYTES : MAX_BLOCK_BYTES) +
           (uint64_t)scan->intervals * MAX_INTERVAL_BYTES + MAX_SPARE_BYTES;
}

static bool append(odct_script *script, const odct_scan *scan, bool is_only)
{
    odct_scan *scans =
        is_only ? &script->only : realloc(script->scans, (script->count + 1) * sizeof *scans);
    if (!scans)
        return false;
    scans[script->count++] = *scan;
    script->scans = scans;
    return true;
}

/* libjpeg-turbo warns about another band in a sequential scan, and ignores it. Scanners have
 * written such 12-bit files, which may have no route but the device's. */
static void overlook_band(odct_script *script, odct_scan *scan)
{
    if (scan->first || scan->last != 63 || scan->shift || scan->refines)
        script->warning = "Invalid SOS parameters for sequential JPEG";
    scan->first = scan->shift = 0;
    scan->last = 63;
    scan->refines = false;
}

static bool read_scan(parser *p, odct_bytes body, odct_bytes rest)
{
    odct_scan scan = {0};
    scan.components = odct_scan_members(p->frame, body, scan.component);
    if (!scan.components)
        return false;
    const uint8_t *band = body.data + body.size - 3;
    scan.first = band[0];
    scan.last = band[1];
    scan.shift = band[2] & 15;
    scan.refines = band[2] >> 4;
    if (p->frame->precision == 12 && p->frame->process <= ODCT_PROCESS_EXTENDED)
        overlook_band(p->script, &scan);
    for (uint32_t i = 0; i < scan.components; i++)
        if (!read_member(p, body.data[2 + 2 * i], i, &scan))
            return false;
    if (!follows_on(p, &scan, band[2] >> 4) || !count_blocks(p, &scan))
        return false;
    scan.coded = (odct_bytes){rest.data, (size_t)ODCT_MIN(rest.size, most_bytes(p->frame, &scan))};
    return append(p->script, &scan, !p->frame->multi_scan);
}

static bool read_segment(parser *p, const odct_marker *marker, odct_bytes rest)
{
    const uint32_t code = marker->code;
    if (code == ODCT_SOS)
        return read_scan(p, marker->body, rest);
    if (code == ODCT_DHT || code == ODCT_DQT || code == ODCT_DRI)
        return odct_tables_update(&p->tables, marker);
    return code == ODCT_COM || (code > ODCT_APP0 && code <= ODCT_APP0 + 15);
}

static bool is_complete(const parser *p)
{
    for (uint32_t c = 0; c < p->frame->components; c++)
        for (int k = 0; k < ODCT_SMOOTHED_TERMS; k++)
            if (p->shift[c][k] != 0)
                return false;
    return true;
}

static bool read_segments(parser *p, odct_bytes rest)
{
    odct_script *script = p->script;
    odct_marker marker;
    for (bool in_scan = false; odct_next_marker(&rest, &marker);
         in_scan = marker.code == ODCT_SOS) {
        if (in_scan) {
            odct_bytes *coded = &script->scans[script->count - 1].coded;
            if (marker.after > coded->data + coded->size)
                return false;
            coded->size = (size_t)(marker.after - coded->data);
        } else if (script->count && marker.skipped) {
            return false;
        }
        if (marker.code == ODCT_EOI) {
            script->end = marker.after;
            return is_complete(p);
        }
        /* An empty body may stand for a length of 0 or 1, which libjpeg-turbo refuses. */
        if (!marker.body.size || !read_segment(p, &marker, rest))
            return false;
        if (!p->frame->multi_scan)
            return true;
    }
    return false;
}

bool odct_script_read(const odct_header *header, odct_script *script)
{
    parser p = {.frame = &header->frame, .script = script, .tables = header->tables};
    memset(p.shift, NOT_SENT, sizeof p.shift);
    odct_script_clear(script);
    if (header->scans.size && read_segments(&p, header->scans))
        return true;
    odct_script_clear(script);
    return false;
}

void odct_script_clear(odct_script *script)
{
    if (script->scans != &script->only)
        free(script->scans);
    memset(script, 0, offsetof(odct_script, only));
}

void odct_scan_slots(const odct_frame *frame, const odct_scan *scan,
                     uint32_t member[ODCT_MAX_MCU_BLOCKS])
{
    for (uint32_t i = 0, slot = 0; i < scan->components; i++) {
        const odct_component *component = &frame->component[scan->component[i]];
        for (uint32_t n = scan->components > 1 ? component->h * component->v : 1; n > 0; n--)
            member[slot++] = i;
    }
}
