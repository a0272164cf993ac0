/* Where a job's files are: in Python's buffers, or in paths and descriptors that the library reads.
 */
#include "core.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int take_source(job_image *image, PyObject *file)
{
    odct_request *source = &image->source;
    if (!PyTuple_Check(file)) {
        if (PyObject_GetBuffer(file, &image->input, PyBUF_SIMPLE) < 0)
            return -1;
        source->data = image->input.buf;
        source->size = (size_t)image->input.len;
        return 0;
    }

    if (PyTuple_Size(file) > 3)
        return take_pixels(image, file);

    PyObject *name;
    unsigned long long position;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(file, "OKn", &name, &position, &size) || take_stamp(image, name) < 0)
        return -1;
    name = image->name = PyUnicode_Check(name) ? PyUnicode_EncodeFSDefault(name) : Py_NewRef(name);
    if (!name)
        return -1;
    source->position = position;
    source->size = size < 0 ? SIZE_MAX : (size_t)size;
    source->source = PyBytes_Check(name) ? ODCT_SOURCE_PATH : ODCT_SOURCE_DESCRIPTOR;
    const int parsed = source->source == ODCT_SOURCE_PATH
                           ? PyArg_Parse(name, "y", &source->path)
                           : PyArg_Parse(name, "i", &source->descriptor);
    return parsed ? 0 : -1;
}

void take_options(job_image *image, const char *packed, const job_image *previous)
{
    image->options = unpack_options(packed);
    image->prepare = unpack_prepare(packed);
    const odct_container *own = &image->container;
    image->container = unpack_container(packed);
    if (previous && memcmp(own, &previous->container, sizeof *own) == 0)
        image->options.container = previous->options.container;
    else if (own->tables_size || own->has_colorspace || own->plain_cmyk)
        image->options.container = own;
}

void clear_source(job_image *image)
{
    PyBuffer_Release(&image->input);
    Py_CLEAR(image->name);
    free(image->fetched);
}

odct_request request_of(const job_image *image)
{
    odct_request request = image->source;
    request.struct_size = sizeof request;
    request.options = request.source_pixels ? NULL : &image->options;
    request.prepare = image->prepare;
    return request;
}

/* An image beyond the limit gets no shape, so that no header can make Python allocate for it. */
void measure_source(job_image *image, uint64_t max_pixels)
{
    const odct_request *source = &image->source;
    odct_info info = ODCT_INFO_INIT;
    if (source->source != ODCT_SOURCE_MEMORY ||
        odct_probe(source->data, source->size, &image->options, &info, NULL) < 0)
        return;
    const uint64_t stored = (uint64_t)info.width * info.height;
    const uint64_t produced = (uint64_t)info.shape.width * info.shape.height;
    if (stored <= max_pixels && produced <= max_pixels)
        image->shape = info.shape;
}

/* Keeps a file that is going to decode, and refuses it for now. The arrays must own their memory,
 * so only NumPy can make them, and a thread of the library cannot safely take the GIL for that. */
static odct_status keep_file(odct_request *request, odct_options *Py_UNUSED(options),
                             const odct_info *info, odct_error *error)
{
    job_image *image = request->context;
    if (info->shape.size == 0) /* The library goes on to say why. */
        return ODCT_OK;
    image->fetched = malloc(request->size);
    if (!image->fetched) {
        snprintf(error->message, sizeof error->message, "out of host memory");
        return ODCT_ERR_MEMORY;
    }
    memcpy(image->fetched, request->data, request->size);
    image->source.size = request->size;
    image->shape = info->shape;
    return ODCT_ERR_ARGUMENT;
}

/* Makes every source one in memory, which is empty after a failure. */
static int note_failures(odct_batch *batch, job_image *images, Py_ssize_t count, PyObject *notes)
{
    size_t index = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        job_image *image = &images[i];
        if (image->source.source == ODCT_SOURCE_MEMORY)
            continue;
        odct_result result = ODCT_RESULT_INIT;
        if (!image->fetched) {
            odct_batch_result(batch, index, &result);
            if (append_note(notes, i, &result) < 0)
                return -1;
        }
        index++;
        image->source =
            (odct_request){.data = image->fetched, .size = image->fetched ? image->source.size : 0};
    }
    return 0;
}

/* Has the library's threads read and measure the files that are not in memory. */
int fetch_sources(odct_decoder *decoder, job_image *images, Py_ssize_t count, PyObject *notes)
{
    odct_request *requests = calloc((size_t)count + 1, sizeof *requests + sizeof(odct_options));
    if (!requests) {
        PyErr_NoMemory();
        return -1;
    }
    odct_options *whole = (odct_options *)(requests + count);
    size_t unread = 0;
    for (job_image *image = images; image < images + count; image++) {
        if (image->source.source == ODCT_SOURCE_MEMORY)
            continue;
        requests[unread] = request_of(image);
        whole[unread] = image->options;
        whole[unread].stop_early = 0; /* All of the file is to be kept. */
        requests[unread].options = &whole[unread];
        requests[unread].prepare = keep_file;
        requests[unread++].context = image;
    }

    odct_batch *batch;
    odct_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const odct_status status = odct_submit(decoder, requests, unread, &batch, &error);
    if (status == ODCT_OK)
        odct_batch_wait(batch);
    PyEval_RestoreThread(thread);
    free(requests);
    if (status != ODCT_OK) {
        raise_failure(status, &error);
        return -1;
    }

    const int outcome = note_failures(batch, images, count, notes);
    thread = PyEval_SaveThread();
    odct_batch_release(batch);
    PyEval_RestoreThread(thread);
    return outcome;
}
