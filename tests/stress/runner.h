/* What makes a stress program: its command line, its cases, and their checks. */
#ifndef STRESS_RUNNER_H
#define STRESS_RUNNER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "octodct.h"
#include "tools/text.h"

typedef struct stress_settings {
    uint64_t count; /* Of files or decodes. 0: few enough for `make check`. */
    uint64_t seed;
    const char *gauge; /* A command that prints the MiB in use on the device, or NULL. */
} stress_settings;

extern stress_settings settings;

typedef struct stress_case {
    const char *name; /* NULL ends a list. */
    void (*run)(void);
    bool on_request; /* It runs only if the command line names it. */
} stress_case;

/* Runs each case in a process of its own, which has not used OpenCL yet and is killed if it hangs.
 * Returns the program's exit code. */
int run_cases(const stress_case *cases, int argc, char **argv);

/* Calls `run` in a forked child, which ends with _exit(). */
pid_t start_child(void (*run)(void *argument), void *argument);

/* Waits for a child, and returns whether it passed. */
bool child_passed(pid_t child);

_Noreturn void fail_at(const char *file, int line, const char *format, ...) CLI_PRINTF(3, 4);

/* Ends the process with a message, in printf()'s form, unless `condition` holds. */
#define REQUIRE(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A decoder on the device that $OCTODCT_DEVICE names, or else on the best one. */
odct_decoder *decoder_for(odct_route route);

/* Prints the name of the decoder's device, which this starts. */
void print_device(odct_decoder *decoder);

/* A new, empty folder, which is removed with its contents when the case has passed. */
const char *scratch_folder(void);

/* Removes a folder with its contents, if it exists. */
void remove_tree(const char *path);

#endif
