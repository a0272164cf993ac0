/* Where a job's images are: in Python's buffers, or in files that the library reads. */
#include "core.h"

#include <string.h>

/* Takes a path or a descriptor. A path in ASCII is the same in any encoding, and needs no copy. */
static int take_name(job_source *source, PyObject *name)
{
    odct_request *request = &source->request;
    request->source = PyLong_Check(name) ? ODCT_SOURCE_DESCRIPTOR : ODCT_SOURCE_PATH;
    if (request->source == ODCT_SOURCE_DESCRIPTOR)
        return PyArg_Parse(name, "i", &request->descriptor) ? 0 : -1;
    if (take_stamp(source, name) < 0)
        return -1;
    if (PyUnicode_Check(name)) {
        Py_ssize_t size;
        request->path = PyUnicode_AsUTF8AndSize(name, &size);
        if (request->path && size == PyUnicode_GetLength(name) &&
            (size_t)size == strlen(request->path)) {
            source->owner = Py_NewRef(name);
            return 0;
        }
        PyErr_Clear();
    }
    if (!PyUnicode_FSConverter(name, (void *)&source->owner))
        return -1;
    request->path = PyBytes_AsString(source->owner);
    return 0;
}

static int take_part(job_source *source, PyObject *part)
{
    PyObject *name, *position, *size;
    if (!PyArg_UnpackTuple(part, "Unread", 3, 3, &name, &position, &size))
        return -1;
    source->request.position = PyLong_AsUnsignedLongLong(position);
    source->request.size = (size_t)PyLong_AsSsize_t(size); /* -1 becomes SIZE_MAX, which is all. */
    return PyErr_Occurred() ? -1 : take_name(source, name);
}

int take_source(job_source *source, PyObject *sources, Py_ssize_t index, Py_ssize_t count)
{
    odct_request *request = &source->request;
    request->struct_size = sizeof *request;
    if (PyBytes_Check(sources)) {
        const size_t size = (size_t)(PyBytes_Size(sources) / count);
        const void *described =
            PyBytes_AsString(source->owner = Py_NewRef(sources)) + size * (size_t)index;
        /* The two structs are told by their sizes, since the quantisers make one far larger. */
        if (size > offsetof(odct_coefficients, data)) {
            request->source = ODCT_SOURCE_COEFFICIENTS;
            request->source_coefficients = described;
        } else {
            request->source = ODCT_SOURCE_PIXELS;
            request->source_pixels = described;
        }
        return 0;
    }
    PyObject *file = PyList_GetItem(sources, index);
    if (file && PyTuple_Check(file))
        return take_part(source, file);
    if (file && PyUnicode_Check(file))
        return take_name(source, file);
    if (!file || PyObject_GetBuffer(file, &source->input, PyBUF_SIMPLE) < 0)
        return -1;
    request->data = source->input.buf;
    request->size = (size_t)source->input.len;
    return 0;
}

void clear_source(job_source *source)
{
    PyBuffer_Release(&source->input);
    Py_CLEAR(source->owner);
}
