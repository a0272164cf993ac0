/* Keeps a decoder busy with the same files over and over, times it, and checks what came out. */
#ifndef ODCT_DIAGNOSTICS_WORKLOAD_H
#define ODCT_DIAGNOSTICS_WORKLOAD_H

#include <stdbool.h>

#include "reference.h"

typedef enum destination {
    TO_DEVICE, /* One cl_mem a batch. */
    TO_LENT,   /* Host memory that the library lends. */
    TO_HOST    /* Memory from malloc(). */
} destination;

typedef enum origin {
    FROM_MEMORY,       /* From malloc(). */
    FROM_BORROWED,     /* From odct_borrow(). */
    FROM_FILES,        /* Files that the library reads. */
    FROM_PIXELS,       /* Not the files but their images, in memory from malloc(). */
    FROM_DEVICE_PIXELS /* The files' images, in one cl_mem. */
} origin;

typedef struct workload_file {
    char *name;
    uint8_t *data;
    size_t size;
    odct_info info; /* Probed with the plan's options. */
    /* The file decoded with the plan's options, if the plan starts from pixels. */
    reference_image image;
} workload_file;

typedef struct workload_plan {
    const workload_file *files; /* Taken in turn. They must outlive the workload. */
    size_t file_count;
    odct_options options;
    odct_encoding *encoding; /* May be NULL. */
    bool random_crop; /* A new crop for each image. The options must resize to an exact size. */
    origin from;
    destination to;
    size_t copies;    /* The fewest copies of the files to make. */
    double rate;      /* Images a second to ask for. 0: as many as it can. */
    size_t batch;     /* Images in a batch. 0: as many as suit the device. */
    size_t in_flight; /* Batches submitted before the oldest is waited for. */
    unsigned threads; /* The threads that check the results. */
} workload_plan;

/* What a run got done. */
typedef struct tally {
    double seconds;
    double processor_seconds; /* The processor time of the whole process. */
    uint64_t batches, images;
    uint64_t pixels; /* The pixels of the sources. */
    uint64_t bytes_in, bytes_out;
    uint64_t routes[ODCT_ROUTE_HOST + 1];
    uint64_t failures;
} tally;

/* Adds an image that has been made of this file or its pixels. */
void tally_add(tally *run, const workload_file *file, size_t output_size);

typedef struct workload workload;

workload *workload_create(odct_decoder *decoder, const workload_plan *plan);
void workload_destroy(workload *load);

size_t workload_batch_size(const workload *load);

/* Submits batches for `seconds`, and `in_flight` of them at least, then waits for the last. The
 * decoder is idle before and after, and the time covers both ends. */
tally workload_run(workload *load, double seconds);

/* Overwrites the output of the last run, so that it cannot pass for that of the next. */
void workload_spoil(workload *load);

/* Compares the last `in_flight` batches with the oracle. Returns NULL if every image was decoded
 * and is identical, or else a description of one that is not, which the caller frees. */
char *workload_check(workload *load);

double megapixels_per_second(const tally *run);

/* Sorts the runs by speed and returns the middle one, or the slower of the middle two. */
tally median_run(tally *runs, size_t count);

#endif
