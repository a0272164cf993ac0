/* read-png pixels|icc|exif: writes that part of the PNG on standard input to standard output, for
 * the tests of the command. Even a warning from libpng fails it. */
#include <stdlib.h>
#include <string.h>

#include <png.h>

#include "tools/text.h"

static void refuse(png_structp png, png_const_charp message)
{
    (void)png;
    cli_fail("libpng: %s", message);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        cli_fail("usage: read-png pixels|icc|exif");
    png_structp png = cli_need(png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, refuse, refuse));
    png_infop info = cli_need(png_create_info_struct(png));
    png_init_io(png, stdin);
    png_read_png(png, info, PNG_TRANSFORM_IDENTITY, NULL);

    png_bytep bytes;
    png_uint_32 size;
    png_charp name;
    int compression;
    if (strcmp(argv[1], "pixels") == 0) {
        for (png_uint_32 y = 0; y < png_get_image_height(png, info); y++)
            fwrite(png_get_rows(png, info)[y], png_get_rowbytes(png, info), 1, stdout);
    } else if (strcmp(argv[1], "icc") == 0
                   ? png_get_iCCP(png, info, &name, &compression, &bytes, &size)
                   : png_get_eXIf_1(png, info, &size, &bytes)) {
        fwrite(bytes, size, 1, stdout);
    }
    png_destroy_read_struct(&png, &info, NULL);
    return cli_flush() ? EXIT_SUCCESS : EXIT_FAILURE;
}
