/* Sets up the process and the decoder, and runs a task. */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "tools/progress.h"
#include "tools/text.h"
#include "workers.h"

/* glibc sets aside 64 MiB of addresses for each thread, which under `ulimit -v` leaves none for the
 * images. */
static void spare_address_space(void)
{
#ifdef __GLIBC__
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
#endif
}

int task_run(task *asked)
{
    /* A closed pipe or a file size limit then fails a write instead of ending the process. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    spare_address_space();
    draft_watch_signals();

    odct_decoder *decoder;
    odct_error error;
    if (odct_decoder_create(&asked->settings.params, &decoder, &error) != ODCT_OK) {
        cli_complain_lines(error.message);
        cli_spool_clear(&asked->listed);
        return CLI_EXIT_FAILURE;
    }

    plan outline;
    target out;
    plan_start(&outline, asked);
    target_open(&out, asked, &outline);
    report tally = {.asked = asked, .decoder = decoder};
    if (!asked->settings.json && !asked->quiet && !asked->frames && cli_progress_visible())
        tally.total = plan_count(&outline, UINT64_MAX);
    tally.start = cli_now();
    const bool is_complete = run_workers(decoder, asked, &outline, &out, &tally);
    if (!is_complete)
        cli_complain("stopped before the last input, as the output can no longer be written");
    const bool is_written = target_close(&out, is_complete, &tally);
    char *passed_over = cli_walk_passed_over(outline.walk);
    const int code = report_end(&tally, passed_over);
    free(passed_over);

    plan_close(&outline);
    cli_spool_clear(&asked->listed);
    odct_decoder_destroy(decoder);
    return is_complete && is_written ? code : CLI_EXIT_FAILURE;
}
