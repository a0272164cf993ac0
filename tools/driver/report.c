/* Reports jobs, in JSON or in words. */
#include "report.h"

#include <inttypes.h>

#include "tools/json.h"
#include "tools/names.h"
#include "tools/progress.h"
#include "tools/text.h"

static bool has_image(const job *finished)
{
    return finished->outcome == JOB_OK || finished->outcome == JOB_WARNING;
}

static bool would_not_shrink(const job *finished)
{
    return has_image(finished) && finished->must_shrink && finished->products->is_kept;
}

static void print_planes(const odct_shape *shape)
{
    cli_json_array("planes");
    for (uint32_t i = 0; i < shape->planes; i++) {
        cli_json_object(NULL);
        cli_json_integer("width", shape->plane_width[i]);
        cli_json_integer("height", shape->plane_height[i]);
        cli_json_end_object();
    }
    cli_json_end_array();
}

static void print_product(const product *made)
{
    if (has_image(made->owner) && made->is_written) {
        cli_json_integer("width", made->shape.width);
        cli_json_integer("height", made->shape.height);
        if (made->owner->precision && made->owner->precision != 8)
            cli_json_integer("precision", made->owner->precision);
        if (made->quality)
            cli_json_integer("quality", made->quality);
        if (cli_is_ycbcr(made->shape.format))
            print_planes(&made->shape);
    } else {
        cli_json_string("width", NULL);
        cli_json_string("height", NULL);
    }
    cli_json_string("output", made->is_written || made->is_kept ? made->path : NULL);
}

static void print_products(const job *finished)
{
    print_product(finished->products);
    if (finished->product_count == 1)
        return;
    cli_json_array("outputs");
    for (size_t i = 0; i < finished->product_count; i++) {
        cli_json_object(NULL);
        print_product(&finished->products[i]);
        cli_json_end_object();
    }
    cli_json_end_array();
}

static void print_sizes(const job *finished)
{
    if (has_image(finished)) {
        cli_json_integer("input_size", finished->size);
        cli_json_integer("output_size", finished->products->size);
    } else {
        cli_json_string("input_size", NULL);
        cli_json_string("output_size", NULL);
    }
}

static void print_json(const task *asked, const job *finished)
{
    static const char *const statuses[] = {
        [JOB_OK] = "ok", [JOB_WARNING] = "warning", [JOB_FAILED] = "error", [JOB_SKIPPED] = "ok"};
    const char *message = finished->message ? finished->message : "";
    if (finished->outcome == JOB_SKIPPED && !finished->message)
        message = "skipped: the output exists";
    if (would_not_shrink(finished))
        message = "left as it is: it would not shrink";
    const bool reached_decoder = finished->route != ODCT_ROUTE_AUTO;

    cli_json_object(NULL);
    cli_json_string("file", finished->input.path);
    cli_json_string("status", statuses[finished->outcome]);
    cli_json_string("message", message);
    cli_json_string("route", reached_decoder ? cli_route_names[finished->route] : NULL);
    cli_json_string("reason", finished->reason ? finished->reason : "");
    if (asked->kind != TARGET_NONE)
        print_products(finished);
    if (asked->is_lossless)
        print_sizes(finished);
    cli_json_end_object();
}

/* What `check` finds is its output. */
static void list_damage(const job *finished)
{
    cli_progress_clear();
    cli_put_text(stdout, finished->input.path);
    fputs(finished->outcome == JOB_WARNING ? ": warning: " : ": ", stdout);
    cli_put_text(stdout, finished->message);
    putchar('\n');
}

static void print_problems(const task *asked, const job *finished)
{
    const char *path = finished->input.path;
    const odct_route wanted = asked->settings.params.route;
    if (finished->message && asked->kind == TARGET_NONE)
        list_damage(finished);
    else if (finished->outcome == JOB_FAILED)
        cli_complain("%s: %s", path, finished->message);
    else if (finished->outcome == JOB_WARNING)
        cli_complain("%s: warning: %s", path, finished->message);
    if (has_image(finished) && wanted != ODCT_ROUTE_AUTO && finished->route != wanted &&
        !asked->quiet)
        cli_complain("%s: took the %s route: %s", path, cli_route_names[finished->route],
                     finished->reason);
}

