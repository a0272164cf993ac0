/* The options that say how an image is encoded, and which of its metadata is kept. */
#ifndef CLI_DRIVER_ENCODING_H
#define CLI_DRIVER_ENCODING_H

#include "task.h"

/* The text of each option, or NULL if it was not given. */
typedef struct encoding_options {
    const char *png_level, *keep, *quality, *max_bytes, *subsampling, *optimize, *progressive,
        *restart;
} encoding_options;

/* Sets the task's `encoding` and `png_level` to suit its format, or fails. */
void encoding_choose(task *asked, const encoding_options *given);

#endif
