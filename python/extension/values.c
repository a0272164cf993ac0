/* Converts options, shapes, messages and failures between the library and Python. */
#include "core.h"

#include <string.h>

static PyObject *device_error;

odct_options unpack_options(const char *bytes)
{
    packed_options packed;
    memcpy(&packed, bytes, sizeof packed);
    return (odct_options){
        .struct_size = sizeof(odct_options),
        .format = (odct_format)packed.format,
        .scale_num = packed.eighths,
        .scale_denom = 8,
        .no_smooth = packed.no_smooth != 0,
        .orient = packed.orient != 0,
        .crop_x = packed.crop_x,
        .crop_y = packed.crop_y,
        .crop_width = packed.crop_width,
        .crop_height = packed.crop_height,
        .resize = (odct_resize)packed.resize,
        .width = packed.width,
        .height = packed.height,
        .shorter_side = packed.shorter_side,
        .filter = (odct_filter)packed.filter,
        .mirror = packed.mirror != 0,
        .strict = packed.strict != 0,
        .pillow = packed.pillow,
        .longer_side = packed.longer_side,
        .resize_like = (odct_resize_like)packed.resize_like,
        .window_x = packed.window_x,
        .window_y = packed.window_y,
        .window_width = packed.window_width,
        .window_height = packed.window_height,
        .anchor = (odct_anchor)packed.anchor,
        .pad = packed.pad != 0,
        .fill = {packed.fill[0], packed.fill[1], packed.fill[2], packed.fill[3]},
        .lookup = packed.lookup,
        .lookup_bits = packed.lookup_bits,
        .bottom_up = packed.bottom_up != 0,
        .stop_early = packed.stop_early != 0,
        .deep = packed.deep != 0,
        .lookup_length = packed.lookup_length,
        .steps = packed.steps,
        .step_count = packed.step_count,
    };
}

/* Samples that have 16 bits anyway need no table to widen them. */
static odct_status spare_lookup(odct_request *Py_UNUSED(request), odct_options *options,
                                const odct_info *info, odct_error *Py_UNUSED(error))
{
    if (info->precision > 8) {
        options->lookup = NULL;
        options->lookup_bits = 0;
        options->lookup_length = 0;
    }
    return ODCT_OK;
}

/* Starts an inverting table at the entry for the file's own highest level. */
static odct_status shift_lookup(odct_request *Py_UNUSED(request), odct_options *options,
                                const odct_info *info, odct_error *Py_UNUSED(error))
{
    const size_t skipped = options->lookup_length - ((size_t)1 << info->precision);
    options->lookup = (const uint8_t *)options->lookup + skipped * options->lookup_bits / 8;
    return ODCT_OK;
}

odct_prepare *unpack_prepare(const char *bytes)
{
    packed_options packed;
    memcpy(&packed, bytes, sizeof packed);
    if (packed.table_kind == INVERTING_TABLE)
        return shift_lookup;
    return packed.table_kind == WIDENING_TABLE ? spare_lookup : NULL;
}

odct_container unpack_container(const char *bytes)
{
    packed_options packed;
    memcpy(&packed, bytes, sizeof packed);
    return (odct_container){
        .struct_size = sizeof(odct_container),
        .tables = packed.tables,
        .tables_size = packed.tables_size,
        .has_colorspace = packed.colorspace != 0,
        .colorspace = (odct_colorspace)(packed.colorspace ? packed.colorspace - 1 : 0),
        .plain_cmyk = packed.plain_cmyk != 0,
    };
}

/* An array's shape as a tuple, or for YCbCr planes a list with the shape of each. */
PyObject *build_shape(const odct_shape *shape)
{
    const uint32_t *heights = shape->plane_height;
    const uint32_t *widths = shape->plane_width;

    const int is_as_stored =
        shape->format == ODCT_FORMAT_YCBCR_PLANES || shape->format == ODCT_FORMAT_YCBCR_SUBSAMPLED;
    if (is_as_stored && shape->planes == 1)
        return Py_BuildValue("[(II)]", heights[0], widths[0]);
    if (shape->format == ODCT_FORMAT_NV12)
        return Py_BuildValue("[(II)(III)]", heights[0], widths[0], heights[1], widths[1] / 2, 2);
    if (is_as_stored || shape->format == ODCT_FORMAT_I420)
        return Py_BuildValue("[(II)(II)(II)]", heights[0], widths[0], heights[1], widths[1],
                             heights[2], widths[2]);
    if (shape->planes > 1)
        return Py_BuildValue("III", shape->planes, shape->height, shape->width);
    if (shape->channels > 1)
        return Py_BuildValue("III", shape->height, shape->width, shape->channels);
    return Py_BuildValue("II", shape->height, shape->width);
}

/* Drivers promise no encoding, and a message may have been cut inside a character. */
PyObject *build_text(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

int append_note(PyObject *notes, Py_ssize_t index, const odct_result *result)
{
    PyObject *note = Py_BuildValue("niNsi", index, (int)result->status, build_text(result->message),
                                   result->reason, result->error_number);
    if (!note)
        return -1;
    const int outcome = PyList_Append(notes, note);
    Py_DECREF(note);
    return outcome;
}

PyObject *raise_failure(odct_status status, const odct_error *error)
{
    PyObject *kind = device_error;
    if (status == ODCT_ERR_ARGUMENT)
        kind = PyExc_ValueError;
    else if (status == ODCT_ERR_MEMORY)
        kind = PyExc_MemoryError;
    return PyErr_Format(kind, "%s", error->message);
}

int add_device_error(PyObject *module)
{
    device_error = PyErr_NewExceptionWithDoc("octodct.DeviceError",
                                             "An OpenCL or CUDA device is missing or has failed.",
                                             PyExc_RuntimeError, NULL);
    return PyModule_AddObjectRef(module, "DeviceError", device_error);
}