static void print_notice(report *tally)
{
    const char *notice = tally->noticed ? NULL : odct_decoder_notice(tally->decoder);
    if (notice) {
        cli_complain_lines(notice);
        tally->noticed = true;
    }
}

bool report_job(report *tally, const job *finished)
{
    tally->done++;
    tally->by_outcome[finished->outcome]++;
    if (has_image(finished)) {
        tally->by_route[finished->route]++;
        tally->pixels += finished->stored_pixels;
        tally->input_bytes += finished->size;
        tally->output_bytes += finished->products->size;
        tally->unshrunk += would_not_shrink(finished);
    }

    print_notice(tally);
    const task *asked = tally->asked;
    if (asked->settings.json)
        print_json(asked, finished);
    else
        print_problems(asked, finished);
    if (!asked->settings.json && !asked->quiet)
        cli_progress(asked->verb, tally->done, tally->total);
    return cli_flush();
}

static void print_count(uint64_t count, const char *what)
{
    if (count > 0)
        fprintf(stderr, "; %" PRIu64 " %s", count, what);
}

static void print_speed(const report *tally)
{
    const double seconds = cli_now() - tally->start;
    fprintf(stderr, " in %.2f s, %.1f MP/s, on ", seconds, (double)tally->pixels * 1e-6 / seconds);

    const uint64_t *routes = tally->by_route;
    odct_device_info device = ODCT_DEVICE_INFO_INIT;
    const bool used_device = routes[ODCT_ROUTE_DEVICE] + routes[ODCT_ROUTE_HYBRID] > 0;
    if (!used_device)
        fputs("the host", stderr);
    else if (odct_decoder_device(tally->decoder, &device) == ODCT_OK)
        cli_put_text(stderr, device.name);
    else
        fputs("a device that has failed", stderr);
    fprintf(stderr, " (%" PRIu64 " device, %" PRIu64 " hybrid, %" PRIu64 " host)",
            routes[ODCT_ROUTE_DEVICE], routes[ODCT_ROUTE_HYBRID], routes[ODCT_ROUTE_HOST]);
}

static void print_savings(const report *tally)
{
    const uint64_t before = tally->input_bytes, after = tally->output_bytes;
    const bool has_grown = after > before, is_dry = tally->asked->dry_run;
    const uint64_t change = has_grown ? after - before : before - after;
    const char *verb =
        has_grown ? (is_dry ? "would add" : "added") : (is_dry ? "would save" : "saved");
    fprintf(stderr, "; %s %" PRIu64 " %s %" PRIu64 " bytes (%.1f%%)", verb, change,
            has_grown ? "to" : "of", before, 100.0 * (double)change / (double)before);
}

int report_end(report *tally, const char *passed_over)
{
    const uint64_t *outcomes = tally->by_outcome;
    const uint64_t images = outcomes[JOB_OK] + outcomes[JOB_WARNING];

    print_notice(tally);
    if (!tally->asked->settings.json && !tally->asked->quiet) {
        cli_progress_clear();
        fprintf(stderr, "%" PRIu64 " image%s", images, images == 1 ? "" : "s");
        if (images > 0)
            print_speed(tally);
        if (images > 0 && tally->asked->is_lossless)
            print_savings(tally);
        print_count(tally->unshrunk, "would not shrink");
        print_count(outcomes[JOB_WARNING], "with a warning");
        print_count(outcomes[JOB_SKIPPED], "skipped");
        print_count(outcomes[JOB_FAILED], "failed");
        if (passed_over)
            fprintf(stderr, "; passed over %s", passed_over);
        fputc('\n', stderr);
    }

    if (outcomes[JOB_FAILED] > 0)
        return CLI_EXIT_FAILURE;
    return outcomes[JOB_WARNING] > 0 ? CLI_EXIT_WARNING : CLI_EXIT_OK;
}
