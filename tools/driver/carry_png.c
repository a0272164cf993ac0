/* The library chooses and edits the metadata in a JPEG file's header. So a PNG file's blocks are
 * put into such a header, and the same rules hold for both formats. */
#include "carry_png.h"

#include <arpa/inet.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "code_points.h"
#include "png_chunks.h"
#include "tools/text.h"

enum { APP0 = 0xE0, APP1 = 0xE1, APP2 = 0xE2, COM = 0xFE, DQT = 0xDB, SOF0 = 0xC0, SOS = 0xDA };
enum { MAX_BODY = 65533 };

static const char exif_label[] = "Exif\0", xmp_label[] = "http://ns.adobe.com/xap/1.0/";

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Takes as much of the data as one segment holds, and returns how much that is. */
static size_t put_segment(FILE *header, uint8_t code, const void *label, size_t label_size,
                          const uint8_t *data, size_t size)
{
    size = smaller(size, MAX_BODY - label_size);
    const size_t length = 2 + label_size + size;
    fwrite((uint8_t[]){0xFF, code, (uint8_t)(length >> 8), (uint8_t)length}, 1, 4, header);
    fwrite(label, 1, label_size, header);
    fwrite(data, 1, size, header);
    return size;
}

static void put_block(FILE *header, uint8_t code, const char *label, size_t label_size,
                      metadata_block block)
{
    for (size_t done = 0; done < block.size;)
        done += put_segment(header, code, label, label_size, block.data + done, block.size - done);
}

static void put_profile(FILE *header, metadata_block icc)
{
    /* The label ends with the chunk's number and the count of chunks. */
    uint8_t label[14] = "ICC_PROFILE";
    const size_t room = MAX_BODY - sizeof label;
    label[13] = (uint8_t)((icc.size + room - 1) / room);
    for (size_t done = 0; done < icc.size;) {
        label[12]++;
        done += put_segment(header, APP2, label, sizeof label, icc.data + done, icc.size - done);
    }
}

static void put_pair(uint8_t *at, uint32_t first, uint32_t second)
{
    memcpy(at, (uint16_t[]){htons((uint16_t)first), htons((uint16_t)second)}, 4);
}

/* PNG has texts of its own for the creator and the rights. They become an EXIF block of these two
 * entries, as far as a segment has room, unless the file has such a block. */
static void put_credits(FILE *header, const found_metadata *found)
{
    enum { ARTIST = 0x13B, COPYRIGHT = 0x8298, ASCII = 2, MAX_TEXT = 30000, FIRST_ENTRY = 10 };
    const metadata_block texts[] = {found->author, found->copyright};
    const uint32_t count = texts[0].size && texts[1].size ? 2 : 1;
    uint8_t *tiff = cli_need(calloc(MAX_BODY, 1)), *entry = tiff + FIRST_ENTRY;
    memcpy(tiff, (uint8_t[]){'M', 'M', 0, '*', 0, 0, 0, 8, 0, (uint8_t)count}, FIRST_ENTRY);
    uint32_t end = FIRST_ENTRY + 12 * count + 4;
    for (size_t i = 0; i < 2; i++) {
        const uint32_t size = (uint32_t)smaller(texts[i].size, MAX_TEXT);
        if (size == 0)
            continue;
        put_pair(entry, i ? COPYRIGHT : ARTIST, ASCII);
        put_pair(entry + 4, 0, size + 1);
        /* A value of up to four bytes stands in the place of its offset. */
        put_pair(entry + 8, 0, size < 4 ? 0 : end);
        memcpy(size < 4 ? entry + 8 : tiff + end, texts[i].data, size);
        end += (size + 2) & ~1U;
        entry += 12;
    }
    put_segment(header, APP1, exif_label, sizeof exif_label, tiff, end);
    free(tiff);
}

