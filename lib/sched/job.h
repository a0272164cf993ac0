/* A job: one image from its planning to its results. It has an entry for each of the requests
 * that share it. */
#ifndef ODCT_SCHED_JOB_H
#define ODCT_SCHED_JOB_H

#include "jpeg/preserve.h"
#include "sched/accepted.h"
#include "sched/decoder.h"
#include "sched/summary.h"

/* A verdict: a status, and the message that goes with any but ODCT_OK. */
typedef struct odct_verdict {
    odct_status status;
    char *message;
} odct_verdict;

typedef struct odct_entry {
    struct odct_job *job;
    const odct_accepted_output *asked;
    odct_verdict verdict; /* A failure here is this request's alone. */
    /* How the output is encoded, or NULL. Neighbours may share them. */
    const odct_settings *settings;
    /* What a lossless transform keeps of its file besides the image. It is from malloc(). */
    odct_preserved *preserved;
    /* Settings with the metadata that is taken over from the file. */
    odct_settings *carrying_settings;
    size_t capacity; /* The size of the caller's memory, or of the whole buffer. */
    odct_file file;  /* The encoded file, until it is delivered. */
    size_t file_size;
    uint32_t quality;   /* The quality that `max_bytes` has chosen. */
    odct_block *loan;   /* The lent block that holds the output, or NULL. */
    uint8_t *allocated; /* The output's memory if the library took it from malloc(), or NULL. */
    const odct_options *options; /* The request's, or else `own_options`. */
    odct_output output;
    odct_options own_options; /* They are unset until odct_entry_copy_options(). */
} odct_entry;

typedef enum odct_job_state {
    ODCT_JOB_ACCEPTED,
    ODCT_JOB_PARSED,  /* Its file has been read, and its header too. */
    ODCT_JOB_PLANNED, /* Some of its outputs are to be made. */
    ODCT_JOB_REFUSED  /* None of its outputs is to be made. */
} odct_job_state;

/* Why a job has taken no higher route. docs/devices.md explains the reasons. */
typedef enum odct_reason {
    ODCT_REASON_NONE,
    ODCT_REASON_PIXELS,
    ODCT_REASON_LOSSLESS,
    ODCT_REASON_ARITHMETIC,
    ODCT_REASON_SEVERAL_SCANS,
    ODCT_REASON_FEW_PROGRESSIVE,
    ODCT_REASON_UNSETTLED,
    ODCT_REASON_IRREGULAR,
    ODCT_REASON_NO_GPU,
    ODCT_REASON_DAMAGED,
    ODCT_REASON_INCOMPLETE,
    ODCT_REASON_OUT_OF_RANGE,
    ODCT_REASON_UNMATCHED_PROFILE,
    ODCT_REASON_MANY_PROFILES,
    ODCT_REASON_TOO_LARGE,
    ODCT_REASON_NO_DOUBLES,
    ODCT_REASON_NOT_STARTED,
    ODCT_REASON_HELD_BACK,
    ODCT_REASON_FASTER_ON_HOST,
    ODCT_REASON_UNAVAILABLE,
    ODCT_REASON_FORKED,
    ODCT_REASON_NO_HOST_MEMORY
} odct_reason;

/* What the jobs of a batch share. It is also the owner of their tasks and device jobs. */
typedef struct odct_control {
    odct_decoder *decoder;
    odct_batch_params params;
    odct_backlog *backlog;
    const odct_accepted *accepted;
    odct_summary *summaries; /* One for each request, which is unset until its job has ended. */
    bool allocates; /* Outputs without a place get memory from malloc(), and not from a lender. */
    atomic_bool is_cancelled;
    atomic_size_t *remaining;
    atomic_bool *is_plain; /* So far, every summary has ODCT_OK and owns nothing. */
    odct_portion *portion; /* NULL unless the batch was begun in portions. */
} odct_control;

/* Several threads work on a job in turn, and each waits for what the last has in its caches. So the
 * fields that one thread reads of a whole wave come first, side by side. */
typedef struct odct_job {
    const odct_control *control;
    odct_job_state state;
    odct_route route;
    bool lacks_place; /* One of its outputs is to be lent memory. */
    odct_load load; /* The job's own load once it is planned, and its batch's once it is routed. */
    odct_block *loan; /* The lent block that `file` has been read into, or NULL. */
    /* The request's `data` and `size` at first, and the file's bytes once it has been read. */
    odct_bytes file;

    odct_decoder *decoder;
    odct_block *array_loan; /* The lent block that holds the job itself, or NULL. */
    odct_entry *entries;
    size_t entry_count;
    odct_output *outputs; /* The outputs of the entries that have not failed. */
    odct_reason reason;
    odct_verdict verdict;
    size_t consumed;
    int error_number;
    /* As its first request says. Later requests and `prepare` cannot change that. */
    bool is_strict;
    bool output_overflowed; /* An encoded file did not fit the usual room on the device. */

    const odct_accepted_source *source;
    size_t unread;            /* The bytes after `file` that have not been read yet. */
    const odct_block *pinned; /* The pinned block that holds `file`, or NULL. */
    /* A copy of a file that lacks its EOI marker, with one added. The header then points into it.
     */
    uint8_t *completed;
    const odct_picture *picture; /* The source if it is pixels or blocks. It is zero for a file. */
    odct_header header;          /* Zero for pixels. Blocks have only a frame and an orientation. */
    odct_script script;

    /* These are unset until the job's route needs them. */
    odct_device_job device_job;
    odct_task task;
    odct_claim claim; /* The job's claim for memory on the host route. */
} odct_job;

void odct_verdict_set(odct_verdict *verdict, odct_status status, const odct_error *error);

/* Gives a job its verdict. A failure refuses it. */
void odct_job_judge(odct_job *job, odct_status status, const odct_error *error);

/* Refuses the job if its batch has been cancelled. Returns whether it is refused now. */
bool odct_job_heed_cancel(odct_job *job);

static inline bool odct_is_urgent(const odct_control *control)
{
    return control->params.priority == ODCT_PRIORITY_URGENT;
}

static inline bool odct_has_picture(const odct_job *job)
{
    return job->picture->pitch != 0;
}

/* Lists the outputs anew, after an entry has failed or not. A job without any is refused. */
void odct_job_list_outputs(odct_job *job);

/* What is known of a job's image once it has been parsed. The shape and geometry are zero. */
odct_info odct_job_info(const odct_job *job);

/* The application's buffer that it writes, or else the one that it reads, or NULL. */
cl_mem odct_job_buffer(const odct_job *job);

/* What it adds to the decoder's backlog, from its start to its end. */
uint64_t odct_job_weight(const odct_job *job);

const char *odct_reason_text(odct_reason reason);

/* Gives the entry options of its own, with the `strict` and `container` of its job. */
odct_options *odct_entry_copy_options(odct_entry *entry);

odct_status odct_entry_status(const odct_entry *entry);

/* Its result as it stands. The summary owns nothing. */
odct_summary odct_entry_summary(const odct_entry *entry);

#endif
