/* The table of output formats, and the uncompressed ones. */
#include "formats.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "tools/inputs.h"
#include "tools/names.h"
#include "tools/values.h"

static int write_raw(FILE *stream, const picture *image)
{
    return fwrite(image->pixels, image->size, 1, stream) == 1 ? 0 : errno;
}

static int write_high_bytes_first(FILE *stream, const picture *image)
{
    uint8_t bytes[1 << 14];
    for (size_t done = 0; done < image->size; done += sizeof bytes) {
        const size_t size = image->size - done < sizeof bytes ? image->size - done : sizeof bytes;
        for (size_t i = 0; i < size; i += 2) {
            uint16_t sample;
            memcpy(&sample, image->pixels + done + i, sizeof sample);
            bytes[i] = (uint8_t)(sample >> 8);
            bytes[i + 1] = (uint8_t)sample;
        }
        if (fwrite(bytes, size, 1, stream) != 1)
            return errno;
    }
    return 0;
}

static int write_pnm(FILE *stream, const picture *image)
{
    const odct_shape *shape = image->shape;
    if (fprintf(stream, "P%c\n%" PRIu32 " %" PRIu32 "\n%u\n", shape->channels == 1 ? '5' : '6',
                shape->width, shape->height, (1U << image->precision) - 1) < 0)
        return errno;
    return shape->bits > 8 ? write_high_bytes_first(stream, image) : write_raw(stream, image);
}

/* Version 1.0 of NumPy's format: ten bytes, then a Python dictionary padded to a multiple of 64. */
static int write_npy(FILE *stream, const picture *image)
{
    enum { HEADER_SIZE = 128, PREFIX_SIZE = 10 };
    const odct_shape *shape = image->shape;
    const uint32_t height = shape->height;
    const uint32_t width = shape->width;

    char axes[48];
    if (cli_is_ycbcr(shape->format)) /* Their planes differ in size. */
        snprintf(axes, sizeof axes, "%zu,", shape->size);
    else if (shape->planes > 1)
        snprintf(axes, sizeof axes, "3, %" PRIu32 ", %" PRIu32, height, width);
    else if (shape->channels > 1)
        snprintf(axes, sizeof axes, "%" PRIu32 ", %" PRIu32 ", %" PRIu32, height, width,
                 shape->channels);
    else
        snprintf(axes, sizeof axes, "%" PRIu32 ", %" PRIu32, height, width);

    const char *wide = htons(1) == 1 ? ">u2" : "<u2";
    char dictionary[HEADER_SIZE - PREFIX_SIZE];
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%s', 'fortran_order': False, 'shape': (%s), }",
             shape->bits > 8 ? wide : "|u1", axes);
    const uint8_t prefix[PREFIX_SIZE] = {0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, sizeof dictionary, 0};
    if (fwrite(prefix, sizeof prefix, 1, stream) != 1 ||
        fprintf(stream, "%-*s\n", (int)sizeof dictionary - 1, dictionary) < 0)
        return errno;
    return write_raw(stream, image);
}

#define COLOR(name) (1U << ODCT_FORMAT_##name)
#define PLAIN (COLOR(AUTO) | COLOR(RGB) | COLOR(GRAY))

enum { PNG, PNM, RAW, NPY, JPEG, FORMAT_COUNT };

static const file_format formats[FORMAT_COUNT] = {
    [PNG] = {"png", ".png", "rgb, rgba or gray", PLAIN | COLOR(RGBA), INT32_MAX, .is_encoded = true,
             .type = ODCT_FILE_PNG, .write = write_raw},
    [PNM] = {"pnm", ".pnm", "rgb or gray", PLAIN, UINT32_MAX, .write = write_pnm},
    [RAW] = {"raw", ".raw", "any", ~0U, UINT32_MAX, .write = write_raw},
    [NPY] = {"npy", ".npy", "any", ~0U, UINT32_MAX, .write = write_npy},
    [JPEG] = {"jpeg", ".jpg", "rgb, gray or cmyk", PLAIN | COLOR(CMYK), MAX_JPEG_SIDE,
              .is_encoded = true, .type = ODCT_FILE_JPEG, .write = write_raw},
};

const file_format *format_named(const char *name)
{
    if (strcasecmp(name, "jpg") == 0)
        return &formats[JPEG];
    if (strcasecmp(name, "ppm") == 0 || strcasecmp(name, "pgm") == 0)
        return &formats[PNM];
    const char *names[FORMAT_COUNT + 1] = {0};
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        names[i] = formats[i].name;
    return &formats[cli_choice("format", name, names)];
}

const file_format *format_of_path(const char *path)
{
    const char *dot = strrchr(path, '.');
    if (!dot)
        return NULL;
    if (cli_extension(dot, CLI_SEEK_JPEG))
        return &formats[JPEG];
    if (strcasecmp(dot, ".ppm") == 0 || strcasecmp(dot, ".pgm") == 0)
        return &formats[PNM];
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (strcasecmp(dot, formats[i].extension) == 0)
            return &formats[i];
    }
    return NULL;
}

/* `list` has a space after each extension. The dot of a hidden name starts none. */
static bool has_extension_among(const char *path, const char *list)
{
    const char *dot = strrchr(path, '.');
    if (!dot || dot == path || dot[-1] == '/')
        return false;
    const size_t length = strlen(dot + 1);
    for (; *list; list = strchr(list, ' ') + 1) {
        if (strncasecmp(list, dot + 1, length) == 0 && list[length] == ' ')
            return true;
    }
    return false;
}

bool names_foreign_image(const char *path)
{
    return has_extension_among(path, "apng arw avi avif bmp cr2 cr3 dcm dds dib dng eps exr fits "
                                     "gif hdr heic heif hif ico j2c j2k jls jp2 jpf jpx jxl jxr "
                                     "mkv mov mp4 nef orf pam pbm pcx pdf pfm psd qoi raf rw2 svg "
                                     "tga tif tiff webm webp xcf y4m ");
}

bool names_foreign_archive(const char *path)
{
    return has_extension_among(path, "7z br bz2 cbz cpio gz h5 hdf5 lz lz4 lzma npz parquet rar "
                                     "tbz tbz2 tfrecord tgz txz tzst xz z zip zst ");
}

bool format_is_cut_short(const char *path, off_t size)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    char start[2], end[8];
    const bool has_start = pread(fd, start, sizeof start, 0) == sizeof start;
    const bool has_end = pread(fd, end, sizeof end, size - (off_t)sizeof end) == sizeof end;
    close(fd);
    if (has_start && memcmp(start, "\xFF\xD8", 2) == 0)
        return !has_end || memcmp(end + 6, "\xFF\xD9", 2) != 0;
    return has_start && memcmp(start, "\x89P", 2) == 0 && (!has_end || memcmp(end, "IEND", 4) != 0);
}
