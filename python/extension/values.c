/* Converts texts, lists, addresses and failures between the library and Python. */
#include "core.h"

#include <string.h>

static PyObject *device_error;

int append_new(PyObject *list, PyObject *item)
{
    const int outcome = item ? PyList_Append(list, item) : -1;
    Py_XDECREF(item);
    return outcome;
}

PyObject *core_addresses(PyObject *Py_UNUSED(module), PyObject *arrays)
{
    PyObject *addresses = PyList_New(0);
    for (Py_ssize_t i = 0; addresses && i < PyList_Size(arrays); i++) {
        Py_buffer view = {0};
        if (PyObject_GetBuffer(PyList_GetItem(arrays, i), &view, PyBUF_SIMPLE) < 0 ||
            append_new(addresses, PyLong_FromVoidPtr(view.buf)) < 0)
            Py_CLEAR(addresses);
        PyBuffer_Release(&view);
    }
    return addresses;
}

/* Drivers promise no encoding, and a message may have been cut inside a character. */
PyObject *build_text(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

PyObject *raise_failure(odct_status status, const odct_error *error)
{
    PyObject *kind = device_error;
    if (status == ODCT_ERR_ARGUMENT)
        kind = PyExc_ValueError;
    else if (status == ODCT_ERR_MEMORY)
        kind = PyExc_MemoryError;
    return PyErr_Format(kind, "%s", error->message);
}

int add_device_error(PyObject *module)
{
    device_error = PyErr_NewExceptionWithDoc("octodct.DeviceError",
                                             "An OpenCL or CUDA device is missing or has failed.",
                                             PyExc_RuntimeError, NULL);
    return PyModule_AddObjectRef(module, "DeviceError", device_error);
}
