/* Commands sent to one in-order queue. The first failure sticks and makes the later calls do
 * nothing, so only odct_commands_finish() has a status. Commands may come from several threads.
 *
 * Each has its event, since a command can fail after it has been enqueued and only that tells:
 * neither clFinish() nor a later command has to. */
#ifndef ODCT_CL_COMMANDS_H
#define ODCT_CL_COMMANDS_H

#include "cl/launch.h"

#include <pthread.h>
#include <stdbool.h>

/* Once there are this many commands, the next one waits for them. */
enum { ODCT_MAX_EVENTS = 256 };

/* Is told how long each command took, by the `tag` that it was given. */
typedef void odct_timer(void *context, int tag, double seconds);

typedef struct odct_commands {
    cl_command_queue queue;
    odct_timer *timer; /* NULL, unless the queue records times. */
    void *timer_context;

    pthread_mutex_t lock; /* Guards the rest. */
    odct_status status;
    odct_error error;
    cl_uint count;
    cl_event events[ODCT_MAX_EVENTS];
    int tags[ODCT_MAX_EVENTS];
} odct_commands;

/* A place in a buffer. */
typedef struct odct_at {
    cl_mem buffer;
    uint64_t offset;
} odct_at;

/* An argument of a kernel. Without a `value`, it is that much local memory. */
typedef struct odct_argument {
    const void *value;
    size_t size;
} odct_argument;

typedef struct odct_call {
    cl_kernel kernel;
    odct_launch launch;
    odct_argument arguments[4]; /* Those with a size of 0 are left out. */
    bool alone;                 /* Whether to launch through odct_launch_alone(). */
} odct_call;

void odct_commands_begin(odct_commands *commands, cl_command_queue queue);

/* Host memory must stay as it is until the commands have finished. */
void odct_commands_write(odct_commands *commands, int tag, odct_at to, const void *from,
                         uint64_t size);
void odct_commands_read(odct_commands *commands, int tag, void *to, odct_at from, uint64_t size);
void odct_commands_copy(odct_commands *commands, int tag, odct_at to, odct_at from, uint64_t size);

/* Writes `rows` rows without gaps to rows that are `pitch` bytes apart. */
void odct_commands_write_rows(odct_commands *commands, odct_at to, size_t pitch, const void *from,
                              size_t row_size, size_t rows);

/* Reads `rows` rows that are `pitch` bytes apart into rows without gaps. */
void odct_commands_read_rows(odct_commands *commands, void *to, odct_at from, size_t pitch,
                             size_t row_size, size_t rows);

void odct_commands_call(odct_commands *commands, int tag, const odct_call *call);

/* Makes whatever others have put into the queue count as one of these commands. */
void odct_commands_mark(odct_commands *commands);

/* Sends the commands so far to the device. */
void odct_commands_flush(odct_commands *commands);

/* Whether odct_commands_finish() would not have to wait, after a flush. */
bool odct_commands_are_done(const odct_commands *commands);

/* Waits for all commands, whatever has failed, and returns the first failure. */
odct_status odct_commands_finish(odct_commands *commands, odct_error *error);

#endif
