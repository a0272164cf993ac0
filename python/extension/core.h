/* What the files of the extension module octodct._core share. _core.pyi describes its functions. */
#ifndef ODCT_PYTHON_CORE_H
#define ODCT_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <octodct.h>

#define DECODER_CAPSULE "octodct.decoder"

/* One image's options as _options.py packs them. */
typedef struct packed_options {
    uint32_t format, eighths, no_smooth, orient;
    uint32_t crop_x, crop_y, crop_width, crop_height;
    uint32_t resize, width, height, shorter_side, filter;
    uint32_t mirror, strict, pillow;
} packed_options;

/* values.c */
odct_options unpack_options(const char *bytes);
PyObject *build_shape(const odct_shape *shape);
PyObject *build_text(const char *text);
PyObject *raise_failure(odct_status status, const odct_error *error); /* Returns NULL. */
int add_device_error(PyObject *module);

/* info.c */
PyObject *core_probe(PyObject *module, PyObject *args);
PyObject *core_describe(PyObject *module, PyObject *args);

/* job.c */
PyObject *core_prepare(PyObject *module, PyObject *args);
PyObject *core_submit(PyObject *module, PyObject *args);
PyObject *core_wait(PyObject *module, PyObject *capsule);

/* dlpack.c */
PyObject *core_dlpack(PyObject *module, PyObject *args);

#endif
