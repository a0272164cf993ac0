/* The pool of threads. Check's assertions work only on the main thread, so tasks just count. */
#include "util/pool.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"
#include "util/clock.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum { INDICES = 1000, LOOPS = 20 };

static const unsigned thread_counts[] = {1, 2, 7};

static odct_pool *new_pool(unsigned threads)
{
    odct_pool *pool = odct_pool_create(threads);
    ck_assert_ptr_nonnull(pool);
    return pool;
}

typedef struct tally {
    odct_pool *pool;
    size_t count, grain;
    atomic_uint visits[INDICES + 1];
    size_t wrong; /* Counts that were not right when the loop returned. */
    odct_task task;
} tally;

static void visit(void *argument, size_t index)
{
    ((tally *)argument)->visits[index]++;
}

static void run_loop(void *argument)
{
    tally *loop = argument;
    odct_pool_for(loop->pool, loop->count, loop->grain, visit, loop);
    for (size_t i = 0; i <= INDICES; i++)
        loop->wrong += loop->visits[i] != (i < loop->count);
}

/* More tasks than threads run loops at once, so a loop must not wait for a free thread. */
START_TEST(loops_inside_tasks_visit_each_index_once)
{
    odct_pool *pool = new_pool(thread_counts[_i]);
    tally *loops = filled_memory(LOOPS * sizeof *loops);
    rng random = {(uint64_t)_i};
    for (size_t i = 0; i < LOOPS; i++) {
        loops[i] = (tally){.pool = pool, .task = {.run = run_loop, .argument = &loops[i]}};
        loops[i].count = i < 2 ? i : rng_between(&random, 2, INDICES);
        loops[i].grain = rng_between(&random, 1, 40);
        odct_pool_post(pool, &loops[i].task, (odct_rank)(i % ODCT_RANKS));
    }
    odct_pool_destroy(pool);
    for (size_t i = 0; i < LOOPS; i++) {
        ck_assert_uint_eq(loops[i].wrong, 0);
        ck_assert_uint_eq(loops[i].visits[0], i > 0);
    }
    free(loops);
}
END_TEST

typedef struct entry {
    odct_task task;
    char name, *log;
    pthread_mutex_t *fence;
} entry;

static void sign_log(void *argument)
{
    const entry *mine = argument;
    pthread_mutex_lock(mine->fence);
    strncat(mine->log, &mine->name, 1);
    pthread_mutex_unlock(mine->fence);
}

/* The only thread is held in the first task until all are posted. Capitals are urgent. */
START_TEST(urgent_tasks_go_first_and_all_keep_their_order)
{
    static const char names[] = "AxByzC";
    odct_pool *pool = new_pool(1);
    pthread_mutex_t fence = PTHREAD_MUTEX_INITIALIZER;
    char log[sizeof names] = "";
    entry entries[sizeof names - 1];
    pthread_mutex_lock(&fence);
    for (size_t i = 0; i < ODCT_COUNT(entries); i++) {
        entries[i] = (entry){{.run = sign_log, .argument = &entries[i]}, names[i], log, &fence};
        odct_pool_post(pool, &entries[i].task,
                       names[i] < 'a' ? ODCT_RANK_STEERING : ODCT_RANK_WORK);
    }
    pthread_mutex_unlock(&fence);
    odct_pool_destroy(pool);
    ck_assert_str_eq(log, "ABCxyz");
}
END_TEST

typedef struct meeting {
    unsigned expected;
    atomic_uint arrived, met, open_to_signals;
} meeting;

