/* Delivering encoded files. Their sizes are known last, so the executors choose their first place.
 */
#include "sched/files.h"

#include "util/error.h"

#include <stdlib.h>
#include <string.h>

void odct_file_clear(odct_file *file)
{
    if (file->loan)
        odct_block_release(file->loan);
    else
        free(file->bytes);
    *file = (odct_file){0};
}

/* Leaves the place's `bytes` at the file. */
static odct_status deliver(odct_entry *entry, odct_error *error)
{
    odct_place *place = &entry->output.place;
    odct_file *file = &entry->file;
    entry->file_size = file->size;
    if (place->bytes && file->size > entry->capacity)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the output has room for %zu bytes, but the file needs %zu",
                         entry->capacity, file->size);
    if (!place->bytes && (!file->loan || !entry->job->allocates)) {
        place->bytes = file->bytes;
        entry->loan = file->loan;
        entry->allocated = file->loan ? NULL : file->bytes;
        *file = (odct_file){0};
        return ODCT_OK;
    }
    if (!place->bytes)
        place->bytes = entry->allocated = malloc(file->size);
    if (!place->bytes)
        return ODCT_NO_MEMORY(error);
    memcpy(place->bytes, file->bytes, file->size);
    return ODCT_OK;
}

void odct_job_deliver_files(odct_job *job)
{
    odct_error error;
    for (odct_entry *entry = job->entries; entry < job->entries + job->entry_count; entry++) {
        if (entry->file.bytes && odct_entry_status(entry) >= ODCT_OK)
            odct_verdict_set(&entry->verdict, deliver(entry, &error), &error);
        odct_file_clear(&entry->file);
        free(entry->carrying_settings);
    }
}
