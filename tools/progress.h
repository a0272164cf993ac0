/* The progress bar on standard error, which appears only on a terminal, and the command's clock. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

/* Seconds on a monotonic clock. */
double cli_now(void);

/* Whether standard error is a terminal that can show a bar. */
bool cli_progress_visible(void);

/* Shows "label [====    ] done/total", or only the count if `total` is 0. Call it as often as you
 * like, from any thread: it draws ten times a second at most. */
void cli_progress(const char *label, uint64_t done, uint64_t total);

/* Takes the bar away: before printing, and at the end. cli_complain() does so itself. */
void cli_progress_clear(void);

#endif
