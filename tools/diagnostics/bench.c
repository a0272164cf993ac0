/* octodct bench: times the library on the user's files, beside libjpeg-turbo. */
#include <stdlib.h>
#include <string.h>

#include "bench_report.h"
#include "commands.h"
#include "encode_flag.h"
#include "support.h"
#include "tools/names.h"
#include "tools/options.h"
#include "tools/read.h"
#include "tools/text.h"
#include "tools/values.h"

/* What --measure can name. The first three are the values of `destination`. */
enum { MEASURE_LIBJPEG = TO_HOST + 1, MEASURE_LIMITS, MEASURE_STAGES, MEASURE_COUNT };

static const char *const measure_names[] = {"device", "lent",   "host", "libjpeg",
                                            "limits", "stages", NULL};

static const char *const origin_names[] = {"memory", "borrowed",      "files",
                                           "pixels", "device-pixels", NULL};

enum { MOST_RUNS = 99 };

typedef struct benchmark {
    cli_settings settings;
    workload_plan plan;
    double seconds;
    size_t runs;
    bool chosen; /* --measure was given. */
    bool wanted[MEASURE_COUNT];
    odct_decoder *decoder;
    bool has_device;
    odct_device_info device;
    transfer_limits limits;
} benchmark;

static void parse_measures(const char *list, benchmark *job)
{
    job->chosen = list != NULL;
    for (int i = 0; i < MEASURE_COUNT; i++)
        job->wanted[i] = !list;
    if (!list)
        return;
    char *words = cli_need(strdup(list));
    for (char *rest = words; rest;)
        job->wanted[cli_choice("measure", strsep(&rest, ","), measure_names)] = true;
    free(words);
    if (job->wanted[MEASURE_STAGES] && !job->wanted[TO_DEVICE] && !job->wanted[TO_LENT] &&
        !job->wanted[TO_HOST])
        cli_fail("--measure '%s': stages go with device, lent or host", list);
}

static double parse_seconds(const char *text)
{
    char *end;
    const double seconds = strtod(text, &end);
    if (*end || !(seconds > 0 && seconds <= 3600))
        cli_fail("--seconds '%s': expected a number above 0 and up to 3600, such as 0.5", text);
    return seconds;
}

static benchmark parse_arguments(int argc, char **argv)
{
    const char *measure = NULL;
    const char *batch = NULL;
    const char *in_flight = "3";
    const char *seconds = "1";
    const char *runs = "3";
    const char *random_crop = NULL;
    const char *from = "memory";
    const char *copies = "1";
    const char *rate = NULL;
    const char *encode = NULL;
    const cli_flag flags[] = {
        {"measure", "LIST",
         "some of device, lent, host (where the pixels go),\n"
         "libjpeg, limits and stages (default: all)",
         &measure, 0},
        {"from", "PLACE",
         "where the files are: memory (default), borrowed\nmemory, or files under $TMPDIR; for "
         "--encode also\ntheir pixels or device-pixels",
         &from, 0},
        {"copies", "N", "cycle through at least this many copies of them", &copies, 0},
        {"rate", "N", "ask for this many images a second (default: all it can)", &rate, 0},
        {"batch", "N", "images in a batch (default: to suit the device)", &batch, 0},
        {"in-flight", "N", "batches submitted at once (default: 3)", &in_flight, 0},
        {"seconds", "S", "length of a run (default: 1)", &seconds, 0},
        {"runs", "N", "runs to take the median of (default: 3)", &runs, 0},
        {"random-crop", NULL, "cut a new random crop of each image, for --resize", &random_crop, 0},
        encode_flag(&encode),
        {0},
    };
    const cli_command command = {
        .name = "bench",
        .operands = "INPUT...",
        .summary = "Times decoding from JPEG bytes in memory to finished pixels (RGB by default),\n"
                   "beside libjpeg-turbo on the same threads, and verifies the timed output.\n",
        .examples = "  octodct bench photos/\n"
                    "  octodct bench --measure device,stages --batch 1 --in-flight 1 photo.jpg\n"
                    "  octodct bench --random-crop --resize 224x224 --json photos/\n"
                    "  octodct bench --encode 90 --from device-pixels photos/\n",
        .flags = flags,
        .groups = CLI_DEVICE | CLI_DECODER | CLI_IMAGE,
        .rgb_is_default = true,
    };

    benchmark job = {.settings = cli_parse(&command, argc, argv)};
    const odct_options *options = &job.settings.options;
    if (random_crop && (options->resize != ODCT_RESIZE_EXACT || options->crop_width > 0))
        cli_fail("--random-crop needs --resize, and cannot go with --crop");
    job.plan = (workload_plan){
        .options = *options,
        .encoding = parse_encode_flag(encode),
        .random_crop = random_crop != NULL,
        .from = (origin)cli_choice("from", from, origin_names),
        .copies = (size_t)cli_number("copies", copies, 1, 1 << 24),
        .rate = rate ? (double)cli_number("rate", rate, 1, 1 << 30) : 0,
        .batch = batch ? (size_t)cli_number("batch", batch, 1, 1 << 20) : 0,
        .in_flight = (size_t)cli_number("in-flight", in_flight, 1, 64),
        .threads = cli_threads(&job.settings),
    };
    job.seconds = parse_seconds(seconds);
    job.runs = (size_t)cli_number("runs", runs, 1, MOST_RUNS);
    parse_measures(measure, &job);
    if (job.plan.from >= FROM_PIXELS && (!encode || random_crop))
        cli_fail("--from %s needs --encode, and cannot go with --random-crop", from);
    if (encode && job.chosen && job.wanted[TO_DEVICE])
        cli_fail("--measure '%s': encoded files go to lent or host memory", measure);
    if (encode && cli_is_ycbcr(options->format))
        cli_fail("--encode cannot go with --color ycbcr-planes");
    job.wanted[TO_DEVICE] &= !encode;
    return job;
}

