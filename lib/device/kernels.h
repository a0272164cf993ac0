/* The library's OpenCL programs, and launching their kernels. */
#ifndef ODCT_DEVICE_KERNELS_H
#define ODCT_DEVICE_KERNELS_H

#include "arena/layout.h"
#include "cl/commands.h"
#include "cl/context.h"
#include "cl/tuning.h"

/* The kernels share out rows of 8 terms and of 16 lanes within a group. */
enum { ODCT_MIN_GROUP = 16 };

/* Each stage is in one of these. */
typedef enum odct_program_kind {
    ODCT_DECODER_PROGRAM,
    ODCT_DEEP_PROGRAM, /* The further kernels that 12-bit and lossless files need. */
    ODCT_ENCODER_PROGRAM,
    ODCT_STEPS_PROGRAM, /* The steps that most decoding does without. */
    ODCT_PNG_PROGRAM,
    ODCT_PROGRAM_COUNT
} odct_program_kind;

typedef struct odct_program {
    odct_program_kind kind;
    cl_program program;
    bool may_overlap; /* Whether this driver lets launches run at the same time. */
    uint32_t lookup_entries;
    odct_launch_limits limits[ODCT_STAGE_COUNT];
    uint32_t max_group[ODCT_KNOB_COUNT]; /* The largest value of each knob that is a group size. */
} odct_program;

/* Kernel objects hold their arguments, so each thread that launches needs a set of its own. */
typedef struct odct_kernels {
    cl_kernel kernel[ODCT_STAGE_COUNT];
} odct_kernels;

/* One launch of a stage. */
typedef struct odct_stage_call {
    odct_stage stage;
    cl_mem arena;
    cl_mem external; /* The application's buffer, or NULL. */
    /* The launch's part of the tile list, as offsets. It must not be empty. */
    uint64_t tiles, tiles_end;
    uint32_t tables; /* The most lookup tables that a walk uses. */
    uint32_t step;   /* For ODCT_STAGE_TRACE, which of its launches this is. */
} odct_stage_call;

/* These fill a zeroed struct, which needs destroying even after a failure. The first makes the
 * decoder's program. The last adds a program's kernels to any that are there. */
odct_status odct_program_create(const odct_context *context, odct_program *program,
                                odct_error *error);
odct_status odct_program_create_other(const odct_context *context, odct_program_kind kind,
                                      odct_program *program, odct_error *error);
odct_status odct_kernels_create(const odct_program *program, odct_kernels *kernels,
                                odct_error *error);

void odct_program_destroy(odct_program *program);

/* Leaves `kernels` zeroed. */
void odct_kernels_destroy(odct_kernels *kernels);

/* Lowers the sizes of groups to what this device can run. */
odct_tuning odct_program_fit(const odct_program *program, odct_tuning tuning);

const char *odct_stage_name(odct_stage stage);
odct_program_kind odct_stage_program(odct_stage stage);

/* The command's tag is the stage. Unless `may_overlap`, it waits for the
 * kernel. */
void odct_stage_launch(const odct_program *program, const odct_kernels *kernels,
                       const odct_tuning *tuning, const odct_stage_call *call,
                       odct_commands *commands);

#endif
