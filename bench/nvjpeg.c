/* Times nvJPEG from JPEG bytes in ordinary host memory to interleaved RGB in device memory, or
 * for deep files to their own samples in 16 bits.
 *
 *     nvjpeg-bench SECONDS RUNS SETTING[,SETTING...] FILE...
 *
 * A setting is BACKEND:THREADS:BATCH, and each thread decodes batches of its own. Every setting
 * gets a short trial, and the fastest is then timed properly. Each figure is a line of JSON; the
 * last is the median of the winner's runs. */
#include <cuda_runtime_api.h>
#include <nvjpeg.h>
#include <stdlib.h>
#include <string.h>

#include "tools/diagnostics/parallel.h"
#include "tools/json.h"
#include "tools/progress.h"
#include "tools/read.h"
#include "tools/text.h"
#include "tools/values.h"

enum { IMAGE_ALIGNMENT = 512, WARM_UP_BATCHES = 2, MOST_RUNS = 99 };

/* The first three use the batched call, with Huffman decoding in that place. PHASED takes one
 * image at a time through the decoupled calls, with Huffman decoding on the GPU. */
typedef enum backend { HARDWARE, GPU, CPU, PHASED, LOSSLESS } backend;
static const char *const backend_names[] = {"hardware", "gpu", "cpu", "phased", "lossless", NULL};

typedef struct photo {
    cli_file file;
    size_t width, height, pitch;
    nvjpegOutputFormat_t format; /* That of the first serves for all. */
} photo;

typedef struct rate {
    double megapixels, images; /* A second. */
} rate;

typedef struct worker {
    const char *failed_call; /* The first, or NULL. */
    int failed_code;
    const unsigned char **data;
    size_t *sizes;
    nvjpegImage_t *images;
    void *output;
    double batch_pixels;
    rate speed; /* Of the last run. */
    cudaStream_t stream;
    nvjpegJpegState_t state;
    /* For PHASED only. */
    nvjpegJpegDecoder_t decoder;
    nvjpegJpegStream_t parsed;
    nvjpegDecodeParams_t params;
    nvjpegBufferPinned_t pinned;
    nvjpegBufferDevice_t scratch;
} worker;

typedef struct setting {
    const photo *photos;
    size_t photo_count;
    backend kind;
    unsigned threads;
    size_t batch;
    double seconds;
    nvjpegHandle_t library;
    worker *workers;
} setting;

/* Makes a CUDA or nvJPEG call unless the worker has failed already. Back ends refuse some files,
 * so a failure must only cost one setting. */
#define TRY(self, call, ...)                                                                       \
    do {                                                                                           \
        if (!(self)->failed_call && ((self)->failed_code = (int)call(__VA_ARGS__)) != 0)           \
            (self)->failed_call = #call;                                                           \
    } while (0)

static void decode_batch(const setting *job, worker *self)
{
    nvjpegHandle_t library = job->library;
    if (job->kind != PHASED) {
        TRY(self, nvjpegDecodeBatched, library, self->state, self->data, self->sizes, self->images,
            self->stream);
        TRY(self, cudaStreamSynchronize, self->stream);
        return;
    }
    for (size_t i = 0; i < job->batch; i++) {
        TRY(self, nvjpegJpegStreamParse, library, self->data[i], self->sizes[i], 0, 0,
            self->parsed);
        TRY(self, nvjpegDecodeJpegHost, library, self->decoder, self->state, self->params,
            self->parsed);
        TRY(self, nvjpegDecodeJpegTransferToDevice, library, self->decoder, self->state,
            self->parsed, self->stream);
        TRY(self, nvjpegDecodeJpegDevice, library, self->decoder, self->state, &self->images[i],
            self->stream);
        TRY(self, cudaStreamSynchronize, self->stream);
    }
}

static size_t output_room(const photo *image)
{
    const size_t size = image->pitch * image->height;
    return (size + IMAGE_ALIGNMENT - 1) / IMAGE_ALIGNMENT * IMAGE_ALIGNMENT;
}

