/* Reading a source's blocks, turning them, and writing them out. */
#include "host/blocks.h"

#include "jpeg/decode.h"
#include "jpeg/encode.h"
#include "steps/turn.h"
#include "util/error.h"

#include <stdlib.h>

/* Finds the components of a frame whose blocks lie without gaps. */
static void find_components(const odct_frame *frame, const int16_t *blocks, odct_block_rows *found)
{
    for (uint32_t c = 0; c < frame->components; c++) {
        const odct_component *own = &frame->component[c];
        found[c] = (odct_block_rows){blocks, own->blocks_wide};
        blocks += 64 * (size_t)own->blocks_wide * own->blocks_high;
    }
}

/* The blocks are in `*memory`, which the caller frees. */
static odct_status read_file(odct_host_job *job, odct_block_rows *found, int16_t **memory,
                             odct_error *error)
{
    const odct_frame *frame = &job->header->frame;
    size_t starts[ODCT_MAX_COMPONENTS], terms = 0;
    for (uint32_t c = 0; c < frame->components; c++) {
        starts[c] = terms;
        found[c].stride = (size_t)frame->mcus_wide * frame->component[c].h;
        terms += 64 * found[c].stride * frame->mcus_high * frame->component[c].v;
    }
    *memory = malloc(terms * sizeof **memory); /* NOLINT: a frame has blocks. */
    if (!*memory)
        return ODCT_NO_MEMORY(error);
    odct_block_request request = {.strict = job->strict};
    for (uint32_t c = 0; c < frame->components; c++)
        found[c].first = request.blocks[c] = *memory + starts[c];
    const odct_status status = odct_decode_blocks(job->header, &request, error);
    job->consumed = request.consumed;
    return status;
}

static void turn_block(int16_t *restrict to, const int16_t *restrict from, bool transposes,
                       const int16_t *restrict signs)
{
    int16_t transposed[64];
    if (transposes) {
        for (size_t y = 0; y < 8; y++)
#pragma GCC unroll 8
            for (size_t x = 0; x < 8; x++)
                transposed[8 * y + x] = from[8 * x + y];
    }
    const int16_t *terms = transposes ? transposed : from;
    for (size_t i = 0; i < 64; i++)
        to[i] = (int16_t)(terms[i] * signs[i]);
}

static odct_block_rows taken_of(const odct_block_plan *plan, uint32_t c, odct_block_rows source)
{
    source.first += 64 * (plan->taken[c].top * source.stride + plan->taken[c].left);
    return source;
}

/* To mirror a block is to negate its odd frequencies along that axis. */
static void turn_all(const odct_block_plan *plan, const odct_block_rows *source, int16_t *to)
{
    const odct_symmetry turn = plan->turn;
    int16_t signs[64];
    for (int i = 0; i < 64; i++)
        signs[i] = (turn.flips_x && i % 2) != (turn.flips_y && i / 8 % 2) ? -1 : 1;
    for (uint32_t c = 0; c < plan->frame.components; c++) {
        const odct_block_steps steps = odct_block_plan_steps(plan, c, (uint32_t)source[c].stride);
        const int16_t *first = taken_of(plan, c, source[c]).first + 64 * steps.first;
        for (uint32_t y = 0; y < plan->frame.component[c].blocks_high; y++)
            for (uint32_t x = 0; x < plan->frame.component[c].blocks_wide; x++, to += 64)
                turn_block(to, first + 64 * (x * steps.x_step + y * steps.y_step), turn.transposes,
                           signs);
    }
}

static odct_status write_file(const odct_output *output, const odct_block_rows *source,
                              odct_error *error)
{
    const odct_plan *plan = &output->plan;
    const odct_frame frame = odct_plan_frame(plan);
    odct_block_rows components[ODCT_MAX_COMPONENTS];
    int16_t *turned = NULL;
    if (odct_is_identity(plan->blocks->turn)) {
        for (uint32_t c = 0; c < frame.components; c++)
            components[c] = taken_of(plan->blocks, c, source[c]);
    } else {
        turned = malloc(plan->shape.size);
        if (!turned)
            return ODCT_NO_MEMORY(error);
        turn_all(plan->blocks, source, turned);
        find_components(&frame, turned, components);
    }
    const odct_status status = odct_compress_blocks(
        plan->settings, &frame, components, &output->file->bytes, &output->file->size, error);
    free(turned);
    return status;
}

odct_status odct_host_blocks(odct_host_job *job, const odct_output *first, const odct_output *end,
                             odct_error *error)
{
    odct_block_rows source[ODCT_MAX_COMPONENTS] = {{0}};
    int16_t *memory = NULL;
    odct_status status = ODCT_OK;
    if (job->picture)
        find_components(&job->header->frame, (const int16_t *)job->picture->bytes, source);
    else
        status = read_file(job, source, &memory, error);
    for (const odct_output *output = first; status >= ODCT_OK && output != end;
         output = output->next) {
        const odct_status written = output->file ? write_file(output, source, error) : ODCT_OK;
        if (!output->file)
            turn_all(output->plan.blocks, source, (int16_t *)output->place.bytes);
        status = written == ODCT_OK ? status : written;
    }
    free(memory);
    return status;
}

odct_status odct_host_file_of_blocks(const odct_host_job *job, odct_file *file, odct_error *error)
{
    static const odct_settings plain;
    odct_frame frame = job->header->frame;
    frame.quantizers = job->picture->quantizers;
    for (uint32_t c = 0; c < frame.components; c++)
        frame.component[c].quantizer_slot = c;
    odct_block_rows components[ODCT_MAX_COMPONENTS];
    find_components(&frame, (const int16_t *)job->picture->bytes, components);
    return odct_compress_blocks(&plain, &frame, components, &file->bytes, &file->size, error);
}
