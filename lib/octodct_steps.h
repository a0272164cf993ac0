/* The steps of octodct: what can be done to an image's pixels, and where that puts them. They go
 * into the `steps` of odct_options. <octodct.h> includes this file. */
#ifndef OCTODCT_STEPS_H
#define OCTODCT_STEPS_H

#include <stdint.h>

/* ---- Resizing and cutting, in steps and in odct_options -------------------------------------- */

typedef enum odct_resize {
    ODCT_RESIZE_NONE = 0,
    ODCT_RESIZE_EXACT = 1, /* To `width` x `height`, as Pillow's Image.resize. */
    ODCT_RESIZE_FIT = 2,   /* Into `width` x `height`, as ImageOps.contain, but never larger. */
    /* The shorter side to `shorter_side`, then a window of `width` x `height` in the centre. With
     * the bilinear filter, this is torchvision's Resize and CenterCrop. */
    ODCT_RESIZE_CENTER = 3,
    ODCT_RESIZE_SHORTER = 4, /* The shorter side to `shorter_side`, as torchvision's Resize. */
    /* Into `width` x `height`, as Pillow's Image.thumbnail, and with `orient` as that followed by
     * ImageOps.exif_transpose. It chooses its own scale for each image, and takes no crop or
     * window. */
    ODCT_RESIZE_THUMBNAIL = 5,
    /* Likewise to the size of ImageOps.cover, of which the centre is cut. */
    ODCT_RESIZE_THUMBNAIL_COVER = 6,
    /* Like FIT, but a small image is enlarged. With ODCT_RESIZE_LIKE_OPENCV, both round the size as
     * YOLO's letterbox does. */
    ODCT_RESIZE_CONTAIN = 7
} odct_resize;

typedef enum odct_filter {
    ODCT_FILTER_BICUBIC = 0,
    ODCT_FILTER_BOX = 1,
    ODCT_FILTER_BILINEAR = 2,
    ODCT_FILTER_LANCZOS = 3,
    ODCT_FILTER_NEAREST = 4,
    ODCT_FILTER_AREA = 5 /* OpenCV's INTER_AREA, for ODCT_RESIZE_LIKE_OPENCV only. */
} odct_filter;

/* Whose arithmetic a resize follows. */
typedef enum odct_resize_like {
    ODCT_RESIZE_LIKE_PILLOW = 0,
    ODCT_RESIZE_LIKE_TORCH = 1, /* Antialiased, for uint8: bilinear, bicubic or Lanczos. */
    ODCT_RESIZE_LIKE_OPENCV = 2 /* cv2.resize to a size: bilinear or area. */
} odct_resize_like;

/* What the position of a window counts from. */
typedef enum odct_anchor {
    ODCT_ANCHOR_CORNER = 0,      /* The top left. */
    ODCT_ANCHOR_CENTER = 1,      /* Where torchvision's and timm's centre crop would put it. */
    ODCT_ANCHOR_CENTER_FLOOR = 2 /* Likewise with halves rounded down, as in transformers. */
} odct_anchor;

/* ---- Steps ----------------------------------------------------------------------------------- */

typedef enum odct_step_kind {
    ODCT_STEP_CROP = 1,
    ODCT_STEP_RESIZE = 2,
    ODCT_STEP_TURN = 3,
    /* Turns the image upright. If it has been turned or flipped before, it ends up as if that had
     * been done to the upright image. */
    ODCT_STEP_ORIENT = 4,
    ODCT_STEP_LOOKUP = 5,

    /* From here to BLUR, the steps give Pillow's bytes. They need samples of 8 bits, and all but
     * INVERT refuse CMYK. Only BLUR changes alpha. The first four take no value. */
    ODCT_STEP_INVERT = 6,       /* ImageOps.invert. */
    ODCT_STEP_EQUALIZE = 7,     /* ImageOps.equalize. */
    ODCT_STEP_AUTOCONTRAST = 8, /* ImageOps.autocontrast, with no cutoff. */
    ODCT_STEP_GRAY = 9,         /* Each colour becomes the pixel's grey. The format stays. */
    ODCT_STEP_POSTERIZE = 10,   /* Keeps the top `amount` bits: a whole number from 0 to 8. */
    ODCT_STEP_SOLARIZE = 11,    /* Inverts the levels from `amount` on, which is from 0 to 256. */
    /* Adds `amount`, a whole number from 0 to 255, to the levels below 128, as timm does. */
    ODCT_STEP_SOLARIZE_ADD = 12,
    /* The four classes of ImageEnhance. `amount` is the factor, where 1 changes nothing. */
    ODCT_STEP_BRIGHTNESS = 13,
    ODCT_STEP_CONTRAST = 14,
    ODCT_STEP_SATURATION = 15,
    ODCT_STEP_SHARPNESS = 16,
    ODCT_STEP_HUE = 17,  /* torchvision's adjust_hue by `amount` turns, from -0.5 to 0.5. */
    ODCT_STEP_BLUR = 18, /* ImageFilter.GaussianBlur with a radius of `amount`, from 0 to 1000. */

    ODCT_STEP_AFFINE = 19,
    ODCT_STEP_ERASE = 20,
    /* Converts from the image's ICC profile, or from the Adobe RGB that its EXIF states, to the
     * bytes of Pillow's ImageCms.profileToProfile. Without either, the image is sRGB already. A
     * broken or unsuitable profile gives ODCT_WARNING, and is ignored. ODCT_FORMAT_CMYK becomes
     * ODCT_FORMAT_RGB, and other formats stay. If those have other colours than the file, as RGB
     * from CMYK has, it comes no later than the first step that does more than move pixels. */
    ODCT_STEP_SRGB = 21
} odct_step_kind;

