/* Prints the benchmark's figures as soon as each is known. */
#include "bench_report.h"

#include <inttypes.h>
#include <stdio.h>

#include "support.h"
#include "tools/json.h"
#include "tools/names.h"

void print_limits(const transfer_limits *limits, bool json)
{
    if (json) {
        cli_json_object(NULL);
        cli_json_string("measure", "limits");
        cli_json_number("upload_bytes_per_second", limits->upload);
        cli_json_number("download_bytes_per_second", limits->download);
        cli_json_end_object();
    } else {
        printf("%-22s %.1f GB/s up, %.1f GB/s down\n", "transfer limits", limits->upload / 1e9,
               limits->download / 1e9);
    }
    need_flush();
}

static double per_second(const tally *run, uint64_t count)
{
    return (double)count / run->seconds;
}

static double batch_milliseconds(const tally *run)
{
    return 1e3 * run->seconds / (double)run->batches;
}

static double stage_milliseconds(const speed_report *report, int row)
{
    return 1e3 * report->profile.rows[row].seconds / (double)report->profiled_batches;
}

static void print_profile_json(const speed_report *report)
{
    const odct_profile *profile = &report->profile;
    cli_json_integer("device_bytes", profile->device_bytes);
    cli_json_integer("pinned_bytes", profile->pinned_bytes);
    cli_json_integer("allocations", profile->allocations);
    cli_json_array("stages");
    for (int row = 0; row < ODCT_PROFILE_ROWS && profile->rows[row].name; row++) {
        if (profile->rows[row].seconds == 0)
            continue;
        cli_json_object(NULL);
        cli_json_string("name", profile->rows[row].name);
        cli_json_bool("on_device", profile->rows[row].on_device);
        cli_json_number("milliseconds_per_batch", stage_milliseconds(report, row));
        cli_json_end_object();
    }
    cli_json_end_array();
}

static void print_speed_json(const speed_report *report)
{
    const tally *run = &report->run;
    cli_json_object(NULL);
    cli_json_string("measure", report->measure);
    cli_json_integer("threads", report->threads);
    cli_json_number("megapixels_per_second", megapixels_per_second(run));
    cli_json_number("images_per_second", per_second(run, run->images));
    cli_json_number("input_bytes_per_second", per_second(run, run->bytes_in));
    cli_json_number("output_bytes_per_second", per_second(run, run->bytes_out));
    if (report->batch > 0) {
        cli_json_string("device", report->device);
        cli_json_integer("batch", report->batch);
        cli_json_integer("in_flight", report->in_flight);
        cli_json_number("milliseconds_per_batch", batch_milliseconds(run));
        cli_json_number("cores_busy", run->processor_seconds / run->seconds);
        cli_json_bool("identical", report->identical);
        cli_json_object("routes");
        for (int route = ODCT_ROUTE_DEVICE; route <= ODCT_ROUTE_HOST; route++)
            cli_json_integer(cli_route_names[route], run->routes[route]);
        cli_json_end_object();
    }
    if (report->profiled_batches > 0)
        print_profile_json(report);
    cli_json_end_object();
}

static void print_profile_text(const speed_report *report)
{
    const odct_profile *profile = &report->profile;
    printf("  working set: %" PRIu64 " MiB on the device, %" PRIu64 " MiB pinned, %" PRIu64
           " new buffers\n",
           profile->device_bytes >> 20, profile->pinned_bytes >> 20, profile->allocations);
    printf("  ms a batch, summed over threads and queues:\n");
    for (int row = 0; row < ODCT_PROFILE_ROWS && profile->rows[row].name; row++) {
        if (profile->rows[row].seconds > 0)
            printf("    %-18s %9.3f %s\n", profile->rows[row].name, stage_milliseconds(report, row),
                   profile->rows[row].on_device ? "device" : "host");
    }
}

static void print_speed_text(const speed_report *report, const transfer_limits *limits)
{
    const tally *run = &report->run;
    printf("%-22s %9.1f MP/s %10.1f images/s\n", report->label, megapixels_per_second(run),
           per_second(run, run->images));
    if (report->batch == 0)
        return;
    printf("  batches of %zu, %zu in flight, %.3f ms each, %.1f cores busy\n", report->batch,
           report->in_flight, batch_milliseconds(run), run->processor_seconds / run->seconds);
    printf("  %" PRIu64 " device, %" PRIu64 " hybrid, %" PRIu64 " host; output %s libjpeg-turbo\n",
           run->routes[ODCT_ROUTE_DEVICE], run->routes[ODCT_ROUTE_HYBRID],
           run->routes[ODCT_ROUTE_HOST], report->identical ? "identical to" : "DIFFERS from");
    if (limits->upload > 0)
        printf("  input is %.0f%% of the upload limit, output %.0f%% of the download limit\n",
               100 * per_second(run, run->bytes_in) / limits->upload,
               100 * per_second(run, run->bytes_out) / limits->download);
    if (report->profiled_batches > 0)
        print_profile_text(report);
}

void print_speed(const speed_report *report, const transfer_limits *limits, bool json)
{
    if (json)
        print_speed_json(report);
    else
        print_speed_text(report, limits);
    need_flush();
}
