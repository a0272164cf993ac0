/* Running stages one at a time, on the device of a shared decoder. */
#include "tests/support/rig.h"

#include "decoder.h"

enum { GUARD_BYTES = 4096 };

const odct_program *rig_program(void)
{
    return odct_engine_program(shared_decoder(WAY_FUSED)->engine);
}

odct_tuning rig_tuning(void)
{
    return odct_decoder_tuning(shared_decoder(WAY_FUSED));
}

rig rig_open(void (*describe)(odct_layout *layout, void *argument), void *argument,
             const char *label)
{
    odct_layout needs = {0};
    describe(&needs, argument);
    rig bench = {.start = odct_layout_start(&needs, sizeof(odct_flags), NULL)};
    bench.size = (size_t)(bench.start.work + needs.work) + GUARD_BYTES;
    bench.arena = filled_memory(bench.size);
    bench.expected = filled_memory(bench.size);
    memset(bench.arena + RIG_FLAGS, 0, sizeof(odct_flags));
    bench.start.staging = bench.arena;
    bench.end = bench.start;
    describe(&bench.end, argument);
    snprintf(bench.label, sizeof bench.label, "%s", label);

    ck_assert_msg(bench.end.upload == bench.start.work &&
                      bench.end.work == bench.start.work + needs.work,
                  "%s: measuring and writing disagree", label);
    return bench;
}

odct_image rig_read_image(image_file file)
{
    odct_image image = {.file = {file.data, file.size},
                        .walk_group = rig_tuning().value[ODCT_KNOB_WALK_GROUP],
                        .lookup_entries = rig_program()->lookup_entries};
    odct_error error;
    EXPECT_OK(odct_read_frame(image.file, true, &image.frame, &error));
    ck_assert(odct_script_read(image.file, &image.frame, &image.script));
    image.source = image.frame.multi_scan ? ODCT_SOURCE_PROGRESSIVE : ODCT_SOURCE_SEQUENTIAL;
    return image;
}

static void describe_image(odct_layout *layout, void *argument)
{
    const odct_image *image = argument;
    const odct_target target = {.origin = odct_reserve_work(layout, image->recipe.shape.size)};
    ck_assert_int_eq(odct_describe_image(layout, image, RIG_FLAGS, target), ODCT_DONE);
}

rig rig_open_image(odct_image *image, const odct_options *options, const char *label)
{
    odct_error error;
    EXPECT_OK(odct_recipe_make(&image->frame, options, 1, &image->recipe, &error));
    return rig_open(describe_image, image, label);
}

void rig_close(rig *bench)
{
    free(bench->arena);
    free(bench->expected);
}

const void *rig_descriptor(const rig *bench, odct_stage stage, unsigned index)
{
    const odct_tile *tile = (const odct_tile *)(bench->arena + bench->start.tiles[stage]);
    const odct_tile *end = (const odct_tile *)(bench->arena + bench->end.tiles[stage]);
    for (; tile < end; tile++)
        if (tile->descriptor && tile->number == 0 && index-- == 0)
            return bench->arena + tile->descriptor;
    return NULL;
}

void rig_run(rig *bench, odct_stage first, odct_stage last)
{
    cl_command_queue queue = queue_of(shared_decoder(WAY_FUSED));
    const odct_tuning tuning = rig_tuning();
    odct_kernels kernels = {0};
    odct_error error;
    EXPECT_OK(odct_kernels_create(rig_program(), &kernels, &error));
    cl_int code;
    cl_mem arena =
        clCreateBuffer(context_of(shared_decoder(WAY_FUSED)),
                       CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bench->size, bench->arena, &code);
    EXPECT_CL(code);

    for (odct_stage stage = first; stage <= last; stage++) {
        odct_stage_call call = {.stage = stage,
                                .arena = arena,
                                .tiles = bench->start.tiles[stage],
                                .tiles_end = bench->end.tiles[stage],
                                .tables = bench->end.tables};
        const uint32_t steps = stage == ODCT_STAGE_TRACE ? bench->end.trace_steps : 1;
        for (; call.tiles < call.tiles_end && call.step < steps; call.step++)
            EXPECT_OK(
                odct_stage_launch(rig_program(), &kernels, &tuning, queue, &call, NULL, &error));
    }
    EXPECT_CL(
        clEnqueueReadBuffer(queue, arena, CL_TRUE, 0, bench->size, bench->arena, 0, NULL, NULL));
    EXPECT_CL(clReleaseMemObject(arena));
    odct_kernels_destroy(&kernels);
}

uint8_t *rig_expect(rig *bench)
{
    return memcpy(bench->expected, bench->arena, bench->size);
}

void rig_check(rig *bench, odct_stage stage)
{
    char what[800];
    snprintf(what, sizeof what, "%s on %s, %s", odct_stage_name(stage),
             device_of(shared_decoder(WAY_FUSED)).name, bench->label);
    ck_assert_msg(rig_descriptor(bench, stage, 0), "%s: the stage has no work", what);
    rig_run(bench, stage, stage);
    expect_bytes(bench->arena, bench->expected, bench->size, what);
}
