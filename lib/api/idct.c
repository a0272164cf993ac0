/* The exported calls for the IDCT alone. They submit the blocks as grey images that are one block
 * wide, whose planes therefore hold the values of one block after another. */
#include "api/accept.h"
#include "sched/batch.h"
#include "util/error.h"
#include "util/numbers.h"
#include "util/sized.h"

#include <stdlib.h>

enum { MAX_IMAGE_BLOCKS = ODCT_MAX_FILE_SIDE / 8 };

/* The image of `count` of the blocks, from number `first` on. */
static odct_accepted_picture cut_image(odct_picture blocks, size_t first, uint32_t count)
{
    odct_frame frame = {8, 8 * count, .precision = 8, .components = 1,
                        .component = {{.h = 1, .v = 1}}};
    odct_frame_measure(&frame);
    blocks.shape = odct_blocks_shape(&frame);
    blocks.orientation = 1;
    blocks.pitch = ODCT_BLOCK_SIZE;
    if (blocks.bytes)
        blocks.bytes += first * ODCT_BLOCK_SIZE;
    else
        blocks.offset = first * ODCT_BLOCK_SIZE;
    return (odct_accepted_picture){blocks, frame};
}

/* Submits the requests, each with one of the images as its source. Returns NULL without memory. */
static odct_batch *submit_images(odct_decoder *decoder, const odct_request *requests,
                                 const odct_accepted_picture *images, size_t count)
{
    odct_batch *batch = odct_batch_create(decoder, count, &(odct_batch_params){0});
    if (!batch)
        return NULL;
    odct_accept_requests(&batch->accepted, requests, count);
    for (size_t i = 0; i < count; i++)
        batch->accepted.sources[i].picture = &images[i];
    return odct_batch_begin(batch) ? batch : NULL;
}

/* Waits for a batch, and releases it. */
static odct_status finish(odct_batch *batch, odct_error *error)
{
    const odct_status status = odct_batch_wait(batch);
    odct_result result = ODCT_RESULT_INIT;
    for (size_t i = 0; result.status != status; i++)
        odct_batch_result(batch, i, &result);
    odct_batch_release(batch);
    return status == ODCT_OK ? status : ODCT_FAIL(error, status, "%s", result.message);
}

static odct_status run(odct_decoder *decoder, uint32_t size, odct_picture blocks, size_t count,
                       odct_place values, odct_error *error)
{
    const size_t each = (size_t)ODCT_CLAMP(decoder->params.max_pixels / 256, 1, MAX_IMAGE_BLOCKS);
    const size_t images = ODCT_DIV_UP(count, each);
    const size_t image_size = each * size * size * (blocks.gives_residuals ? 2 : 1);
    const odct_options options = {sizeof options, ODCT_FORMAT_YCBCR_PLANES, .scale_num = size,
                                  .scale_denom = 8};
    odct_request *requests = calloc(images, sizeof *requests);
    odct_accepted_picture *sources = requests ? calloc(images, sizeof *sources) : NULL;
    for (size_t i = 0; sources && i < images; i++) {
        requests[i] = (odct_request){.struct_size = sizeof *requests,
                                     .options = &options,
                                     .pixels = values.bytes ? values.bytes + i * image_size : NULL,
                                     .capacity = image_size,
                                     .buffer = values.buffer,
                                     .offset = i * image_size};
        sources[i] = cut_image(blocks, i * each, (uint32_t)ODCT_MIN(each, count - i * each));
    }
    odct_batch *batch = sources ? submit_images(decoder, requests, sources, images) : NULL;
    const odct_status status = batch ? finish(batch, error) : ODCT_NO_MEMORY(error);
    free(sources);
    free(requests);
    return status;
}

static odct_status transform(odct_decoder *decoder, const odct_idct_params *theirs,
                             odct_picture blocks, size_t count, odct_place values,
                             odct_error *error)
{
    odct_idct_params params;
    const odct_status status =
        odct_sized_read(&params, sizeof params, theirs, "odct_idct_params", error);
    if (status != ODCT_OK)
        return status;
    const bool has_memory = (blocks.bytes && values.bytes) || (blocks.buffer && values.buffer);
    if (!decoder || (count && !has_memory) || count > SIZE_MAX / 256)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give a decoder, blocks and room for the values");
    const uint32_t size = params.size ? params.size : 8;
    if (size > 16 || (params.residuals && size != 8))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "size %u: samples come in sizes 1 to 16, and residuals in size 8", size);
    uint16_t factors[64];
    for (int i = 0; i < 64; i++)
        factors[i] = params.quantizer ? params.quantizer[i] : 1;
    blocks.quantizers = factors;
    blocks.is_for_idct = true;
    blocks.gives_residuals = params.residuals;
    return count ? run(decoder, size, blocks, count, values, error) : ODCT_OK;
}

odct_status odct_idct(odct_decoder *decoder, const odct_idct_params *params, const int16_t *blocks,
                      size_t count, void *values, odct_error *error)
{
    return transform(decoder, params, (odct_picture){.bytes = (const uint8_t *)blocks}, count,
                     (odct_place){.bytes = values}, error);
}

odct_status odct_idct_cl(odct_decoder *decoder, const odct_idct_params *params, cl_mem blocks,
                         size_t count, cl_mem values, odct_error *error)
{
    return transform(decoder, params, (odct_picture){.buffer = blocks}, count,
                     (odct_place){.buffer = values}, error);
}