static void lay_out_batch(const setting *job, worker *self, size_t first)
{
    self->data = cli_need(calloc(job->batch, sizeof *self->data));
    self->sizes = cli_need(calloc(job->batch, sizeof *self->sizes));
    self->images = cli_need(calloc(job->batch, sizeof *self->images));
    size_t size = 0;
    for (size_t i = 0; i < job->batch; i++)
        size += output_room(&job->photos[(first + i) % job->photo_count]);
    TRY(self, cudaMalloc, &self->output, size);

    size_t offset = 0;
    for (size_t i = 0; i < job->batch && !self->failed_call; i++) {
        const photo *image = &job->photos[(first + i) % job->photo_count];
        self->data[i] = image->file.data;
        self->sizes[i] = image->file.size;
        self->images[i].channel[0] = (unsigned char *)self->output + offset;
        self->images[i].pitch[0] = image->pitch;
        self->batch_pixels += (double)(image->width * image->height);
        offset += output_room(image);
    }
}

static void start_worker(void *context, size_t index)
{
    const setting *job = context;
    worker *self = &job->workers[index];
    nvjpegHandle_t library = job->library;
    lay_out_batch(job, self, index * job->batch);
    TRY(self, cudaStreamCreateWithFlags, &self->stream, cudaStreamNonBlocking);
    if (job->kind == PHASED) {
        TRY(self, nvjpegDecoderCreate, library, NVJPEG_BACKEND_GPU_HYBRID, &self->decoder);
        TRY(self, nvjpegDecoderStateCreate, library, self->decoder, &self->state);
        TRY(self, nvjpegBufferPinnedCreate, library, NULL, &self->pinned);
        TRY(self, nvjpegBufferDeviceCreate, library, NULL, &self->scratch);
        TRY(self, nvjpegStateAttachPinnedBuffer, self->state, self->pinned);
        TRY(self, nvjpegStateAttachDeviceBuffer, self->state, self->scratch);
        TRY(self, nvjpegJpegStreamCreate, library, &self->parsed);
        TRY(self, nvjpegDecodeParamsCreate, library, &self->params);
        TRY(self, nvjpegDecodeParamsSetOutputFormat, self->params, job->photos->format);
    } else {
        TRY(self, nvjpegJpegStateCreate, library, &self->state);
        TRY(self, nvjpegDecodeBatchedInitialize, library, self->state, (int)job->batch, 1,
            job->photos->format);
    }
    for (int i = 0; i < WARM_UP_BATCHES; i++)
        decode_batch(job, self);
}

static void run_worker(void *context, size_t index)
{
    const setting *job = context;
    worker *self = &job->workers[index];
    const double start = cli_now();
    double batches = 0;
    double elapsed = 0;
    do {
        decode_batch(job, self);
        batches++;
        elapsed = cli_now() - start;
    } while (elapsed < job->seconds && !self->failed_call);
    self->speed.megapixels = batches * self->batch_pixels / elapsed / 1e6;
    self->speed.images = batches * (double)job->batch / elapsed;
}

/* Settings are never torn down, apart from their outputs: the process is about to end anyway. */
static void free_outputs(const setting *job)
{
    for (unsigned i = 0; i < job->threads; i++) {
        worker *self = &job->workers[i];
        TRY(self, cudaFree, self->output);
    }
}

static void start_setting(setting *job)
{
    static const nvjpegBackend_t backends[] = {
        [HARDWARE] = NVJPEG_BACKEND_HARDWARE,
        [GPU] = NVJPEG_BACKEND_GPU_HYBRID,
        [CPU] = NVJPEG_BACKEND_HYBRID,
        [PHASED] = NVJPEG_BACKEND_GPU_HYBRID,
        [LOSSLESS] = NVJPEG_BACKEND_LOSSLESS_JPEG,
    };
    job->workers = cli_need(calloc(job->threads, sizeof *job->workers));
    TRY(job->workers, nvjpegCreateEx, backends[job->kind], NULL, NULL, 0, &job->library);
    if (!job->workers->failed_call)
        parallel_for(job->threads, job->threads, start_worker, job);
}

static bool has_failed(const setting *job)
{
    for (unsigned i = 0; i < job->threads; i++) {
        const worker *self = &job->workers[i];
        if (self->failed_call) {
            fprintf(stderr, "%s:%u:%zu: %s failed with error %d\n", backend_names[job->kind],
                    job->threads, job->batch, self->failed_call, self->failed_code);
            return true;
        }
    }
    return false;
}

