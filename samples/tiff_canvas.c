/* Decodes all tiles or strips of a JPEG-compressed TIFF as one batch, each straight to its place in
 * one canvas. libtiff only reads the directory. Then it decodes them too, for comparison.
 *
 *     tiff-canvas FILE.tif */
#include <octodct.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

typedef struct canvas {
    uint32_t width, height, tile_width, tile_height, count;
    uint16_t channels;
    size_t pitch;
    uint8_t *pixels;
} canvas;

/* The part of the canvas that a tile covers. Those at the edges reach beyond it. */
typedef struct area {
    size_t offset;
    uint32_t width, height;
} area;

static area area_of(const canvas *to, uint32_t tile)
{
    const uint32_t across = (to->width - 1) / to->tile_width + 1;
    const uint32_t x = tile % across * to->tile_width, y = tile / across * to->tile_height;
    return (area){y * to->pitch + (size_t)x * to->channels,
                  to->width - x < to->tile_width ? to->width - x : to->tile_width,
                  to->height - y < to->tile_height ? to->height - y : to->tile_height};
}

/* The streams do not say what their samples are, and leave out their tables. The TIFF knows. */
static int describe(TIFF *tiff, odct_container *container, odct_format *format)
{
    uint16_t compression = 0, photometric = 0, planar = 0;
    uint32_t size = 0;
    TIFFGetField(tiff, TIFFTAG_COMPRESSION, &compression);
    TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_PLANARCONFIG, &planar);
    if (compression != COMPRESSION_JPEG || planar != PLANARCONFIG_CONTIG)
        return 0;
    TIFFGetField(tiff, TIFFTAG_JPEGTABLES, &size, &container->tables);
    container->tables_size = size;
    container->has_colorspace = 1;
    container->plain_cmyk = 1;
    *format = photometric == PHOTOMETRIC_SEPARATED ? ODCT_FORMAT_CMYK : ODCT_FORMAT_AUTO;
    switch (photometric) {
    case PHOTOMETRIC_YCBCR:
        container->colorspace = ODCT_COLORSPACE_YCBCR;
        return TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE,
                            JPEGCOLORMODE_RGB); /* For libtiff's turn. */
    case PHOTOMETRIC_RGB:
        container->colorspace = ODCT_COLORSPACE_RGB;
        return 1;
    case PHOTOMETRIC_SEPARATED:
        container->colorspace = ODCT_COLORSPACE_CMYK;
        return 1;
    default:
        container->colorspace = ODCT_COLORSPACE_GRAY;
        return photometric == PHOTOMETRIC_MINISBLACK;
    }
}

static canvas make_canvas(TIFF *tiff)
{
    canvas to = {0};
    TIFFGetField(tiff, TIFFTAG_IMAGEWIDTH, &to.width);
    TIFFGetField(tiff, TIFFTAG_IMAGELENGTH, &to.height);
    TIFFGetFieldDefaulted(tiff, TIFFTAG_SAMPLESPERPIXEL, &to.channels);
    to.tile_width = to.width;
    if (TIFFIsTiled(tiff)) {
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &to.tile_width);
        TIFFGetField(tiff, TIFFTAG_TILELENGTH, &to.tile_height);
    } else {
        TIFFGetFieldDefaulted(tiff, TIFFTAG_ROWSPERSTRIP, &to.tile_height);
    }
    to.count = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    to.pitch = (size_t)to.width * to.channels;
    to.pixels = calloc(to.height, to.pitch);
    return to;
}

