/* The extension module octodct._core, and the life of a decoder within it. */
#include "core.h"

#include <octodct_cl.h>

#define LOAN_CAPSULE "octodct.loan"

static void destroy_decoder(PyObject *capsule)
{
    odct_decoder *decoder = PyCapsule_GetPointer(capsule, DECODER_CAPSULE);
    WITHOUT_GIL(odct_decoder_destroy(decoder));
}

static PyObject *core_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    const char *params;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "y#", &params, &size))
        return NULL;
    odct_decoder *decoder;
    odct_error error;
    odct_status status;
    WITHOUT_GIL(status = odct_decoder_create((const void *)params, &decoder, &error));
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
    odct_status status;
    WITHOUT_GIL(status = odct_decoder_queue(decoder, &queue, &error));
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

/* The loan may hold the last reference to a decoder, whose end waits for its work. */
static void end_loan(PyObject *capsule)
{
    void *memory = PyCapsule_GetPointer(capsule, LOAN_CAPSULE);
    WITHOUT_GIL(odct_give_back(memory));
}

static PyObject *core_borrow(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule;
    Py_ssize_t size;
    odct_decoder *decoder = PyArg_ParseTuple(args, "On", &capsule, &size)
                                ? PyCapsule_GetPointer(capsule, DECODER_CAPSULE)
                                : NULL;
    if (!decoder)
        return NULL;
    void *memory;
    odct_error error;
    odct_status status;
    WITHOUT_GIL(status = odct_borrow(decoder, (size_t)size, &memory, &error));
    if (status != ODCT_OK)
        return raise_failure(status, &error);
    PyObject *loan = PyCapsule_New(memory, LOAN_CAPSULE, end_loan);
    if (!loan)
        odct_give_back(memory);
    return Py_BuildValue("NN", loan, PyLong_FromVoidPtr(memory));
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
    {"measure", core_measure, METH_VARARGS, NULL},
    {"make_icc", core_make_icc, METH_VARARGS, NULL},
    {"addresses", core_addresses, METH_O, NULL},
    {"run_program", core_run_program, METH_VARARGS, NULL},
    {"job", core_job, METH_VARARGS, NULL},
    {"submit", core_submit, METH_VARARGS, NULL},
    {"headers", core_headers, METH_VARARGS, NULL},
    {"wait", core_wait, METH_VARARGS, NULL},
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
    if (add_device_error(module) < 0 ||
        PyModule_AddStringConstant(module, "VERSION", odct_version()) < 0 ||
        PyModule_AddStringConstant(module, "INSTRUCTIONS", instruction_names) < 0 ||
        PyModule_AddIntConstant(module, "MAX_FILE_SIZE", ODCT_DEFAULT_MAX_FILE_SIZE) < 0) {
        Py_DECREF(module);
        return NULL;
    }
    return module;
}
