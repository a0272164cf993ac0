/* Printing a plan: the IDCT of each component, the operations after it, any encoding, and the
 * output. */
#include "steps.h"

#include <inttypes.h>
#include <stdlib.h>

#include "jpeg/header.h"
#include "kernels/png.h"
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

/* The lines between the operations and the output. */
static uint32_t encoding_lines(const odct_plan *plan)
{
    return !plan->settings ? 0 : plan->png ? 3 : 1;
}

static const char *describe_encoding(FILE *text, const odct_plan *plan, uint32_t line)
{
    const odct_png *png = plan->png;
    if (!png) {
        const odct_frame frame = odct_plan_frame(plan);
        fprintf(text, "%ux%u MCUs of %u blocks", frame.mcus_wide, frame.mcus_high,
                odct_frame_mcu_blocks(&frame));
        return "dct";
    }
    const uint64_t row_size = (uint64_t)png->width * png->pixel_size;
    const uint64_t blocks = ODCT_DIV_UP((1 + row_size) * png->height, ODCT_SEGMENT_BYTES);
    if (line == 0) {
        fprintf(text, "Paeth, %u rows of %" PRIu64 " bytes", png->height, row_size);
        return "filter";
    }
    if (line == 1) {
        fprintf(text, "runs and Huffman tables, in %" PRIu64 " block%s", blocks,
                blocks > 1 ? "s" : "");
        return "deflate";
    }
    fputs("Adler-32, and a CRC-32 for each block", text);
    return "checksums";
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
    const uint32_t later = line - plan->planes.count - 1 - plan->operation_count;
    if (later < encoding_lines(plan))
        return describe_encoding(text, plan, later);
    fprintf(text, "%ux%u %s, ", plan->shape.width, plan->shape.height,
            cli_color_names[plan->shape.format]);
    if (plan->png)
        fprintf(text, "a PNG file of %u bits", plan->png->bits);
    else if (plan->settings)
        fputs("a JPEG file", text);
    else
        fprintf(text, "%zu bytes", plan->shape.size);
    return "output";
}

struct file_plan {
    odct_plan plan;
    odct_settings *settings;
};

static odct_status make_plan(odct_bytes file, const odct_options *options,
                             const odct_encoding *encoding, file_plan *made, odct_error *error)
{
    odct_parsed_container container;
    odct_header header;
    odct_status status = odct_container_read(options->container, &container, error);
    if (status == ODCT_OK)
        status = odct_header_read(file, &container, false, &header, error);
    if (status < ODCT_OK)
        return status;
    odct_subject subject = odct_file_subject(&header);
    subject.encoding = encoding;
    status = odct_plan_make(subject, options, &made->plan, error);
    if (status != ODCT_OK || !encoding)
        return status;
    status = odct_settings_create(encoding, &made->settings, error);
    return status == ODCT_OK ? odct_plan_encode(&made->plan, made->settings, error) : status;
}

odct_status plan_steps(const void *data, size_t size, const odct_options *options,
                       const odct_encoding *encoding, file_plan **made, odct_error *error)
{
    *made = cli_need(calloc(1, sizeof **made));
    return make_plan((odct_bytes){data, size}, options, encoding, *made, error);
}

void free_steps(file_plan *made)
{
    if (made) {
        odct_plan_clear(&made->plan);
        free(made->settings);
    }
    free(made);
}

void print_steps(const file_plan *made, bool json)
{
    const odct_plan *plan = &made->plan;
    if (json)
        cli_json_array("plan");
    for (uint32_t line = 0;
         line <= plan->planes.count + 1 + plan->operation_count + encoding_lines(plan); line++) {
        char *detail = NULL;
        size_t length;
        FILE *text = cli_need(open_memstream(&detail, &length));
        const char *name = describe_line(text, plan, line);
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
