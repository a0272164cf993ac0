/* The library's OpenCL programs, and launching their kernels. */
#include "device/kernels.h"

#include "cl/overlap.h"
#include "cl/program.h"
#include "util/error.h"
#include "util/numbers.h"

#include <stdio.h>

/* The files of kernels/ as a string for each program, which the build generates. */
extern const unsigned char odct_decode_source[], odct_deep_source[], odct_encode_source[],
    odct_steps_source[], odct_png_source[];

/* Every kernel takes the arena and its list of tiles. Some take more arguments. */
typedef enum extra {
    NOTHING,
    LOCAL_TABLES,
    LOCAL_DC_TABLES,
    LOCAL_BLOCKS,
    STEP,
    EXTERNAL,
    EXTERNAL_AND_ROOM
} extra;

static const struct {
    const char *name, *kernel;
    odct_knob group;
    extra argument;
    odct_program_kind program;
} stages[ODCT_STAGE_COUNT] = {
    [ODCT_STAGE_LOOKUP] = {"lookup tables", "odct_build_lookup", ODCT_KNOB_WALK_GROUP, NOTHING,
                           ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_COUNT_BYTES] = {"count", "odct_count", ODCT_KNOB_WALK_GROUP, NOTHING,
                                ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_UNSTUFF] = {"unstuff", "odct_unstuff", ODCT_KNOB_WALK_GROUP, NOTHING,
                            ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_CUT] = {"cut", "odct_cut", ODCT_KNOB_WALK_GROUP, NOTHING, ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_SYNCHRONIZE] = {"synchronize", "odct_synchronize", ODCT_KNOB_WALK_GROUP,
                                LOCAL_TABLES, ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_MEND] = {"mend", "odct_mend", ODCT_KNOB_WALK_GROUP, LOCAL_TABLES,
                         ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_SETTLE] = {"settle", "odct_settle", ODCT_KNOB_WALK_GROUP, LOCAL_TABLES,
                           ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_LOCATE] = {"locate", "odct_locate", ODCT_KNOB_WALK_GROUP, LOCAL_DC_TABLES,
                           ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_PREDICT] = {"predict", "odct_predict", ODCT_KNOB_WALK_GROUP, NOTHING,
                            ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_FIRST_PASSES] = {"first passes", "odct_first_passes", ODCT_KNOB_WALK_GROUP, NOTHING,
                                 ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_TRACE] = {"trace", "odct_trace", ODCT_KNOB_WALK_GROUP, STEP, ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_LOSSLESS_SYNCHRONIZE] = {"synchronize lossless", "odct_synchronize",
                                         ODCT_KNOB_WALK_GROUP, LOCAL_TABLES, ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_LOSSLESS_MEND] = {"mend lossless", "odct_mend", ODCT_KNOB_WALK_GROUP, LOCAL_TABLES,
                                  ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_LOSSLESS_SETTLE] = {"settle lossless", "odct_settle", ODCT_KNOB_WALK_GROUP,
                                    LOCAL_TABLES, ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_EXPAND_FUSED] = {"expand, fused", "odct_expand_fused", ODCT_KNOB_BLOCK_GROUP,
                                 LOCAL_BLOCKS, ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_EXPAND_SEQUENTIAL] = {"expand", "odct_expand_sequential", ODCT_KNOB_BLOCK_GROUP,
                                      LOCAL_BLOCKS, ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_EXPAND_PROGRESSIVE] = {"expand progressive", "odct_expand_progressive",
                                       ODCT_KNOB_BLOCK_GROUP, LOCAL_BLOCKS, ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_IMPORT] = {"import", "odct_import", ODCT_KNOB_PIXEL_GROUP, NOTHING,
                           ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_ROWS] = {"row pass", "odct_idct_rows", ODCT_KNOB_PIXEL_GROUP, NOTHING,
                         ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_COLUMNS] = {"column pass", "odct_idct_columns", ODCT_KNOB_PIXEL_GROUP, NOTHING,
                            ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_DEEP_ROWS] = {"deep row pass", "odct_deep_rows", ODCT_KNOB_PIXEL_GROUP, NOTHING,
                              ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_DEEP_COLUMNS] = {"deep column pass", "odct_deep_columns", ODCT_KNOB_PIXEL_GROUP,
                                 NOTHING, ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_DIFFERENCES] = {"differences", "odct_differences", ODCT_KNOB_WALK_GROUP,
                                LOCAL_TABLES, ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_FIRST_COLUMN] = {"first column", "odct_first_column", ODCT_KNOB_PIXEL_GROUP,
                                 NOTHING, ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_SUM_ROWS] = {"sum rows", "odct_sum_rows", ODCT_KNOB_PIXEL_GROUP, NOTHING,
                             ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_SUM_COLUMNS] = {"sum columns", "odct_sum_columns", ODCT_KNOB_PIXEL_GROUP, NOTHING,
                                ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_WAVEFRONT] = {"wavefront", "odct_wavefront", ODCT_KNOB_WALK_GROUP, NOTHING,
                              ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_COLOR] = {"color", "odct_color_any", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                          ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_COLOR_YCC] = {"color, YCbCr", "odct_color_ycc", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                              ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_DEEP_COLOR] = {"deep color", "odct_deep_color", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                               ODCT_DEEP_PROGRAM},
    [ODCT_STAGE_EXPORT] = {"export", "odct_export", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                           ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_FORWARD] = {"forward DCT", "odct_forward_dct", ODCT_KNOB_BLOCK_GROUP,
                            EXTERNAL_AND_ROOM, ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_TOKENIZE] = {"tokenize", "odct_tokenize", ODCT_KNOB_BLOCK_GROUP, LOCAL_BLOCKS,
                             ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_PAETH] = {"Paeth's filter", "odct_paeth", ODCT_KNOB_WALK_GROUP, EXTERNAL,
                          ODCT_PNG_PROGRAM},
    [ODCT_STAGE_DEFLATE] = {"deflate", "odct_deflate", ODCT_KNOB_WALK_GROUP, NOTHING,
                            ODCT_PNG_PROGRAM},
    [ODCT_STAGE_TRY_FORWARD] = {"forward DCT, trials", "odct_forward_dct", ODCT_KNOB_BLOCK_GROUP,
                                EXTERNAL_AND_ROOM, ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_TRY_TALLY] = {"tally, trials", "odct_tally", ODCT_KNOB_WALK_GROUP, NOTHING,
                              ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_TRY_FIND_RUNS] = {"find runs, trials", "odct_find_runs", ODCT_KNOB_WALK_GROUP,
                                  NOTHING, ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_TRY_OPTIMIZE] = {"optimize, trials", "odct_optimize", ODCT_KNOB_PIXEL_GROUP,
                                 NOTHING, ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_TRY_CODE] = {"code, trials", "odct_code", ODCT_KNOB_WALK_GROUP, NOTHING,
                             ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_CHOOSE_QUALITY] = {"choose quality", "odct_choose_quality", ODCT_KNOB_WALK_GROUP,
                                   NOTHING, ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_TALLY] = {"tally symbols", "odct_tally", ODCT_KNOB_WALK_GROUP, NOTHING,
                          ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_FIND_RUNS] = {"find runs", "odct_find_runs", ODCT_KNOB_WALK_GROUP, NOTHING,
                              ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_OPTIMIZE] = {"optimize tables", "odct_optimize", ODCT_KNOB_PIXEL_GROUP, NOTHING,
                             ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_CODE] = {"code", "odct_code", ODCT_KNOB_WALK_GROUP, NOTHING, ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_PLACE] = {"place", "odct_place", ODCT_KNOB_WALK_GROUP, NOTHING,
                          ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_PACK] = {"pack", "odct_pack", ODCT_KNOB_PIXEL_GROUP, NOTHING, ODCT_ENCODER_PROGRAM},
    [ODCT_STAGE_IDAT_PLACE] = {"place IDAT", "odct_idat_place", ODCT_KNOB_PIXEL_GROUP, NOTHING,
                               ODCT_PNG_PROGRAM},
    [ODCT_STAGE_IDAT_PACK] = {"pack IDAT", "odct_idat_pack", ODCT_KNOB_PIXEL_GROUP, NOTHING,
                              ODCT_PNG_PROGRAM},
    [ODCT_STAGE_REDUCE] = {"reduce", "odct_reduce", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                           ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_RESAMPLE] = {"resample", "odct_resample", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                             ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_OPENCV] = {"OpenCV's resize", "odct_opencv_resize", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                           ODCT_STEPS_PROGRAM},
    [ODCT_STAGE_GATHER] = {"gather", "odct_gather", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                           ODCT_STEPS_PROGRAM},
    [ODCT_STAGE_SRGB] = {"to sRGB", "odct_to_srgb", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                         ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_TRANSPOSE] = {"transpose", "odct_transpose", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                              ODCT_DECODER_PROGRAM},
    [ODCT_STAGE_AFFINE] = {"affine", "odct_affine", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                           ODCT_STEPS_PROGRAM},
    [ODCT_STAGE_SHARPEN] = {"sharpen", "odct_sharpen", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                            ODCT_STEPS_PROGRAM},
    [ODCT_STAGE_HISTOGRAM] = {"histogram", "odct_histogram_count", ODCT_KNOB_PIXEL_GROUP, NOTHING,
                              ODCT_STEPS_PROGRAM},
    [ODCT_STAGE_HISTOGRAM_TABLE] = {"histogram table", "odct_histogram_table",
                                    ODCT_KNOB_PIXEL_GROUP, NOTHING, ODCT_STEPS_PROGRAM},
    [ODCT_STAGE_POINTWISE] = {"pointwise", "odct_pointwise", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                              ODCT_STEPS_PROGRAM},
    [ODCT_STAGE_BLUR] = {"blur", "odct_blur", ODCT_KNOB_PIXEL_GROUP, EXTERNAL, ODCT_STEPS_PROGRAM},
    [ODCT_STAGE_BOX_FILTER] = {"box filter", "odct_box_filter", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                               ODCT_STEPS_PROGRAM},
    [ODCT_STAGE_COPY] = {"copy", "odct_copy", ODCT_KNOB_PIXEL_GROUP, EXTERNAL,
                         ODCT_DECODER_PROGRAM},
};

