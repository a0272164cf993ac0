/* What the files of the extension module octodct._core share. _core.pyi describes its functions. */
#ifndef ODCT_PYTHON_CORE_H
#define ODCT_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <octodct.h>

#define DECODER_CAPSULE "octodct.decoder"

/* How a table for 16 bits is fitted to the precision of each file. */
typedef enum table_kind {
    FIXED_TABLE,
    WIDENING_TABLE, /* It makes 8 bits 16, and changes no value. */
    INVERTING_TABLE /* It runs backwards from 65535, and has a spare channel at its end. */
} table_kind;

/* One image's options as _options.py packs them. */
typedef struct packed_options {
    uint32_t format, eighths, no_smooth, orient;
    uint32_t crop_x, crop_y, crop_width, crop_height;
    uint32_t resize, width, height, shorter_side, filter;
    uint32_t mirror, strict, pillow;
    uint32_t longer_side, resize_like;
    int32_t window_x, window_y;
    uint32_t window_width, window_height, anchor, pad, fill[4];
    uint32_t lookup_bits, dtype; /* The latter is for Python alone. */
    const void *lookup, *tables;
    uint32_t tables_size, colorspace, plain_cmyk; /* A colour space counts from 1. */
    uint32_t bottom_up, stop_early;
    uint32_t deep, lookup_length;
    uint32_t table_kind;
    const odct_step *steps;
    size_t step_count;
} packed_options;

/* What stat() says of a shard, as _stamps.py packs it. The times are in nanoseconds. */
typedef struct file_stamp {
    int64_t size, modified, changed;
} file_stamp;

typedef struct job_image {
    odct_request source; /* Only the fields that say where the file is. They point into one of: */
    Py_buffer input;
    PyObject *name;
    odct_pixels pixels;
    void *fetched; /* From malloc(). */

    file_stamp stamp; /* Zero unless the file is part of a shard. */

    Py_buffer output;
    odct_options options;
    odct_prepare *prepare;
    /* The options point to this, to a neighbour's that is the same, or to none if it is empty. */
    odct_container container;
    odct_shape shape; /* Zero if the library is going to refuse the image, or has yet to read it. */
} job_image;

/* sources.c */
int take_source(job_image *image, PyObject *file);
void take_options(job_image *image, const char *packed, const job_image *previous); /* Or NULL. */
void clear_source(job_image *image);
odct_request request_of(const job_image *image);
void measure_source(job_image *image, uint64_t max_pixels); /* Needs no GIL. */
int fetch_sources(odct_decoder *decoder, job_image *images, Py_ssize_t count, PyObject *notes);

/* stamps.c */
int take_stamp(job_image *image, PyObject *path);
void check_stamp(const job_image *image); /* Call it once the file has been read. Needs no GIL. */
PyObject *core_stale_reads(PyObject *module, PyObject *unused);

/* encode.c */
int take_encoding(PyObject *packed, odct_encoding *encoding); /* It points into `packed`. */
int take_pixels(job_image *image, PyObject *description);
int store_file(PyObject *files, Py_ssize_t index, const odct_result *result);

/* borrow.c */
PyObject *core_borrow(PyObject *module, PyObject *args);
int create_loan_type(void);

/* values.c */
odct_options unpack_options(const char *bytes);
odct_prepare *unpack_prepare(const char *bytes); /* May be NULL. */
odct_container unpack_container(const char *bytes);
PyObject *build_shape(const odct_shape *shape);
PyObject *build_text(const char *text);
int append_note(PyObject *notes, Py_ssize_t index, const odct_result *result);
PyObject *raise_failure(odct_status status, const odct_error *error); /* Returns NULL. */
int add_device_error(PyObject *module);

/* info.c */
PyObject *core_probe(PyObject *module, PyObject *args);
PyObject *core_frames(PyObject *module, PyObject *args);
PyObject *core_describe(PyObject *module, PyObject *args);

/* job.c */
PyObject *core_prepare(PyObject *module, PyObject *args);
PyObject *core_submit(PyObject *module, PyObject *args);
PyObject *core_wait(PyObject *module, PyObject *capsule);
PyObject *core_poll(PyObject *module, PyObject *args);
PyObject *core_cancel(PyObject *module, PyObject *capsule);
PyObject *core_finished(PyObject *module, PyObject *capsule);

/* staged.c */
PyObject *core_fetch(PyObject *module, PyObject *args);
PyObject *core_sizes(PyObject *module, PyObject *capsule);
PyObject *core_shapes(PyObject *module, PyObject *args);
PyObject *core_launch(PyObject *module, PyObject *args);
PyObject *core_collect(PyObject *module, PyObject *capsule);

/* dlpack.c */
PyObject *core_dlpack(PyObject *module, PyObject *args);

#endif
