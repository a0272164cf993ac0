/* Each trial goes through the whole compressor. libjpeg-turbo does not give out its DCT before it
 * has quantised it, and quantising twice would give other files. */
#include "host/quality.h"

#include "jpeg/encode.h"
#include "kernels/quality.h"
#include "util/error.h"

#include <stdlib.h>

static odct_status compress(const odct_plan *plan, const uint8_t *pixels, size_t pitch,
                            odct_file *file, odct_error *error)
{
    uint16_t quantizers[2][64];
    odct_quality_quantizers(file->quality, quantizers);
    odct_frame frame = odct_plan_frame(plan);
    frame.quantizers = (const uint16_t *)quantizers;
    odct_compressor *compressor =
        odct_compressor_create(plan->settings, &frame, plan->shape.format);
    if (!compressor)
        return ODCT_NO_MEMORY(error);
    odct_compressor_take(compressor, pixels, pitch, frame.height);
    const odct_status status = odct_compressor_finish(compressor, &file->bytes, &file->size, error);
    odct_compressor_destroy(compressor);
    return status;
}

odct_status odct_host_search_quality(const odct_output *output, const uint8_t *pixels, size_t pitch,
                                     odct_error *error)
{
    const odct_encoding *encoding = &output->plan.settings->encoding;
    odct_bisection search = {0, encoding->quality, encoding->quality};
    while (search.fitting < search.highest) {
        odct_file trial = {.quality = search.quality};
        const odct_status status = compress(&output->plan, pixels, pitch, &trial, error);
        if (status != ODCT_OK)
            return status;
        const bool fits = trial.size <= encoding->max_bytes, is_kept = fits || trial.quality == 1;
        free(is_kept ? output->file->bytes : trial.bytes);
        if (is_kept)
            *output->file = trial;
        search = odct_bisect(search, fits);
    }
    return ODCT_OK;
}
