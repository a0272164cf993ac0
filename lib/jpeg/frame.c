/* Reading the frame header through libjpeg-turbo, and naming what cannot be decoded. */
#include "jpeg/frame.h"

#include "jpeg/libjpeg.h"
#include "jpeg/markers.h"
#include "util/error.h"
#include "util/numbers.h"

#include <string.h>
#include <strings.h>

/* Names the kinds of file that turn up with a .jpg name. Returns NULL for any other. */
static const char *identify(odct_bytes file)
{
    static const struct {
        size_t offset;
        const char *signature, *name;
    } kinds[] = {
        {0, "\x89PNG", "a PNG image"},
        {8, "WEBP", "a WebP image"},
        {0, "GIF8", "a GIF image"},
        {0, "BM", "a BMP image"},
        {0, "II*", "a TIFF image"},
        {0, "MM", "a TIFF image"},
        {4, "ftypavi", "an AVIF image"},
        {4, "ftyphe", "a HEIC image"},
        {4, "ftypmif1", "a HEIC image"},
        {4, "ftypmsf1", "a HEIC image"},
        {4, "ftyp", "a video"},
        {4, "jP  ", "a JPEG 2000 image"},
        {4, "JXL ", "a JPEG XL image"},
        {0, "\xFF\x0A", "a JPEG XL image"},
        {0, "%PDF", "a PDF document"},
        {0, "PK\x03\x04", "a ZIP archive"},
        {0, "\x1F\x8B", "a gzip archive"},
        {0, "version https://git-lfs", "a Git LFS pointer"},
    };
    for (size_t i = 0; i < ODCT_COUNT(kinds); i++) {
        const size_t length = strlen(kinds[i].signature);
        if (file.size >= kinds[i].offset + length &&
            memcmp(file.data + kinds[i].offset, kinds[i].signature, length) == 0)
            return kinds[i].name;
    }
    char text[256] = "";
    memcpy(text, file.data, ODCT_MIN(file.size, sizeof text - 1));
    if (text[strspn(text, "\xEF\xBB\xBF \t\r\n")] != '<')
        return NULL;
    return strcasestr(text, "html") ? "an HTML page" : "an HTML or XML document";
}

static odct_status check_signature(odct_bytes file, odct_error *error)
{
    if (file.size == 0)
        return ODCT_FAIL(error, ODCT_ERR_NOT_JPEG, "not a JPEG file: it is empty");
    if (file.size >= 2 && file.data[0] == 0xFF && file.data[1] == ODCT_SOI)
        return ODCT_OK;
    const char *kind = identify(file);
    if (kind)
        return ODCT_FAIL(error, ODCT_ERR_NOT_JPEG, "not a JPEG file: it is %s", kind);
    return ODCT_FAIL(error, ODCT_ERR_NOT_JPEG, "not a JPEG file: it does not start with FF D8");
}

static bool is_frame_marker(uint32_t code)
{
    enum { JPG = 0xC8, DAC = 0xCC, SOF55 = 0xF7 };
    return code == SOF55 ||
           ((code & 0xF0) == ODCT_SOF0 && code != ODCT_DHT && code != JPG && code != DAC);
}

/* Refuses the same features whichever of them the linked libjpeg-turbo happens to have. */
static odct_status check_process(odct_bytes file, odct_process *process, odct_error *error)
{
    odct_marker marker;
    do {
        if (!odct_next_header_marker(&file, &marker))
            return ODCT_OK;
    } while (!is_frame_marker(marker.code));
    if (marker.body.size < 6)
        return ODCT_OK;

    /* The low bits of SOFn are the process and whether it is differential (T.81, table B.1). */
    const char *feature = NULL;
    if (marker.code > 0xF0)
        feature = "JPEG-LS";
    else if (marker.code & 4)
        feature = "hierarchical coding";
    else if ((marker.code & 3) == 3)
        feature = "lossless coding";
    else if (marker.body.data[0] == 12)
        feature = "12-bit samples";
    else if (odct_big_endian16(marker.body.data + 1) == 0)
        feature = "a height of zero, to be given by a DNL marker";
    if (feature)
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED, "unsupported JPEG feature: %s", feature);

    if ((marker.code & 3) == 2)
        *process = ODCT_PROCESS_PROGRESSIVE;
    else
        *process = marker.code == ODCT_SOF0 ? ODCT_PROCESS_BASELINE : ODCT_PROCESS_EXTENDED;
    return ODCT_OK;
}

static odct_colorspace colorspace_of(J_COLOR_SPACE space)
{
    switch (space) {
    case JCS_YCbCr:
        return ODCT_COLORSPACE_YCBCR;
    case JCS_RGB:
        return ODCT_COLORSPACE_RGB;
    case JCS_CMYK:
        return ODCT_COLORSPACE_CMYK;
    case JCS_YCCK:
        return ODCT_COLORSPACE_YCCK;
    default:
        return ODCT_COLORSPACE_GRAY;
    }
}

static void copy_frame(j_decompress_ptr from, void *argument)
{
    odct_frame *frame = argument;
    frame->width = from->image_width;
    frame->height = from->image_height;
    frame->max_h = (uint32_t)from->max_h_samp_factor;
    frame->max_v = (uint32_t)from->max_v_samp_factor;
    frame->mcus_wide = ODCT_DIV_UP(frame->width, 8 * frame->max_h);
    frame->mcus_high = ODCT_DIV_UP(frame->height, 8 * frame->max_v);
    frame->components = (uint32_t)from->num_components;
    frame->colorspace = colorspace_of(from->jpeg_color_space);
    frame->arithmetic = from->arith_code;
    frame->multi_scan = jpeg_has_multiple_scans(from);
    frame->restart_interval = from->restart_interval;
    frame->density_unit = from->density_unit;
    frame->x_density = from->X_density;
    frame->y_density = from->Y_density;
    for (uint32_t c = 0; c < ODCT_MIN(frame->components, ODCT_MAX_COMPONENTS); c++) {
        const jpeg_component_info *component = &from->comp_info[c];
        frame->component[c] = (odct_component){
            .id = (uint32_t)component->component_id,
            .h = (uint32_t)component->h_samp_factor,
            .v = (uint32_t)component->v_samp_factor,
            .quantizer_slot = (uint32_t)component->quant_tbl_no,
            .blocks_wide = component->width_in_blocks,
            .blocks_high = component->height_in_blocks,
        };
    }
}

odct_status odct_read_frame(odct_bytes file, bool strict, odct_frame *frame, odct_error *error)
{
    *frame = (odct_frame){0};
    odct_status status = check_signature(file, error);
    if (status == ODCT_OK)
        status = check_process(file, &frame->process, error);
    if (status == ODCT_OK)
        status =
            odct_libjpeg_run(file, strict ? ODCT_STOP : ODCT_CARRY_ON, copy_frame, frame, error);
    if (status >= ODCT_OK && (frame->components == 2 || frame->components > ODCT_MAX_COMPONENTS))
        return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                         "unsupported JPEG feature: %u components, which are in no colour space",
                         frame->components);
    return status;
}
