/* A ring of batches in flight, fed from a longer ring of private copies of the files. */
#include "workload.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "lanes.h"
#include "support.h"
#include "tools/progress.h"
#include "tools/text.h"

enum { IMAGE_ALIGNMENT = 256, LARGEST_DEFAULT_BATCH = 1024, HEADER_ROOM = 4096 };

/* Even noise at quality 100 makes a file of less than twice its pixels' size. */
static size_t output_room(const workload_plan *plan, const workload_file *file)
{
    const size_t size =
        plan->encoding ? 2 * file->info.shape.size + HEADER_ROOM : file->info.shape.size;
    return (size + IMAGE_ALIGNMENT - 1) / IMAGE_ALIGNMENT * IMAGE_ALIGNMENT;
}

/* Enough work to hide a GPU's latency, in outputs that the device can hold. */
static size_t default_batch_size(odct_decoder *decoder, const workload_plan *plan)
{
    double pixels = 0;
    double bytes = 0;
    for (size_t i = 0; i < plan->file_count; i++) {
        const workload_file *file = &plan->files[i];
        pixels += (double)file->info.width * file->info.height / (double)plan->file_count;
        bytes += (double)output_room(plan, file) / (double)plan->file_count;
    }
    double count = 8e6 / pixels;
    odct_device_info device = ODCT_DEVICE_INFO_INIT;
    if (odct_decoder_device(decoder, &device) == ODCT_OK && device.type != ODCT_DEVICE_CPU) {
        const double room = fmin((double)device.max_buffer / 2, (double)device.memory / 16);
        const bool is_on_device = plan->to == TO_DEVICE || (plan->to == TO_LENT && plan->encoding &&
                                                            plan->from != FROM_PIXELS);
        count = fmin(256e6 / pixels, (is_on_device ? room : fmin(room, 200e6)) / bytes);
    }
    return (size_t)fmax(1, fmin(count, LARGEST_DEFAULT_BATCH));
}

static void make_copies(workload *load)
{
    const workload_plan *plan = &load->plan;
    const size_t wanted = plan->copies > plan->file_count ? plan->copies : plan->file_count;
    size_t batches = (wanted + plan->batch - 1) / plan->batch;
    if (batches < plan->in_flight)
        batches = plan->in_flight;
    for (size_t first = 0; first < batches * plan->batch; first += plan->batch) {
        size_t size = 0;
        for (size_t i = first; i < first + plan->batch; i++)
            size += output_room(plan, &plan->files[i % plan->file_count]);
        if (size > load->output_size)
            load->output_size = size;
    }
    if (plan->to == TO_DEVICE && load->output_size > need_device(load->decoder).max_buffer)
        cli_fail("a batch of %zu needs %zu MiB, more than the device's largest buffer", plan->batch,
                 load->output_size >> 20);
    load->set = copies_create(load->decoder, plan, batches * plan->batch);
}

workload *workload_create(odct_decoder *decoder, const workload_plan *plan)
{
    workload *load = cli_need(calloc(1, sizeof *load));
    load->decoder = decoder;
    load->plan = *plan;
    if (plan->to == TO_DEVICE)
        load->queue = need_queue(decoder);
    if (plan->batch == 0)
        load->plan.batch = default_batch_size(decoder, plan);
    make_copies(load);

    load->lanes = cli_need(calloc(plan->in_flight, sizeof *load->lanes));
    for (size_t i = 0; i < plan->in_flight; i++) {
        lane *slot = &load->lanes[i];
        slot->requests = cli_need(calloc(load->plan.batch, sizeof *slot->requests));
        slot->options = cli_need(calloc(load->plan.batch, sizeof *slot->options));
        if (plan->to == TO_DEVICE)
            slot->buffer = need_buffer(load->queue, CL_MEM_READ_WRITE, load->output_size);
        if (plan->to == TO_HOST)
            slot->memory = cli_need(aligned_alloc(IMAGE_ALIGNMENT, load->output_size));
    }
    return load;
}

void workload_destroy(workload *load)
{
    for (size_t i = 0; i < load->plan.in_flight; i++) {
        lane *slot = &load->lanes[i];
        odct_batch_release(slot->batch);
        if (slot->buffer)
            need_cl(clReleaseMemObject(slot->buffer), "clReleaseMemObject");
        free(slot->memory);
        free(slot->options);
        free(slot->requests);
    }
    copies_destroy(&load->set);
    free(load->lanes);
    free(load);
}

size_t workload_batch_size(const workload *load)
{
    return load->plan.batch;
}

