/* A job: one request from its submission to its result. */
#ifndef ODCT_JOB_H
#define ODCT_JOB_H

#include "decoder.h"

/* What the jobs of one batch share. */
typedef struct odct_party {
    odct_decoder *decoder;
    atomic_size_t remaining;
    uint64_t bytes;             /* Of all files. */
    uint64_t progressive_bytes; /* Of those that the device could take. */
    double host_seconds;        /* What the host route would take, by the wall clock. */
} odct_party;

typedef struct odct_job {
    odct_work work; /* First, so that the engine's pointer to it is one to the job. */
    odct_party *party;
    odct_options options;
    size_t capacity;  /* Of the caller's memory or buffer, from the image's start. */
    bool owns_pixels; /* They come from malloc(). */
    odct_status status;
    odct_route route;
    const char *reason;
    char *message;
    odct_task task;
} odct_job;

/* Sets the status and, unless that is ODCT_OK, the message. */
void odct_job_report(odct_job *job, odct_status status, const odct_error *error);

/* Takes over a request of the caller's. */
void odct_job_accept(odct_job *job, odct_party *party, const odct_request *request);

/* Unless the job has failed: reads the header, makes the recipe, and checks the limits and the
 * room for the output. */
void odct_job_plan(odct_job *job);

/* Whether it is planned and its pixels still have no place. */
bool odct_job_needs_memory(const odct_job *job);

/* The processor time that the host route would take, roughly. */
double odct_job_host_seconds(const odct_job *job);

/* Decodes by the host route, into host memory or the application's buffer. */
void odct_job_run_on_host(odct_job *job);

void odct_job_result(const odct_job *job, odct_result *result);

void odct_job_clear(odct_job *job);

#endif
