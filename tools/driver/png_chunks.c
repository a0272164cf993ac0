/* Walks over a PNG file's chunks (PNG, third edition, clauses 5.3 and 11.3). libpng would unpack
 * every text that a file has, and reach those after the pixels only by decoding these. */
#include "png_chunks.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <png.h>
#include <zlib.h>

#include "tools/text.h"

enum { SIGNATURE_SIZE = 8, FRAME_SIZE = 12, MAX_UNPACKED = 255 * 65519 };

typedef struct chunk {
    const char *type;
    const uint8_t *start, *end; /* The bounds of the chunk's data. The CRC follows. */
} chunk;

static bool is_type(chunk each, const char *type)
{
    return memcmp(each.type, type, 4) == 0;
}

static bool is_sound(chunk each)
{
    const uint8_t *type = (const uint8_t *)each.type;
    return crc32_z(0, type, (size_t)(each.end - type)) == png_get_uint_32(each.end);
}

static const uint8_t *after_string(const uint8_t *at, const uint8_t *end)
{
    const uint8_t *zero = memchr(at, 0, (size_t)(end - at));
    return zero ? zero + 1 : end;
}

static bool has_keyword(chunk each, const char *keyword)
{
    const size_t size = strlen(keyword) + 1;
    return (is_type(each, "tEXt") || is_type(each, "zTXt") || is_type(each, "iTXt")) &&
           (size_t)(each.end - each.start) >= size && memcmp(each.start, keyword, size) == 0;
}

/* Gives what follows the chunk's keyword and other fields, with a zero byte after it. */
static bool unpack(chunk each, metadata_block *block, odct_error *error)
{
    const uint8_t *at = is_type(each, "eXIf") ? each.start : after_string(each.start, each.end);
    bool is_packed = is_type(each, "zTXt") || is_type(each, "iCCP");
    if (is_packed && at < each.end) {
        at++;
    } else if (is_type(each, "iTXt") && each.end - at >= 2) {
        is_packed = *at;
        at = after_string(after_string(at + 2, each.end), each.end);
    }
    const size_t stored = (size_t)(each.end - at);
    uLongf size = is_packed ? MAX_UNPACKED : stored;
    block->data = malloc(size + 1);
    int status = block->data ? Z_OK : Z_MEM_ERROR;
    if (block->data && is_packed)
        status = uncompress(block->data, &size, at, stored);
    else if (block->data)
        memcpy(block->data, at, stored);
    if (status == Z_BUF_ERROR)
        return cli_refuse(error,
                          "its %.4s chunk has more than the %d bytes that a JPEG file has room for",
                          each.type, MAX_UNPACKED);
    if (status != Z_OK)
        return status == Z_DATA_ERROR || cli_refuse(error, "out of host memory");
    block->data = cli_need(realloc(block->data, size + 1));
    block->size = size;
    block->data[size] = 0;
    return true;
}

/* ImageMagick stores EXIF as text: a name, the size, and then the bytes in hexadecimal. */
static void decode_raw_profile(metadata_block *block)
{
    const char *at = block->size ? strchr((const char *)block->data + 1, '\n') : NULL;
    at = at ? strchr(at + 1, '\n') : NULL;
    block->size = 0;
    for (; at && *at; at++) {
        if (isxdigit((unsigned char)at[0]) && isxdigit((unsigned char)at[1])) {
            block->data[block->size++] = (uint8_t)strtoul((char[]){at[0], at[1], 0}, NULL, 16);
            at++;
        }
    }
}

/* PNG counts pixels per metre. JFIF counts them per inch or centimetre, in 16 bits. */
static void read_density(const uint8_t *data, found_metadata *found)
{
    const uint32_t x = png_get_uint_32(data), y = png_get_uint_32(data + 4);
    const bool has_unit = data[8] == PNG_RESOLUTION_METER;
    /* 100 per centimetre are exactly 254 per inch. */
    const bool is_metric = x % 100 == 0 && y % 100 == 0 && (x % 5000 || y % 5000);
    const double factor = !has_unit   ? fmin(1, UINT16_MAX / fmax(fmax(x, y), 1))
                          : is_metric ? 0.01
                                      : 0.0254;
    const double across = round(x * factor), down = round(y * factor);
    if (fmin(across, down) < 1 || fmax(across, down) > UINT16_MAX || (!has_unit && x == y))
        return;
    found->density_unit = !has_unit ? 0 : is_metric ? 2 : 1;
    found->x_density = (uint32_t)across;
    found->y_density = (uint32_t)down;
}