/* The usual crop of training pipelines: 8% to 100% of the area, and from 3:4 to 4:3. */
static void draw_crop(rng *random, const copy *image, odct_options *options)
{
    const double area = (double)image->width * image->height * rng_between(random, 8, 100) / 100;
    const double ratio = rng_between(random, 75, 133) / 100.0;
    options->crop_width = (uint32_t)fmin(ceil(sqrt(area * ratio)), image->width);
    options->crop_height = (uint32_t)fmin(ceil(sqrt(area / ratio)), image->height);
    options->crop_x = rng_between(random, 0, image->width - options->crop_width);
    options->crop_y = rng_between(random, 0, image->height - options->crop_height);
}

static void submit(workload *load, lane *slot)
{
    const workload_plan *plan = &load->plan;
    odct_batch_release(slot->batch);
    slot->copies = load->set.copies + load->next_copy;
    load->next_copy = (load->next_copy + plan->batch) % load->set.count;

    size_t offset = 0;
    for (size_t i = 0; i < plan->batch; i++) {
        const workload_file *file = &plan->files[slot->copies[i].file];
        slot->options[i] = plan->options;
        if (plan->random_crop)
            draw_crop(&load->random, &slot->copies[i], &slot->options[i]);
        slot->requests[i] = (odct_request){
            .struct_size = sizeof(odct_request),
            .source = plan->from == FROM_FILES ? ODCT_SOURCE_PATH : ODCT_SOURCE_MEMORY,
            .path = slot->copies[i].path,
            .data = slot->copies[i].data,
            .size = file->size,
            .options = &slot->options[i],
            .pixels = slot->memory ? slot->memory + offset : NULL,
            .capacity = slot->memory ? output_room(plan, file) : 0,
            .buffer = slot->buffer,
            .offset = slot->buffer ? offset : 0,
            .encoding = plan->encoding,
        };
        if (file->image.pixels) {
            slot->requests[i].source = ODCT_SOURCE_PIXELS;
            slot->requests[i].source_pixels = &slot->copies[i].pixels;
            slot->requests[i].options = NULL;
        }
        offset += output_room(plan, file);
    }
    odct_error error;
    need_ok(odct_submit(load->decoder, slot->requests, plan->batch, &slot->batch, &error), &error);
}

void tally_add(tally *run, const workload_file *file, size_t output_size)
{
    const odct_shape *shape = &file->image.shape;
    run->images++;
    run->pixels += file->image.pixels ? (uint64_t)shape->width * shape->height
                                      : (uint64_t)file->info.width * file->info.height;
    run->bytes_in += file->image.pixels ? shape->size : file->size;
    run->bytes_out += output_size;
}

static void collect(const workload *load, const lane *slot, tally *run)
{
    odct_result result = ODCT_RESULT_INIT;
    for (size_t i = 0; i < load->plan.batch; i++) {
        const workload_file *file = &load->plan.files[slot->copies[i].file];
        if (odct_batch_result(slot->batch, i, &result) < 0) {
            run->failures++;
            continue;
        }
        tally_add(run, file, result.size);
        run->routes[result.route]++;
    }
    run->batches++;
}

/* That the process has used, in all its threads. */
static double processor_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Sleeps until the plan's rate allows another batch. */
static void keep_pace(const workload_plan *plan, double start, uint64_t batches)
{
    const double early =
        plan->rate > 0 ? start + (double)(batches * plan->batch) / plan->rate - cli_now() : 0;
    if (early > 0)
        nanosleep(&(struct timespec){(time_t)early, (long)(fmod(early, 1) * 1e9)}, NULL);
}

tally workload_run(workload *load, double seconds)
{
    const size_t in_flight = load->plan.in_flight;
    tally run = {.processor_seconds = -processor_seconds()};
    const double start = cli_now();
    uint64_t submitted = 0;
    while (submitted < in_flight)
        submit(load, &load->lanes[submitted++]);
    for (size_t turn = 0; run.batches < submitted; turn = turn + 1 < in_flight ? turn + 1 : 0) {
        collect(load, &load->lanes[turn], &run);
        keep_pace(&load->plan, start, run.batches);
        if (run.failures == 0 && cli_now() - start < seconds) {
            submit(load, &load->lanes[turn]);
            submitted++;
        }
    }
    run.seconds = cli_now() - start;
    run.processor_seconds += processor_seconds();
    return run;
}

double megapixels_per_second(const tally *run)
{
    return (double)run->pixels / run->seconds / 1e6;
}

static int compare_speed(const void *a, const void *b)
{
    const double first = megapixels_per_second(a);
    const double second = megapixels_per_second(b);
    return (first > second) - (first < second);
}

tally median_run(tally *runs, size_t count)
{
    qsort(runs, count, sizeof *runs, compare_speed);
    return runs[(count - 1) / 2];
}
