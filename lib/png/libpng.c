/* libpng's callbacks for errors, memory and output. */
#include "png/libpng.h"

#include "util/error.h"

#include <stdio.h>
#include <stdlib.h>

static void escape(png_structp png, png_const_charp message)
{
    odct_libpng *self = png_get_error_ptr(png);
    if (self->status == ODCT_OK) {
        self->status = ODCT_ERR_ARGUMENT;
        snprintf(self->message, sizeof self->message, "%s", message);
    }
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, png_const_charp message)
{
    (void)png;
    (void)message;
}

/* Without memory for a chunk of metadata, libpng only warns and leaves it out. */
static png_voidp allocate(png_structp png, png_alloc_size_t size)
{
    void *memory = malloc(size);
    if (!memory)
        ((odct_libpng *)png_get_mem_ptr(png))->status = ODCT_ERR_MEMORY;
    return memory;
}

static void release(png_structp png, png_voidp memory)
{
    (void)png;
    free(memory);
}

static void add_bytes(png_structp png, png_bytep bytes, size_t size)
{
    odct_libpng *self = png_get_io_ptr(png);
    odct_buffer_add(&self->file, bytes, size);
    if (self->file.has_failed) {
        self->status = ODCT_ERR_MEMORY;
        png_longjmp(png, 1);
    }
}

static void flush_nothing(png_structp png)
{
    (void)png;
}

void odct_libpng_open(odct_libpng *self)
{
    self->png = png_create_write_struct_2(PNG_LIBPNG_VER_STRING, self, escape, ignore_warning, self,
                                          allocate, release);
    self->info = png_create_info_struct(self->png);
    png_set_write_fn(self->png, self, add_bytes, flush_nothing);
    if (!self->info)
        self->status = ODCT_ERR_MEMORY;
}

void odct_libpng_describe(odct_libpng *self, const odct_png *png)
{
    static const int color_types[] = {
        [1] = PNG_COLOR_TYPE_GRAY, [3] = PNG_COLOR_TYPE_RGB, [4] = PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_user_limits(self->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(self->png, self->info, png->width, png->height, (int)png->bits,
                 color_types[png->channels], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_BASE,
                 PNG_FILTER_TYPE_BASE);
}

odct_status odct_libpng_report(const odct_libpng *self, odct_error *error)
{
    if (self->status == ODCT_ERR_MEMORY)
        return ODCT_NO_MEMORY(error);
    return self->status == ODCT_OK
               ? ODCT_OK
               : ODCT_FAIL(error, self->status, "libpng refuses the image: %s", self->message);
}

void odct_libpng_close(odct_libpng *self)
{
    png_destroy_write_struct(&self->png, &self->info);
    free(self->file.data);
    free(self->scratch);
}
