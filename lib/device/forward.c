/* Reserving the forward DCT, and the search for its quality. */
#include "device/forward.h"

#include "util/numbers.h"

#include <string.h>

/* The fixed-point weights of libjpeg-turbo, which rounds chroma's halves down. */
static const int32_t from_rgb[3][4] = {{19595, 38470, 7471, 32768},
                                       {-11059, -21709, 32768, (128 << 16) + 32767},
                                       {32768, -27439, -5329, (128 << 16) + 32767}};

static void fill_factors(const odct_order *order, const odct_filling *filling)
{
    const odct_frame frame = odct_plan_frame(order->subject);
    uint16_t(*factors)[64] = (uint16_t(*)[64])(filling->staging + order->forward.factors);
    for (uint32_t c = 0; c < frame.components; c++)
        memcpy(factors[c], odct_frame_factors(&frame, c), sizeof *factors);
}

static void set_matrix(odct_forward *job, odct_format format)
{
    const int red = format == ODCT_FORMAT_BGR || format == ODCT_FORMAT_BGRA ? 2 : 0;
    for (int c = 0; c < 3; c++) {
        if (format == ODCT_FORMAT_GRAY || format == ODCT_FORMAT_CMYK) {
            job->matrix[c][c] = 1 << 16;
        } else {
            memcpy(job->matrix[c], from_rgb[c], sizeof *from_rgb);
            job->matrix[c][red] = from_rgb[c][0];
            job->matrix[c][2 - red] = from_rgb[c][2];
        }
    }
}

static void reserve_search(odct_booking *booking, const odct_encoding *encoding,
                           const odct_frame *frame, const odct_forward *forward)
{
    odct_order *order = odct_reserve_order(booking, sizeof(odct_search));
    order->search = (odct_search){.bisection = {0, encoding->quality, encoding->quality},
                                  .max_bytes = (uint32_t)ODCT_MIN(encoding->max_bytes, UINT32_MAX),
                                  .assembly = forward->to.assembly,
                                  .factors = forward->factors,
                                  .components = frame->components,
                                  .has_chroma = frame->colorspace == ODCT_COLORSPACE_YCBCR};
    odct_reserve_tiles(booking, order, ODCT_STAGE_CHOOSE_QUALITY, 1);
}

void odct_reserve_forward(odct_booking *booking, const odct_plan *plan, const odct_frame *frame,
                          odct_surface from, odct_quantized to, uint32_t group)
{
    const odct_component *first = frame->component;
    const bool is_alone = frame->components == 1, searches = odct_plan_searches(plan);
    odct_order *order = odct_reserve_order(booking, sizeof(odct_forward));
    order->forward = (odct_forward){
        .from = from,
        .end = from.origin + (plan->shape.height - 1) * from.y_step +
               (plan->shape.width - 1) * from.x_step + (from.channels - 1) * from.channel_step + 1,
        .to = to,
        .width = plan->shape.width,
        .height = plan->shape.height,
        .h_shift = is_alone ? 0 : first->h / 2,
        .v_shift = is_alone ? 0 : first->v / 2,
        .blocks_wide = first->blocks_wide,
        .blocks_high = first->blocks_high,
        .tile_mcus = group / odct_frame_mcu_blocks(frame),
        .factors = odct_reserve(booking, ODCT_PART_UPLOAD,
                                to.components * sizeof *plan->settings->quantizers),
    };
    set_matrix(&order->forward, plan->shape.format);
    order->fill = fill_factors;
    order->subject = plan;
    odct_reserve_tiles(booking, order, searches ? ODCT_STAGE_TRY_FORWARD : ODCT_STAGE_FORWARD,
                       ODCT_DIV_UP(to.mcus, order->forward.tile_mcus));
    if (searches)
        reserve_search(booking, &plan->settings->encoding, frame, &order->forward);
}
