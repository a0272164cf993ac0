/* Measuring what an image will take of a lane. */
#include "device/device_job.h"

#include "util/numbers.h"

#include <stdlib.h>

bool odct_device_job_is_copied(const odct_device_job *device_job)
{
    return device_job->input.data && !device_job->image.pinned;
}

bool odct_is_staged(const odct_output *output)
{
    return !output->place.buffer && !output->place.pinned;
}

static bool make_room(odct_device_job *device_job)
{
    const size_t orders = odct_image_order_limit(&device_job->image);
    const size_t lists = odct_image_step_list_limit(&device_job->image);
    device_job->orders = NULL;
    device_job->step_lists = device_job->usual_step_lists;
    if (orders <= ODCT_USUAL_ORDERS && lists <= ODCT_USUAL_STEP_LISTS)
        return true;
    const size_t own = orders > ODCT_USUAL_ORDERS ? orders : 0;
    const size_t lists_size = ODCT_ROUND_UP(lists * sizeof(odct_step_list), _Alignof(odct_order));
    uint8_t *room = malloc(lists_size + own * sizeof(odct_order));
    if (!room)
        return false;
    device_job->step_lists = (odct_step_list *)room;
    device_job->orders = own ? (odct_order *)(room + lists_size) : NULL;
    return true;
}

void odct_device_job_clear(odct_device_job *device_job)
{
    if (device_job->step_lists != device_job->usual_step_lists)
        free(device_job->step_lists);
}

bool odct_device_job_init(odct_device_job *device_job, const odct_image *image,
                          odct_launch_sizes launch_sizes)
{
    device_job->next = NULL;
    device_job->image = *image;
    device_job->launch_sizes = launch_sizes;
    device_job->input = odct_image_input(image);
    device_job->external = odct_image_external(image);
    device_job->staged = 0;
    if (!make_room(device_job))
        return false;
    odct_order usual[ODCT_USUAL_ORDERS];
    odct_booking booking = {.orders = device_job->orders ? device_job->orders : usual,
                            .step_lists = device_job->step_lists};
    odct_image_reserve(&booking, image, launch_sizes, 0);
    device_job->needs = booking.layout;
    device_job->step_list_count = booking.step_list_count;
    for (const odct_output *output = image->outputs; output; output = output->next)
        device_job->staged += odct_is_staged(output) ? odct_output_room(output) : 0;

    /* One alignment covers the flags and all rounding, and a second one that of the input. */
    const uint64_t files = device_job->needs.part[ODCT_PART_FILES];
    device_job->coded_size = device_job->input.size + files / 3;
    const uint64_t filled = device_job->needs.weights + odct_layout_filled(&device_job->needs) +
                            ODCT_ALIGNMENT + (files ? sizeof(odct_depot) : 0);
    const uint64_t input = device_job->input.size + ODCT_ALIGNMENT;
    device_job->footprint = (odct_footprint){
        .device = filled + input + (image->pinned ? ODCT_MAX_INPUT_GAP : 0) +
                  device_job->needs.part[ODCT_PART_WORK] +
                  device_job->needs.part[ODCT_PART_LOOKUPS] +
                  device_job->needs.part[ODCT_PART_OUTPUT] + files,
        .pinned = filled + (odct_device_job_is_copied(device_job) ? input : 0) + device_job->staged,
    };
    return true;
}

odct_footprint odct_device_job_footprint(const odct_device_job *device_job)
{
    return (odct_footprint){device_job->footprint.device +
                                device_job->needs.part[ODCT_PART_SCRATCH],
                            device_job->footprint.pinned};
}
