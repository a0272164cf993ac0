/* Has the library's threads notice that a shard has changed. A stat() for each image would cost a
 * loader's one Python thread a fifth of its time. _stamps.py decides what a change means. */
#include "core.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

static atomic_ulong stale_reads;

int take_stamp(job_image *image, PyObject *path)
{
    static PyObject *attribute;
    if (!PyUnicode_Check(path) || PyUnicode_CheckExact(path)) /* Not a ShardPath. */
        return 0;
    if (!attribute)
        attribute = PyUnicode_InternFromString("stamp");
    PyObject *stamp = attribute ? PyObject_GetAttr(path, attribute) : NULL;
    if (!stamp)
        return -1;
    const int is_valid = PyBytes_Check(stamp) && PyBytes_Size(stamp) == sizeof image->stamp;
    if (is_valid)
        memcpy(&image->stamp, PyBytes_AsString(stamp), sizeof image->stamp);
    else
        PyErr_SetString(PyExc_ValueError, "the packed stamp has the wrong size");
    Py_DECREF(stamp);
    return is_valid ? 0 : -1;
}

static int64_t nanoseconds(struct timespec time)
{
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

void check_stamp(const job_image *image)
{
    const file_stamp *stamp = &image->stamp;
    struct stat now;
    if (stamp->size == 0)
        return;
    if (stat(image->source.path, &now) != 0 || now.st_size != stamp->size ||
        nanoseconds(now.st_mtim) != stamp->modified || nanoseconds(now.st_ctim) != stamp->changed)
        stale_reads++;
}

PyObject *core_stale_reads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused))
{
    return PyLong_FromUnsignedLong(stale_reads);
}
