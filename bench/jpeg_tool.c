/* What the benchmark needs of libjpeg-turbo's programs, for machines that have only the library.
 *
 *     jpeg-tool pnm IN OUT                       as djpeg -pnm, for grey and colour files
 *     jpeg-tool progressive IN OUT               as jpegtran -progressive
 *     jpeg-tool photo|flat|screenshot WxH OUT    a generated 4:2:0 file at quality 90
 *
 * libjpeg's own error handler ends the process with a message. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include "tools/diagnostics/generate.h"
#include "tools/text.h"
#include "tools/values.h"

static FILE *open_file(const char *path, const char *mode)
{
    FILE *stream = fopen(path, mode);
    if (!stream)
        cli_fail("%s: %s", path, strerror(errno));
    return stream;
}

static void write_pnm(struct jpeg_decompress_struct *decoder, FILE *out)
{
    if (decoder->out_color_space != JCS_GRAYSCALE)
        decoder->out_color_space = JCS_RGB;
    jpeg_start_decompress(decoder);
    fprintf(out, "P%d\n%u %u\n255\n", decoder->output_components == 1 ? 5 : 6,
            decoder->output_width, decoder->output_height);
    const JDIMENSION row_size = decoder->output_width * (JDIMENSION)decoder->output_components;
    JSAMPARRAY row = decoder->mem->alloc_sarray((j_common_ptr)decoder, JPOOL_IMAGE, row_size, 1);
    while (decoder->output_scanline < decoder->output_height) {
        jpeg_read_scanlines(decoder, row, 1);
        fwrite(row[0], 1, row_size, out);
    }
}

static void write_progressive(struct jpeg_decompress_struct *decoder, FILE *out)
{
    jvirt_barray_ptr *coefficients = jpeg_read_coefficients(decoder);
    struct jpeg_compress_struct encoder = {.err = decoder->err};
    jpeg_create_compress(&encoder);
    jpeg_copy_critical_parameters(decoder, &encoder);
    jpeg_simple_progression(&encoder);
    jpeg_stdio_dest(&encoder, out);
    jpeg_write_coefficients(&encoder, coefficients);
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
}

static void convert(const char *path, void (*write)(struct jpeg_decompress_struct *, FILE *),
                    FILE *out)
{
    FILE *in = open_file(path, "rb");
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&decoder);
    jpeg_stdio_src(&decoder, in);
    jpeg_read_header(&decoder, TRUE);
    write(&decoder, out);
    jpeg_finish_decompress(&decoder);
    jpeg_destroy_decompress(&decoder);
    fclose(in);
}

static void generate(const char *content, const char *size, FILE *out)
{
    static const char *const contents[] = {
        [CONTENT_PHOTO] = "photo",
        [CONTENT_NOISE] = "noise",
        [CONTENT_FLAT] = "flat",
        [CONTENT_SCREENSHOT] = "screenshot",
        NULL,
    };
    uint32_t sides[2];
    if (!cli_split_numbers(size, "x", sides))
        cli_fail("'%s' is no size such as 1920x1080", size);
    image_spec spec = photo_spec(1, sides[0], sides[1]);
    spec.content = (image_content)cli_choice("content", content, contents);
    const image_file file = generate_jpeg(&spec);
    if (!file.data)
        cli_fail("cannot encode %s", describe_spec(&spec).text);
    fwrite(file.data, 1, file.size, out);
    free(file.data);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        cli_fail("usage: jpeg-tool pnm|progressive IN OUT, or photo|flat|screenshot WxH OUT");
    FILE *out = open_file(argv[3], "wb");
    if (strcmp(argv[1], "pnm") == 0)
        convert(argv[2], write_pnm, out);
    else if (strcmp(argv[1], "progressive") == 0)
        convert(argv[2], write_progressive, out);
    else
        generate(argv[1], argv[2], out);
    if (ferror(out) || fclose(out) != 0)
        cli_fail("%s: %s", argv[3], strerror(errno));
    return CLI_EXIT_OK;
}
