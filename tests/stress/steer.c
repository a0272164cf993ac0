/* Steering a batch at random, and checking what its callback is told. */
#include "steer.h"

#include <stdatomic.h>
#include <string.h>

#include "runner.h"

typedef struct helm {
    trial *run;
    odct_batch *_Atomic batch;
    size_t cancel_at; /* The call that cancels. */
    atomic_size_t calls;
} helm;

static void note(void *context, size_t index, const odct_result *result)
{
    helm *own = context;
    attempt *one = &own->run->attempts[index];
    REQUIRE(!one->result.struct_size, "image %zu was told of twice", index);
    one->result = *result;
    if (own->calls++ == own->cancel_at)
        odct_batch_cancel(own->batch);
}

static void check_attempt(trial *run, size_t i, odct_status excused)
{
    odct_result *told = &run->attempts[i].result, final = ODCT_RESULT_INIT;
    REQUIRE(odct_batch_result(run->batch, i, &final) == told->status && told->struct_size,
            "image %zu: the callback was told something else", i);
    if (told->status == ODCT_ERR_CANCELLED || (excused != ODCT_OK && told->status == excused)) {
        REQUIRE(!told->pixels && told->message[0], "image %zu: its failure is not clear", i);
        return;
    }
    if (excused == ODCT_ERR_MEMORY && strstr(told->message, "was lost"))
        return;
    const difference first = trial_check(run, i);
    REQUIRE(!first.found, "image %zu: %s", i, first.text);
}

size_t steer(trial *run, odct_decoder *decoder, uint64_t seed, odct_status excused)
{
    rng random = {seed};
    helm own = {.run = run, .cancel_at = rng_between(&random, 0, 2 * (uint32_t)run->count)};
    odct_batch_params params = ODCT_BATCH_PARAMS_INIT;
    params.finished = note;
    params.context = &own;
    params.priority = rng_one_in(&random, 2) ? ODCT_PRIORITY_URGENT : ODCT_PRIORITY_NORMAL;
    for (size_t i = 0; i < run->count; i++)
        run->attempts[i].result = (odct_result){0};
    const odct_status submitted =
        odct_submit_with(decoder, run->requests, run->count, &params, &run->batch, NULL);
    REQUIRE(submitted == ODCT_OK || submitted == excused, "the batch was refused");
    if (submitted != ODCT_OK)
        return 0;
    own.batch = run->batch;
    if (rng_one_in(&random, 3)) {
        odct_batch_wait_for(run->batch, rng_between(&random, 0, 4) * 100e-6);
        odct_batch_cancel(run->batch);
    }
    while (odct_batch_wait_for(run->batch, 1e-3) == ODCT_ERR_TIMEOUT)
        continue;

    trial_read_back(run);
    size_t cancelled = 0;
    for (size_t i = 0; i < run->count; i++) {
        check_attempt(run, i, excused);
        REQUIRE(trial_guards_hold(run, i), "bytes outside image %zu were overwritten", i);
        cancelled += run->attempts[i].result.status == ODCT_ERR_CANCELLED;
    }
    odct_batch_release(run->batch);
    run->batch = NULL;
    return cancelled;
}
