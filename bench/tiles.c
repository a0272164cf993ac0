/* Times the tiles of a slide or map, with shared tables, into one canvas in device memory.
 *
 *     tiles ACROSS BATCH RUNS FOLDER PHOTO...
 *
 * The photos are cut into 256x256 tiles of 4:2:0 at quality 80, which repeat to fill a square of
 * ACROSS by ACROSS, and are submitted BATCH at a time. They are also written to FOLDER with their
 * tables, for nvjpeg-bench. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "jpeg/markers.h"
#include "octodct_cl.h"
#include "tools/diagnostics/reference.h"
#include "tools/diagnostics/support.h"
#include "tools/json.h"
#include "tools/progress.h"
#include "tools/read.h"
#include "tools/text.h"
#include "tools/values.h"

enum { SIDE = 256, ROW_SIZE = 3 * SIDE, MOST_TILES = 4096, MOST_RUNS = 999, IN_FLIGHT = 8 };

typedef struct tile {
    uint8_t *stream; /* Without tables. */
    size_t size;
    reference_image expected;
} tile;

typedef struct slide {
    tile tiles[MOST_TILES];
    size_t count;
    uint8_t tables[1024];
    size_t tables_size;
} slide;

static size_t append(uint8_t *to, size_t size, const void *bytes, size_t count)
{
    memcpy(to + size, bytes, count);
    return size + count;
}

/* All files have the same tables. */
static void add_tile(slide *all, odct_bytes file)
{
    tile *next = &all->tiles[all->count++];
    next->expected = reference_decode(file.data, file.size, NULL);
    next->stream = cli_need(malloc(file.size));
    next->size = append(next->stream, 0, file.data, 2);
    all->tables_size = append(all->tables, 0, file.data, 2);
    odct_bytes rest = {file.data + 2, file.size - 2};
    for (odct_marker marker = {0}; marker.code != ODCT_SOS && odct_next_marker(&rest, &marker);) {
        if (marker.code == ODCT_DQT || marker.code == ODCT_DHT)
            all->tables_size =
                append(all->tables, all->tables_size, marker.after - 2, marker.body.size + 4);
        else if (marker.code != ODCT_APP0)
            next->size = append(next->stream, next->size, marker.after - 2, marker.body.size + 4);
    }
    next->size = append(next->stream, next->size, rest.data, rest.size);
    all->tables_size = append(all->tables, all->tables_size, "\xFF\xD9", 2);
}

static void cut_photo(slide *all, odct_decoder *decoder, char *path, const char *folder)
{
    cli_file file = {0};
    odct_error error;
    if (!cli_read(&(cli_input){.path = path}, ODCT_DEFAULT_MAX_FILE_SIZE, &file, &error))
        cli_fail("%s: %s", path, error.message);
    const reference_image photo = reference_decode(file.data, file.size, NULL);
    const size_t across = photo.shape.width / SIDE, pitch = 3 * (size_t)photo.shape.width;
    for (size_t i = 0; i < across * (photo.shape.height / SIDE) && all->count < MOST_TILES; i++) {
        const odct_pixels pixels = {.struct_size = sizeof pixels,
                                    .width = SIDE,
                                    .height = SIDE,
                                    .pitch = pitch,
                                    .data = photo.pixels + i / across * SIDE * pitch +
                                            i % across * ROW_SIZE,
                                    .size = (SIDE - 1) * pitch + ROW_SIZE};
        odct_encoding encoding = {.struct_size = sizeof encoding, .quality = 80};
        const odct_request request = {.struct_size = sizeof request,
                                      .source = ODCT_SOURCE_PIXELS,
                                      .source_pixels = &pixels,
                                      .encoding = &encoding};
        odct_result result = ODCT_RESULT_INIT;
        if (odct_decode(decoder, &request, &result) != ODCT_OK)
            cli_fail("%s: %s", path, result.message);
        char *name = cli_format("%s/%04zu.jpg", folder, all->count);
        FILE *whole = fopen(name, "wb");
        if (!whole || fwrite(result.pixels, result.size, 1, whole) != 1 || fclose(whole) != 0)
            cli_fail("cannot write %s", name);
        add_tile(all, (odct_bytes){result.pixels, result.size});
        free(name);
        free(result.pixels);
    }
    free(photo.pixels);
    free(file.data);
}

typedef struct canvas_job {
    odct_decoder *decoder;
    odct_request *requests;
    size_t count, batch;
} canvas_job;

static void finish_batch(odct_batch *batch, size_t count, bool checks_routes)
{
    if (odct_batch_wait(batch) != ODCT_OK)
        cli_fail("a tile has failed");
    for (size_t i = 0; checks_routes && i < count; i++) {
        odct_result result = ODCT_RESULT_INIT;
        if (odct_batch_result(batch, i, &result) != ODCT_OK || result.route != ODCT_ROUTE_DEVICE)
            cli_fail("a tile has left the device route: %s", result.reason);
    }
    odct_batch_release(batch);
}

