/* A job: one image from its submission to its results. It has an entry for each of the requests
 * that share it. */
#ifndef ODCT_SCHED_JOB_H
#define ODCT_SCHED_JOB_H

#include "jpeg/preserve.h"
#include "plan/picture.h"
#include "sched/decoder.h"

/* A status, and the message that goes with any but ODCT_OK. */
typedef struct odct_verdict {
    odct_status status;
    char *message;
} odct_verdict;

typedef struct odct_entry {
    struct odct_job *job;
    odct_options options;
    odct_step *own_steps; /* The copy that `options` points to, unless that is a neighbour's. */
    const odct_settings *settings;    /* If it encodes. Neighbours may share them. */
    odct_settings *own_settings;      /* The copy of the caller's, unless that is a neighbour's. */
    odct_preserved *preserved;        /* From malloc(), if it is a lossless transform of a file. */
    odct_settings *carrying_settings; /* Those with the metadata taken over from its file. */
    odct_prepare *prepare;
    void *context;
    size_t capacity; /* Of the caller's memory, or of the whole buffer. */
    odct_output output;
    odct_file file; /* Until it is delivered. */
    size_t file_size;
    uint32_t quality;                /* That `max_bytes` has chosen. */
    odct_coefficients *coefficients; /* The caller's, which is to describe the output, or NULL. */
    odct_block *loan;                /* If the library has found the place: what it has lent, */
    uint8_t *allocated;              /* or else has from malloc(). */
    odct_verdict verdict;            /* A failure here is this request's alone. */
} odct_entry;

typedef enum odct_job_state {
    ODCT_JOB_ACCEPTED,
    ODCT_JOB_PARSED,  /* Its file has been read, and its header too. */
    ODCT_JOB_PLANNED, /* Some of its outputs are to be made. */
    ODCT_JOB_REFUSED  /* None is. */
} odct_job_state;

/* Why it has taken no higher route. docs/architecture.md explains them. */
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
    odct_batch_params params;
    odct_backlog *backlog;
    const odct_entry *entries; /* Of all the jobs. */
    atomic_bool is_cancelled;
    atomic_size_t *remaining;
    odct_portion *portion; /* NULL unless the batch was begun in portions. */
} odct_control;

typedef struct odct_job {
    odct_decoder *decoder;
    const odct_control *control;
    odct_entry *entries;
    size_t entry_count;
    bool allocates; /* As its batch does. */

    odct_source source;
    char *path;
    int descriptor;
    uint64_t position;
    odct_bytes file;          /* As in the request, until it has been read. */
    size_t unread;            /* The bytes after it that were left for the time being. */
    const odct_block *pinned; /* That holds it, or NULL. */
    odct_block *loan;         /* That it has been read into. */
    int error_number;
    const odct_parsed_container
        *facts; /* From its container, or NULL. Neighbours may share them. */
    odct_parsed_container *own_container; /* What it has to free after its batch. */
    size_t consumed;
    /* A copy of a file that lacks its EOI marker, with one added. The header then points into it.
     */
    uint8_t *completed;

    odct_coefficients *own_coefficients; /* The copy that its picture points into, or NULL. */
    odct_picture picture;                /* In place of a file. */
    odct_header header; /* Zero for pixels. Blocks have only a frame and an orientation. */
    odct_script script;
    odct_output *outputs; /* Of the entries that have not failed. */
    odct_load load;       /* Of its batch. */

    odct_job_state state;
    odct_route route;
    odct_reason reason;
    odct_block_source block_source; /* Of its last admission. */
    bool output_overflowed;         /* The usual room for its files on the device. */
    odct_verdict verdict;
    odct_device_job *device_job; /* Between its admission and its start. */
    odct_task task;
    odct_claim claim; /* For its memory on the host route. */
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
    return job->picture.pitch != 0;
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

odct_status odct_entry_status(const odct_entry *entry);
odct_result odct_entry_result(const odct_entry *entry);

/* Frees the memory that holds an entry's output, if the library has provided it. */
void odct_entry_drop_output(odct_entry *entry);

/* Frees its results. */
void odct_job_clear(odct_job *job);

#endif
