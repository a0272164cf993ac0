/* The extensions of image files, and the names of what other systems leave among them. */
#include "kinds.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "tools/inputs.h"
#include "tools/text.h"

#define EXTENSIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct {
    const char *name;
    const char *const *extensions;
} kinds[CLI_KIND_OTHER] = {
    [CLI_KIND_JPEG] = {"JPEG", EXTENSIONS("jpg", "jpeg", "jpe", "jfif", "mpo")},
    [CLI_KIND_PNG] = {"PNG", EXTENSIONS("png")},
    [CLI_KIND_PNM] = {"PNM", EXTENSIONS("pnm", "ppm", "pgm", "pbm")},
    [CLI_KIND_WEBP] = {"WebP", EXTENSIONS("webp")},
    [CLI_KIND_HEIC] = {"HEIC", EXTENSIONS("heic", "heif", "hif")},
    [CLI_KIND_AVIF] = {"AVIF", EXTENSIONS("avif")},
    [CLI_KIND_GIF] = {"GIF", EXTENSIONS("gif")},
    [CLI_KIND_TIFF] = {"TIFF", EXTENSIONS("tif", "tiff")},
    [CLI_KIND_BMP] = {"BMP", EXTENSIONS("bmp")},
    [CLI_KIND_JPEG_XL] = {"JPEG XL", EXTENSIONS("jxl")},
    [CLI_KIND_JPEG_2000] = {"JPEG 2000", EXTENSIONS("jp2", "j2k", "jpf", "jpx")},
    [CLI_KIND_PHOTOSHOP] = {"Photoshop", EXTENSIONS("psd", "psb")},
    [CLI_KIND_OPENEXR] = {"OpenEXR", EXTENSIONS("exr")},
    [CLI_KIND_DICOM] = {"DICOM", EXTENSIONS("dcm")},
    [CLI_KIND_CAMERA_RAW] = {"camera raw",
                             EXTENSIONS("dng", "cr2", "cr3", "crw", "nef", "nrw", "arw", "raf",
                                        "orf", "rw2", "pef", "srw", "x3f", "3fr", "iiq")},
    [CLI_KIND_NAS_PREVIEW] = {"NAS preview", NULL},
};

static cli_kind kind_by_extension(const char *name)
{
    const char *dot = strrchr(name, '.');
    for (cli_kind kind = 0; dot && kind < CLI_KIND_OTHER; kind++) {
        for (const char *const *each = kinds[kind].extensions; each && *each; each++) {
            if (strcasecmp(dot + 1, *each) == 0)
                return kind;
        }
    }
    return CLI_KIND_OTHER;
}

bool cli_is_sought(cli_kind kind, unsigned sought)
{
    const bool is_bitmap = kind == CLI_KIND_PNG || kind == CLI_KIND_PNM;
    return sought & (kind == CLI_KIND_JPEG ? CLI_SEEK_JPEG : is_bitmap ? CLI_SEEK_BITMAPS : 0);
}

const char *cli_extension(const char *name, unsigned sought)
{
    return cli_is_sought(kind_by_extension(name), sought) ? strrchr(name, '.') : NULL;
}

static bool is_named_from(const char *path, const char *start)
{
    const char *slash = strrchr(path, '/');
    return strncmp(slash ? slash + 1 : path, start, strlen(start)) == 0;
}

/* `folder` is a name with a slash after it. */
static bool lies_in(const char *path, const char *folder)
{
    for (const char *found = path; (found = strstr(found, folder)); found++) {
        if (found == path || found[-1] == '/')
            return true;
    }
    return false;
}

cli_kind cli_kind_of(const char *path)
{
    const cli_kind kind = kind_by_extension(path);
    /* These are Synology's and QNAP's. */
    const bool is_preview =
        (is_named_from(path, "SYNO") && lies_in(path, "@eaDir/")) || lies_in(path, ".@__thumb/");
    return kind != CLI_KIND_OTHER && is_preview ? CLI_KIND_NAS_PREVIEW : kind;
}

/* macOS keeps the attributes of "a.jpg" in "._a.jpg", and Netatalk in ".AppleDouble/a.jpg". The
 * magic number of RFC 1740 tells them from a photo with such a name. */
bool cli_is_apple_double(const char *name, const char *file, uint64_t offset)
{
    if (!is_named_from(name, "._") && !lies_in(name, ".AppleDouble/"))
        return false;
    const int fd = open(file, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return false;
    char magic[4];
    const bool is_one =
        pread(fd, magic, 4, (off_t)offset) == 4 && memcmp(magic, "\0\5\26\7", 4) == 0;
    close(fd);
    return is_one;
}

void cli_census_add(cli_census *total, const cli_census *part)
{
    for (cli_kind kind = 0; kind <= CLI_KIND_OTHER; kind++)
        total->counts[kind] += part->counts[kind];
}

char *cli_census_words(const cli_census *census)
{
    unsigned kinds_left = 0;
    for (cli_kind kind = 0; kind <= CLI_KIND_OTHER; kind++)
        kinds_left += census->counts[kind] > 0;

    char *words = NULL;
    for (cli_kind kind = 0; kind <= CLI_KIND_OTHER; kind++) {
        const uint64_t count = census->counts[kind];
        if (count == 0)
            continue;
        kinds_left--;
        const char *separator = kinds_left > 1 ? ", " : kinds_left == 1 ? " and " : "";
        const char *before = words ? words : "", *plural = count == 1 ? "" : "s";
        char *longer =
            kind == CLI_KIND_OTHER
                ? cli_format("%s%" PRIu64 " file%s with no image extension", before, count, plural)
                : cli_format("%s%" PRIu64 " %s file%s%s", before, count, kinds[kind].name, plural,
                             separator);
        free(words);
        words = longer;
    }
    return words;
}

char *cli_nothing_found(const cli_census *passed_over, unsigned sought)
{
    const char *wanted = sought == (CLI_SEEK_JPEG | CLI_SEEK_BITMAPS) ? "JPEG, PNG or PNM"
                         : sought == CLI_SEEK_BITMAPS ? ".png, .pnm, .ppm, .pgm or .pbm"
                                                      : ".jpg, .jpeg, .jpe, .jfif or .mpo";
    char *others = cli_census_words(passed_over);
    char *problem =
        cli_format("no %s file in it%s%s", wanted, others ? ", only " : "", others ? others : "");
    free(others);
    return problem;
}
