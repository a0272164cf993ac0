/* The file formats that `decode` writes. */
#ifndef CLI_DECODE_FORMATS_H
#define CLI_DECODE_FORMATS_H

#include <stdio.h>

#include "job.h"

typedef struct picture {
    const uint8_t *pixels; /* Without gaps between the rows. */
    const odct_shape *shape;
    uint8_t *icc, *exif;
    size_t icc_size, exif_size; /* 0: none. */
    int png_level, quality;
} picture;

/* Returns 0 or an errno value. */
typedef int picture_writer(FILE *stream, const picture *image);
picture_writer write_png, write_jpeg;

typedef struct file_format {
    const char *name;
    const char *extension;  /* With its dot. */
    unsigned colors;        /* A bit for each odct_format that it can hold. */
    const char *color_list; /* The same in words. */
    uint32_t max_side;
    bool compresses; /* PNG and JPEG, which also carry metadata. */
    picture_writer *write;
} file_format;

/* How the images of one run are written. */
typedef struct encoding {
    const file_format *format;
    int png_level, quality;
    bool oriented; /* The EXIF orientation has been applied. */
} encoding;

/* The format with this name. Fails on an unknown one. */
const file_format *format_named(const char *name);

/* The format that the extension of `path` stands for, or NULL. */
const file_format *format_of_path(const char *path);

/* Copies what the output is to carry into an empty `carried`. Returns false without memory. */
bool gather_metadata(const encoding *how, const odct_request *file, const odct_info *info,
                     metadata *carried);
void drop_metadata(metadata *carried);

/* Writes the pixels of a job, with the metadata of its file. Returns 0 or an errno value. */
int encode(FILE *stream, const encoding *how, const job *source, const uint8_t *pixels);

#endif
