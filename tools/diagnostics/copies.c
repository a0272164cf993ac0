/* Private copies of a benchmark's files. */
#include "copies.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reference_encode.h"
#include "support.h"
#include "tools/text.h"

static char *make_folder(void)
{
    const char *parent = getenv("TMPDIR");
    char *folder = cli_format("%s/octodct-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder))
        cli_fail("cannot make %s: %s", folder, strerror(errno));
    return folder;
}

static void write_copy(copy_set *set, copy *one, const workload_file *file)
{
    one->path = cli_format("%s/%zu.jpg", set->folder, set->count);
    FILE *out = fopen(one->path, "wb");
    if (out && fwrite(file->data, 1, file->size, out) == file->size && fclose(out) == 0)
        return;
    char *message = cli_format("cannot write %s: %s", one->path, strerror(errno));
    set->count++;
    copies_destroy(set);
    cli_fail("%s", message);
}

static copy measure_copy(const workload_plan *plan, size_t index)
{
    const workload_file *file = &plan->files[index];
    odct_options unresized = plan->options;
    unresized.resize = ODCT_RESIZE_NONE;
    unresized.width = 0;
    unresized.height = 0;
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    need_ok(odct_probe(file->data, file->size, &unresized, &info, &error), &error);
    return (copy){.file = index, .width = info.shape.width, .height = info.shape.height};
}

static void *find_memory(odct_decoder *decoder, origin from, size_t size)
{
    void *memory;
    odct_error error;
    if (from == FROM_MEMORY)
        return cli_need(malloc(size));
    need_ok(odct_borrow(decoder, size, &memory, &error), &error);
    return memory;
}

static size_t buffer_room(const workload_file *file)
{
    return (file->image.shape.size + 255) / 256 * 256;
}

static cl_mem make_buffer(odct_decoder *decoder, const workload_plan *plan, size_t count)
{
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += buffer_room(&plan->files[i % plan->file_count]);
    if (size > need_device(decoder).max_buffer)
        cli_fail("the pixels of %zu images need %zu MiB, more than the device's largest buffer",
                 count, size >> 20);
    return need_buffer(need_queue(decoder), CL_MEM_READ_ONLY, size);
}

/* In the set's buffer, they go to `offset`. */
static void copy_pixels(odct_decoder *decoder, const copy_set *set, copy *one,
                        const reference_image *image, size_t offset)
{
    const size_t size = image->shape.size;
    one->pixels = reference_pixels(image);
    if (set->buffer)
        need_cl(clEnqueueWriteBuffer(need_queue(decoder), set->buffer, CL_TRUE, offset, size,
                                     image->pixels, 0, NULL, NULL),
                "clEnqueueWriteBuffer");
    else
        one->data = memcpy(cli_need(malloc(size)), image->pixels, size);
    one->pixels.data = one->data;
    one->pixels.buffer = set->buffer;
    one->pixels.offset = offset;
}

copy_set copies_create(odct_decoder *decoder, const workload_plan *plan, size_t count)
{
    copy_set set = {.copies = cli_need(calloc(count, sizeof(copy))),
                    .from = plan->from,
                    .folder = plan->from == FROM_FILES ? make_folder() : NULL};
    if (plan->from == FROM_DEVICE_PIXELS)
        set.buffer = make_buffer(decoder, plan, count);
    for (size_t offset = 0; set.count < count; set.count++) {
        copy *one = &set.copies[set.count];
        *one = measure_copy(plan, set.count % plan->file_count);
        const workload_file *file = &plan->files[one->file];
        if (set.folder)
            write_copy(&set, one, file);
        else if (file->image.pixels)
            copy_pixels(decoder, &set, one, &file->image, offset);
        else
            one->data = memcpy(find_memory(decoder, set.from, file->size), file->data, file->size);
        offset += buffer_room(file);
    }
    return set;
}

void copies_destroy(copy_set *set)
{
    for (copy *one = set->copies; one < set->copies + set->count; one++) {
        if (one->path)
            unlink(one->path);
        free(one->path);
        (set->from == FROM_BORROWED ? odct_give_back : free)(one->data);
    }
    if (set->folder)
        rmdir(set->folder);
    if (set->buffer)
        need_cl(clReleaseMemObject(set->buffer), "clReleaseMemObject");
    free(set->folder);
    free(set->copies);
}
