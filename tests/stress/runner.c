/* What makes a stress program: its command line, its cases, and their checks. */
#include "runner.h"

#include <errno.h>
#include <ftw.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/diagnostics/support.h"
#include "tools/progress.h"
#include "tools/values.h"

/* Only a hang takes this long, even in a simulator. A run with --count has no limit. */
enum { HANG_SECONDS = 600 };

stress_settings settings = {.seed = 1};

static char *scratch;

void fail_at(const char *file, int line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    flockfile(stdout);
    printf("%s:%d: ", file, line);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
    _exit(EXIT_FAILURE); /* Other threads may be inside the driver, which exit() would unload. */
}

static pid_t fork_with_alarm(void)
{
    fflush(stdout);
    const pid_t child = fork();
    REQUIRE(child >= 0, "fork: %s", strerror(errno));
    if (child == 0 && !settings.count)
        alarm(HANG_SECONDS);
    return child;
}

pid_t start_child(void (*run)(void *argument), void *argument)
{
    const pid_t child = fork_with_alarm();
    if (child == 0) {
        run(argument);
        fflush(stdout);
        _exit(EXIT_SUCCESS);
    }
    return child;
}

bool child_passed(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child, "waitpid: %s", strerror(errno));
    if (WIFSIGNALED(status))
        printf("killed: %s\n", strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

static bool run_case(const stress_case *one)
{
    const double start = cli_now();
    const pid_t child = fork_with_alarm();
    if (child == 0) {
        one->run();
        if (scratch)
            remove_tree(scratch);
        exit(EXIT_SUCCESS); /* A sanitizer looks for leaks here. */
    }
    const bool passed = child_passed(child);
    printf("%s %s (%.1f s)\n", passed ? "PASS" : "FAIL", one->name, cli_now() - start);
    return passed;
}

static int usage(const stress_case *cases, const char *program)
{
    printf("usage: %s [--count N] [--seed N] [--gauge COMMAND] [CASE...]\ncases:\n", program);
    for (const stress_case *one = cases; one->name; one++)
        printf("  %s%s\n", one->name, one->on_request ? " (only if named)" : "");
    return EXIT_FAILURE;
}

int run_cases(const stress_case *cases, int argc, char **argv)
{
    static const struct option options[] = {{"count", required_argument, NULL, 'n'},
                                            {"seed", required_argument, NULL, 's'},
                                            {"gauge", required_argument, NULL, 'g'},
                                            {0}};
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int letter; (letter = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (letter == 'n')
            settings.count = cli_number("count", optarg, 1, UINT32_MAX);
        else if (letter == 's')
            settings.seed = cli_number("seed", optarg, 0, UINT64_C(1) << 62);
        else if (letter == 'g')
            settings.gauge = optarg;
        else
            return usage(cases, argv[0]);
    }

    bool passed = true;
    for (const stress_case *one = cases; optind == argc && one->name; one++)
        passed &= one->on_request || run_case(one);
    for (int i = optind; i < argc; i++) {
        const stress_case *one = cases;
        while (one->name && strcmp(one->name, argv[i]) != 0)
            one++;
        if (!one->name)
            return usage(cases, argv[0]);
        passed &= run_case(one);
    }
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

odct_decoder *decoder_for(odct_route route)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    params.route = route;
    return need_decoder(&params);
}

void print_device(odct_decoder *decoder)
{
    const odct_device_info device = need_device(decoder);
    printf("device: %s\n", device.name);
}

const char *scratch_folder(void)
{
    if (!scratch) {
        const char *parent = getenv("TMPDIR");
        scratch = cli_format("%s/octodct-stress-XXXXXX", parent ? parent : "/tmp");
        REQUIRE(mkdtemp(scratch), "%s: %s", scratch, strerror(errno));
    }
    return scratch;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

void remove_tree(const char *path)
{
    REQUIRE(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT,
            "cannot remove %s: %s", path, strerror(errno));
}
