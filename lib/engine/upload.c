/* Uploading a chunk in slices, while its staging memory is still being filled. */
#include "engine/upload.h"

#include "cl/check.h"
#include "util/numbers.h"

/* Fewer bytes arrive sooner than another call returns. */
#define MIN_SLICE_SIZE ODCT_MIB

void odct_upload_begin(odct_upload *upload, const odct_lane *lane, uint64_t size)
{
    *upload = (odct_upload){.lane = lane, .count = 1, .slices[0].to = size};
}

odct_slice *odct_upload_add(odct_upload *upload, uint64_t offset, bool may_cut)
{
    odct_slice *slice = &upload->slices[upload->count - 1];
    const uint64_t size = slice->to;
    const bool has_share = offset * ODCT_MAX_SLICES >= size * upload->count;
    if (may_cut && has_share && ODCT_MIN(offset - slice->from, size - offset) >= MIN_SLICE_SIZE) {
        slice->to = offset;
        slice = &upload->slices[upload->count++];
        slice->from = offset;
        slice->to = size;
    }
    slice->unfilled++;
    return slice;
}

static void send_slice(const odct_lane *lane, odct_slice *slice)
{
    slice->code = clEnqueueWriteBuffer(lane->queue, lane->arena, CL_FALSE, (size_t)slice->from,
                                       (size_t)(slice->to - slice->from),
                                       lane->staging.bytes + slice->from, 0, NULL, &slice->event);
}

void odct_upload_note_filled(odct_upload *upload, odct_slice *slice)
{
    if (slice != upload->slices && --slice->unfilled == 0)
        send_slice(upload->lane, slice);
}

odct_status odct_upload_finish(odct_upload *upload, odct_timeline *timeline, odct_error *error)
{
    send_slice(upload->lane, upload->slices);
    cl_int code = CL_SUCCESS;
    for (const odct_slice *slice = upload->slices; slice < upload->slices + upload->count;
         slice++) {
        if (slice->code == CL_SUCCESS)
            *odct_timeline_next(timeline, ODCT_ROW_UPLOAD) = slice->event;
        else
            code = slice->code;
    }
    return odct_cl_check(code, "clEnqueueWriteBuffer", error);
}
