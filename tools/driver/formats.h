/* The file formats that the driver writes. */
#ifndef CLI_DRIVER_FORMATS_H
#define CLI_DRIVER_FORMATS_H

#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

#include <octodct.h>

enum { MAX_JPEG_SIDE = 65500 };

typedef struct picture {
    const uint8_t
        *pixels; /* The pixels, without gaps between the rows, or else the encoded file. */
    size_t size;
    const odct_shape *shape;
    uint32_t precision; /* The significant bits of a sample. */
} picture;

/* Returns 0 or an errno value. */
typedef int picture_writer(FILE *stream, const picture *image);

typedef struct file_format {
    const char *name;
    const char *extension;  /* With its dot. */
    const char *color_list; /* `colors` in words. */
    unsigned colors;        /* A bit for each odct_format that it can hold. */
    uint32_t max_side;
    bool is_encoded;     /* The library makes the file, with its metadata. */
    odct_file_type type; /* Which file that is. */
    picture_writer *write;
} file_format;

/* The format with this name. Fails on an unknown one. */
const file_format *format_named(const char *name);

/* The format that the extension of `path` stands for, or NULL. */
const file_format *format_of_path(const char *path);

/* Whether the extension of `path` names an image format that octodct does not write. */
bool names_foreign_image(const char *path);

/* Whether it names a compressed file, or an archive of another kind than tar. */
bool names_foreign_archive(const char *path);

/* Whether a file of this size starts as JPEG or PNG, but lacks the end of that format. */
bool format_is_cut_short(const char *path, off_t size);

#endif
