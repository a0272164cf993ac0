/* Private copies of a benchmark's files. */
#include "copies.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

copy_set copies_create(odct_decoder *decoder, const workload_plan *plan, size_t count)
{
    copy_set set = {.copies = cli_need(calloc(count, sizeof(copy))),
                    .from = plan->from,
                    .folder = plan->from == FROM_FILES ? make_folder() : NULL};
    for (; set.count < count; set.count++) {
        copy *one = &set.copies[set.count];
        *one = measure_copy(plan, set.count % plan->file_count);
        const workload_file *file = &plan->files[one->file];
        if (set.folder)
            write_copy(&set, one, file);
        else
            one->data = memcpy(find_memory(decoder, set.from, file->size), file->data, file->size);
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
    free(set->folder);
    free(set->copies);
}
