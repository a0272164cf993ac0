/* octodct tune: searches the knobs one at a time, and saves a tuning that has proved faster. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "internal.h"
#include "support.h"
#include "tools/json.h"
#include "tools/options.h"
#include "tools/progress.h"
#include "tools/text.h"
#include "tools/values.h"
#include "workload.h"

/* File 0 is a web photo. The others are as in a training set, and hold as many pixels together. */
enum { FILES = 13, PASSES = 2, FINAL_ROUNDS = 3, TRIALS_IN_BUDGET = 100 };

/* A smaller gain than this is taken for noise. */
static const double clear_gain = 1.02;
/* The rest of the time is for the final comparison. */
static const double search_share = 0.8;

typedef struct tuner {
    odct_decoder *decoder;
    workload *batches; /* The workload that the search times. */
    workload *single;  /* One image at a time, which must not suffer. */
    double start, seconds;
    unsigned tried, discarded;
} tuner;

static workload_file make_file(uint64_t index)
{
    image_spec spec = photo_spec(index, 1920, 1280);
    if (index > 0) {
        spec = photo_spec(index, index % 2 ? 512 : 384, index % 2 ? 384 : 512);
        spec.h_sampling[0] = 1;
        spec.v_sampling[0] = 1;
        spec.quality = 95;
        spec.tables = TABLES_OPTIMISED;
    }
    const image_file made = need_jpeg(&spec);
    workload_file file = {.name = cli_format("%s", describe_spec(&spec).text),
                          .data = made.data,
                          .size = made.size,
                          .info = ODCT_INFO_INIT};
    odct_error error;
    need_ok(odct_probe(file.data, file.size, NULL, &file.info, &error), &error);
    return file;
}

/* The tuning as the device takes it. */
static odct_tuning apply(const tuner *job, const odct_tuning *tuning)
{
    odct_decoder_set_tuning(job->decoder, tuning);
    return odct_decoder_tuning(job->decoder);
}

/* Times a tuning. Its run has no pixels, and so no speed, unless the device got every byte right.
 */
static tally trial(const tuner *job, workload *load, const odct_tuning *tuning)
{
    cli_progress("tuning, seconds", (uint64_t)(cli_now() - job->start), (uint64_t)job->seconds);
    apply(job, tuning);
    workload_run(load, 0); /* Builds the kernels and grows the pools. */
    workload_spoil(load);
    tally run = workload_run(load, job->seconds / TRIALS_IN_BUDGET);
    char *problem = workload_check(load);
    if (problem || run.failures > 0 || run.routes[ODCT_ROUTE_DEVICE] != run.images)
        run.pixels = 0;
    free(problem);
    return run;
}

static double speed(const tuner *job, const odct_tuning *tuning)
{
    const tally run = trial(job, job->batches, tuning);
    return megapixels_per_second(&run);
}

static bool has_time(const tuner *job)
{
    return job->tried == 0 || cli_now() - job->start < search_share * job->seconds;
}

/* Tries every other value of one knob. Returns whether `best` has changed. */
static bool search_knob(tuner *job, int knob, odct_tuning *best)
{
    const odct_knob_range *range = &odct_knobs[knob];
    const uint32_t before = best->value[knob];
    /* Timed again for each knob, because clocks and load drift. */
    double to_beat = speed(job, best) * clear_gain;
    for (uint32_t value = range->min; value <= range->max && has_time(job); value *= 2) {
        odct_tuning candidate = *best;
        candidate.value[knob] = value;
        if (value == before || apply(job, &candidate).value[knob] != value)
            continue;
        const double reached = speed(job, &candidate);
        job->tried++;
        if (reached == 0) {
            job->discarded++;
            cli_complain("discarded %s %u: the device did not give libjpeg-turbo's bytes",
                         range->name, value);
        } else if (reached > to_beat) {
            to_beat = reached;
            *best = candidate;
        }
    }
    return best->value[knob] != before;
}

static odct_tuning search(tuner *job)
{
    const odct_tuning standard = odct_tuning_default();
    odct_tuning best = apply(job, &standard);
    bool changed = true;
    for (int pass = 0; pass < PASSES && changed; pass++) {
        changed = false;
        for (int knob = 0; knob < ODCT_KNOB_COUNT && has_time(job); knob++)
            changed |= search_knob(job, knob, &best);
    }
    return best;
}

typedef struct contender {
    odct_tuning tuning;
    double batches, single; /* MP/s. Both are 0 if any byte was ever wrong. */
} contender;

/* Times the contenders in turns, so that drift treats them alike. */
static void race(const tuner *job, contender *contenders, size_t count)
{
    tally batches[2][FINAL_ROUNDS];
    tally single[2][FINAL_ROUNDS];
    bool wrong[2] = {false, false};
    for (size_t round = 0; round < FINAL_ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            batches[i][round] = trial(job, job->batches, &contenders[i].tuning);
            single[i][round] = trial(job, job->single, &contenders[i].tuning);
            wrong[i] |= batches[i][round].pixels == 0 || single[i][round].pixels == 0;
        }
    }
    for (size_t i = 0; i < count; i++) {
        const tally in_batches = median_run(batches[i], FINAL_ROUNDS);
        const tally alone = median_run(single[i], FINAL_ROUNDS);
        contenders[i].batches = wrong[i] ? 0 : megapixels_per_second(&in_batches);
        contenders[i].single = wrong[i] ? 0 : megapixels_per_second(&alone);
    }
}

