/* Noting what is wrong with a request. */
#include "sched/accepted.h"

const odct_refusal *odct_refusal_for(odct_accepted *accepted, odct_status status,
                                     const odct_error *error)
{
    static const odct_refusal no_memory = {ODCT_ERR_MEMORY, {"out of host memory"}};
    if (status == ODCT_OK)
        return NULL;
    const odct_refusal *copy =
        odct_copies_add(&accepted->copies, &(odct_refusal){status, *error}, sizeof *copy);
    return copy ? copy : &no_memory;
}

void odct_refuse_output(odct_accepted *accepted, odct_accepted_output *output, odct_status status,
                        const odct_error *error)
{
    if (status == ODCT_OK)
        return;
    output->refusal = odct_refusal_for(accepted, status, error);
    output->has_failed = true;
}
