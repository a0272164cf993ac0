/* The numbers are those of ITU-T H.273, tables 2 and 3. */
#include "code_points.h"

static bool read_primaries(uint8_t code, odct_colorimetry *space)
{
    enum { BT_709 = 1, BT_601_625 = 5, BT_601_525 = 6, BT_2020 = 9, DISPLAY_P3 = 12 };
    static const odct_colorimetry known[] = {
        [BT_709] = {.red = {0.64, 0.33}, .green = {0.3, 0.6}, .blue = {0.15, 0.06}},
        [BT_601_625] = {.red = {0.64, 0.33}, .green = {0.29, 0.6}, .blue = {0.15, 0.06}},
        [BT_601_525] = {.red = {0.63, 0.34}, .green = {0.31, 0.595}, .blue = {0.155, 0.07}},
        [BT_2020] = {.red = {0.708, 0.292}, .green = {0.17, 0.797}, .blue = {0.131, 0.046}},
        [DISPLAY_P3] = {.red = {0.68, 0.32}, .green = {0.265, 0.69}, .blue = {0.15, 0.06}}};
    if (code >= sizeof known / sizeof *known || known[code].red[0] == 0)
        return false;
    *space = known[code];
    space->struct_size = sizeof *space;
    /* The white of all of them is D65. */
    space->white[0] = 0.3127;
    space->white[1] = 0.329;
    return true;
}

static bool read_transfer(uint8_t code, double *gamma)
{
    enum { GAMMA_22 = 4, GAMMA_28 = 5, LINEAR = 8, SRGB = 13 };
    enum { BT_709 = 1, BT_601 = 6, BT_2020_10_BITS = 14, BT_2020_12_BITS = 15 };
    /* The codes of video name a camera's curve. Its pictures are shown with that of BT.1886. */
    static const double known[] = {
        [GAMMA_22] = 2.2, [GAMMA_28] = 2.8,        [LINEAR] = 1,           [BT_709] = 2.4,
        [BT_601] = 2.4,   [BT_2020_10_BITS] = 2.4, [BT_2020_12_BITS] = 2.4};
    *gamma = code < sizeof known / sizeof *known ? known[code] : 0;
    return *gamma != 0 || code == SRGB;
}

bool read_code_points(const uint8_t points[4], odct_colorimetry *space)
{
    enum { PRIMARIES, TRANSFER, MATRIX, IS_FULL_RANGE };
    double gamma;
    if (points[MATRIX] != 0 || points[IS_FULL_RANGE] != 1 ||
        !read_transfer(points[TRANSFER], &gamma) || !read_primaries(points[PRIMARIES], space))
        return false;
    space->gamma = gamma;
    return true;
}
