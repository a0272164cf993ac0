/* The host executor. libjpeg-turbo does a plan's IDCT and colour step, but for convert.c. */
#include "host/execute.h"

#include "host/pipeline.h"
#include "host/planes.h"
#include "host/slabs.h"
#include "util/error.h"
#include "util/numbers.h"

enum { MAX_SHARING = 16 };

/* The pipelines that one decoding feeds. */
typedef struct audience {
    odct_pipeline pipelines[MAX_SHARING];
    size_t count;
    odct_file *files[MAX_SHARING];
    uint32_t left, pixel_size; /* Of the rows that arrive. */
} audience;

static odct_rect window_of(const odct_plan *plan)
{
    const odct_step *step = plan->steps;
    return (odct_rect){step->color.left, step->color.top, step->width, step->height};
}

static bool starts_alike(const odct_plan *a, const odct_plan *b)
{
    return odct_planes_are_alike(&a->planes, &b->planes) && a->planes.smooth == b->planes.smooth &&
           odct_pipeline_format(a) == odct_pipeline_format(b);
}

static bool libjpeg_does_it_all(const odct_output *output)
{
    const odct_plan *plan = &output->plan;
    const uintptr_t place = (uintptr_t)output->place.bytes | output->place.pitch;
    return place % odct_plan_sample_size(plan) == 0 && plan->step_count == 1 &&
           plan->shape.width == plan->planes.width && plan->shape.height == plan->planes.height &&
           odct_pipeline_format(plan) == plan->shape.format;
}

static odct_status decode_in_place(const odct_host_job *job, const odct_output *output,
                                   odct_pixel_request *request, odct_error *error)
{
    request->pixels = output->place.bytes;
    request->pitch = (size_t)odct_plan_surface(&output->plan, 0, 0, output->place.pitch).y_step;
    if (job->slabs > 1 && odct_decode_in_slabs(job->header, request, job->pool, job->slabs))
        return ODCT_OK;
    return odct_decode_pixels(job->header, request, error);
}

static void share_row(void *context, uint32_t y, const uint8_t *pixels)
{
    audience *all = context;
    for (odct_pipeline *each = all->pipelines; each < all->pipelines + all->count; each++) {
        const odct_rect window = window_of(each->plan);
        if (y - window.top < window.height)
            odct_pipeline_take(each, pixels + (size_t)(window.left - all->left) * all->pixel_size);
    }
}

static odct_status decode_in_bands(odct_host_job *job, const odct_output *first,
                                   const odct_output *end, odct_pixel_request request,
                                   odct_error *error)
{
    audience all = {.pixel_size =
                        odct_format_channels(request.format) * odct_plan_sample_size(&first->plan)};
    bool ready = true;
    request.window = window_of(&first->plan);
    request.stops_early = true;
    for (const odct_output *each = first; ready && each != end; each = each->next) {
        request.window = odct_enclosing(request.window, window_of(&each->plan));
        request.stops_early &= each->plan.stops_early;
        all.files[all.count] = each->file;
        ready = odct_pipeline_open(&all.pipelines[all.count++], &each->plan, each->place.bytes,
                                   each->place.pitch);
    }
    all.left = request.window.left;
    request.take_row = share_row;
    request.context = &all;
    odct_status status =
        ready ? odct_decode_pixels(job->header, &request, error) : ODCT_NO_MEMORY(error);
    job->consumed = ODCT_MAX(job->consumed, request.consumed);
    for (size_t i = 0; i < all.count; i++) {
        const odct_status encoded =
            status >= ODCT_OK ? odct_pipeline_finish(&all.pipelines[i], all.files[i], error)
                              : ODCT_OK;
        status = encoded == ODCT_OK ? status : encoded;
        odct_pipeline_close(&all.pipelines[i]);
    }
    return status;
}

odct_status odct_host_execute(odct_host_job *job, const odct_output *outputs, odct_error *error)
{
    odct_status status = ODCT_OK;
    for (const odct_output *first = outputs, *end; first && status >= ODCT_OK; first = end) {
        const odct_plan *plan = &first->plan;
        end = first->next;
        for (int n = 1; end && n < MAX_SHARING && starts_alike(&end->plan, plan); n++)
            end = end->next;
        odct_pixel_request request = {.format = odct_pipeline_format(plan),
                                      .scale = plan->planes.scale,
                                      .smooth = plan->planes.smooth,
                                      .strict = job->strict};
        if (plan->steps[0].kind == ODCT_STEP_PLANES)
            status = odct_decode_planes(job->header, first, end, &request, error);
        else if (end == first->next && !plan->stops_early && libjpeg_does_it_all(first))
            status = decode_in_place(job, first, &request, error);
        else
            status = decode_in_bands(job, first, end, request, error);
        job->consumed = ODCT_MAX(job->consumed, request.consumed);
    }
    return status;
}
