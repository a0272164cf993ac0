/* The tickets that wait for a lane. */
#include "device/queue.h"

void odct_queue_add(odct_ticket_queue *queue, odct_ticket *ticket)
{
    odct_ticket *before = ticket->is_urgent ? queue->last_urgent : queue->last;
    odct_ticket **link = before ? &before->next : &queue->first;
    ticket->next = *link;
    *link = ticket;
    if (ticket->is_urgent)
        queue->last_urgent = ticket;
    if (!ticket->next)
        queue->last = ticket;
    queue->bytes += ticket->coded_size;
}

void odct_queue_cut(odct_ticket_queue *queue, odct_ticket *last)
{
    for (; queue->first != last->next; queue->first = queue->first->next)
        queue->bytes -= queue->first->coded_size;
    last->next = NULL;
    if (!queue->first)
        queue->last = NULL;
    if (!queue->first || !queue->first->is_urgent)
        queue->last_urgent = NULL;
}

void odct_queue_withdraw(odct_ticket_queue *queue, const void *owner, odct_ticket_queue *to)
{
    odct_ticket *ticket = queue->first;
    *queue = (odct_ticket_queue){0};
    for (odct_ticket *next; ticket; ticket = next) {
        next = ticket->next;
        odct_queue_add(ticket->owner == owner ? to : queue, ticket);
    }
}