/* Asks the library, which given no room for the pixels checks its limits and decodes nothing. */
static void need_within_limits(const cli_settings *settings, const workload_file *files,
                               size_t count)
{
    odct_decoder_params params = settings->params;
    params.route = ODCT_ROUTE_HOST;
    odct_decoder *decoder = need_decoder(&params);
    for (size_t i = 0; i < count; i++) {
        uint8_t nowhere;
        const odct_request request = {.struct_size = sizeof request,
                                      .data = files[i].data,
                                      .size = files[i].size,
                                      .options = &settings->options,
                                      .pixels = &nowhere};
        odct_result result = ODCT_RESULT_INIT;
        if (odct_decode(decoder, &request, &result) == ODCT_ERR_LIMIT)
            cli_fail("%s: %s", files[i].name, result.message);
    }
    odct_decoder_destroy(decoder);
}

/* A figure for only some of the files would mislead, so a bad one ends the benchmark. */
static workload_file *read_files(const cli_settings *settings, size_t *count)
{
    workload_file *files = NULL;
    cli_walk *walk = cli_walk_open(settings->inputs, settings->input_count);
    cli_input input;
    for (*count = 0; cli_walk_next(walk, &input); ++*count) {
        cli_file file = {0};
        odct_info info = ODCT_INFO_INIT;
        odct_error error;
        if (!cli_read(&input, settings->params.max_file_size, &file, &error) ||
            odct_probe(file.data, file.size, &settings->options, &info, &error) < 0)
            cli_fail("%s: %s", input.path, error.message);
        if (!reference_can_read(file.data, file.size))
            cli_fail("%s: %s", input.path, REFERENCE_TOO_OLD);
        files = cli_need(realloc(files, (*count + 1) * sizeof *files));
        files[*count] =
            (workload_file){.name = input.path, .data = file.data, .size = file.size, .info = info};
    }
    cli_walk_close(walk);
    /* Neither the oracle nor the timing of libjpeg-turbo has limits of its own. */
    need_within_limits(settings, files, *count);
    return files;
}

static void decode_files(workload_file *files, size_t count, const odct_options *options)
{
    for (workload_file *file = files; file < files + count; file++) {
        file->image = reference_decode(file->data, file->size, options);
        if (!file->image.pixels)
            cli_fail("%s: %s", file->name, file->image.message);
    }
}

/* Starts the device at once: left to itself, the decoder would do so in the middle of a run. */
static void start_decoder(benchmark *job)
{
    job->decoder = need_decoder(&job->settings.params);
    cl_command_queue queue;
    odct_error error;
    const odct_status status = odct_decoder_queue(job->decoder, &queue, &error);
    job->has_device = status == ODCT_OK;
    if (job->has_device) {
        job->device = need_device(job->decoder);
    } else if (job->chosen && (job->wanted[TO_DEVICE] || job->wanted[MEASURE_LIMITS])) {
        need_ok(status, &error);
    } else {
        cli_complain_lines(error.message);
        job->wanted[TO_DEVICE] = false;
        job->wanted[MEASURE_LIMITS] = false;
    }
}