/* Returns how many tiles took the device route, or -1 after printing a failure. */
static long decode_all(const odct_request *requests, size_t count)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = ODCT_ROUTE_DEVICE;
    odct_decoder *decoder = NULL;
    odct_batch *batch = NULL;
    odct_error error;
    long on_device = 0;
    if (odct_decoder_create(&params, &decoder, &error) != ODCT_OK ||
        odct_submit(decoder, requests, count, &batch, &error) != ODCT_OK) {
        fprintf(stderr, "%s\n", error.message);
        on_device = -1;
    }
    for (size_t i = 0; on_device >= 0 && i < count; i++) {
        odct_result result = ODCT_RESULT_INIT;
        if (odct_batch_result(batch, i, &result) != ODCT_OK)
            fprintf(stderr, "tile %zu: %s\n", i, result.message);
        on_device = result.status < 0 ? -1 : on_device + (result.route == ODCT_ROUTE_DEVICE);
    }
    odct_batch_release(batch);
    odct_decoder_destroy(decoder);
    return on_device;
}

static long fill_canvas(TIFF *tiff, const canvas *to, const odct_container *container,
                        odct_format format)
{
    odct_request *requests = calloc(to->count, sizeof *requests);
    odct_options *options = calloc(to->count, sizeof *options);
    for (uint32_t i = 0; requests && options && i < to->count; i++) {
        const area part = area_of(to, i);
        options[i] = (odct_options)ODCT_OPTIONS_INIT;
        options[i].container = container;
        options[i].format = format;
        options[i].crop_width = part.width;
        options[i].crop_height = part.height;
        requests[i] = (odct_request)ODCT_REQUEST_INIT;
        requests[i].source = ODCT_SOURCE_DESCRIPTOR;
        requests[i].descriptor = TIFFFileno(tiff);
        requests[i].position = TIFFGetStrileOffset(tiff, i);
        requests[i].size = (size_t)TIFFGetStrileByteCount(tiff, i);
        requests[i].options = &options[i];
        requests[i].pixels = to->pixels + part.offset;
        requests[i].capacity = to->height * to->pitch - part.offset;
        requests[i].pitch = to->pitch;
    }
    if (!requests || !options)
        perror("tiff-canvas");
    const long on_device = requests && options ? decode_all(requests, to->count) : -1;
    free(options);
    free(requests);
    return on_device;
}

static int equals_libtiff(TIFF *tiff, const canvas *ours)
{
    const tmsize_t size = TIFFIsTiled(tiff) ? TIFFTileSize(tiff) : TIFFStripSize(tiff);
    uint8_t *tile = malloc((size_t)size);
    int equal = tile != NULL;
    for (uint32_t i = 0; equal && i < ours->count; i++) {
        const area part = area_of(ours, i);
        equal = (TIFFIsTiled(tiff) ? TIFFReadEncodedTile : TIFFReadEncodedStrip)(tiff, i, tile,
                                                                                 size) > 0;
        for (size_t y = 0; equal && y < part.height; y++)
            equal = memcmp(ours->pixels + part.offset + y * ours->pitch,
                           tile + y * ours->tile_width * ours->channels,
                           (size_t)part.width * ours->channels) == 0;
    }
    free(tile);
    return equal;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "Usage: tiff-canvas FILE.tif\n");
        return EXIT_FAILURE;
    }
    TIFF *tiff = TIFFOpen(argv[1], "r");
    if (!tiff)
        return EXIT_FAILURE;
    odct_container container = ODCT_CONTAINER_INIT;
    odct_format format;
    const canvas to = make_canvas(tiff);
    long on_device = -1;
    if (!to.pixels)
        perror("tiff-canvas");
    else if (!describe(tiff, &container, &format))
        fprintf(stderr, "%s: not interleaved JPEG in grey, YCbCr, RGB or CMYK\n", argv[1]);
    else
        on_device = fill_canvas(tiff, &to, &container, format);

    const int equal = on_device >= 0 && equals_libtiff(tiff, &to);
    if (on_device >= 0)
        printf("%ux%u: %ld of %u parts by the device route, %s libtiff's\n", to.width, to.height,
               on_device, to.count, equal ? "equal to" : "DIFFERENT from");
    free(to.pixels);
    TIFFClose(tiff);
    return equal ? EXIT_SUCCESS : EXIT_FAILURE;
}
