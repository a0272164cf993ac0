/* The scans of a file that is being written, as jpeg_simple_progression() chooses them. */
#include "jpeg/progression.h"

#include "util/numbers.h"

enum { EACH = ODCT_MAX_COMPONENTS }; /* In place of a component: a scan for each in turn. */

static const odct_pass sequential[] = {{0, 0, 63, 0, 0}};

static const odct_pass for_ycbcr[] = {
    {0, 0, 0, 0, 1},  {0, 1, 5, 0, 2}, {2, 1, 63, 0, 1}, {1, 1, 63, 0, 1}, {0, 6, 63, 0, 2},
    {0, 1, 63, 2, 1}, {0, 0, 0, 1, 0}, {2, 1, 63, 1, 0}, {1, 1, 63, 1, 0}, {0, 1, 63, 1, 0},
};

static const odct_pass for_others[] = {
    {0, 0, 0, 0, 1},     {EACH, 1, 5, 0, 2}, {EACH, 6, 63, 0, 2},
    {EACH, 1, 63, 2, 1}, {0, 0, 0, 1, 0},    {EACH, 1, 63, 1, 0},
};

static uint32_t expand(const odct_pass *script, size_t length, uint32_t components,
                       odct_pass *passes)
{
    uint32_t count = 0;
    for (const odct_pass *line = script; line < script + length; line++) {
        for (uint32_t c = 0; c < (line->component == EACH ? components : 1); c++) {
            passes[count] = *line;
            passes[count++].component = line->component == EACH ? (uint8_t)c : line->component;
        }
    }
    return count;
}

uint32_t odct_list_passes(const odct_frame *frame, odct_pass passes[ODCT_MAX_PASSES])
{
    if (frame->process != ODCT_PROCESS_PROGRESSIVE)
        return expand(sequential, ODCT_COUNT(sequential), frame->components, passes);
    if (frame->colorspace == ODCT_COLORSPACE_YCBCR)
        return expand(for_ycbcr, ODCT_COUNT(for_ycbcr), frame->components, passes);
    return expand(for_others, ODCT_COUNT(for_others), frame->components, passes);
}

uint32_t odct_list_tables(const odct_frame *frame, odct_pass pass, uint8_t ids[4])
{
    const uint32_t last_slot = odct_table_slot(frame, pass.first ? pass.component : 1);
    uint32_t count = 0;
    for (uint32_t slot = odct_table_slot(frame, pass.component); slot <= last_slot; slot++) {
        if (!pass.first && !pass.high)
            ids[count++] = (uint8_t)slot;
        if (pass.last)
            ids[count++] = (uint8_t)(0x10 | slot);
    }
    return count;
}
