/* The cost model. Its figures are from an H100 and server cores. */
#include "sched/cost.h"

#include "steps/loops.h"
#include "util/numbers.h"

/* About what finding the platforms, a context and a cached program take together. Starting after
 * that much work on the host, a job of any length loses at most this long. */
#define START_SECONDS 0.6

/* Fewer images say too little about those that are to come. */
enum { MIN_SAMPLE = 8 };

/* A round trip to the device takes about this long, however little it carries. */
#define ROUND_TRIP_SECONDS 300e-6

/* The device traces all of a batch's progressive scans at once, so it takes as long as the slowest
 * of them does, and about this much more. */
#define TRACE_EXTRA_SECONDS 1e-3
#define TRACE_BYTE_SECONDS 130e-9
#define TRACE_DC_BLOCK_SECONDS 170e-9

/* What a host thread takes over a byte of a file with several scans, or with arithmetic coding. */
#define SLOW_BYTE_SECONDS 90e-9

/* With no other batch to fill the gaps, each wake-up adds to a batch's time. A GPU finishes a few
 * megabytes within this long; a batch that takes longer hardly notices them. */
#define AWAKE_SECONDS 2e-3

/* A slab should be worth waking a thread for. */
#define SLAB_SECONDS 1e-3

/* The rows of MCUs in a tall slab. Every slab decodes two more. */
enum { TALL_SLAB_ROWS = 32 };

/* How many times as long as reading its coefficients the host takes to make a PNG file of an image.
 */
enum { PNG_SLOWDOWN = 4 };

/* What the search for a quality costs, in encodings. Those at low qualities are quicker. */
enum { USUAL_TRIALS = 6 };

/* For each byte of a photo's pixels. zlib's levels from 2 on take this long at the least. */
static double png_seconds(int level)
{
    return level == 0 ? 1e-9 : level == ODCT_FAST_PNG_LEVEL ? 16e-9 : 35e-9;
}

/* For each pixel of a photo, in a JPEG file at quality 90. */
static double encoding_seconds(const odct_plan *plan)
{
    if (plan->png)
        return png_seconds(plan->png->level) * plan->png->pixel_size;
    const odct_encoding *encoding = &plan->settings->encoding;
    const double once = encoding->progressive ? 42e-9 : encoding->optimize ? 16e-9 : 7e-9;
    return encoding->max_bytes ? USUAL_TRIALS * once : once;
}

static bool resamples(const odct_plan *plan)
{
    const odct_operation *operations = odct_plan_operations(plan);
    for (uint32_t i = 0; i < plan->operation_count; i++)
        if (operations[i].type == &odct_resample_type)
            return true;
    return false;
}

/* For each pixel that is resized. */
static double resampling_seconds(void)
{
    return odct_best_loops() == &odct_plain_loops ? 15e-9 : 4e-9;
}

/* For each pixel that it makes, if that is much more than a copy takes. */
static double operation_seconds(const odct_operation *operation)
{
    const odct_operation_type *type = operation->type;
    if (type == &odct_affine_type)
        return operation->affine.taps == 1 ? 3e-9 : 10e-9 * operation->affine.taps;
    if (type == &odct_blur_type)
        return 3e-9 * operation->blur.passes;
    if (type == &odct_opencv_type || type == &odct_srgb_type)
        return 10e-9;
    return type == &odct_pointwise_type || type == &odct_sharpen_type ? 6e-9 : 0;
}

static double steps_seconds(const odct_plan *plan)
{
    const odct_operation *each = odct_plan_operations(plan);
    double seconds = 0;
    for (uint32_t i = 0; i < plan->operation_count; i++, each++)
        seconds += operation_seconds(each) * each->out.width * each->out.height;
    return seconds;
}

/* The work that a device could take over. Fitted to libjpeg-turbo: about 150 MP/s at 1.5 bits a
 * pixel, 70 at 4. */
static double host_seconds(const odct_header *header, const odct_output *output)
{
    const double per_byte =
        header->frame.multi_scan || header->frame.arithmetic ? SLOW_BYTE_SECONDS : 23e-9;
    double seconds = 0, most_read = 0;
    for (; output; output = output->next) {
        const odct_plan *plan = &output->plan;
        const double read = odct_plan_share_read(plan);
        most_read = ODCT_MAX(most_read, read);
        if (plan->start != ODCT_START_PIXELS || plan->operation_count)
            seconds += (resamples(plan) ? resampling_seconds() : 2.3e-9) *
                       (double)plan->peak_pixels * read;
        seconds += steps_seconds(plan);
        if (odct_kernels_encode(output))
            seconds += encoding_seconds(plan) * plan->shape.width * plan->shape.height;
    }
    return seconds + per_byte * (double)header->file.size * most_read;
}