/* That of a file of the same size and colours, up to its first scan. */
static void put_header(FILE *header, const found_metadata *found, const odct_pixels *pixels)
{
    const uint8_t components = pixels->format == ODCT_FORMAT_GRAY ? 1 : 3;
    uint8_t jfif[9] = {1, 1, (uint8_t)found->density_unit};
    uint8_t frame[] = {8, [5] = components, 1, 0x11, 0, 2, 0x11, 0, 3, 0x11, 0};
    put_pair(jfif + 3, found->x_density, found->y_density);
    put_pair(frame + 1, pixels->height, pixels->width);
    fwrite("\xFF\xD8", 1, 2, header);
    if (found->x_density)
        put_segment(header, APP0, "JFIF", sizeof "JFIF", jfif, sizeof jfif);
    put_block(header, APP1, exif_label, sizeof exif_label, found->exif);
    if (!found->exif.size && (found->author.size || found->copyright.size))
        put_credits(header, found);
    if (found->xmp.size) /* The start of one that is too long may still tell the orientation. */
        put_segment(header, APP1, xmp_label, sizeof xmp_label, found->xmp.data, found->xmp.size);
    put_profile(header, (metadata_block){(uint8_t *)pixels->icc, pixels->icc_size});
    put_block(header, COM, "", 0, found->comment);
    uint8_t factors[64];
    memset(factors, 1, sizeof factors);
    put_segment(header, DQT, "\0", 1, factors, sizeof factors);
    put_segment(header, SOF0, "", 0, frame, 6 + 3 * (size_t)components);
    put_segment(header, SOS, "", 0, (uint8_t[]){1, 1, 0, 0, 63, 0}, 6);
}

/* Many programs state sRGB by these values alone, which PNG recommends beside an sRGB chunk. */
static bool means_srgb(const odct_colorimetry *space)
{
    static const double srgb[] = {0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06};
    const double *const points[] = {space->white, space->red, space->green, space->blue};
    bool is_near = space->gamma == 0 || fabs(space->gamma - 2.2) < 0.03;
    for (size_t i = 0; i < 8 && space->white[1] != 0 && !space->gray; i++)
        is_near &= fabs(points[i / 2][i % 2] - srgb[i]) < 0.001;
    return is_near;
}

/* Whether the colour space bears on any output. */
static bool heeds_colors(const task *asked)
{
    return asked->format->is_encoded || asked->settings.options.srgb;
}

/* Gives the pixels their profile. Of cICP, iCCP, sRGB, and gAMA with cHRM, each overrules those
 * after it. Returns false without memory. */
static bool find_profile(found_metadata *found, job *next)
{
    odct_pixels *pixels = &next->pixels;
    odct_colorimetry *space = &found->colorimetry;
    const bool is_coded = found->has_code_points && read_code_points(found->code_points, space);
    if (found->icc.size && !is_coded) {
        pixels->icc = found->icc.data;
        pixels->icc_size = found->icc.size;
        found->icc.data = NULL;
        return true;
    }
    odct_status status = ODCT_OK;
    void *icc = NULL;
    space->gray = pixels->format == ODCT_FORMAT_GRAY;
    if ((is_coded || !found->is_srgb) && !means_srgb(space))
        status = odct_make_icc(space, &icc, &pixels->icc_size, NULL);
    pixels->icc = icc;
    if (is_coded || !heeds_colors(next->asked))
        return status != ODCT_ERR_MEMORY;
    if (found->has_code_points)
        job_warn(next, "the cICP chunk states HDR, a narrow range or an unknown colour space, "
                       "so it is ignored");
    if (found->has_icc)
        job_warn(next, "the iCCP chunk is damaged or out of place, so its profile is ignored");
    if (status != ODCT_OK)
        job_warn(next, "the gAMA and cHRM chunks describe no colour space, so they are ignored");
    return status != ODCT_ERR_MEMORY;
}

static bool has_gray_profile(const odct_pixels *pixels)
{
    enum { SPACE = 16, SMALLEST = 132 }; /* ICC.1, clause 7.2. */
    return pixels->icc && pixels->icc_size >= SMALLEST &&
           !memcmp((const char *)pixels->icc + SPACE, "GRAY", 4);
}

/* No profile is true both of grey and of the colour that it is laid on. So the grey is converted to
 * sRGB first, and the pixels lose their profile. Returns false with a message. */
