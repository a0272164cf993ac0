/* A loader's batch, whose options depend on the sizes of all its images. fetch() has the library's
 * threads read the files into pinned memory, sizes() waits for that, launch() starts each image's
 * views, and collect() waits for them. No step makes a Python object for a good image. */
#include "core.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STAGED_CAPSULE "octodct.staged"

typedef struct staged_file {
    job_image image; /* Has a shape once its header has been accepted. */
    odct_decoder *decoder;
    void *borrowed;
    uint32_t orientation;
} staged_file;

typedef struct staged_batch {
    Py_ssize_t count, views;
    PyObject *decoder;
    odct_batch *batch; /* Of either step. */
    PyObject *owner;   /* Of the outputs and tables. */
    pid_t process;
    staged_file files[];
} staged_batch;

/* In a forked child, the threads that would finish the batch do not exist. */
static void release(staged_batch *staged)
{
    odct_batch *batch = staged->batch;
    staged->batch = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    if (staged->process == getpid())
        odct_batch_release(batch);
    PyEval_RestoreThread(thread);
}

static void destroy_staged(PyObject *capsule)
{
    staged_batch *staged = PyCapsule_GetPointer(capsule, STAGED_CAPSULE);
    release(staged);
    for (staged_file *file = staged->files; file < staged->files + staged->count; file++) {
        clear_source(&file->image);
        odct_give_back(file->borrowed);
    }
    Py_XDECREF(staged->owner);
    Py_DECREF(staged->decoder);
    free(staged);
}

/* Takes over `requests`. */
static int submit(staged_batch *staged, odct_request *requests, size_t count)
{
    odct_decoder *decoder = PyCapsule_GetPointer(staged->decoder, DECODER_CAPSULE);
    odct_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const odct_status status = odct_submit(decoder, requests, count, &staged->batch, &error);
    PyEval_RestoreThread(thread);
    free(requests);
    return status == ODCT_OK || raise_failure(status, &error) ? 0 : -1;
}

/* Returns the batch once its step in flight is done. */
static staged_batch *await(PyObject *capsule)
{
    staged_batch *staged = PyCapsule_GetPointer(capsule, STAGED_CAPSULE);
    if (staged && staged->process != getpid()) {
        PyErr_Format(PyExc_RuntimeError, "this batch belongs to the parent process");
        return NULL;
    }
    if (staged && staged->batch) {
        PyThreadState *thread = PyEval_SaveThread();
        odct_batch_wait(staged->batch);
        PyEval_RestoreThread(thread);
    }
    return staged;
}

/* Keeps a file that is going to decode, and refuses it for now. */
static odct_status keep(odct_request *request, odct_options *Py_UNUSED(options),
                        const odct_info *info, odct_error *error)
{
    staged_file *file = request->context;
    check_stamp(&file->image);
    if (info->shape.size == 0) /* The library goes on to say why. */
        return ODCT_OK;
    if (file->image.source.source != ODCT_SOURCE_MEMORY) {
        const odct_status status =
            odct_borrow(file->decoder, request->size, &file->borrowed, error);
        if (status != ODCT_OK)
            return status;
        memcpy(file->borrowed, request->data, request->size);
        file->image.source = (odct_request){.data = file->borrowed, .size = request->size};
    }
    file->image.shape = info->shape;
    file->orientation = info->orientation;
    return ODCT_ERR_ARGUMENT;
}

PyObject *core_fetch(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *handle, *sources;
    const char *packed;
    Py_ssize_t packed_size;
    if (!PyArg_ParseTuple(args, "OO!y#", &handle, &PyList_Type, &sources, &packed, &packed_size))
        return NULL;
    odct_decoder *decoder = PyCapsule_GetPointer(handle, DECODER_CAPSULE);
    if (!decoder)
        return NULL;
    if (packed_size != sizeof(packed_options))
        return PyErr_Format(PyExc_ValueError, "the packed options have the wrong size");
    const Py_ssize_t count = PyList_Size(sources);
    staged_batch *staged = calloc(1, sizeof *staged + (size_t)count * sizeof(staged_file));
    PyObject *capsule = staged ? PyCapsule_New(staged, STAGED_CAPSULE, destroy_staged) : NULL;
    if (!capsule) {
        free(staged);
        return PyErr_NoMemory();
    }
    staged->count = count;
    staged->decoder = Py_NewRef(handle);
    staged->process = getpid();

    odct_request *requests = calloc((size_t)count + 1, sizeof *requests);
    if (!requests) {
        PyErr_NoMemory();
        goto fail;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        staged_file *file = &staged->files[i];
        PyObject *source = PyList_GetItem(sources, i);
        if (!source || take_source(&file->image, source) < 0) {
            free(requests);
            goto fail;
        }
        file->decoder = decoder;
        take_options(&file->image, packed, i ? &file[-1].image : NULL);
        file->image.options.stop_early = 0; /* All of the file is to be kept. */
        requests[i] = request_of(&file->image);
        requests[i].prepare = keep;
        requests[i].context = file;
    }
    if (submit(staged, requests, (size_t)count) == 0)
        return capsule;
fail:
    Py_DECREF(capsule);
    return NULL;
}

