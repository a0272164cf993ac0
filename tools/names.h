/* The words for the library's enumerations, as options take them and as reports print them.
 * Each table is indexed by the enumeration and ends with NULL. */
#ifndef CLI_NAMES_H
#define CLI_NAMES_H

#include <stdbool.h>

#include <octodct.h>

extern const char *const cli_route_names[];
extern const char *const cli_idct_names[];
extern const char *const cli_color_names[]; /* odct_format */
extern const char *const cli_filter_names[];
extern const char *const cli_colorspace_names[];
extern const char *const cli_process_names[];
extern const char *const cli_device_type_names[];

/* Whether a format's planes are Y, Cb and Cr, and so may differ in size. */
static inline bool cli_is_ycbcr(odct_format format)
{
    return format == ODCT_FORMAT_YCBCR_PLANES || format == ODCT_FORMAT_YCBCR_SUBSAMPLED ||
           format == ODCT_FORMAT_I420 || format == ODCT_FORMAT_NV12;
}

/* "ok", "warning" or "error". */
const char *cli_status_name(odct_status status);

#endif
