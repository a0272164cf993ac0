/* Making profiles with Little CMS. They have no date, so equal inputs give equal files. */
#include "icc/make.h"

#include "icc/locks.h"
#include "util/error.h"

#include <errno.h>
#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Places in a profile's header (ICC.1, clause 7.2). */
enum { DATE = 24, DATE_SIZE = 12 };

static const odct_colorimetry srgb = {
    .white = {0.3127, 0.3290}, .red = {0.64, 0.33}, .green = {0.30, 0.60}, .blue = {0.15, 0.06}};

static cmsCIExyY point_of(const double xy[2])
{
    return (cmsCIExyY){xy[0], xy[1], 1};
}

static bool has_chromaticities(const odct_colorimetry *space)
{
    for (int i = 0; i < 2; i++)
        if (space->white[i] != 0 || space->red[i] != 0 || space->green[i] != 0 ||
            space->blue[i] != 0)
            return true;
    return false;
}

/* Positive if the three points go round anticlockwise, and negative if clockwise. */
static double turn_of(const double a[2], const double b[2], const double c[2])
{
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
}

/* Whether white is a real colour that a mixture of the primaries gives. No NaN passes. */
static bool encloses_white(const odct_colorimetry *space)
{
    const double *white = space->white, whole = turn_of(space->red, space->green, space->blue);
    return white[0] > 0 && white[1] > 0 && white[0] + white[1] < 1 && isfinite(whole) &&
           turn_of(space->red, space->green, white) * whole > 0 &&
           turn_of(space->green, space->blue, white) * whole > 0 &&
           turn_of(space->blue, space->red, white) * whole > 0;
}

static cmsHPROFILE create(cmsContext context, const odct_colorimetry *space)
{
    static const double srgb_curve[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    enum { CURVE_OF_SRGB = 4 };
    const odct_colorimetry *points = has_chromaticities(space) ? space : &srgb;
    const cmsCIExyY white = point_of(points->white);
    const cmsCIExyYTRIPLE primaries = {point_of(points->red), point_of(points->green),
                                       point_of(points->blue)};
    cmsToneCurve *curve = space->gamma != 0
                              ? cmsBuildGamma(context, space->gamma)
                              : cmsBuildParametricToneCurve(context, CURVE_OF_SRGB, srgb_curve);
    if (!curve)
        return NULL;
    cmsHPROFILE profile = space->gray
                              ? cmsCreateGrayProfileTHR(context, cmsD50_xyY(), curve)
                              : cmsCreateRGBProfileTHR(context, &white, &primaries,
                                                       (cmsToneCurve *[]){curve, curve, curve});
    cmsFreeToneCurve(curve);
    return profile;
}

static bool describe(cmsContext context, cmsHPROFILE profile, const char *name)
{
    cmsMLU *text = cmsMLUalloc(context, 1);
    const bool is_written = text && cmsMLUsetASCII(text, "en", "US", name) &&
                            cmsWriteTag(profile, cmsSigProfileDescriptionTag, text);
    cmsMLUfree(text);
    return is_written;
}

/* Returns what free() ends, or NULL. */
static uint8_t *save(cmsHPROFILE profile, size_t *size)
{
    cmsUInt32Number length = 0;
    cmsSetProfileVersion(profile, 4.3);
    uint8_t *bytes = cmsSaveProfileToMem(profile, NULL, &length) ? malloc(length) : NULL;
    if (!bytes || !cmsSaveProfileToMem(profile, bytes, &length)) {
        free(bytes);
        return NULL;
    }
    memset(bytes + DATE, 0, DATE_SIZE);
    *size = length;
    return bytes;
}

odct_status odct_icc_make(const odct_colorimetry *space, const char *name, void **icc, size_t *size,
                          odct_error *error)
{
    *icc = NULL;
    *size = 0;
    if (space->gamma != 0 && !(space->gamma >= 0.01 && space->gamma <= 100))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "gamma %g must be from 0.01 to 100",
                         space->gamma);
    errno = 0;
    if (space->gray || !has_chromaticities(space) || encloses_white(space)) {
        cmsContext context = odct_lcms_enter();
        cmsHPROFILE profile = context ? create(context, space) : NULL;
        if (profile && describe(context, profile, name))
            *icc = save(profile, size);
        if (profile)
            cmsCloseProfile(profile);
        odct_lcms_leave();
    }
    if (*icc)
        return ODCT_OK;
    return errno == ENOMEM
               ? ODCT_NO_MEMORY(error)
               : ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "the chromaticities describe no colour space");
}

const uint8_t *odct_icc_adobe_rgb(size_t *size)
{
    static const odct_colorimetry space = {.gamma = 563 / 256.0,
                                           .white = {0.3127, 0.3290},
                                           .red = {0.64, 0.33},
                                           .green = {0.21, 0.71},
                                           .blue = {0.15, 0.06}};
    static _Atomic(void *) kept;
    static atomic_size_t kept_size;
    void *made, *none = NULL;
    if (!kept &&
        odct_icc_make(&space, "Compatible with Adobe RGB (1998)", &made, size, NULL) == ODCT_OK) {
        kept_size = *size;
        if (!atomic_compare_exchange_strong(&kept, &none, made))
            free(made);
    }
    const uint8_t *bytes = kept;
    *size = bytes ? kept_size : 0;
    return bytes;
}
