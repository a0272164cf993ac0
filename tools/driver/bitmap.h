/* The inputs that the command unpacks by itself: PNG and PNM files. */
#ifndef CLI_DRIVER_BITMAP_H
#define CLI_DRIVER_BITMAP_H

#include "job.h"

/* Gives the job its pixels and its products their metadata, or fails it. If the task takes JPEG
 * too, such a file is left to the library. An image of over SHARE_BYTES may wait for other
 * threads to unload theirs, so a thread holds only one such. */
void bitmap_load(job *next, odct_decoder *decoder);

/* Frees the pixels, if the job has any. */
void bitmap_unload(job *done);

#endif
