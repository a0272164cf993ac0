/* Wraps samples in CUDA memory in a DLPack capsule, of version 1 or of the older unversioned kind.
 */
#include "core.h"

#include <stdlib.h>

/* A consumer renames the capsule when it takes over the duty to call the deleter. */
#define VERSIONED_CAPSULE "dltensor_versioned"
#define UNVERSIONED_CAPSULE "dltensor"

enum { DEVICE_CUDA = 2, MAX_DIMENSIONS = 4 };

/* These three have the layouts of DLTensor, DLManagedTensor and DLManagedTensorVersioned. */
typedef struct dl_tensor {
    void *data;
    int32_t device_type, device_id;
    int32_t dimensions;
    uint8_t type_code, type_bits;
    uint16_t type_lanes;
    int64_t *shape, *strides;
    uint64_t byte_offset;
} dl_tensor;

typedef struct dl_unversioned {
    dl_tensor tensor;
    void *context;
    void (*deleter)(struct dl_unversioned *self);
} dl_unversioned;

typedef struct dl_versioned {
    uint32_t major, minor;
    void *context;
    void (*deleter)(struct dl_versioned *self);
    uint64_t flags;
    dl_tensor tensor;
} dl_versioned;

typedef struct exported {
    dl_versioned versioned;
    dl_unversioned unversioned;
    int64_t shape[MAX_DIMENSIONS], strides[MAX_DIMENSIONS];
    PyObject *owner; /* Keeps the memory out of the pool. */
} exported;

/* Consumers call this from any thread, and even after the interpreter has ended. */
static void delete_export(exported *export)
{
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DECREF(export->owner);
        PyGILState_Release(state);
    }
    free(export);
}

static void delete_versioned(dl_versioned *self)
{
    delete_export(self->context);
}

static void delete_unversioned(dl_unversioned *self)
{
    delete_export(self->context);
}

static void destroy_capsule(PyObject *capsule)
{
    if (PyCapsule_IsValid(capsule, VERSIONED_CAPSULE))
        delete_versioned(PyCapsule_GetPointer(capsule, VERSIONED_CAPSULE));
    else if (PyCapsule_IsValid(capsule, UNVERSIONED_CAPSULE))
        delete_unversioned(PyCapsule_GetPointer(capsule, UNVERSIONED_CAPSULE));
}

PyObject *core_dlpack(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *owner, *address, *shape;
    int device, versioned;
    unsigned char type_code, type_bits;
    if (!PyArg_ParseTuple(args, "OOiO!(bb)p", &owner, &address, &device, &PyTuple_Type, &shape,
                          &type_code, &type_bits, &versioned))
        return NULL;
    const Py_ssize_t dimensions = PyTuple_Size(shape);
    if (dimensions > MAX_DIMENSIONS)
        return PyErr_Format(PyExc_ValueError, "the shape has too many dimensions");

    exported *export = calloc(1, sizeof *export);
    if (!export)
        return PyErr_NoMemory();
    int64_t elements = 1;
    for (Py_ssize_t i = dimensions - 1; i >= 0; i--) {
        export->shape[i] = PyLong_AsLongLong(PyTuple_GetItem(shape, i));
        export->strides[i] = elements;
        elements *= export->shape[i];
    }
    const dl_tensor tensor = {
        .data = elements ? PyLong_AsVoidPtr(address) : NULL,
        .device_type = DEVICE_CUDA,
        .device_id = device,
        .dimensions = (int32_t)dimensions,
        .type_code = type_code,
        .type_bits = type_bits,
        .type_lanes = 1,
        .shape = export->shape,
        .strides = export->strides,
    };
    export->versioned = (dl_versioned){
        .major = 1, .context = export, .deleter = delete_versioned, .tensor = tensor};
    export->unversioned =
        (dl_unversioned){.context = export, .deleter = delete_unversioned, .tensor = tensor};

    void *managed = versioned ? (void *)&export->versioned : (void *)&export->unversioned;
    const char *name = versioned ? VERSIONED_CAPSULE : UNVERSIONED_CAPSULE;
    PyObject *capsule = PyErr_Occurred() ? NULL : PyCapsule_New(managed, name, destroy_capsule);
    if (!capsule) {
        free(export);
        return NULL;
    }
    export->owner = Py_NewRef(owner);
    return capsule;
}
