/* octodct verify: decodes files with the library and with the oracle, and compares the two. */
#include <inttypes.h>
#include <stdlib.h>

#include "commands.h"
#include "encode_flag.h"
#include "parallel.h"
#include "reference_encode.h"
#include "support.h"
#include "tools/json.h"
#include "tools/names.h"
#include "tools/options.h"
#include "tools/progress.h"
#include "tools/read.h"
#include "tools/text.h"

/* Files are verified in groups, so memory does not grow with their number. The bytes bound
 * both the files of a group and the outputs of a portion. */
enum { GROUP_FILES = 256, GROUP_BYTES = 256 << 20 };

typedef struct entry {
    cli_input input;
    cli_file file;
    bool was_read;
    odct_result result;
    difference problem; /* Also for a file that could not be compared. */
} entry;

typedef struct verifier {
    cli_settings settings;
    odct_encoding *encoding; /* May be NULL. */
    odct_decoder *decoder;
    entry entries[GROUP_FILES];
    odct_request requests[GROUP_FILES];
    size_t first;                            /* The entry at which the current portion starts. */
    uint64_t identical[ODCT_ROUTE_HOST + 1]; /* By route. */
    uint64_t refused, failed, total;
} verifier;

static const cli_command usage = {
    .name = "verify",
    .operands = "INPUT...",
    .summary = "Decodes JPEG files, folders or standard input (-) through OpenCL and again with\n"
               "libjpeg-turbo, and compares every byte. The default route is 'device'. Exits\n"
               "with 0 only if all files agree and at least one ran through OpenCL.\n",
    .examples = "  octodct verify photos/\n"
                "  octodct verify --idct two-pass --scale 1/2 --orient photo.jpg\n"
                "  octodct verify --encode 90,progressive photos/\n",
    .groups = CLI_DEVICE | CLI_DECODER | CLI_IMAGE,
    .route = ODCT_ROUTE_DEVICE,
};

static difference as_problem(const char *message)
{
    difference problem = {.found = 1};
    snprintf(problem.text, sizeof problem.text, "%.1000s", message);
    return problem;
}

/* Reads the next group and returns its length. A file that cannot be read is submitted empty. */
static size_t read_group(verifier *job, cli_walk *walk)
{
    size_t count = 0;
    uint64_t bytes = 0;
    cli_input input;
    while (count < GROUP_FILES && bytes < GROUP_BYTES && cli_walk_next(walk, &input)) {
        entry *item = &job->entries[count];
        odct_request *request = &job->requests[count++];
        *item = (entry){.input = input, .result = ODCT_RESULT_INIT};
        *request = (odct_request){.struct_size = sizeof *request, .data = ""};

        odct_error error;
        item->was_read = cli_read(&input, job->settings.params.max_file_size, &item->file, &error);
        if (!item->was_read) {
            item->problem = as_problem(error.message);
            continue;
        }
        request->data = item->file.data;
        request->size = item->file.size;
        request->options = &job->settings.options;
        request->encoding = job->encoding;
        bytes += request->size;
    }
    return count;
}

/* Any other failure is about the options, a limit or the machine, and leaves nothing to compare. */
static bool is_comparable(odct_status status)
{
    return status >= ODCT_OK || status == ODCT_ERR_NOT_JPEG || status == ODCT_ERR_CORRUPT ||
           status == ODCT_ERR_TRUNCATED || status == ODCT_ERR_UNSUPPORTED;
}

static void compare_entry(void *context, size_t index)
{
    verifier *job = context;
    index += job->first;
    entry *item = &job->entries[index];
    if (!item->was_read)
        return;
    if (!reference_can_read(item->file.data, item->file.size))
        item->problem = as_problem(REFERENCE_TOO_OLD);
    else if (is_comparable(item->result.status))
        item->problem = (job->encoding ? reference_check_encoded
                                       : reference_check)(&job->requests[index], &item->result);
    else
        item->problem = as_problem(item->result.message);
}