/* Zero if any call has failed. */
static rate run_setting(setting *job, double seconds)
{
    rate sum = {0};
    if (has_failed(job))
        return sum;
    job->seconds = seconds;
    parallel_for(job->threads, job->threads, run_worker, job);
    if (has_failed(job))
        return sum;
    for (unsigned i = 0; i < job->threads; i++) {
        sum.megapixels += job->workers[i].speed.megapixels;
        sum.images += job->workers[i].speed.images;
    }
    return sum;
}

static void print_rate(const setting *job, rate speed)
{
    cli_json_object(NULL);
    cli_json_string("backend", backend_names[job->kind]);
    cli_json_integer("threads", job->threads);
    cli_json_integer("batch", job->batch);
    cli_json_number("megapixels_per_second", speed.megapixels);
    cli_json_number("images_per_second", speed.images);
    cli_json_end_object();
}

static photo *read_photos(char **paths, size_t count)
{
    photo *photos = cli_need(calloc(count, sizeof *photos));
    for (size_t i = 0; i < count; i++) {
        const cli_input input = {.path = paths[i]};
        cli_file *file = &photos[i].file;
        odct_options options = ODCT_OPTIONS_INIT;
        options.deep = 1;
        odct_info info = ODCT_INFO_INIT;
        odct_error error;
        if (!cli_read(&input, ODCT_DEFAULT_MAX_FILE_SIZE, file, &error) ||
            odct_probe(file->data, file->size, &options, &info, &error) < 0)
            cli_fail("%s: %s", paths[i], error.message);
        photos[i].width = info.width;
        photos[i].height = info.height;
        const bool is_deep = info.precision > 8;
        photos[i].pitch = photos[i].width * (is_deep ? 2 * info.components : 3);
        photos[i].format = is_deep ? NVJPEG_OUTPUT_UNCHANGEDI_U16 : NVJPEG_OUTPUT_RGBI;
    }
    return photos;
}

static setting parse_setting(char *text)
{
    const int kind = cli_choice("backend", strsep(&text, ":"), backend_names);
    uint32_t numbers[2];
    if (!text || !cli_split_numbers(text, ":", numbers) || numbers[0] == 0 || numbers[1] == 0)
        cli_fail("a setting is BACKEND:THREADS:BATCH, such as gpu:4:1024");
    return (setting){.kind = (backend)kind, .threads = numbers[0], .batch = numbers[1]};
}

static int compare_rates(const void *a, const void *b)
{
    const double first = ((const rate *)a)->megapixels;
    const double second = ((const rate *)b)->megapixels;
    return (first > second) - (first < second);
}

int main(int argc, char **argv)
{
    if (argc < 5)
        cli_fail("usage: nvjpeg-bench SECONDS RUNS BACKEND:THREADS:BATCH[,...] FILE...");
    const double seconds = strtod(argv[1], NULL);
    const size_t runs = (size_t)cli_number("runs", argv[2], 1, MOST_RUNS);
    const size_t photo_count = (size_t)argc - 4;
    const photo *photos = read_photos(argv + 4, photo_count);

    setting best = {0};
    double fastest = 0;
    for (char *rest = argv[3]; rest;) {
        setting job = parse_setting(strsep(&rest, ","));
        job.photos = photos;
        job.photo_count = photo_count;
        start_setting(&job);
        const rate speed = run_setting(&job, seconds / 3);
        print_rate(&job, speed);
        if (speed.megapixels > fastest) {
            free_outputs(&best);
            best = job;
            fastest = speed.megapixels;
        } else {
            free_outputs(&job);
        }
    }
    if (fastest == 0)
        cli_fail("nvJPEG decoded these files with none of the settings");

    rate speeds[MOST_RUNS];
    for (size_t i = 0; i < runs; i++)
        speeds[i] = run_setting(&best, seconds);
    qsort(speeds, runs, sizeof *speeds, compare_rates);
    print_rate(&best, speeds[(runs - 1) / 2]);
    return speeds[0].megapixels > 0 ? CLI_EXIT_OK : CLI_EXIT_FAILURE;
}