odct_load odct_load_of(const odct_header *header, const odct_output *outputs)
{
    const double seconds = odct_device_pays(header, outputs) ? host_seconds(header, outputs) : 0;
    const bool is_traced =
        header->frame.process == ODCT_PROCESS_PROGRESSIVE && !header->frame.arithmetic;
    return (odct_load){header->file.size, is_traced ? header->file.size : 0, seconds, seconds};
}

void odct_load_add(odct_load *load, const odct_load *more)
{
    load->bytes += more->bytes;
    load->progressive_bytes += more->progressive_bytes;
    load->seconds += more->seconds;
    load->longest = ODCT_MAX(load->longest, more->longest);
}

odct_load odct_load_scaled(odct_load load, double factor)
{
    return (odct_load){(uint64_t)((double)load.bytes * factor),
                       (uint64_t)((double)load.progressive_bytes * factor), load.seconds * factor,
                       load.longest};
}

static double wall_seconds(const odct_load *load, unsigned threads)
{
    return ODCT_MAX(load->seconds / threads, load->longest);
}

void odct_host_work_add(odct_host_work *work, const odct_load *load, size_t images,
                        unsigned threads, unsigned batches_in_flight)
{
    /* Small batches that are in flight together run side by side. */
    const size_t room = ODCT_MAX(threads / ODCT_MAX(images, 1), 1);
    const double wall = wall_seconds(load, threads) / (double)ODCT_MIN(batches_in_flight, room);
    /* A lone image is no reason: it would be on its way through the host by then. */
    work->wall_seconds += images == 1 ? ODCT_MIN(wall, START_SECONDS / 2) : wall;
    work->seconds += load->seconds;
    work->images += images;
}

bool odct_start_pays(const odct_host_work *work, size_t to_come, unsigned threads)
{
    const double each = work->images >= MIN_SAMPLE ? work->seconds / (double)work->images : 0;
    return work->wall_seconds + each * (double)to_come / threads >= START_SECONDS;
}

bool odct_round_trip_pays(const odct_load *load, unsigned threads)
{
    return wall_seconds(load, threads) >= ROUND_TRIP_SECONDS;
}

/* A lane waits while the host compresses its pixels, so threads would stand idle if that were most
 * of the work. */
bool odct_device_pays(const odct_header *header, const odct_output *outputs)
{
    double left = 0;
    for (const odct_output *output = outputs; output; output = output->next)
        if (output->file && !odct_kernels_encode(output))
            left += encoding_seconds(&output->plan) * output->plan.shape.width *
                    output->plan.shape.height;
    return left == 0 || left < host_seconds(header, outputs);
}

/* Whether the device would be through the file's slowest scan before one thread was through the
 * file, or all were through the batch's progressive files. So a batch near the limit is shared. */
bool odct_tracing_pays(const odct_load *load, unsigned threads, const odct_script *script)
{
    double slowest = 0;
    uint64_t bytes = 0;
    for (const odct_scan *scan = script->scans; scan < script->scans + script->count; scan++) {
        const double seconds = scan->first == 0 && !scan->refines
                                   ? TRACE_DC_BLOCK_SECONDS * scan->blocks
                                   : TRACE_BYTE_SECONDS * (double)scan->coded.size;
        slowest = ODCT_MAX(slowest, seconds);
        bytes += scan->coded.size;
    }
    return slowest + TRACE_EXTRA_SECONDS <
           SLOW_BYTE_SECONDS * (double)ODCT_MAX(bytes, load->progressive_bytes / threads);
}

/* If few images' coefficients fit in the working set, most threads would stand idle. Fewer
 * suffice if the device spares them a PNG file of the full size. */
bool odct_hybrid_pays(const odct_device_job *device_job, odct_footprint budget, unsigned threads)
{
    const odct_output *output = device_job->image.outputs;
    const odct_plan *plan = &output->plan;
    const bool spares_png =
        plan->png && odct_kernels_encode(output) && plan->planes.scale == 8 && !resamples(plan);
    const unsigned needed = spares_png ? ODCT_DIV_UP(threads, PNG_SLOWDOWN) : threads;
    return device_job->footprint.pinned <= budget.pinned / needed;
}

/* Only an image that takes longer than a thread's share of the batch would leave others idle. Two
 * slabs for each thread even out their differences, if they are tall enough for their overlap. */
size_t odct_slabs_for(const odct_load *load, const odct_header *header, const odct_output *outputs,
                      unsigned threads)
{
    const double seconds = header->frame.restart_interval ? host_seconds(header, outputs) : 0;
    if (threads < 2 || load->seconds == 0 || seconds <= load->seconds / threads)
        return 1;
    const double each = header->frame.mcus_high / threads >= 2 * TALL_SLAB_ROWS ? 2 : 1;
    return (size_t)ODCT_CLAMP(seconds / SLAB_SECONDS, 1, each * threads);
}

/* Only a caller who does little but wait for one batch after another wants to pay for it. */
double odct_awake_seconds(double pause, double duration)
{
    return pause < duration / 2 ? AWAKE_SECONDS : 0;
}
