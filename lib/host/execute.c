/* The host executor. libjpeg-turbo does a plan's IDCT and colour conversion, but for convert.c. */
#include "host/execute.h"

#include "host/blocks.h"
#include "host/convert.h"
#include "host/idct.h"
#include "host/pipeline.h"
#include "host/planes.h"
#include "host/slabs.h"
#include "util/error.h"
#include "util/numbers.h"

enum { MAX_SHARING = 16 };

/* The pipelines that one decoding feeds. */
typedef struct sharing {
    odct_pipeline pipelines[MAX_SHARING];
    size_t count;
    uint32_t left, pixel_size; /* The first column and the pixel size of the rows that arrive. */
    uint8_t *converted;        /* Room for a row, if libjpeg-turbo cannot give a plan's format. */
} sharing;

static bool starts_alike(const odct_plan *a, const odct_plan *b)
{
    return odct_planes_are_alike(&a->planes, &b->planes) && a->planes.smooth == b->planes.smooth &&
           odct_libjpeg_format(a) == odct_libjpeg_format(b);
}

static bool libjpeg_does_it_all(const odct_output *output)
{
    const odct_plan *plan = &output->plan;
    const uintptr_t place = (uintptr_t)output->place.bytes | output->place.pitch;
    return place % plan->form.sample_size == 0 && !plan->operation_count && !plan->settings &&
           plan->shape.width == plan->planes.width && plan->shape.height == plan->planes.height &&
           odct_libjpeg_format(plan) == plan->shape.format;
}

static odct_status decode_in_place(const odct_host_job *job, const odct_output *output,
                                   odct_pixel_request *request, odct_error *error)
{
    request->pixels = output->place.bytes;
    request->pitch =
        (size_t)odct_shape_surface(&output->plan.shape, 0, 0, output->place.pitch).y_step;
    if (job->slabs > 1 && odct_decode_in_slabs(job->header, request, job->pool, job->slabs))
        return ODCT_OK;
    return odct_decode_pixels(job->header, request, error);
}

static void share_row(void *context, uint32_t y, const uint8_t *pixels)
{
    sharing *all = context;
    for (odct_pipeline *each = all->pipelines; each < all->pipelines + all->count; each++) {
        const odct_plan *plan = &each->output->plan;
        if (y - plan->region.top >= plan->region.height)
            continue;
        const uint8_t *row = pixels + (size_t)(plan->region.left - all->left) * all->pixel_size;
        odct_pipeline_take(
            each, odct_host_converts(plan) ? odct_host_convert(plan, row, all->converted) : row);
    }
}

static odct_status decode_in_bands(odct_host_job *job, const odct_output *first,
                                   const odct_output *end, odct_pixel_request request,
                                   odct_error *error)
{
    sharing all = {.pixel_size =
                       odct_format_channels(request.format) * first->plan.form.sample_size};
    bool ready = true, converts = false;
    request.window = first->plan.region;
    request.stops_early = true;
    for (const odct_output *each = first; ready && each != end; each = each->next) {
        request.window = odct_enclosing(request.window, each->plan.region);
        request.stops_early &= each->plan.stops_early;
        converts |= odct_host_converts(&each->plan);
        ready = odct_pipeline_open(&all.pipelines[all.count++], each);
    }
    if (ready && converts) /* NOLINTNEXTLINE(clang-analyzer-*): no region is empty. */
        ready = (all.converted = calloc(request.window.width, 4 * sizeof(uint16_t)));
    all.left = request.window.left;
    request.take_row = share_row;
    request.context = &all;
    odct_status status =
        ready ? odct_decode_pixels(job->header, &request, error) : ODCT_NO_MEMORY(error);
    job->consumed = ODCT_MAX(job->consumed, request.consumed);
    for (size_t i = 0; i < all.count; i++) {
        const odct_status encoded =
            status >= ODCT_OK ? odct_pipeline_finish(&all.pipelines[i], error) : ODCT_OK;
        status = encoded == ODCT_OK ? status : encoded;
        odct_pipeline_close(&all.pipelines[i]);
    }
    free(all.converted);
    return status;
}

