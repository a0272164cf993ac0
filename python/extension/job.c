/* A batch in three steps: prepare() sizes the images, submit() starts them, wait() collects the
 * results. The job holds its inputs and outputs for as long as the library may touch them, and the
 * library only ever waits with the GIL released. */
#include "core.h"

#include <stdatomic.h>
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

    /* If it is watched: each image that has ended, from 1, and negative for a failure. */
    _Atomic Py_ssize_t *ended;
    _Atomic Py_ssize_t ended_count;
    Py_ssize_t told, room; /* Of those, how many Python has had, and how many there will be. */
    int bell;              /* A pipe that never blocks. */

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
    free((void *)job->ended);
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
        take_options(&job->images[i], packed + i * stride, i ? &job->images[i - 1] : NULL);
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
                         const odct_encoding *encoding)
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

/* On a thread of the library. A pipe that is full will wake its reader anyway. */
static void note_ending(void *context, size_t index, const odct_result *result)
{
    batch_job *job = context;
    const Py_ssize_t number = (Py_ssize_t)index + 1;
    job->ended[job->ended_count++] = result->status < 0 ? -number : number;
    const ssize_t written = write(job->bell, "", 1);
    (void)written;
}

PyObject *core_submit(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *job_capsule, *decoder_capsule, *places, *address, *owner, *packed = Py_None;
    int is_urgent = 0, bell = -1;
    if (!PyArg_ParseTuple(args, "OOO!OO|Opi", &job_capsule, &decoder_capsule, &PyList_Type, &places,
                          &address, &owner, &packed, &is_urgent, &bell))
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

    odct_batch_params params = ODCT_BATCH_PARAMS_INIT;
    params.priority = is_urgent ? ODCT_PRIORITY_URGENT : ODCT_PRIORITY_NORMAL;
    if (bell >= 0) {
        job->ended = calloc((size_t)job->count, sizeof *job->ended);
        if (!job->ended)
            return PyErr_NoMemory();
        job->room = job->count;
        job->bell = bell;
        params.finished = note_ending;
        params.context = job;
    }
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
        odct_submit_with(decoder, requests, (size_t)job->count, &params, &job->batch, &error);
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
    PyObject *consumed = PyList_New(job->count);
    PyObject *notes = PyList_New(0);
    if (!routes || !consumed || !notes)
        goto done;
    char *route = PyBytes_AsString(routes);
    for (Py_ssize_t i = 0; i < job->count; i++) {
        odct_result result = ODCT_RESULT_INIT;
        const odct_status status = odct_batch_result(job->batch, (size_t)i, &result);
        route[i] = (char)result.route;
        if (fill(consumed, i, PyLong_FromSize_t(result.consumed)) < 0)
            goto done;
        if ((status != ODCT_OK || result.reason[0]) && append_note(notes, i, &result) < 0)
            goto done;
        if (job->files && store_file(job->files, i, &result) < 0)
            goto done;
    }
    job->outcome = PyTuple_Pack(3, routes, notes, consumed);
    if (job->outcome)
        end_job(job);

done:
    Py_XDECREF(notes);
    Py_XDECREF(consumed);
    Py_XDECREF(routes);
    return Py_XNewRef(job->outcome);
}

PyObject *core_poll(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule;
    double seconds;
    const batch_job *job = PyArg_ParseTuple(args, "Od", &capsule, &seconds)
                               ? PyCapsule_GetPointer(capsule, JOB_CAPSULE)
                               : NULL;
    if (!job)
        return NULL;
    PyThreadState *thread = seconds > 0 ? PyEval_SaveThread() : NULL;
    const odct_status status = job->batch ? odct_batch_wait_for(job->batch, seconds) : ODCT_OK;
    if (thread)
        PyEval_RestoreThread(thread);
    return PyBool_FromLong(status != ODCT_ERR_TIMEOUT);
}

/* It keeps the GIL, so that no other thread releases the batch meanwhile. */
PyObject *core_cancel(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const batch_job *job = PyCapsule_GetPointer(capsule, JOB_CAPSULE);
    if (!job)
        return NULL;
    odct_batch_cancel(job->batch);
    Py_RETURN_NONE;
}

PyObject *core_finished(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    batch_job *job = PyCapsule_GetPointer(capsule, JOB_CAPSULE);
    PyObject *news = job ? PyList_New(0) : NULL;
    for (; news && job->told < job->room && job->ended[job->told]; job->told++) {
        PyObject *number = PyLong_FromSsize_t(job->ended[job->told]);
        if (!number || PyList_Append(news, number) < 0)
            Py_CLEAR(news);
        Py_XDECREF(number);
    }
    return news;
}
