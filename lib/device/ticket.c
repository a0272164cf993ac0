/* Measuring what an image will take of a lane. */
#include "device/ticket.h"

#include "util/numbers.h"

#include <stdlib.h>

bool odct_ticket_is_copied(const odct_ticket *ticket)
{
    return ticket->input.data && !ticket->image.pinned;
}

bool odct_is_staged(const odct_output *output)
{
    return !output->place.buffer && !output->place.pinned;
}

odct_ticket *odct_ticket_create(const odct_image *image, odct_gait gait)
{
    const size_t limit = odct_image_order_limit(image), own = limit > ODCT_USUAL_ORDERS ? limit : 0;
    const size_t head_size = ODCT_ROUND_UP(sizeof(odct_ticket) + odct_image_step_list_limit(image) *
                                                                     sizeof(odct_step_list),
                                           _Alignof(odct_order));
    odct_ticket *ticket = malloc(head_size + own * sizeof(odct_order));
    if (!ticket)
        return NULL;
    odct_order usual[ODCT_USUAL_ORDERS];
    *ticket = (odct_ticket){.image = *image,
                            .gait = gait,
                            .input = odct_image_input(image),
                            .orders = own ? (odct_order *)((uint8_t *)ticket + head_size) : NULL,
                            .external = odct_image_external(image)};
    odct_booking booking = {.orders = own ? ticket->orders : usual,
                            .step_lists = ticket->step_lists};
    odct_image_reserve(&booking, image, gait, 0);
    ticket->needs = booking.layout;
    ticket->step_list_count = booking.step_list_count;
    for (const odct_output *output = image->outputs; output; output = output->next)
        ticket->staged += odct_is_staged(output) ? odct_output_room(output) : 0;

    /* One alignment covers the flags and all rounding, and a second one that of the input. */
    const odct_layout start = odct_layout_start(&ticket->needs, 0);
    const uint64_t files = ticket->needs.part[ODCT_PART_FILES];
    ticket->coded_size = ticket->input.size + files / 3;
    const uint64_t filled = ticket->needs.weights + start.part[ODCT_PART_INPUT] + ODCT_ALIGNMENT +
                            (files ? sizeof(odct_depot) : 0);
    const uint64_t input = ticket->input.size + ODCT_ALIGNMENT;
    ticket->footprint = (odct_footprint){
        .device = filled + input + (image->pinned ? ODCT_MAX_INPUT_GAP : 0) +
                  ticket->needs.part[ODCT_PART_WORK] + ticket->needs.part[ODCT_PART_OUTPUT] + files,
        .pinned = filled + (odct_ticket_is_copied(ticket) ? input : 0) + ticket->staged,
    };
    return ticket;
}

odct_footprint odct_ticket_footprint(const odct_ticket *ticket)
{
    return (odct_footprint){ticket->footprint.device + ticket->needs.part[ODCT_PART_SCRATCH],
                            ticket->footprint.pinned};
}
