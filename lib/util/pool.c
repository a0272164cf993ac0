/* A pool of threads that runs tasks, and loops on behalf of tasks. */
#include "util/pool.h"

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
    unsigned helpers; /* Other threads inside it. */
    struct loop *next;
} loop;

struct odct_pool {
    pthread_mutex_t lock; /* Guards all below, and each loop's `helpers` and `next`. */
    pthread_cond_t work, helper_left;
    task_list urgent, ordinary;
    loop *loops; /* Oldest first. */
    unsigned limit, started;
    unsigned asleep; /* Waiting threads for which no signal has been sent. */
    unsigned woken;  /* Signals that no thread has answered yet. */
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
    pthread_mutex_lock(&pool->lock);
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
    pthread_mutex_lock(&pool->lock);
    if (--work->helpers == 0)
        pthread_cond_broadcast(&pool->helper_left);
    return true;
}

static void *serve(void *argument)
{
    odct_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        if (run_task(pool, &pool->urgent) || help_loop(pool) || run_task(pool, &pool->ordinary))
            continue;
        if (pool->closing)
            break;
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

void odct_pool_destroy(odct_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}

void odct_pool_post(odct_pool *pool, odct_task *task, bool urgent)
{
    task_list *list = urgent ? &pool->urgent : &pool->ordinary;
    pthread_mutex_lock(&pool->lock);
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
    loop work = {.step = step, .argument = argument, .count = count, .grain = grain};
    if (count <= grain) {
        run_loop(&work);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    *find_link(pool, NULL) = &work;
    wake_and_unlock(pool, (count - 1) / grain);

    run_loop(&work);

    pthread_mutex_lock(&pool->lock);
    *find_link(pool, &work) = work.next;
    while (work.helpers)
        pthread_cond_wait(&pool->helper_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
