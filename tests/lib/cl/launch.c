/* The launch planner: its properties, and that the device accepts its plans. */
#include "cl/launch.h"
#include "cl/program.h"
#include "tests/suites.h"
#include "tests/support/fixtures.h"

/* Small numbers are as likely as large ones. */
static size_t draw_size(rng *random, uint32_t most_bits)
{
    return rng_between(random, 1, 1u << rng_between(random, 0, most_bits));
}

/* Returns the property that the plan breaks, or NULL. */
static const char *fault_in(const odct_launch *plan, const odct_launch_limits *limits,
                            const size_t *items, const size_t *wanted)
{
    size_t group = 1, unhindered = 1;
    for (cl_uint d = 0; d < ODCT_MIN(plan->dimensions, 3); d++) {
        const size_t local = plan->local[d], global = plan->global[d];
        const size_t most = ODCT_MIN(ODCT_MIN(wanted[d], items[d]), limits->items[d]);
        if (local < 1 || local > most)
            return "a side of the group is out of bounds";
        if (global % local)
            return "the group does not divide the global size";
        if (global < items[d] || global - items[d] >= local)
            return "the global size is not the least that covers the items";
        group *= local;
        unhindered *= most;
    }
    if (group > limits->group)
        return "the group is too large";
    if (unhindered <= limits->group ? group != unhindered : 3 * group <= limits->group)
        return "the group is needlessly small";
    return NULL;
}

START_TEST(plans_are_valid_and_tight)
{
    const cl_uint dimensions = (cl_uint)_i;
    for (uint64_t seed = 0; seed < 50000; seed++) {
        rng random = {seed};
        odct_launch_limits limits = {.group = draw_size(&random, 12)};
        size_t items[3], wanted[3];
        for (int d = 0; d < 3; d++) {
            limits.items[d] = draw_size(&random, 12);
            items[d] = draw_size(&random, 30);
            wanted[d] = draw_size(&random, 13);
        }
        const odct_launch plan = odct_launch_plan(&limits, dimensions, items, wanted);
        const char *fault = plan.dimensions == dimensions ? fault_in(&plan, &limits, items, wanted)
                                                          : "the dimensions have changed";
        if (fault)
            ck_abort_msg("seed %" PRIu64 ": %s", seed, fault);
    }
}
END_TEST

static const char counting_source[] =
    "kernel void count(global int *visits, uint4 size) {"
    "    uint4 at = (uint4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);"
    "    if (all(at < size))"
    "        atomic_inc(visits + (at.z * size.y + at.y) * size.x + at.x);"
    "}";

static const struct {
    cl_uint dimensions;
    size_t items[3], wanted[3];
} launches[] = {
    {3, {1, 4, 3}, {8, 4, 16}},
    {1, {102397, 1, 1}, {1 << 20}},
    {2, {131, 67, 1}, {128, 128}},
};

START_TEST(the_device_visits_each_item_once)
{
    odct_decoder *decoder = shared_decoder(WAY_FUSED);
    cl_command_queue queue = queue_of(decoder);
    cl_device_id device;
    EXPECT_CL(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL));
    const odct_device_info info = device_of(decoder);
    cl_program program;
    odct_error error;
    EXPECT_OK(odct_program_build(context_of(decoder), device, &info, counting_source, "", &program,
                                 &error));
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, "count", &code);
    EXPECT_CL(code);

    const size_t *items = launches[_i].items, count = items[0] * items[1] * items[2];
    const cl_uint size[4] = {(cl_uint)items[0], (cl_uint)items[1], (cl_uint)items[2], 1};
    cl_mem visits = filled_buffer(decoder, count * sizeof(cl_int));
    EXPECT_CL(clSetKernelArg(kernel, 0, sizeof visits, &visits));
    EXPECT_CL(clSetKernelArg(kernel, 1, sizeof size, size));
    odct_launch_limits limits;
    EXPECT_OK(odct_launch_limits_query(kernel, device, &limits, &error));
    const odct_launch plan =
        odct_launch_plan(&limits, launches[_i].dimensions, items, launches[_i].wanted);
    EXPECT_OK(odct_launch_enqueue(queue, kernel, &plan, NULL, &error));

    uint8_t *bytes = read_buffer(decoder, visits);
    for (size_t i = 0; i < count; i++)
        bytes[i * sizeof(cl_int)]--;
    expect_filled(bytes, count * sizeof(cl_int), "the visits, less one");
    free(bytes);

    odct_launch unplanned = plan;
    unplanned.global[0] = unplanned.local[0] = 1 << 20;
    ck_assert_int_eq(odct_launch_enqueue(queue, kernel, &unplanned, NULL, &error), ODCT_ERR_DEVICE);
    EXPECT_TEXT(error.message, "clEnqueueNDRangeKernel failed with CL_INVALID_WORK_");
    EXPECT_CL(clReleaseMemObject(visits));
    EXPECT_CL(clReleaseKernel(kernel));
    EXPECT_CL(clReleaseProgram(program));
}
END_TEST

void add_launch_tests(TCase *tests)
{
    tcase_add_loop_test(tests, plans_are_valid_and_tight, 1, 4);
    ADD_TEST_FOR_EACH(tests, the_device_visits_each_item_once, launches);
}
