/* libjpeg-turbo warns at the end of a file, and goes on as if it had read an EOI marker. The
 * kernels get the same effect from a copy that has one, and check all the rest as ever. */
#include "sched/missing_end.h"

#include <stdlib.h>
#include <string.h>

static const uint8_t end_marker[] = {0xFF, ODCT_EOI};

/* Ends the copy after this many bytes of the file. */
static void end_after(odct_job *job, size_t size)
{
    odct_header *header = &job->header;
    const size_t scans = (size_t)(header->scans.data - header->file.data);
    memcpy(job->completed + size, end_marker, sizeof end_marker);
    header->file = (odct_bytes){job->completed, size + sizeof end_marker};
    header->scans = (odct_bytes){job->completed + scans, header->file.size - scans};
    job->pinned = NULL;
}

bool odct_job_add_end(odct_job *job)
{
    const odct_bytes file = job->file;
    if (job->completed) {
        /* DICOM pads a stream of odd length with a zero. Only decoding tells that from data. */
        const bool may_be_padded =
            job->header.file.size == file.size + sizeof end_marker && file.data[file.size - 1] == 0;
        if (may_be_padded)
            end_after(job, file.size - 1);
        return may_be_padded;
    }
    if (!job->header.scans.size || odct_has_end(job->header.scans))
        return false;
    job->completed = malloc(file.size + sizeof end_marker);
    if (!job->completed)
        return false;
    memcpy(job->completed, file.data, file.size);
    end_after(job, file.size);
    return true;
}

void odct_job_report_missing_end(odct_job *job)
{
    static const odct_error warning = {"Premature end of JPEG file"};
    job->consumed = job->file.size;
    if (job->verdict.status == ODCT_OK)
        odct_job_judge(job, job->is_strict ? ODCT_ERR_TRUNCATED : ODCT_WARNING, &warning);
}