static void interleave(uint8_t *row, const uint8_t *red, size_t plane_size, size_t width)
{
    for (size_t x = 0; x < width; x++) {
        row[3 * x] = red[x];
        row[3 * x + 1] = red[plane_size + x];
        row[3 * x + 2] = red[2 * plane_size + x];
    }
}

static odct_status run_on_picture(const odct_picture *picture, const odct_output *output,
                                  odct_error *error)
{
    const odct_rect region = output->plan.region;
    const odct_surface from = odct_picture_surface(picture, 0, region);
    const bool is_planar = picture->shape.planes > 1;
    uint8_t *interleaved = is_planar ? calloc(region.width, 3) : NULL;
    odct_pipeline pipeline;
    const bool ready = odct_pipeline_open(&pipeline, output) && (interleaved || !is_planar);
    for (uint32_t y = 0; ready && y < region.height; y++) {
        const uint8_t *row = picture->bytes + (from.origin + y * from.y_step);
        if (is_planar)
            interleave(interleaved, row, (size_t)from.channel_step, region.width);
        odct_pipeline_take(&pipeline, is_planar ? interleaved : row);
    }
    const odct_status status =
        ready ? odct_pipeline_finish(&pipeline, error) : ODCT_NO_MEMORY(error);
    odct_pipeline_close(&pipeline);
    free(interleaved);
    return status;
}

static odct_status run_on_file(odct_host_job *job, const odct_output *outputs, odct_error *error)
{
    odct_status status = ODCT_OK;
    for (const odct_output *first = outputs, *end; first && status >= ODCT_OK; first = end) {
        const odct_plan *plan = &first->plan;
        end = first->next;
        for (int n = 1; end && n < MAX_SHARING && starts_alike(&end->plan, plan); n++)
            end = end->next;
        odct_pixel_request request = {.format = odct_libjpeg_format(plan),
                                      .scale = plan->planes.scale,
                                      .smooth = plan->planes.smooth,
                                      .strict = job->strict};
        if (plan->start == ODCT_START_BLOCKS)
            status = odct_host_blocks(job, first, end, error);
        else if (plan->start == ODCT_START_PLANES)
            status = odct_decode_planes(job->header, first, end, &request, error);
        else if (end == first->next && !plan->stops_early && libjpeg_does_it_all(first))
            status = decode_in_place(job, first, &request, error);
        else
            status = decode_in_bands(job, first, end, request, error);
        job->consumed = ODCT_MAX(job->consumed, request.consumed);
    }
    return status;
}

/* libjpeg-turbo makes pixels only of a file, so the caller's blocks are put into one for those. */
static odct_status run_on_blocks(odct_host_job *job, const odct_output *outputs, odct_error *error)
{
    const odct_output *other = outputs;
    while (other && other->plan.start == ODCT_START_BLOCKS)
        other = other->next;
    if (!other)
        return odct_host_blocks(job, outputs, NULL, error);
    odct_file file = {0};
    odct_header header;
    odct_status status = odct_host_file_of_blocks(job, &file, error);
    if (status == ODCT_OK)
        status = odct_header_read((odct_bytes){file.bytes, file.size}, NULL, true, &header, error);
    if (status == ODCT_OK)
        status = run_on_file(&(odct_host_job){.header = &header, .strict = true}, outputs, error);
    free(file.bytes);
    return status;
}

odct_status odct_host_execute(odct_host_job *job, const odct_output *outputs, odct_error *error)
{
    const odct_picture *picture = job->picture;
    if (!picture)
        return run_on_file(job, outputs, error);
    if (picture->is_for_idct)
        return odct_host_idct(picture, outputs, error);
    if (picture->quantizers)
        return run_on_blocks(job, outputs, error);
    odct_status status = ODCT_OK;
    for (; outputs && status == ODCT_OK; outputs = outputs->next)
        status = run_on_picture(picture, outputs, error);
    return status;
}
