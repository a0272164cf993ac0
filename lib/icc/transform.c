/* Little CMS's own conversion from a profile to sRGB. */
#include "icc/transform.h"

#include "icc/header.h"
#include "icc/locks.h"
#include "util/numbers.h"

#include <endian.h>

/* The others are for links between two profiles, and for named colours. */
static int describes_images(cmsHPROFILE profile)
{
    const cmsProfileClassSignature class = cmsGetDeviceClass(profile);
    return class != cmsSigLinkClass && class != cmsSigAbstractClass &&
           class != cmsSigNamedColorClass;
}

void *odct_transform_create(void *context, const uint8_t *icc, size_t size,
                            odct_transform_kind kind)
{
    const uint32_t colors = odct_icc_colors(icc, size);
    const cmsUInt32Number from = colors == 1 ? TYPE_GRAY_8 : colors == 3 ? TYPE_RGB_8 : TYPE_CMYK_8;
    cmsHPROFILE source = cmsOpenProfileFromMemTHR(context, icc, (cmsUInt32Number)size);
    cmsHPROFILE srgb =
        source && describes_images(source) ? cmsCreate_sRGBProfileTHR(context) : NULL;
    cmsHTRANSFORM transform = NULL;
    if (srgb && kind == ODCT_TRANSFORM_BYTES)
        transform = cmsCreateTransformTHR(context, source, from | EXTRA_SH(4 - colors), srgb,
                                          TYPE_RGBA_8, INTENT_PERCEPTUAL, 0);
    else if (srgb)
        transform =
            cmsCreateTransformTHR(context, source, colors == 3 ? TYPE_RGB_16 : TYPE_CMYK_16, srgb,
                                  TYPE_RGB_16, INTENT_PERCEPTUAL, cmsFLAGS_NOOPTIMIZE);
    if (srgb)
        cmsCloseProfile(srgb);
    if (source)
        cmsCloseProfile(source);
    return transform;
}

void *odct_transform_open(const uint8_t *icc, size_t size)
{
    cmsContext context = odct_lcms_enter();
    void *transform =
        context ? odct_transform_create(context, icc, size, ODCT_TRANSFORM_BYTES) : NULL;
    odct_lcms_leave();
    return transform;
}

void odct_transform_close(void *transform)
{
    if (!transform)
        return;
    odct_lcms_enter();
    cmsDeleteTransform(transform);
    odct_lcms_leave();
}

/* Little CMS allows one buffer for input and output only if both have the same format. */
void odct_transform_run(void *transform, const uint32_t *in, uint32_t *out, uint32_t count)
{
    uint32_t pixels[256];
    for (uint32_t done = 0, run; done < count; done += run) {
        run = ODCT_MIN(count - done, (uint32_t)ODCT_COUNT(pixels));
        for (uint32_t i = 0; i < run; i++)
            pixels[i] = htole32(in[done + i]);
        cmsDoTransform(transform, pixels, out + done, run);
    }
    for (uint32_t i = 0; i < count; i++)
        out[i] = le32toh(out[i]) & 0xFFFFFF;
}
