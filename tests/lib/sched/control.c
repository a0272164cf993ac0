/* Callbacks, timed waits, priority and cancelling. A decoder's only thread is held in a callback,
 * so that the order of what follows does not depend on time. */
#include "tests/suites.h"
#include "tests/support/results.h"

#include <math.h>
#include <semaphore.h>

enum { MANY = 200 };

typedef struct scene {
    odct_decoder *decoder;
    trial photo;
    odct_request requests[MANY];
    sem_t held, released;
    size_t calls;
} scene;

typedef struct listener {
    scene *in;
    bool holds; /* The thread, in its first call. */
    size_t count, last_call;
    unsigned calls[MANY];
    odct_status statuses[MANY];
} listener;

static void note(void *context, size_t index, const odct_result *result)
{
    listener *own = context;
    own->calls[index]++;
    own->statuses[index] = result->status;
    if (result->status == ODCT_OK &&
        reference_compare(&own->in->photo.expected, result, result->pixels, 0).found)
        own->statuses[index] = ODCT_ERR_CORRUPT;
    own->last_call = own->in->calls++;
    if (own->count++ == 0 && own->holds) {
        sem_post(&own->in->held);
        sem_wait(&own->in->released);
    }
}

static odct_batch *start(listener *own, size_t count, odct_priority priority)
{
    odct_batch_params params = ODCT_BATCH_PARAMS_INIT;
    params.finished = note;
    params.context = own;
    params.priority = priority;
    odct_batch *batch;
    odct_error error;
    EXPECT_OK(
        odct_submit_with(own->in->decoder, own->in->requests, count, &params, &batch, &error));
    if (own->holds)
        sem_wait(&own->in->held);
    return batch;
}

/* The working set is so small that the lanes hold only a few of the images. */
static void open_scene(scene *all, int variant)
{
    odct_decoder_params params = params_for(variant % 2 ? WAY_FUSED : WAY_HOST);
    params.threads = 1;
    params.device_memory = params.pinned_memory = 1 << 20;
    *all = (scene){.decoder = new_decoder(&params), .photo = photo_trial(1, 96, 96, NULL)};
    static path name;
    name = store_file("photo.jpg", all->photo.file, 0);
    for (size_t i = 0; i < MANY; i++)
        all->requests[i] =
            variant / 2 ? request_for_path(name.text) : request_for(all->photo.file, NULL);
    ck_assert(sem_init(&all->held, 0, 0) == 0 && sem_init(&all->released, 0, 0) == 0);
}

static void close_scene(scene *all)
{
    odct_decoder_destroy(all->decoder);
    free_trials(&all->photo, 1);
}

/* Returns how many were cancelled. The others must be right. */
static size_t finish(odct_batch *batch, const listener *own, size_t count)
{
    size_t cancelled = 0;
    const odct_status worst = odct_batch_wait_for(batch, 1e30);
    for (size_t i = 0; i < count; i++) {
        odct_result result = ODCT_RESULT_INIT;
        ck_assert_uint_eq(own->calls[i], 1);
        ck_assert_int_eq(odct_batch_result(batch, i, &result), own->statuses[i]);
        ck_assert(result.status == ODCT_OK ||
                  (result.status == ODCT_ERR_CANCELLED && !result.pixels));
        cancelled += result.status == ODCT_ERR_CANCELLED;
    }
    ck_assert_int_eq(worst, cancelled ? ODCT_ERR_CANCELLED : ODCT_OK);
    odct_batch_cancel(batch);
    ck_assert_int_eq(odct_batch_wait_for(batch, 0), worst);
    odct_batch_release(batch);
    return cancelled;
}