static bool is_whole(chunk each, const char *type, ptrdiff_t size)
{
    return is_type(each, type) && each.end - each.start == size && is_sound(each);
}

/* The numbers in gAMA and cHRM are 100,000 times their values. */
static void read_color_space(chunk each, found_metadata *found)
{
    enum { COLOR_TYPE = 9 };
    odct_colorimetry *space = &found->colorimetry;
    if (is_whole(each, "IHDR", 13))
        found->is_gray = !(each.start[COLOR_TYPE] & PNG_COLOR_MASK_COLOR);
    found->is_srgb |= is_whole(each, "sRGB", 1);
    if (!found->has_code_points && is_whole(each, "cICP", sizeof found->code_points)) {
        found->has_code_points = true;
        memcpy(found->code_points, each.start, sizeof found->code_points);
    }
    if (space->gamma == 0 && is_whole(each, "gAMA", 4) && png_get_uint_32(each.start))
        space->gamma = 1e5 / png_get_uint_32(each.start);
    if (space->white[1] != 0 || !is_whole(each, "cHRM", 32))
        return;
    double *const points[] = {space->white, space->red, space->green, space->blue};
    for (size_t i = 0; i < 8; i++)
        points[i / 2][i % 2] = png_get_uint_32(each.start + 4 * i) / 1e5;
}

static bool read_chunk(chunk each, bool is_before_pixels, uint64_t keep, found_metadata *found,
                       odct_error *error)
{
    if (keep & ODCT_KEEP_DENSITY && !found->x_density && is_whole(each, "pHYs", 9))
        read_density(each.start, found);
    if (is_before_pixels)
        read_color_space(each, found);
    found->has_icc |= is_type(each, "iCCP");

    const bool wants_credits = keep & (ODCT_KEEP_COPYRIGHT | ODCT_KEEP_EXIF);
    const bool is_raw_exif =
        has_keyword(each, "Raw profile type exif") || has_keyword(each, "Raw profile type APP1");
    metadata_block *block = NULL;
    if (is_type(each, "eXIf") || is_raw_exif)
        block = &found->exif;
    else if (has_keyword(each, "XML:com.adobe.xmp"))
        block = &found->xmp;
    else if (is_type(each, "iCCP") && is_before_pixels)
        block = &found->icc;
    else if (keep & ODCT_KEEP_COMMENT &&
             (has_keyword(each, "Comment") || has_keyword(each, "comment")))
        block = &found->comment;
    else if (wants_credits && has_keyword(each, "Author"))
        block = &found->author;
    else if (wants_credits && has_keyword(each, "Copyright"))
        block = &found->copyright;
    if (!block || block->data || !is_sound(each))
        return true;
    if (!unpack(each, block, error))
        return false;
    if (is_raw_exif)
        decode_raw_profile(block);
    return true;
}

bool find_png_metadata(const cli_file *file, uint64_t keep, found_metadata *found,
                       odct_error *error)
{
    *found = (found_metadata){.colorimetry = ODCT_COLORIMETRY_INIT};
    const uint8_t *end = file->data + file->size;
    bool is_before_pixels = true;
    for (const uint8_t *at = file->data + SIGNATURE_SIZE; end - at >= FRAME_SIZE;) {
        const size_t size = png_get_uint_32(at);
        if (size > (size_t)(end - at) - FRAME_SIZE)
            break;
        const chunk each = {(const char *)at + 4, at + 8, at + 8 + size};
        if (is_type(each, "IEND"))
            break;
        is_before_pixels &= !is_type(each, "IDAT");
        if (!read_chunk(each, is_before_pixels, keep, found, error))
            return false;
        at += FRAME_SIZE + size;
    }
    return true;
}

void free_found_metadata(found_metadata *found)
{
    free(found->exif.data);
    free(found->xmp.data);
    free(found->icc.data);
    free(found->comment.data);
    free(found->author.data);
    free(found->copyright.data);
}
