/* Times lists of steps like those of two training recipes, from files in memory to normalised
 * floats in device memory, and says how long each stage takes.
 *
 *     steps BATCH BATCHES PHOTO...
 *
 * The lists cost about what the recipes' do, but python/benchmarks/training.py has the true ones.
 */
#include <math.h>
#include <stdlib.h>

#include "internal.h"
#include "tools/diagnostics/support.h"
#include "tools/progress.h"
#include "tools/read.h"
#include "tools/text.h"
#include "tools/values.h"

enum { LARGE = 224, SMALL = 96, MOST_STEPS = 12, IN_FLIGHT = 4 };

typedef struct photo {
    cli_file file;
    uint32_t width, height;
} photo;

typedef struct view {
    odct_options options;
    odct_step steps[MOST_STEPS];
} view;

static rng choices = {1};

static double uniform(double least, double most)
{
    return least + (most - least) * rng_next(&choices) / 0x1p32;
}

static odct_step *add(view *to, odct_step_kind kind)
{
    odct_step *step = &to->steps[to->options.step_count++];
    step->kind = kind;
    return step;
}

static void start_view(view *to, const photo *from, uint32_t side, double least, double most)
{
    const double part = sqrt(uniform(least, most));
    odct_options *options = &to->options;
    *options = (odct_options){.struct_size = sizeof *options,
                              .format = ODCT_FORMAT_RGB_PLANAR,
                              .crop_width = (uint32_t)ceil(from->width * part),
                              .crop_height = (uint32_t)ceil(from->height * part),
                              .resize = ODCT_RESIZE_EXACT,
                              .width = side,
                              .height = side,
                              .mirror = rng_one_in(&choices, 2),
                              .steps = to->steps};
    options->crop_x = rng_between(&choices, 0, from->width - options->crop_width);
    options->crop_y = rng_between(&choices, 0, from->height - options->crop_height);
}

static void normalize(view *to)
{
    static const float table[3 * 256];
    add(to, ODCT_STEP_LOOKUP)->as.lookup = (odct_lookup_step){table, 32, 0};
}

/* Two of RandAugment's fifteen, each half of the time. Five of them are affine maps. */
static uint32_t draw_deit(view *to, const photo *from, uint32_t number)
{
    static const odct_step_kind kinds[] = {
        ODCT_STEP_AUTOCONTRAST, ODCT_STEP_EQUALIZE,     ODCT_STEP_INVERT,     ODCT_STEP_POSTERIZE,
        ODCT_STEP_SOLARIZE,     ODCT_STEP_SOLARIZE_ADD, ODCT_STEP_SATURATION, ODCT_STEP_CONTRAST,
        ODCT_STEP_BRIGHTNESS,   ODCT_STEP_SHARPNESS};
    (void)number;
    start_view(to, from, LARGE, 0.08, 1);
    for (int i = 0; i < 2; i++) {
        const uint32_t choice = rng_between(&choices, 0, 29);
        if (choice < 10)
            add(to, kinds[choice])->as.amount = 2;
        else if (choice < 15)
            add(to, ODCT_STEP_AFFINE)->as.affine = (odct_affine_step){
                .matrix = {0.9, 0.45, -39, -0.45, 0.9, 62}, .filter = ODCT_FILTER_BICUBIC};
    }
    normalize(to);
    if (rng_one_in(&choices, 4))
        add(to, ODCT_STEP_ERASE)->as.erase =
            (odct_erase_step){60, 60, 94, 94, .noise = ODCT_NOISE_PER_PIXEL};
    return LARGE;
}

static uint32_t draw_dino(view *to, const photo *from, uint32_t number)
{
    static const odct_step_kind jitter[] = {ODCT_STEP_BRIGHTNESS, ODCT_STEP_CONTRAST,
                                            ODCT_STEP_SATURATION, ODCT_STEP_HUE};
    const bool is_global = number < 2;
    start_view(to, from, is_global ? LARGE : SMALL, is_global ? 0.4 : 0.05, is_global ? 1 : 0.4);
    const uint32_t first = rng_between(&choices, 0, 3), count = rng_one_in(&choices, 5) ? 0 : 4;
    for (uint32_t i = 0; i < count; i++) {
        const odct_step_kind kind = jitter[(first + i) % 4];
        add(to, kind)->as.amount = kind == ODCT_STEP_HUE ? uniform(-0.1, 0.1) : uniform(0.6, 1.4);
    }
    if (rng_one_in(&choices, 5))
        add(to, ODCT_STEP_GRAY);
    if (number == 0 || rng_one_in(&choices, number == 1 ? 10 : 2))
        add(to, ODCT_STEP_BLUR)->as.amount = uniform(0.1, 2);
    if (number == 1 && rng_one_in(&choices, 5))
        add(to, ODCT_STEP_SOLARIZE)->as.amount = 128;
    normalize(to);
    return to->options.width;
}

typedef struct recipe {
    const char *name;
    uint32_t views;
    uint32_t (*draw)(view *to, const photo *from, uint32_t number); /* Returns the view's side. */
} recipe;

typedef struct batch {
    view *views;
    odct_request *requests;
    size_t count;
    cl_mem buffer;
    odct_batch *running;
} batch;

