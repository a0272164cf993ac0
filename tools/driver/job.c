/* The life of a job. */
#include "job.h"

#include <stdlib.h>

#include "tools/text.h"

job *job_create(cli_input input, size_t product_count)
{
    job *next = cli_need(calloc(1, sizeof *next + product_count * sizeof(product)));
    next->input = input;
    next->product_count = product_count;
    for (size_t i = 0; i < product_count; i++)
        next->products[i].owner = next;
    return next;
}

void job_fail(job *failed, char *message)
{
    free(failed->message);
    failed->message = message;
    failed->outcome = JOB_FAILED;
}

void job_unload(job *done)
{
    free((void *)done->pixels.data);
    done->pixels.data = NULL;
    for (product *each = done->products; each < done->products + done->product_count; each++) {
        free(each->storage);
        each->storage = NULL;
    }
}

void job_destroy(job *done)
{
    for (product *each = done->products; each < done->products + done->product_count; each++) {
        free(each->path);
        free(each->claim);
        free(each->rival);
    }
    free(done->input.path);
    free(done->message);
    free(done);
}
