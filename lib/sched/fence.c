/* Checking the application's buffers, and marking the point in its queue after which they may be
 * used. */
#include "sched/fence.h"

/* The last buffer that was looked at, since most of a batch's requests name the same. */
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

static odct_status check_picture(known_buffer *known, odct_decoder *decoder,
                                 const odct_picture *picture, odct_error *error)
{
    const odct_access access = picture->quantizers ? ODCT_KERNELS_READ : ODCT_ALL_READ;
    if (look_at(known, decoder, picture->buffer, access) == ODCT_OK)
        return odct_picture_check_room(picture, known->size, error);
    *error = known->error;
    return known->status;
}

void odct_fence_set(odct_fence *fence, odct_decoder *decoder, odct_accepted *accepted)
{
    known_buffer source = {0}, output = {0};
    odct_error error;
    for (size_t i = 0, request = 0; i < accepted->source_count; i++) {
        const odct_accepted_picture *from = accepted->sources[i].picture;
        for (; request < odct_first_request(accepted, i + 1); request++) {
            odct_accepted_output *asked = &accepted->outputs[request];
            if (from && from->picture.buffer && !asked->has_failed)
                odct_refuse_output(accepted, asked,
                                   check_picture(&source, decoder, &from->picture, &error), &error);
            if (asked->place.buffer && !asked->has_failed) {
                look_at(&output, decoder, asked->place.buffer, ODCT_ALL_WRITE);
                odct_refuse_output(accepted, asked, output.status, &output.error);
                asked->capacity = output.size;
            }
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
