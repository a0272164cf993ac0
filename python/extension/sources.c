/* Where a job's images are: in Python's buffers, or in files that the library reads. */
#include "core.h"

static int take_file(job_source *source, PyObject *part)
{
    odct_request *request = &source->request;
    PyObject *name;
    unsigned long long position;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(part, "OKn", &name, &position, &size) || take_stamp(source, name) < 0)
        return -1;
    name = source->owner =
        PyUnicode_Check(name) ? PyUnicode_EncodeFSDefault(name) : Py_NewRef(name);
    if (!name)
        return -1;
    request->position = position;
    request->size = size < 0 ? SIZE_MAX : (size_t)size;
    request->source = PyBytes_Check(name) ? ODCT_SOURCE_PATH : ODCT_SOURCE_DESCRIPTOR;
    const int parsed = request->source == ODCT_SOURCE_PATH
                           ? PyArg_Parse(name, "y", &request->path)
                           : PyArg_Parse(name, "i", &request->descriptor);
    return parsed ? 0 : -1;
}

int take_source(job_source *source, PyObject *sources, Py_ssize_t index, Py_ssize_t count)
{
    odct_request *request = &source->request;
    request->struct_size = sizeof *request;
    if (PyBytes_Check(sources)) {
        const char *pixels = PyBytes_AsString(source->owner = Py_NewRef(sources));
        request->source = ODCT_SOURCE_PIXELS;
        request->source_pixels = (const void *)(pixels + PyBytes_Size(sources) / count * index);
        return 0;
    }
    PyObject *file = PyList_GetItem(sources, index);
    if (file && PyTuple_Check(file))
        return take_file(source, file);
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
