/* Checking the application's buffers, and marking the point in its queue after which they may be
 * used. */
#include "sched/fence.h"

/* The last buffer that was looked at, since most of a batch's entries name the same. */
typedef struct known_buffer {
    odct_engine *engine;
    cl_mem buffer;
    odct_access access;
    size_t size;
    odct_status status;
    odct_error error;
} known_buffer;

static odct_status look_at(known_buffer *known, odct_decoder *decoder, cl_mem buffer,
                           odct_access access)
{
    if (buffer == known->buffer && access == known->access)
        return known->status;
    known->buffer = buffer;
    known->access = access;
    known->status = odct_decoder_start(decoder, &known->engine, &known->error);
    if (known->status == ODCT_OK)
        known->status = odct_buffer_size(odct_engine_context(known->engine), buffer, access,
                                         &known->size, &known->error);
    return known->status;
}

void odct_fence_set(odct_fence *fence, odct_decoder *decoder, odct_entry *entries, size_t count)
{
    known_buffer source = {0}, output = {0};
    odct_error error;
    for (odct_entry *entry = entries; entry < entries + count; entry++) {
        const odct_picture *picture = &entry->job->picture;
        if (picture->buffer && odct_entry_status(entry) >= ODCT_OK) {
            const odct_access access = picture->quantizers ? ODCT_KERNELS_READ : ODCT_ALL_READ;
            if (look_at(&source, decoder, picture->buffer, access) != ODCT_OK)
                odct_verdict_set(&entry->verdict, source.status, &source.error);
            else
                odct_verdict_set(&entry->verdict,
                                 odct_picture_check_room(picture, source.size, &error), &error);
        }
        if (entry->output.place.buffer && odct_entry_status(entry) >= ODCT_OK) {
            look_at(&output, decoder, entry->output.place.buffer, ODCT_ALL_WRITE);
            odct_verdict_set(&entry->verdict, output.status, &output.error);
            entry->capacity = output.size;
        }
    }
    const odct_engine *engine = source.engine ? source.engine : output.engine;
    fence->is_closed = engine != NULL;
    odct_commands_begin(&fence->commands, engine ? odct_engine_context(engine)->application : NULL);
    if (engine) {
        odct_commands_mark(&fence->commands);
        odct_commands_flush(&fence->commands);
    }
}