const char *odct_stage_name(odct_stage stage)
{
    return stages[stage].name;
}

odct_program_kind odct_stage_program(odct_stage stage)
{
    return stages[stage].program;
}

odct_status odct_kernels_create(const odct_program *program, odct_kernels *kernels,
                                odct_error *error)
{
    odct_status status = ODCT_OK;
    for (odct_stage stage = 0; stage < ODCT_STAGE_COUNT && status == ODCT_OK; stage++)
        if (stages[stage].program == program->kind && !kernels->kernel[stage])
            status = odct_kernel_create(program->program, stages[stage].kernel,
                                        &kernels->kernel[stage], error);
    return status;
}

void odct_kernels_destroy(odct_kernels *kernels)
{
    for (int stage = 0; stage < ODCT_STAGE_COUNT; stage++)
        odct_kernel_release(kernels->kernel[stage]);
    *kernels = (odct_kernels){0};
}

static size_t local_blocks_size(size_t group)
{
    return group * ODCT_LOCAL_BLOCK_TERMS * sizeof(int16_t);
}

/* The local memory of a kernel whose need grows with its group, or 0. */
static uint64_t local_need(const odct_program *program, odct_stage stage, size_t group)
{
    if (stages[stage].argument == LOCAL_BLOCKS)
        return local_blocks_size(group) + program->lookup_entries * sizeof(uint16_t) + ODCT_KIB;
    return stages[stage].argument == EXTERNAL_AND_ROOM
               ? group * ODCT_FORWARD_LOCAL_BYTES + 2 * ODCT_KIB
               : 0;
}

