/* Checks that what a workload has put out comes from its last run, and equals the oracle's. */
#include <stdlib.h>
#include <string.h>

#include "lanes.h"
#include "parallel.h"
#include "reference_encode.h"
#include "support.h"
#include "tools/text.h"

enum { SPOILED = 0x5a, LARGEST_FILL = 1 << 30 };

/* Fills the start and copies it on, because NVIDIA's driver 580 fails on fills past 4 GiB. */
static void spoil_buffer(const workload *load, cl_mem buffer)
{
    const cl_uint pattern = SPOILED * 0x01010101U;
    for (size_t at = 0; at < load->output_size; at += LARGEST_FILL) {
        const size_t rest = load->output_size - at;
        const size_t size = rest < LARGEST_FILL ? rest : LARGEST_FILL;
        if (at == 0)
            need_cl(clEnqueueFillBuffer(load->queue, buffer, &pattern, sizeof pattern, 0, size, 0,
                                        NULL, NULL),
                    "clEnqueueFillBuffer");
        else
            need_cl(clEnqueueCopyBuffer(load->queue, buffer, buffer, 0, at, size, 0, NULL, NULL),
                    "clEnqueueCopyBuffer");
    }
    need_cl(clFinish(load->queue), "clFinish");
}

void workload_spoil(workload *load)
{
    for (size_t l = 0; l < load->plan.in_flight; l++) {
        const lane *slot = &load->lanes[l];
        if (slot->buffer) {
            spoil_buffer(load, slot->buffer);
            continue;
        }
        odct_result result = ODCT_RESULT_INIT;
        for (size_t i = 0; slot->batch && i < load->plan.batch; i++) {
            if (odct_batch_result(slot->batch, i, &result) >= 0)
                memset(result.pixels, SPOILED, result.size);
        }
    }
}

/* `scratch` has room for the image. `encoded` is its file, if the plan encodes. */
static void check_image(workload *load, const lane *slot, size_t index,
                        const reference_image *expected, image_file encoded, uint8_t *scratch)
{
    odct_result result = ODCT_RESULT_INIT;
    const bool decoded = odct_batch_result(slot->batch, index, &result) >= 0;
    if (decoded && slot->buffer) {
        need_cl(clEnqueueReadBuffer(load->queue, slot->buffer, CL_TRUE,
                                    slot->requests[index].offset, result.shape.size, scratch, 0,
                                    NULL, NULL),
                "clEnqueueReadBuffer");
    }
    const difference first =
        load->plan.encoding
            ? reference_compare_file(encoded, &result)
            : reference_compare(expected, &result, slot->buffer ? scratch : result.pixels, 0);
    if (!decoded || first.found) {
        const char *name = load->plan.files[slot->copies[index].file].name;
        char *problem = cli_format("%s: %s", name, decoded ? first.text : result.message);
        free(atomic_exchange(&load->problem, problem));
    }
}

/* Checks every image that came from one file. They share a reference unless their crops differ. */
static void check_file(void *context, size_t index)
{
    workload *load = context;
    const workload_file *file = &load->plan.files[index];
    uint8_t *scratch = cli_need(malloc(file->info.shape.size));
    reference_image expected = {0};
    image_file encoded = {0};
    for (size_t l = 0; l < load->plan.in_flight; l++) {
        const lane *slot = &load->lanes[l];
        for (size_t i = 0; i < load->plan.batch; i++) {
            if (slot->copies[i].file != index)
                continue;
            if (!expected.pixels || load->plan.random_crop) {
                free(expected.pixels);
                expected = reference_decode(file->data, file->size, &slot->options[i]);
                if (file->image.pixels) /* Bare pixels have no orientation to carry over. */
                    expected.orientation = 1;
                free(encoded.data);
                encoded = load->plan.encoding && expected.pixels
                              ? reference_encode_image(&expected, load->plan.encoding)
                              : (image_file){0};
            }
            check_image(load, slot, i, &expected, encoded, scratch);
        }
    }
    free(encoded.data);
    free(expected.pixels);
    free(scratch);
}

char *workload_check(workload *load)
{
    parallel_for(load->plan.threads, load->plan.file_count, check_file, load);
    return atomic_exchange(&load->problem, NULL);
}
