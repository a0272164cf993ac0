/* A batch in three steps: prepare() sizes the images, submit() starts them, wait() collects the
 * results. The job holds its inputs and outputs for as long as the library may touch them, and the
 * library only ever runs with the GIL released. */
#include "core.h"

#include <stdlib.h>
#include <unistd.h>

#define JOB_CAPSULE "octodct.job"

typedef struct batch_job {
    Py_ssize_t count;
    odct_batch *batch;
    PyObject *owner;   /* Of the output buffer on the device. */
    PyObject *files;   /* The list that receives them, if the job encodes. */
    PyObject *outcome; /* Kept because Ctrl-C during wait() discards what it returns. */
    pid_t process;
    job_image images[];
} batch_job;

/* Waits for the library, then lets go of everything. */
static void end_job(batch_job *job)
{
    odct_batch *batch = job->batch;
    job->batch = NULL;
    /* In a forked child, the threads that would finish the batch do not exist. */
    if (batch && job->process == getpid()) {
        PyThreadState *thread = PyEval_SaveThread();
        odct_batch_release(batch);
        PyEval_RestoreThread(thread);
    }
    for (Py_ssize_t i = 0; i < job->count; i++) {
        clear_source(&job->images[i]);
        PyBuffer_Release(&job->images[i].output);
    }
    job->count = 0;
    Py_CLEAR(job->owner);
    Py_CLEAR(job->files);
}

static void destroy_job(PyObject *capsule)
{
    batch_job *job = PyCapsule_GetPointer(capsule, JOB_CAPSULE);
    end_job(job);
    Py_XDECREF(job->outcome);
    free(job);
}

/* Stores `item`, which may be the NULL of a failed call, in a new list. */
static int fill(PyObject *list, Py_ssize_t index, PyObject *item)
{
    return item ? PyList_SetItem(list, index, item) : -1;
}

PyObject *core_prepare(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *files, *reader = Py_None;
    const char *packed;
    Py_ssize_t packed_size;
    unsigned long long max_pixels;
    if (!PyArg_ParseTuple(args, "O!y#K|O", &PyList_Type, &files, &packed, &packed_size, &max_pixels,
                          &reader))
        return NULL;
    odct_decoder *decoder =
        reader == Py_None ? NULL : PyCapsule_GetPointer(reader, DECODER_CAPSULE);
    if (PyErr_Occurred())
        return NULL;
    const Py_ssize_t count = PyList_Size(files);
    const Py_ssize_t stride = sizeof(packed_options);
    if (packed_size != count * stride)
        return PyErr_Format(PyExc_ValueError, "the packed options have the wrong size");

    batch_job *job = calloc(1, sizeof *job + (size_t)count * sizeof(job_image));
    if (!job)
        return PyErr_NoMemory();
    job->count = count;
    job->process = getpid();
    PyObject *capsule = PyCapsule_New(job, JOB_CAPSULE, destroy_job);
    if (!capsule) {
        free(job);
        return NULL;
    }
    PyObject *shapes = PyList_New(count);
    PyObject *sizes = PyList_New(count);
    PyObject *notes = PyList_New(0);
    if (!shapes || !sizes || !notes)
        goto fail;

    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *file = PyList_GetItem(files, i);
        if (!file || take_source(&job->images[i], file) < 0)
            goto fail;
        job->images[i].options = unpack_options(packed + i * stride);
    }

    PyThreadState *thread = PyEval_SaveThread();
    for (Py_ssize_t i = 0; i < count; i++)
        measure_source(&job->images[i], max_pixels);
    PyEval_RestoreThread(thread);
    if (decoder && fetch_sources(decoder, job->images, count, notes) < 0)
        goto fail;

    for (Py_ssize_t i = 0; i < count; i++) {
        const odct_shape *shape = &job->images[i].shape;
        if (fill(shapes, i, shape->size ? build_shape(shape) : Py_NewRef(Py_None)) < 0 ||
            fill(sizes, i, PyLong_FromSize_t(shape->size)) < 0)
            goto fail;
    }
    return Py_BuildValue("NNNN", capsule, shapes, sizes, notes);

