/* The tickets that wait for a lane: the urgent ones first, and otherwise in order. */
#ifndef ODCT_DEVICE_QUEUE_H
#define ODCT_DEVICE_QUEUE_H

#include "device/ticket.h"

typedef struct odct_ticket_queue {
    odct_ticket *first, *last;
    odct_ticket *last_urgent; /* Or NULL. */
    uint64_t bytes;           /* Their `coded_size`. */
} odct_ticket_queue;

void odct_queue_add(odct_ticket_queue *queue, odct_ticket *ticket);

/* Takes out the tickets up to `last`, as a list that ends there. */
void odct_queue_cut(odct_ticket_queue *queue, odct_ticket *last);

/* Moves the owner's tickets to another queue. */
void odct_queue_withdraw(odct_ticket_queue *queue, const void *owner, odct_ticket_queue *to);

#endif
