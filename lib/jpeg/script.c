/* Listing a file's scans. Whatever is unusual is refused, and left to libjpeg-turbo. */
#include "jpeg/script.h"

#include "jpeg/decode.h"
#include "jpeg/markers.h"
#include "kernels/tables.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { TABLE_SLOTS = 4, NOT_SENT = 0xFF, MAX_SHIFT = 13 };

typedef struct parser {
    const odct_frame *frame;
    odct_script *script;
    const uint8_t *huffman[2][TABLE_SLOTS]; /* DC, then AC. */
    const uint8_t *quantizer[TABLE_SLOTS];
    uint32_t restart_interval;
    uint8_t shift[ODCT_MAX_COMPONENTS][64]; /* Of the last scan that held each coefficient. */
} parser;

size_t odct_symbol_count(const uint8_t *table)
{
    size_t count = 0;
    for (int length = 0; length < 16; length++)
        count += table[length];
    return count;
}

static bool read_huffman_tables(parser *p, odct_bytes body)
{
    while (body.size >= 17) {
        const uint32_t kind = body.data[0] >> 4, slot = body.data[0] & 15;
        const size_t symbols = odct_symbol_count(body.data + 1);
        if (kind > 1 || slot >= TABLE_SLOTS || symbols > 256 || 17 + symbols > body.size)
            return false;
        p->huffman[kind][slot] = body.data + 1;
        body = (odct_bytes){body.data + 17 + symbols, body.size - 17 - symbols};
    }
    return body.size == 0;
}

static bool read_quantizers(parser *p, odct_bytes body)
{
    while (body.size) {
        const uint32_t wide = body.data[0] >> 4, slot = body.data[0] & 15;
        const size_t size = wide ? 129 : 65;
        if (slot >= TABLE_SLOTS || size > body.size)
            return false;
        p->quantizer[slot] = body.data;
        body = (odct_bytes){body.data + size, body.size - size};
    }
    return true;
}

/* libjpeg-turbo refuses a table that is overfull or has a code of all ones. */
static bool is_valid_table(const uint8_t *table, bool is_dc)
{
    uint32_t used = 0;
    for (int length = 1; length <= 16; length++)
        used += (uint32_t)table[length - 1] << (16 - length);
    for (size_t i = 0, count = is_dc ? odct_symbol_count(table) : 0; i < count; i++)
        if (table[16 + i] > 15)
            return false;
    return used < 1 << 16;
}

/* Returns NULL if the table is missing or invalid. */
static const uint8_t *find_table(parser *p, uint32_t kind, uint32_t slot)
{
    if (slot >= TABLE_SLOTS)
        return NULL;
    const uint8_t *table = p->huffman[kind][slot];
    if (!table && slot < 2 && p->frame->process != ODCT_PROCESS_PROGRESSIVE) {
        if (!p->script->standard_tables)
            p->script->standard_tables = odct_standard_tables();
        if (p->script->standard_tables)
            table = p->script->standard_tables + (2 * kind + slot) * ODCT_STANDARD_TABLE_SIZE;
    }
    return table && is_valid_table(table, kind == 0) ? table : NULL;
}

/* Reads the scan's member `i`. Components must come in the frame's order. */
static bool read_member(parser *p, const uint8_t *fields, uint32_t i, odct_scan *scan)
{
    uint32_t c = i;
    while (c < p->frame->components && p->frame->component[c].id != fields[0])
        c++;
    if (c >= p->frame->components || (i && c <= scan->component[i - 1]))
        return false;
    scan->component[i] = c;

    /* A component keeps the quantiser that was in its slot when its first scan began. */
    const uint32_t slot = p->frame->component[c].quantizer_slot;
    if (!p->script->quantizer[c] && slot < TABLE_SLOTS)
        p->script->quantizer[c] = p->quantizer[slot];

    const bool uses_dc = scan->first == 0 && !scan->refines, uses_ac = scan->last > 0;
    scan->dc_table[i] = uses_dc ? find_table(p, 0, fields[1] >> 4) : NULL;
    scan->ac_table[i] = uses_ac ? find_table(p, 1, fields[1] & 15) : NULL;
    return p->script->quantizer[c] && (!uses_dc || scan->dc_table[i]) &&
           (!uses_ac || scan->ac_table[i]);
}

