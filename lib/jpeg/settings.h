/* An odct_encoding that has been checked and copied, and the frame that it gives an image. */
#ifndef ODCT_JPEG_SETTINGS_H
#define ODCT_JPEG_SETTINGS_H

#include "jpeg/frame.h"
#include "util/buffer.h"

/* The longest side that libjpeg-turbo writes. */
enum { ODCT_MAX_FILE_SIDE = 65500 };

enum { ODCT_GUID_SIZE = 32 };

/* XMP that does not fit beside the main packet. It only ever comes from a source file. */
typedef struct odct_extended_xmp {
    odct_bytes packet; /* Empty if there is none. */
    char guid[ODCT_GUID_SIZE + 1];
} odct_extended_xmp;

/* Read-only, so that many images can share one. */
typedef struct odct_settings {
    odct_encoding encoding;                       /* Its pointers lead into this struct. */
    odct_extended_xmp extended_xmp;               /* Its packet lies in this struct too. */
    uint16_t quantizers[ODCT_MAX_COMPONENTS][64]; /* By slot, row by row. */
    /* In a lossless transform, all segments between SOI and the tables. If NULL, they are made from
     * `encoding`. */
    const odct_buffer *segments;
    uint8_t metadata[];
} odct_settings;

/* Checks and copies the caller's struct. The caller frees the result with free(). */
odct_status odct_settings_create(const odct_encoding *theirs, odct_settings **result,
                                 odct_error *error);

/* Copies settings together with the metadata that they point to, which may lie anywhere. Returns
 * memory from malloc(), or NULL without memory. */
odct_settings *odct_settings_copy(const odct_settings *settings);

odct_status odct_check_file_sides(uint32_t width, uint32_t height, odct_error *error);

/* Gives the tables of slots 0 and 1 for a quality from 1 to 100. */
void odct_quality_quantizers(uint32_t quality, uint16_t quantizers[2][64]);

/* The identifier that libjpeg-turbo gives a component. */
uint32_t odct_component_id(odct_colorspace space, uint32_t component);

/* Gives a frame the process and the density that the settings ask for. */
void odct_settings_apply(const odct_settings *settings, odct_frame *frame);

/* The frame of the file that is made of pixels of this shape. Its restart interval is left 0. */
odct_frame odct_settings_frame(const odct_settings *settings, const odct_shape *shape);

/* The restart interval of a scan that has this many MCUs in a row. 0: none. */
uint32_t odct_settings_interval(const odct_settings *settings, uint32_t mcus_wide);

/* Whether the Huffman tables are made for the image, instead of being the standard ones. */
static inline bool odct_settings_optimize(const odct_settings *settings)
{
    return settings->encoding.optimize || settings->encoding.progressive;
}

#endif
