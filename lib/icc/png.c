/* Deciding whether an ICC profile may go into a PNG file (ICC.1, clauses 7.2 and 7.3). */
#include "icc/png.h"

#include "icc/header.h"

#include <string.h>

/* Offsets in a profile. */
enum { MAJOR_VERSION = 8, CLASS = 12, PCS = 20, SIGNATURE = 36, INTENT = 64 };
enum { TAG_COUNT = 128, TAGS = 132 };
/* Offsets in an entry of a profile's table of tags. */
enum { TAG_START = 4, TAG_LENGTH = 8, TAG_SIZE = 12 };

static uint64_t number_at(const uint8_t *at)
{
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

static bool says(const uint8_t *at, const char *word)
{
    return memcmp(at, word, 4) == 0;
}

static bool tags_are_inside(const uint8_t *icc, size_t size)
{
    const uint64_t end = TAGS + TAG_SIZE * number_at(icc + TAG_COUNT);
    if (end > size)
        return false;
    for (const uint8_t *tag = icc + TAGS; tag < icc + end; tag += TAG_SIZE)
        if (number_at(tag + TAG_START) + number_at(tag + TAG_LENGTH) > size)
            return false;
    return true;
}

bool odct_icc_suits_png(const uint8_t *icc, size_t size)
{
    if (!size || odct_icc_length(icc, size) != size)
        return false;
    const bool is_for_images = says(icc + CLASS, "scnr") || says(icc + CLASS, "mntr") ||
                               says(icc + CLASS, "prtr") || says(icc + CLASS, "spac");
    return is_for_images && (icc[MAJOR_VERSION] < 4 || size % 4 == 0) &&
           (says(icc + PCS, "XYZ ") || says(icc + PCS, "Lab ")) && says(icc + SIGNATURE, "acsp") &&
           number_at(icc + INTENT) < UINT16_MAX && tags_are_inside(icc, size);
}
