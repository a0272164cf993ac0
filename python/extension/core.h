/* What the files of the extension module octodct._core share. _core.pyi describes its functions.
 *
 * Python fills the library's structs itself (_structs.py), and they pass through here as bytes. */
#ifndef ODCT_PYTHON_CORE_H
#define ODCT_PYTHON_CORE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <octodct.h>

#define DECODER_CAPSULE "octodct.decoder"

/* Runs a statement that may wait, while other threads of Python go on. */
#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *const thread = PyEval_SaveThread();                                         \
        statement;                                                                                 \
        PyEval_RestoreThread(thread);                                                              \
    } while (0)

/* What stat() says of a shard, as _stamps.py packs it. The times are in nanoseconds. */
typedef struct file_stamp {
    int64_t size, modified, changed;
} file_stamp;

/* Where one image of a job comes from. */
typedef struct job_source {
    odct_request request; /* It has only the source, which points into `input` or `owner`. */
    Py_buffer input;
    PyObject *owner;
    file_stamp stamp; /* Zero unless the file is part of a shard. */
} job_source;

typedef struct file_copy {
    void *to;
    const void *from;
    size_t size;
} file_copy;

/* copies.c */
void copy_files(const file_copy *copies, size_t count, size_t threads); /* It needs no GIL. */

/* sources.c */
int take_source(job_source *source, PyObject *sources, Py_ssize_t index, Py_ssize_t count);
void clear_source(job_source *source);

/* stamps.c */
int take_stamp(job_source *source, PyObject *path);
PyObject *core_stale_reads(PyObject *module, PyObject *unused);

/* values.c */
int append_new(PyObject *list, PyObject *item); /* `item` may be the NULL of a failed call. */
PyObject *build_text(const char *text);
PyObject *raise_failure(odct_status status, const odct_error *error); /* Returns NULL. */
int add_device_error(PyObject *module);
PyObject *core_addresses(PyObject *module, PyObject *arrays);

/* info.c */
PyObject *core_probe(PyObject *module, PyObject *args);
PyObject *core_measure(PyObject *module, PyObject *args);
PyObject *core_make_icc(PyObject *module, PyObject *args);
PyObject *core_frames(PyObject *module, PyObject *args);
PyObject *core_describe(PyObject *module, PyObject *args);

/* job.c */
PyObject *core_job(PyObject *module, PyObject *args);
PyObject *core_submit(PyObject *module, PyObject *args);
PyObject *core_headers(PyObject *module, PyObject *args);
PyObject *core_wait(PyObject *module, PyObject *args);
PyObject *core_poll(PyObject *module, PyObject *args);
PyObject *core_cancel(PyObject *module, PyObject *capsule);
PyObject *core_finished(PyObject *module, PyObject *capsule);

/* program.c */
extern const char instruction_names[]; /* In the order of their codes, with spaces between. */
PyObject *core_run_program(PyObject *module, PyObject *args);

/* dlpack.c */
PyObject *core_dlpack(PyObject *module, PyObject *args);

#endif
