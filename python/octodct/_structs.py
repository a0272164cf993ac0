"""The structs of lib/octodct.h, field for field.

Each states its size, so it may end before the library's does. A field that is left out is zero,
which is the default. ctypes cuts a number down to its field, so check the range first.
"""

from ctypes import (
    Structure,
    c_char_p,
    c_double,
    c_int32,
    c_size_t,
    c_ubyte,
    c_uint16,
    c_uint32,
    c_uint64,
    sizeof,
)
from typing import Any

import numpy as np

# An address is held as a number, so whoever sets one also keeps its memory alive.
_ADDRESS = c_size_t


def _fields(*runs: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in runs for name in names.split()]


class _Sized(Structure):
    kept: Any = None  # What the addresses point to.

    def __init__(self, **values: Any) -> None:
        Structure.__init__(self, sizeof(self), **values)


class Container(_Sized):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (c_char_p, "tables"),
        (c_size_t, "tables_size"),
        (c_int32, "has_colorspace colorspace plain_cmyk reserved"),
    )


class Options(_Sized):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (c_uint32, "format scale_num scale_denom no_smooth orient"),
        (c_uint32 * 4, "crop"),
        (c_uint32, "resize width height shorter_side filter mirror strict pillow reserved"),
        (c_uint32, "longer_side resize_like"),
        (c_int32 * 4, "window"),
        (c_uint32, "anchor pad"),
        (c_uint32 * 4, "fill"),
        (_ADDRESS, "lookup"),
        (c_uint32, "lookup_bits lookup_length deep bottom_up stop_early plane"),
        (_ADDRESS, "container steps"),
        (c_size_t, "step_count"),
        (c_uint32, "srgb trim"),
    )


class Shape(Structure):
    _fields_ = _fields(
        (c_size_t, "size"),
        (c_uint32, "format width height channels planes"),
        (c_uint32 * 3, "plane_width plane_height"),
        (c_uint32, "bits"),
    )


class Geometry(Structure):
    _fields_ = _fields((c_double * 3 * 2, "matrix"), (c_uint32, "orientation changes"))


class Info(_Sized):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (Shape, "shape"),
        (c_uint32, "width height components"),
        (c_ubyte * 4, "h_sampling v_sampling"),
        (c_uint32, "colorspace process arithmetic restart_interval orientation"),
        (c_uint32, "density_unit x_density y_density"),
        (_ADDRESS, "exif"),
        (c_size_t, "exif_size orientation_offset icc_size"),
        (c_uint32, "precision predictor"),
        (Geometry, "geometry"),
    )


class Block(Structure):
    """A pointer to metadata and its size, of which odct_encoding has several."""

    _fields_ = _fields((c_char_p, "data"), (c_size_t, "size"))


class Encoding(_Sized):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (c_uint32, "quality quantizer_count"),
        (c_char_p, "quantizers"),
        (c_uint32, "subsampling restart_rows restart_interval optimize progressive"),
        (c_uint32, "density_unit x_density y_density"),
        (Block, "icc exif xmp comment iptc"),
        (c_uint64, "keep max_bytes"),
        (c_int32, "type png_level"),
    )


class Pixels(_Sized):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (c_uint32, "format width height"),
        (c_size_t, "pitch"),
        (_ADDRESS, "data"),
        (c_size_t, "size"),
        (_ADDRESS, "buffer"),
        (c_size_t, "offset"),
        (c_uint32, "orientation reserved"),
        (_ADDRESS, "icc"),
        (c_size_t, "icc_size"),
    )


class Colorimetry(_Sized):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (c_double, "gamma"),
        (c_double * 8, "points"),  # The x and y of white, red, green and blue.
        (c_int32, "gray reserved"),
    )


class Coefficients(_Sized):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (c_uint32, "width height components colorspace"),
        (c_ubyte * 4, "h_sampling v_sampling"),
        (c_uint32 * 4, "blocks_wide blocks_high"),
        (c_uint16 * 64 * 4, "quantizers"),
        (_ADDRESS, "data"),
        (c_size_t, "size"),
        (_ADDRESS, "buffer"),
        (c_size_t, "offset"),
        (c_uint32, "orientation reserved"),
    )


class DecoderParams(_Sized):
    _fields_ = _fields(
        (c_size_t, "struct_size"),
        (c_char_p, "device"),
        (c_uint64, "device_memory pinned_memory max_pixels max_file_size"),
        (c_uint32, "max_scans threads route idct"),
    )


# For arrays with a row for each image of a batch.
OPTIONS, INFO, PIXELS = np.dtype(Options), np.dtype(Info), np.dtype(Pixels)
COEFFICIENTS = np.dtype(Coefficients)
