/* The budget for libjpeg-turbo's whole-image buffers. A test holds a part of it itself, and the
 * decoder has one thread, so that the order of what follows does not depend on time. */
#include "sched/decoder.h"
#include "tests/suites.h"
#include "tests/support/results.h"

#include <sys/wait.h>
#include <unistd.h>

typedef struct scene {
    odct_decoder *decoder;
    odct_claim held;
    image_file large, small;
    odct_request request; /* For a corner of the large file. */
} scene;

static void open_scene(scene *all)
{
    static const atomic_bool never;
    static const odct_options corner = {
        .struct_size = sizeof corner, .crop_width = 8, .crop_height = 8};
    const image_spec spec = {.width = 3000,
                             .height = 3000,
                             .quality = 90,
                             .coding = CODING_PROGRESSIVE,
                             .content = CONTENT_FLAT};
    odct_decoder_params params = params_for(WAY_HOST);
    params.threads = 1;
    *all = (scene){.decoder = new_decoder(&params),
                   .held = {.bytes = 1, .is_cancelled = &never},
                   .large = make_jpeg(&spec),
                   .small = make_photo(16, 16)};
    all->request = request_for(all->large, &corner);
    all->decoder->host_memory.limit = ODCT_MIB;
    ck_assert(odct_host_memory_claim(&all->decoder->host_memory, &all->held));
}

static void close_scene(scene *all)
{
    ck_assert_uint_eq(all->decoder->host_memory.granted, 0);
    odct_decoder_destroy(all->decoder);
    free(all->large.data);
    free(all->small.data);
}

static void let_go(scene *all)
{
    odct_host_memory_release(&all->decoder->host_memory, &all->held);
}

static void expect_end(odct_batch *batch, odct_status status)
{
    odct_result result = ODCT_RESULT_INIT;
    ck_assert_int_eq(odct_batch_result(batch, 0, &result), status);
    odct_batch_release(batch);
}

/* Returns once a later, small image has overtaken it. */
static odct_batch *submit_to_wait(scene *all, const odct_request *request)
{
    odct_batch *batch = submit_all(all->decoder, request, 1);
    const odct_request small = request_for(all->small, NULL);
    expect_end(submit_all(all->decoder, &small, 1), ODCT_OK);
    ck_assert_int_eq(odct_batch_wait_for(batch, 0), ODCT_ERR_TIMEOUT);
    return batch;
}

START_TEST(large_images_wait_and_then_run_alone)
{
    scene all;
    open_scene(&all);
    odct_batch *first = submit_to_wait(&all, &all.request);
    odct_batch *second = submit_to_wait(&all, &all.request);
    let_go(&all);
    expect_end(first, ODCT_OK);
    expect_end(second, ODCT_OK);
    close_scene(&all);
}
END_TEST

START_TEST(optimised_encoding_counts_too)
{
    scene all;
    open_scene(&all);
    odct_encoding encoding = ODCT_ENCODING_INIT;
    encoding.optimize = 1;
    const odct_options enlarged = {
        .struct_size = sizeof enlarged, .resize = ODCT_RESIZE_EXACT, .width = 2500, .height = 2500};
    odct_request request = request_for(all.small, &enlarged);
    request.encoding = &encoding;
    odct_batch *batch = submit_to_wait(&all, &request);
    let_go(&all);
    expect_end(batch, ODCT_OK);
    close_scene(&all);
}
END_TEST

START_TEST(cancelling_ends_the_wait)
{
    scene all;
    open_scene(&all);
    odct_batch *kept = submit_to_wait(&all, &all.request);
    odct_batch *cancelled = submit_to_wait(&all, &all.request);
    odct_batch_cancel(cancelled);
    expect_end(cancelled, ODCT_ERR_CANCELLED);
    let_go(&all);
    expect_end(kept, ODCT_OK);
    close_scene(&all);
}
END_TEST

START_TEST(a_forked_child_does_not_wait_for_its_parent)
{
    scene all;
    open_scene(&all);
    const pid_t child = fork();
    if (child == 0) {
        odct_result result = ODCT_RESULT_INIT;
        _exit(odct_decode(all.decoder, &all.request, &result) != ODCT_OK);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    let_go(&all);
    close_scene(&all);
}
END_TEST

void add_host_memory_tests(TCase *tests)
{
    tcase_add_test(tests, large_images_wait_and_then_run_alone);
    tcase_add_test(tests, optimised_encoding_counts_too);
    tcase_add_test(tests, cancelling_ends_the_wait);
    tcase_add_test(tests, a_forked_child_does_not_wait_for_its_parent);
}
