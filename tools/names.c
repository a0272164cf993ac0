/* The words for the library's enumerations. */
#include "names.h"

const char *const cli_route_names[] = {
    [ODCT_ROUTE_AUTO] = "auto",
    [ODCT_ROUTE_DEVICE] = "device",
    [ODCT_ROUTE_HYBRID] = "hybrid",
    [ODCT_ROUTE_HOST] = "host",
    NULL,
};

const char *const cli_idct_names[] = {
    [ODCT_IDCT_AUTO] = "auto",
    [ODCT_IDCT_TWO_PASS] = "two-pass",
    [ODCT_IDCT_FUSED] = "fused",
    NULL,
};

const char *const cli_color_names[] = {
    [ODCT_FORMAT_RGB] = "rgb",
    [ODCT_FORMAT_BGR] = "bgr",
    [ODCT_FORMAT_RGBA] = "rgba",
    [ODCT_FORMAT_BGRA] = "bgra",
    [ODCT_FORMAT_GRAY] = "gray",
    [ODCT_FORMAT_CMYK] = "cmyk",
    [ODCT_FORMAT_RGB_PLANAR] = "rgb-planar",
    [ODCT_FORMAT_YCBCR_PLANES] = "ycbcr-planes",
    [ODCT_FORMAT_AUTO] = "auto",
    [ODCT_FORMAT_ARGB] = "argb",
    [ODCT_FORMAT_ABGR] = "abgr",
    [ODCT_FORMAT_I420] = "i420",
    [ODCT_FORMAT_NV12] = "nv12",
    [ODCT_FORMAT_YCBCR_SUBSAMPLED] = "ycbcr-subsampled",
    [ODCT_FORMAT_TWO_CHANNEL] = "two-channel",
    NULL,
};

const char *const cli_filter_names[] = {
    [ODCT_FILTER_BICUBIC] = "bicubic",
    [ODCT_FILTER_BOX] = "box",
    [ODCT_FILTER_BILINEAR] = "bilinear",
    [ODCT_FILTER_LANCZOS] = "lanczos",
    NULL,
};

const char *const cli_colorspace_names[] = {
    [ODCT_COLORSPACE_GRAY] = "gray",
    [ODCT_COLORSPACE_YCBCR] = "ycbcr",
    [ODCT_COLORSPACE_RGB] = "rgb",
    [ODCT_COLORSPACE_CMYK] = "cmyk",
    [ODCT_COLORSPACE_YCCK] = "ycck",
    [ODCT_COLORSPACE_UNKNOWN] = "unknown",
    NULL,
};

const char *const cli_process_names[] = {
    [ODCT_PROCESS_BASELINE] = "baseline",
    [ODCT_PROCESS_EXTENDED] = "extended",
    [ODCT_PROCESS_PROGRESSIVE] = "progressive",
    [ODCT_PROCESS_LOSSLESS] = "lossless",
    NULL,
};

const char *const cli_device_type_names[] = {
    [ODCT_DEVICE_GPU] = "gpu",
    [ODCT_DEVICE_CPU] = "cpu",
    [ODCT_DEVICE_OTHER] = "other",
    NULL,
};

const char *cli_status_name(odct_status status)
{
    if (status == ODCT_OK)
        return "ok";
    return status == ODCT_WARNING ? "warning" : "error";
}
