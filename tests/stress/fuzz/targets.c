/* The list of fuzz targets, and what they share. */
#include "targets.h"

#include "tools/diagnostics/profiles.h"
#include "tools/diagnostics/support.h"

const fuzz_target fuzz_targets[] = {{"jpeg", fuzz_jpeg, write_jpeg_seed, 120},
                                    {"profile", fuzz_profile, write_profile_seed, PROFILE_KINDS},
                                    {"steps", fuzz_steps, write_steps_seed, 84},
                                    {"png", fuzz_png, write_png_seed, 30},
                                    {"pnm", fuzz_pnm, write_pnm_seed, 8},
                                    {"tar", fuzz_tar, write_tar_seed, 6},
                                    {"record", fuzz_record, write_record_seed, 4},
                                    {"tuning", fuzz_tuning, write_tuning_seed, 2},
                                    {0}};

odct_decoder *fuzz_decoder(void)
{
    static odct_decoder *decoder;
    const odct_decoder_params params = {.struct_size = sizeof params,
                                        .route = ODCT_ROUTE_HOST,
                                        .threads = 1,
                                        .max_pixels = FUZZ_MAX_PIXELS};
    if (!decoder)
        decoder = need_decoder(&params);
    return decoder;
}