/* Kernels that share a knob get the same size of group, so its limit is the least of theirs. */
static odct_status find_limits(const odct_context *context, const odct_kernels *kernels,
                               odct_program *program, odct_error *error)
{
    for (odct_stage stage = 0; stage < ODCT_STAGE_COUNT; stage++) {
        if (stages[stage].program != program->kind)
            continue;
        odct_launch_limits *limits = &program->limits[stage];
        const odct_status status =
            odct_launch_limits_query(kernels->kernel[stage], context->device, limits, error);
        if (status != ODCT_OK)
            return status;
        uint32_t *group = &program->max_group[stages[stage].group];
        while (*group >= ODCT_MIN_GROUP &&
               (*group > limits->group || *group > limits->items[0] ||
                local_need(program, stage, *group) > context->info.local_memory))
            *group /= 2;
        if (*group < ODCT_MIN_GROUP)
            return ODCT_FAIL(error, ODCT_ERR_NO_DEVICE, "%s cannot run %s in groups of %d",
                             context->info.name, stages[stage].kernel, ODCT_MIN_GROUP);
    }
    return ODCT_OK;
}

odct_status odct_program_create_other(const odct_context *context, odct_program_kind kind,
                                      odct_program *program, odct_error *error)
{
    static const unsigned char *const sources[ODCT_PROGRAM_COUNT] = {
        odct_decode_source, odct_deep_source, odct_encode_source, odct_steps_source,
        odct_png_source};
    program->kind = kind;
    /* The walks need the most local memory: ODCT_MAX_TABLES, and 16 bytes per work-item. */
    const uint64_t local_memory = context->info.local_memory;
    const uint32_t lookup_bits = local_memory >= 32 * ODCT_KIB ? 10 : 8;
    const uint32_t max_group = local_memory >= 32 * ODCT_KIB ? 256 : 128;
    program->may_overlap = odct_launches_may_overlap(&context->info);
    program->lookup_entries = ODCT_LOOKUP_ENTRIES(lookup_bits);
    for (int knob = 0; knob < ODCT_KNOB_COUNT; knob++)
        program->max_group[knob] = max_group;

    /* odct_locate fills what half as many tables leave of 48 KiB, at 5 bytes a block. */
    const uint64_t beside_starts =
        ODCT_MAX_TABLES / 2 * program->lookup_entries * sizeof(uint16_t) + 16 * max_group;
    const uint64_t room = ODCT_CLAMP(local_memory, 16 * ODCT_KIB, 48 * ODCT_KIB) - beside_starts;
    const char *own = kind == ODCT_ENCODER_PROGRAM ? odct_fewer_registers(&context->info) : "";
    if (kind == ODCT_STEPS_PROGRAM && context->has_doubles)
        own = " -DODCT_DOUBLES";
    char options[160];
    snprintf(
        options, sizeof options,
        "-cl-std=CL1.2 -w -DODCT_STAGED_STARTS=%u -DODCT_MAX_GROUP=%u -DODCT_LOOKUP_BITS=%u%s%s",
        (uint32_t)(room / 5 / 64 * 64), max_group, lookup_bits, own,
        odct_takes_ptx(context->device, &context->info) ? " -DODCT_PTX" : "");
    odct_kernels kernels = {0};
    odct_status status =
        odct_program_build(context->context, context->device, &context->info,
                           (const char *)sources[kind], options, &program->program, error);
    if (status == ODCT_OK)
        status = odct_kernels_create(program, &kernels, error);
    if (status == ODCT_OK)
        status = find_limits(context, &kernels, program, error);
    odct_kernels_destroy(&kernels);
    return status;
}