/* A pass of its own, because profiling costs speed. */
static void profile_stages(const benchmark *job, workload *load, speed_report *report)
{
    odct_decoder_set_profiling(job->decoder, 1);
    workload_run(load, 0);
    odct_decoder_take_profile(job->decoder);
    report->profiled_batches = workload_run(load, job->seconds / 5).batches;
    report->profile = odct_decoder_take_profile(job->decoder);
    odct_decoder_set_profiling(job->decoder, 0);
}

static tally run_or_fail(workload *load, double seconds)
{
    const tally run = workload_run(load, seconds);
    if (run.failures > 0)
        cli_fail("%s", workload_check(load));
    return run;
}

/* Returns whether the output was right. */
static bool measure_library(const benchmark *job, destination to)
{
    static const char *const labels[] = {"to device memory", "to lent host memory",
                                         "to ordinary memory"};
    workload_plan plan = job->plan;
    plan.to = to;
    workload *load = workload_create(job->decoder, &plan);
    run_or_fail(load, 0); /* Builds the kernels, which can take longer than the whole warm-up. */
    run_or_fail(load, job->seconds / 4);
    workload_spoil(load);
    tally runs[MOST_RUNS];
    for (size_t i = 0; i < job->runs; i++)
        runs[i] = run_or_fail(load, job->seconds);

    /* Under --route auto the host takes over from a failed device, and would be timed instead. */
    const char *notice = job->has_device ? odct_decoder_notice(job->decoder) : NULL;
    if (notice) {
        cli_complain_lines(notice);
        exit(CLI_EXIT_FAILURE);
    }

    char *problem = workload_check(load);
    speed_report report = {
        .measure = measure_names[to],
        .label = labels[to],
        .device = job->has_device ? job->device.name : NULL,
        .threads = plan.threads,
        .run = median_run(runs, job->runs),
        .batch = workload_batch_size(load),
        .in_flight = plan.in_flight,
        .identical = !problem,
    };
    if (job->wanted[MEASURE_STAGES])
        profile_stages(job, load, &report);
    print_speed(&report, &job->limits, job->settings.json);
    if (problem)
        cli_complain("%s", problem);
    free(problem);
    workload_destroy(load);
    return report.identical;
}

static void measure_libjpeg(const benchmark *job)
{
    tally runs[MOST_RUNS];
    for (size_t i = 0; i < job->runs; i++)
        runs[i] = time_libjpeg(&job->plan, job->seconds);
    const speed_report report = {
        .measure = measure_names[MEASURE_LIBJPEG],
        .label = "libjpeg-turbo",
        .threads = job->plan.threads,
        .run = median_run(runs, job->runs),
    };
    print_speed(&report, &job->limits, job->settings.json);
}

int bench_main(int argc, char **argv)
{
    benchmark job = parse_arguments(argc, argv);
    workload_file *files = read_files(&job.settings, &job.plan.file_count);
    job.plan.files = files;
    if (job.plan.from >= FROM_PIXELS)
        decode_files(files, job.plan.file_count, &job.plan.options);
    if (job.wanted[TO_DEVICE] || job.wanted[TO_LENT] || job.wanted[TO_HOST] ||
        job.wanted[MEASURE_LIMITS])
        start_decoder(&job);
    if (!job.settings.json) {
        printf("%zu files, %u threads, ", job.plan.file_count, job.plan.threads);
        cli_put_text(stdout, job.has_device ? job.device.name : "no device");
        printf("\n");
    }

    if (job.wanted[MEASURE_LIMITS]) {
        job.limits = time_transfers(job.decoder);
        print_limits(&job.limits, job.settings.json);
    }
    bool identical = true;
    for (destination to = TO_DEVICE; to <= TO_HOST; to++) {
        if (job.wanted[to] && !measure_library(&job, to))
            identical = false;
    }
    odct_decoder_destroy(job.decoder);
    if (job.wanted[MEASURE_LIBJPEG])
        measure_libjpeg(&job);

    for (size_t i = 0; i < job.plan.file_count; i++) {
        free(files[i].name);
        free(files[i].data);
        free(files[i].image.pixels);
    }
    free(files);
    free(job.plan.encoding);
    return identical ? CLI_EXIT_OK : CLI_EXIT_FAILURE;
}
