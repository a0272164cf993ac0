"""Describes NumPy arrays and CUDA tensors to the encoder."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._options import FORMATS, choose
from ._outputs import CudaArray
from ._pool import Lease, Pool

if TYPE_CHECKING:
    from ._core import Pixels

_DLPACK_CUDA = 2
_ALIGNMENT = 256
_CHANNELS = {"rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, "gray": 1, "cmyk": 4, "rgb-planar": 3}


class _OnDevice(NamedTuple):
    array: Any  # Keeps the memory.
    address: int
    shape: tuple[int, ...]


def cuda_ordinal(array: Any) -> int | None:
    """Return the number of the CUDA device that holds an array, or None if none does."""
    kind, ordinal = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (0, 0)
    return int(ordinal) if kind == _DLPACK_CUDA else None


def _layout(shape: tuple[int, ...], name: str | None, index: int) -> tuple[int, int, int]:
    """Return the format's code, the width and the height."""
    found = None
    if len(shape) == 2:
        found = "gray", shape[1], shape[0]
    elif len(shape) == 3 and shape[2] in (1, 3, 4) and name != "rgb-planar":
        found = {1: "gray", 3: "rgb", 4: "rgba"}[shape[2]], shape[1], shape[0]
    elif len(shape) == 3 and shape[0] in (1, 3) and name in (None, "gray", "rgb-planar"):
        found = "gray" if shape[0] == 1 else "rgb-planar", shape[2], shape[1]
    if not found or (name and _CHANNELS[name] != _CHANNELS[found[0]]):
        raise ValueError(
            f"image {index} has the shape {shape}, which is not that of {name or 'an image'}: "
            "expected (height, width), (height, width, channels) or (3, height, width)"
        )
    return FORMATS.index(name or found[0]), min(found[1], 1 << 31), min(found[2], 1 << 31)


def _on_host(image: Any, index: int) -> Any:
    if (mode := getattr(image, "mode", None)) not in ("L", "RGB", "RGBA") and isinstance(mode, str):
        raise ValueError(f"image {index} has the mode {mode}; convert it to RGB first")
    array = np.ascontiguousarray(image)
    if array.dtype != np.uint8:
        raise TypeError(f"image {index} holds {array.dtype}; expected an array of uint8")
    return array


def _on_device(array: Any, pool: Pool | None) -> _OnDevice:
    ordinal = cuda_ordinal(array)
    if not pool or ordinal != pool.context.ordinal:
        raise ValueError(f"an image on cuda:{ordinal} needs Decoder('cuda:{ordinal}')")
    if isinstance(array, CudaArray):
        if array.dtype != "uint8":
            raise TypeError(f"an image holds {array.dtype}; expected uint8")
        return _OnDevice(array, array._address, array.shape)
    array = array.contiguous() if hasattr(array, "contiguous") else array
    interface = array.__cuda_array_interface__
    if interface["typestr"] != "|u1":
        raise TypeError(f"an image holds {array.dtype}; expected uint8")
    shape = tuple(interface["shape"])
    packed = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    if tuple(interface.get("strides") or packed) != packed:
        raise ValueError("an array in CUDA memory must be contiguous")
    return _OnDevice(array, interface["data"][0], shape)


def _bring(arrays: list[_OnDevice], pool: Pool) -> tuple[Lease, list[int], Any]:
    """Copy into one block, or to the host if OpenCL cannot read it. Return each one's offset."""
    copies, end = [], 0
    for each in arrays:
        size = math.prod(each.shape)
        copies.append((end, each.address, size))
        end += size + -size % _ALIGNMENT
    lease = pool.take(end, copies)
    staging = None
    if not lease.block.buffer:
        staging = np.empty(end, np.uint8)
        with pool.context.current():
            pool.context.copy(staging.ctypes.data, [(0, lease.block.address, end)])
    return lease, [copy[0] for copy in copies], staging


def describe(
    images: Iterable[Any], name: str | None, pool: Pool | None
) -> tuple[list[Pixels], Lease | None]:
    """Return each image's pixels, and what holds those that are on a device."""
    if name is not None:
        choose("format", name, tuple(_CHANNELS))
    is_stack = cuda_ordinal(images) is not None
    arrays = [
        _on_host(each, index) if cuda_ordinal(each) is None else _on_device(each, pool)
        for index, each in enumerate([images] if is_stack else images)
    ]
    shapes = [each.shape for each in arrays]
    on_device = [each for each in arrays if isinstance(each, _OnDevice)]
    lease, offsets, staging = _bring(on_device, pool) if pool and on_device else (None, [], None)
    if is_stack:
        count, shape = shapes[0][0], shapes[0][1:]
        arrays, shapes = arrays * count, [shape] * count
        offsets = [index * math.prod(shape) for index in range(count)]

    described: list[Pixels] = []
    remaining = iter(offsets)
    for index, (array, shape) in enumerate(zip(arrays, shapes, strict=True)):
        place, buffer = array, 0
        if lease and isinstance(array, _OnDevice):
            offset, buffer = next(remaining), lease.block.buffer
            place = offset if staging is None else staging[offset : offset + math.prod(shape)]
        described.append((place, buffer, *_layout(shape, name, index)))
    return described, lease