odct_status odct_program_create(const odct_context *context, odct_program *program,
                                odct_error *error)
{
    return odct_program_create_other(context, ODCT_DECODER_PROGRAM, program, error);
}

void odct_program_destroy(odct_program *program)
{
    odct_program_release(program->program);
}

odct_tuning odct_program_fit(const odct_program *program, odct_tuning tuning)
{
    for (odct_stage stage = 0; stage < ODCT_STAGE_COUNT; stage++) {
        const odct_knob knob = stages[stage].group;
        if (stages[stage].program == program->kind)
            tuning.value[knob] = ODCT_MIN(tuning.value[knob], program->max_group[knob]);
    }
    return tuning;
}

static odct_argument extra_argument(const odct_program *program, size_t group,
                                    const odct_stage_call *call)
{
    switch (stages[call->stage].argument) {
    case LOCAL_TABLES:
        return (odct_argument){NULL, call->tables * program->lookup_entries * sizeof(uint16_t)};
    case LOCAL_DC_TABLES: /* A set has at least two. */
        return (odct_argument){NULL, call->tables / 2 * program->lookup_entries * sizeof(uint16_t)};
    case LOCAL_BLOCKS:
        return (odct_argument){NULL, local_blocks_size(group)};
    case STEP:
        return (odct_argument){&call->step, sizeof call->step};
    case EXTERNAL:
    case EXTERNAL_AND_ROOM:
        return (odct_argument){call->external ? &call->external : &call->arena, sizeof call->arena};
    default:
        return (odct_argument){0};
    }
}

void odct_stage_launch(const odct_program *program, const odct_kernels *kernels,
                       const odct_tuning *tuning, const odct_stage_call *call,
                       odct_commands *commands)
{
    const odct_knob knob = stages[call->stage].group;
    const size_t usual = ODCT_MIN(tuning->value[knob], program->max_group[knob]);
    const size_t group =
        call->stage == ODCT_STAGE_TRACE ? ODCT_MIN(usual, ODCT_MAX_ROUND_BLOCKS) : usual;
    const bool has_room = stages[call->stage].argument == EXTERNAL_AND_ROOM;
    const size_t items = (size_t)(call->tiles_end - call->tiles) / sizeof(odct_tile) * group;
    const odct_offset tiles = (odct_offset)call->tiles;
    const odct_call launch = {
        .kernel = kernels->kernel[call->stage],
        .launch = odct_launch_plan(&program->limits[call->stage], 1, &items, &group),
        .arguments = {{&call->arena, sizeof call->arena},
                      {&tiles, sizeof tiles},
                      extra_argument(program, group, call),
                      {NULL, has_room ? group * ODCT_FORWARD_LOCAL_BYTES : 0}},
        .alone = !program->may_overlap,
    };
    odct_commands_call(commands, (int)call->stage, &launch);
}
