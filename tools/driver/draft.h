/* Files that appear under their names only once they are whole. */
#ifndef CLI_DRIVER_DRAFT_H
#define CLI_DRIVER_DRAFT_H

#include <stdio.h>
#include <sys/types.h>

typedef struct draft {
    FILE *stream;
    char *temporary; /* NULL for a pipe or a device, which is written directly. */
    struct draft *next;
} draft;

/* Makes SIGINT, SIGTERM, SIGHUP and exit() remove the open drafts before they end the process. Call
 * it before any thread starts, and before any draft is opened. */
void draft_watch_signals(void);

/* The functions below return 0 or an errno value. */

/* Starts a file for `path`. `existing` is the mode of what is there now, or 0. */
int draft_open(draft *file, const char *path, mode_t existing);

/* Closes an open draft. Returns `error` if that is not 0. Call draft_publish() next. */
int draft_close(draft *file, int error);

/* Gives a closed draft its name. It is removed instead if that fails, or if `error`, which is then
 * returned, is not 0. */
int draft_publish(draft *file, const char *path, int error);

/* Makes `path` a hard link to `file` in one step, in place of what it was. */
int draft_link(const char *file, const char *path);

/* Creates every folder that `path` names before its last slash. */
int make_parents(const char *path);

#endif
