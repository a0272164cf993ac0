/* Uploading a chunk in slices, while its staging memory is still being filled. That hides most of
 * the upload when there is no other chunk to overlap with. */
#ifndef ODCT_ENGINE_UPLOAD_H
#define ODCT_ENGINE_UPLOAD_H

#include "engine/lane.h"
#include "engine/timeline.h"

#include <stdatomic.h>

enum { ODCT_MAX_SLICES = 4 };

typedef struct odct_slice {
    uint64_t from, to;
    atomic_size_t unfilled; /* Images. */
    cl_event event;
    cl_int code;
} odct_slice;

typedef struct odct_upload {
    const odct_lane *lane;
    size_t count;
    odct_slice slices[ODCT_MAX_SLICES];
} odct_upload;

/* Starts an upload of `size` bytes as a single slice. */
void odct_upload_begin(odct_upload *upload, const odct_lane *lane, uint64_t size);

/* Adds the image that starts at `offset`, after those before it. With `may_cut`, it opens a new
 * slice if the last has its share. Returns its slice. */
odct_slice *odct_upload_add(odct_upload *upload, uint64_t offset, bool may_cut);

/* Tells, from any thread, that an image has been filled in. The last of a slice sends it, except in
 * the first slice, which also holds the flags and tiles of all. So fill from the back. */
void odct_upload_note_filled(odct_upload *upload, odct_slice *slice);

/* Sends the first slice, once all images are filled in, and hands all events to the timeline. */
odct_status odct_upload_finish(odct_upload *upload, odct_timeline *timeline, odct_error *error);

#endif
