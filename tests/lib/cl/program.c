/* Building programs through the cache, whatever state that is in. */
#include "cl/program.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"
#include "tests/support/scratch.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

static const char source[] = "kernel void answer(global int *out) { *out = ANSWER; }";

/* The driver has started by the time that the variable changes, so its own cache stays put. */
static odct_device_info use_cache(const char *name)
{
    const odct_device_info info = device_of(shared_decoder(WAY_FUSED));
    set_variable("XDG_CACHE_HOME", scratch_path(name).text);
    return info;
}

static odct_status build(const odct_device_info *info, const char *text, const char *options,
                         cl_program *program, odct_error *error)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    cl_command_queue queue = queue_of(decoder);
    cl_device_id device;
    EXPECT_CL(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL));
    return odct_program_build(context_of(decoder), device, info, text, options, program, error);
}

/* Builds the kernel and returns what it writes. */
static cl_int ask(const odct_device_info *info, const char *text, const char *options)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    cl_command_queue queue = queue_of(decoder);
    cl_program program;
    odct_error error;
    EXPECT_OK(build(info, text, options, &program, &error));
    cl_int code, answer = 0;
    cl_kernel kernel = clCreateKernel(program, "answer", &code);
    EXPECT_CL(code);
    cl_mem out = filled_buffer(decoder, sizeof answer);
    const size_t one = 1;
    EXPECT_CL(clSetKernelArg(kernel, 0, sizeof out, &out));
    EXPECT_CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    EXPECT_CL(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof answer, &answer, 0, NULL, NULL));
    EXPECT_CL(clReleaseMemObject(out));
    EXPECT_CL(clReleaseKernel(kernel));
    EXPECT_CL(clReleaseProgram(program));
    return answer;
}

/* Expects this many files in the cache, and returns the first. */
static path cached_file(const char *name, size_t count)
{
    path first = scratch_path(name);
    strncat(first.text, "/octodct/*", sizeof first.text - strlen(first.text) - 1);
    glob_t found;
    ck_assert_int_eq(glob(first.text, 0, NULL, &found), 0);
    ck_assert_uint_eq(found.gl_pathc, count);
    snprintf(first.text, sizeof first.text, "%s", found.gl_pathv[0]);
    globfree(&found);
    return first;
}

/* A file that is replaced gets another. */
static ino_t inode_of(const path *file)
{
    struct stat facts;
    ck_assert_int_eq(stat(file->text, &facts), 0);
    return facts.st_ino;
}

START_TEST(a_missing_cache_is_made_and_then_used)
{
    const odct_device_info info = use_cache("not/yet/there");
    ck_assert_int_eq(ask(&info, source, "-DANSWER=1"), 1);
    const path file = cached_file("not/yet/there", 1);
    const ino_t before = inode_of(&file);
    ck_assert_int_eq(ask(&info, source, "-DANSWER=1"), 1);
    ck_assert_uint_eq(inode_of(&file), before);
}
END_TEST

START_TEST(source_options_and_driver_each_have_their_own_file)
{
    odct_device_info info = use_cache("cache");
    ck_assert_int_eq(ask(&info, source, "-DANSWER=1"), 1);
    ck_assert_int_eq(ask(&info, source, "-DANSWER=2"), 2);
    ck_assert_int_eq(ask(&info, "kernel void answer(global int *out) { *out = 3; }", "-DANSWER=1"),
                     3);
    snprintf(info.driver, sizeof info.driver, "a newer one");
    ck_assert_int_eq(ask(&info, source, "-DANSWER=1"), 1);
    cached_file("cache", 4);
}
END_TEST

enum { EMPTY, CUT_SHORT, BIT_FLIPPED, DAMAGE_COUNT };

START_TEST(a_corrupt_file_is_replaced)
{
    const odct_device_info info = use_cache("cache");
    ask(&info, source, "-DANSWER=1");
    const path file = cached_file("cache", 1);
    size_t size;
    char *data = read_file(file.text, &size);
    data[size / 2] ^= 1;
    write_file(file.text, data, _i == BIT_FLIPPED ? size : _i == CUT_SHORT ? size / 2 : 0);
    free(data);

    const ino_t before = inode_of(&file);
    ck_assert_int_eq(ask(&info, source, "-DANSWER=1"), 1);
    ck_assert_uint_ne(inode_of(&file), before);
    cached_file("cache", 1);
}
END_TEST

/* Permissions do not stop root, so there are also obstacles that stop everyone. */
START_TEST(a_cache_that_cannot_be_written_costs_only_time)
{
    odct_device_info info = use_cache("read-only");
    ck_assert_int_eq(mkdir(scratch_path("read-only").text, 0500), 0);
    ck_assert_int_eq(ask(&info, source, "-DANSWER=1"), 1);

    info = use_cache("a-file");
    write_file(scratch_path("a-file").text, "", 0);
    ck_assert_int_eq(ask(&info, source, "-DANSWER=1"), 1);

    info = use_cache("cache");
    ask(&info, source, "-DANSWER=1");
    const path file = cached_file("cache", 1);
    ck_assert(unlink(file.text) == 0 && mkdir(file.text, 0700) == 0);
    ck_assert_int_eq(ask(&info, source, "-DANSWER=1"), 1);
    cached_file("cache", 1);

    set_variable("XDG_CACHE_HOME", NULL);
    set_variable("HOME", NULL);
    ck_assert_int_eq(ask(&info, source, "-DANSWER=1"), 1);
}
END_TEST

START_TEST(a_failed_build_gives_the_log)
{
    const odct_device_info info = use_cache("cache");
    cl_program program;
    odct_error error;
    ck_assert_int_eq(build(&info, source, "-DANSWER=undeclared_name", &program, &error),
                     ODCT_ERR_DEVICE);
    EXPECT_TEXT(error.message, "clBuildProgram failed with CL_BUILD_PROGRAM_FAILURE (-11)");
    EXPECT_TEXT(error.message, "undeclared_name");
    ck_assert_int_ne(access(scratch_path("cache/octodct").text, F_OK), 0);
}
END_TEST

void add_program_tests(TCase *tests)
{
    tcase_add_test(tests, a_missing_cache_is_made_and_then_used);
    tcase_add_test(tests, source_options_and_driver_each_have_their_own_file);
    tcase_add_loop_test(tests, a_corrupt_file_is_replaced, 0, DAMAGE_COUNT);
    tcase_add_test(tests, a_cache_that_cannot_be_written_costs_only_time);
    tcase_add_test(tests, a_failed_build_gives_the_log);
}
