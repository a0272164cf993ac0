/* Giving out a request's result, and freeing it. */
#include "sched/summary.h"

#include <stdio.h>
#include <stdlib.h>

odct_result odct_summary_result(const odct_summary *summary)
{
    odct_result result = {.struct_size = sizeof result,
                          .status = summary->status,
                          .route = summary->route,
                          .reason = summary->reason,
                          .pixels = summary->pixels,
                          .shape = summary->shape,
                          .error_number = summary->error_number,
                          .size = summary->size,
                          .consumed = summary->consumed,
                          .quality = summary->quality};
    if (summary->message)
        snprintf(result.message, sizeof result.message, "%s", summary->message);
    return result;
}

void odct_summary_drop_output(odct_summary *summary)
{
    if (!summary->allocated && !summary->loan)
        return;
    free(summary->allocated);
    odct_block_release(summary->loan);
    summary->pixels = summary->allocated = NULL;
    summary->loan = NULL;
}

void odct_summary_clear(odct_summary *summary)
{
    free(summary->entry_message);
    free(summary->job_message);
    odct_summary_drop_output(summary);
}
