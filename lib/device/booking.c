/* All the device's work on one image: its scans, the planes of each scale, and each output's steps.
 */
#include "device/booking.h"

#include "device/blocks.h"
#include "device/encoding.h"
#include "device/forward.h"
#include "device/idct.h"
#include "device/operations.h"
#include "device/png.h"
#include "device/prediction.h"
#include "device/scans.h"
#include "jpeg/decode.h"
#include "util/numbers.h"
#include "util/prefetch.h"

/* The stage that makes the blocks of each source. */
static const odct_stage producers[ODCT_BLOCK_SOURCES] = {
    [ODCT_FROM_SEQUENTIAL] = ODCT_STAGE_EXPAND_SEQUENTIAL,
    [ODCT_FROM_PROGRESSIVE] = ODCT_STAGE_EXPAND_PROGRESSIVE,
    [ODCT_FROM_LIBJPEG] = ODCT_STAGE_IMPORT,
    [ODCT_FROM_CALLER] = ODCT_STAGE_IMPORT,
};

static bool has_scans(const odct_image *image)
{
    return image->block_source == ODCT_FROM_SEQUENTIAL ||
           image->block_source == ODCT_FROM_PROGRESSIVE;
}

size_t odct_image_order_limit(const odct_image *image)
{
    size_t count = has_scans(image) ? 2 * (size_t)image->script->count : 1;
    for (const odct_output *output = image->outputs; output; output = output->next)
        count += (output->plan.blocks ? 2 * output->plan.blocks->frame.components
                                      : output->plan.planes.count) +
                 odct_operations_order_count(&output->plan) +
                 (output->file ? odct_encoding_order_count(&output->plan) : 0);
    return count;
}

size_t odct_image_step_list_limit(const odct_image *image)
{
    size_t count = 0;
    for (const odct_output *output = image->outputs; output; output = output->next)
        count += 3 * odct_operations_order_count(&output->plan);
    return count;
}

struct _cl_mem *odct_image_external(const odct_image *image) /* NOLINT: OpenCL's name. */
{
    for (const odct_output *output = image->outputs; output; output = output->next)
        if (output->place.buffer)
            return output->place.buffer;
    return image->block_source == ODCT_FROM_PIXELS ? image->picture->buffer : NULL;
}

/* Pixels in a buffer are copied into the arena only if the kernels need another buffer. Blocks
 * always are. */
static bool is_read_in_place(const odct_image *image)
{
    return image->block_source == ODCT_FROM_PIXELS && image->picture->buffer &&
           image->picture->buffer == odct_image_external(image);
}

bool odct_image_add_weights(const odct_image *image, odct_weights *weights)
{
    for (const odct_output *output = image->outputs; output; output = output->next) {
        const odct_operation *each = odct_plan_operations(&output->plan);
        for (uint32_t i = 0; i < output->plan.operation_count; i++, each++) {
            if (each->type == &odct_resample_type &&
                !odct_weights_add(weights, odct_axis_weights_key(&each->resample.axis)))
                return false;
            if (each->type == &odct_srgb_type && each->srgb.icc &&
                !odct_weights_add(weights, odct_icc_weights_key(each->srgb.icc)))
                return false;
        }
    }
    return true;
}

odct_bytes odct_image_input(const odct_image *image)
{
    if (image->picture && !is_read_in_place(image))
        return (odct_bytes){
            image->picture->bytes,
            (size_t)odct_shape_extent(&image->picture->shape, image->picture->pitch)};
    if (!has_scans(image))
        return (odct_bytes){0};
    const odct_bytes first = image->script->scans[0].coded;
    const odct_bytes last = image->script->scans[image->script->count - 1].coded;
    return (odct_bytes){first.data, (size_t)(last.data - first.data) + last.size};
}

const odct_scan *odct_image_only_scan(const odct_image *image)
{
    return has_scans(image) && image->script->count == 1 ? image->script->scans : NULL;
}

void odct_image_prefetch(const odct_image *image)
{
    odct_prefetch(image->header, sizeof *image->header);
    odct_prefetch(image->script, sizeof *image->script);
    odct_prefetch(image->outputs, offsetof(odct_output, plan.usual[1]));
}

uint64_t odct_output_room(const odct_output *output)
{
    return ODCT_ROUND_UP(
        (uint64_t)(odct_kernels_encode(output) ? sizeof(odct_receipt) : output->plan.shape.size),
        ODCT_OUTPUT_ALIGNMENT);
}

