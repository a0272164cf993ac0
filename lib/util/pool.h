/* A pool of threads that runs tasks, and loops on behalf of tasks. Threads start as work arrives,
 * and a task that waits for something holds none. */
#ifndef ODCT_UTIL_POOL_H
#define ODCT_UTIL_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct odct_pool odct_pool;

/* The poster owns the task, and may reuse or free it once `run` has been entered. */
typedef struct odct_task {
    void (*run)(void *argument);
    void *argument;
    const void *owner; /* For odct_pool_hasten(), or NULL. */

    struct odct_task *next; /* Only the pool uses this and the fields below. */
    bool (*is_ready)(void *argument);
    double since, due;
} odct_task;

/* Tasks start by rank, the highest first, and within a rank in order. */
typedef enum odct_rank {
    ODCT_RANK_WORK,     /* Decoding. */
    ODCT_RANK_STEERING, /* Short tasks that keep the device and the other threads busy. */
    ODCT_RANK_URGENT,   /* Whatever an urgent batch waits for. */
    ODCT_RANKS
} odct_rank;

/* Starts a thread that blocks all signals, since they are the application's business. */
bool odct_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument);

/* A condition whose timed waits go by the clock of odct_now(). */
bool odct_alarm_init(pthread_cond_t *alarm);

/* Waits for a signal, but not beyond the time `due`, which may be infinity. */
void odct_alarm_wait(pthread_cond_t *alarm, pthread_mutex_t *lock, double due);

/* Returns NULL without memory or a first thread. */
odct_pool *odct_pool_create(unsigned threads);

/* Runs what has been posted, except for watches (see odct_pool_watch()), then ends the threads.
 * Accepts NULL, as the next does. */
void odct_pool_close(odct_pool *pool);

/* Closes the pool if it is open, and frees it. */
void odct_pool_destroy(odct_pool *pool);

/* For this long from now, a few idle threads poll instead of sleeping. Waking one can take 0.1 ms,
 * and a short batch would pay that at every step. */
void odct_pool_stay_awake(odct_pool *pool, double seconds);

void odct_pool_post(odct_pool *pool, odct_task *task, odct_rank rank);

/* Moves the owner's waiting tasks to the highest rank. */
void odct_pool_hasten(odct_pool *pool, const void *owner);

/* Posts a watch: a task that runs, before all others, once `delay` seconds have passed and
 * `is_ready`, unless that is NULL, has returned true for its argument. One thread asks for all
 * watches, ever less often as they age, and sleeps in between. */
void odct_pool_watch(odct_pool *pool, odct_task *task, double delay,
                     bool (*is_ready)(void *argument));

/* Calls `step` for each index below `count`, on this thread and on any that become free, and
 * returns when all have finished. Threads take up to `grain` indices at a time. */
void odct_pool_for(odct_pool *pool, size_t count, size_t grain,
                   void (*step)(void *argument, size_t index), void *argument);

#endif