/* What a crop finds outside the image. The modes are those of torchvision's Pad. */
typedef enum odct_pad_mode {
    ODCT_PAD_CONSTANT = 0, /* Its `fill`. */
    ODCT_PAD_EDGE = 1,     /* a a | a b c */
    ODCT_PAD_REFLECT = 2,  /* c b | a b c */
    ODCT_PAD_SYMMETRIC = 3 /* b a | a b c */
} odct_pad_mode;

/* A rectangle of the image. */
typedef struct odct_crop_step {
    int32_t x, y;
    uint32_t width, height;
    odct_anchor anchor; /* What `x` and `y` count from. */
    int pad;            /* The rectangle need only overlap the image, and not lie inside it. */
    uint32_t fill[4];   /* With `pad`, each channel's sample outside the image. */
    odct_pad_mode pad_mode;
} odct_crop_step;

/* A resize of 8-bit samples. Its fields are those of odct_options, but the mode cannot be
 * ODCT_RESIZE_CENTER. A thumbnail scales the IDCT too only if it is a file's first step. */
typedef struct odct_resize_step {
    odct_resize mode;
    uint32_t width, height, shorter_side, longer_side;
    odct_filter filter;
    odct_resize_like like;
    uint32_t pillow;
} odct_resize_step;

/* The eight ways to turn or flip an image. Each has the number of the EXIF orientation that asks
 * for it. Angles are clockwise. */
typedef enum odct_turn {
    ODCT_TURN_NONE = 1,
    ODCT_TURN_MIRROR = 2, /* Left to right. */
    ODCT_TURN_180 = 3,
    ODCT_TURN_BOTTOM_UP = 4, /* Top to bottom. */
    ODCT_TURN_TRANSPOSE = 5,
    ODCT_TURN_90 = 6,
    ODCT_TURN_TRANSVERSE = 7,
    ODCT_TURN_270 = 8
} odct_turn;

/* Replaces each sample by its entry in a table, as `lookup` in odct_options does. */
typedef struct odct_lookup_step {
    const void *table;
    uint32_t bits, length;
} odct_lookup_step;

/* Rotates, shears, scales or shifts 8-bit samples, as Pillow's Image.transform with AFFINE. The
 * bilinear and bicubic filters refuse CMYK and a file's own alpha, and a device without double
 * precision leaves them to the host. */
typedef struct odct_affine_step {
    /* The point (x, y) of the output comes from (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5]).
     */
    double matrix[6];
    uint32_t width, height; /* The size of the output. 0: that of the input. */
    odct_filter filter;     /* Nearest, bilinear or bicubic. */
    uint32_t fill[4];       /* Each channel's sample where that point lies outside the image. */
} odct_affine_step;

/* Standard normal noise, for samples that a lookup has made floating-point numbers. */
typedef enum odct_noise {
    ODCT_NOISE_NONE = 0,
    ODCT_NOISE_PER_PIXEL = 1,  /* A number for each channel of each pixel. */
    ODCT_NOISE_PER_CHANNEL = 2 /* A number for each channel of the whole rectangle. */
} odct_noise;

/* Overwrites a rectangle, which must lie inside the image and may be empty. */
typedef struct odct_erase_step {
    uint32_t x, y, width, height;
    uint32_t fill[4]; /* Without noise, the bits of each channel's sample. */
    odct_noise noise;
    int bfloat16;  /* Noise of 16 bits is bfloat16, and not IEEE half precision. */
    uint64_t seed; /* A seed and a size give the same noise on every route and device. */
} odct_erase_step;

/* One thing to do to an image, such as {ODCT_STEP_TURN, .as.turn = ODCT_TURN_90}. */
typedef struct odct_step {
    odct_step_kind kind;
    union {
        odct_crop_step crop;
        odct_resize_step resize;
        odct_turn turn;
        odct_lookup_step lookup;
        double amount;
        odct_affine_step affine;
        odct_erase_step erase;
        double room[11]; /* Keeps the size of a step the same as kinds are added. */
    } as;
} odct_step;

#define ODCT_MAX_STEPS 64

/* What the steps have done to an image, to be combined. */
typedef enum odct_changes {
    ODCT_CHANGE_SCALE = 1,
    ODCT_CHANGE_CROP = 2, /* It has been cut or padded. */
    ODCT_CHANGE_TURN = 4,
    ODCT_CHANGE_COLORS = 8,
    ODCT_CHANGE_SRGB = 16 /* It has been converted from another colour space. */
} odct_changes;

/* Where the steps put the image, so that boxes, masks and metadata can follow it. */
typedef struct odct_geometry {
    /* The point (x, y) of the stored image lies at (m[0] x + m[1] y + m[2], m[3] x + m[4] y + m[5])
     * in the output. In both, the first pixel reaches from (0, 0) to (1, 1). */
    double matrix[6];
    uint32_t orientation; /* The EXIF orientation that shows the output upright. */
    uint32_t changes;     /* A combination of odct_changes. */
} odct_geometry;

#endif
