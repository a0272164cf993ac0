"""Describes NumPy arrays and CUDA tensors to the encoder."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._checks import choose
from ._options import FORMATS
from ._outputs import CudaArray
from ._pool import Lease, Pool
from ._sources import is_settled

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._core import Pixels
    from ._encoding import Encoding

_DLPACK_CUDA = 2
_ALIGNMENT = 256
_CHANNELS = {"rgb": 3, "bgr": 3, "rgba": 4, "bgra": 4, "gray": 1, "cmyk": 4, "rgb-planar": 3}


class _Layout(NamedTuple):
    format: str
    width: int
    height: int
    has_alpha: bool = False


class _OnDevice(NamedTuple):
    array: Any  # Keeps the memory.
    address: int
    shape: tuple[int, ...]


def cuda_ordinal(array: Any) -> int | None:
    """Return the number of the CUDA device that holds an array, or None if none does."""
    kind, ordinal = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (0, 0)
    return int(ordinal) if kind == _DLPACK_CUDA else None


def _layout(shape: tuple[int, ...], name: str | None, index: int) -> _Layout:
    found = None
    if len(shape) == 2:
        found = _Layout("gray", shape[1], shape[0])
    elif len(shape) == 3 and shape[2] in (1, 3, 4) and name != "rgb-planar":
        found = _Layout({1: "gray", 3: "rgb", 4: "rgba"}[shape[2]], shape[1], shape[0])
    elif len(shape) == 3 and shape[0] in (1, 3) and name in (None, "gray", "rgb-planar"):
        found = _Layout("gray" if shape[0] == 1 else "rgb-planar", shape[2], shape[1])
    elif len(shape) == 3 and shape[2] == 2:
        found = _Layout("gray", shape[1], shape[0], has_alpha=True)
    if not found or (name and _CHANNELS[name] != _CHANNELS[found.format]):
        raise ValueError(
            f"image {index} has the shape {shape}, which is not that of {name or 'an image'}: "
            "expected (height, width), (height, width, channels) or (3, height, width)"
        )
    name = name or found.format
    return found._replace(format=name, has_alpha=found.has_alpha or name in ("rgba", "bgra"))


def _as_stored(array: NDArray[np.uint8], layout: _Layout) -> NDArray[np.uint8]:
    """Return the samples that show in a JPEG file as the array shows in Pillow."""
    if layout.format == "cmyk":
        return ~array
    if not layout.has_alpha:
        return array
    if not (array[..., -1] == 255).all():
        # The sum is at most 255 * 255 + 127. The command rounds in the same way.
        alpha = array[..., -1:].astype(np.uint16)
        array = ((array * alpha + (255 * (255 - alpha) + 127)) // 255).astype(np.uint8)
    # The library ignores a fourth channel, but takes no second.
    return np.ascontiguousarray(array[..., 0]) if layout.format == "gray" else array


def _on_host(image: Any, index: int) -> NDArray[np.uint8]:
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


def _download(source: _OnDevice, pool: Pool) -> NDArray[np.uint8]:
    array = np.empty(source.shape, np.uint8)
    with pool.context.current():
        pool.context.copy(array.ctypes.data, [(0, source.address, array.size)])
    return array


def _bring(arrays: list[_OnDevice], pool: Pool) -> tuple[Lease, list[tuple[Any, int]]]:
    """Copy into one block, or to the host if OpenCL cannot read it.

    Return each one's offset with the block's buffer, or else its bytes with 0.
    """
    copies, end = [], 0
    for each in arrays:
        size = math.prod(each.shape)
        copies.append((end, each.address, size))
        end += size + -size % _ALIGNMENT
    lease = pool.take(end, copies)
    if buffer := lease.block.buffer:
        return lease, [(offset, buffer) for offset, _, _ in copies]
    staging = _download(_OnDevice(lease, lease.block.address, (end,)), pool)
    return lease, [(staging[offset : offset + size], 0) for offset, _, size in copies]


def _own_copy(image: Any) -> Any:
    """Copy an array or a tensor, which a generator of frames may fill again for the next."""
    if hasattr(image, "clone"):
        return image.clone()
    return image.copy() if hasattr(image, "shape") and hasattr(image, "copy") else image


def _take(
    image: Any, name: str | None, index: int, pool: Pool | None, settings: Encoding
) -> tuple[NDArray[np.uint8] | _OnDevice, _Layout]:
    """Return an image's samples as the library takes them."""
    if isinstance(getattr(image, "mode", None), str):
        from ._pillow import as_shown  # Nothing else needs Pillow.

        image, name = as_shown(image, name, index, settings)
    if cuda_ordinal(image) is not None:
        image = _on_device(image, pool)
    if not isinstance(image, _OnDevice):
        image = _on_host(image, index)
    layout = _layout(image.shape, name, index)
    if isinstance(image, _OnDevice):
        if not layout.has_alpha and layout.format != "cmyk":
            return image, layout
        assert pool
        image = _download(image, pool)  # The library takes no steps on pixels that it encodes.
    return _as_stored(image, layout), layout


def describe(
    images: Iterable[Any], name: str | None, pool: Pool | None, settings: Encoding
) -> tuple[list[Pixels], Lease | None]:
    """Return each image's pixels, and what holds those that are on a device."""
    if name is not None:
        choose("format", name, tuple(_CHANNELS))
    shape = tuple(getattr(images, "shape", ()))
    if len(shape) == 3 and shape[2] in (3, 4) and name != "gray":
        raise TypeError("expected several images; for one, use octodct.encode()")
    stack = None if cuda_ordinal(images) is None else _on_device(images, pool)
    if stack:
        size = math.prod(stack.shape[1:])
        images = [
            _OnDevice(stack.array, stack.address + index * size, stack.shape[1:])
            for index in range(stack.shape[0])
        ]
    elif not is_settled(images):
        images = map(_own_copy, images)
    taken = [_take(image, name, index, pool, settings) for index, image in enumerate(images)]
    on_device = [array for array, _ in taken if isinstance(array, _OnDevice)]

    lease = None
    places: list[tuple[Any, int]] = []
    if pool and on_device:
        lease, places = _bring([stack] if stack else on_device, pool)
    if stack and places:  # It was copied as one piece.
        (place, buffer), starts = places[0], [index * size for index in range(len(taken))]
        places = [(at if buffer else place[at : at + size], buffer) for at in starts]

    described: list[Pixels] = []
    remaining = iter(places)
    for array, (format, width, height, _) in taken:
        place, buffer = next(remaining) if isinstance(array, _OnDevice) else (array, 0)
        sides = min(width, 1 << 31), min(height, 1 << 31)
        described.append((place, buffer, FORMATS.index(format), *sides))
    return described, lease
