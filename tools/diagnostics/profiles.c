/* Generating colour profiles with Little CMS, and converting with it. */
#include "profiles.h"

#include <lcms2.h>
#include <math.h>
#include <stdlib.h>

#include "support.h"
#include "tools/text.h"

static const cmsCIExyY d65 = {0.3127, 0.3290, 1};
static const cmsCIExyYTRIPLE srgb = {{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}};
static const cmsCIExyYTRIPLE p3 = {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}};
static const cmsCIExyYTRIPLE adobe = {{0.64, 0.33, 1}, {0.21, 0.71, 1}, {0.15, 0.06, 1}};
static const cmsCIExyYTRIPLE romm = {{0.7347, 0.2653, 1}, {0.1596, 0.8404, 1}, {0.0366, 0.0001, 1}};

static void need(cmsBool has_succeeded)
{
    if (!has_succeeded)
        cli_fail("Little CMS cannot make a test profile");
}

/* Without primaries it is grey. It frees the curve. */
static cmsHPROFILE with_curve(const cmsCIExyY *white, const cmsCIExyYTRIPLE *primaries,
                              cmsToneCurve *curve)
{
    cli_need(curve);
    cmsHPROFILE profile =
        primaries ? cmsCreateRGBProfile(white, primaries, (cmsToneCurve *[]){curve, curve, curve})
                  : cmsCreateGrayProfile(white, curve);
    cmsFreeToneCurve(curve);
    return profile;
}

/* Gives a node its colour: that of a wide gamut, with channels that affect each other. */
static cmsInt32Number sample_node(const cmsUInt16Number in[], cmsUInt16Number out[], void *context)
{
    const profile_kind kind = *(const profile_kind *)context;
    double light[3];
    for (int c = 0; c < 3; c++) {
        double level = in[c] / 65535.0 * (1 - 0.1 * abs(in[c] - in[(c + 1) % 3]) / 65535);
        if (kind == PROFILE_UNEVEN_TABLE)
            level = fabs(level + 0.2 * sin(4 * M_PI * level));
        if (kind == PROFILE_CMYK)
            level = (1 - 0.85 * level) * (1 - 0.8 * in[3] / 65535);
        light[c] = pow(level, 2.1);
    }
    const cmsCIEXYZ xyz = {0.5151 * light[0] + 0.2920 * light[1] + 0.1571 * light[2],
                           0.2412 * light[0] + 0.6922 * light[1] + 0.0666 * light[2],
                           0.0409 * light[1] + 0.7840 * light[2]};
    cmsCIELab lab;
    cmsXYZ2Lab(NULL, &lab, &xyz);
    cmsFloat2LabEncodedV2(out, &lab);
    return 1;
}

static cmsHPROFILE with_table(profile_kind kind)
{
    const bool is_cmyk = profile_format(kind) == ODCT_FORMAT_CMYK;
    const cmsUInt32Number colors = is_cmyk ? 4 : 3;
    cmsHPROFILE profile = cli_need(cmsCreateProfilePlaceholder(NULL));
    cmsSetProfileVersion(profile, 2.1);
    cmsSetDeviceClass(profile, cmsSigInputClass);
    cmsSetColorSpace(profile, is_cmyk ? cmsSigCmykData : cmsSigRgbData);
    cmsSetPCS(profile, cmsSigLabData);
    cmsPipeline *table = cli_need(cmsPipelineAlloc(NULL, colors, 3));
    cmsStage *grid = cli_need(cmsStageAllocCLut16bit(NULL, is_cmyk ? 7 : 11, colors, 3, NULL));
    need(cmsStageSampleCLut16bit(grid, sample_node, &kind, 0) &&
         cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(NULL, colors, NULL)) &&
         cmsPipelineInsertStage(table, cmsAT_END, grid) &&
         cmsPipelineInsertStage(table, cmsAT_END, cmsStageAllocToneCurves(NULL, 3, NULL)) &&
         cmsWriteTag(profile, cmsSigAToB0Tag, table) &&
         cmsWriteTag(profile, cmsSigMediaWhitePointTag, cmsD50_XYZ()));
    cmsPipelineFree(table);
    return profile;
}

static cmsHPROFILE create(profile_kind kind)
{
    static const double srgb_curve[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    static const double raised_curve[] = {2.2, 0.9, 0.1};
    switch (kind) {
    case PROFILE_DISPLAY_P3:
        return with_curve(&d65, &p3, cmsBuildParametricToneCurve(NULL, 4, srgb_curve));
    case PROFILE_ADOBE_RGB:
        return with_curve(&d65, &adobe, cmsBuildGamma(NULL, 563 / 256.0));
    case PROFILE_ROMM_RGB:
        return with_curve(cmsD50_xyY(), &romm, cmsBuildGamma(NULL, 1.8));
    case PROFILE_SRGB:
        return cmsCreate_sRGBProfile();
    case PROFILE_SRGB_PRIMARIES:
        return with_curve(&d65, &srgb, cmsBuildGamma(NULL, 1.8));
    case PROFILE_RAISED_BLACK:
        return with_curve(&d65, &p3, cmsBuildParametricToneCurve(NULL, 2, raised_curve));
    case PROFILE_GRAY:
        return with_curve(cmsD50_xyY(), NULL, cmsBuildGamma(NULL, 1.8));
    default:
        return with_table(kind);
    }
}

image_file generate_profile(profile_kind kind)
{
    cmsHPROFILE profile = cli_need(create(kind));
    cmsUInt32Number size = 0;
    need(cmsSaveProfileToMem(profile, NULL, &size));
    uint8_t *data = cli_need(malloc(size));
    need(cmsSaveProfileToMem(profile, data, &size));
    cmsCloseProfile(profile);
    return (image_file){.data = data, .size = size};
}

odct_format profile_format(profile_kind kind)
{
    return kind == PROFILE_GRAY   ? ODCT_FORMAT_GRAY
           : kind >= PROFILE_CMYK ? ODCT_FORMAT_CMYK
                                  : ODCT_FORMAT_RGB;
}

uint8_t *reference_srgb(image_file profile, const uint8_t *pixels, size_t count)
{
    cmsHPROFILE from = cli_need(cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.size));
    cmsHPROFILE to = cli_need(cmsCreate_sRGBProfile());
    const cmsColorSpaceSignature space = cmsGetColorSpace(from);
    const cmsUInt32Number format = space == cmsSigGrayData   ? TYPE_GRAY_8
                                   : space == cmsSigCmykData ? TYPE_CMYK_8_REV
                                                             : TYPE_RGB_8;
    cmsHTRANSFORM transform =
        cli_need(cmsCreateTransform(from, format, to, TYPE_RGB_8, INTENT_PERCEPTUAL, 0));
    uint8_t *converted = cli_need(malloc(3 * count));
    cmsDoTransform(transform, pixels, converted, (cmsUInt32Number)count);
    cmsDeleteTransform(transform);
    cmsCloseProfile(to);
    cmsCloseProfile(from);
    return converted;
}