static bool apply_gray_profile(job *next, odct_decoder *decoder, backdrop *behind,
                               odct_error *error)
{
    uint8_t ramp[256];
    for (size_t level = 0; level < sizeof ramp; level++)
        ramp[level] = (uint8_t)level;
    odct_pixels *pixels = &next->pixels;
    const odct_pixels source = {.struct_size = sizeof source,
                                .format = ODCT_FORMAT_GRAY,
                                .width = sizeof ramp,
                                .height = 1,
                                .data = ramp,
                                .size = sizeof ramp,
                                .icc = pixels->icc,
                                .icc_size = pixels->icc_size};
    const odct_options options = {
        .struct_size = sizeof options, .format = ODCT_FORMAT_GRAY, .srgb = 1};
    const odct_request request = {.struct_size = sizeof request,
                                  .source = ODCT_SOURCE_PIXELS,
                                  .source_pixels = &source,
                                  .options = &options,
                                  .pixels = behind->levels,
                                  .capacity = sizeof behind->levels};
    odct_result result = ODCT_RESULT_INIT;
    if (odct_decode(decoder, &request, &result) < ODCT_OK)
        return cli_refuse(error, "%s", result.message);
    if (result.status == ODCT_WARNING)
        job_warn(next, result.message);
    behind->has_levels = true;
    free((void *)pixels->icc);
    pixels->icc = NULL;
    pixels->icc_size = 0;
    return true;
}

/* Fills the product's `carried`, and notes whether that leaves the colour profile behind. */
static bool carry_to(product *made, const void *header, size_t size, odct_error *error)
{
    const odct_encoding *asked = &made->owner->asked->encoding;
    odct_options options = made->wanted->options;
    if (!options.srgb)
        options.srgb = odct_needs_srgb(header, size, &options, asked);
    if (options.srgb < 0)
        return cli_refuse(error, "out of host memory");
    made->needs_srgb = options.srgb;
    made->carried = *asked;
    const odct_status status =
        odct_read_metadata(header, size, &options, &made->carried, &made->storage, error);
    /* For pixels as a source, that still says whether to turn them and to keep their profile. */
    made->carried.keep = asked->keep;
    if (status == ODCT_WARNING)
        job_warn(made->owner, error->message);
    return status >= ODCT_OK;
}

static bool carry_header(const void *header, size_t size, job *next, odct_error *error)
{
    odct_info info = ODCT_INFO_INIT;
    bool is_carried = odct_probe(header, size, NULL, &info, error) >= ODCT_OK;
    next->pixels.orientation = info.orientation;
    for (size_t i = 0; next->asked->format->is_encoded && i < next->product_count; i++)
        is_carried = is_carried && carry_to(&next->products[i], header, size, error);
    return is_carried;
}

static bool carry_found(found_metadata *found, job *next, odct_decoder *decoder, backdrop *behind,
                        odct_error *error)
{
    if (next->asked->encoding.keep & ODCT_KEEP_XMP && found->xmp.size > MAX_BODY - sizeof xmp_label)
        return cli_refuse(error, "the XMP packet has %zu bytes, but a JPEG file has room for %zu",
                          found->xmp.size, MAX_BODY - sizeof xmp_label);
    if (!find_profile(found, next))
        return cli_refuse(error, "out of host memory");
    const odct_pixels *pixels = &next->pixels;
    if (found->is_gray && pixels->format == ODCT_FORMAT_RGB && heeds_colors(next->asked) &&
        has_gray_profile(pixels) && !apply_gray_profile(next, decoder, behind, error))
        return false;
    if (next->message && next->asked->settings.options.strict)
        return cli_refuse(error, "%s", next->message);
    char *data = NULL;
    size_t size = 0;
    FILE *header = cli_need(open_memstream(&data, &size));
    put_header(header, found, &next->pixels);
    const bool is_whole = !ferror(header);
    const bool is_carried = fclose(header) == 0 && is_whole
                                ? carry_header(data, size, next, error)
                                : cli_refuse(error, "out of host memory");
    free(data);
    return is_carried;
}

bool carry_png_metadata(const cli_file *file, job *next, odct_decoder *decoder, backdrop *behind,
                        odct_error *error)
{
    found_metadata found;
    const bool is_carried = find_png_metadata(file, next->asked->encoding.keep, &found, error) &&
                            carry_found(&found, next, decoder, behind, error);
    free_found_metadata(&found);
    return is_carried;
}
