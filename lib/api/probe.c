/* The exported calls that look at a file without decoding it. */
#include "jpeg/header.h"
#include "plan/plan.h"
#include "util/error.h"
#include "util/sized.h"

odct_status odct_probe(const void *data, size_t size, const odct_options *options, odct_info *info,
                       odct_error *error)
{
    if (!odct_sized_valid(info) || (size && !data))
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT,
                         "give the file's data, and an `info` initialised with ODCT_INFO_INIT");
    odct_options ours;
    odct_header header;
    odct_status status = odct_sized_read(&ours, sizeof ours, options, "odct_options", error);
    if (status == ODCT_OK)
        status = odct_header_read((odct_bytes){data, size}, ours.strict, &header, error);
    if (status < ODCT_OK)
        return status;

    odct_plan plan;
    const odct_status made =
        odct_plan_make(&header.frame, &ours, header.exif.orientation, &plan, error);
    if (made != ODCT_OK)
        return made;
    odct_info found = odct_header_info(&header);
    found.shape = plan.shape;
    odct_sized_write(info, &found, sizeof found);
    return status;
}

size_t odct_read_icc(const void *data, size_t size, void *profile, size_t capacity)
{
    return odct_icc_join((odct_bytes){data, data ? size : 0}, profile, capacity);
}
