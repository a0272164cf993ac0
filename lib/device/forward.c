/* Reserving the forward DCT. */
#include "device/forward.h"

#include "util/numbers.h"

#include <string.h>

/* The fixed-point weights of libjpeg-turbo, which rounds chroma's halves down. */
static const int32_t from_rgb[3][4] = {{19595, 38470, 7471, 32768},
                                       {-11059, -21709, 32768, (128 << 16) + 32767},
                                       {32768, -27439, -5329, (128 << 16) + 32767}};

static void fill_factors(const odct_order *order, const odct_filling *filling)
{
    const odct_plan *plan = order->subject;
    const odct_settings *settings = plan->settings;
    const odct_frame frame = odct_settings_frame(settings, &plan->shape);
    uint16_t(*factors)[64] = (uint16_t(*)[64])(filling->staging + order->forward.factors);
    for (uint32_t c = 0; c < frame.components; c++)
        memcpy(factors[c], settings->quantizers[frame.component[c].quantizer_slot],
               sizeof *factors);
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

void odct_reserve_forward(odct_booking *booking, const odct_plan *plan, odct_surface from,
                          odct_quantized to, uint32_t group)
{
    odct_order *order = odct_reserve_order(booking, sizeof(odct_forward));
    order->forward = (odct_forward){
        .from = from,
        .end = from.origin + (plan->shape.height - 1) * from.y_step +
               (plan->shape.width - 1) * from.x_step + (from.channels - 1) * from.channel_step + 1,
        .to = to,
        .width = plan->shape.width,
        .height = plan->shape.height,
        .tile_mcus = group / ((1u << (to.h_shift + to.v_shift)) + to.components - 1),
        .factors = odct_reserve(booking, ODCT_PART_UPLOAD,
                                to.components * sizeof *plan->settings->quantizers),
    };
    set_matrix(&order->forward, plan->shape.format);
    order->fill = fill_factors;
    order->subject = plan;
    odct_reserve_tiles(booking, order, ODCT_STAGE_FORWARD,
                       ODCT_DIV_UP(to.mcus, order->forward.tile_mcus));
}
