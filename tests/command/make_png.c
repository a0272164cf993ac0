/* make-png WxH DEPTH COLOR_TYPE INTERLACE: makes a PNG of the rows on standard input, for the tests
 * of the command. A palette is red, green, blue and a black that is transparent. */
#include <stdlib.h>

#include <png.h>

#include "tools/text.h"
#include "tools/values.h"

int main(int argc, char **argv)
{
    uint32_t size[2];
    if (argc != 5 || !cli_split_numbers(argv[1], "x", size))
        cli_fail("usage: make-png WxH DEPTH COLOR_TYPE INTERLACE");
    const int type = (int)cli_number("type", argv[3], 0, 6);
    png_structp png = cli_need(png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL));
    png_infop info = cli_need(png_create_info_struct(png));
    png_init_io(png, stdout);
    png_set_IHDR(png, info, size[0], size[1], (int)cli_number("depth", argv[2], 1, 16), type,
                 (int)cli_number("interlace", argv[4], 0, 1), 0, 0);
    if (type == PNG_COLOR_TYPE_PALETTE) {
        png_set_PLTE(png, info, (png_color[]){{255, 0, 0}, {0, 255, 0}, {0, 0, 255}, {0, 0, 0}}, 4);
        png_set_tRNS(png, info, (png_byte[]){255, 255, 255, 0}, 4, NULL);
    }
    png_write_info(png, info);

    const size_t row_size = png_get_rowbytes(png, info);
    png_bytep samples = cli_need(calloc(size[1], row_size));
    if (fread(samples, row_size, size[1], stdin) != size[1])
        cli_fail("too few rows");
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--) {
        for (size_t y = 0; y < size[1]; y++)
            png_write_row(png, samples + y * row_size);
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    free(samples);
    return cli_flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
