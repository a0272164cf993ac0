/* Putting together an element for each operation, and one for the output. */
#include "host/pipeline.h"

#include "host/quality.h"
#include "jpeg/encode.h"

static bool open_element(odct_element *element, const odct_operation *operation)
{
    element->operation = operation;
    element->take = operation->type->take;
    element->row = odct_element_allocate(element, 1, odct_row_size(operation->out));
    return element->row && (!operation->type->open || operation->type->open(element));
}

static void compress_row(odct_element *element, const uint8_t *row)
{
    odct_compressor_take(element->state, row, 0, 1);
}

static void write_png_row(odct_element *element, const uint8_t *row)
{
    odct_png_writer_take(element->state, row);
}

static odct_element *last_of(const odct_pipeline *pipeline)
{
    return &pipeline->elements[pipeline->count - 1];
}

bool odct_pipeline_open(odct_pipeline *pipeline, const odct_output *output)
{
    const odct_plan *plan = &output->plan;
    const odct_operation *operations = odct_plan_operations(plan);
    const odct_operation *final =
        plan->operation_count ? &operations[plan->operation_count - 1] : NULL;
    /* A turn can write to any surface, so one that turns nothing stores the output. */
    const bool ends_with_turn = !plan->settings && final && final->type == &odct_turn_type;
    const odct_form form = final ? final->out : plan->form;
    const uint32_t count = plan->operation_count + !ends_with_turn;
    *pipeline = (odct_pipeline){.output = output,
                                .count = count,
                                .elements = calloc(count, sizeof(odct_element)),
                                .store = {.type = &odct_turn_type, .in = form, .out = form}};
    if (!pipeline->elements)
        return false;
    for (uint32_t i = 0; i + 1 < count; i++)
        if (!open_element(&pipeline->elements[i], &operations[i]))
            return false;

    odct_element *last = last_of(pipeline);
    if (odct_plan_searches(plan)) {
        last->output = odct_element_allocate(last, form.height, odct_row_size(form));
        last->surface = odct_interleaved_surface(0, odct_row_size(form), form.channels, 1);
        return last->output && open_element(last, &pipeline->store);
    }
    if (plan->png) {
        last->take = write_png_row;
        last->state = odct_png_writer_create(plan->png);
        return last->state;
    }
    if (plan->settings) {
        const odct_frame frame = odct_plan_frame(plan);
        last->take = compress_row;
        last->state = odct_compressor_create(plan->settings, &frame, plan->shape.format);
        return last->state;
    }
    last->output = output->place.bytes;
    last->surface = odct_shape_surface(&plan->shape, 0, 0, output->place.pitch);
    return open_element(last, ends_with_turn ? final : &pipeline->store);
}

odct_status odct_pipeline_finish(odct_pipeline *pipeline, odct_error *error)
{
    odct_file *file = pipeline->output->file;
    if (odct_plan_searches(&pipeline->output->plan))
        return odct_host_search_quality(pipeline->output, last_of(pipeline)->output,
                                        odct_row_size(pipeline->store.out), error);
    if (pipeline->output->plan.png)
        return odct_png_writer_finish(last_of(pipeline)->state, &file->bytes, &file->size, error);
    return pipeline->output->plan.settings
               ? odct_compressor_finish(last_of(pipeline)->state, &file->bytes, &file->size, error)
               : ODCT_OK;
}

void odct_pipeline_close(odct_pipeline *pipeline)
{
    if (!pipeline->elements)
        return;
    if (last_of(pipeline)->take == compress_row)
        odct_compressor_destroy(last_of(pipeline)->state);
    if (last_of(pipeline)->take == write_png_row)
        odct_png_writer_destroy(last_of(pipeline)->state);
    for (odct_element *each = pipeline->elements; each <= last_of(pipeline); each++) {
        if (each->operation && each->operation->type->close)
            each->operation->type->close(each);
        for (uint32_t i = 0; i < each->allocation_count; i++)
            free(each->allocations[i]);
    }
    free(pipeline->elements);
}
