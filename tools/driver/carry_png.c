/* The library chooses and edits the metadata in a JPEG file's header. So a PNG file's blocks are
 * put into such a header, and the same rules hold for both formats. */
#include "carry_png.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "png_chunks.h"

enum { APP1 = 0xE1, APP2 = 0xE2, COM = 0xFE, DQT = 0xDB, SOF0 = 0xC0, SOS = 0xDA };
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

/* That of a file with one grey pixel, up to its scan. */
static void put_header(FILE *header, const found_metadata *found)
{
    fwrite("\xFF\xD8", 1, 2, header);
    put_block(header, APP1, exif_label, sizeof exif_label, found->exif);
    if (found->xmp.size) /* The start of one that is too long may still tell the orientation. */
        put_segment(header, APP1, xmp_label, sizeof xmp_label, found->xmp.data, found->xmp.size);
    put_profile(header, found->icc);
    put_block(header, COM, "", 0, found->comment);
    uint8_t factors[64];
    memset(factors, 1, sizeof factors);
    put_segment(header, DQT, "\0", 1, factors, sizeof factors);
    put_segment(header, SOF0, "", 0, (uint8_t[]){8, 0, 1, 0, 1, 1, 1, 0x11, 0}, 9);
    put_segment(header, SOS, "", 0, (uint8_t[]){1, 1, 0, 0, 63, 0}, 6);
}

static bool carry_found(const found_metadata *found, odct_format format, odct_encoding *encoding,
                        void **memory, uint32_t *orientation, odct_error *error)
{
    if (encoding->keep & ODCT_KEEP_XMP && found->xmp.size > MAX_BODY - sizeof xmp_label) {
        snprintf(error->message, sizeof error->message,
                 "the XMP packet has %zu bytes, but a JPEG file has room for %zu", found->xmp.size,
                 MAX_BODY - sizeof xmp_label);
        return false;
    }
    encoding->density_unit = found->density_unit;
    encoding->x_density = found->x_density;
    encoding->y_density = found->y_density;

    snprintf(error->message, sizeof error->message, "out of host memory");
    char *data = NULL;
    size_t size = 0;
    FILE *header = open_memstream(&data, &size);
    if (!header)
        return false;
    put_header(header, found);
    const bool is_whole = !ferror(header);
    const odct_options options = {.struct_size = sizeof options, .format = format};
    odct_info info = ODCT_INFO_INIT;
    const bool is_carried =
        fclose(header) == 0 && is_whole &&
        odct_probe(data, size, &options, &info, error) >= ODCT_OK &&
        odct_read_metadata(data, size, &options, encoding, memory, error) >= ODCT_OK;
    *orientation = info.orientation;
    free(data);
    return is_carried;
}

bool carry_png_metadata(const cli_file *file, odct_format format, odct_encoding *encoding,
                        void **memory, uint32_t *orientation, odct_error *error)
{
    found_metadata found;
    const bool is_carried = find_png_metadata(file, encoding->keep, &found, error) &&
                            carry_found(&found, format, encoding, memory, orientation, error);
    free_found_metadata(&found);
    return is_carried;
}
