/* Generated colour profiles, and Little CMS as the oracle of the conversion to sRGB. Each function
 * ends the program if it fails. */
#ifndef ODCT_DIAGNOSTICS_PROFILES_H
#define ODCT_DIAGNOSTICS_PROFILES_H

#include "generate.h"

typedef enum profile_kind {
    PROFILE_DISPLAY_P3,
    PROFILE_ADOBE_RGB,
    PROFILE_ROMM_RGB,
    PROFILE_SRGB,
    PROFILE_SRGB_PRIMARIES, /* With another curve. */
    PROFILE_RAISED_BLACK,   /* A matrix whose black Little CMS compensates for, by a grid. */
    PROFILE_GRAY,
    PROFILE_RGB_TABLE,
    PROFILE_UNEVEN_TABLE, /* Its greys do not rise steadily, so its grid gets no curves. */
    PROFILE_CMYK,
    PROFILE_BLACK_PAPER, /* CMYK whose white Little CMS does not mend. No kernel matches it. */
    PROFILE_KINDS
} profile_kind;

/* Its `data` comes from malloc(). */
image_file generate_profile(profile_kind kind);

/* The format of the pixels that it describes. */
odct_format profile_format(profile_kind kind);

/* Converts pixels of that format to RGB, from malloc(). In CMYK, 255 is no ink. */
uint8_t *reference_srgb(image_file profile, const uint8_t *pixels, size_t count);

#endif
