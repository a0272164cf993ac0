/* The extension module octodct._core, and the life of a decoder within it. */
#include "core.h"

#include <octodct_cl.h>

static void destroy_decoder(PyObject *capsule)
{
    odct_decoder *decoder = PyCapsule_GetPointer(capsule, DECODER_CAPSULE);
    PyThreadState *thread = PyEval_SaveThread();
    odct_decoder_destroy(decoder);
    PyEval_RestoreThread(thread);
}

static PyObject *core_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    odct_decoder_params params = ODCT_DECODER_PARAMS_INIT;
    int route, idct;
    unsigned long long device_memory, pinned_memory, max_pixels, max_file_size;
    if (!PyArg_ParseTuple(args, "ziiIIKKKK", &params.device, &route, &idct, &params.threads,
                          &params.max_scans, &device_memory, &pinned_memory, &max_pixels,
                          &max_file_size))
        return NULL;
    params.route = (odct_route)route;
    params.idct = (odct_idct_mode)idct;
    params.device_memory = device_memory;
    params.pinned_memory = pinned_memory;
    params.max_pixels = max_pixels;
    params.max_file_size = max_file_size;

    odct_decoder *decoder;
    odct_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const odct_status status = odct_decoder_create(&params, &decoder, &error);
    PyEval_RestoreThread(thread);
    if (status != ODCT_OK)
        return raise_failure(status, &error);

    PyObject *capsule = PyCapsule_New(decoder, DECODER_CAPSULE, destroy_decoder);
    if (!capsule)
        odct_decoder_destroy(decoder);
    return capsule;
}

static PyObject *core_queue(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    odct_decoder *decoder = PyCapsule_GetPointer(capsule, DECODER_CAPSULE);
    if (!decoder)
        return NULL;

    cl_command_queue queue;
    odct_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const odct_status status = odct_decoder_queue(decoder, &queue, &error);
    PyEval_RestoreThread(thread);
    return status == ODCT_OK ? PyLong_FromVoidPtr(queue) : raise_failure(status, &error);
}

static PyObject *core_notice(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    odct_decoder *decoder = PyCapsule_GetPointer(capsule, DECODER_CAPSULE);
    if (!decoder)
        return NULL;
    const char *notice = odct_decoder_notice(decoder);
    return build_text(notice ? notice : "");
}

static PyObject *core_threads(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    return PyLong_FromUnsignedLong(odct_default_threads());
}

static PyMethodDef functions[] = {
    {"probe", core_probe, METH_VARARGS, NULL},
    {"describe", core_describe, METH_VARARGS, NULL},
    {"create", core_create, METH_VARARGS, NULL},
    {"queue", core_queue, METH_O, NULL},
    {"notice", core_notice, METH_O, NULL},
    {"prepare", core_prepare, METH_VARARGS, NULL},
    {"submit", core_submit, METH_VARARGS, NULL},
    {"wait", core_wait, METH_O, NULL},
    {"fetch", core_fetch, METH_VARARGS, NULL},
    {"sizes", core_sizes, METH_O, NULL},
    {"shapes", core_shapes, METH_VARARGS, NULL},
    {"launch", core_launch, METH_VARARGS, NULL},
    {"collect", core_collect, METH_O, NULL},
    {"dlpack", core_dlpack, METH_VARARGS, NULL},
    {"borrow", core_borrow, METH_VARARGS, NULL},
    {"poll", core_poll, METH_VARARGS, NULL},
    {"cancel", core_cancel, METH_O, NULL},
    {"finished", core_finished, METH_O, NULL},
    {"frames", core_frames, METH_VARARGS, NULL},
    {"stale_reads", core_stale_reads, METH_NOARGS, NULL},
    {"threads", core_threads, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "octodct._core",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__core(void); /* NOLINT: Python derives the name. */

PyMODINIT_FUNC PyInit__core(void) /* NOLINT */
{
    PyObject *module = PyModule_Create(&definition);
    if (!module)
        return NULL;
    if (add_device_error(module) < 0 || create_loan_type() < 0 ||
        PyModule_AddStringConstant(module, "VERSION", odct_version()) < 0 ||
        PyModule_AddIntConstant(module, "MAX_FILE_SIZE", ODCT_DEFAULT_MAX_FILE_SIZE) < 0) {
        Py_DECREF(module);
        return NULL;
    }
    return module;
}
