/* Printing a plan: the IDCT of each component, the operations after it, and the output. */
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

static void describe_color(FILE *text, const odct_plan *plan)
{
    static const char *const conversions[] = {
        "ycbcr to rgb",      "invert",      "cmyk to rgb", "rgb to gray",
        "swap red and blue", "alpha first", "0 is no ink"};
    const odct_rect region = plan->region;
    fprintf(text, "%ux%u+%u+%u of %ux%u", region.width, region.height, region.left, region.top,
            plan->planes.width, plan->planes.height);
    for (size_t bit = 0; bit < ODCT_COUNT(conversions); bit++)
        if (plan->conversion >> bit & 1)
            fprintf(text, ", %s", conversions[bit]);
}

/* This and the next return the line's name. */
static const char *describe_start(FILE *text, const odct_plan *plan)
{
    if (plan->start == ODCT_START_COLOR) {
        describe_color(text, plan);
        return "color";
    }
    if (plan->video.x_ratio * plan->video.y_ratio > 1)
        fprintf(text, "with chroma averaged %ux%u", plan->video.x_ratio, plan->video.y_ratio);
    else
        fputs("as they are", text);
    return "planes";
}

static const char *describe_line(FILE *text, const odct_plan *plan, uint32_t line)
{
    if (line < plan->planes.count) {
        describe_idct(text, &plan->planes, line);
        return plan->planes.is_lossless ? "predict" : "idct";
    }
    if (line == plan->planes.count)
        return describe_start(text, plan);
    if (line <= plan->planes.count + plan->operation_count) {
        const odct_operation *operation =
            &odct_plan_operations(plan)[line - plan->planes.count - 1];
        operation->type->describe(operation, text);
        return operation->type->name;
    }
    fprintf(text, "%ux%u %s, %zu bytes", plan->shape.width, plan->shape.height,
            cli_color_names[plan->shape.format], plan->shape.size);
    return "output";
}

void print_steps(const void *data, size_t size, const odct_options *options, bool json)
{
    odct_parsed_container facts;
    odct_header header;
    odct_plan plan;
    odct_error error;
    if (odct_container_read(options->container, &facts, &error) != ODCT_OK ||
        odct_header_read((odct_bytes){data, size}, &facts, false, &header, &error) < ODCT_OK ||
        odct_plan_make(odct_file_subject(&header), options, &plan, &error) != ODCT_OK)
        cli_fail("%s", error.message);

    if (json)
        cli_json_array("plan");
    for (uint32_t line = 0; line <= plan.planes.count + 1 + plan.operation_count; line++) {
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
    odct_plan_clear(&plan);
}
