/* What a container knows about the streams in it, and finding those that follow one another. */
#include "jpeg/container.h"

#include "util/error.h"
#include "util/sized.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    uint32_t components;
    bool may_have_alpha; /* Alpha would be one more component. */
} spaces[] = {
    [ODCT_COLORSPACE_GRAY] = {"grey", 1, true},  [ODCT_COLORSPACE_YCBCR] = {"YCbCr", 3, false},
    [ODCT_COLORSPACE_RGB] = {"RGB", 3, true},    [ODCT_COLORSPACE_CMYK] = {"CMYK", 4, false},
    [ODCT_COLORSPACE_YCCK] = {"YCCK", 4, false}, [ODCT_COLORSPACE_UNKNOWN] = {"unknown", 2, false},
};

static odct_status check_container(const odct_container *theirs, odct_container *ours,
                                   odct_error *error)
{
    const odct_status status = odct_sized_read(ours, sizeof *ours, theirs, "odct_container", error);
    if (status != ODCT_OK)
        return status;
    ours->struct_size = sizeof *ours;
    if (ours->reserved)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "odct_container sets a field that needs a newer version of octodct");
    if (ours->tables_size && (!ours->tables || ours->tables_size > ODCT_DEFAULT_MAX_FILE_SIZE))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the container has a `tables_size` without `tables`, or above 1 GiB");
    if ((unsigned)ours->colorspace > (ours->has_colorspace ? ODCT_COLORSPACE_UNKNOWN : 0u))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "colour space %d needs `has_colorspace`, and must be from 0 to %d",
                         (int)ours->colorspace, ODCT_COLORSPACE_UNKNOWN);
    return ODCT_OK;
}

/* Returns false unless the stream is SOI, tables and EOI. */
static bool read_tables(odct_bytes rest, odct_tables *tables)
{
    odct_marker marker;
    const uint8_t *start = rest.data;
    if (!odct_next_marker(&rest, &marker) || marker.code != ODCT_SOI || marker.after != start + 2)
        return false;
    while (odct_next_marker(&rest, &marker) && !marker.skipped) {
        const uint32_t code = marker.code;
        if (code == ODCT_EOI)
            return true;
        const bool is_table = code == ODCT_DHT || code == ODCT_DQT || code == ODCT_DRI;
        const bool is_remark = code == ODCT_COM || (code & 0xF0) == ODCT_APP0;
        if (!marker.body.size || !(is_table ? odct_tables_update(tables, &marker) : is_remark))
            break;
        /* libjpeg-turbo warns about a JFIF version other than 1. */
        odct_bytes jfif;
        if (odct_is_labelled(&marker, 0, "JFIF", 5, &jfif) && jfif.size && jfif.data[0] != 1)
            break;
    }
    return false;
}

static void parse(odct_parsed_container *container)
{
    const odct_bytes stream = {container->stated.tables, container->stated.tables_size};
    container->tables = (odct_tables){0};
    container->is_doubtful = stream.size && !read_tables(stream, &container->tables);
    container->tables.restart_interval = 0; /* An image's SOI resets it. */
}

odct_status odct_container_read(const odct_container *theirs, odct_parsed_container *container,
                                odct_error *error)
{
    const odct_status status = check_container(theirs, &container->stated, error);
    if (status == ODCT_OK)
        parse(container);
    return status;
}

odct_status odct_container_create(const odct_container *theirs, odct_parsed_container **container,
                                  odct_error *error)
{
    odct_container stated;
    const odct_status status = check_container(theirs, &stated, error);
    if (status != ODCT_OK)
        return status;
    odct_parsed_container *made = *container = malloc(sizeof *made + stated.tables_size);
    if (!made)
        return ODCT_NO_MEMORY(error);
    if (stated.tables_size)
        stated.tables = memcpy(made + 1, stated.tables, stated.tables_size);
    made->stated = stated;
    parse(made);
    return ODCT_OK;
}

odct_status odct_container_apply(const odct_parsed_container *container, odct_frame *frame,
                                 odct_error *error)
{
    const odct_colorspace space = container->stated.colorspace;
    frame->plain_cmyk = container->stated.plain_cmyk;
    if (!container->stated.has_colorspace)
        return ODCT_OK;
    const bool has_alpha =
        spaces[space].may_have_alpha && frame->components == spaces[space].components + 1;
    if (spaces[space].components != frame->components && !has_alpha)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "the stated colour space is %s, but the number of components is %u",
                         spaces[space].name, frame->components);
    /* Grey with alpha is delivered like any other two components. */
    frame->colorspace = frame->components == 2 ? ODCT_COLORSPACE_UNKNOWN : space;
    return ODCT_OK;
}

/* Whether segments lead from here to a scan without a gap, which bytes of another kind hardly do.
 * If not, `rest` is left inside the last one, which may have been cut short by the next image. */
static bool pass_header(odct_bytes *rest)
{
    odct_marker marker;
    for (odct_bytes ahead = *rest; ahead.size > 1 && ahead.data[0] == 0xFF;) {
        if (ahead.data[1] < ODCT_SOF0 || !odct_next_marker(&ahead, &marker) || !marker.body.size)
            break;
        if (marker.code == ODCT_SOS) {
            *rest = ahead;
            return true;
        }
        *rest = (odct_bytes){marker.after, ahead.size + (size_t)(ahead.data - marker.after)};
    }
    return false;
}

static const uint8_t *find_end(odct_bytes rest)
{
    const uint8_t *end = rest.data + rest.size;
    odct_marker marker;
    while (odct_next_marker(&rest, &marker))
        if (marker.code == ODCT_EOI || marker.code == ODCT_SOI)
            return marker.code == ODCT_EOI ? marker.after : marker.after - 2;
    return end;
}

odct_bytes odct_find_image(odct_bytes bytes)
{
    for (const uint8_t *start;
         bytes.size && (start = memmem(bytes.data, bytes.size, "\xFF\xD8\xFF", 3));) {
        bytes = (odct_bytes){start + 2, bytes.size - (size_t)(start + 2 - bytes.data)};
        if (pass_header(&bytes))
            return (odct_bytes){start, (size_t)(find_end(bytes) - start)};
    }
    return (odct_bytes){0};
}
