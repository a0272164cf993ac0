/* Reads PNG through libpng. No gamma is applied. */
#include <stdlib.h>
#include <string.h>

#include <png.h>

#include "read_pixels.h"

typedef struct reading {
    const cli_file *file;
    const backdrop *behind;
    size_t position;
    odct_error *error;
    uint8_t *with_alpha; /* From malloc(): one row, or all of an interlaced image. */
} reading;

static void escape(png_structp png, png_const_charp message)
{
    const reading *state = png_get_error_ptr(png);
    snprintf(state->error->message, sizeof state->error->message, "bad PNG file: %s", message);
    png_longjmp(png, 1);
}

/* Without a handler, libpng prints its warnings. */
static void ignore_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

static void take_bytes(png_structp png, png_bytep bytes, size_t size)
{
    reading *state = png_get_io_ptr(png);
    if (size > state->file->size - state->position)
        png_error(png, "it ends early");
    memcpy(bytes, state->file->data + state->position, size);
    state->position += size;
}

static void lay_on(const backdrop *behind, const uint8_t *in, uint8_t *out, size_t width,
                   size_t colors)
{
    for (size_t x = 0; x < width; x++, in += colors + 1) {
        const int alpha = in[colors];
        for (size_t c = 0; c < colors; c++) {
            const int sample = behind->has_levels ? behind->levels[in[c]] : in[c];
            *out++ = (uint8_t)((sample * alpha + behind->color[c] * (255 - alpha) + 127) / 255);
        }
    }
}

static void read_rows(png_structp png, png_infop info, const odct_pixels *pixels, uint8_t *data)
{
    reading *state = png_get_io_ptr(png);
    png_set_expand(png);
    png_set_scale_16(png);
    if (pixels->format == ODCT_FORMAT_RGB)
        png_set_gray_to_rgb(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    const size_t row_size = pixels->size / pixels->height, read_size = png_get_rowbytes(png, info);
    if (read_size > row_size) {
        state->with_alpha = calloc(passes > 1 ? pixels->height : 1, read_size);
        if (!state->with_alpha)
            png_error(png, "out of host memory");
    }
    for (int pass = 1; pass <= passes; pass++) {
        for (size_t y = 0; y < pixels->height; y++) {
            uint8_t *row = data + y * row_size;
            uint8_t *read =
                state->with_alpha ? state->with_alpha + (passes > 1 ? y * read_size : 0) : row;
            png_read_row(png, read, NULL);
            if (state->with_alpha && pass == passes)
                lay_on(state->behind, read, row, pixels->width, row_size / pixels->width);
        }
    }
}

static bool try_reading(png_structp png, png_infop info, odct_pixels *pixels, uint8_t *data)
{
    if (setjmp(png_jmpbuf(png)))
        return false;
    /* Metadata is found apart from the pixels, so it need not be unpacked here. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    const uint8_t *behind = ((const reading *)png_get_io_ptr(png))->behind->color;
    const int type = png_get_color_type(png, info);
    const bool has_alpha = type & PNG_COLOR_MASK_ALPHA || png_get_valid(png, info, PNG_INFO_tRNS);
    const bool has_color = type & PNG_COLOR_MASK_COLOR ||
                           (has_alpha && (behind[0] != behind[1] || behind[1] != behind[2]));
    pixels->format = has_color ? ODCT_FORMAT_RGB : ODCT_FORMAT_GRAY;
    pixels->width = png_get_image_width(png, info);
    pixels->height = png_get_image_height(png, info);
    pixels->size = (size_t)pixels->width * pixels->height * (has_color ? 3 : 1);
    if (data)
        read_rows(png, info, pixels, data);
    return true;
}

bool read_png(const cli_file *file, const backdrop *behind, odct_pixels *pixels, uint8_t *data,
              odct_error *error)
{
    reading state = {.file = file, .behind = behind, .error = error};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &state, escape, ignore_warning);
    png_infop info = png_create_info_struct(png);
    snprintf(error->message, sizeof error->message, "out of host memory");
    png_set_read_fn(png, &state, take_bytes);
    const bool is_read = info && try_reading(png, info, pixels, data);
    png_destroy_read_struct(&png, &info, NULL);
    free(state.with_alpha);
    return is_read;
}
