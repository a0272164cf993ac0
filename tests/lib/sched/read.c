/* Paths and descriptors as sources, and the ways in which reading them fails. */
#include "tests/suites.h"
#include "tests/support/results.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_file(const char *name, int flags)
{
    const int descriptor = open(name, flags | O_CLOEXEC);
    ck_assert_int_ge(descriptor, 0);
    return descriptor;
}

START_TEST(paths_are_copied_and_mix_with_memory)
{
    enum { COUNT = 6 };
    trial photos[COUNT];
    path names[COUNT];
    odct_request requests[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        photos[i] = photo_trial(i, 30 + 41 * i, 200 - 29 * i, NULL);
        /* The last is large enough for its start to be looked at first. */
        names[i] = store_file((char[]){(char)('a' + i), 0}, photos[i].file,
                              i == COUNT - 1 ? 17 * ODCT_MIB : 0);
        requests[i] = i == 2 ? request_for(photos[i].file, NULL) : request_for_path(names[i].text);
    }
    odct_batch *batch = submit_all(shared_decoder((way)_i), requests, COUNT);
    memset(names, 0, sizeof names);
    for (size_t i = 0; i < COUNT; i++)
        expect_image(batch, i, &photos[i].expected, NULL, route_of((way)_i));
    odct_batch_release(batch);
    free_trials(photos, COUNT);
}
END_TEST

START_TEST(parts_of_a_file_leave_its_offset_alone)
{
    enum { COUNT = 4, OWN_OFFSET = 5 };
    const path shard = store_file("shard", (image_file){(uint8_t *)"", 0}, 0);
    const int descriptor = open_file(shard.text, O_RDWR);
    ck_assert_int_eq(lseek(descriptor, OWN_OFFSET, SEEK_SET), OWN_OFFSET);
    trial photos[COUNT];
    odct_request requests[COUNT][2];
    for (uint32_t i = 0; i < COUNT; i++) {
        photos[i] = photo_trial(i, 50 + i, 40, NULL);
        const image_file file = photos[i].file;
        const uint64_t position = i * (((uint64_t)1 << 31) + 7);
        const bool is_last = i == COUNT - 1;
        ck_assert_int_eq(pwrite(descriptor, file.data, file.size, (off_t)position),
                         (ssize_t)file.size);
        requests[i][0] = request_for_part(descriptor, position, is_last ? SIZE_MAX : file.size);
        requests[i][1] = request_for_path(shard.text);
        requests[i][1].position = position;
        requests[i][1].size = is_last ? 0 : file.size;
    }
    odct_batch *batch = submit_all(shared_decoder((way)_i), *requests, (size_t)2 * COUNT);
    for (size_t i = 0; i < (size_t)2 * COUNT; i++)
        expect_image(batch, i, &photos[i / 2].expected, NULL, route_of((way)_i));
    ck_assert_int_eq(lseek(descriptor, 0, SEEK_CUR), OWN_OFFSET);
    odct_batch_release(batch);
    close(descriptor);
    free_trials(photos, COUNT);
}
END_TEST

static void write_all(int descriptor, image_file file)
{
    for (size_t done = 0; done < file.size;) {
        const ssize_t written =
            write(descriptor, file.data + done, ODCT_MIN(file.size - done, 999));
        ck_assert_int_gt(written, 0);
        done += (size_t)written;
    }
}

START_TEST(pipes_are_read_as_they_fill)
{
    image_spec spec = photo_spec(1, 400, 400);
    spec.content = CONTENT_NOISE;
    trial photo = make_trial(&spec, NULL);
    ck_assert_uint_gt(photo.file.size, 2 * 65536); /* More than a pipe or the first room holds. */
    odct_decoder *decoder = shared_decoder((way)_i);

    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(fcntl(ends[0], F_SETFL, O_NONBLOCK), 0);
    const size_t sizes[] = {photo.file.size, SIZE_MAX};
    for (size_t i = 0; i < ODCT_COUNT(sizes); i++) {
        const odct_request request = request_for_part(ends[0], 0, sizes[i]);
        odct_batch *batch = submit_all(decoder, &request, 1);
        write_all(ends[1], photo.file);
        if (sizes[i] == SIZE_MAX)
            close(ends[1]);
        expect_image(batch, 0, &photo.expected, NULL, route_of((way)_i));
        odct_batch_release(batch);
    }
    close(ends[0]);

    const path fifo = scratch_path("fifo");
    ck_assert_int_eq(mkfifo(fifo.text, 0600), 0);
    const odct_request request = request_for_path(fifo.text);
    odct_batch *batch = submit_all(decoder, &request, 1);
    const int writing = open_file(fifo.text, O_WRONLY);
    write_all(writing, photo.file);
    close(writing);
    expect_image(batch, 0, &photo.expected, NULL, route_of((way)_i));
    odct_batch_release(batch);
    free_trials(&photo, 1);
}
END_TEST