/* From the first submission to the last release. */
static double time_canvas(const canvas_job *job, bool checks_routes)
{
    const double start = cli_now();
    const size_t batches = job->count / job->batch;
    odct_batch *in_flight[IN_FLIGHT];
    for (size_t i = 0; i < batches + IN_FLIGHT; i++) {
        odct_batch **own = &in_flight[i % IN_FLIGHT];
        odct_error error;
        if (i >= IN_FLIGHT)
            finish_batch(*own, job->batch, checks_routes);
        if (i < batches && odct_submit(job->decoder, job->requests + i * job->batch, job->batch,
                                       own, &error) != ODCT_OK)
            cli_fail("%s", error.message);
    }
    return cli_now() - start;
}

static void check_canvas(const slide *all, cl_command_queue queue, cl_mem canvas, size_t across)
{
    const size_t pitch = across * ROW_SIZE;
    uint8_t *band = cli_need(malloc(SIDE * pitch));
    for (size_t i = 0; i < across * across; i++) {
        if (i % across == 0)
            need_cl(clEnqueueReadBuffer(queue, canvas, CL_TRUE, i / across * SIDE * pitch,
                                        SIDE * pitch, band, 0, NULL, NULL),
                    "clEnqueueReadBuffer");
        const uint8_t *expected = all->tiles[i % all->count].expected.pixels;
        for (size_t y = 0; y < SIDE; y++)
            if (memcmp(band + y * pitch + i % across * ROW_SIZE, expected + y * ROW_SIZE,
                       ROW_SIZE) != 0)
                cli_fail("tile %zu differs from libjpeg-turbo's", i);
    }
    free(band);
}

static int compare_seconds(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const slide *all, const canvas_job *job, size_t runs)
{
    static double seconds[MOST_RUNS];
    for (int warm_up = 0; warm_up < 2; warm_up++)
        time_canvas(job, true);
    const clock_t before = clock();
    double sum = 0, bytes = 0;
    for (size_t i = 0; i < runs; i++)
        sum += seconds[i] = time_canvas(job, false);
    const double busy = (double)(clock() - before) / CLOCKS_PER_SEC;
    qsort(seconds, runs, sizeof *seconds, compare_seconds);
    for (size_t i = 0; i < all->count; i++)
        bytes += (double)all->tiles[i].size;
    cli_json_object(NULL);
    cli_json_integer("tiles", job->count);
    cli_json_integer("batch", job->batch);
    cli_json_number("bytes_per_tile", bytes / (double)all->count);
    cli_json_number("images_per_second", (double)job->count / seconds[runs / 2]);
    cli_json_number("host_cores", busy / sum);
    cli_json_end_object();
}

int main(int argc, char **argv)
{
    if (argc < 6)
        cli_fail("usage: tiles ACROSS BATCH RUNS FOLDER PHOTO...");
    const size_t across = (size_t)cli_number("across", argv[1], 1, 255), count = across * across;
    const size_t batch = (size_t)cli_number("batch", argv[2], 1, count);
    const size_t runs = (size_t)cli_number("runs", argv[3], 1, MOST_RUNS);
    if (count % batch != 0)
        cli_fail("%zu tiles are no whole number of batches", count);
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = ODCT_ROUTE_HOST;
    odct_decoder *decoder = need_decoder(&params);
    static slide all;
    for (int i = 5; i < argc; i++)
        cut_photo(&all, decoder, argv[i], argv[4]);
    odct_decoder_destroy(decoder);
    if (!all.count)
        cli_fail("no photo is as large as a tile");

    params.route = ODCT_ROUTE_DEVICE;
    decoder = need_decoder(&params);
    cl_command_queue queue = need_queue(decoder);
    cl_context context;
    cl_int code;
    need_cl(clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL),
            "clGetCommandQueueInfo");
    cl_mem canvas =
        clCreateBuffer(context, CL_MEM_READ_WRITE, count * SIDE * ROW_SIZE, NULL, &code);
    need_cl(code, "clCreateBuffer");
    const odct_container container = {
        .struct_size = sizeof container, .tables = all.tables, .tables_size = all.tables_size};
    const odct_options options = {.struct_size = sizeof options, .container = &container};
    odct_request *requests = cli_need(calloc(count, sizeof *requests));
    for (size_t i = 0; i < count; i++) {
        /* A copy each, so that the caches hold no more of them than of a real slide. */
        const tile *own = &all.tiles[i % all.count];
        requests[i] =
            (odct_request){.struct_size = sizeof *requests,
                           .data = memcpy(cli_need(malloc(own->size)), own->stream, own->size),
                           .size = own->size,
                           .options = &options,
                           .buffer = canvas,
                           .offset = (i / across * across * SIDE + i % across) * ROW_SIZE,
                           .pitch = across * ROW_SIZE};
    }
    measure(&all, &(canvas_job){decoder, requests, count, batch}, runs);
    check_canvas(&all, queue, canvas, across);
    for (size_t i = 0; i < count; i++)
        free((void *)requests[i].data);
    free(requests);
    need_cl(clReleaseMemObject(canvas), "clReleaseMemObject");
    odct_decoder_destroy(decoder);
    return CLI_EXIT_OK;
}