/* Waits for all the others, but not for ever. */
static void meet(void *argument, size_t index)
{
    (void)index;
    meeting *all = argument;
    all->arrived++;
    for (int tries = 0; all->arrived < all->expected && tries < 60000; tries++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    all->met += all->arrived == all->expected;
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    all->open_to_signals += !sigismember(&blocked, SIGUSR1);
}

/* The first round starts the threads, and the second wakes them. */
START_TEST(all_threads_work_at_once_and_leave_signals_alone)
{
    odct_pool *pool = new_pool(thread_counts[_i]);
    for (int round = 0; round < 2; round++) {
        meeting all = {.expected = thread_counts[_i]};
        odct_pool_for(pool, all.expected, 1, meet, &all);
        ck_assert_uint_eq(all.met, all.expected);
        ck_assert_uint_le(all.open_to_signals, 1); /* This thread. */
    }
    odct_pool_destroy(pool);
}
END_TEST

/* Returns false after a minute. */
static bool await_count(const atomic_uint *count, unsigned wanted)
{
    for (int tries = 0; *count < wanted && tries < 60000; tries++)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return *count >= wanted;
}

typedef struct watched {
    odct_task task;
    odct_pool *pool;
    atomic_bool ready, is_given_up;
    atomic_uint questions, runs;
    unsigned repeats; /* Times that it posts itself again. */
    double ran_at;
} watched;

static bool ask(void *argument)
{
    watched *mine = argument;
    mine->questions++;
    return mine->ready;
}

static void note_run(void *argument)
{
    watched *mine = argument;
    const bool again = mine->runs < mine->repeats;
    mine->ran_at = odct_now();
    mine->runs++;
    if (again)
        odct_pool_watch(mine->pool, &mine->task, 0, ask);
}

static watched *prepare(watched *mine, odct_pool *pool)
{
    *mine = (watched){.task = {.run = note_run, .argument = mine}, .pool = pool};
    return mine;
}

/* There are more watches than threads. Odd rounds keep the pool awake. */
START_TEST(a_watch_holds_no_thread_and_runs_once_it_is_ready)
{
    odct_pool *pool = new_pool(thread_counts[_i / 2]);
    odct_pool_stay_awake(pool, _i % 2 * 0.01);
    static watched watches[10], plain;
    for (size_t i = 0; i < ODCT_COUNT(watches); i++)
        odct_pool_watch(pool, &prepare(&watches[i], pool)->task, 0, ask);
    odct_pool_post(pool, &prepare(&plain, pool)->task, ODCT_RANK_WORK);
    ck_assert(await_count(&plain.runs, 1));
    for (size_t i = ODCT_COUNT(watches); i-- > 0;) {
        ck_assert(await_count(&watches[i].questions, 3));
        ck_assert_uint_eq(watches[i].runs, 0);
        watches[i].ready = true;
        ck_assert(await_count(&watches[i].runs, 1));
    }
    odct_pool_destroy(pool);
    for (size_t i = 0; i < ODCT_COUNT(watches); i++)
        ck_assert_uint_eq(watches[i].runs, 1);
}
END_TEST

/* The thread that sleeps until the late one is due has to wake for the other. */
START_TEST(a_watch_keeps_its_delay_and_closing_does_not_wait_for_it)
{
    odct_pool *pool = new_pool(thread_counts[_i]);
    static watched late, soon;
    odct_pool_watch(pool, &prepare(&late, pool)->task, 1e6, NULL);
    for (int round = 0; round < 3; round++) {
        const double due = odct_now() + 0.005;
        odct_pool_watch(pool, &prepare(&soon, pool)->task, 0.005, NULL);
        ck_assert(await_count(&soon.runs, 1));
        ck_assert(soon.ran_at >= due);
    }
    odct_pool_destroy(pool);
    ck_assert_uint_eq(late.runs, 0);
}
END_TEST

START_TEST(a_watch_may_post_itself_again)
{
    odct_pool *pool = new_pool(thread_counts[_i]);
    static watched again;
    prepare(&again, pool)->repeats = 200;
    again.ready = true;
    odct_pool_watch(pool, &again.task, 0, ask);
    ck_assert(await_count(&again.runs, 201));
    odct_pool_destroy(pool);
    ck_assert(again.runs == 201 && again.questions == 201);
}
END_TEST

static void await_watch(void *argument)
{
    watched *mine = argument;
    mine->ready = true;
    while (!mine->runs && !mine->is_given_up)
        sched_yield();
}

/* The thread that has been keeping the time may be the one that takes the task. */
START_TEST(a_busy_thread_leaves_the_watches_to_another)
{
    odct_pool *pool = new_pool(2);
    static watched awaited;
    odct_pool_watch(pool, &prepare(&awaited, pool)->task, 0, ask);
    ck_assert(await_count(&awaited.questions, 1));
    odct_task waiter = {.run = await_watch, .argument = &awaited};
    odct_pool_post(pool, &waiter, ODCT_RANK_WORK);
    const bool has_run = await_count(&awaited.runs, 1);
    awaited.is_given_up = true;
    odct_pool_destroy(pool);
    ck_assert(has_run);
}
END_TEST

void add_pool_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_watch_holds_no_thread_and_runs_once_it_is_ready, 0,
                        2 * ODCT_COUNT(thread_counts));
    ADD_TEST_FOR_EACH(tests, a_watch_keeps_its_delay_and_closing_does_not_wait_for_it,
                      thread_counts);
    ADD_TEST_FOR_EACH(tests, a_watch_may_post_itself_again, thread_counts);
    tcase_add_test(tests, a_busy_thread_leaves_the_watches_to_another);
    ADD_TEST_FOR_EACH(tests, loops_inside_tasks_visit_each_index_once, thread_counts);
    tcase_add_test(tests, urgent_tasks_go_first_and_all_keep_their_order);
    ADD_TEST_FOR_EACH(tests, all_threads_work_at_once_and_leave_signals_alone, thread_counts);
}