typedef struct bad_source {
    odct_request request;
    odct_status status;
    int error_number;
    const char *words; /* NULL: the system's. */
} bad_source;

/* Puts a good file before and after each. */
static void expect_only_their_failures(odct_decoder *decoder, way how, const bad_source *bad,
                                       size_t count, const char *good, const trial *photo)
{
    odct_request *requests = filled_memory((2 * count + 1) * sizeof *requests);
    for (size_t i = 0; i <= 2 * count; i++)
        requests[i] = i % 2 ? bad[i / 2].request : request_for_path(good);
    odct_batch *batch = submit_all(decoder, requests, 2 * count + 1);
    ck_assert_int_eq(odct_batch_wait(batch), bad->status);
    for (size_t i = 0; i <= count; i++)
        expect_image(batch, 2 * i, &photo->expected, NULL, route_of(how));
    for (size_t i = 0; i < count; i++)
        expect_failure(batch, 2 * i + 1, bad[i].status, bad[i].error_number,
                       bad[i].words ? bad[i].words : strerror(bad[i].error_number));
    odct_batch_release(batch);
    free(requests);
}

START_TEST(a_file_that_cannot_be_read_fails_alone)
{
    trial photo = photo_trial(1, 40, 30, NULL);
    const size_t size = photo.file.size;
    const path good = store_file("good", photo.file, 0), locked = store_file("no", photo.file, 0);
    const path empty = store_file("empty", (image_file){photo.file.data, 0}, 0);
    const path missing = scratch_path("missing"), below = scratch_path("good/below");
    const path folder = scratch_path(".");
    ck_assert_int_eq(chmod(locked.text, 0), 0);
    const int readable = open_file(good.text, O_RDONLY), writable = open_file(good.text, O_WRONLY);
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    close(ends[1]);
    odct_request unknown = request_for_path(good.text);
    unknown.source = (odct_source)99;

    const bad_source bad[] = {
        {request_for_path(missing.text), ODCT_ERR_FILE, ENOENT, NULL},
        {request_for_path(""), ODCT_ERR_FILE, ENOENT, NULL},
        {request_for_path(below.text), ODCT_ERR_FILE, ENOTDIR, NULL},
        {request_for_path(folder.text), ODCT_ERR_FILE, EISDIR, NULL},
        {request_for_path(empty.text), ODCT_ERR_NOT_JPEG, 0, "empty"},
        {request_for_path(NULL), ODCT_ERR_ARGUMENT, 0, "path"},
        {unknown, ODCT_ERR_ARGUMENT, 0, "unknown source"},
        {request_for_part(-1, 0, SIZE_MAX), ODCT_ERR_FILE, EBADF, NULL},
        {request_for_part(writable, 0, size), ODCT_ERR_FILE, EBADF, NULL},
        {request_for_part(readable, 0, size + 1), ODCT_ERR_FILE, EIO, "the file ended after"},
        {request_for_part(readable, 0, 17 * ODCT_MIB), ODCT_ERR_FILE, EIO, "the file ended after"},
        {request_for_part(readable, size + 1, 1), ODCT_ERR_FILE, EIO, "after 0 of 1 bytes"},
        {request_for_part(readable, UINT64_MAX, 1), ODCT_ERR_FILE, EINVAL, NULL},
        {request_for_part(readable, size, SIZE_MAX), ODCT_ERR_NOT_JPEG, 0, "empty"},
        {request_for_part(readable, 0, 0), ODCT_ERR_NOT_JPEG, 0, "empty"},
        {request_for_part(readable, 1, size - 1), ODCT_ERR_NOT_JPEG, 0, "FF D8"},
        {request_for_part(ends[0], 1, SIZE_MAX), ODCT_ERR_FILE, ESPIPE, NULL},
        {request_for_part(ends[0], 0, 1), ODCT_ERR_FILE, EIO, "after 0 of 1 bytes"},
        {request_for_path(locked.text), ODCT_ERR_FILE, EACCES, NULL},
    };
    const bool is_privileged = access(locked.text, R_OK) == 0; /* Then the last one is readable. */
    expect_only_their_failures(shared_decoder((way)_i), (way)_i, bad,
                               ODCT_COUNT(bad) - is_privileged, good.text, &photo);
    close(readable);
    close(writable);
    close(ends[0]);
    free_trials(&photo, 1);
}
END_TEST

