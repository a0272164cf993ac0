/* Finding and editing IPTC's data sets (IIM 4.2), which are one of Photoshop's resources. */
#include "jpeg/edit.h"

#include "jpeg/markers.h"
#include "jpeg/segments.h"
#include "util/numbers.h"

#include <string.h>

static odct_bytes find_data_sets(odct_bytes all)
{
    for (odct_resource each; odct_next_resource(&all, &each);)
        if (each.id == ODCT_IPTC_RESOURCE)
            return each.data;
    return (odct_bytes){0};
}

enum { ENVELOPE = 1, APPLICATION = 2 };

static bool is_credit(uint8_t record, uint8_t number)
{
    enum { BY_LINE = 80, COPYRIGHT_NOTICE = 116 };
    return record == APPLICATION && (number == BY_LINE || number == COPYRIGHT_NOTICE);
}

/* Whether it tells how to read the others. */
static bool is_preamble(uint8_t record, uint8_t number)
{
    enum { RECORD_VERSION = 0, CHARACTER_SET = 90 };
    return (record == ENVELOPE && number == CHARACTER_SET) ||
           (record == APPLICATION && number == RECORD_VERSION);
}

static bool stays(const odct_edit *edit, uint8_t record, uint8_t number)
{
    /* The content's location, the city, sublocation, state and country. */
    static const uint8_t places[] = {26, 27, 90, 92, 95, 100, 101};
    enum { FIRST_OF_PREVIEW = 200, LAST_OF_PREVIEW = 202 };
    if (odct_keeps_only_credits(edit, ODCT_KEEP_IPTC))
        return is_credit(record, number) || is_preamble(record, number);
    if (record != APPLICATION)
        return record < APPLICATION;
    if (number >= FIRST_OF_PREVIEW && number <= LAST_OF_PREVIEW)
        return !odct_outdates_previews(&edit->change);
    return edit->keep & ODCT_KEEP_GPS || !memchr(places, number, sizeof places);
}

/* A data set is 1C, a record, a number and counted data. From 32 KiB on, the count's first two
 * bytes say how many more it has. Returns the size of the whole, or 0 if none starts here. */
static size_t data_set_size(const uint8_t *set, size_t room)
{
    enum { HEADER_SIZE = 5, IS_EXTENDED = 0x8000 };
    if (room < HEADER_SIZE || set[0] != 0x1C)
        return 0;
    uint64_t count = odct_big_endian16(set + 3), start = HEADER_SIZE;
    if (count & IS_EXTENDED) {
        start += count - IS_EXTENDED;
        if (start > ODCT_MIN(room, HEADER_SIZE + 4))
            return 0;
        count = 0;
        for (size_t i = HEADER_SIZE; i < start; i++)
            count = count << 8 | set[i];
    }
    return start + count <= room ? (size_t)(start + count) : 0;
}

size_t odct_edit_iptc(odct_bytes resources, const odct_edit *edit, uint8_t *to)
{
    odct_bytes sets = find_data_sets(resources);
    size_t used = 0;
    bool has_credit = false;
    for (size_t size; sets.data && (size = data_set_size(sets.data, sets.size));) {
        has_credit |= is_credit(sets.data[1], sets.data[2]);
        if (stays(edit, sets.data[1], sets.data[2])) {
            memcpy(to + used, sets.data, size);
            used += size;
        }
        sets = (odct_bytes){sets.data + size, sets.size - size};
    }
    return has_credit || !odct_keeps_only_credits(edit, ODCT_KEEP_IPTC) ? used : 0;
}
