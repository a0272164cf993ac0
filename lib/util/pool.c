/* A pool of threads that runs tasks, and loops on behalf of tasks. */
#include "util/pool.h"

#include "util/clock.h"
#include "util/numbers.h"

#include <math.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* A watch is asked again after this share of its age, within these bounds, in seconds. */
#define WATCH_SHARE (1.0 / 16)
#define MIN_WATCH_PAUSE 50e-6
#define MAX_WATCH_PAUSE 10e-3
#define AWAKE_WATCH_PAUSE 4e-6

/* While the pool is kept awake, so many idle threads poll beside the timekeeper. */
enum { MAX_SPARE_POLLERS = 1 };

typedef struct task_list {
    odct_task *first, *last;
} task_list;

/* A call of odct_pool_for(), on its caller's stack. */
typedef struct loop {
    void (*step)(void *argument, size_t index);
    void *argument;
    size_t count, grain;
    atomic_size_t taken;
    atomic_uint helpers; /* The number of other threads that work on the loop. */
    struct loop *next;
} loop;

struct odct_pool {
    _Atomic double awake_until;
    _Atomic double next_due; /* When the first watch (see odct_pool_watch()) is due, or infinity. */
    atomic_bool has_timekeeper; /* An idle thread will wake at `next_due`. */
    atomic_uint postings;       /* Changes whenever there is new work. */

    pthread_mutex_t lock; /* Guards all below, and each loop's `next`. */
    pthread_cond_t work, helper_left, alarm;
    task_list waiting[ODCT_RANKS];
    odct_task *watches; /* In the order in which they are due. */
    loop *loops;        /* Oldest first. */
    unsigned limit, started;
    unsigned polling;       /* Idle threads that will notice new work by themselves. */
    unsigned asleep;        /* Waiting threads for which no signal has been sent. */
    unsigned woken;         /* Signals that no thread has answered yet. */
    unsigned unsent;        /* The signals in `woken` that will be sent on unlocking. */
    unsigned spare_pollers; /* The threads that poll and do not keep the time. */
    bool closing;
    pthread_t threads[];
};

void odct_pool_stay_awake(odct_pool *pool, double seconds)
{
    pool->awake_until = odct_now() + seconds;
}

/* For a loop that polls: yields the processor and returns true, while the pool stays awake. */
static bool poll_on(odct_pool *pool)
{
    if (odct_now() >= pool->awake_until)
        return false;
    sched_yield();
    return true;
}

static void lock(odct_pool *pool)
{
    while (pthread_mutex_trylock(&pool->lock) != 0) {
        if (!poll_on(pool)) {
            pthread_mutex_lock(&pool->lock);
            return;
        }
    }
}

