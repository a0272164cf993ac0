/* Has the library's threads notice that a shard has changed. A stat() for each image would cost a
 * loader's one Python thread a fifth of its time. _stamps.py decides what a change means. */
#include "core.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

static atomic_ulong stale_reads;

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

/* The library calls it once the file has been read. */
static odct_status check_stamp(odct_request *request, odct_options *Py_UNUSED(options),
                               const odct_info *Py_UNUSED(info), odct_error *Py_UNUSED(error))
{
    const job_source *source = request->context;
    const file_stamp *stamp = &source->stamp;
    struct stat now;
    if (stat(source->request.path, &now) != 0 || now.st_size != stamp->size ||
        nanoseconds(now.st_mtim) != stamp->modified || nanoseconds(now.st_ctim) != stamp->changed)
        stale_reads++;
    return ODCT_OK;
}

int take_stamp(job_source *source, PyObject *path)
{
    static PyObject *attribute;
    if (!PyUnicode_Check(path) || PyUnicode_CheckExact(path)) /* It is no ShardPath. */
        return 0;
    if (!attribute)
        attribute = PyUnicode_InternFromString("stamp");
    PyObject *stamp = attribute ? PyObject_GetAttr(path, attribute) : NULL;
    if (!stamp)
        return -1;
    const int is_valid = PyBytes_Check(stamp) && PyBytes_Size(stamp) == sizeof source->stamp;
    if (is_valid)
        memcpy(&source->stamp, PyBytes_AsString(stamp), sizeof source->stamp);
    else
        PyErr_SetString(PyExc_ValueError, "the packed stamp has the wrong size");
    Py_DECREF(stamp);
    source->request.prepare = check_stamp;
    source->request.context = source;
    return is_valid ? 0 : -1;
}

PyObject *core_stale_reads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    return PyLong_FromUnsignedLong(stale_reads);
}
