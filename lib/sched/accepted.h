/* A request as a batch keeps it. This is all that the caller's thread writes for an image: the far
 * larger job is made of it later, by the thread that plans it. */
#ifndef ODCT_SCHED_ACCEPTED_H
#define ODCT_SCHED_ACCEPTED_H

#include "jpeg/container.h"
#include "jpeg/settings.h"
#include "plan/picture.h"
#include "sched/lender.h"
#include "util/copies.h"

typedef struct odct_refusal {
    odct_status status;
    odct_error error;
} odct_refusal;

/* The caller's pixels or blocks. */
typedef struct odct_accepted_picture {
    odct_picture picture;
    odct_frame frame; /* Zero for pixels. */
} odct_accepted_picture;

/* The image that one or more requests name. */
typedef struct odct_accepted_source {
    size_t first_request;
    odct_source kind;
    int descriptor;
    uint64_t position;
    const char *path;
    /* The request's `data` and `size`, or the memory of a picture. A path's size is SIZE_MAX if its
     * file is to be read to the end. */
    odct_bytes file;
    const odct_block *pinned;               /* The pinned block that holds `file`, or NULL. */
    const odct_accepted_picture *picture;   /* NULL for a file. */
    const odct_parsed_container *container; /* What the file's container states, or NULL. */
    const odct_refusal *refusal;            /* What is wrong with it, or NULL. */
} odct_accepted_source;

/* What one request wants made of its image, and where. */
typedef struct odct_accepted_output {
    const odct_options *options;   /* Its `container` is still the caller's, and may be gone. */
    const odct_settings *settings; /* How the output is encoded, or NULL. */
    odct_place place;
    size_t capacity; /* The size of the caller's memory, or of the whole buffer. */
    odct_prepare *prepare;
    void *context;
    odct_coefficients *coefficients;
    const odct_refusal *refusal; /* What is wrong with this request alone, or NULL. */
    bool has_failed;             /* It has been refused, or its image has. */
} odct_accepted_output;

/* The requests of a batch. */
typedef struct odct_accepted {
    odct_accepted_source *sources;
    odct_accepted_output *outputs;
    size_t source_count, output_count;
    uint64_t bytes;     /* The size of all the files, or 0 if that of some is not known. */
    bool reads;         /* Some of the sources are files that have yet to be read. */
    odct_copies copies; /* Holds what the sources and outputs point to. Neighbours may share it. */
} odct_accepted;

/* The first request of a source, or for `source_count` the number of requests. */
static inline size_t odct_first_request(const odct_accepted *accepted, size_t source)
{
    return source < accepted->source_count ? accepted->sources[source].first_request
                                           : accepted->output_count;
}

/* Returns a refusal that lasts as long as the requests, or NULL for ODCT_OK. */
const odct_refusal *odct_refusal_for(odct_accepted *accepted, odct_status status,
                                     const odct_error *error);

/* Refuses one request, unless the status is ODCT_OK. */
void odct_refuse_output(odct_accepted *accepted, odct_accepted_output *output, odct_status status,
                        const odct_error *error);

#endif
