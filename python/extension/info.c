/* Describes files and devices to Python. */
#include "core.h"

#include <stdlib.h>

/* An array's shape as a tuple, or for YCbCr planes a list with the shape of each, or None. */
static PyObject *build_shape(const odct_shape *shape)
{
    if (!shape->size)
        Py_RETURN_NONE;
    const uint32_t *heights = shape->plane_height;
    const uint32_t *widths = shape->plane_width;

    const int is_as_stored =
        shape->format == ODCT_FORMAT_YCBCR_PLANES || shape->format == ODCT_FORMAT_YCBCR_SUBSAMPLED;
    if (is_as_stored && shape->planes == 1)
        return Py_BuildValue("[(II)]", heights[0], widths[0]);
    if (shape->format == ODCT_FORMAT_NV12)
        return Py_BuildValue("[(II)(III)]", heights[0], widths[0], heights[1], widths[1] / 2, 2);
    if (is_as_stored || shape->format == ODCT_FORMAT_I420)
        return Py_BuildValue("[(II)(II)(II)]", heights[0], widths[0], heights[1], widths[1],
                             heights[2], widths[2]);
    if (shape->planes > 1)
        return Py_BuildValue("III", shape->planes, shape->height, shape->width);
    if (shape->channels > 1)
        return Py_BuildValue("III", shape->height, shape->width, shape->channels);
    return Py_BuildValue("II", shape->height, shape->width);
}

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
    const int is_cmyk =
        info->colorspace == ODCT_COLORSPACE_CMYK || info->colorspace == ODCT_COLORSPACE_YCCK;
    const odct_options unchanged = {.struct_size = sizeof unchanged,
                                    .format = is_cmyk ? ODCT_FORMAT_CMYK : ODCT_FORMAT_AUTO,
                                    .container = container};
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

PyObject *core_probe(PyObject *Py_UNUSED(module), PyObject *args)
{
    Py_buffer file, packed, filled;
    if (!PyArg_ParseTuple(args, "y*y*w*", &file, &packed, &filled))
        return NULL;
    const odct_options *options = packed.buf;
    odct_info *info = filled.buf;
    odct_error error;
    error.message[0] = '\0';
    const odct_status status = odct_probe(file.buf, (size_t)file.len, options, info, &error);
    PyObject *outcome = Py_BuildValue(
        "iNNNN", (int)status, build_text(error.message), build_shape(&info->shape),
        build_exif(&file, options->container, info), build_icc(&file, info->icc_size));
    PyBuffer_Release(&file);
    PyBuffer_Release(&packed);
    PyBuffer_Release(&filled);
    return outcome;
}

/* An image beyond the limit gets no shape, so that no header can make Python allocate for it. */
PyObject *core_measure(PyObject *Py_UNUSED(module), PyObject *args)
{
    Py_buffer options, infos;
    Py_ssize_t count;
    unsigned long long max_pixels;
    if (!PyArg_ParseTuple(args, "y*w*nK", &options, &infos, &count, &max_pixels))
        return NULL;
    PyObject *shapes = PyList_New(0);
    for (Py_ssize_t i = 0; shapes && i < count; i++) {
        odct_info *info = (void *)((char *)infos.buf + infos.len / count * i);
        odct_measure((const void *)((char *)options.buf + options.len / count * i), info, NULL);
        if ((uint64_t)info->width * info->height > max_pixels ||
            (uint64_t)info->shape.width * info->shape.height > max_pixels)
            info->shape = (odct_shape){0};
        if (append_new(shapes, build_shape(&info->shape)) < 0)
            Py_CLEAR(shapes);
    }
    PyBuffer_Release(&options);
    PyBuffer_Release(&infos);
    return shapes;
}

PyObject *core_make_icc(PyObject *Py_UNUSED(module), PyObject *args)
{
    Py_buffer space;
    if (!PyArg_ParseTuple(args, "y*", &space))
        return NULL;
    void *icc;
    size_t size;
    odct_error error;
    const odct_status status = odct_make_icc(space.buf, &icc, &size, &error);
    PyBuffer_Release(&space);
    PyObject *profile = status == ODCT_OK ? Py_BuildValue("y#", icc, (Py_ssize_t)size)
                                          : raise_failure(status, &error);
    free(icc);
    return profile;
}

PyObject *core_frames(PyObject *Py_UNUSED(module), PyObject *args)
{
    Py_buffer file;
    if (!PyArg_ParseTuple(args, "y*", &file))
        return NULL;
    PyObject *spans = PyList_New(0);
    for (size_t start = 0, length = 0;
         spans && odct_next_image(file.buf, (size_t)file.len, &start, &length);)
        if (append_new(spans, Py_BuildValue("nn", (Py_ssize_t)start, (Py_ssize_t)length)) < 0)
            Py_CLEAR(spans);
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
    odct_status status;
    WITHOUT_GIL(status = odct_device_describe(index, &info, &error));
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
