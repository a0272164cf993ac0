/* octodct: JPEG decoding and encoding on any OpenCL device, to the same bytes as libjpeg-turbo.
 *
 * Conventions:
 *  - A struct that starts with `struct_size` must be initialised with its ODCT_*_INIT macro. Such
 *    structs grow at the end, and a zero field always means the default.
 *  - An `odct_error *` argument may be NULL. It holds a message only when the call does not
 *    return ODCT_OK.
 *  - Every function may be called from any thread, and one decoder from many threads at once.
 *  - The library never prints, exits or aborts.
 *
 * It includes <octodct_steps.h>, which has what can be done to an image between decoding and
 * encoding. <octodct_cl.h> adds the calls that name OpenCL types. */
#ifndef OCTODCT_H
#define OCTODCT_H

#include <stddef.h>
#include <stdint.h>

#include "octodct_steps.h"

#ifdef __GNUC__
#define ODCT_API __attribute__((visibility("default")))
#else
#define ODCT_API
#endif

#ifdef __cplusplus
/* Zeroes a struct and records its size. Use it through the ODCT_*_INIT macros. */
#define ODCT_INIT(type)                                                                            \
    ([] {                                                                                          \
        type odct_new = {};                                                                        \
        odct_new.struct_size = sizeof(type);                                                       \
        return odct_new;                                                                           \
    }())
