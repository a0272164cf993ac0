/* Spreads a loop over threads, which take one index at a time. */
#include "parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tools/text.h"

typedef struct loop {
    void (*step)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
} loop;

static void *take_steps(void *argument)
{
    loop *shared = argument;
    for (size_t index = shared->next++; index < shared->count; index = shared->next++)
        shared->step(shared->context, index);
    return NULL;
}

void parallel_for(unsigned threads, size_t count, void (*step)(void *context, size_t index),
                  void *context)
{
    loop shared = {.step = step, .context = context, .count = count};
    pthread_t *others = cli_need(calloc(threads, sizeof *others));
    size_t started = 0;
    for (; started + 1 < threads && started + 1 < count; started++) {
        const int code = pthread_create(&others[started], NULL, take_steps, &shared);
        if (code != 0)
            cli_fail("cannot start a thread: %s", strerror(code));
    }
    take_steps(&shared);
    for (size_t i = 0; i < started; i++)
        pthread_join(others[i], NULL);
    free(others);
}
