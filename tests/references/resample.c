/* The host executor's resampler, as the reference of the kernel: rows from a raster to a surface.
 */
#include "steps/element.h"
#include "tests/references/references.h"

typedef struct destination {
    uint8_t *arena;
    const odct_resampling *job;
    uint32_t width;
} destination;

static void store_row(odct_element *element, const uint8_t *row)
{
    const destination *to = element->state;
    const odct_resampling *job = to->job;
    for (uint32_t x = 0; x < to->width; x++)
        for (uint32_t c = 0; c < job->to.channels; c++)
            *sample_at(to->arena, job->to, x, element->taken, c) =
                c < job->channels ? row[x * job->from.pixel_size + c] : 0;
}

bool resample_reference(uint8_t *arena, const odct_resampling *job, const odct_operation *operation)
{
    /* A raster pads three channels to four. */
    odct_operation padded = *operation;
    padded.in.channels = padded.out.channels = (uint16_t)job->from.pixel_size;
    destination to = {arena, job, operation->out.width};
    odct_element elements[2] = {{.operation = &padded, .take = padded.type->take},
                                {.take = store_row, .state = &to}};
    elements->row = odct_element_allocate(elements, 1, odct_row_size(padded.out));
    const bool is_open = elements->row && padded.type->open(elements);
    for (uint32_t y = 0; is_open && y < job->from.height; y++)
        odct_element_take(elements, arena + job->from.origin + y * job->from.pitch);
    padded.type->close(elements);
    for (uint32_t i = 0; i < elements->allocation_count; i++)
        free(elements->allocations[i]);
    return is_open;
}
