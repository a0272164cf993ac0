/* Printing a plan: the IDCT of each component, the steps after it, and the output. */
#include "steps.h"

#include <stdlib.h>

#include "jpeg/header.h"
#include "plan/plan.h"
#include "tools/json.h"
#include "tools/names.h"
#include "tools/text.h"
#include "util/numbers.h"

static void describe_idct(FILE *text, const odct_planes *planes, uint32_t c)
{
    const odct_sampling *plane = &planes->sampling[c];
    const odct_rect blocks = plane->blocks;
    if (planes->is_lossless)
        fprintf(text, "component %u, samples %ux%u+%u+%u", c, blocks.width, blocks.height,
                blocks.left, blocks.top);
    else
        fprintf(text, "component %u, blocks %ux%u+%u+%u, to %ux%u samples each", c, blocks.width,
                blocks.height, blocks.left, blocks.top, plane->idct_size, plane->idct_size);
    if (plane->upsampling != ODCT_COPY)
        fprintf(text, ", to be %s %ux%u",
                plane->upsampling == ODCT_REPLICATE ? "replicated" : "smoothly upsampled",
                plane->x_ratio, plane->y_ratio);
}

static void describe_color(FILE *text, const odct_plan *plan, const odct_step *step)
{
    static const char *const conversions[] = {
        "ycbcr to rgb",      "invert",      "cmyk to rgb", "rgb to gray",
        "swap red and blue", "alpha first", "0 is no ink"};
    fprintf(text, "%ux%u+%u+%u of %ux%u", step->width, step->height, step->color.left,
            step->color.top, plan->planes.width, plan->planes.height);
    for (size_t bit = 0; bit < ODCT_COUNT(conversions); bit++)
        if (step->color.conversion >> bit & 1)
            fprintf(text, ", %s", conversions[bit]);
}

static void describe_resampling(FILE *text, const odct_step *step)
{
    const odct_axis *axis = &step->resample.axis;
    fprintf(text, "%s %u to %u, %s", step->resample.vertical ? "height" : "width", axis->inputs,
            axis->outputs, cli_filter_names[axis->filter]);
    if (axis->count < axis->outputs)
        fprintf(text, ", only %u from %u on", axis->count, axis->first);
}

/* Returns the step's name. */
static const char *describe_step(FILE *text, const odct_plan *plan, const odct_step *step)
{
    switch (step->kind) {
    case ODCT_STEP_PLANES:
        if (step->planes.x_ratio * step->planes.y_ratio > 1)
            fprintf(text, "with chroma averaged %ux%u", step->planes.x_ratio, step->planes.y_ratio);
        else
            fputs("as they are", text);
        return "planes";
    case ODCT_STEP_COLOR:
        describe_color(text, plan, step);
        return "color";
    case ODCT_STEP_REDUCE:
        fprintf(text, "by %ux%u to %ux%u", step->reduce.x, step->reduce.y, step->width,
                step->height);
        return "reduce";
    case ODCT_STEP_RESAMPLE:
        describe_resampling(text, step);
        return "resample";
    case ODCT_STEP_TRANSPOSE:
        fprintf(text, "to %ux%u", step->width, step->height);
        return "transpose";
    case ODCT_STEP_FLIP:
        fprintf(text, "%s%s%s", step->flip.x ? "left to right" : "",
                step->flip.x && step->flip.y ? " and " : "", step->flip.y ? "top to bottom" : "");
        return "flip";
    case ODCT_STEP_FINISH:
        fprintf(text, "to %ux%u of %u bits", step->width, step->height, plan->shape.bits);
        return "finish";
    case ODCT_STEP_ENCODE:
        break;
    }
    fputs("as a JPEG file", text);
    return "encode";
}

static const char *describe_line(FILE *text, const odct_plan *plan, uint32_t line)
{
    if (line < plan->planes.count) {
        describe_idct(text, &plan->planes, line);
        return plan->planes.is_lossless ? "predict" : "idct";
    }
    if (line < plan->planes.count + plan->step_count)
        return describe_step(text, plan, &plan->steps[line - plan->planes.count]);
    fprintf(text, "%ux%u %s, %zu bytes", plan->shape.width, plan->shape.height,
            cli_color_names[plan->shape.format], plan->shape.size);
    return "output";
}

void print_steps(const void *data, size_t size, const odct_options *options, bool json)
{
    odct_facts facts;
    odct_header header;
    odct_plan plan;
    odct_error error;
    if (odct_facts_read(options->container, &facts, &error) != ODCT_OK ||
        odct_header_read((odct_bytes){data, size}, &facts, false, &header, &error) < ODCT_OK ||
        odct_plan_make(&header.frame, options, header.exif.orientation, &plan, &error) != ODCT_OK)
        cli_fail("%s", error.message);

    if (json)
        cli_json_array("plan");
    for (uint32_t line = 0; line <= plan.planes.count + plan.step_count; line++) {
        char *detail = NULL;
        size_t length;
        FILE *text = cli_need(open_memstream(&detail, &length));
        const char *name = describe_line(text, &plan, line);
        cli_need(fclose(text) == 0 ? detail : NULL);
        if (json) {
            cli_json_object(NULL);
            cli_json_string("step", name);
            cli_json_string("detail", detail);
            cli_json_end_object();
        } else {
            printf("  %-10s %s\n", name, detail);
        }
        free(detail);
    }
    if (json)
        cli_json_end_array();
}
