/* Times libjpeg-turbo on all threads, and plain copies to and from the device. */
#include "baselines.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "parallel.h"
#include "reference_encode.h"
#include "rows.h"
#include "support.h"
#include "tools/progress.h"
#include "tools/text.h"

enum { ROWS_PER_CALL = 16, TRANSFER_BYTES = 64 << 20, TRANSFER_TRIES = 5 };

typedef struct canvas {
    uint8_t *pixels;
    size_t capacity;
} canvas;

typedef struct libjpeg_race {
    const workload_plan *plan;
    double seconds;
    tally *runs; /* One for each thread. */
} libjpeg_race;

static odct_pixels decode_file(const workload_file *file, const odct_options *options,
                               canvas *output)
{
    error_trap trap;
    struct jpeg_decompress_struct decoder = {.err = error_trap_init(&trap)};
    if (setjmp(trap.escape))
        cli_fail("%s: libjpeg-turbo cannot decode it", file->name);
    jpeg_create_decompress(&decoder);
    decoder.mem->max_memory_to_use = 0; /* No limit, whatever $JPEGMEM says. */
    jpeg_mem_src(&decoder, file->data, file->size);
    jpeg_read_header(&decoder, TRUE);
    /* It converts no colours of a lossless file. */
    if (decoder.out_color_space != JCS_CMYK && file->info.process != ODCT_PROCESS_LOSSLESS)
        decoder.out_color_space =
            file->info.shape.format == ODCT_FORMAT_GRAY ? JCS_GRAYSCALE : JCS_RGB;
    if (options->scale_num) {
        decoder.scale_num = options->scale_num;
        decoder.scale_denom = options->scale_denom;
    }
    decoder.do_fancy_upsampling = !options->no_smooth;
    jpeg_start_decompress(&decoder);

    const size_t row_size = (size_t)decoder.output_width * (size_t)decoder.output_components *
                            (decoder.data_precision > 8 ? 2 : 1);
    const size_t height = decoder.output_height;
    if (output->capacity < row_size * (height + ROWS_PER_CALL)) {
        free(output->pixels);
        output->capacity = row_size * (height + ROWS_PER_CALL);
        output->pixels = cli_need(malloc(output->capacity));
    }
    while (decoder.output_scanline < height) {
        JSAMPROW rows[ROWS_PER_CALL];
        for (size_t i = 0; i < ROWS_PER_CALL; i++)
            rows[i] = output->pixels + (decoder.output_scanline + i) * row_size;
        read_rows(&decoder, rows, ROWS_PER_CALL);
    }
    static const odct_format formats[] = {
        [1] = ODCT_FORMAT_GRAY, [3] = ODCT_FORMAT_RGB, [4] = ODCT_FORMAT_CMYK};
    const odct_pixels pixels = {.format = formats[decoder.output_components],
                                .width = decoder.output_width,
                                .height = decoder.output_height,
                                .data = output->pixels,
                                .size = row_size * height};
    jpeg_destroy_decompress(&decoder);
    return pixels;
}

/* Returns the bytes written. */
static size_t process_file(const workload_file *file, const workload_plan *plan, canvas *output)
{
    const odct_pixels pixels = file->image.pixels ? reference_pixels(&file->image)
                                                  : decode_file(file, &plan->options, output);
    if (!plan->encoding)
        return pixels.size;
    const image_file encoded = reference_encode(&pixels, plan->encoding);
    if (!encoded.data)
        cli_fail("%s: libjpeg-turbo cannot encode it", file->name);
    free(encoded.data);
    return encoded.size;
}

static void run_thread(void *context, size_t thread)
{
    const libjpeg_race *race = context;
    const workload_plan *plan = race->plan;
    canvas output = {0};
    size_t next = thread * plan->file_count / plan->threads;
    process_file(&plan->files[next], plan, &output); /* To warm up. */

    tally run = {0};
    const double start = cli_now();
    do {
        const workload_file *file = &plan->files[next++ % plan->file_count];
        tally_add(&run, file, process_file(file, plan, &output));
        run.seconds = cli_now() - start;
    } while (run.seconds < race->seconds);
    race->runs[thread] = run;
    free(output.pixels);
}

tally time_libjpeg(const workload_plan *plan, double seconds)
{
#ifdef __GLIBC__
    /* Otherwise every progressive image would pay for fresh pages. */
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    mallopt(M_TOP_PAD, 64 << 20);
#endif
    libjpeg_race race = {plan, seconds, cli_need(calloc(plan->threads, sizeof(tally)))};
    parallel_for(plan->threads, plan->threads, run_thread, &race);

    /* The mean of the threads' times, so that none is charged for waiting on the last. */
    tally sum = {0};
    for (unsigned i = 0; i < plan->threads; i++) {
        sum.seconds += race.runs[i].seconds / plan->threads;
        sum.images += race.runs[i].images;
        sum.pixels += race.runs[i].pixels;
        sum.bytes_in += race.runs[i].bytes_in;
        sum.bytes_out += race.runs[i].bytes_out;
    }
    free(race.runs);
    return sum;
}

transfer_limits time_transfers(odct_decoder *decoder)
{
    cl_command_queue queue = need_queue(decoder);
    const size_t size = TRANSFER_BYTES;
    cl_mem on_device = need_buffer(queue, CL_MEM_READ_WRITE, size);
    cl_mem pinned = need_buffer(queue, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size);
    cl_int code;
    void *on_host = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size,
                                       0, NULL, NULL, &code);
    need_cl(code, "clEnqueueMapBuffer");
    memset(on_host, 1, size);

    transfer_limits best = {0};
    for (int i = 0; i < TRANSFER_TRIES; i++) {
        const double start = cli_now();
        need_cl(clEnqueueWriteBuffer(queue, on_device, CL_TRUE, 0, size, on_host, 0, NULL, NULL),
                "clEnqueueWriteBuffer");
        /* A blocking write may return before the bytes have arrived. */
        need_cl(clFinish(queue), "clFinish");
        const double middle = cli_now();
        need_cl(clEnqueueReadBuffer(queue, on_device, CL_TRUE, 0, size, on_host, 0, NULL, NULL),
                "clEnqueueReadBuffer");
        best.download = fmax(best.download, (double)size / (cli_now() - middle));
        best.upload = fmax(best.upload, (double)size / (middle - start));
    }

    need_cl(clEnqueueUnmapMemObject(queue, pinned, on_host, 0, NULL, NULL),
            "clEnqueueUnmapMemObject");
    need_cl(clFinish(queue), "clFinish");
    need_cl(clReleaseMemObject(pinned), "clReleaseMemObject");
    need_cl(clReleaseMemObject(on_device), "clReleaseMemObject");
    return best;
}
