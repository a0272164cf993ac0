/* Cutting an image at its restart markers, and having libjpeg-turbo decode one such slab. */
#include "jpeg/slabs.h"

#include "jpeg/libjpeg.h"
#include "util/numbers.h"

#include <stdlib.h>
#include <string.h>

/* With fewer rows of MCUs, too much of a slab would be decoded twice. */
enum { MIN_SLAB_ROWS = 4 };

/* Returns the byte after the next marker, or NULL unless that ends interval `number`. */
static const uint8_t *pass_interval(const uint8_t *at, const uint8_t *end, uint32_t number)
{
    while ((at = memchr(at, 0xFF, (size_t)(end - at))) && ++at < end)
        if (*at != 0 && *at != 0xFF)
            return *at == ODCT_RST0 + number % 8 ? at + 1 : NULL;
    return NULL;
}

/* The bytes before the scan's data. */
static size_t header_size(const odct_header *header)
{
    odct_bytes rest = header->scans;
    odct_marker scan;
    odct_next_marker(&rest, &scan);
    return (size_t)(rest.data - header->file.data);
}

size_t odct_cut_slabs(const odct_header *header, odct_slab *slabs, size_t most)
{
    const odct_frame *frame = &header->frame;
    const uint32_t interval = frame->restart_interval, rows = frame->mcus_high;
    /* A lone component's MCUs are single blocks, whatever its sampling factors. */
    if (!interval || frame->multi_scan || frame->arithmetic || odct_is_lossless(frame) ||
        !header->scans.size || (frame->components == 1 && frame->max_h * frame->max_v > 1))
        return 0;
    const uint32_t intervals = ODCT_DIV_UP(rows * frame->mcus_wide, interval);
    const uint8_t *start = header->file.data + header_size(header), *at = start;
    const uint8_t *end = header->file.data + header->file.size, *last_interval = start;
    for (uint32_t number = 1; last_interval && number < intervals; number++)
        last_interval = pass_interval(last_interval, end, number - 1);
    if (!last_interval)
        return 0;

    size_t count = 1;
    slabs[0] = (odct_slab){.coded = at, .bottom = rows, .after = rows};
    for (uint32_t number = 1; number < intervals && count < most; number++) {
        at = pass_interval(at, end, number - 1);
        const uint32_t mcu = number * interval, top = mcu / frame->mcus_wide;
        /* About half of the work goes with the rows, and half with the bytes. */
        const double share =
            ((double)top / rows + (double)(at - start) / (double)(last_interval - start)) / 2;
        odct_slab *last = &slabs[count - 1];
        if (mcu % frame->mcus_wide || share * (double)most < (double)count ||
            top < last->top + MIN_SLAB_ROWS || top + 2 >= rows)
            continue;
        last->after = top + 1;
        last->bottom = top + 2;
        slabs[count++] = (odct_slab){at, top, rows, top + 1, rows, 0};
    }
    return count;
}

typedef struct slab_reader {
    const odct_header *header;
    const odct_pixel_request *request;
    odct_slab *slab;
} slab_reader;

/* A slab's markers are not numbered from 0, and their order has been checked. */
static boolean accept_restart(j_decompress_ptr from, int desired)
{
    (void)desired;
    from->unread_marker = 0;
    return TRUE;
}

static void read_slab(j_decompress_ptr from, void *argument)
{
    static const JOCTET end_of_image[] = {0xFF, ODCT_EOI};
    const slab_reader *reader = argument;
    const odct_pixel_request *request = reader->request;
    const odct_bytes file = reader->header->file;
    odct_slab *slab = reader->slab;
    from->src->next_input_byte = slab->coded;
    from->src->bytes_in_buffer = file.size - (size_t)(slab->coded - file.data);
    from->src->resync_to_restart = accept_restart;
    odct_libjpeg_configure(from, request->scale, request->smooth);
    from->out_color_space = odct_libjpeg_space(request->format);
    jpeg_start_decompress(from);

    JSAMPARRAY spare =
        from->mem->alloc_sarray((j_common_ptr)from, JPOOL_IMAGE,
                                from->output_width * (JDIMENSION)from->output_components, 1);
    const JDIMENSION mcu_height = (JDIMENSION)from->max_v_samp_factor * request->scale;
    while (from->output_scanline < from->output_height) {
        const JDIMENSION y = slab->top * mcu_height + from->output_scanline;
        const bool is_given = y / mcu_height >= slab->first && y / mcu_height < slab->after;
        JSAMPROW row = is_given ? request->pixels + y * request->pitch : spare[0];
        odct_libjpeg_read_rows(from, &row, 1);
    }
    /* It reports spare bytes in an interval only when it next searches for a marker. */
    if (slab->after < reader->header->frame.mcus_high) {
        from->unread_marker = 0;
        from->src->next_input_byte = end_of_image;
        from->src->bytes_in_buffer = sizeof end_of_image;
    }
    jpeg_finish_decompress(from);
    slab->consumed = odct_libjpeg_consumed(from, file);
}

static void set_height(uint8_t *header, size_t size, uint32_t height)
{
    odct_bytes rest = {header, size};
    odct_marker marker;
    while (odct_next_header_marker(&rest, &marker)) {
        if (marker.code <= ODCT_SOF0 + 1) {
            uint8_t *field = header + (marker.body.data - header) + 1;
            field[0] = (uint8_t)(height >> 8);
            field[1] = (uint8_t)height;
        }
    }
}

bool odct_decode_slab(const odct_header *header, const odct_pixel_request *request, odct_slab *slab)
{
    const size_t size = header_size(header);
    const uint32_t mcu_height = 8 * header->frame.max_v;
    uint8_t *copy = malloc(size);
    if (!copy)
        return false;
    set_height(memcpy(copy, header->file.data, size), size,
               ODCT_MIN(slab->bottom * mcu_height, header->frame.height) - slab->top * mcu_height);
    slab_reader reader = {header, request, slab};
    const odct_status status = odct_libjpeg_run((odct_bytes){copy, size}, header->container,
                                                ODCT_STOP, read_slab, &reader, NULL);
    free(copy);
    return status == ODCT_OK;
}
