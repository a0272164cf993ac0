/* The life of a job. */
#include "job.h"

#include <stdlib.h>

#include "tools/text.h"

job *job_create(const task *asked, cli_input input)
{
    job *next = cli_need(calloc(1, sizeof *next + asked->variant_count * sizeof(product)));
    next->asked = asked;
    next->input = input;
    next->product_count = asked->variant_count;
    for (size_t i = 0; i < next->product_count; i++) {
        next->products[i].owner = next;
        next->products[i].wanted = &asked->variants[i];
    }
    return next;
}

void job_fail(job *failed, char *message)
{
    free(failed->message);
    failed->message = message;
    failed->outcome = JOB_FAILED;
}

void job_warn(job *done, const char *message)
{
    if (!done->message)
        done->message = cli_format("%s", message);
}

void job_unload(job *done)
{
    free(done->file.data);
    for (size_t i = 0; i < done->product_count; i++)
        free(done->products[i].storage);
}

void job_destroy(job *done)
{
    for (product *each = done->products; each < done->products + done->product_count; each++) {
        free(each->path);
        free(each->claim);
        free(each->rival);
    }
    if (done->replacing)
        free(done->replacing->path);
    free(done->replacing);
    free(done->input.path);
    free(done->message);
    free(done);
}
