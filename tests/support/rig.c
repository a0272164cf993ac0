/* Running stages one at a time, on the device of a shared decoder. */
#include "tests/support/rig.h"

#include "sched/decoder.h"
#include "steps/weights.h"

enum { GUARD_BYTES = 4096, SPARE_ORDERS = 8 };

const odct_program *rig_program(void)
{
    return odct_engine_program(shared_decoder(WAY_FUSED)->engine);
}

static const odct_program *program_of(odct_program_kind kind)
{
    if (kind == ODCT_DECODER_PROGRAM)
        return rig_program();
    odct_error error;
    const odct_program *program =
        odct_engine_lazy_program(shared_decoder(WAY_FUSED)->engine, kind, &error);
    ck_assert_msg(program, "%.1500s", error.message);
    return program;
}

static odct_tuning rig_tuning(void)
{
    return odct_decoder_tuning(shared_decoder(WAY_FUSED));
}

/* They follow the flags. */
static odct_weights place_weights(const odct_image *image)
{
    odct_weights weights = {.size = ODCT_ALIGNMENT};
    ck_assert(odct_image_add_weights(image, &weights));
    return weights;
}

rig rig_open(void (*reserve)(odct_booking *booking, void *argument), void *argument,
             const odct_image *image, const char *label)
{
    const size_t limit = odct_image_order_limit(image);
    odct_order *orders = filled_memory((limit + SPARE_ORDERS) * sizeof *orders);
    rig bench = {0};
    odct_booking measured = {.orders = orders, .step_lists = bench.step_lists};
    reserve(&measured, argument);
    ck_assert_uint_le(measured.count, limit);

    odct_weights weights = place_weights(image);
    bench.start = odct_layout_start(&measured.layout, weights.size);
    odct_booking placed = {.layout = bench.start,
                           .flags = RIG_FLAGS,
                           .orders = orders,
                           .step_lists = bench.step_lists};
    reserve(&placed, argument);
    bench.step_list_count = placed.step_list_count;
    ck_assert_uint_le(placed.step_list_count, odct_image_step_list_limit(image));
    bench.end = bench.start;
    odct_layout_add(&bench.end, &measured.layout);
    ck_assert_msg(memcmp(&bench.end, &placed.layout, offsetof(odct_layout, tables)) == 0 &&
                      bench.end.tables == placed.layout.tables,
                  "%s: measuring and placing disagree", label);
    snprintf(bench.label, sizeof bench.label, "%s", label);

    bench.size = (size_t)bench.end.part[ODCT_PART_COUNT - 1] + GUARD_BYTES;
    bench.arena = filled_memory(bench.size);
    bench.expected = filled_memory(bench.size);
    for (uint32_t i = 0; i < weights.count; i++)
        odct_weights_fill(&weights.sets[i], bench.arena);
    odct_filling filling = {.staging = bench.arena, .image = image, .weights = &weights};
    ck_assert_int_eq(odct_image_fill(&placed, &filling), ODCT_DONE);
    const size_t input = (size_t)bench.start.part[ODCT_PART_INPUT];
    expect_filled(bench.arena + input, bench.size - input, label);
    odct_weights_clear(&weights);
    free(orders);
    return bench;
}

void rig_link_file(rig_file *file)
{
    const bool is_progressive = file->header.frame.process == ODCT_PROCESS_PROGRESSIVE;
    file->image =
        (odct_image){.block_source = is_progressive ? ODCT_FROM_PROGRESSIVE : ODCT_FROM_SEQUENTIAL,
                     .header = &file->header,
                     .script = &file->script};
    file->launch_sizes = (odct_launch_sizes){.piece_bytes = odct_knobs[ODCT_KNOB_PIECE_BYTES].min,
                                             .lead_bytes = odct_knobs[ODCT_KNOB_LEAD_BYTES].min,
                                             .group = rig_tuning().value[ODCT_KNOB_WALK_GROUP],
                                             .lookup_entries = rig_program()->lookup_entries};
    if (odct_is_lossless(&file->header.frame))
        file->launch_sizes.deep_group =
            odct_program_fit(program_of(ODCT_DEEP_PROGRAM), rig_tuning())
                .value[ODCT_KNOB_WALK_GROUP];
}

void rig_read_file(rig_file *file, image_file bytes)
{
    *file = (rig_file){0};
    odct_error error;
    EXPECT_OK(
        odct_header_read((odct_bytes){bytes.data, bytes.size}, NULL, true, &file->header, &error));
    ck_assert(odct_script_read(&file->header, &file->script));
    rig_link_file(file);
}

static void reserve_file(odct_booking *booking, void *argument)
{
    rig_file *file = argument;
    const uint64_t size = file->indent + odct_image_input(&file->image).size;
    file->input = odct_reserve(booking, ODCT_PART_INPUT, size) + file->indent;
    odct_image_reserve(booking, &file->image, file->launch_sizes, file->input);
}

rig rig_open_file(rig_file *file, const odct_options *options, const char *label)
{
    odct_error error;
    if (options) {
        EXPECT_OK(odct_plan_make((odct_subject){.frame = &file->header.frame, .orientation = 1},
                                 options, &file->output.plan, &error));
        file->image.outputs = &file->output;
    }
    const rig bench = rig_open(reserve_file, file, &file->image, label);
    const odct_bytes input = odct_image_input(&file->image);
    memcpy(bench.arena + file->input, input.data, input.size);
    return bench;
}

void rig_close(rig *bench)
{
    free(bench->arena);
    free(bench->expected);
}

static odct_stage_call call_of(const rig *bench, odct_stage stage)
{
    odct_stage_call call = {.stage = stage, .tables = bench->end.tables};
    const odct_step_list *list = &bench->step_lists[bench->step_turn];
    if (stage < ODCT_FIRST_STEP_STAGE) {
        call.tiles = bench->start.tiles[stage];
        call.tiles_end = bench->end.tiles[stage];
    } else if (bench->step_turn < bench->step_list_count &&
               odct_stage_of_launch(list->launch) == stage) {
        call.tiles = list->at;
        call.tiles_end = list->at + list->size;
    }
    return call;
}

const void *rig_descriptor(const rig *bench, odct_stage stage, unsigned index)
{
    const odct_stage_call call = call_of(bench, stage);
    const odct_tile *tile = (const odct_tile *)(bench->arena + call.tiles);
    const odct_tile *end = (const odct_tile *)(bench->arena + call.tiles_end);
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
    odct_commands commands;
    odct_error error;
    cl_int code;
    cl_mem arena =
        clCreateBuffer(context_of(shared_decoder(WAY_FUSED)),
                       CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bench->size, bench->arena, &code);
    EXPECT_CL(code);

    odct_commands_begin(&commands, queue);
    for (odct_stage stage = first; stage <= last; stage++) {
        odct_stage_call call = call_of(bench, stage);
        call.arena = arena;
        const uint32_t steps = stage == ODCT_STAGE_TRACE ? bench->end.trace_steps : 1;
        if (call.tiles == call.tiles_end)
            continue;
        bench->step_turn += stage >= ODCT_FIRST_STEP_STAGE;
        const odct_program *program = program_of(odct_stage_program(stage));
        EXPECT_OK(odct_kernels_create(program, &kernels, &error));
        for (; call.step < steps; call.step++)
            odct_stage_launch(program, &kernels, &tuning, &call, &commands);
    }
    odct_commands_read(&commands, 0, bench->arena, (odct_at){arena, 0}, bench->size);
    EXPECT_OK(odct_commands_finish(&commands, &error));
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
