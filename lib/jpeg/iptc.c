/* Finding and editing IPTC's data sets (IIM 4.2). Photoshop's other resources, with their previews
 * and copies of EXIF, never come along. */
#include "jpeg/edit.h"

#include "jpeg/markers.h"
#include "jpeg/segments.h"
#include "util/numbers.h"

#include <string.h>

/* A resource is "8BIM", an id, a counted name and counted data. The last two are padded to even. */
static odct_bytes find_data_sets(odct_bytes all)
{
    for (uint64_t at = 0; at + 12 <= all.size && !memcmp(all.data + at, "8BIM", 4);) {
        const uint64_t start = at + 6 + ODCT_ROUND_UP(1u + all.data[at + 6], 2) + 4;
        if (start > all.size)
            break;
        const uint64_t size = (uint64_t)odct_big_endian16(all.data + start - 4) << 16 |
                              odct_big_endian16(all.data + start - 2);
        if (odct_big_endian16(all.data + at + 4) == ODCT_IPTC_RESOURCE)
            return (odct_bytes){all.data + start, (size_t)ODCT_MIN(size, all.size - start)};
        at = start + ODCT_ROUND_UP(size, 2);
    }
    return (odct_bytes){0};
}

static bool stays(const odct_edit *edit, uint8_t record, uint8_t number)
{
    /* The content's location, the city, sublocation, state and country. */
    static const uint8_t places[] = {26, 27, 90, 92, 95, 100, 101};
    enum { APPLICATION = 2, FIRST_OF_PREVIEW = 200, LAST_OF_PREVIEW = 202 };
    if (record != APPLICATION)
        return record < APPLICATION;
    if (number >= FIRST_OF_PREVIEW && number <= LAST_OF_PREVIEW)
        return !edit->is_rearranged;
    return edit->keep & ODCT_KEEP_GPS || !memchr(places, number, sizeof places);
}

/* A data set is 1C, a record, a number and counted data. One of over 32 KiB ends the list. */
size_t odct_edit_iptc(odct_bytes resources, const odct_edit *edit, uint8_t *to)
{
    const odct_bytes sets = find_data_sets(resources);
    size_t used = 0;
    for (size_t at = 0; at + 5 <= sets.size && sets.data[at] == 0x1C;) {
        const uint8_t *set = sets.data + at;
        const size_t size = 5 + odct_big_endian16(set + 3);
        at += size;
        if (set[3] >= 0x80 || at > sets.size)
            break;
        if (stays(edit, set[1], set[2]) && used + size <= ODCT_MAX_IPTC) {
            memcpy(to + used, set, size);
            used += size;
        }
    }
    return used;
}