bool odct_thread_start(pthread_t *thread, void *(*run)(void *argument), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static void *serve(void *argument);

/* Puts up to `wanted` more threads to work, the timekeeper last, by the next
 * unlock_and_signal(). If none can start, the work only waits longer. */
static void wake(odct_pool *pool, size_t wanted)
{
    wanted -= ODCT_MIN(wanted, pool->polling);
    pool->polling = 0;
    pool->postings++;
    const unsigned sleepers = (unsigned)ODCT_MIN(wanted, pool->asleep);
    pool->asleep -= sleepers;
    pool->woken += sleepers;
    wanted -= sleepers;
    for (; wanted && pool->started < pool->limit && !pool->closing; wanted--, pool->started++)
        if (!odct_thread_start(&pool->threads[pool->started], serve, pool))
            break;
    pool->unsent += sleepers;
    if (wanted && pool->has_timekeeper)
        pthread_cond_signal(&pool->alarm);
}

/* Waking a thread takes tens of microseconds in a virtual machine, too long to hold the lock. */
static void unlock_and_signal(odct_pool *pool)
{
    const unsigned signals = pool->unsent;
    const bool wakes_all = signals > 1 && !pool->asleep;
    pool->unsent = 0;
    pthread_mutex_unlock(&pool->lock);
    if (wakes_all)
        pthread_cond_broadcast(&pool->work);
    for (unsigned i = 0; !wakes_all && i < signals; i++)
        pthread_cond_signal(&pool->work);
}

/* For a thread that is about to work: leaves the watches to one that has nothing to do. */
static void unlock_to_work(odct_pool *pool)
{
    if (pool->watches && !pool->has_timekeeper && !pool->woken)
        wake(pool, 1);
    unlock_and_signal(pool);
}

static void add_watch(odct_pool *pool, odct_task *task)
{
    odct_task **link = &pool->watches;
    while (*link && (*link)->due <= task->due)
        link = &(*link)->next;
    task->next = *link;
    *link = task;
    pool->next_due = pool->watches->due;
    if (pool->watches == task && pool->has_timekeeper)
        pthread_cond_signal(&pool->alarm);
}

static void run_task(odct_pool *pool, const odct_task *task)
{
    const odct_task copy = *task;
    unlock_to_work(pool);
    copy.run(copy.argument);
    lock(pool);
}

static bool check_watch(odct_pool *pool)
{
    odct_task *task = pool->watches;
    if (!task || pool->closing || odct_now() < task->due)
        return false;
    pool->watches = task->next;
    pool->next_due = task->next ? task->next->due : (double)INFINITY;
    pthread_mutex_unlock(&pool->lock);
    const bool is_ready = !task->is_ready || task->is_ready(task->argument);
    lock(pool);
    if (is_ready) {
        run_task(pool, task);
        return true;
    }
    const double now = odct_now(), pause = (now - task->since) * WATCH_SHARE;
    task->due =
        now + (now < pool->awake_until ? AWAKE_WATCH_PAUSE
                                       : ODCT_CLAMP(pause, MIN_WATCH_PAUSE, MAX_WATCH_PAUSE));
    add_watch(pool, task);
    return true;
}

static bool run_next(odct_pool *pool, odct_rank rank)
{
    task_list *list = &pool->waiting[rank];
    const odct_task *task = list->first;
    if (!task)
        return false;
    list->first = task->next;
    run_task(pool, task);
    return true;
}

/* Returns false if there were no indices left. */
static bool take_steps(loop *work)
{
    const size_t first = atomic_fetch_add(&work->taken, work->grain);
    for (size_t i = first; i < ODCT_MIN(first + work->grain, work->count); i++)
        work->step(work->argument, i);
    return first < work->count;
}

static void run_loop(loop *work)
{
    while (take_steps(work))
        continue;
}

/* A helper leaves early for a watch that nobody else would see to. */
static bool help_loop(odct_pool *pool)
{
    loop *work = pool->loops;
    while (work && atomic_load(&work->taken) >= work->count)
        work = work->next;
    if (!work)
        return false;
    work->helpers++;
    unlock_to_work(pool);
    while (take_steps(work) && (pool->has_timekeeper || odct_now() < pool->next_due))
        continue;
    const bool was_last = --work->helpers == 0; /* The loop may be gone from here on. */
    lock(pool);
    if (was_last)
        pthread_cond_broadcast(&pool->helper_left);
    return true;
}

/* Returns false at once if the pool is not being kept awake, or enough threads poll. */
static bool poll_for_work(odct_pool *pool)
{
    if (odct_now() >= pool->awake_until ||
        (pool->has_timekeeper && pool->spare_pollers == MAX_SPARE_POLLERS))
        return false;
    const unsigned seen = pool->postings;
    const bool keeps_time = !atomic_exchange(&pool->has_timekeeper, true);
    pool->spare_pollers += !keeps_time;
    pool->polling++;
    pthread_mutex_unlock(&pool->lock);
    while (pool->postings == seen && !(keeps_time && odct_now() >= pool->next_due) && poll_on(pool))
        continue;
    lock(pool);
    if (keeps_time)
        pool->has_timekeeper = false;
    else
        pool->spare_pollers--;
    if (pool->postings == seen) /* Otherwise the poster has counted us as busy. */
        pool->polling--;
    return true;
}

static void keep_time(odct_pool *pool)
{
    pool->has_timekeeper = true;
    odct_alarm_wait(&pool->alarm, &pool->lock, pool->next_due);
    pool->has_timekeeper = false;
}

static void sleep_until_woken(odct_pool *pool)
{
    pool->asleep++;
    while (!pool->woken && !pool->closing)
        pthread_cond_wait(&pool->work, &pool->lock);
    if (pool->woken)
        pool->woken--;
}

static void *serve(void *argument)
{
    odct_pool *pool = argument;
    lock(pool);
    for (;;) {
        if (check_watch(pool) || run_next(pool, ODCT_RANK_URGENT) || help_loop(pool) ||
            run_next(pool, ODCT_RANK_STEERING) || run_next(pool, ODCT_RANK_WORK))
            continue;
        if (pool->closing)
            break;
        if (poll_for_work(pool))
            continue;
        if (pool->watches && !pool->has_timekeeper)
            keep_time(pool);
        else
            sleep_until_woken(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

bool odct_alarm_init(pthread_cond_t *alarm)
{
    pthread_condattr_t attributes;
    if (pthread_condattr_init(&attributes) != 0)
        return false;
    const bool made = pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC) == 0 &&
                      pthread_cond_init(alarm, &attributes) == 0;
    pthread_condattr_destroy(&attributes);
    return made;
}

void odct_alarm_wait(pthread_cond_t *alarm, pthread_mutex_t *lock, double due)
{
    if (due < INT32_MAX)
        pthread_cond_timedwait(alarm, lock,
                               &(struct timespec){(time_t)due, (long)((due - floor(due)) * 1e9)});
    else
        pthread_cond_wait(alarm, lock);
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
    pool->next_due = INFINITY;
    pool->started = 1;
    if (!odct_alarm_init(&pool->alarm) || !odct_thread_start(pool->threads, serve, pool)) {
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
    pthread_cond_signal(&pool->alarm);
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->started; i++)
        pthread_join(pool->threads[i], NULL);
}

void odct_pool_destroy(odct_pool *pool)
{
    odct_pool_close(pool);
    free(pool);
}

static void append(task_list *list, odct_task *task)
{
    task->next = NULL;
    *(list->first ? &list->last->next : &list->first) = task;
    list->last = task;
}

void odct_pool_post(odct_pool *pool, odct_task *task, odct_rank rank)
{
    lock(pool);
    append(&pool->waiting[rank], task);
    wake(pool, 1);
    unlock_and_signal(pool);
}

void odct_pool_hasten(odct_pool *pool, const void *owner)
{
    task_list sorted[ODCT_RANKS] = {{0}};
    lock(pool);
    for (odct_rank rank = 0; rank < ODCT_RANKS; rank++) {
        for (odct_task *task = pool->waiting[rank].first, *next; task; task = next) {
            next = task->next;
            append(&sorted[task->owner == owner ? ODCT_RANK_URGENT : rank], task);
        }
    }
    memcpy(pool->waiting, sorted, sizeof sorted);
    pthread_mutex_unlock(&pool->lock);
}

void odct_pool_watch(odct_pool *pool, odct_task *task, double delay,
                     bool (*is_ready)(void *argument))
{
    task->is_ready = is_ready;
    task->since = odct_now();
    task->due = task->since + delay;
    lock(pool);
    add_watch(pool, task);
    unlock_to_work(pool);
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
    /* Threads that poll cost nothing to call on, so they join even a loop that wakes no other. */
    const size_t worth_waking = count ? (count - 1) / grain : 0;
    if (odct_now() < pool->awake_until)
        grain = ODCT_DIV_UP(grain, 8);
    loop work = {.step = step, .argument = argument, .count = count, .grain = grain};
    if (count <= grain) {
        run_loop(&work);
        return;
    }
    lock(pool);
    *find_link(pool, NULL) = &work;
    wake(pool, worth_waking);
    unlock_and_signal(pool);

    run_loop(&work);

    while (work.helpers && poll_on(pool))
        continue;
    lock(pool);
    *find_link(pool, &work) = work.next;
    while (work.helpers)
        pthread_cond_wait(&pool->helper_left, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}
