/* A pool of threads that runs tasks, and loops on behalf of tasks. */
#include "util/pool.h"

#include "util/clock.h"
#include "util/numbers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct task_list {
    odct_task *first, *last;
} task_list;

/* A call of odct_pool_for(), on its caller's stack. */
typedef struct loop {
    void (*step)(void *argument, size_t index);
    void *argument;
    size_t count, grain;
    atomic_size_t taken;
    atomic_uint helpers; /* Other threads inside it. */
    struct loop *next;
} loop;

struct odct_pool {
    _Atomic double awake_until;
    atomic_uint postings; /* Changes whenever there is new work. */

    pthread_mutex_t lock; /* Guards all below, and each loop's `next`. */
    pthread_cond_t work, helper_left;
    task_list urgent, ordinary;
    loop *loops; /* Oldest first. */
    unsigned limit, started;
    unsigned polling; /* Idle threads that will notice new work by themselves. */
    unsigned asleep;  /* Waiting threads for which no signal has been sent. */
    unsigned woken;   /* Signals that no thread has answered yet. */
    bool closing;
    pthread_t threads[];
};

unsigned odct_processor_count(void)
{
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    const long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

void odct_pool_stay_awake(odct_pool *pool, double seconds)
{
    pool->awake_until = odct_now() + seconds;
}

bool odct_pool_poll(odct_pool *pool)
{
    if (odct_now() >= pool->awake_until)
        return false;
    sched_yield();
    return true;
}

static void lock(odct_pool *pool)
{
    while (pthread_mutex_trylock(&pool->lock) != 0) {
        if (!odct_pool_poll(pool)) {
            pthread_mutex_lock(&pool->lock);
            return;
        }
    }
}

static void run_loop(loop *work)
{
    size_t first;
    while ((first = atomic_fetch_add(&work->taken, work->grain)) < work->count)
        for (size_t i = first; i < ODCT_MIN(first + work->grain, work->count); i++)
            work->step(work->argument, i);
}

static odct_task *pop(task_list *list)
{
    odct_task *task = list->first;
    if (task)
        list->first = task->next;
    return task;
}

static bool run_task(odct_pool *pool, task_list *list)
{
    const odct_task *task = pop(list);
    if (!task)
        return false;
    const odct_task copy = *task;
    pthread_mutex_unlock(&pool->lock);
    copy.run(copy.argument);
    lock(pool);
    return true;
}

static bool help_loop(odct_pool *pool)
{
    loop *work = pool->loops;
    while (work && atomic_load(&work->taken) >= work->count)
        work = work->next;
    if (!work)
        return false;
    work->helpers++;
    pthread_mutex_unlock(&pool->lock);
    run_loop(work);
    const bool was_last = --work->helpers == 0; /* The loop may be gone from here on. */
    lock(pool);
    if (was_last)
        pthread_cond_broadcast(&pool->helper_left);
    return true;
}

/* Returns false at once if the pool is not being kept awake. */
static bool poll_for_work(odct_pool *pool)
{
    if (odct_now() >= pool->awake_until)
        return false;
    const unsigned seen = pool->postings;
    pool->polling++;
    pthread_mutex_unlock(&pool->lock);
    while (pool->postings == seen && odct_pool_poll(pool))
        continue;
    lock(pool);
    if (pool->postings == seen) /* Otherwise the poster has counted us as busy. */
        pool->polling--;
    return true;
}

static void *serve(void *argument)
{
    odct_pool *pool = argument;
    lock(pool);
    for (;;) {
        if (run_task(pool, &pool->urgent) || help_loop(pool) || run_task(pool, &pool->ordinary))
            continue;
        if (pool->closing)
            break;
        if (poll_for_work(pool))
            continue;
        pool->asleep++;
        while (!pool->woken && !pool->closing)
            pthread_cond_wait(&pool->work, &pool->lock);
        if (pool->woken)
            pool->woken--;
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* Signals are the application's business, so our threads block them all. */
static bool start_thread(odct_pool *pool)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&pool->threads[pool->started], NULL, serve, pool) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pool->started += started;
    return started;
}

/* Puts up to `wanted` more threads to work and unlocks. If none can start, the work only waits
 * longer. */
static void wake_and_unlock(odct_pool *pool, size_t wanted)
{
    wanted -= ODCT_MIN(wanted, pool->polling);
    pool->polling = 0;
    pool->postings++;
    const unsigned sleepers = (unsigned)ODCT_MIN(wanted, pool->asleep);
    pool->asleep -= sleepers;
    pool->woken += sleepers;
    for (size_t i = sleepers; i < wanted && pool->started < pool->limit && !pool->closing; i++)
        if (!start_thread(pool))
            break;
    if (sleepers > 1)
        pthread_cond_broadcast(&pool->work);
    else if (sleepers)
        pthread_cond_signal(&pool->work);
    pthread_mutex_unlock(&pool->lock);
}

odct_pool *odct_pool_create(unsigned threads)
{
    odct_pool *pool = calloc(1, sizeof *pool + threads * sizeof(pthread_t));
    if (!pool)
        return NULL;
    pool->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    pool->work = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pool->helper_left = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    pool->limit = threads;
    if (!start_thread(pool)) {
        free(pool);
        return NULL;
    }
    return pool;
}

void odct_pool_close(odct_pool *pool)
{
    if (!pool || pool->closing)
        return;
    pool->awake_until = 0;
    lock(pool);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
}

void odct_pool_destroy(odct_pool *pool)
{
    odct_pool_close(pool);
    free(pool);
}

void odct_pool_post(odct_pool *pool, odct_task *task, bool urgent)
{
    task_list *list = urgent ? &pool->urgent : &pool->ordinary;
    lock(pool);
    task->next = NULL;
    *(list->first ? &list->last->next : &list->first) = task;
    list->last = task;
    wake_and_unlock(pool, 1);
}

/* The link that points to `work`; for NULL, the end of the list. */
static loop **find_link(odct_pool *pool, const loop *work)
{
    loop **link = &pool->loops;
    while (*link != work)
        link = &(*link)->next;
    return link;
}

void odct_pool_for(odct_pool *pool, size_t count, size_t grain,
                   void (*step)(void *argument, size_t index), void *argument)
{
    /* While the pool is kept awake, latency counts and threads cost little to call on. */
    if (odct_now() < pool->awake_until)
        grain = ODCT_DIV_UP(grain, 8);
    loop work = {.step = step, .argument = argument, .count = count, .grain = grain};
    if (count <= grain) {
        run_loop(&work);
        return;
    }
    lock(pool);
    *find_link(pool, NULL) = &work;
    wake_and_unlock(pool, (count - 1) / grain);

    run_loop(&work);

    while (work.helpers && odct_pool_poll(pool))
        continue;
    lock(pool);
    *find_link(pool, &work) = work.next;
    while (work.helpers)
        pthread_cond_wait(&pool->helper_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
