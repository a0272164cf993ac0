/* Text for people: messages in which file names and metadata cannot act on the terminal. */
#ifndef CLI_TEXT_H
#define CLI_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include <octodct.h>

#define CLI_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* The exit codes, which are djpeg's. */
enum { CLI_EXIT_OK = 0, CLI_EXIT_FAILURE = 1, CLI_EXIT_WARNING = 2 };

/* Decodes the UTF-8 character that starts `text` and returns its length, or 0 if it is invalid. */
size_t cli_utf8_decode(const char *text, unsigned *code);

/* Whether a character moves the cursor, starts an escape sequence or reorders the line. */
int cli_is_control(unsigned code);

/* Writes `text` with control characters and invalid UTF-8 as \xNN. */
void cli_put_text(FILE *stream, const char *text);

/* Prints "octodct: ", the message and a newline on standard error, in place of the progress bar.
 * The message is escaped like cli_put_text(). Any thread may call it. */
void cli_complain(const char *format, ...) CLI_PRINTF(1, 2);

/* Prints a message of the library in the same way, but keeps the lines of a build log. */
void cli_complain_lines(const char *message);

/* Complains, then exits with CLI_EXIT_FAILURE. */
_Noreturn void cli_fail(const char *format, ...) CLI_PRINTF(1, 2);

/* Puts a message into `error`, and returns false. */
bool cli_refuse(odct_error *error, const char *format, ...) CLI_PRINTF(2, 3);

/* Flushes standard output. Returns false if any write to it has failed, and complains once,
 * unless its reader has left, as head(1) does. */
bool cli_flush(void);

/* Returns `memory`, or fails if it is NULL. For small allocations: cli_need(calloc(...)). */
void *cli_need(void *memory) __attribute__((returns_nonnull));

/* Formats into a string from malloc(), or fails. */
char *cli_format(const char *format, ...) CLI_PRINTF(1, 2) __attribute__((returns_nonnull));

#endif
