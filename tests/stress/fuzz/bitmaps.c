/* The fuzz targets for the command's PNG and PNM inputs. */
#include "targets.h"

#include <stdlib.h>
#include <string.h>

#include <zlib.h>

#include "jpeg/tiff.h"
#include "tools/diagnostics/profiles.h"
#include "tools/driver/carry_png.h"
#include "tools/text.h"
#include "util/numbers.h"

enum { SIGNATURE_SIZE = 8, FRAME_SIZE = 12 };

/* Reads a file as the command does for a PNG output. The size chooses what is kept, and the colour
 * behind the image. */
static void load(const cli_file *file)
{
    static const file_format png = {.is_encoded = true, .type = ODCT_FILE_PNG};
    task asked = {.format = &png,
                  .encoding = {.struct_size = sizeof asked.encoding,
                               .keep = file->size % 3 ? ODCT_KEEP_ALL : ODCT_KEEP_COPYRIGHT,
                               .type = png.type},
                  .background = {file->size % 2 ? 255 : 0},
                  .variant_count = 1,
                  .variants = {{.options = {.struct_size = sizeof(odct_options),
                                            .format = ODCT_FORMAT_AUTO}}}};
    job *next = job_create(&asked, (cli_input){0});
    next->precision = 8;
    odct_pixels *pixels = &next->pixels;
    backdrop behind = {.color = asked.background};
    odct_error error;
    pixels_reader *read = reader_of(file);
    if (read && read(file, &behind, pixels, NULL, &error) &&
        (uint64_t)pixels->width * pixels->height <= FUZZ_MAX_PIXELS &&
        (read != read_png || carry_png_metadata(file, next, fuzz_decoder(), &behind, &error))) {
        const size_t size = pixels->size;
        uint8_t *data = cli_need(malloc(size));
        assert(!read(file, &behind, pixels, data, &error) || pixels->size == size);
        free(data);
    }
    free((void *)pixels->icc);
    job_unload(next);
    job_destroy(next);
}

static void set_checksum(uint8_t *chunk, size_t size)
{
    odct_put_number(chunk + 8 + size, (uint32_t)crc32_z(0, chunk + 4, 4 + size), 4, true);
}

/* A changed chunk would be passed over, so each gets its checksum, unless that is 0. */
void fuzz_png(const uint8_t *data, size_t size)
{
    uint8_t *copy = memcpy(cli_need(malloc(ODCT_MAX(size, 1))), data, size);
    for (size_t at = SIGNATURE_SIZE, length; at + FRAME_SIZE <= size; at += FRAME_SIZE + length) {
        length = odct_get_number(copy + at, 4, true);
        if (length > size - at - FRAME_SIZE)
            break;
        if (odct_get_number(copy + at + 8 + length, 4, true))
            set_checksum(copy + at, length);
    }
    load(&(cli_file){.data = copy, .size = size});
    free(copy);
}

void fuzz_pnm(const uint8_t *data, size_t size)
{
    load(&(cli_file){.data = (uint8_t *)data, .size = size});
}

/* `head` is the type and the plain part of the data. The `rest` is compressed, if there is any. */
static void write_chunk(FILE *stream, odct_bytes head, odct_bytes rest)
{
    uLongf packed = rest.size ? compressBound(rest.size) : 0;
    uint8_t *chunk = cli_need(malloc(head.size + packed + FRAME_SIZE));
    memcpy(chunk + 4, head.data, head.size);
    assert(!rest.size ||
           compress2(chunk + 4 + head.size, &packed, rest.data, rest.size, 0) == Z_OK);
    const size_t size = head.size - 4 + packed;
    odct_put_number(chunk, (uint32_t)size, 4, true);
    set_checksum(chunk, size);
    fwrite(chunk, 1, FRAME_SIZE + size, stream);
    free(chunk);
}

#define TEXT(text)                                                                                 \
    {                                                                                              \
        (const uint8_t *)(text), sizeof(text) - 1                                                  \
    }

void write_png_seed(FILE *stream, uint64_t seed)
{
    static const odct_bytes chunks[][2] = {
        {TEXT("gAMA\0\0\xB1\0")},
        {TEXT("cHRM\0\0z&\0\0\x80\x84\0\0\xFA\0\0\0\x80\xE8\0\0R\b\0\1\x15X\0\0:\x98\0\0\x17p")},
        {TEXT("sRGB\0")},
        {TEXT("cICP\x0C\x0D\0\1")},
        {TEXT("pHYs\0\0\x0B\x13\0\0\x0F\xA0\1")},
        {TEXT("eXIfII*\0\10\0\0\0\1\0\22\1\3\0\1\0\0\0\6\0\0\0\0\0\0\0")},
        {TEXT("zTXtRaw profile type exif\0\0"), TEXT("\nexif\n10\n4d4d002a0000\n00080000\n")},
        {TEXT("iTXtXML:com.adobe.xmp\0\1\0en\0\0"), TEXT("<x Orientation='3'/>")},
        {TEXT("tEXtAuthor\0Ann")},
        {TEXT("iTXtCopyright\0\0\0\0\0All mine")},
        {TEXT("zTXtComment\0\0"), TEXT("A comment")}};
    static const uint8_t types[] = {0, 2, 3, 4, 6}, rows[128];
    const uint8_t type = types[seed % sizeof types], depth = seed % 3 || type == 3 ? 8 : 16;
    const uint8_t header[] = {'I',   'H',  'D', 'R', [7] = 3,      [11] = 2,
                              depth, type, 0,   0,   seed % 4 == 1};
    fwrite("\x89PNG\r\n\32\n", 1, SIGNATURE_SIZE, stream);
    write_chunk(stream, (odct_bytes){header, sizeof header}, (odct_bytes){0});
    rng random = {seed};
    for (size_t i = 0; i < ODCT_COUNT(chunks); i++)
        if (rng_one_in(&random, 3))
            write_chunk(stream, chunks[i][0], chunks[i][1]);
    if (seed % 2) {
        const image_file profile = generate_profile(type & 2 ? PROFILE_ADOBE_RGB : PROFILE_GRAY);
        write_chunk(stream, (odct_bytes)TEXT("iCCPname\0\0"),
                    (odct_bytes){profile.data, profile.size});
        free(profile.data);
    }
    if (type == 3) {
        write_chunk(stream, (odct_bytes)TEXT("PLTErgbRGB"), (odct_bytes){0});
        write_chunk(stream, (odct_bytes)TEXT("tRNS\x80"), (odct_bytes){0});
    }
    write_chunk(stream, (odct_bytes)TEXT("IDAT"), (odct_bytes){rows, sizeof rows});
    write_chunk(stream, (odct_bytes)TEXT("IEND"), (odct_bytes){0});
}

void write_pnm_seed(FILE *stream, uint64_t seed)
{
    static const char *const files[] = {"P1 3 2\n101010",     "P2\n# note\n2 1 1000\n0 1000\n",
                                        "P3 1 1 15 1 2 3",    "P4 9 2\nabcd",
                                        "P5 2 2 255\nabcd",   "P5 2 1 65535#\nabcd",
                                        "P6 2 1 255\nabcdef", "P6 1 1 120\nabc"};
    fputs(files[seed % ODCT_COUNT(files)], stream);
}
