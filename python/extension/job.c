/* A batch in the library. The job holds its inputs and outputs for as long as the library may touch
 * them, and the library only ever waits with the GIL released. Each image has `views` requests in a
 * row, which share one reading of its source. */
#include "core.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define JOB_CAPSULE "octodct.job"

typedef struct batch_job {
    Py_ssize_t count, views;
    odct_batch_params params;
    odct_batch *batch;
    int encodes;
    PyObject *owner;   /* Keeps alive the outputs, and all that the options point to. */
    PyObject *outcome; /* Kept because Ctrl-C during wait() discards what it returns. */
    pid_t process;

    /* If Python follows the progress: the number of each image that has ended, counted from 1, and
     * negative for a failure. */
    _Atomic Py_ssize_t *ended;
    _Atomic Py_ssize_t ended_count;
    Py_ssize_t told; /* How many entries of `ended` Python has been given. */
    int bell;        /* The writing end of a pipe that never blocks. */

    job_source sources[];
} batch_job;

/* Waits for the library, then lets go of everything. It can be repeated. */
static void end_job(batch_job *job)
{
    odct_batch *batch = job->batch;
    job->batch = NULL;
    WITHOUT_GIL(odct_batch_release(batch));
    for (Py_ssize_t i = 0; i < job->count; i++)
        clear_source(&job->sources[i]);
    Py_CLEAR(job->owner);
}

static void destroy_job(PyObject *capsule)
{
    batch_job *job = PyCapsule_GetPointer(capsule, JOB_CAPSULE);
    end_job(job);
    Py_XDECREF(job->outcome);
    free((void *)job->ended);
    free(job);
}

/* Converts a capsule for PyArg_Parse(). A forked child lacks the threads that would end the job. */
static int as_job(PyObject *capsule, batch_job **job)
{
    *job = PyCapsule_GetPointer(capsule, JOB_CAPSULE);
    if (*job && (*job)->process != getpid())
        PyErr_SetString(PyExc_RuntimeError, "this batch belongs to the parent process");
    return !PyErr_Occurred();
}

/* It runs on a thread of the library. A pipe that is full will wake its reader anyway. */
static void note_ending(void *context, size_t index, const odct_result *result)
{
    batch_job *job = context;
    const Py_ssize_t number = (Py_ssize_t)index + 1;
    job->ended[job->ended_count++] = result->status < 0 ? -number : number;
    const ssize_t written = write(job->bell, "", 1);
    (void)written;
}

PyObject *core_job(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *sources;
    Py_ssize_t count, views;
    int is_urgent, bell;
    if (!PyArg_ParseTuple(args, "Onnpi", &sources, &count, &views, &is_urgent, &bell))
        return NULL;
    batch_job *job = calloc(1, sizeof *job + (size_t)count * sizeof(job_source));
    PyObject *capsule = job ? PyCapsule_New(job, JOB_CAPSULE, destroy_job) : NULL;
    if (!capsule) {
        free(job);
        return PyErr_NoMemory();
    }
    *job = (batch_job){.count = count, .views = views, .process = getpid(), .bell = bell};
    job->params = (odct_batch_params){
        .struct_size = sizeof job->params,
        .finished = bell >= 0 ? note_ending : NULL,
        .context = job,
        .priority = is_urgent ? ODCT_PRIORITY_URGENT : ODCT_PRIORITY_NORMAL,
    };
    /* The spare entry stays zero, and so ends the list. */
    if (bell >= 0 && !(job->ended = calloc((size_t)(count * views) + 1, sizeof *job->ended))) {
        Py_DECREF(capsule);
        return PyErr_NoMemory();
    }
    for (Py_ssize_t i = 0; capsule && i < count; i++)
        if (take_source(&job->sources[i], sources, i, count) < 0)
            Py_CLEAR(capsule);
    return capsule;
}

/* The arguments of submit() that make the requests. */
typedef struct job_outputs {
    const char *options, *places, *encoding;
    Py_ssize_t options_size, places_size, encoding_size;
    void *buffer;
} job_outputs;

/* An image without room still gets a destination, so that the library allocates nothing for it. */
static void set_place(odct_request *request, uint64_t start, uint64_t room, void *buffer)
{
    static char nowhere;
    request->capacity = (size_t)room;
    request->buffer = room ? buffer : NULL;
    if (request->buffer)
        request->offset = (size_t)start;
    else
        request->pixels = room ? (void *)(uintptr_t)start : &nowhere; /* NOLINT */
}

static void write_requests(const batch_job *job, const job_outputs *outputs, odct_request *request)
{
    const Py_ssize_t total = job->count * job->views;
    const uint64_t *starts = (const void *)outputs->places;
    for (Py_ssize_t i = 0; i < job->count; i++) {
        for (Py_ssize_t at = i; at < total; at += job->count, request++) {
            const odct_request previous = {sizeof previous, .source = ODCT_SOURCE_PREVIOUS};
            *request = at == i ? job->sources[i].request : previous;
            request->options =
                (const void *)(outputs->options + outputs->options_size / total * at);
            request->encoding = (const void *)outputs->encoding;
            if (starts)
                set_place(request, starts[at], starts[total + at], outputs->buffer);
            if (outputs->places_size == 3 * total * (Py_ssize_t)sizeof *starts)
                request->coefficients = (void *)(uintptr_t)starts[2 * total + at]; /* NOLINT */
        }
    }
}

