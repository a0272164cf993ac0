/* A pool of threads that runs tasks, and loops on behalf of tasks. Threads start as work arrives.
 */
#ifndef ODCT_UTIL_POOL_H
#define ODCT_UTIL_POOL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct odct_pool odct_pool;

/* The poster owns the task, and may reuse or free it once `run` has been entered. */
typedef struct odct_task {
    void (*run)(void *argument);
    void *argument;
    struct odct_task *next;
} odct_task;

/* The processors that this process may use. */
unsigned odct_processor_count(void);

/* Returns NULL without memory or a first thread. */
odct_pool *odct_pool_create(unsigned threads);

/* Runs what has been posted, then ends the threads. Accepts NULL, as the next does. */
void odct_pool_close(odct_pool *pool);

/* Closes the pool if it is open, and frees it. */
void odct_pool_destroy(odct_pool *pool);

/* For this long from now, idle threads poll instead of sleeping. Waking one can take 0.1 ms, and a
 * short batch would pay that at every step. */
void odct_pool_stay_awake(odct_pool *pool, double seconds);

/* For a loop that polls: yields the processor and returns true, while the pool stays awake. */
bool odct_pool_poll(odct_pool *pool);

/* Tasks start in order, the urgent ones before all others. */
void odct_pool_post(odct_pool *pool, odct_task *task, bool urgent);

/* Calls `step` for each index below `count`, on this thread and on any that become free, and
 * returns when all have finished. Threads take up to `grain` indices at a time. */
void odct_pool_for(odct_pool *pool, size_t count, size_t grain,
                   void (*step)(void *argument, size_t index), void *argument);

#endif
