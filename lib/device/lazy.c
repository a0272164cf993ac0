/* Building a program on demand. */
#include "device/lazy.h"

static odct_status build(odct_lazy_program *lazy, const odct_context *context, bool retries,
                         odct_error *error)
{
    if (lazy->is_built)
        return ODCT_OK;
    pthread_mutex_lock(&lazy->lock);
    odct_status status = lazy->is_built ? ODCT_OK : ODCT_ERR_DEVICE;
    if (status != ODCT_OK && (retries || !lazy->has_failed)) {
        odct_program program = {0};
        status = odct_program_create_other(context, lazy->kind, &program, error);
        if (status == ODCT_OK)
            lazy->program = program;
        else
            odct_program_destroy(&program);
        lazy->has_failed = status != ODCT_OK;
        lazy->is_built = status == ODCT_OK;
    }
    pthread_mutex_unlock(&lazy->lock);
    return status;
}

odct_status odct_lazy_build(odct_lazy_program *lazy, const odct_context *context, odct_error *error)
{
    return build(lazy, context, true, error);
}

odct_tuning odct_lazy_fit(odct_lazy_program *lazy, const odct_context *context, odct_tuning tuning)
{
    if (build(lazy, context, false, NULL) == ODCT_OK)
        return odct_program_fit(&lazy->program, tuning);
    tuning.value[ODCT_KNOB_WALK_GROUP] = tuning.value[ODCT_KNOB_BLOCK_GROUP] = ODCT_MIN_GROUP;
    return tuning;
}