static void report_entry(verifier *job, const entry *item)
{
    const odct_result *result = &item->result;
    job->total++;
    if (item->problem.found)
        job->failed++;
    else if (result->status < 0)
        job->refused++;
    else
        job->identical[result->route]++;

    if (job->settings.json) {
        cli_json_object(NULL);
        cli_json_string("file", item->input.path);
        cli_json_bool("identical", !item->problem.found);
        cli_json_string("status", cli_status_name(result->status));
        cli_json_string("message", item->problem.found ? item->problem.text : result->message);
        cli_json_string("route", item->was_read ? cli_route_names[result->route] : NULL);
        cli_json_string("reason", item->was_read ? result->reason : "");
        cli_json_end_object();
        need_flush();
    } else if (item->problem.found) {
        cli_complain("%s: %s", item->input.path, item->problem.text);
    } else if (result->status < 0) {
        cli_complain("%s: refused by both: %s", item->input.path, result->message);
    } else if (job->settings.params.route != ODCT_ROUTE_AUTO &&
               result->route != job->settings.params.route) {
        cli_complain("%s: took the %s route: %s", item->input.path, cli_route_names[result->route],
                     result->reason);
    }
}

static void verify_group(verifier *job, size_t count)
{
    odct_batch *batch = NULL;
    odct_error error;
    const odct_batch_params params = {.struct_size = sizeof params, .portion_size = GROUP_BYTES};
    need_ok(odct_submit_with(job->decoder, job->requests, count, &params, &batch, &error), &error);
    for (size_t done = 0; done < count;) {
        job->first = done;
        for (const size_t end = odct_batch_next_portion(batch); done < end; done++)
            odct_batch_result(batch, done, &job->entries[done].result);
        parallel_for(cli_threads(&job->settings), done - job->first, compare_entry, job);
    }
    odct_batch_release(batch);

    for (size_t i = 0; i < count; i++) {
        report_entry(job, &job->entries[i]);
        free(job->entries[i].input.path);
        free(job->entries[i].file.data);
    }
}

static void print_summary(const verifier *job)
{
    printf("%" PRIu64 " of %" PRIu64 " files identical to libjpeg-turbo", job->total - job->failed,
           job->total);
    odct_device_info device = ODCT_DEVICE_INFO_INIT;
    if (odct_decoder_device(job->decoder, &device) == ODCT_OK) {
        printf(" on ");
        cli_put_text(stdout, device.name);
    }
    printf(": %" PRIu64 " device, %" PRIu64 " hybrid, %" PRIu64 " host",
           job->identical[ODCT_ROUTE_DEVICE], job->identical[ODCT_ROUTE_HYBRID],
           job->identical[ODCT_ROUTE_HOST]);
    if (job->refused > 0)
        printf(", %" PRIu64 " refused by both", job->refused);
    printf("\n");
}

int verify_main(int argc, char **argv)
{
    verifier *job = cli_need(calloc(1, sizeof *job));
    const char *encode = NULL;
    const cli_flag flags[] = {encode_flag(&encode), {0}};
    cli_command command = usage;
    command.flags = flags;
    job->settings = cli_parse(&command, argc, argv);
    job->encoding = parse_encode_flag(encode);
    const cli_settings *settings = &job->settings;
    job->decoder = need_decoder(&settings->params);

    const bool show_progress = !settings->json && cli_progress_visible();
    const uint64_t expected =
        show_progress
            ? cli_walk_count(cli_walk_open(settings->inputs, settings->input_count), UINT64_MAX)
            : 0;
    cli_walk *walk = cli_walk_open(settings->inputs, settings->input_count);
    for (size_t count = read_group(job, walk); count > 0; count = read_group(job, walk)) {
        if (show_progress)
            cli_progress("verifying", job->total, expected);
        verify_group(job, count);
    }
    cli_walk_close(walk);
    cli_progress_clear();

    const char *notice = odct_decoder_notice(job->decoder);
    if (notice)
        cli_complain_lines(notice);
    if (!settings->json)
        print_summary(job);
    const bool took_route =
        settings->params.route == ODCT_ROUTE_HOST ||
        job->identical[ODCT_ROUTE_DEVICE] + job->identical[ODCT_ROUTE_HYBRID] > 0;
    if (!took_route && job->failed == 0)
        cli_complain("no file ran through OpenCL, so nothing was verified");
    const bool passed = took_route && job->failed == 0 && !notice;
    odct_decoder_destroy(job->decoder);
    free(job->encoding);
    free(job);
    return passed ? CLI_EXIT_OK : CLI_EXIT_FAILURE;
}
