/* What a frame header implies, and reading one through libjpeg-turbo. */
#include "jpeg/frame.h"

#include "jpeg/libjpeg.h"
#include "util/error.h"
#include "util/numbers.h"

void odct_frame_measure(odct_frame *frame)
{
    odct_component *end = frame->component + ODCT_MIN(frame->components, ODCT_MAX_COMPONENTS);
    const uint32_t side = odct_is_lossless(frame) ? 1 : 8;
    frame->max_h = frame->max_v = 1;
    for (const odct_component *each = frame->component; each < end; each++) {
        frame->max_h = ODCT_MAX(frame->max_h, each->h);
        frame->max_v = ODCT_MAX(frame->max_v, each->v);
    }
    frame->mcus_wide = ODCT_DIV_UP(frame->width, side * frame->max_h);
    frame->mcus_high = ODCT_DIV_UP(frame->height, side * frame->max_v);
    for (odct_component *each = frame->component; each < end; each++) {
        each->blocks_wide = ODCT_DIV_UP(frame->width * each->h, side * frame->max_h);
        each->blocks_high = ODCT_DIV_UP(frame->height * each->v, side * frame->max_v);
    }
}

uint64_t odct_frame_blocks(const odct_frame *frame)
{
    uint64_t blocks = 0;
    for (uint32_t c = 0; c < frame->components; c++)
        blocks += (uint64_t)frame->component[c].blocks_wide * frame->component[c].blocks_high;
    return blocks;
}

uint32_t odct_frame_mcu_blocks(const odct_frame *frame)
{
    uint32_t blocks = 0;
    for (uint32_t c = 0; c < frame->components; c++)
        blocks += frame->component[c].h * frame->component[c].v;
    return frame->components > 1 ? blocks : 1;
}

uint64_t odct_frame_block_bytes(const odct_frame *frame)
{
    return odct_frame_blocks(frame) *
           (odct_is_lossless(frame) ? odct_sample_size(frame->precision) : sizeof(JBLOCK));
}

/* Release 3.0 knows only these precisions. */
static bool needs_3_1(const odct_frame *frame)
{
    return frame->precision != 8 && frame->precision != 12 && frame->precision != 16;
}

bool odct_libjpeg_knows(const odct_frame *frame)
{
    return odct_is_8_bit_dct(frame) ||
           LIBJPEG_TURBO_VERSION_NUMBER >= (needs_3_1(frame) ? 3001000 : 3000000);
}

odct_status odct_libjpeg_is_too_old(const odct_frame *frame, const char *why, odct_error *error)
{
    return ODCT_FAIL(error, ODCT_ERR_UNSUPPORTED,
                     "this %u-bit%s file has to be decoded on the host (%s), which takes "
                     "libjpeg-turbo 3%s; octodct was built with %d.%d",
                     frame->precision, odct_is_lossless(frame) ? " lossless" : "", why,
                     needs_3_1(frame) ? ".1" : "", LIBJPEG_TURBO_VERSION_NUMBER / 1000000,
                     LIBJPEG_TURBO_VERSION_NUMBER / 1000 % 1000);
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
    case JCS_GRAYSCALE:
        return ODCT_COLORSPACE_GRAY;
    default:
        return ODCT_COLORSPACE_UNKNOWN;
    }
}

static void copy_frame(j_decompress_ptr from, void *argument)
{
    odct_frame *frame = argument;
    frame->width = from->image_width;
    frame->height = from->image_height;
    frame->precision = (uint32_t)from->data_precision;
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
        };
    }
    odct_frame_measure(frame);
}

odct_status odct_frame_ask_libjpeg(odct_bytes file, const odct_parsed_container *container,
                                   bool strict, odct_frame *frame, odct_error *error)
{
    return odct_libjpeg_run(file, container, strict ? ODCT_STOP : ODCT_CARRY_ON, copy_frame, frame,
                            error);
}
