/* The library chooses and edits the metadata in a JPEG file's header. So a PNG file's blocks are
 * put into such a header, and the same rules hold for both formats. */
#include "carry_png.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

/* That of a grey file of the same size, up to its scan. */
static void put_header(FILE *header, const found_metadata *found, const odct_pixels *pixels)
{
    uint8_t jfif[9] = {1, 1, (uint8_t)found->density_unit}, frame[9] = {8, [5] = 1, 1, 0x11, 0};
    put_pair(jfif + 3, found->x_density, found->y_density);
    put_pair(frame + 1, pixels->height, pixels->width);
    fwrite("\xFF\xD8", 1, 2, header);
    if (found->x_density)
        put_segment(header, APP0, "JFIF", sizeof "JFIF", jfif, sizeof jfif);
    put_block(header, APP1, exif_label, sizeof exif_label, found->exif);
    if (found->xmp.size) /* The start of one that is too long may still tell the orientation. */
        put_segment(header, APP1, xmp_label, sizeof xmp_label, found->xmp.data, found->xmp.size);
    put_profile(header, found->icc);
    put_block(header, COM, "", 0, found->comment);
    uint8_t factors[64];
    memset(factors, 1, sizeof factors);
    put_segment(header, DQT, "\0", 1, factors, sizeof factors);
    put_segment(header, SOF0, "", 0, frame, sizeof frame);
    put_segment(header, SOS, "", 0, (uint8_t[]){1, 1, 0, 0, 63, 0}, 6);
}

static bool carry_header(const void *header, size_t size, job *next, odct_error *error)
{
    odct_info info = ODCT_INFO_INIT;
    bool is_carried = odct_probe(header, size, NULL, &info, error) >= ODCT_OK;
    next->pixels.orientation = info.orientation;
    /* With ODCT_KEEP_NONE, the task's own encoding has the library turn the pixels. */
    for (size_t i = 0; next->asked->encoding.keep != ODCT_KEEP_NONE && i < next->product_count;
         i++) {
        product *made = &next->products[i];
        odct_options options = made->wanted->options;
        options.format = next->pixels.format;
        made->carried = next->asked->encoding;
        is_carried = is_carried && odct_read_metadata(header, size, &options, &made->carried,
                                                      &made->storage, error) >= ODCT_OK;
    }
    return is_carried;
}

static bool carry_found(const found_metadata *found, job *next, odct_error *error)
{
    if (next->asked->encoding.keep & ODCT_KEEP_XMP && found->xmp.size > MAX_BODY - sizeof xmp_label)
        return cli_refuse(error, "the XMP packet has %zu bytes, but a JPEG file has room for %zu",
                          found->xmp.size, MAX_BODY - sizeof xmp_label);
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

bool carry_png_metadata(const cli_file *file, job *next, odct_error *error)
{
    found_metadata found;
    const bool is_carried = find_png_metadata(file, next->asked->encoding.keep, &found, error) &&
                            carry_found(&found, next, error);
    free_found_metadata(&found);
    return is_carried;
}
