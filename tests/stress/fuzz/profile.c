/* The fuzz target for an ICC profile. Little CMS parses it, and our tables are built of what that
 * gives. */
#include "targets.h"

#include <stdlib.h>

#include "icc/cache.h"
#include "icc/header.h"
#include "icc/png.h"
#include "kernels/srgb.h"
#include "tools/diagnostics/profiles.h"

void fuzz_profile(const uint8_t *data, size_t size)
{
    const size_t length = odct_icc_length(data, size);
    const uint32_t colors = odct_icc_colors(data, size);
    if (!colors)
        return;
    odct_icc_suits_png(data, length);
    odct_icc *icc = odct_icc_find(data, length);
    assert(icc && (icc->state == ODCT_ICC_HAS_TABLES) == (icc->tables.bytes != NULL));
    /* The corners of the colour space read the ends of the tables. */
    for (uint32_t corner = 0; icc->tables.bytes && corner < 1u << colors; corner++) {
        uint32_t color = 0;
        for (uint32_t c = 0; c < colors; c++)
            color |= (corner >> c & 1) * 0xFFu << 8 * c;
        assert(odct_srgb_color(icc->tables.method, icc->tables.bytes, color) <= 0xFFFFFF);
    }
    odct_icc_release(icc);
}

void write_profile_seed(FILE *stream, uint64_t seed)
{
    const image_file profile = generate_profile((profile_kind)(seed % PROFILE_KINDS));
    fwrite(profile.data, 1, profile.size, stream);
    free(profile.data);
}
