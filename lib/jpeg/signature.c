/* Telling JPEG files from the other kinds that turn up with a .jpg name. */
#include "jpeg/signature.h"

#include "jpeg/markers.h"
#include "util/error.h"
#include "util/numbers.h"

#include <string.h>
#include <strings.h>

/* Returns NULL for an unknown kind. */
static const char *identify(odct_bytes file)
{
    static const struct {
        size_t offset;
        const char *signature, *name;
    } kinds[] = {
        {0, "\x89PNG", "a PNG image"},
        {8, "WEBP", "a WebP image"},
        {0, "GIF8", "a GIF image"},
        {0, "BM", "a BMP image"},
        {0, "II*", "a TIFF image"},
        {0, "MM", "a TIFF image"},
        {4, "ftypavi", "an AVIF image"},
        {4, "ftyphe", "a HEIC image"},
        {4, "ftypmif1", "a HEIC image"},
        {4, "ftypmsf1", "a HEIC image"},
        {4, "ftyp", "a video"},
        {4, "jP  ", "a JPEG 2000 image"},
        {4, "JXL ", "a JPEG XL image"},
        {0, "\xFF\x0A", "a JPEG XL image"},
        {0, "%PDF", "a PDF document"},
        {0, "PK\x03\x04", "a ZIP archive"},
        {0, "\x1F\x8B", "a gzip archive"},
        {0, "version https://git-lfs", "a Git LFS pointer"},
    };
    for (size_t i = 0; i < ODCT_COUNT(kinds); i++) {
        const size_t length = strlen(kinds[i].signature);
        if (file.size >= kinds[i].offset + length &&
            memcmp(file.data + kinds[i].offset, kinds[i].signature, length) == 0)
            return kinds[i].name;
    }
    char text[256] = "";
    memcpy(text, file.data, ODCT_MIN(file.size, sizeof text - 1));
    if (text[strspn(text, "\xEF\xBB\xBF \t\r\n")] != '<')
        return NULL;
    return strcasestr(text, "html") ? "an HTML page" : "an HTML or XML document";
}

odct_status odct_check_signature(odct_bytes file, odct_error *error)
{
    if (file.size == 0)
        return ODCT_FAIL(error, ODCT_ERR_NOT_JPEG, "not a JPEG file: it is empty");
    if (file.size >= 2 && file.data[0] == 0xFF && file.data[1] == ODCT_SOI)
        return ODCT_OK;
    const char *kind = identify(file);
    if (kind)
        return ODCT_FAIL(error, ODCT_ERR_NOT_JPEG, "not a JPEG file: it is %s", kind);
    return ODCT_FAIL(error, ODCT_ERR_NOT_JPEG, "not a JPEG file: it does not start with FF D8");
}
