/* Copies encoded files into their bytes objects. One thread copies slower than a GPU encodes. */
#include "core.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_THREADS = 8, BYTES_WORTH_A_THREAD = 1 << 20 };

typedef struct copy_queue {
    const file_copy *copies;
    size_t count;
    atomic_size_t next;
} copy_queue;

static void *work(void *argument)
{
    copy_queue *queue = argument;
    for (size_t i; (i = queue->next++) < queue->count;)
        memcpy(queue->copies[i].to, queue->copies[i].from, queue->copies[i].size);
    return NULL;
}

void copy_files(const file_copy *copies, size_t count, size_t threads)
{
    size_t total = 0, started = 0;
    for (size_t i = 0; i < count; i++)
        total += copies[i].size;
    threads = Py_MIN(Py_MIN(threads, count), Py_MIN(total / BYTES_WORTH_A_THREAD, MOST_THREADS));

    copy_queue queue = {copies, count, 0};
    pthread_t helpers[MOST_THREADS];
    while (started + 1 < threads && pthread_create(&helpers[started], NULL, work, &queue) == 0)
        started++;
    work(&queue);
    while (started)
        pthread_join(helpers[--started], NULL);
}