/* T.81, G.1.1.1: DC comes first, and each bit of each coefficient is sent once, in order. */
static bool follows_on(parser *p, const odct_scan *scan, uint32_t previous_shift)
{
    if (p->frame->process != ODCT_PROCESS_PROGRESSIVE)
        return scan->first == 0 && scan->last == 63 && !scan->shift && !scan->refines;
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
    uint32_t mcus = only->blocks_wide * only->blocks_high;
    scan->slots = 1;
    if (scan->components > 1) {
        mcus = frame->mcus_wide * frame->mcus_high;
        scan->slots = 0;
        for (uint32_t i = 0; i < scan->components; i++) {
            const odct_component *component = &frame->component[scan->component[i]];
            scan->slots += component->h * component->v;
        }
    }
    const uint32_t interval = p->restart_interval ? p->restart_interval : mcus;
    scan->blocks = mcus * scan->slots;
    scan->interval_blocks = interval * scan->slots;
    scan->intervals = ODCT_DIV_UP(mcus, interval);
    return scan->slots <= ODCT_MAX_MCU_BLOCKS;
}

static bool read_scan(parser *p, odct_bytes body, odct_bytes rest)
{
    odct_scan scan = {.coded = rest, .components = body.size ? body.data[0] : 0};
    if (scan.components < 1 || scan.components > ODCT_MAX_COMPONENTS ||
        body.size != 2 * scan.components + 4)
        return false;
    const uint8_t *band = body.data + body.size - 3;
    scan.first = band[0];
    scan.last = band[1];
    scan.shift = band[2] & 15;
    scan.refines = band[2] >> 4;
    for (uint32_t i = 0; i < scan.components; i++)
        if (!read_member(p, body.data + 1 + 2 * i, i, &scan))
            return false;
    if (!follows_on(p, &scan, band[2] >> 4) || !count_blocks(p, &scan))
        return false;

    odct_scan *scans = realloc(p->script->scans, (p->script->count + 1) * sizeof *scans);
    if (!scans)
        return false;
    scans[p->script->count++] = scan;
    p->script->scans = scans;
    return true;
}

static bool read_segment(parser *p, const odct_marker *marker, odct_bytes rest)
{
    switch (marker->code) {
    case ODCT_DHT:
        return read_huffman_tables(p, marker->body);
    case ODCT_DQT:
        return read_quantizers(p, marker->body);
    case ODCT_SOS:
        return read_scan(p, marker->body, rest);
    case ODCT_DRI:
        if (marker->body.size != 2)
            return false;
        p->restart_interval = odct_big_endian16(marker->body.data);
        return true;
    default:
        /* libjpeg-turbo has seen all that comes before the first scan. */
        return p->script->count == 0 || marker->code == ODCT_COM ||
               (marker->code > ODCT_APP0 && marker->code <= ODCT_APP0 + 15);
    }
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
            coded->size = (size_t)(marker.after - coded->data);
        } else if (script->count && marker.skipped) {
            return false;
        }
        if (marker.code == ODCT_EOI)
            return is_complete(p);
        /* An empty body may stand for a length of 0 or 1, which libjpeg-turbo refuses. */
        if ((script->count && !marker.body.size) || !read_segment(p, &marker, rest))
            return false;
        if (script->count && !p->frame->multi_scan)
            return true;
    }
    return false;
}

bool odct_script_read(odct_bytes file, const odct_frame *frame, odct_script *script)
{
    parser p = {.frame = frame, .script = script};
    memset(p.shift, NOT_SENT, sizeof p.shift);
    *script = (odct_script){0};
    if (read_segments(&p, file))
        return true;
    odct_script_clear(script);
    return false;
}

void odct_script_clear(odct_script *script)
{
    free(script->scans);
    free(script->standard_tables);
    *script = (odct_script){0};
}

void odct_script_quantizer(const odct_script *script, uint32_t component, uint16_t factors[64])
{
    const uint8_t *table = script->quantizer[component];
    for (int i = 0; i < 64; i++) {
        const int k = odct_zigzag[i];
        factors[i] =
            (uint16_t)(table[0] >> 4 ? odct_big_endian16(table + 1 + 2 * k) : table[1 + k]);
    }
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