START_TEST(an_urgent_batch_overtakes)
{
    scene all;
    open_scene(&all, _i);
    listener slow = {.in = &all, .holds = true}, urgent = {.in = &all};
    odct_batch *first = start(&slow, MANY, ODCT_PRIORITY_NORMAL);
    odct_batch *second = start(&urgent, 3, ODCT_PRIORITY_URGENT);
    ck_assert_int_eq(odct_batch_wait_for(second, 0), ODCT_ERR_TIMEOUT);
    ck_assert_int_eq(odct_batch_wait_for(first, 0.002), ODCT_ERR_TIMEOUT);
    ck_assert_int_eq(odct_batch_wait_for(first, NAN), ODCT_ERR_ARGUMENT);
    sem_post(&all.released);
    ck_assert_uint_eq(finish(first, &slow, MANY) + finish(second, &urgent, 3), 0);
    ck_assert_uint_le(urgent.last_call, _i % 2 ? MANY / 2 : 3);
    close_scene(&all);
}
END_TEST

START_TEST(cancelling_ends_what_has_not_started)
{
    scene all;
    open_scene(&all, _i);
    listener running = {.in = &all, .holds = true}, unseen = {.in = &all}, kept = {.in = &all};
    odct_batch *batches[3];
    batches[0] = start(&running, MANY, ODCT_PRIORITY_NORMAL);
    batches[1] = start(&kept, 20, ODCT_PRIORITY_NORMAL);
    batches[2] = start(&unseen, MANY, ODCT_PRIORITY_NORMAL);
    for (int twice = 0; twice < 2; twice++) {
        odct_batch_cancel(batches[0]);
        odct_batch_cancel(batches[2]);
    }
    sem_post(&all.released);
    const size_t cancelled = finish(batches[0], &running, MANY);
    ck_assert(cancelled < MANY && cancelled >= (_i % 2 ? MANY / 2 : MANY - 1));
    ck_assert_uint_eq(finish(batches[1], &kept, 20), 0);
    ck_assert_uint_eq(finish(batches[2], &unseen, MANY), MANY);
    close_scene(&all);
}
END_TEST

/* Its jobs are in the queue behind the other batch's, but do not wait for those. */
START_TEST(a_cancelled_batch_leaves_the_queue)
{
    scene all;
    open_scene(&all, _i);
    listener blocker = {.in = &all, .holds = true}, ahead = blocker, behind = {.in = &all};
    odct_batch *batches[3];
    batches[0] = start(&blocker, 1, ODCT_PRIORITY_NORMAL);
    ahead.holds = false;
    batches[1] = start(&ahead, MANY, ODCT_PRIORITY_NORMAL);
    batches[2] = start(&behind, MANY, ODCT_PRIORITY_NORMAL);
    ahead.holds = true;
    sem_post(&all.released);
    sem_wait(&all.held);
    odct_batch_cancel(batches[2]);
    sem_post(&all.released);
    ck_assert_uint_eq(finish(batches[0], &blocker, 1) + finish(batches[1], &ahead, MANY), 0);
    ck_assert_uint_eq(finish(batches[2], &behind, MANY), MANY);
    ck_assert_uint_lt(behind.last_call, ahead.last_call);
    close_scene(&all);
}
END_TEST

START_TEST(versions_agree_and_bad_params_are_refused)
{
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", ODCT_VERSION / 10000, ODCT_VERSION / 100 % 100,
             ODCT_VERSION % 100);
    ck_assert_str_eq(version, odct_version());
    odct_batch_params params = ODCT_BATCH_PARAMS_INIT;
    params.priority = (odct_priority)2;
    odct_batch *batch;
    odct_error error;
    ck_assert_int_eq(odct_submit_with(shared_decoder(WAY_HOST), NULL, 0, &params, &batch, &error),
                     ODCT_ERR_ARGUMENT);
    EXPECT_TEXT(error.message, "priority");
    odct_batch_cancel(batch);
}
END_TEST

void add_control_tests(TCase *tests)
{
    tcase_add_loop_test(tests, an_urgent_batch_overtakes, 0, 4);
    tcase_add_loop_test(tests, cancelling_ends_what_has_not_started, 0, 4);
    tcase_add_loop_test(tests, a_cancelled_batch_leaves_the_queue, 0, 2);
    tcase_add_test(tests, versions_agree_and_bad_params_are_refused);
}