PyObject *core_sizes(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    staged_batch *staged = await(capsule);
    if (!staged)
        return NULL;
    const Py_ssize_t row_size = 3 * sizeof(uint32_t);
    PyObject *sizes = PyBytes_FromStringAndSize(NULL, staged->count * row_size);
    PyObject *notes = PyList_New(0);
    int outcome = sizes && notes ? 0 : -1;
    for (Py_ssize_t i = 0; outcome == 0 && i < staged->count; i++) {
        const odct_shape *shape = &staged->files[i].image.shape;
        const uint32_t row[] = {shape->width, shape->height, staged->files[i].orientation};
        memcpy(PyBytes_AsString(sizes) + row_size * i, row, sizeof row);
        if (shape->size)
            continue;
        odct_result result = ODCT_RESULT_INIT;
        odct_batch_result(staged->batch, (size_t)i, &result);
        outcome = append_note(notes, i, &result);
    }
    release(staged);
    PyObject *both = outcome == 0 ? PyTuple_Pack(2, sizes, notes) : NULL;
    Py_XDECREF(sizes);
    Py_XDECREF(notes);
    return both;
}

PyObject *core_shapes(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule;
    const char *packed;
    Py_ssize_t size;
    unsigned long long max_pixels;
    if (!PyArg_ParseTuple(args, "Oy#K", &capsule, &packed, &size, &max_pixels))
        return NULL;
    const staged_batch *staged = await(capsule);
    if (!staged)
        return NULL;
    if (size != staged->count * (Py_ssize_t)sizeof(packed_options))
        return PyErr_Format(PyExc_ValueError, "the packed options have the wrong size");
    PyObject *shapes = PyList_New(staged->count);
    for (Py_ssize_t i = 0; shapes && i < staged->count; i++, packed += sizeof(packed_options)) {
        const job_image *image = &staged->files[i].image;
        job_image view = {.source = image->source, .options = unpack_options(packed)};
        view.options.container = image->options.container;
        if (image->shape.size)
            measure_source(&view, max_pixels);
        PyObject *shape = view.shape.size ? build_shape(&view.shape) : Py_NewRef(Py_None);
        if (!shape || PyList_SetItem(shapes, i, shape) < 0)
            Py_CLEAR(shapes);
    }
    return shapes;
}

/* Fills every `staged->views`th request and options, for the files that have been kept. */
static int request_view(const staged_batch *staged, PyObject *view, void *buffer,
                        odct_request *request, odct_options *options)
{
    const char *packed;
    Py_ssize_t size;
    unsigned long long start, step;
    if (!PyArg_ParseTuple(view, "y#KK", &packed, &size, &start, &step))
        return -1;
    if (size != staged->count * (Py_ssize_t)sizeof(packed_options)) {
        PyErr_Format(PyExc_ValueError, "the packed options have the wrong size");
        return -1;
    }
    for (size_t i = 0; i < (size_t)staged->count; i++) {
        if (!staged->files[i].image.shape.size)
            continue;
        *options = unpack_options(packed + i * sizeof(packed_options));
        options->container = staged->files[i].image.options.container;
        *request = request_of(&staged->files[i].image);
        request->options = options;
        request->prepare = unpack_prepare(packed + i * sizeof(packed_options));
        request->buffer = buffer;
        request->offset = (size_t)(start + i * step);
        request->pixels = buffer ? NULL : (void *)(uintptr_t)request->offset; /* NOLINT */
        request->capacity = (size_t)step;
        request += staged->views;
        options += staged->views;
    }
    return 0;
}

PyObject *core_launch(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule, *views, *address, *owner;
    if (!PyArg_ParseTuple(args, "OO!OO", &capsule, &PyList_Type, &views, &address, &owner))
        return NULL;
    void *buffer = PyLong_AsVoidPtr(address);
    staged_batch *staged = PyErr_Occurred() ? NULL : await(capsule);
    if (!staged)
        return NULL;
    staged->views = PyList_Size(views);
    staged->owner = Py_NewRef(owner);
    size_t count = 0;
    for (Py_ssize_t i = 0; i < staged->count; i++)
        count += staged->files[i].image.shape.size ? (size_t)staged->views : 0;
    odct_request *requests = calloc(count + (size_t)staged->views + 1, sizeof *requests);
    odct_options *options = calloc(count + (size_t)staged->views + 1, sizeof *options);
    int outcome = (requests && options) || PyErr_NoMemory() ? 0 : -1;
    for (Py_ssize_t v = 0; requests && options && outcome == 0 && v < staged->views; v++)
        outcome = request_view(staged, PyList_GetItem(views, v), buffer, requests + v, options + v);
    for (size_t i = 0; requests && i < count; i++)
        if (i % (size_t)staged->views)
            requests[i].source = ODCT_SOURCE_PREVIOUS;
    if (outcome == 0)
        outcome = submit(staged, requests, count);
    else
        free(requests);
    free(options);
    return outcome == 0 ? Py_NewRef(Py_None) : NULL;
}

PyObject *core_collect(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    staged_batch *staged = await(capsule);
    if (!staged)
        return NULL;
    PyObject *routes = PyBytes_FromStringAndSize(NULL, staged->count);
    PyObject *notes = PyList_New(0);
    int outcome = routes && notes ? 0 : -1;
    size_t index = 0;
    for (Py_ssize_t i = 0; outcome == 0 && i < staged->count; i++) {
        odct_result result = ODCT_RESULT_INIT;
        result.route = ODCT_ROUTE_HOST;
        const Py_ssize_t views = staged->files[i].image.shape.size ? staged->views : 0;
        for (Py_ssize_t v = 0; outcome == 0 && v < views; v++)
            if (odct_batch_result(staged->batch, index++, &result) != ODCT_OK)
                outcome = append_note(notes, i, &result);
        PyBytes_AsString(routes)[i] = (char)result.route;
    }
    release(staged);
    PyObject *both = outcome == 0 ? PyTuple_Pack(2, routes, notes) : NULL;
    Py_XDECREF(routes);
    Py_XDECREF(notes);
    return both;
}