extern "C" {
#else
#define ODCT_INIT(type)                                                                            \
    {                                                                                              \
        .struct_size = sizeof(type)                                                                \
    }
#endif

/* This header's version. ODCT_VERSION is for comparisons: 2.1.3 would be 20103. */
#define ODCT_VERSION_MAJOR 2
#define ODCT_VERSION_MINOR 0
#define ODCT_VERSION_PATCH 0
#define ODCT_VERSION (ODCT_VERSION_MAJOR * 10000 + ODCT_VERSION_MINOR * 100 + ODCT_VERSION_PATCH)

/* The library's version, such as "2.0.0". The string is static. */
ODCT_API const char *odct_version(void);

/* ---- Statuses -------------------------------------------------------------------------------- */

/* Failures are negative. */
typedef enum odct_status {
    ODCT_OK = 0,
    ODCT_WARNING = 1,        /* Damaged input. The pixels are there, as libjpeg-turbo gives them. */
    ODCT_ERR_ARGUMENT = -1,  /* A wrong option or argument, or an output that is too small. */
    ODCT_ERR_NOT_JPEG = -2,  /* Empty, or another kind of file. */
    ODCT_ERR_CORRUPT = -3,   /* Refused by libjpeg-turbo, or damaged under `strict`. */
    ODCT_ERR_TRUNCATED = -4, /* Likewise, because the file ends early. */
    ODCT_ERR_UNSUPPORTED = -5, /* A kind of file, or a conversion, that is not offered. */
    ODCT_ERR_LIMIT = -6,       /* Beyond a limit of odct_decoder_params, or `max_bytes`. */
    ODCT_ERR_MEMORY = -7,      /* The host has run out of memory or threads. */
    ODCT_ERR_NO_DEVICE = -8,   /* No such OpenCL device, or OpenCL is unusable after fork(). */
    ODCT_ERR_DEVICE = -9,      /* An OpenCL call failed. */
    ODCT_ERR_FILE = -10,       /* A path or descriptor could not be read. */
    ODCT_ERR_CANCELLED = -11,  /* Its batch was cancelled before the image was started. */
    ODCT_ERR_TIMEOUT = -12     /* Only from odct_batch_wait_for(): the batch goes on. */
} odct_status;

/* Why a call failed, in words for a person. It has room for the start of a build log. */
typedef struct odct_error {
    char message[2048];
} odct_error;

/* ---- What to decode to ----------------------------------------------------------------------- */

/* Eight bits a sample, unless the options have `deep` or a `lookup`. */
typedef enum odct_format {
    ODCT_FORMAT_RGB = 0, /* CMYK files are converted as djpeg and Pillow convert them. */
    ODCT_FORMAT_BGR = 1,
    ODCT_FORMAT_RGBA = 2, /* Alpha is 255; from 9 bits on 4095, and from 13 on 65535. */
    ODCT_FORMAT_BGRA = 3,
    ODCT_FORMAT_GRAY = 4,
    ODCT_FORMAT_CMYK = 5,       /* libjpeg-turbo's samples, for CMYK and YCCK files only. */
    ODCT_FORMAT_RGB_PLANAR = 6, /* All red rows, then green, then blue. */
    /* The planes of a YCbCr or grey file as the IDCT leaves them; odct_shape has their sizes. Below
     * full scale, libjpeg-turbo gives subsampled chroma a larger IDCT. It takes no orientation,
     * crop, resize or mirror. */
    ODCT_FORMAT_YCBCR_PLANES = 7,
    ODCT_FORMAT_AUTO = 8, /* GRAY for one component, TWO_CHANNEL for two, and otherwise RGB. */
    ODCT_FORMAT_ARGB = 9,
    ODCT_FORMAT_ABGR = 10,
    /* Like YCBCR_PLANES, but always three, with chroma of half the width and height, rounded up. It
     * is a 4:2:0 file's own, the rounded mean for 4:2:2, 4:4:0 and 4:4:4, and 128 for grey. */
    ODCT_FORMAT_I420 = 11,
    ODCT_FORMAT_NV12 = 12, /* The same, with Cb and Cr taking turns in one plane. */
    /* Like YCBCR_PLANES, but chroma keeps the file's subsampling at every scale, as in TurboJPEG.
     */
    ODCT_FORMAT_YCBCR_SUBSAMPLED = 13,
    /* The samples of a file of two components as they are. It has no other format. */
    ODCT_FORMAT_TWO_CHANNEL = 14,
    /* The quantised DCT coefficients of an 8-bit file, laid out as odct_coefficients describes.
     * With an encoding they are written to a new file without loss, as jpegtran does. They take no
     * scale or pitch, and of the steps only turns and crops. A crop's corner moves up and left to
     * that of an MCU, and its size grows by as much. See also `trim` in odct_options. */
    ODCT_FORMAT_COEFFICIENTS = 15,
    /* The same for only the luminance of a YCbCr or grey file, as `jpegtran -grayscale`. */
    ODCT_FORMAT_GRAY_COEFFICIENTS = 16
} odct_format;

/* ---- Options --------------------------------------------------------------------------------- */

typedef enum odct_colorspace {
    ODCT_COLORSPACE_GRAY = 0,
    ODCT_COLORSPACE_YCBCR = 1,
    ODCT_COLORSPACE_RGB = 2, /* Stated for four components, it makes the last one alpha. */
    ODCT_COLORSPACE_CMYK = 3,
    ODCT_COLORSPACE_YCCK = 4,
    ODCT_COLORSPACE_UNKNOWN = 5 /* Two components, as in the tiles of a raw camera file. */
} odct_colorspace;

/* What a container, such as TIFF, DICOM or PDF, knows about the JPEG streams in it. */
typedef struct odct_container {
    size_t struct_size;
    /* A stream of tables alone, from SOI to EOI, as TIFF's JPEGTables. An image's own come first.
     */
    const void *tables;
    size_t tables_size;
    int has_colorspace;         /* Whether `colorspace` is stated. */
    odct_colorspace colorspace; /* It overrules the stream, as libjpeg's jpeg_color_space does. */
    /* In CMYK, 0 is no ink, as in TIFF, and not 255, as in Adobe's JPEG files. That changes the
     * conversion to other formats. ODCT_FORMAT_CMYK gives the same samples either way. */
    int plain_cmyk;
    int reserved; /* Leave it 0. */
} odct_container;
#define ODCT_CONTAINER_INIT ODCT_INIT(odct_container)

/* The options of one image. They are the short way to ask for the usual steps, which run in the
 * order scale, colour, orient, crop, resize, window, mirror, lookup. Any `steps` follow. NULL in
 * place of options means full-size RGB. */
typedef struct odct_options {
    size_t struct_size;
    odct_format format;
    uint32_t scale_num, scale_denom;  /* As `djpeg -scale`: rounded up to eighths, 16/8 at most. */
    int no_smooth;                    /* Replicate chroma, as `djpeg -nosmooth`. */
    int orient;                       /* Apply the EXIF orientation. */
    uint32_t crop_x, crop_y;          /* An exact cut of the scaled, oriented image. */
    uint32_t crop_width, crop_height; /* All four zero: no crop. */
    odct_resize resize;
    uint32_t width, height, shorter_side; /* See odct_resize. */
    odct_filter filter;
    int mirror; /* Flip left to right. */
    int strict; /* Turn warnings into errors. */
    /* Resize as this release of Pillow does, given as major * 100 + minor. Releases differ in which
     * axis they take first, and so in rounding: 12.2 changed it for very tall images, and 13.0 for
     * many others. 0: the newest that this version of octodct knows, which is 13.0. */
    uint32_t pillow;
    uint32_t reserved; /* Leave it 0. */
    /* With `shorter_side`: if the longer side would be longer than this, the image is made smaller
     * as transformers does for DETR. */
    uint32_t longer_side;
    odct_resize_like resize_like;
    int32_t window_x, window_y;           /* A cut of the resized image, which it must overlap. */
    uint32_t window_width, window_height; /* Both zero: no window. */
    odct_anchor anchor;
    int pad; /* A window or centre may reach beyond the image. */
    /* Each channel's sample out there, so an alpha of 0 unless you set it. It is not looked up in
     * `lookup`. */
    uint32_t fill[4];
    /* For each channel of the format, the `lookup_length` samples that stand for 0, 1 and so on,
     * such as normalised floats. It is not copied, and must not change until the image is decoded.
     */
    const void *lookup;
    /* Bits in each sample of `lookup`: 8, 16 or 32. In a `buffer`, samples must be aligned. */
    uint32_t lookup_bits;
    /* Up to 65536. 0: 256. A 12-bit DCT file needs at least 4096, and a lossless one of over 8 bits
     * 65536; with fewer it gets ODCT_ERR_ARGUMENT. */
    uint32_t lookup_length;
    /* Accept a file of any precision, and not only of 8 bits. Samples keep their values: as uint8_t
     * up to 8 bits, and as uint16_t above. The shape's `bits` tells which. */
    int deep;
    int bottom_up; /* Flip top to bottom, like `mirror`. */
    /* Decoding may stop after the last row that a crop needs. Damage further on then goes
     * unreported, and the result's `consumed` is 0. */
    int stop_early;
    /* For the formats of YCbCr planes: give only this plane, counted from 1. Requests with
     * ODCT_SOURCE_PREVIOUS take the others, each to a place and with a pitch of its own. */
    uint32_t plane;
    /* May be NULL. Copied on submission, with its tables, once for neighbours that share it. */
    const odct_container *container;
    /* Up to ODCT_MAX_STEPS further steps, in any order. They are copied on submission, but for the
     * tables of lookups. Any that `prepare` sets must last until the request has its result. */
    const odct_step *steps;
    size_t step_count;
    /* Do ODCT_STEP_SRGB before all other steps, but after a thumbnail that is the first. */
    int srgb;
    /* Coefficients cannot be turned so that a partial MCU comes to the left or top edge. With this
     * set, that strip is cut off, as by `jpegtran -trim`. Otherwise it is ODCT_ERR_ARGUMENT. */
    int trim;
} odct_options;
#define ODCT_OPTIONS_INIT ODCT_INIT(odct_options)

/* The form of a decoded image. Its planes follow one another, each `plane_height` rows long. A
 * row holds `plane_width * channels` samples; with a pitch, the rows of every plane are that far
 * apart instead. */
typedef struct odct_shape {
    size_t size;        /* Bytes, without a pitch. */
    odct_format format; /* Never ODCT_FORMAT_AUTO. */
    uint32_t width, height;
    uint32_t channels; /* Samples per pixel within a plane: 1 to 4. */
    uint32_t planes;   /* 1 to 3. */
    uint32_t plane_width[3], plane_height[3];
    uint32_t bits; /* Per sample: 8, 16 for a deep file, or the options' `lookup_bits`. */
} odct_shape;

/* ---- What to encode to ----------------------------------------------------------------------- */

/* The sampling factors of a file's first component; the others have 1x1. As in cjpeg and Pillow, a
 * value that is named also applies to grey and CMYK. */
typedef enum odct_subsampling {
    ODCT_SUBSAMPLING_DEFAULT = 0, /* 4:2:0, but 4:4:4 for grey and CMYK. */
    ODCT_SUBSAMPLING_444 = 1,
    ODCT_SUBSAMPLING_422 = 2,
    ODCT_SUBSAMPLING_420 = 3,
    ODCT_SUBSAMPLING_440 = 4,
    ODCT_SUBSAMPLING_411 = 5
} odct_subsampling;

/* Kinds of metadata, to be combined. The orientation is none of them: it is always carried over, if
 * need be in an EXIF block of its own, unless ODCT_KEEP_NONE turns the pixels instead. */
typedef enum odct_keep {
    /* The colour profile, which is made if EXIF only implies it. Where it is not kept, or does not
     * suit the output's format, the pixels are converted to sRGB: see odct_needs_srgb(). */
    ODCT_KEEP_ICC = 1,
    /* Without the location and the serial numbers. The maker note needs those two kinds too. */
    ODCT_KEEP_EXIF = 2,
    ODCT_KEEP_GPS = 4, /* The location in EXIF. Without it, that also goes from XMP and IPTC. */
    ODCT_KEEP_XMP = 8,
    ODCT_KEEP_IPTC = 16,
    ODCT_KEEP_COMMENT = 32,
    ODCT_KEEP_DENSITY = 64, /* If the image is not scaled or resized. */
    /* The serial numbers of camera and lens in EXIF. Without it, they also go from XMP. */
    ODCT_KEEP_SERIAL = 128,
    /* Not even the orientation: the pixels are turned upright, after all that the options do. It
     * cannot be combined with a kind. */
    ODCT_KEEP_NONE = 256,
    /* The creator and the rights in EXIF, XMP and IPTC, even where the rest of those goes. */
    ODCT_KEEP_COPYRIGHT = 512,
    /* Only a lossless transform keeps the next two. Segments of other kinds could hold anything, so
     * they need ODCT_KEEP_GPS and ODCT_KEEP_SERIAL too. */
    ODCT_KEEP_OTHER = 1024,
    /* What follows the image, such as a gain map or a video. It needs ODCT_KEEP_XMP, which
     * describes it. */
    ODCT_KEEP_TRAILER = 2048,
    ODCT_KEEP_ALL = 255 | ODCT_KEEP_OTHER | ODCT_KEEP_TRAILER
} odct_keep;

typedef enum odct_file_type { ODCT_FILE_JPEG = 0, ODCT_FILE_PNG = 1 } odct_file_type;

/* In place of a `png_level`: the pixels are not compressed. */
#define ODCT_PNG_STORED (-1)

/* Makes an image a JPEG file, the one that `cjpeg -baseline` and Pillow's save() write with these
 * settings. Grey pixels give a grey file, CMYK samples are stored as they are, and all others
 * become YCbCr without their alpha. A side may be 65500 pixels long.
 *
 * With a format of coefficients it is the file that jpegtran writes. They keep their own tables and
 * sampling, so there can be no `quality`, `quantizers`, `subsampling` or `max_bytes`.
 *
 * With ODCT_FILE_PNG it is a PNG file of the same samples: grey, RGB or RGBA, also from BGR, BGRA
 * and planar RGB. Samples of over 8 bits take 16, and are stretched to that range as the sBIT chunk
 * then says. It takes the metadata, the density and `keep`, but PNG has no place for IPTC. The
 * settings from `quality` to `progressive`, and `max_bytes`, must be 0. */
typedef struct odct_encoding {
    size_t struct_size;
    uint32_t quality; /* 1 to 100. 0: 90, unless there are `quantizers`. */
    /* In place of a quality, 1 to 4 tables of 64 factors from 1 to 8191, row by row. Components
     * without a table of their own take the last. */
    uint32_t quantizer_count;
    const uint16_t *quantizers;
    odct_subsampling subsampling;
    uint32_t restart_rows; /* Rows of MCUs between restart markers, as `cjpeg -restart`. */
    /* MCUs between restart markers, at most 65535, in place of `restart_rows`. Both 0: no
     * markers. */
    uint32_t restart_interval;
    int optimize;    /* Make the Huffman tables for this image. */
    int progressive; /* libjpeg-turbo's usual scans, which are always optimised. */
    uint32_t density_unit, x_density, y_density; /* As in odct_info. All zero: none is stated. */
    /* Metadata, written as it is given. */
    const void *icc;
    size_t icc_size;
    const void *exif; /* From the TIFF header on, with or without "Exif\0\0" before it. */
    size_t exif_size;
    const void *xmp;
    size_t xmp_size;
    const void *comment;
    size_t comment_size;
    const void *iptc; /* Data sets, which go into a Photoshop segment. */
    size_t iptc_size;
    /* Of odct_keep: the kinds to take over from the source file, where none is given above. They
     * are made true of the output: its size, its orientation, and no preview of anything else.
     * 0 stands for ODCT_KEEP_ICC. Beside an `exif`, the orientation is not taken over.
     *
     * In a lossless transform of a file, 0 stands for ODCT_KEEP_ALL, and ODCT_KEEP_NONE
     * keeps the orientation and turns nothing. If something that is kept cannot be turned or cut
     * with the image, the result is ODCT_ERR_UNSUPPORTED. */
    uint64_t keep;
    /* If not 0, the file gets the highest quality at which it has no more bytes than this, metadata
     * included. `quality` is then the most that it gets, and 0 means 100. The quality is found by
     * bisection. If not even 1 fits, the result is ODCT_ERR_LIMIT. */
    uint64_t max_bytes;
    odct_file_type type;
    /* zlib's level from 1, the fastest, to 9, or ODCT_PNG_STORED. 0: 1. Up to level 1 a device
     * writes the whole file, which has the same pixels and metadata as the host route's but other
     * bytes. From 2 on, libpng compresses on the host, to the same bytes on every route. */
    int32_t png_level;
} odct_encoding;
#define ODCT_ENCODING_INIT ODCT_INIT(odct_encoding)

/* ---- Probing --------------------------------------------------------------------------------- */

typedef enum odct_process {
    ODCT_PROCESS_BASELINE = 0,
    ODCT_PROCESS_EXTENDED = 1, /* Sequential, beyond the limits of baseline. */
    ODCT_PROCESS_PROGRESSIVE = 2,
    ODCT_PROCESS_LOSSLESS = 3
} odct_process;

typedef struct odct_info {
    size_t struct_size;
    odct_shape shape;       /* What decoding with the given options produces. */
    uint32_t width, height; /* As stored. */
    uint32_t components;
    uint8_t h_sampling[4], v_sampling[4];
    odct_colorspace colorspace; /* As a container states it, or else libjpeg-turbo guesses it. */
    odct_process process;
    int arithmetic;            /* Arithmetic coding instead of Huffman coding. */
    uint32_t restart_interval; /* The first scan's restart interval, in MCUs. 0: none. */
    uint32_t orientation;      /* 1 to 8, from EXIF or else XMP. 1 where there is none. */
    uint32_t density_unit;     /* 0: only an aspect ratio, 1: per inch, 2: per centimetre. */
    uint32_t x_density, y_density;
    const uint8_t *exif; /* EXIF's first segment from its TIFF header on, in `data`, or NULL. */
    size_t exif_size;
    size_t orientation_offset; /* Where in `exif` the orientation's one significant byte is, for
                                  callers that reset it. 0: nowhere. */
    size_t icc_size;           /* Bytes that odct_read_icc() gives. 0: no usable profile. */
    uint32_t precision;        /* Bits a sample: 8 or 12, and in a lossless file 2 to 16. */
    uint32_t predictor; /* The predictor of a lossless file's first scan, 1 to 7. Otherwise 0. */
    odct_geometry geometry; /* Like the shape, it follows from the given options. */
} odct_info;
#define ODCT_INFO_INIT ODCT_INIT(odct_info)

/* Reads a file's header, in a few microseconds and with no device. Returns ODCT_OK, ODCT_WARNING
 * (`info` is filled for both), or the failure that decoding would report for this header. If only
 * the options do not suit the file, `info` is filled too, with a shape of zero. */
ODCT_API odct_status odct_probe(const void *data, size_t size, const odct_options *options,
                                odct_info *info, odct_error *error);

/* Sets the shape and the geometry of `info` to those that other options give, without the file.
 * For an image that is only imagined, it is enough to set `width` and `height` beforehand. Returns
 * ODCT_OK, or why the options do not suit the image, and then both are zero. */
ODCT_API odct_status odct_measure(const odct_options *options, odct_info *info, odct_error *error);

/* Steps through the images of an MJPEG stream or an MPO file, without decoding them. `*start` and
 * `*length` begin at 0, and each call moves them to the next image. It passes over other bytes and
 * over thumbnails in metadata. Returns 0, and changes nothing, if there is no more. */
ODCT_API int odct_next_image(const void *data, size_t size, size_t *start, size_t *length);

/* Returns the size of the ICC profile, or 0 if there is no usable one. If it fits in `capacity`
 * bytes, it is joined from its chunks into `profile`. */
ODCT_API size_t odct_read_icc(const void *data, size_t size, void *profile, size_t capacity);

/* Does what `encoding->keep` asks for now, for a caller who writes the image in another format: it
 * fills the metadata and the density, and clears `keep`. They point into `*memory`, which comes
 * from malloc() or is NULL, and which the caller frees. Extended XMP is merged into `xmp`. With
 * ODCT_KEEP_NONE it gives nothing, and turning the pixels is up to the caller. So is converting
 * them: first set the options' `srgb` if odct_needs_srgb() says so. Returns as odct_probe() does,
 * and also warns of a profile that can be neither carried over nor applied. */
ODCT_API odct_status odct_read_metadata(const void *data, size_t size, const odct_options *options,
                                        odct_encoding *encoding, void **memory, odct_error *error);

/* Returns 1 if a request with this encoding would convert the image to sRGB unasked, and otherwise
 * 0, or ODCT_ERR_MEMORY. It converts 8-bit pixels whose profile the file cannot take over, unless
 * the encoding has an `icc`, the format is CMYK, or the format is grey and the image RGB. */
ODCT_API int odct_needs_srgb(const void *data, size_t size, const odct_options *options,
                             const odct_encoding *encoding);

/* A colour space as PNG's gAMA and cHRM describe it. What is left zero is as in sRGB. */
typedef struct odct_colorimetry {
    size_t struct_size;
    double gamma; /* Light is the sample to this power, such as 2.2: the inverse of gAMA. */
    double white[2], red[2], green[2], blue[2]; /* CIE x and y. Give all or none. */
    int gray;                                   /* It is for grey pixels, so only `gamma` counts. */
    int reserved;                               /* Leave it 0. */
} odct_colorimetry;
#define ODCT_COLORIMETRY_INIT ODCT_INIT(odct_colorimetry)

/* Makes the ICC profile of a colour space. It has no date. `*icc` comes from malloc(), and the
 * caller frees it. Returns ODCT_OK, ODCT_ERR_ARGUMENT or ODCT_ERR_MEMORY. */
ODCT_API odct_status odct_make_icc(const odct_colorimetry *space, void **icc, size_t *size,
                                   odct_error *error);

/* ---- Devices --------------------------------------------------------------------------------- */

typedef enum odct_device_type {
    ODCT_DEVICE_GPU = 0,
    ODCT_DEVICE_CPU = 1,
    ODCT_DEVICE_OTHER = 2
} odct_device_type;

typedef struct odct_device_info {
    size_t struct_size;
    uint64_t memory, max_buffer, local_memory; /* Bytes. */
    uint32_t index;                            /* Its number for odct_decoder_params.device. */
    odct_device_type type;
    uint32_t compute_units, max_work_group;
    int is_default; /* It is the device that "auto" tries first. */
    int has_uuid;
    uint8_t uuid[16]; /* The same as CUDA and Vulkan report. */
    char name[128], platform[128], version[128], driver[128];
} odct_device_info;
#define ODCT_DEVICE_INFO_INIT ODCT_INIT(odct_device_info)

/* Describes device `index`, counted from 0 over all platforms. Returns ODCT_ERR_NO_DEVICE past the
 * last one; for index 0 the message then says what to install. Each line of that message after
 * the first says why a device is hidden or cannot be used. */
ODCT_API odct_status odct_device_describe(uint32_t index, odct_device_info *info,
                                          odct_error *error);

/* ---- Decoders -------------------------------------------------------------------------------- */

/* All routes give the same bytes, but see `png_level` in odct_encoding. An image that cannot take a
 * route takes the next one down. */
typedef enum odct_route {
    ODCT_ROUTE_AUTO = 0,   /* The fastest way for this job on this machine. */
    ODCT_ROUTE_DEVICE = 1, /* All steps run in OpenCL, Huffman coding included. */
    ODCT_ROUTE_HYBRID = 2, /* libjpeg-turbo reads the coefficients, OpenCL does the rest. */
    ODCT_ROUTE_HOST = 3    /* libjpeg-turbo alone. */
} odct_route;

typedef enum odct_idct_mode {
    ODCT_IDCT_AUTO = 0,     /* The library's choice: fused where that applies. */
    ODCT_IDCT_TWO_PASS = 1, /* A row pass, then a column pass, over blocks in global memory. */
    ODCT_IDCT_FUSED = 2 /* Inside the Huffman kernel: on the device route, at 1, 1/2, 1/4 or 1/8. */
} odct_idct_mode;

typedef struct odct_decoder_params {
    size_t struct_size;
    /* "auto", "gpu", "cpu", an index below 100, or a part of a device's or platform's name, in any
     * letter case. NULL: $OCTODCT_DEVICE, or else "auto". Anything but "auto" means OpenCL on that
     * device; with ODCT_ROUTE_HOST, it only chooses the device of odct_decoder_queue(). */
    const char *device;
    uint64_t device_memory; /* Working set besides outputs. 0: 2 GiB, less on a small device. */
    uint64_t pinned_memory; /* Working set in pinned host memory. 0: 512 MiB, or less. */
    uint64_t max_pixels;    /* Per image, stored or produced. 0: 2^29. */
    uint64_t max_file_size; /* In bytes. 0: ODCT_DEFAULT_MAX_FILE_SIZE. */
    uint32_t max_scans;     /* Per image. 0: 500. */
    uint32_t threads;       /* Host threads. 0: odct_default_threads(). */
    odct_route route;       /* The highest route to take. */
    odct_idct_mode idct;
    uint64_t output_memory; /* For the outputs of all batches with a `portion_size`. 0: 512 MiB. */
} odct_decoder_params;
#define ODCT_DECODER_PARAMS_INIT ODCT_INIT(odct_decoder_params)
#define ODCT_DEFAULT_MAX_FILE_SIZE ((uint64_t)1 << 30)

/* The number of processors that the process may run on, or fewer under a cgroup's CPU quota. */
ODCT_API uint32_t odct_default_threads(void);

typedef struct odct_decoder odct_decoder;

/* Creates a decoder; `params` may be NULL. With a named device, or the device or hybrid route,
 * the device starts here and ODCT_ERR_NO_DEVICE or ODCT_ERR_DEVICE can result. Otherwise a GPU
 * starts in the background once there has been enough work to repay it, and if it is missing or
 * fails, the host decodes whatever is bound for host memory.
 *
 * A child forked after this library used OpenCL never touches OpenCL, through an old decoder or a
 * new one: it decodes on the host under "auto", and gets ODCT_ERR_NO_DEVICE otherwise. */
ODCT_API odct_status odct_decoder_create(const odct_decoder_params *params, odct_decoder **decoder,
                                         odct_error *error);

/* Finishes the work in flight, then destroys the decoder. Its batches stay valid until they are
 * released. Accepts NULL. */
ODCT_API void odct_decoder_destroy(odct_decoder *decoder);

/* Describes the device in use. Returns ODCT_ERR_NO_DEVICE while none has been started. */
ODCT_API odct_status odct_decoder_device(odct_decoder *decoder, odct_device_info *info);

/* Why the decoder has given up on OpenCL, or on a GPU that is there but hidden or unfit; or else
 * NULL. The string lives as long as the decoder and does not change. */
ODCT_API const char *odct_decoder_notice(odct_decoder *decoder);

/* ---- Decoding -------------------------------------------------------------------------------- */

struct _cl_mem; /* NOLINT: OpenCL's name; a cl_mem points to one. */

/* Where a request's image comes from. The library's threads read files, ahead of the device. */
typedef enum odct_source {
    ODCT_SOURCE_MEMORY = 0, /* `size` bytes at `data`. */
    /* The file, pipe or device at `path`, from `position` on: `size` bytes, or with 0 all. */
    ODCT_SOURCE_PATH = 1,
    /* `size` bytes of `descriptor` from `position` on, or with a `size` of SIZE_MAX all that
     * follow. It must stay open until the image is decoded. Its own offset is left alone, unless it
     * cannot seek; then `position` must be 0, and only one request at a time may read it. */
    ODCT_SOURCE_DESCRIPTOR = 2,
    /* The image of the request before this one, which is read once for both. The device also
     * Huffman-decodes it once, and the host once for neighbours of one scale and format. That
     * request's `strict` and `container` apply, and if both name a `buffer`, it must be the same.
     */
    ODCT_SOURCE_PREVIOUS = 3,
    /* The pixels that `source_pixels` describes. They take the same steps as a file, but no scale.
     * They keep their colours, so `format` only chooses between RGB and planar RGB. */
    ODCT_SOURCE_PIXELS = 4,
    /* The coefficients that `source_coefficients` describes. They take the same options as a file
     * that holds them, but no container. */
    ODCT_SOURCE_COEFFICIENTS = 5
} odct_source;

/* Pixels as a source, laid out as odct_shape describes. They are not copied, and must not change
 * until the request has its result. A resize takes a fourth byte as one more channel. */
typedef struct odct_pixels {
    size_t struct_size;
    odct_format format; /* One up to ODCT_FORMAT_RGB_PLANAR. */
    uint32_t width, height;
    size_t pitch;     /* Bytes from one row to the next. 0: no gaps. */
    const void *data; /* The pixels, if they are in host memory. */
    size_t size;      /* The bytes at `data`. */
    /* In place of `data`, a cl_mem in the context of odct_decoder_queue(). */
    struct _cl_mem *buffer;
    size_t offset;        /* Where in `buffer` the image starts. */
    uint32_t orientation; /* As in EXIF, for `orient`. 0: upright. */
    uint32_t reserved;    /* Leave it 0. */
    /* Their ICC profile, or NULL. It counts as a file's does, and like `data` it is not copied. */
    const void *icc;
    size_t icc_size;
} odct_pixels;
#define ODCT_PIXELS_INIT ODCT_INIT(odct_pixels)

/* The quantised DCT coefficients of an image, as a source or as an output. A block is 64 int16_t,
 * row by row as in a libjpeg JBLOCK. The blocks of each component follow those of the one before,
 * row by row and without gaps. Blocks that only fill up an MCU are left out.
 *
 * A source is not copied, and must not change until the request has its result. If no 8-bit file
 * can hold its values, that may be ODCT_ERR_UNSUPPORTED. Those from -1023 to 1023 always fit. */
typedef struct odct_coefficients {
    size_t struct_size;
    uint32_t width, height; /* In pixels. */
    uint32_t components;
    odct_colorspace colorspace;
    uint8_t h_sampling[4], v_sampling[4];
    /* The blocks of each component: `width` times its `h_sampling`, divided by 8 times the largest
     * and rounded up, and likewise down the image. In a source they are ignored. */
    uint32_t blocks_wide[4], blocks_high[4];
    uint16_t quantizers[4][64]; /* The factors of each component, row by row. */
    /* The blocks are either the `size` bytes at `data` in host memory, or lie from `offset` on in
     * `buffer`, a cl_mem in the context of odct_decoder_queue(). */
    const int16_t *data;
    size_t size;
    struct _cl_mem *buffer;
    size_t offset;
    uint32_t orientation; /* As in EXIF. 0: upright. */
    uint32_t reserved;    /* Leave it 0. */
} odct_coefficients;
#define ODCT_COEFFICIENTS_INIT ODCT_INIT(odct_coefficients)

struct odct_request;

/* Is called on one of the library's threads, once the image's header has been read. `request` is a
 * copy whose `data` and `size` give the file, until the call returns; `info` points into it. Its
 * shape is that of `options`, or zero if they do not suit this image or a limit forbids it. Of a
 * file that stores more than `max_pixels`, or a path under `stop_early`, `data` may hold only the
 * start.
 *
 * It may change `options`, and the request's `pixels`, `capacity`, `offset` and `pitch`. The copy
 * does not say where the file came from, and it is too late to change `strict` or `container`. If
 * it returns a failure, with a message in `error`, that is the request's result. It must not wait
 * for the decoder. */
typedef odct_status odct_prepare(struct odct_request *request, odct_options *options,
                                 const odct_info *info, odct_error *error);

/* One image to decode, and where it goes: to `pixels`, to `buffer`, or with neither to host memory
 * that the library provides. odct_probe() gives the size. With a `pitch`, the last row needs only
 * its own bytes, and those between rows are left untouched. The library retains no buffer, so keep
 * those that a request names until it has its result.
 *
 * With an `encoding`, the output is the file of that image. It cannot go to a `buffer` or have
 * a `pitch`. If `capacity` proves too small, the result is ODCT_ERR_ARGUMENT with the `size`. */
typedef struct odct_request {
    size_t struct_size;
    const void *data; /* The file. It is not copied, and must not change until it is decoded. */
    size_t size;
    const odct_options *options; /* Copied on submission. */
    void *pixels;                /* The destination, if it is the caller's host memory. */
    size_t capacity;             /* The bytes at `pixels`. */
    /* In place of `pixels`, a cl_mem in the context of odct_decoder_queue(). */
    struct _cl_mem *buffer;
    size_t offset; /* Where in `buffer` the image starts. */
    size_t pitch;  /* Bytes from one row to the next. 0: no gaps. */
    odct_source source;
    int descriptor;
    uint64_t position;
    const char *path;      /* Copied on submission. */
    odct_prepare *prepare; /* May be NULL. */
    void *context;         /* The caller's own, for `prepare`. */
    /* May be NULL. Copied on submission, with all it points to. */
    const odct_encoding *encoding;
    const odct_pixels *source_pixels;             /* Copied on submission. */
    const odct_coefficients *source_coefficients; /* Copied on submission, but for its blocks. */
    /* May be NULL. It is for a format of coefficients without an encoding, and must last until the
     * request has its result. Unless that is a failure, it then describes the output. */
    odct_coefficients *coefficients;
} odct_request;
#define ODCT_REQUEST_INIT ODCT_INIT(odct_request)

typedef struct odct_result {
    size_t struct_size;
    odct_status status;
    odct_route route;   /* The route that gave the pixels or the error. */
    const char *reason; /* Why no higher route was taken, as a static phrase, or "". */
    uint8_t *pixels;    /* The image or its file, if in host memory. NULL after a failure. */
    odct_shape shape;   /* Zero after a failure. */
    char message[512];  /* The first warning or the error, or "". */
    /* Not 0 if a path or descriptor could not be read: the system's errno with ODCT_ERR_FILE, EFBIG
     * with ODCT_ERR_LIMIT, and ENOMEM with ODCT_ERR_MEMORY. */
    int error_number;
    size_t size; /* The file's size if there is an encoding, and otherwise `shape.size`. */
    /* The bytes of the source that the image took, through its EOI marker. 0 after a failure. */
    size_t consumed;
    uint32_t quality;  /* The quality that `max_bytes` has chosen, or else 0. */
    uint32_t reserved; /* It is 0. */
} odct_result;
#define ODCT_RESULT_INIT ODCT_INIT(odct_result)

/* Decodes one image, at normal priority, and returns `result->status`. If the request names no
 * destination, `result->pixels` comes from malloc() and the caller frees it. */
ODCT_API odct_status odct_decode(odct_decoder *decoder, const odct_request *request,
                                 odct_result *result);

typedef struct odct_batch odct_batch;

/* Starts decoding `count` images and returns at once. Submit the next batch before waiting for
 * this one to keep the device busy. The array is copied. A bad image or option fails only its own
 * result; the call itself fails with ODCT_ERR_ARGUMENT or ODCT_ERR_MEMORY.
 *
 * Requests with no destination get memory that is lent until the batch is released. It is pinned
 * when a device is in use, which makes it the fastest way into host memory. */
ODCT_API odct_status odct_submit(odct_decoder *decoder, const odct_request *requests, size_t count,
                                 odct_batch **batch, odct_error *error);

typedef enum odct_priority {
    ODCT_PRIORITY_NORMAL = 0,
    ODCT_PRIORITY_URGENT = 1 /* Its images start before all that are waiting at normal priority. */
} odct_priority;

/* Is called once for each request, as soon as its result is final, be that a failure. From then on
 * the library leaves the request's source and destination alone. `result` lasts until the call
 * returns, and its pixels as long as ever.
 *
 * Calls come from the library's threads, several at once, in any order, and possibly before the
 * submission returns. All have returned when a wait ends. It may submit and cancel, but must not
 * wait for the decoder or release the batch. */
typedef void odct_finished(void *context, size_t index, const odct_result *result);

typedef struct odct_batch_params {
    size_t struct_size;
    odct_finished *finished; /* May be NULL. */
    void *context;           /* The caller's own, for `finished`. */
    odct_priority priority;
    /* At least this many more images are about to be submitted. If they will repay the start of a
     * GPU, that then begins at once. */
    uint32_t to_come;
    /* Only read the files and their headers, and keep them until odct_batch_resume(). Until then, a
     * wait ends once all have been read, and a result tells only what is wrong with a file. */
    int hold;
    int reserved; /* Leave it 0. */
    /* If not 0, the batch is decoded in portions, which odct_batch_next_portion() gives one at a
     * time. A portion ends once its outputs have this many bytes, or would exceed the decoder's
     * `output_memory`. A JPEG file counts as a quarter of its pixels, and a PNG file as half. It
     * cannot go with `hold`.
     *
     * The oldest such batch that is not released has room for its portion in any case, so a caller
     * who takes batches in the order of submission never waits in vain. Any other wait for the
     * batch lets it run to its end at once, outside that limit. Releasing it cancels what is left.
     */
    uint64_t portion_size;
} odct_batch_params;
#define ODCT_BATCH_PARAMS_INIT ODCT_INIT(odct_batch_params)

/* odct_submit() with `params`, which may be NULL. */
ODCT_API odct_status odct_submit_with(odct_decoder *decoder, const odct_request *requests,
                                      size_t count, const odct_batch_params *params,
                                      odct_batch **batch, odct_error *error);

/* Waits until a held batch has been read, then fills `info` for the image of request `index` and
 * returns its status so far. The shape and geometry are zero: odct_measure() gives them. */
ODCT_API odct_status odct_batch_info(odct_batch *batch, size_t index, odct_info *info);

/* Waits likewise, then starts decoding a held batch and returns. `requests` may be NULL. Otherwise
 * they are as many as were submitted, and replace those but for their sources, `strict` and
 * `container`. No other thread may use the batch during the call. A batch that is released instead
 * counts as cancelled. Returns ODCT_OK or ODCT_ERR_ARGUMENT. */
ODCT_API odct_status odct_batch_resume(odct_batch *batch, const odct_request *requests,
                                       odct_error *error);

/* Takes back the memory that was lent for the last portion of a batch with a `portion_size`, and
 * waits for the next portion. Returns how many of the requests have their results by now, which
 * odct_batch_result() then gives without a wait. For any other batch it waits for all of them. One
 * thread at a time may call it. */
ODCT_API size_t odct_batch_next_portion(odct_batch *batch);

/* Returns at once. Images that have not been started end with ODCT_ERR_CANCELLED, ahead of all
 * waiting work, and the others end as usual. An image's memory is free once `finished` has been
 * called for it, or a wait has ended. The batch still has to be released. Accepts NULL. */
ODCT_API void odct_batch_cancel(odct_batch *batch);

/* Waits until every image is in place. Returns the first failure in the batch, or else
 * ODCT_WARNING if any image has a warning, or else ODCT_OK. */
ODCT_API odct_status odct_batch_wait(odct_batch *batch);

/* The same, but returns ODCT_ERR_TIMEOUT after `seconds`. With 0 it only looks. */
ODCT_API odct_status odct_batch_wait_for(odct_batch *batch, double seconds);

/* Waits for the whole batch, then fills `result` for request `index` and returns its status. */
ODCT_API odct_status odct_batch_result(odct_batch *batch, size_t index, odct_result *result);

/* Waits likewise, then frees the batch and takes back the memory that it lent. Accepts NULL. */
ODCT_API void odct_batch_release(odct_batch *batch);

/* Lends memory to receive files in. Once the decoder has started a device, it is pinned, and
 * requests whose `data` lies in it are uploaded with no copy. It is aligned to 64 bytes, and may
 * outlive the decoder. Returns ODCT_ERR_ARGUMENT or ODCT_ERR_MEMORY if it fails. */
ODCT_API odct_status odct_borrow(odct_decoder *decoder, size_t size, void **memory,
                                 odct_error *error);

/* Returns what odct_borrow() lent, in the process that borrowed it. Accepts NULL. */
ODCT_API void odct_give_back(void *memory);

/* ---- The IDCT alone -------------------------------------------------------------------------- */

typedef struct odct_idct_params {
    size_t struct_size;
    const uint16_t *quantizer; /* 64 factors, row by row. NULL: all ones. */
    uint32_t size;             /* Each block becomes size x size values, 1 to 16. 0: 8. */
    int residuals; /* Give int16_t in -256..255 instead of uint8_t samples, which have 128 added
                      and are clamped. For size 8 only. */
} odct_idct_params;
#define ODCT_IDCT_PARAMS_INIT ODCT_INIT(odct_idct_params)

/* Transforms `count` blocks of 64 coefficients, row by row as in a libjpeg JBLOCK, into as many
 * consecutive blocks of values. They take the decoder's route, as an image does.
 *
 * The result is libjpeg-turbo's if every dequantised coefficient and every value after the first
 * pass (which is scaled by 4) lies in -16384..16383, and every result before clamping lies in
 * -512..511. Blocks made from 9-bit samples do. If one does not, its values are unspecified, the
 * others are still exact, and the call returns ODCT_WARNING. */
ODCT_API odct_status odct_idct(odct_decoder *decoder, const odct_idct_params *params,
                               const int16_t *blocks, size_t count, void *values,
                               odct_error *error);

#ifdef __cplusplus
}
#endif

#endif
