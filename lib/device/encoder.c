/* Building the encoder's program on demand. */
#include "device/encoder.h"

static odct_status build(odct_encoder *encoder, const odct_context *context, bool retries,
                         odct_error *error)
{
    if (encoder->is_built)
        return ODCT_OK;
    pthread_mutex_lock(&encoder->lock);
    odct_status status = encoder->is_built ? ODCT_OK : ODCT_ERR_DEVICE;
    if (status != ODCT_OK && (retries || !encoder->has_failed)) {
        odct_program program = {0};
        status = odct_program_create_encoder(context, &program, error);
        if (status == ODCT_OK)
            encoder->program = program;
        else
            odct_program_destroy(&program);
        encoder->has_failed = status != ODCT_OK;
        encoder->is_built = status == ODCT_OK;
    }
    pthread_mutex_unlock(&encoder->lock);
    return status;
}

odct_status odct_encoder_build(odct_encoder *encoder, const odct_context *context,
                               odct_error *error)
{
    return build(encoder, context, true, error);
}

odct_tuning odct_encoder_fit(odct_encoder *encoder, const odct_context *context, odct_tuning tuning)
{
    if (build(encoder, context, false, NULL) == ODCT_OK)
        return odct_program_fit(&encoder->program, tuning);
    tuning.value[ODCT_KNOB_WALK_GROUP] = tuning.value[ODCT_KNOB_BLOCK_GROUP] = ODCT_MIN_GROUP;
    return tuning;
}
