/* Draws the progress bar. The lock of standard error guards its state. */
#include "progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { BAR_WIDTH = 30 };
static const double redraw_seconds = 0.1;

static bool shown;
static double last_drawn;

double cli_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

bool cli_progress_visible(void)
{
    const char *terminal = getenv("TERM");
    return isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
}

static int terminal_width(void)
{
    struct winsize size;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0)
        return 80;
    return size.ws_col;
}

static void draw(const char *label, uint64_t done, uint64_t total)
{
    char line[160];
    if (total > 0) {
        char bar[BAR_WIDTH + 1] = {0};
        memset(bar, '=', done < total ? (size_t)(done * BAR_WIDTH / total) : BAR_WIDTH);
        snprintf(line, sizeof line, "%s [%-*s] %" PRIu64 "/%" PRIu64, label, BAR_WIDTH, bar, done,
                 total);
    } else {
        snprintf(line, sizeof line, "%s %" PRIu64, label, done);
    }
    /* A line that wrapped could not be erased. */
    fprintf(stderr, "\r%.*s\033[K", terminal_width() - 1, line);
    fflush(stderr);
    shown = true;
}

void cli_progress(const char *label, uint64_t done, uint64_t total)
{
    flockfile(stderr);
    const double now = cli_now();
    if (now - last_drawn >= redraw_seconds) {
        last_drawn = now;
        if (cli_progress_visible())
            draw(label, done, total);
    }
    funlockfile(stderr);
}

void cli_progress_clear(void)
{
    flockfile(stderr);
    if (shown) {
        fputs("\r\033[K", stderr);
        fflush(stderr);
        shown = false;
    }
    funlockfile(stderr);
}