/* Races the search's result against the tuning in force, which wins unless clearly beaten. */
static void choose(tuner *job, contender *before, contender *after)
{
    contender pair[2] = {{.tuning = odct_decoder_tuning(job->decoder)}};
    pair[1].tuning = search(job);
    const bool differ = memcmp(&pair[0].tuning, &pair[1].tuning, sizeof(odct_tuning)) != 0;
    race(job, pair, differ ? 2 : 1);
    const bool faster = pair[1].batches > pair[0].batches * clear_gain &&
                        pair[1].single * clear_gain >= pair[0].single;
    *before = pair[0];
    *after = faster ? pair[1] : pair[0];
}

static void print_contender_json(const char *key, const contender *side)
{
    cli_json_object(key);
    cli_json_number("megapixels_per_second", side->batches);
    cli_json_object("tuning");
    for (int knob = 0; knob < ODCT_KNOB_COUNT; knob++)
        cli_json_integer(odct_knobs[knob].name, side->tuning.value[knob]);
    cli_json_end_object();
    cli_json_end_object();
}

static void print_json(const tuner *job, const char *device, const contender *before,
                       const contender *after, const char *path)
{
    cli_json_object(NULL);
    cli_json_string("device", device);
    cli_json_integer("tried", job->tried);
    cli_json_integer("discarded", job->discarded);
    print_contender_json("before", before);
    print_contender_json("after", after);
    cli_json_string("file", path);
    cli_json_end_object();
}

static void print_text(const tuner *job, const char *device, const contender *before,
                       const contender *after, const char *path)
{
    cli_put_text(stdout, device);
    printf(": %u candidates tried, %u discarded\n", job->tried, job->discarded);
    printf("%-18s %10s %10s\n", "", "before", "after");
    for (int knob = 0; knob < ODCT_KNOB_COUNT; knob++)
        printf("%-18s %10u %10u\n", odct_knobs[knob].name, before->tuning.value[knob],
               after->tuning.value[knob]);
    printf("%-18s %10.1f %10.1f\n", "MP/s in batches", before->batches, after->batches);
    printf("%-18s %10.1f %10.1f\n", "MP/s, one image", before->single, after->single);
    printf("Saved in ");
    cli_put_text(stdout, path);
    printf("\n");
}

static cli_settings parse_arguments(int argc, char **argv, tuner *job)
{
    const char *seconds = "60";
    const cli_flag flags[] = {
        {"seconds", "N", "about how long to take (default: 60)", &seconds, 0},
        {0},
    };
    const cli_command command = {
        .name = "tune",
        .summary = "Searches for the fastest work-group and piece sizes on this device and\n"
                   "driver, and saves them for the library. The output bytes never change.\n",
        .examples = "  octodct tune\n"
                    "  octodct tune --device 1 --seconds 20\n",
        .flags = flags,
        .groups = CLI_DEVICE,
        .route = ODCT_ROUTE_DEVICE,
    };
    const cli_settings settings = cli_parse(&command, argc, argv);
    job->seconds = (double)cli_number("seconds", seconds, 1, 3600);
    return settings;
}

/* Fails now rather than after the search, and makes no folder yet. */
static void need_writable(const char *path)
{
    char *folder = cli_need(strdup(path));
    int code = ENOENT;
    for (char *slash; code == ENOENT && (slash = strrchr(folder, '/'));) {
        slash[1] = 0;
        code = access(folder, W_OK | X_OK) == 0 ? 0 : errno;
        slash[0] = 0;
    }
    free(folder);
    if (code != 0 && code != ENOENT)
        cli_fail("cannot write %s: %s", path, strerror(code));
}

int tune_main(int argc, char **argv)
{
    tuner job = {.start = cli_now()};
    const cli_settings settings = parse_arguments(argc, argv, &job);
    job.decoder = need_decoder(&settings.params);
    const odct_device_info device = need_device(job.decoder);
    char *path = odct_tuning_path(&device);
    if (!path)
        cli_fail("there is nowhere to save the tuning: set HOME or XDG_CONFIG_HOME");
    need_writable(path);

    workload_file files[FILES];
    for (size_t i = 0; i < FILES; i++)
        files[i] = make_file(i);
    workload_plan plan = {
        .files = files,
        .file_count = FILES,
        .options = ODCT_OPTIONS_INIT,
        .to = TO_DEVICE,
        /* A CPU device needs no help to stay busy, and would not get through the search. */
        .batch = device.type == ODCT_DEVICE_CPU ? FILES : 0,
        .in_flight = device.type == ODCT_DEVICE_CPU ? 1 : 2,
        .threads = cli_threads(&settings),
    };
    job.batches = workload_create(job.decoder, &plan);
    plan.file_count = 1;
    plan.batch = 1;
    plan.in_flight = 1;
    job.single = workload_create(job.decoder, &plan);

    contender before;
    contender after;
    choose(&job, &before, &after);
    cli_progress_clear();
    if (after.batches == 0)
        cli_fail("this device does not give libjpeg-turbo's bytes, so nothing was saved; "
                 "run 'octodct selftest'");
    odct_error error;
    need_ok(odct_tuning_save(&device, &after.tuning, &error), &error);
    if (settings.json)
        print_json(&job, device.name, &before, &after, path);
    else
        print_text(&job, device.name, &before, &after, path);

    workload_destroy(job.single);
    workload_destroy(job.batches);
    odct_decoder_destroy(job.decoder);
    for (size_t i = 0; i < FILES; i++) {
        free(files[i].name);
        free(files[i].data);
    }
    free(path);
    return CLI_EXIT_OK;
}
