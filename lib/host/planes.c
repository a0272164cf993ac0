/* Giving out the rows of a file's planes, as they are or as I420 or NV12. */
#include "host/planes.h"

#include "plan/video.h"
#include "util/error.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

typedef struct takers {
    const odct_output *first, *end;
    uint8_t *above; /* The last row of each component. */
} takers;

static void average_row(uint8_t *to, odct_video_plane plane, const uint8_t *upper,
                        const uint8_t *lower, uint32_t width)
{
    for (uint32_t x = 0; x < plane.width; x++) {
        const uint32_t a = x * plane.x_ratio, b = ODCT_MIN(a + plane.x_ratio, width) - 1;
        to[x * plane.count] = (uint8_t)((upper[a] + upper[b] + lower[a] + lower[b] + 2) / 4);
    }
}

static uint8_t *row_at(const odct_output *output, uint32_t plane, uint32_t y)
{
    const odct_surface to = odct_shape_surface(&output->plan.shape, plane, 0, output->place.pitch);
    return output->place.bytes + (to.origin + y * to.y_step);
}

static void take_samples(void *context, uint32_t c, uint32_t y, const uint8_t *samples)
{
    const takers *all = context;
    const odct_planes *planes = &all->first->plan.planes;
    const odct_sampling *from = &planes->sampling[c];
    uint8_t *above = all->above + (size_t)c * planes->width;
    for (const odct_output *output = all->first; output != all->end; output = output->next) {
        for (uint32_t i = 0; i < output->plan.shape.planes; i++) {
            const odct_video_plane plane = odct_plan_video_plane(&output->plan, i);
            if (c - plane.first >= plane.count)
                continue;
            uint8_t *to = row_at(output, i, y / plane.y_ratio) + (c - plane.first);
            const bool is_lower = y % plane.y_ratio;
            if (plane.x_ratio * plane.y_ratio * plane.count == 1)
                memcpy(to, samples, plane.width);
            else if (plane.y_ratio == 1 || is_lower || y + 1 == from->height)
                average_row(to, plane, is_lower ? above : samples, samples, from->width);
            else
                memcpy(above, samples, from->width);
        }
    }
}

static void fill_missing_chroma(const odct_output *output)
{
    const odct_plan *plan = &output->plan;
    for (uint32_t i = 0; i < plan->shape.planes; i++)
        if (odct_plan_video_plane(plan, i).first >= plan->planes.count)
            for (uint32_t y = 0; y < plan->shape.plane_height[i]; y++)
                memset(row_at(output, i, y), 128, plan->shape.plane_width[i]);
}

odct_status odct_decode_planes(const odct_header *header, const odct_output *first,
                               const odct_output *end, odct_pixel_request *request,
                               odct_error *error)
{
    const odct_planes *planes = &first->plan.planes;
    takers all = {first, end, malloc((size_t)planes->count * planes->width)};
    if (!all.above)
        return ODCT_NO_MEMORY(error);
    for (const odct_output *output = first; output != end; output = output->next)
        fill_missing_chroma(output);
    request->take_samples = take_samples;
    request->context = &all;
    request->keeps_subsampling = planes->keeps_subsampling;
    const odct_status status = odct_decode_pixels(header, request, error);
    free(all.above);
    return status;
}
