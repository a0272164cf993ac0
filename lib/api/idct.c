/* The exported calls for the IDCT alone. */
#include "device/idct.h"
#include "sched/transform.h"
#include "util/error.h"
#include "util/sized.h"

static odct_status read_params(odct_plane *plane, const odct_idct_params *theirs, bool is_complete,
                               size_t count, odct_error *error)
{
    odct_idct_params params;
    const odct_status status =
        odct_sized_read(&params, sizeof params, theirs, "odct_idct_params", error);
    if (status != ODCT_OK)
        return status;
    if (!is_complete || count > SIZE_MAX / 256)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give a decoder, blocks and room for the values");
    const uint32_t size = params.size ? params.size : 8;
    if (size > 16 || (params.residuals && size != 8))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "size %u: samples come in sizes 1 to 16, and residuals in size 8", size);

    *plane = (odct_plane){.blocks_wide = 1, .source_count = 1, .size = size};
    plane->residuals = params.residuals != 0;
    plane->pitch = params.residuals ? 2 * size : size;
    for (int i = 0; i < 64; i++)
        plane->quantizer[i] = 1;
    if (params.quantizer)
        odct_set_quantizer(plane, params.quantizer);
    return ODCT_OK;
}

odct_status odct_idct(odct_decoder *decoder, const odct_idct_params *params, const int16_t *blocks,
                      size_t count, void *values, odct_error *error)
{
    odct_blocks from = {.terms = blocks};
    const odct_status status =
        read_params(&from.plane, params, decoder && (!count || (blocks && values)), count, error);
    if (status != ODCT_OK || !count)
        return status;
    return odct_transform(decoder, &from, count, (odct_place){.bytes = values}, error);
}

static odct_status check_room(const odct_context *context, cl_mem buffer, odct_access access,
                              size_t needed, odct_error *error)
{
    size_t size;
    const odct_status status = odct_buffer_size(context, buffer, access, &size, error);
    if (status == ODCT_OK && size < needed)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "a buffer has %zu bytes, but needs %zu", size,
                         needed);
    return status;
}

odct_status odct_idct_cl(odct_decoder *decoder, const odct_idct_params *params, cl_mem blocks,
                         size_t count, cl_mem values, odct_error *error)
{
    odct_blocks from = {.buffer = blocks};
    odct_engine *engine = NULL;
    odct_status status =
        read_params(&from.plane, params, decoder && (!count || (blocks && values)), count, error);
    if (status == ODCT_OK)
        status = odct_decoder_start(decoder, &engine, error);
    if (status != ODCT_OK || !count)
        return status;
    const odct_context *context = odct_engine_context(engine);
    status = check_room(context, blocks, ODCT_KERNELS_READ, count * ODCT_BLOCK_SIZE, error);
    if (status == ODCT_OK)
        status = check_room(context, values, ODCT_ALL_WRITE,
                            count * from.plane.pitch * from.plane.size, error);
    if (status != ODCT_OK)
        return status;
    odct_commands fence;
    odct_commands_begin(&fence, context->application);
    odct_commands_mark(&fence);
    status = odct_commands_finish(&fence, error);
    return status == ODCT_OK
               ? odct_transform(decoder, &from, count, (odct_place){.buffer = values}, error)
               : status;
}
