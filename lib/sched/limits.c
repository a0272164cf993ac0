/* The limits on a file's pixels and scans, and on a size that its data cannot back. */
#include "sched/limits.h"

#include "util/error.h"
#include "util/numbers.h"

#include <inttypes.h>

/* libjpeg-turbo fills in what a truncated file lacks. That part of an image may take this much
 * memory, which is enough for a photo of 22 MP that ends after its header. */
#define MAX_UNBACKED_BYTES (64 * ODCT_MIB)

/* Arithmetic coding fits a flat image of any size into a few bytes. So a whole file of that kind
 * needs no backing up to this size, nor above it once the caller has raised `max_pixels`. */
#define MAX_FLAT_ARITHMETIC_PIXELS (UINT64_C(1) << 27)

odct_status odct_check_pixels(uint64_t pixels, const odct_decoder_params *limits, odct_error *error)
{
    if (pixels <= limits->max_pixels)
        return ODCT_OK;
    return ODCT_FAIL(error, ODCT_ERR_LIMIT,
                     "%" PRIu64 " pixels are more than the limit of %" PRIu64
                     " (max_pixels, --max-pixels)",
                     pixels, limits->max_pixels);
}

static uint64_t stored_pixels(const odct_frame *frame)
{
    return (uint64_t)frame->width * frame->height;
}

/* No Huffman code is shorter than a bit. Every block has one for its DC term, and a sequential one
 * has another for the rest. */
static uint64_t fewest_coded_bytes(const odct_frame *frame)
{
    return odct_frame_blocks(frame) * (frame->process <= ODCT_PROCESS_EXTENDED ? 2 : 1) / 8;
}

/* What decoding it to RGB takes on the host. */
static uint64_t decoding_bytes(const odct_frame *frame)
{
    return stored_pixels(frame) * 3 * odct_sample_size(frame->precision) +
           (frame->multi_scan ? odct_frame_block_bytes(frame) : 0);
}

static odct_status check_backing(const odct_header *header, size_t unread,
                                 const odct_decoder_params *limits, odct_error *error)
{
    const odct_frame *frame = &header->frame;
    const uint64_t memory = decoding_bytes(frame);
    if (memory <= MAX_UNBACKED_BYTES)
        return ODCT_OK;
    const uint64_t fewest = fewest_coded_bytes(frame);
    const double backed_share = 1 - (double)MAX_UNBACKED_BYTES / (double)memory;
    const uint64_t needed = (uint64_t)((double)fewest * backed_share);
    const uint64_t coded = odct_count_coded_bytes(header->file, needed) + unread;
    if (coded >= needed)
        return ODCT_OK;
    if (!frame->arithmetic || !odct_has_end(header->file))
        return ODCT_FAIL(error, ODCT_ERR_LIMIT,
                         "the file claims %ux%u pixels, but has only %" PRIu64
                         " bytes of data for them: it is cut short, or its header is wrong",
                         frame->width, frame->height, coded);
    if (stored_pixels(frame) <= MAX_FLAT_ARITHMETIC_PIXELS ||
        limits->max_pixels > ODCT_DEFAULT_MAX_PIXELS)
        return ODCT_OK;
    return ODCT_FAIL(error, ODCT_ERR_LIMIT,
                     "the file claims %ux%u pixels, but has only %" PRIu64
                     " bytes of arithmetic-coded data for them; if it is so flat, raise the limit "
                     "above %" PRIu64 " (max_pixels, --max-pixels)",
                     frame->width, frame->height, coded, ODCT_DEFAULT_MAX_PIXELS);
}

odct_status odct_check_scans(const odct_header *header, size_t unread,
                             const odct_decoder_params *limits, odct_error *error)
{
    const uint32_t max_scans = limits->max_scans;
    if (header->frame.multi_scan && odct_count_scans(header->file, max_scans) > max_scans)
        return ODCT_FAIL(error, ODCT_ERR_LIMIT,
                         "the file has more scans than the limit of %u (max_scans, --max-scans)",
                         max_scans);
    /* Of a file beyond `max_pixels` only the start may have been read, and its plans will fail. */
    return stored_pixels(&header->frame) > limits->max_pixels
               ? ODCT_OK
               : check_backing(header, unread, limits, error);
}
