"""Describes NumPy arrays and CUDA tensors to the encoder."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._checks import choose
from ._options import FORMATS, Options, channels_of
from ._outputs import ALIGNMENT, CudaArray
from ._packing import Packed, checked_steps, on_ink, pack
from ._pool import Pool
from ._sources import is_settled
from ._structs import Pixels
from .steps import Invert

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._encoding import Encoding

_DLPACK_CUDA = 2
_FORMATS = FORMATS[: FORMATS.index("rgb-planar") + 1]  # Those that the library takes as pixels.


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
    if not found or (name and channels_of(name) != channels_of(found.format)):
        raise ValueError(
            f"image {index} has the shape {shape}, which is not that of {name or 'an image'}: "
            "expected (height, width), (height, width, channels) or (3, height, width)"
        )
    name = name or found.format
    return found._replace(format=name, has_alpha=found.has_alpha or name in ("rgba", "bgra"))


def _on_white(array: NDArray[np.uint8], layout: _Layout) -> NDArray[np.uint8]:
    """Return the samples that show in a JPEG file as an array with alpha shows on white."""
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


def describe_array(array: NDArray[np.uint8], format: str, width: int, height: int) -> Pixels:
    """Return the odct_pixels of a contiguous array, which they keep alive."""
    sides = {"width": min(width, 1 << 31), "height": min(height, 1 << 31)}
    pixels = Pixels(format=FORMATS.index(format), data=array.ctypes.data, size=array.size, **sides)
    pixels.kept = array
    return pixels


def _bring(images: list[tuple[_OnDevice, _Layout]], pool: Pool) -> Iterator[Pixels]:
    """Copy into one block, and on to the host if OpenCL cannot read that."""
    copies: list[tuple[int, int, int]] = []
    spans, end, previous = [], 0, None
    for each, _ in images:
        size = math.prod(each.shape)
        if each.array is previous and copies[-1][1] + copies[-1][2] == each.address:
            # The images of a stack take one copy.
            start, address, before = copies.pop()
            copies.append((start, address, before + size))
        else:
            end += -end % ALIGNMENT
            copies.append((end, each.address, size))
        spans.append((end, end + size))
        end, previous = end + size, each.array
    lease = pool.take(end, copies)
    buffer = lease.block.buffer
    staging = None if buffer else _download(_OnDevice(lease, lease.block.address, (end,)), pool)
    for (start, end), (_, (format, width, height, _)) in zip(spans, images, strict=True):
        if staging is not None:
            yield describe_array(staging[start:end], format, width, height)
            continue
        sides = {"width": min(width, 1 << 31), "height": min(height, 1 << 31)}
        pixels = Pixels(format=FORMATS.index(format), buffer=buffer, offset=start, **sides)
        pixels.kept = lease
        yield pixels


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
    if not layout.has_alpha:
        return image, layout
    if isinstance(image, _OnDevice):
        assert pool
        image = _download(image, pool)  # The library has no step that lays an image on white.
    return _on_white(image, layout), layout


def describe(
    images: Iterable[Any], name: str | None, pool: Pool | None, settings: Encoding
) -> list[Pixels]:
    """Return the odct_pixels of each image of a list or a stack."""
    if name is not None:
        choose("format", name, _FORMATS)
    shape = tuple(getattr(images, "shape", ()))
    if len(shape) == 3 and shape[2] in (3, 4) and name != "gray":
        raise TypeError("expected several images; for one, use octodct.encode()")
    if cuda_ordinal(images) is not None:
        stack = _on_device(images, pool)
        size = math.prod(stack.shape[1:])
        images = [
            _OnDevice(stack.array, stack.address + index * size, stack.shape[1:])
            for index in range(stack.shape[0])
        ]
    elif not is_settled(images):
        images = map(_own_copy, images)
    taken = [_take(image, name, index, pool, settings) for index, image in enumerate(images)]
    on_device = [(array, layout) for array, layout in taken if isinstance(array, _OnDevice)]
    brought = _bring(on_device, pool) if pool and on_device else iter(())
    return [
        next(brought) if isinstance(array, _OnDevice) else describe_array(array, *layout[:3])
        for array, layout in taken
    ]


def pack_steps(images: list[Pixels], each: list[Options]) -> list[Packed]:
    """Pack one dictionary for all images, or one for each. A file has 255 where there is no ink."""
    for name in {name for options in each for name in options} - {"steps"}:
        raise TypeError(f"{name!r} is no option for pixels; they take only steps")
    is_cmyk = [FORMATS[pixels.format] == "cmyk" for pixels in images]
    lists = [checked_steps(options["steps"]) for options in each]
    if any(is_cmyk):
        pairs = zip(cycle(lists), is_cmyk)
        lists = [(*on_ink(steps), Invert()) if inverts else steps for steps, inverts in pairs]
    return [pack(format="auto", steps=steps) for steps in lists]