fail:
    Py_XDECREF(notes);
    Py_XDECREF(sizes);
    Py_XDECREF(shapes);
    Py_DECREF(capsule);
    return NULL;
}

/* `place` is an offset in `buffer`, or without one a writable object. A file in memory with no
 * shape is submitted with no destination, so that its error is the library's own. */
static int write_request(odct_request *request, job_image *image, PyObject *place, void *buffer,
                         odct_encoding *encoding)
{
    *request = request_of(image);
    request->encoding = encoding;
    if (encoding || (image->shape.size == 0 && request->source == ODCT_SOURCE_MEMORY))
        return 0;
    if (buffer) {
        request->buffer = buffer;
        request->offset = PyLong_AsSize_t(place);
        return PyErr_Occurred() ? -1 : 0;
    }
    if (PyObject_GetBuffer(place, &image->output, PyBUF_WRITABLE) < 0)
        return -1;
    request->pixels = image->output.buf;
    request->capacity = (size_t)image->output.len;
    return 0;
}

PyObject *core_submit(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *job_capsule, *decoder_capsule, *places, *address, *owner, *packed = Py_None;
    if (!PyArg_ParseTuple(args, "OOO!OO|O", &job_capsule, &decoder_capsule, &PyList_Type, &places,
                          &address, &owner, &packed))
        return NULL;
    odct_encoding settings, *encoding = packed == Py_None ? NULL : &settings;
    if (encoding && take_encoding(packed, encoding) < 0)
        return NULL;
    batch_job *job = PyCapsule_GetPointer(job_capsule, JOB_CAPSULE);
    odct_decoder *decoder = PyCapsule_GetPointer(decoder_capsule, DECODER_CAPSULE);
    void *buffer = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred())
        return NULL;
    if (job->count == 0)
        Py_RETURN_NONE;

    odct_request *requests = calloc((size_t)job->count, sizeof *requests);
    if (!requests)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < job->count; i++) {
        PyObject *place = PyList_GetItem(places, i);
        if (!place || write_request(&requests[i], &job->images[i], place, buffer, encoding) < 0) {
            free(requests);
            return NULL;
        }
    }
    job->owner = Py_NewRef(owner);
    job->files = encoding ? Py_NewRef(places) : NULL;

    odct_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const odct_status status =
        odct_submit(decoder, requests, (size_t)job->count, &job->batch, &error);
    PyEval_RestoreThread(thread);
    free(requests);
    if (status != ODCT_OK)
        return raise_failure(status, &error);
    Py_RETURN_NONE;
}

PyObject *core_wait(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    batch_job *job = PyCapsule_GetPointer(capsule, JOB_CAPSULE);
    if (!job)
        return NULL;
    if (job->process != getpid())
        return PyErr_Format(PyExc_RuntimeError, "this batch belongs to the parent process");
    if (job->outcome)
        return Py_NewRef(job->outcome);
    if (job->batch) {
        PyThreadState *thread = PyEval_SaveThread();
        odct_batch_wait(job->batch);
        PyEval_RestoreThread(thread);
    }

    PyObject *routes = PyBytes_FromStringAndSize(NULL, job->count);
    PyObject *notes = PyList_New(0);
    if (!routes || !notes)
        goto done;
    char *route = PyBytes_AsString(routes);
    for (Py_ssize_t i = 0; i < job->count; i++) {
        odct_result result = ODCT_RESULT_INIT;
        const odct_status status = odct_batch_result(job->batch, (size_t)i, &result);
        route[i] = (char)result.route;
        if ((status != ODCT_OK || result.reason[0]) && append_note(notes, i, &result) < 0)
            goto done;
        if (job->files && store_file(job->files, i, &result) < 0)
            goto done;
    }
    job->outcome = PyTuple_Pack(2, routes, notes);
    if (job->outcome)
        end_job(job);

done:
    Py_XDECREF(notes);
    Py_XDECREF(routes);
    return Py_XNewRef(job->outcome);
}
