/* Writes JPEG through libjpeg-turbo, with the settings of cjpeg. */
#include <errno.h>
#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h>

#include "formats.h"

static void escape(j_common_ptr codec)
{
    longjmp(*(jmp_buf *)codec->client_data, 1);
}

static void write_exif(j_compress_ptr codec, const picture *image)
{
    static const JOCTET signature[] = {'E', 'x', 'i', 'f', 0, 0};
    jpeg_write_m_header(codec, JPEG_APP0 + 1, (unsigned)(sizeof signature + image->exif_size));
    for (size_t i = 0; i < sizeof signature; i++)
        jpeg_write_m_byte(codec, signature[i]);
    for (size_t i = 0; i < image->exif_size; i++)
        jpeg_write_m_byte(codec, image->exif[i]);
}

static void write_image(j_compress_ptr codec, const picture *image)
{
    static const J_COLOR_SPACE spaces[] = {[1] = JCS_GRAYSCALE, [3] = JCS_RGB, [4] = JCS_CMYK};
    const odct_shape *shape = image->shape;

    codec->image_width = shape->width;
    codec->image_height = shape->height;
    codec->input_components = (int)shape->channels;
    codec->in_color_space = spaces[shape->channels];
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, image->quality, TRUE);
    jpeg_start_compress(codec, TRUE);

    if (image->exif_size > 0)
        write_exif(codec, image);
    if (image->icc_size > 0)
        jpeg_write_icc_profile(codec, image->icc, (unsigned)image->icc_size);
    for (size_t y = 0; y < shape->height; y++) {
        JSAMPROW row = (JSAMPROW)image->pixels + y * shape->width * shape->channels;
        jpeg_write_scanlines(codec, &row, 1);
    }
    jpeg_finish_compress(codec);
}

static bool try_writing(j_compress_ptr codec, FILE *stream, const picture *image)
{
    if (setjmp(*(jmp_buf *)codec->client_data))
        return false;
    jpeg_create_compress(codec);
    jpeg_stdio_dest(codec, stream);
    write_image(codec, image);
    return true;
}

int write_jpeg(FILE *stream, const picture *image)
{
    jmp_buf on_error;
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors), .client_data = &on_error};
    errors.error_exit = escape;

    int error = 0;
    if (!try_writing(&codec, stream, image))
        error = ferror(stream) ? errno : ENOMEM;
    jpeg_destroy_compress(&codec);
    return error;
}
