/* Tells kinds of files by their names, and counts the files that a search passes over. */
#ifndef CLI_KINDS_H
#define CLI_KINDS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum cli_kind {
    CLI_KIND_JPEG,
    CLI_KIND_PNG,
    CLI_KIND_PNM,
    CLI_KIND_WEBP,
    CLI_KIND_HEIC,
    CLI_KIND_AVIF,
    CLI_KIND_GIF,
    CLI_KIND_TIFF,
    CLI_KIND_BMP,
    CLI_KIND_JPEG_XL,
    CLI_KIND_JPEG_2000,
    CLI_KIND_PHOTOSHOP,
    CLI_KIND_OPENEXR,
    CLI_KIND_DICOM,
    CLI_KIND_CAMERA_RAW,
    CLI_KIND_NAS_PREVIEW, /* A small copy that a file server has made of a photo. */
    CLI_KIND_OTHER,       /* Not named like an image. */
} cli_kind;

/* `path` starts below the folder or archive that is searched. */
cli_kind cli_kind_of(const char *path);

/* Here and below, `sought` is as in cli_search. */
bool cli_is_sought(cli_kind kind, unsigned sought);

/* Whether `name` is no image but holds the macOS attributes of one. `file` is where its bytes lie,
 * from `offset` on. */
bool cli_is_apple_double(const char *name, const char *file, uint64_t offset);

/* Counts files by kind. Start with all zeros. */
typedef struct cli_census {
    uint64_t counts[CLI_KIND_OTHER + 1];
} cli_census;

void cli_census_add(cli_census *total, const cli_census *part);

/* Returns words such as "2 PNG files and 1 HEIC file" from malloc(), or NULL for no file. */
char *cli_census_words(const cli_census *census);

/* Returns the problem of a folder or archive that held no input but these, from malloc(). */
char *cli_nothing_found(const cli_census *passed_over, unsigned sought);

#endif
