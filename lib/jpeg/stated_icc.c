/* Finding the colour profile that an image states. */
#include "jpeg/stated_icc.h"

#include "icc/header.h"
#include "icc/make.h"
#include "jpeg/tiff.h"

#include <stdlib.h>

/* Where the value of a directory's entry lies if it is short, or 0 if there is no such entry. */
static uint64_t find_value(odct_bytes tiff, uint64_t directory, uint32_t tag)
{
    uint64_t entry = directory + 2;
    for (uint32_t left = directory ? odct_tiff_number(tiff, directory, 2) : 0;
         left && entry + ODCT_TIFF_ENTRY_SIZE <= tiff.size; left--, entry += ODCT_TIFF_ENTRY_SIZE)
        if (odct_tiff_number(tiff, entry, 2) == tag)
            return entry + 8;
    return 0;
}

static uint32_t find_number(odct_bytes tiff, uint64_t directory, uint32_t tag, uint32_t length)
{
    const uint64_t at = find_value(tiff, directory, tag);
    return at ? odct_tiff_number(tiff, at, length) : 0;
}

/* DCF marks its optional colour space with the interoperability index R03. Editors that convert
 * such a photo to sRGB often correct only its ColorSpace. */
static bool implies_adobe_rgb(const odct_header *header)
{
    const odct_bytes tiff = header->exif.block;
    if (header->frame.components != 3 || !odct_is_tiff(tiff))
        return false;
    const uint32_t photo = find_number(tiff, odct_tiff_number(tiff, 4, 4), ODCT_TIFF_PHOTO, 4);
    const uint64_t index =
        find_value(tiff, find_number(tiff, photo, ODCT_TIFF_INTEROP, 4), ODCT_TIFF_INTEROP_INDEX);
    return index && !memcmp(tiff.data + index, "R03", 3) &&
           find_number(tiff, photo, ODCT_TIFF_COLOR_SPACE, 2) != ODCT_TIFF_SRGB;
}

bool odct_states_icc(const odct_header *header, odct_bytes given)
{
    return given.size || (header && (header->has_icc || implies_adobe_rgb(header)));
}

bool odct_read_stated_icc(const odct_header *header, odct_bytes given, odct_stated_icc *stated)
{
    *stated = (odct_stated_icc){0};
    odct_bytes whole = given;
    if (header && header->has_icc) {
        whole.size = odct_icc_join(header->file, NULL, 0);
        if (whole.size && !(whole.data = stated->memory = malloc(whole.size)))
            return false;
        odct_icc_join(header->file, stated->memory, whole.size);
    } else if (header && implies_adobe_rgb(header)) {
        whole.data = odct_icc_adobe_rgb(&whole.size);
        if (!whole.data)
            return false;
    }
    stated->bytes = (odct_bytes){whole.data, odct_icc_length(whole.data, whole.size)};
    stated->colors = odct_icc_colors(whole.data, whole.size);
    return true;
}