START_TEST(the_limit_bounds_the_reading)
{
    enum { LIMIT = 3000, EXCESS = 100 };
    odct_decoder_params params = params_for((way)_i);
    params.max_file_size = LIMIT;
    odct_decoder *decoder = new_decoder(&params);
    trial photo = photo_trial(1, 40, 30, NULL);
    const path full = store_file("full", photo.file, LIMIT);
    const path over = store_file("over", photo.file, LIMIT + 1);
    int ends[2], left;
    ck_assert_int_eq(pipe(ends), 0);
    write_all(ends[1], (image_file){(uint8_t[LIMIT + EXCESS]){0}, LIMIT + EXCESS});

    const bad_source bad[] = {
        {request_for_path(over.text), ODCT_ERR_LIMIT, EFBIG, "3001 bytes"},
        {request_for_path("/dev/zero"), ODCT_ERR_LIMIT, EFBIG, "limit of 3000"},
        {request_for_part(ends[0], 0, LIMIT + 1), ODCT_ERR_LIMIT, EFBIG, "3001 bytes"},
        {request_for_part(ends[0], 0, SIZE_MAX), ODCT_ERR_LIMIT, EFBIG, "max_file_size"},
    };
    expect_only_their_failures(decoder, (way)_i, bad, ODCT_COUNT(bad), full.text, &photo);
    ck_assert_int_eq(ioctl(ends[0], FIONREAD, &left), 0);
    ck_assert_int_eq(left, EXCESS - 1);
    close(ends[0]);
    close(ends[1]);
    odct_decoder_destroy(decoder);
    free_trials(&photo, 1);
}
END_TEST

START_TEST(a_huge_file_is_refused_by_its_start)
{
    const uint64_t huge = (uint64_t)1 << 40; /* No memory could hold it. */
    odct_decoder_params params = params_for(WAY_HOST);
    params.max_file_size = huge;
    params.max_pixels = (uint64_t)40 * 30;
    odct_decoder *decoder = new_decoder(&params);
    trial photos[] = {photo_trial(1, 40, 30, NULL), photo_trial(1, 41, 30, NULL)};
    const path good = store_file("good", photos[0].file, 0);
    const path wide = store_file("wide", photos[1].file, huge);
    const path other = store_file("other", (image_file){(uint8_t *)"%PDF", 4}, huge);
    const bad_source bad[] = {
        {request_for_path(wide.text), ODCT_ERR_LIMIT, 0, "1230 pixels"},
        {request_for_path(other.text), ODCT_ERR_NOT_JPEG, 0, "PDF"},
    };
    expect_only_their_failures(decoder, WAY_HOST, bad, ODCT_COUNT(bad), good.text, photos);
    odct_decoder_destroy(decoder);
    free_trials(photos, ODCT_COUNT(photos));
}
END_TEST

START_TEST(the_structs_of_the_first_release_still_work)
{
    const size_t stride = offsetof(odct_request, source);
    const size_t result_size = offsetof(odct_result, error_number);
    ck_assert_uint_eq(stride, 9 * sizeof(size_t));
    trial photo = photo_trial(1, 40, 30, NULL);
    odct_request request = request_for(photo.file, NULL);
    request.struct_size = stride;
    char *array = filled_memory(2 * stride + sizeof request);
    memcpy(array, &request, stride);
    memcpy(array + stride, &request, stride);

    odct_batch *batch = submit_all(shared_decoder((way)_i), (odct_request *)array, 2);
    for (size_t i = 0; i < 2; i++) {
        expect_image(batch, i, &photo.expected, NULL, route_of((way)_i));
        odct_result result;
        memset(&result, FILL, sizeof result);
        result.struct_size = result_size;
        ck_assert_int_eq(odct_batch_result(batch, i, &result), ODCT_OK);
        expect_filled((char *)&result + result_size, sizeof result - result_size, "result");
    }
    odct_batch_release(batch);
    free(array);
    free_trials(&photo, 1);
}
END_TEST

void add_read_tests(TCase *tests)
{
    tcase_add_loop_test(tests, paths_are_copied_and_mix_with_memory, 0, WAY_COUNT);
    tcase_add_loop_test(tests, parts_of_a_file_leave_its_offset_alone, 0, WAY_COUNT);
    tcase_add_loop_test(tests, pipes_are_read_as_they_fill, 0, WAY_COUNT);
    tcase_add_loop_test(tests, a_file_that_cannot_be_read_fails_alone, 0, WAY_COUNT);
    tcase_add_loop_test(tests, the_limit_bounds_the_reading, WAY_TWO_PASS, WAY_COUNT);
    tcase_add_test(tests, a_huge_file_is_refused_by_its_start);
    tcase_add_loop_test(tests, the_structs_of_the_first_release_still_work, 0, WAY_COUNT);
}
