/* The library bounds the memory that it provides. These pixels are the command's own. */
#include "bitmap.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "carry_png.h"
#include "queue.h"
#include "read_pixels.h"
#include "tools/text.h"

/* The large images of all threads have this many bytes together, unless there is only one. */
enum { MAX_LOADED = 512 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t unloaded = PTHREAD_COND_INITIALIZER;
static uint64_t loaded;

static uint8_t *allocate(size_t size)
{
    pthread_mutex_lock(&lock);
    while (size > SHARE_BYTES && loaded > 0 && loaded + size > MAX_LOADED)
        pthread_cond_wait(&unloaded, &lock);
    uint8_t *data = malloc(size);
    loaded += data && size > SHARE_BYTES ? size : 0;
    pthread_mutex_unlock(&lock);
    return data;
}

void bitmap_unload(job *done)
{
    odct_pixels *pixels = &done->pixels;
    free((void *)pixels->data);
    free((void *)pixels->icc);
    pthread_mutex_lock(&lock);
    loaded -= pixels->data && pixels->size > SHARE_BYTES ? pixels->size : 0;
    pthread_cond_broadcast(&unloaded);
    pthread_mutex_unlock(&lock);
    pixels->data = pixels->icc = NULL;
}

static bool is_no_image(const cli_file *head)
{
    return !reader_of(head) && (head->size == 0 || head->data[0] != 0xFF);
}

/* Returns false with a message. */
static bool unpack(job *next, odct_decoder *decoder, const cli_file *file, odct_error *error)
{
    pixels_reader *read = reader_of(file);
    odct_pixels *pixels = &next->pixels;
    *pixels = (odct_pixels)ODCT_PIXELS_INIT;
    next->precision = 8;
    backdrop behind = {.color = next->asked->background};
    if (!read)
        return cli_refuse(
            error, "not a PNG or PNM file%s",
            is_no_image(file) ? "" : "; to code a JPEG file anew, use transform or decode");
    if (!read(file, &behind, pixels, NULL, error))
        return false;
    if (pixels->width > MAX_JPEG_SIDE || pixels->height > MAX_JPEG_SIDE)
        return cli_refuse(error, "%" PRIu32 "x%" PRIu32 " is too large: a side may have %d pixels",
                          pixels->width, pixels->height, MAX_JPEG_SIDE);
    const uint64_t count = (uint64_t)pixels->width * pixels->height;
    const uint64_t limit = next->asked->settings.params.max_pixels;
    if (count > limit)
        return cli_refuse(
            error, "%" PRIu64 " pixels are more than the limit of %" PRIu64 " (--max-pixels)",
            count, limit);
    if (read == read_png && !carry_png_metadata(file, next, decoder, &behind, error))
        return false;
    uint8_t *data = allocate(pixels->size);
    pixels->data = data;
    if (!data)
        return cli_refuse(error, "out of host memory");
    return read(file, &behind, pixels, data, error);
}

void bitmap_load(job *next, odct_decoder *decoder)
{
    const task *asked = next->asked;
    cli_file file = {0};
    odct_error error;
    const bool is_read = cli_read_head(&next->input, asked->settings.params.max_file_size,
                                       is_no_image, &file, &error);
    /* What is neither gets the complaint that suits its name. */
    if (is_read && !reader_of(&file) && asked->sought & CLI_SEEK_JPEG &&
        !(is_no_image(&file) && cli_extension(next->input.path, CLI_SEEK_BITMAPS))) {
        next->is_bitmap = false;
        next->file = file;
        next->bytes = file.size;
        return;
    }
    if (!is_read || !unpack(next, decoder, &file, &error))
        job_fail(next, cli_format("%s", error.message));
    next->bytes = next->pixels.data ? next->pixels.size + next->pixels.icc_size : 0;
    free(file.data);
}