static batch draw_batch(odct_decoder *decoder, recipe kind, const photo *photos, size_t photo_count,
                        size_t images)
{
    batch own = {.count = images * kind.views};
    own.views = cli_need(calloc(own.count, sizeof *own.views));
    own.requests = cli_need(calloc(own.count, sizeof *own.requests));
    size_t size = 0;
    for (size_t i = 0; i < own.count; i++) {
        const photo *from = &photos[i / kind.views % photo_count];
        const uint32_t number = (uint32_t)(i % kind.views);
        const size_t side = kind.draw(&own.views[i], from, number);
        own.requests[i] =
            (odct_request){.struct_size = sizeof(odct_request),
                           .source = number ? ODCT_SOURCE_PREVIOUS : ODCT_SOURCE_MEMORY,
                           .data = number ? NULL : from->file.data,
                           .size = number ? 0 : from->file.size,
                           .options = &own.views[i].options,
                           .offset = size};
        size += side * side * 3 * sizeof(float);
    }
    own.buffer = need_buffer(need_queue(decoder), CL_MEM_READ_WRITE, size);
    for (size_t i = 0; i < own.count; i++)
        own.requests[i].buffer = own.buffer;
    return own;
}

/* Returns the seconds that it took. */
static double run(odct_decoder *decoder, batch *batches, size_t count, bool checks_routes)
{
    const double start = cli_now();
    for (size_t i = 0; i < count + IN_FLIGHT; i++) {
        batch *own = &batches[i % IN_FLIGHT];
        if (i >= IN_FLIGHT && odct_batch_wait(own->running) != ODCT_OK)
            cli_fail("an image has failed");
        for (size_t k = 0; i >= IN_FLIGHT && checks_routes && k < own->count; k++) {
            odct_result result = ODCT_RESULT_INIT;
            if (odct_batch_result(own->running, k, &result) || result.route != ODCT_ROUTE_DEVICE)
                cli_fail("an image has left the device route: %s", result.reason);
        }
        odct_batch_release(own->running);
        own->running = NULL;
        odct_error error;
        if (i < count)
            need_ok(odct_submit(decoder, own->requests, own->count, &own->running, &error), &error);
    }
    return cli_now() - start;
}

static void measure(odct_decoder *decoder, batch *batches, size_t count, size_t images)
{
    run(decoder, batches, count < IN_FLIGHT ? count : 4 * IN_FLIGHT, true);
    printf("%.0f images/s\n", (double)(count * images) / run(decoder, batches, count, false));
    odct_decoder_set_profiling(decoder, 1);
    odct_decoder_take_profile(decoder);
    run(decoder, batches, count, false);
    const odct_profile profile = odct_decoder_take_profile(decoder);
    odct_decoder_set_profiling(decoder, 0);
    printf("  %.1f chunks a batch, and in microseconds for each image:\n",
           (double)profile.chunks / (double)count);
    for (int row = 0; profile.rows[row].name; row++)
        if (profile.rows[row].seconds > 0)
            printf("  %-7s%-24s%8.2f\n", profile.rows[row].on_device ? "device" : "host",
                   profile.rows[row].name,
                   1e6 * profile.rows[row].seconds / (double)(count * images));
}

static photo read_photo(char *path)
{
    photo read = {0};
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    if (!cli_read(&(cli_input){.path = path}, ODCT_DEFAULT_MAX_FILE_SIZE, &read.file, &error) ||
        odct_probe(read.file.data, read.file.size, NULL, &info, &error) < 0)
        cli_fail("%s: %s", path, error.message);
    read.width = info.width;
    read.height = info.height;
    return read;
}

int main(int argc, char **argv)
{
    static const recipe recipes[] = {{"like DeiT", 1, draw_deit}, {"like DINO", 10, draw_dino}};
    if (argc < 4)
        cli_fail("usage: steps BATCH BATCHES PHOTO...");
    const size_t images = (size_t)cli_number("batch", argv[1], 1, 1024);
    const size_t count = (size_t)cli_number("batches", argv[2], 1, 99999);
    const size_t photo_count = (size_t)argc - 3;
    photo *photos = cli_need(calloc(photo_count, sizeof *photos));
    for (size_t i = 0; i < photo_count; i++)
        photos[i] = read_photo(argv[3 + i]);
    odct_decoder *decoder = need_decoder(&(odct_decoder_params){
        .struct_size = sizeof(odct_decoder_params), .route = ODCT_ROUTE_DEVICE});
    for (size_t r = 0; r < sizeof recipes / sizeof *recipes; r++) {
        batch batches[IN_FLIGHT];
        for (size_t i = 0; i < IN_FLIGHT; i++)
            batches[i] = draw_batch(decoder, recipes[r], photos, photo_count, images);
        printf("%s: ", recipes[r].name);
        measure(decoder, batches, count, images);
        for (size_t i = 0; i < IN_FLIGHT; i++) {
            need_cl(clReleaseMemObject(batches[i].buffer), "clReleaseMemObject");
            free(batches[i].requests);
            free(batches[i].views);
        }
    }
    odct_decoder_destroy(decoder);
    for (size_t i = 0; i < photo_count; i++)
        free(photos[i].file.data);
    free(photos);
    return CLI_EXIT_OK;
}
