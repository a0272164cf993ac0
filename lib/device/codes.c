/* A scan's Huffman codes. The order's descriptor is the array of odct_lookup. */
#include "device/codes.h"

#include "util/numbers.h"

#include <stddef.h>
#include <string.h>

/* The distinct pairs of a DC and an AC table. */
typedef struct sets {
    uint32_t count;
    uint32_t of_member[ODCT_MAX_COMPONENTS], first_member[ODCT_MAX_COMPONENTS];
} sets;

/* Tables are compared by content, since components with equal ones cannot be told apart in the
 * bits. */
static sets find_sets(const odct_scan *scan)
{
    sets found = {0};
    for (uint32_t i = 0; i < scan->components; i++) {
        uint32_t n = 0;
        while (n < found.count &&
               !(odct_same_table(scan->dc_table[found.first_member[n]], scan->dc_table[i]) &&
                 odct_same_table(scan->ac_table[found.first_member[n]], scan->ac_table[i])))
            n++;
        if (n == found.count)
            found.first_member[found.count++] = i;
        found.of_member[i] = n;
    }
    return found;
}

bool odct_same_codes(const odct_scan *a, const odct_scan *b)
{
    bool same = a->components == b->components;
    for (uint32_t i = 0; same && i < a->components; i++)
        same = odct_same_table(a->dc_table[i], b->dc_table[i]) &&
               odct_same_table(a->ac_table[i], b->ac_table[i]);
    return same;
}

/* The canonical codes of T.81, annex C. A lossless scan's are DC codes, and make the same lookup
 * tables as those of a progressive DC scan. */
static void fill_code(odct_code *code, const uint8_t *table, uint32_t kind)
{
    int32_t next = 0, symbols = 0;
    for (int i = 0; i < 16; i++) {
        code->base[i] = symbols - next;
        symbols += table[i];
        next += table[i];
        code->limit[i] = (uint32_t)next << (15 - i);
        next *= 2;
    }
    code->kind = kind;
    memcpy(code->symbols, table + 16, (size_t)symbols);
}

static void fill_codes(const odct_order *order, const odct_filling *filling)
{
    const odct_scan *scan = order->subject;
    const sets all = find_sets(scan);
    odct_code *code = (odct_code *)(filling->staging + order->lookups[0].code);
    for (uint32_t n = 0; n < all.count; n++) {
        const uint8_t *dc = scan->dc_table[all.first_member[n]];
        const uint8_t *ac = scan->ac_table[all.first_member[n]];
        if (dc)
            fill_code(code++, dc, ODCT_DC_CODE);
        if (ac)
            fill_code(code++, ac, dc ? ODCT_AC_CODE : ODCT_BAND_CODE);
    }
}

static void list_sequential(odct_lookup *lookups, const odct_stream *stream, odct_offset codes)
{
    for (uint32_t n = 0; n < stream->sets; n++) {
        const odct_offset dc = codes + 2 * n * (uint32_t)sizeof(odct_code);
        const odct_offset ac = dc + (uint32_t)sizeof(odct_code);
        odct_lookup *set = lookups + n * stream->set_size;
        set[ODCT_DC_MULTI_SYMBOL] = (odct_lookup){.code = dc, .next_code = ac};
        set[ODCT_AC_SYMBOLS] = (odct_lookup){.code = ac};
        if (stream->set_size == ODCT_FULL_SET)
            set[ODCT_AC_MULTI_SYMBOL] = (odct_lookup){.code = ac, .next_code = ac};
        lookups[stream->sets * stream->set_size + n] = (odct_lookup){.code = dc};
    }
}

void odct_reserve_codes(odct_booking *booking, const odct_frame *frame, const odct_scan *scan,
                        uint32_t lookup_entries, odct_stream *stream)
{
    const sets all = find_sets(scan);
    uint32_t member[ODCT_MAX_MCU_BLOCKS];
    odct_scan_slots(frame, scan, member);
    for (uint32_t slot = 0; slot < scan->slots; slot++) {
        stream->component_of_slot |= scan->component[member[slot]] << 2 * slot;
        stream->set_of_slot |= all.of_member[member[slot]] << 2 * slot;
    }
    const uint32_t set_codes = (uint32_t)(scan->dc_table[0] != NULL) + (scan->ac_table[0] != NULL);
    if (!set_codes) /* A refinement of DC terms has plain bits. */
        return;
    const bool is_sequential = set_codes == 2;
    stream->sets = all.count;
    stream->set_size =
        is_sequential && all.count * ODCT_FULL_SET <= ODCT_MAX_TABLES ? ODCT_FULL_SET : set_codes;

    stream->lookups = (odct_offset)booking->layout.part[ODCT_PART_CODES];
    stream->entries = (odct_offset)booking->layout.part[ODCT_PART_LOOKUPS];
    if (booking->shares_codes)
        return;

    const uint32_t count = all.count * (stream->set_size + is_sequential);
    const uint32_t table_size = lookup_entries * (uint32_t)sizeof(uint16_t);
    odct_order *order =
        odct_reserve_order_in(booking, ODCT_PART_CODES, count * sizeof(odct_lookup));
    const odct_offset codes =
        odct_reserve(booking, ODCT_PART_CODES, all.count * set_codes * sizeof(odct_code));
    odct_reserve(booking, ODCT_PART_LOOKUPS, count * table_size);
    odct_reserve_tiles(booking, order, ODCT_STAGE_LOOKUP, count);
    if (is_sequential)
        list_sequential(order->lookups, stream, codes);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_sequential)
            order->lookups[i].code = codes + i * (uint32_t)sizeof(odct_code);
        order->lookups[i].entries = stream->entries + i * table_size;
    }
    order->fill = fill_codes;
    order->subject = scan;
}