static odct_target reserve_target(odct_booking *booking, const odct_output *output)
{
    if (!output->place.buffer)
        return (odct_target){odct_reserve(booking, ODCT_PART_OUTPUT, odct_output_room(output)), 0,
                             false};
    return (odct_target){output->place.offset, output->place.pitch, true};
}

/* Pixels that are to be encoded wait for that in the scratch memory, unless they are the caller's
 * own, unchanged. A search for a quality outlasts that memory and any buffer's turn. */
static void reserve_output(odct_booking *booking, const odct_output *output, const odct_input *from,
                           odct_launch_sizes launch_sizes)
{
    const odct_plan *plan = &output->plan;
    const odct_target target = reserve_target(booking, output);
    if (!odct_kernels_encode(output)) {
        odct_reserve_operations(booking, plan, from, target);
        return;
    }
    odct_surface pixels = from->pixels;
    if (plan->start != ODCT_START_PIXELS || plan->operation_count || odct_plan_searches(plan)) {
        const size_t pitch = ODCT_ROUND_UP(odct_shape_row_size(&plan->shape, 0), 16);
        const odct_offset origin =
            odct_reserve(booking, odct_plan_searches(plan) ? ODCT_PART_WORK : ODCT_PART_SCRATCH,
                         odct_shape_extent(&plan->shape, pitch));
        odct_reserve_operations(booking, plan, from, (odct_target){origin, pitch, false});
        pixels = odct_shape_surface(&plan->shape, 0, origin, pitch);
    }
    if (plan->png) {
        odct_reserve_png(booking, plan->png, pixels, (odct_offset)target.origin);
        return;
    }
    const odct_frame frame = odct_plan_frame(plan);
    const odct_quantized blocks = odct_reserve_encoding(booking, plan->settings, &frame, 0,
                                                        (odct_offset)target.origin, launch_sizes);
    odct_reserve_forward(booking, plan, &frame, pixels, blocks, launch_sizes.forward_group);
}

static void reserve_block_output(odct_booking *booking, const odct_image *image,
                                 const odct_output *output, const odct_plane_source *sources,
                                 odct_launch_sizes launch_sizes)
{
    const odct_plan *plan = &output->plan;
    const odct_target target = reserve_target(booking, output);
    odct_turned_blocks components[ODCT_MAX_COMPONENTS];
    odct_reserve_turned_blocks(booking, plan->blocks, sources, producers[image->block_source],
                               components);
    if (!output->file) {
        odct_reserve_export(booking, plan->blocks, components, target);
        return;
    }
    const odct_frame frame = odct_plan_frame(plan);
    const odct_quantized blocks =
        odct_reserve_encoding(booking, plan->settings, &frame, image->header->scans.size,
                              (odct_offset)target.origin, launch_sizes);
    odct_reserve_tokens(booking, plan->blocks, components, blocks);
}

static void reserve_picture(odct_booking *booking, const odct_image *image,
                            odct_launch_sizes launch_sizes, odct_offset input)
{
    const odct_picture *picture = image->picture;
    const bool in_place = is_read_in_place(image);
    for (const odct_output *output = image->outputs; output; output = output->next) {
        odct_input from = {.pixels = odct_picture_surface(
                               picture, in_place ? picture->offset : input, output->plan.region)};
        from.pixels.external = in_place;
        reserve_output(booking, output, &from, launch_sizes);
    }
}

/* libjpeg-turbo's blocks of a component, with those that fill up its MCUs. */
static odct_plane_source reserve_coefficients(odct_booking *booking, const odct_frame *frame,
                                              uint32_t c)
{
    const uint32_t wide = frame->mcus_wide * frame->component[c].h;
    const uint64_t blocks = (uint64_t)wide * frame->mcus_high * frame->component[c].v;
    return (odct_plane_source){odct_reserve(booking, ODCT_PART_UPLOAD, blocks * ODCT_BLOCK_SIZE),
                               wide};
}

/* Widens `planes` to serve the outputs that follow at the same scale, and returns the next other.
 */
static const odct_output *share_planes(const odct_output *output, odct_planes *planes)
{
    *planes = output->plan.planes;
    while ((output = output->next) && odct_planes_are_alike(&output->plan.planes, planes))
        odct_planes_join(planes, &output->plan.planes);
    return output;
}

