/* Times nvJPEG's encoder from interleaved RGB in device memory to files in pinned host memory, at
 * quality 90 and 4:2:0.
 *
 *     nvjpeg-encode-bench SECONDS RUNS plain|optimize|progressive THREADS[,THREADS...] FILE...
 *
 * It takes one image a call, so each thread has a stream of its own. Every count of threads gets a
 * short trial, and the fastest is then timed properly. Each figure is a line of JSON; the last is
 * the median of the winner's runs. */
#include <cuda_runtime_api.h>
#include <nvjpeg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/diagnostics/parallel.h"
#include "tools/diagnostics/reference.h"
#include "tools/diagnostics/workload.h"
#include "tools/json.h"
#include "tools/progress.h"
#include "tools/read.h"
#include "tools/text.h"
#include "tools/values.h"

enum { QUALITY = 90, MOST_RUNS = 99, MOST_THREADS = 256 };

typedef enum coding { PLAIN, OPTIMIZE, PROGRESSIVE } coding;
static const char *const coding_names[] = {"plain", "optimize", "progressive", NULL};

typedef struct picture {
    nvjpegImage_t image;
    int width, height;
} picture;

typedef struct worker {
    cudaStream_t stream;
    nvjpegEncoderState_t state;
    nvjpegEncoderParams_t params;
    void *file;
    tally run;
} worker;

typedef struct race {
    picture *pictures;
    size_t count, largest, room; /* The index of the largest, and its bytes. */
    coding kind;
    nvjpegHandle_t library;
    worker workers[MOST_THREADS];
    unsigned started, threads;
    double seconds;
} race;

#define NEED(call, ...)                                                                            \
    do {                                                                                           \
        const int code = (int)call(__VA_ARGS__);                                                   \
        if (code != 0)                                                                             \
            cli_fail("%s failed with %d", #call, code);                                            \
    } while (0)

static void load_picture(race *job, size_t index, char *path)
{
    const cli_input input = {.path = path};
    cli_file file = {0};
    odct_error error;
    if (!cli_read(&input, ODCT_DEFAULT_MAX_FILE_SIZE, &file, &error))
        cli_fail("%s: %s", path, error.message);
    const reference_image decoded = reference_decode(file.data, file.size, NULL);
    if (!decoded.pixels)
        cli_fail("%s: %s", path, decoded.message);
    void *pixels;
    NEED(cudaMalloc, &pixels, decoded.shape.size);
    NEED(cudaMemcpy, pixels, decoded.pixels, decoded.shape.size, cudaMemcpyHostToDevice);
    job->pictures[index] =
        (picture){{.channel = {pixels}, .pitch = {3 * (size_t)decoded.shape.width}},
                  (int)decoded.shape.width,
                  (int)decoded.shape.height};
    if (decoded.shape.size > job->room) {
        job->largest = index;
        job->room = decoded.shape.size;
    }
    free(decoded.pixels);
    free(file.data);
}

static void encode(const race *job, worker *self, const picture *one)
{
    size_t size = job->room;
    NEED(nvjpegEncodeImage, job->library, self->state, self->params, &one->image, NVJPEG_INPUT_RGBI,
         one->width, one->height, self->stream);
    NEED(nvjpegEncodeRetrieveBitstream, job->library, self->state, self->file, &size, self->stream);
    NEED(cudaStreamSynchronize, self->stream);
    self->run.pixels += (uint64_t)one->width * (uint64_t)one->height;
    self->run.images++;
}

/* The largest picture makes it allocate all that it will need. */
static void start_worker(const race *job, worker *self)
{
    NEED(cudaMallocHost, &self->file, job->room);
    NEED(cudaStreamCreateWithFlags, &self->stream, cudaStreamNonBlocking);
    NEED(nvjpegEncoderStateCreate, job->library, &self->state, self->stream);
    NEED(nvjpegEncoderParamsCreate, job->library, &self->params, self->stream);
    NEED(nvjpegEncoderParamsSetQuality, self->params, QUALITY, self->stream);
    NEED(nvjpegEncoderParamsSetSamplingFactors, self->params, NVJPEG_CSS_420, self->stream);
    NEED(nvjpegEncoderParamsSetOptimizedHuffman, self->params, job->kind != PLAIN, self->stream);
    if (job->kind == PROGRESSIVE)
        NEED(nvjpegEncoderParamsSetEncoding, self->params, NVJPEG_ENCODING_PROGRESSIVE_DCT_HUFFMAN,
             self->stream);
    encode(job, self, &job->pictures[job->largest]);
}

static void run_worker(void *context, size_t thread)
{
    race *job = context;
    worker *self = &job->workers[thread];
    self->run = (tally){0};
    const double start = cli_now();
    for (size_t next = thread * job->count / job->threads; self->run.seconds < job->seconds;
         next++) {
        encode(job, self, &job->pictures[next % job->count]);
        self->run.seconds = cli_now() - start;
    }
}

/* Takes the mean of the threads' times, so that none is charged for waiting on the last. */
static tally run_race(race *job, unsigned threads, double seconds)
{
    while (job->started < threads)
        start_worker(job, &job->workers[job->started++]);
    job->threads = threads;
    job->seconds = seconds;
    parallel_for(threads, threads, run_worker, job);
    tally sum = {0};
    for (const worker *each = job->workers; each < job->workers + threads; each++) {
        sum.seconds += each->run.seconds / threads;
        sum.pixels += each->run.pixels;
        sum.images += each->run.images;
    }
    return sum;
}

static void print_run(unsigned threads, tally run)
{
    cli_json_object(NULL);
    cli_json_integer("threads", threads);
    cli_json_number("megapixels_per_second", megapixels_per_second(&run));
    cli_json_number("images_per_second", (double)run.images / run.seconds);
    cli_json_end_object();
}

int main(int argc, char **argv)
{
    static race job;
    const double seconds = argc < 6 ? 0 : strtod(argv[1], NULL);
    if (!(seconds > 0))
        cli_fail("usage: nvjpeg-encode-bench SECONDS RUNS CODING THREADS[,...] FILE...");
    const size_t runs = (size_t)cli_number("runs", argv[2], 1, MOST_RUNS);
    job.kind = (coding)cli_choice("coding", argv[3], coding_names);
    job.count = (size_t)argc - 5;
    job.pictures = cli_need(calloc(job.count, sizeof *job.pictures));
    for (size_t i = 0; i < job.count; i++)
        load_picture(&job, i, argv[5 + i]);
    NEED(nvjpegCreateSimple, &job.library);

    unsigned best = 1;
    double fastest = 0;
    for (char *rest = argv[4]; rest;) {
        const unsigned threads =
            (unsigned)cli_number("threads", strsep(&rest, ","), 1, MOST_THREADS);
        run_race(&job, threads, seconds / 10);
        const tally trial = run_race(&job, threads, seconds / 4);
        print_run(threads, trial);
        if (megapixels_per_second(&trial) > fastest) {
            fastest = megapixels_per_second(&trial);
            best = threads;
        }
    }
    tally tallies[MOST_RUNS];
    for (size_t i = 0; i < runs; i++)
        tallies[i] = run_race(&job, best, seconds);
    print_run(best, median_run(tallies, runs));
    return CLI_EXIT_OK;
}
