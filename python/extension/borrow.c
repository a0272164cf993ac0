/* Memory that a decoder lends for input, behind Python's buffer protocol. */
#include "core.h"

#include <string.h>

typedef struct loan {
    PyObject base;
    void *memory;
    Py_ssize_t size;
} loan;

static PyTypeObject *loan_type;

static int show_loan(PyObject *object, Py_buffer *view, int flags)
{
    const loan *own = (const loan *)object;
    return PyBuffer_FillInfo(view, object, own->memory, own->size, 0, flags);
}

/* It may hold the last reference to a decoder. */
static void end_loan(PyObject *object)
{
    WITHOUT_GIL(odct_give_back(((loan *)object)->memory));
    PyObject_Free(object);
    Py_DECREF((PyObject *)loan_type);
}

/* ISO C has no conversion from a function to the `void *` of a slot. */
static PyType_Slot make_slot(int number, void (*function)(void))
{
    PyType_Slot slot = {number, NULL};
    memcpy((void *)&slot.pfunc, (const void *)&function, sizeof slot.pfunc);
    return slot;
}

int create_loan_type(void)
{
    PyType_Slot slots[] = {make_slot(Py_bf_getbuffer, (void (*)(void))show_loan),
                           make_slot(Py_tp_dealloc, (void (*)(void))end_loan),
                           {0, NULL}};
    PyType_Spec spec = {.name = "octodct._core.Loan",
                        .basicsize = sizeof(loan),
                        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                        .slots = slots};
    loan_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return loan_type ? 0 : -1;
}

PyObject *core_borrow(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *capsule;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "On", &capsule, &size))
        return NULL;
    odct_decoder *decoder = PyCapsule_GetPointer(capsule, DECODER_CAPSULE);
    PyObject *object = decoder ? PyType_GenericAlloc(loan_type, 0) : NULL;
    if (!object)
        return NULL;

    loan *own = (loan *)object;
    own->size = size;
    odct_error error;
    odct_status status;
    WITHOUT_GIL(status = odct_borrow(decoder, (size_t)size, &own->memory, &error));
    PyObject *view =
        status == ODCT_OK ? PyMemoryView_FromObject(object) : raise_failure(status, &error);
    Py_DECREF(object);
    return view;
}
