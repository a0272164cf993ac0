/* The exported calls that look at a file without decoding it. */
#include "jpeg/carry.h"
#include "plan/plan.h"
#include "util/error.h"
#include "util/sized.h"

odct_status odct_probe(const void *data, size_t size, const odct_options *options, odct_info *info,
                       odct_error *error)
{
    return odct_probe_in(NULL, data, size, options, info, error);
}

odct_status odct_probe_in(const odct_container *container, const void *data, size_t size,
                          const odct_options *options, odct_info *info, odct_error *error)
{
    if (!odct_sized_valid(info) || (size && !data))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give the file's data, and an `info` initialised with ODCT_INFO_INIT");
    odct_options ours;
    odct_facts facts;
    odct_header header;
    odct_status status = odct_sized_read(&ours, sizeof ours, options, "odct_options", error);
    if (status == ODCT_OK && container)
        status = odct_facts_read(container, &facts, error);
    if (status != ODCT_OK)
        return status;
    status = odct_header_read((odct_bytes){data, size}, container ? &facts : NULL, ours.strict,
                              &header, error);
    if (status < ODCT_OK)
        return status;

    odct_plan plan;
    const odct_status made =
        odct_plan_make(&header.frame, &ours, header.exif.orientation, &plan, error);
    const odct_status checked = odct_header_check_tables(&header, made == ODCT_OK ? error : NULL);
    if (checked != ODCT_OK)
        return made == ODCT_OK ? checked : made;
    odct_info found = odct_header_info(&header);
    if (made == ODCT_OK)
        found.shape = plan.shape;
    odct_sized_write(info, &found, sizeof found);
    return made == ODCT_OK ? status : made;
}

int odct_next_image(const void *data, size_t size, size_t *start, size_t *length)
{
    if (!data || !start || !length || *start > size || *length > size - *start)
        return 0;
    const uint8_t *bytes = data;
    const size_t from = *start + *length;
    const odct_bytes image = odct_find_image((odct_bytes){bytes + from, size - from});
    if (!image.size)
        return 0;
    *start = (size_t)(image.data - bytes);
    *length = image.size;
    return 1;
}

odct_status odct_read_metadata(const void *data, size_t size, const odct_options *options,
                               odct_encoding *encoding, void **memory, odct_error *error)
{
    if (!odct_sized_valid(encoding) || !memory)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give `memory`, and an `encoding` initialised with ODCT_ENCODING_INIT");
    *memory = NULL;
    odct_options ours;
    odct_encoding filled;
    odct_header header;
    odct_status status = odct_sized_read(&ours, sizeof ours, options, "odct_options", error);
    if (status == ODCT_OK)
        status = odct_sized_read(&filled, sizeof filled, encoding, "odct_encoding", error);
    if (status != ODCT_OK)
        return status;
    status =
        odct_header_read((odct_bytes){data, data ? size : 0}, NULL, ours.strict, &header, error);
    if (status < ODCT_OK)
        return status;

    odct_plan plan;
    const odct_status made =
        odct_plan_make(&header.frame, &ours, header.exif.orientation, &plan, error);
    if (made != ODCT_OK)
        return made;
    if (!odct_carry_metadata(&header, &ours, &plan.shape, &filled, memory))
        return ODCT_NO_MEMORY(error);
    odct_sized_write(encoding, &filled, sizeof filled);
    return status;
}

size_t odct_read_icc(const void *data, size_t size, void *profile, size_t capacity)
{
    return odct_icc_join((odct_bytes){data, data ? size : 0}, profile, capacity);
}
