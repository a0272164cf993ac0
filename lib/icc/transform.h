/* Little CMS's own conversion from a profile to sRGB: with the perceptual intent and no flags, as
 * in Pillow's ImageCms.profileToProfile. */
#ifndef ODCT_ICC_TRANSFORM_H
#define ODCT_ICC_TRANSFORM_H

#include "octodct.h"

typedef enum odct_transform_kind {
    ODCT_TRANSFORM_BYTES, /* For odct_transform_run(). */
    ODCT_TRANSFORM_WORDS  /* From and to 16-bit samples, with no shortcut. It samples grids. */
} odct_transform_kind;

/* For a caller who has entered Little CMS and got this context. Returns a cmsHTRANSFORM, or NULL if
 * the profile is broken or memory is short. */
void *odct_transform_create(void *context, const uint8_t *icc, size_t size,
                            odct_transform_kind kind);

/* These two enter Little CMS themselves. The second accepts NULL. */
void *odct_transform_open(const uint8_t *icc, size_t size);
void odct_transform_close(void *transform);

/* Takes and gives pixels as odct_srgb_color() does. Many threads may call it at once. */
void odct_transform_run(void *transform, const uint32_t *in, uint32_t *out, uint32_t count);

#endif