PyObject *core_submit(PyObject *Py_UNUSED(module), PyObject *args)
{
    batch_job *job;
    PyObject *handle, *owner, *address;
    job_outputs outputs;
    if (!PyArg_ParseTuple(args, "O&Oy#z#Oz#O", as_job, &job, &handle, &outputs.options,
                          &outputs.options_size, &outputs.places, &outputs.places_size, &address,
                          &outputs.encoding, &outputs.encoding_size, &owner))
        return NULL;
    odct_decoder *decoder = PyCapsule_GetPointer(handle, DECODER_CAPSULE);
    outputs.buffer = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred())
        return NULL;
    const size_t total = (size_t)(job->count * job->views);
    odct_request *requests = malloc((total + 1) * sizeof *requests);
    if (!requests)
        return PyErr_NoMemory();
    write_requests(job, &outputs, requests);
    job->params.hold = !outputs.places && !outputs.encoding;
    job->encodes = outputs.encoding != NULL;
    Py_XDECREF(job->owner);
    job->owner = Py_NewRef(owner);

    odct_error error;
    odct_status status;
    WITHOUT_GIL(status = job->batch ? odct_batch_resume(job->batch, requests, &error)
                                    : odct_submit_with(decoder, requests, total, &job->params,
                                                       &job->batch, &error));
    free(requests);
    return status == ODCT_OK ? Py_NewRef(Py_None) : raise_failure(status, &error);
}

/* Fills `result` for a request, and adds a note if it has a warning or has failed. */
static int take_result(const batch_job *job, Py_ssize_t index, odct_result *result, PyObject *notes)
{
    result->struct_size = sizeof *result;
    if (odct_batch_result(job->batch, (size_t)index, result) == ODCT_OK)
        return 0;
    return append_new(notes, Py_BuildValue("niNi", index / job->views, (int)result->status,
                                           build_text(result->message), result->error_number));
}

PyObject *core_headers(PyObject *Py_UNUSED(module), PyObject *args)
{
    batch_job *job;
    Py_buffer infos;
    if (!PyArg_ParseTuple(args, "O&w*", as_job, &job, &infos))
        return NULL;
    WITHOUT_GIL(odct_batch_wait(job->batch));
    PyObject *notes = PyList_New(0);
    for (Py_ssize_t i = 0; notes && i < job->count; i++) {
        odct_info *info = (void *)((char *)infos.buf + infos.len / job->count * i);
        info->struct_size = (size_t)(infos.len / job->count);
        odct_result result;
        if (odct_batch_info(job->batch, (size_t)(i * job->views), info) < ODCT_OK &&
            take_result(job, i * job->views, &result, notes) < 0)
            Py_CLEAR(notes);
    }
    PyBuffer_Release(&infos);
    return notes;
}

static int add_reason(PyObject *reasons, Py_ssize_t index, const char *reason)
{
    PyObject *key = PyLong_FromSsize_t(index), *text = key ? build_text(reason) : NULL;
    const int outcome = text ? PyDict_SetItem(reasons, key, text) : -1;
    Py_XDECREF(key);
    Py_XDECREF(text);
    return outcome;
}

/* Appends None for a failure, or else a bytes object that `*next` says how to fill. */
static int add_file(PyObject *files, const odct_result *result, file_copy **next)
{
    if (!result->pixels)
        return PyList_Append(files, Py_None);
    PyObject *file = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)result->size);
    if (file)
        *(*next)++ = (file_copy){PyBytes_AsString(file), result->pixels, result->size};
    return append_new(files, file);
}

static PyObject *build_outcome(const batch_job *job, size_t threads)
{
    file_copy *copies = malloc(((size_t)job->count + 1) * sizeof *copies), *end = copies;
    if (!copies)
        return PyErr_NoMemory();
    PyObject *notes, *reasons, *consumed, *files;
    PyObject *routes = PyBytes_FromStringAndSize(NULL, job->count);
    PyObject *outcome = Py_BuildValue("N[]{}[][]", routes);
    int is_sound =
        outcome && PyArg_ParseTuple(outcome, "OOOOO", &routes, &notes, &reasons, &consumed, &files);
    for (Py_ssize_t i = 0; is_sound && i < job->count; i++) {
        odct_result result = {0};
        for (Py_ssize_t view = 0; is_sound && view < job->views; view++)
            is_sound = take_result(job, i * job->views + view, &result, notes) == 0;
        PyBytes_AsString(routes)[i] = (char)result.route;
        is_sound = is_sound && append_new(consumed, PyLong_FromSize_t(result.consumed)) == 0;
        if (is_sound && result.reason && result.reason[0])
            is_sound = add_reason(reasons, i, result.reason) == 0;
        if (is_sound && job->encodes)
            is_sound = add_file(files, &result, &end) == 0;
    }
    if (!is_sound)
        Py_CLEAR(outcome);
    else if (end > copies)
        WITHOUT_GIL(copy_files(copies, (size_t)(end - copies), threads));
    free(copies);
    return outcome;
}

PyObject *core_wait(PyObject *Py_UNUSED(module), PyObject *args)
{
    batch_job *job;
    unsigned threads;
    if (!PyArg_ParseTuple(args, "O&I", as_job, &job, &threads))
        return NULL;
    if (!job->outcome) {
        WITHOUT_GIL(odct_batch_wait(job->batch));
        job->outcome = build_outcome(job, threads);
        if (job->outcome)
            end_job(job);
    }
    return Py_XNewRef(job->outcome);
}

/* A mere look keeps the GIL, so that no other thread releases the batch meanwhile. */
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

/* It keeps the GIL for the same reason. */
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
    for (; news && job->ended && job->ended[job->told]; job->told++)
        if (append_new(news, PyLong_FromSsize_t(job->ended[job->told])) < 0)
            Py_CLEAR(news);
    return news;
}
