/* The settings, pixels and files of a job that encodes. */
#include "core.h"

int take_encoding(PyObject *packed, odct_encoding *encoding)
{
    *encoding = (odct_encoding)ODCT_ENCODING_INIT;
    const char *quantizers, *icc, *exif, *xmp, *comment;
    Py_ssize_t table_bytes, sizes[4];
    int subsampling;
    unsigned keep;
    if (!PyArg_ParseTuple(packed, "Iy#iIpp(III)Iy#y#y#y#", &encoding->quality, &quantizers,
                          &table_bytes, &subsampling, &encoding->restart_rows, &encoding->optimize,
                          &encoding->progressive, &encoding->density_unit, &encoding->x_density,
                          &encoding->y_density, &keep, &icc, &sizes[0], &exif, &sizes[1], &xmp,
                          &sizes[2], &comment, &sizes[3]))
        return -1;
    encoding->subsampling = (odct_subsampling)subsampling;
    encoding->quantizer_count = (uint32_t)((size_t)table_bytes / (64 * sizeof(uint16_t)));
    encoding->quantizers = table_bytes ? (const void *)quantizers : NULL;
    encoding->keep = keep;
    encoding->icc = icc;
    encoding->icc_size = (size_t)sizes[0];
    encoding->exif = exif;
    encoding->exif_size = (size_t)sizes[1];
    encoding->xmp = xmp;
    encoding->xmp_size = (size_t)sizes[2];
    encoding->comment = comment;
    encoding->comment_size = (size_t)sizes[3];
    return 0;
}

int take_pixels(job_image *image, PyObject *description)
{
    odct_pixels *pixels = &image->pixels;
    *pixels = (odct_pixels)ODCT_PIXELS_INIT;
    PyObject *place, *buffer;
    int format;
    if (!PyArg_ParseTuple(description, "OOiII", &place, &buffer, &format, &pixels->width,
                          &pixels->height))
        return -1;
    pixels->format = (odct_format)format;
    image->source.source = ODCT_SOURCE_PIXELS;
    image->source.source_pixels = pixels;
    pixels->buffer = PyLong_AsVoidPtr(buffer);
    if (pixels->buffer) {
        pixels->offset = PyLong_AsSize_t(place);
    } else if (!PyErr_Occurred() && PyObject_GetBuffer(place, &image->input, PyBUF_SIMPLE) == 0) {
        pixels->data = image->input.buf;
        pixels->size = (size_t)image->input.len;
    }
    return PyErr_Occurred() ? -1 : 0;
}

int store_file(PyObject *files, Py_ssize_t index, const odct_result *result)
{
    if (result->status < ODCT_OK)
        return 0;
    PyObject *file =
        PyBytes_FromStringAndSize((const char *)result->pixels, (Py_ssize_t)result->size);
    return file ? PyList_SetItem(files, index, file) : -1;
}
