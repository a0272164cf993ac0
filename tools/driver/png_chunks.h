/* Finds the metadata in a PNG file's chunks. */
#ifndef CLI_DRIVER_PNG_CHUNKS_H
#define CLI_DRIVER_PNG_CHUNKS_H

#include "tools/read.h"

typedef struct metadata_block {
    uint8_t *data; /* From malloc(), or NULL. */
    size_t size;
} metadata_block;

typedef struct found_metadata {
    metadata_block exif, xmp, icc, comment, author, copyright;
    bool is_gray; /* Its colour type is grey, with or without alpha. */
    bool has_icc; /* It has an iCCP chunk, be that damaged or out of place. */
    bool is_srgb; /* It has an sRGB chunk. */
    bool has_code_points;
    uint8_t code_points[4];                      /* From cICP. */
    odct_colorimetry colorimetry;                /* From gAMA and cHRM. */
    uint32_t density_unit, x_density, y_density; /* The units are those of odct_info. */
} found_metadata;

/* Takes the first of each kind. What states the colours counts only before the pixels, and the rest
 * also after them. What bears on the orientation or the colours is always taken, and the rest only
 * if `keep` names it. A damaged chunk is passed over, as libpng does. Returns false with a message.
 * Either way, free what it has found. */
bool find_png_metadata(const cli_file *file, uint64_t keep, found_metadata *found,
                       odct_error *error);

void free_found_metadata(found_metadata *found);

#endif