static void reserve_outputs(odct_booking *booking, const odct_image *image,
                            const odct_plane_source *sources, odct_launch_sizes launch_sizes)
{
    for (const odct_output *output = image->outputs; output;) {
        if (output->plan.blocks) {
            reserve_block_output(booking, image, output, sources, launch_sizes);
            output = output->next;
            continue;
        }
        odct_planes planes;
        const odct_output *end = share_planes(output, &planes);
        odct_input from = {0};
        for (uint32_t c = 0; c < planes.count; c++)
            from.samples[c] =
                planes.is_lossless
                    ? odct_reserve_prediction(booking, image, c, sources[c])
                    : odct_reserve_component(booking, &planes, c, sources[c],
                                             producers[image->block_source], image->fuse);
        for (; output != end; output = output->next)
            reserve_output(booking, output, &from, launch_sizes);
    }
}

void odct_image_reserve(odct_booking *booking, const odct_image *image,
                        odct_launch_sizes launch_sizes, odct_offset input)
{
    if (image->block_source == ODCT_FROM_PIXELS) {
        reserve_picture(booking, image, launch_sizes, input);
        return;
    }
    odct_plane_source sources[ODCT_MAX_COMPONENTS] = {{0}};
    const odct_frame *frame = &image->header->frame;
    if (has_scans(image))
        odct_reserve_scans(booking, image, launch_sizes, input, sources);
    for (uint32_t c = 0; !has_scans(image) && c < frame->components; c++) {
        const odct_component *each = &frame->component[c];
        sources[c] = image->picture ? (odct_plane_source){input, each->blocks_wide}
                                    : reserve_coefficients(booking, frame, c);
        input += each->blocks_wide * each->blocks_high * ODCT_BLOCK_SIZE;
    }
    reserve_outputs(booking, image, sources, launch_sizes);
}

/* `factors` has 64 for each component, row by row. */
static void take_quantizers(odct_filling *filling, const uint16_t *factors)
{
    for (size_t c = 0; c < filling->image->header->frame.components; c++) {
        odct_transpose_factors(filling->quantizers[c], factors + 64 * c);
        filling->read_from[c] = NULL;
    }
}

/* The tiles of a container all point to the same tables, which are then read once. */
static void read_quantizers(odct_filling *filling)
{
    const uint8_t *const *tables = filling->image->script->quantizer;
    for (uint32_t c = 0; c < ODCT_MAX_COMPONENTS; c++) {
        if (tables[c] && tables[c] != filling->read_from[c]) {
            odct_quantizer_columns(tables[c], filling->quantizers[c]);
            filling->read_from[c] = tables[c];
        }
    }
}

/* The first order is the plane of component 0, whose coefficients the others follow. */
static odct_outcome fill_coefficients(const odct_booking *booking, odct_filling *filling)
{
    const odct_header *header = filling->image->header;
    odct_booking again = {.layout.part[ODCT_PART_UPLOAD] = booking->orders->plane.source};
    odct_block_request read = {.strict = true};
    for (uint32_t c = 0; c < header->frame.components; c++)
        read.blocks[c] =
            (int16_t *)(filling->staging + reserve_coefficients(&again, &header->frame, c).at);
    const odct_status status = odct_decode_blocks(header, &read, NULL);
    *filling->image->consumed = read.consumed;
    take_quantizers(filling, (const uint16_t *)read.quantizer);
    if (status != ODCT_OK)
        return status == ODCT_ERR_MEMORY ? ODCT_NO_HOST_MEMORY : ODCT_DAMAGED;
    return read.complete ? ODCT_DONE : ODCT_INCOMPLETE;
}

odct_outcome odct_image_fill(const odct_booking *booking, odct_filling *filling)
{
    const odct_image *image = filling->image;
    const odct_outcome outcome =
        image->block_source == ODCT_FROM_LIBJPEG ? fill_coefficients(booking, filling) : ODCT_DONE;
    if (has_scans(image))
        read_quantizers(filling);
    if (image->block_source == ODCT_FROM_CALLER)
        take_quantizers(filling, image->picture->quantizers);

    *(odct_flags *)(filling->staging + booking->flags) =
        (odct_flags){.irregular = outcome != ODCT_DONE};
    for (const odct_order *order = booking->orders; order < booking->orders + booking->count;
         order++) {
        odct_order_stage(order, filling->staging);
        if (order->fill)
            order->fill(order, filling);
    }
    return outcome;
}

odct_outcome odct_image_conclude(const odct_image *image, odct_flags flags)
{
    if (has_scans(image)) {
        const odct_script *script = image->script;
        const uint8_t *end = script->end ? script->end : script->scans->coded.data + flags.consumed;
        *image->consumed = (size_t)(end - image->header->file.data);
    }
    if (flags.unsettled)
        return ODCT_UNSETTLED;
    if (flags.irregular)
        return ODCT_IRREGULAR;
    return flags.out_of_range ? ODCT_OUT_OF_RANGE : ODCT_DONE;
}
