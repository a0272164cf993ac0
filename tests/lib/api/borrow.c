/* Input memory that a decoder lends. */
#include "tests/suites.h"
#include "tests/support/results.h"

static uint8_t *borrow(odct_decoder *decoder, size_t size)
{
    void *memory;
    odct_error error;
    EXPECT_OK(odct_borrow(decoder, size, &memory, &error));
    ck_assert_uint_eq((uintptr_t)memory % 64, 0);
    return memset(memory, FILL, size);
}

static odct_request request_at(uint8_t *place, image_file file)
{
    return request_for((image_file){memcpy(place, file.data, file.size), file.size}, NULL);
}

/* Files touch one another or lie far apart, in two loans and in ordinary memory. Requests repeat
 * them in any order, and some take the following files for a trailer. */
START_TEST(inputs_may_lie_in_any_way)
{
    enum { FILES = 24, REQUESTS = 100, FAR = 70000 };
    const way how = (way)_i;
    odct_decoder *decoder = shared_decoder(how);
    rng random = {(uint64_t)_i};
    const size_t room = 5 * ODCT_MIB; /* Enough for a block of its own. */
    uint8_t *areas[] = {borrow(decoder, room), borrow(decoder, room), filled_memory(room)};
    size_t used[ODCT_COUNT(areas)] = {0};
    trial photos[FILES];
    odct_request placed[FILES], requests[REQUESTS];
    for (uint32_t i = 0; i < FILES; i++) {
        image_spec spec = random_spec(i, 90);
        spec.coding = i % 4 ? CODING_BASELINE : CODING_PROGRESSIVE;
        photos[i] = make_trial(&spec, NULL);
        const size_t area = i % ODCT_COUNT(areas);
        used[area] += rng_one_in(&random, 4) ? FAR : rng_between(&random, 0, 1);
        placed[i] = request_at(areas[area] + used[area], photos[i].file);
        used[area] += photos[i].file.size;
    }
    uint32_t drawn[REQUESTS];
    for (size_t i = 0; i < REQUESTS; i++) {
        drawn[i] = rng_between(&random, 0, FILES - 1);
        requests[i] = placed[drawn[i]];
        requests[i].size += rng_one_in(&random, 3) ? rng_between(&random, 1, FAR) : 0;
    }

    odct_batch *batch = submit_all(decoder, requests, REQUESTS);
    for (size_t i = 0; i < REQUESTS; i++)
        expect_image(batch, i, &photos[drawn[i]].expected, NULL, route_of(how));
    odct_batch_release(batch);
    odct_give_back(areas[0]);
    odct_give_back(areas[1]);
    free(areas[2]);
    free_trials(photos, FILES);
}
END_TEST

/* Decodes many times the one file into small images, on a new decoder. */
static odct_profile profile_of_repeats(const trial *photo, size_t count, bool is_borrowed)
{
    const odct_decoder_params params = params_for(WAY_FUSED);
    odct_decoder *decoder = new_decoder(&params);
    uint8_t *memory = borrow(decoder, photo->file.size);
    odct_request *requests = filled_memory(count * sizeof *requests);
    for (size_t i = 0; i < count; i++) {
        requests[i] =
            is_borrowed ? request_at(memory, photo->file) : request_for(photo->file, NULL);
        requests[i].options = &photo->options;
    }
    odct_batch *batch = submit_all(decoder, requests, count);
    for (size_t i = 0; i < count; i++)
        expect_image(batch, i, &photo->expected, NULL, ODCT_ROUTE_DEVICE);
    odct_batch_release(batch);
    const odct_profile profile = odct_decoder_take_profile(decoder);
    odct_give_back(memory);
    odct_decoder_destroy(decoder);
    free(requests);
    return profile;
}

/* Copies would each be uploaded. The memory itself goes once for all requests of a chunk. */
START_TEST(it_is_uploaded_without_a_copy)
{
    enum { COUNT = 16 };
    image_spec spec = photo_spec(1, 256, 256);
    spec.content = CONTENT_NOISE;
    trial photo = make_trial(&spec, NULL);
    const size_t size = photo.file.size;
    const odct_profile copied = profile_of_repeats(&photo, COUNT, false);
    const odct_profile direct = profile_of_repeats(&photo, COUNT, true);
    ck_assert_uint_ge(copied.uploaded, COUNT * (size - 1000));
    ck_assert_uint_le(direct.chunks, COUNT / 2);
    ck_assert_uint_lt(direct.uploaded, (direct.chunks + 1) * size);
    free_trials(&photo, 1);
}
END_TEST

START_TEST(it_outlives_its_decoder_and_serves_another)
{
    const odct_decoder_params params = params_for((way)_i);
    odct_decoder *decoder = new_decoder(&params);
    trial photo = photo_trial(1, 60, 40, NULL);
    uint8_t *memory = borrow(decoder, photo.file.size);
    const odct_request request = request_at(memory, photo.file);
    odct_batch *batches[2] = {submit_all(decoder, &request, 1)};
    odct_decoder_destroy(decoder);
    for (size_t i = 0; i < 2; i++) {
        if (!batches[i])
            batches[i] = submit_all(shared_decoder((way)_i), &request, 1);
        expect_image(batches[i], 0, &photo.expected, NULL, route_of((way)_i));
        odct_batch_release(batches[i]);
    }
    expect_bytes(memory, photo.file.data, photo.file.size, "the borrowed memory");
    odct_give_back(memory);
    free_trials(&photo, 1);
}
END_TEST

START_TEST(loans_do_not_overlap)
{
    static const size_t sizes[] = {0, 1, 63, 64, 65, 0, 65536, 4 * ODCT_MIB, 100, 100000};
    uint8_t *loans[ODCT_COUNT(sizes)];
    for (size_t i = 0; i < ODCT_COUNT(sizes); i++)
        loans[i] = borrow(shared_decoder((way)_i), sizes[i]);
    for (size_t i = 0; i < ODCT_COUNT(sizes); i++) {
        expect_filled(loans[i], sizes[i], "a loan");
        memset(loans[i], 0, sizes[i]);
        odct_give_back(loans[i]);
    }
}
END_TEST

START_TEST(wrong_arguments_are_refused)
{
    odct_decoder *decoder = shared_decoder(WAY_HOST);
    void *memory = &memory;
    ck_assert_int_eq(odct_borrow(NULL, 1, &memory, NULL), ODCT_ERR_ARGUMENT);
    ck_assert_ptr_null(memory);
    ck_assert_int_eq(odct_borrow(decoder, 1, NULL, NULL), ODCT_ERR_ARGUMENT);
    ck_assert_int_eq(odct_borrow(decoder, SIZE_MAX, &memory, NULL), ODCT_ERR_MEMORY);
    odct_give_back(NULL);
}
END_TEST

void add_borrow_tests(TCase *tests)
{
    tcase_add_loop_test(tests, inputs_may_lie_in_any_way, 0, WAY_COUNT);
    tcase_add_test(tests, it_is_uploaded_without_a_copy);
    tcase_add_loop_test(tests, it_outlives_its_decoder_and_serves_another, WAY_TWO_PASS, WAY_COUNT);
    tcase_add_loop_test(tests, loans_do_not_overlap, WAY_HYBRID, WAY_COUNT);
    tcase_add_test(tests, wrong_arguments_are_refused);
}
