/* Describes files and devices to Python. */
#include "core.h"

#include <stdlib.h>

static PyObject *build_icc(const Py_buffer *file, size_t size)
{
    if (size == 0)
        Py_RETURN_NONE;
    PyObject *profile = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (profile)
        odct_read_icc(file->buf, (size_t)file->len, PyBytes_AsString(profile), size);
    return profile;
}

/* `info` has the first segment, but the block may go on in others. */
static PyObject *build_exif(const Py_buffer *file, const odct_container *container,
                            const odct_info *info)
{
    const odct_options unchanged = {.struct_size = sizeof unchanged, .container = container};
    odct_encoding whole = ODCT_ENCODING_INIT;
    whole.keep = ODCT_KEEP_ALL & ~ODCT_KEEP_ICC;
    void *memory = NULL;
    if (info->exif && odct_read_metadata(file->buf, (size_t)file->len, &unchanged, &whole, &memory,
                                         NULL) == ODCT_ERR_MEMORY) {
        free(memory);
        return PyErr_NoMemory();
    }
    PyObject *block = whole.exif_size > info->exif_size
                          ? Py_BuildValue("y#", whole.exif, (Py_ssize_t)whole.exif_size)
                          : Py_BuildValue("y#", info->exif, (Py_ssize_t)info->exif_size);
    free(memory);
    return block;
}

static PyObject *build_info(const Py_buffer *file, const odct_container *container,
                            const odct_info *info)
{
    const Py_ssize_t components = info->components < 4 ? info->components : 4;
    return Py_BuildValue("(II)N(y#y#)iiiII(III)NN(II)", info->width, info->height,
                         build_shape(&info->shape), info->h_sampling, components, info->v_sampling,
                         components, (int)info->colorspace, (int)info->process, info->arithmetic,
                         info->restart_interval, info->orientation, info->density_unit,
                         info->x_density, info->y_density, build_exif(file, container, info),
                         build_icc(file, info->icc_size), info->precision, info->predictor);
}

PyObject *core_probe(PyObject *Py_UNUSED(module), PyObject *args)
{
    Py_buffer file;
    const char *packed;
    Py_ssize_t packed_size;
    if (!PyArg_ParseTuple(args, "y*y#", &file, &packed, &packed_size))
        return NULL;
    if (packed_size != sizeof(packed_options)) {
        PyBuffer_Release(&file);
        return PyErr_Format(PyExc_ValueError, "the packed options have the wrong size");
    }

    const odct_container container = unpack_container(packed);
    odct_options options = unpack_options(packed);
    options.container = &container;
    odct_info info = ODCT_INFO_INIT;
    odct_error error;
    error.message[0] = '\0';
    const odct_status status = odct_probe(file.buf, (size_t)file.len, &options, &info, &error);

    PyObject *fields = status < 0 ? Py_NewRef(Py_None) : build_info(&file, &container, &info);
    PyBuffer_Release(&file);
    if (!fields)
        return NULL;
    return Py_BuildValue("iNN", (int)status, build_text(error.message), fields);
}

PyObject *core_frames(PyObject *Py_UNUSED(module), PyObject *args)
{
    Py_buffer file;
    if (!PyArg_ParseTuple(args, "y*", &file))
        return NULL;
    PyObject *spans = PyList_New(0);
    for (size_t start = 0, length = 0;
         spans && odct_next_image(file.buf, (size_t)file.len, &start, &length);) {
        PyObject *span = Py_BuildValue("nn", (Py_ssize_t)start, (Py_ssize_t)(start + length));
        if (!span || PyList_Append(spans, span) < 0)
            Py_CLEAR(spans);
        Py_XDECREF(span);
    }
    PyBuffer_Release(&file);
    return spans;
}

PyObject *core_describe(PyObject *Py_UNUSED(module), PyObject *args)
{
    unsigned index;
    if (!PyArg_ParseTuple(args, "I", &index))
        return NULL;

    odct_device_info info = ODCT_DEVICE_INFO_INIT;
    odct_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const odct_status status = odct_device_describe(index, &info, &error);
    PyEval_RestoreThread(thread);
    if (status == ODCT_ERR_NO_DEVICE)
        return build_text(error.message);
    if (status != ODCT_OK)
        return raise_failure(status, &error);

    return Py_BuildValue("iNNNNKIy#N", (int)info.type, build_text(info.name),
                         build_text(info.platform), build_text(info.version),
                         build_text(info.driver), (unsigned long long)info.memory,
                         info.compute_units, info.has_uuid ? info.uuid : NULL,
                         (Py_ssize_t)sizeof info.uuid, PyBool_FromLong(info.is_default));
}
