/* Prints the benchmark's figures, as text or JSON. */
#ifndef ODCT_DIAGNOSTICS_BENCH_REPORT_H
#define ODCT_DIAGNOSTICS_BENCH_REPORT_H

#include "baselines.h"
#include "internal.h"

/* The library's speed into one destination, or libjpeg-turbo's. */
typedef struct speed_report {
    const char *measure; /* Its name in --measure. */
    const char *label;   /* Its name for people. */
    const char *device;  /* NULL: none is in use. */
    unsigned threads;
    tally run;
    /* The rest is zero for libjpeg-turbo. */
    size_t batch, in_flight;
    bool identical;
    uint64_t profiled_batches; /* 0: `profile` is empty. */
    odct_profile profile;
} speed_report;

void print_limits(const transfer_limits *limits, bool json);

/* `limits` is zero if they were not measured. */
void print_speed(const speed_report *report, const transfer_limits *limits, bool json);

#endif
