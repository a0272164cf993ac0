"""Describes NumPy arrays and CUDA tensors to the library, as a source of pixels."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from itertools import chain, compress, cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core
from ._checks import choose
from ._options import FORMATS, Options, channels_of
from ._outputs import ALIGNMENT, CudaArray
from ._packing import Packed, checked_steps, on_ink, pack
from ._pool import Pool
from ._sources import is_settled
from ._structs import PIXELS
from .steps import SRGB, Invert, Step

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._encoding import Encoding

_DLPACK_CUDA = 2
_FORMATS = FORMATS[: FORMATS.index("rgb-planar") + 1]  # Those that the library takes as pixels.


class _Layout(NamedTuple):
    format: int  # Its position in FORMATS.
    width: int
    height: int
    size: int  # Of the array, in bytes.
    has_alpha: bool


class _OnDevice(NamedTuple):
    array: Any  # It keeps the memory.
    address: int
    shape: tuple[int, ...]


def cuda_ordinal(array: Any) -> int | None:
    """Return the number of the CUDA device that holds an array, or None if none does."""
    kind, ordinal = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (0, 0)
    return int(ordinal) if kind == _DLPACK_CUDA else None


def _is_packed(shape: Sequence[int], strides: Sequence[int], item_size: int = 1) -> bool:
    """Return whether an array has its items in row-major order, with no gaps."""
    return 0 in shape or all(
        length == 1 or stride == item_size * math.prod(shape[axis + 1 :])
        for axis, (length, stride) in enumerate(zip(shape, strides, strict=True))
    )


@functools.lru_cache(1024)
def _layout(shape: tuple[int, ...], name: str | None) -> _Layout | None:
    """Return how an array of this shape holds an image of the format `name`, if it can."""
    channels = shape[2] if len(shape) == 3 else 1 if len(shape) == 2 else 0
    found, (height, width, *_) = "", (*shape, 0, 0)
    if channels in (1, 3, 4) and name != "rgb-planar":
        found = {1: "gray", 3: "rgb", 4: "rgba"}[channels]
    elif len(shape) == 3 and shape[0] in (1, 3) and name in (None, "gray", "rgb-planar"):
        found, height, width, channels = "gray" if shape[0] == 1 else "rgb-planar", *shape[1:], 1
    elif channels == 2:
        found = "gray"
    if not found or channels_of(name := name or found) != channels_of(found):
        return None
    has_alpha = channels == 2 or name in ("rgba", "bgra")
    sides = min(width, 1 << 31), min(height, 1 << 31)
    return _Layout(FORMATS.index(name), *sides, math.prod(shape), has_alpha)


@functools.lru_cache(1024)
def _layout_in_place(
    shape: tuple[int, ...], strides: tuple[int, ...], name: str | None
) -> _Layout | None:
    """Return how an array of bytes with these strides lies in memory, if it needs no rearranging.

    The (3, height, width) tensors that torchvision makes are mostly views of interleaved samples.
    """
    layout = _layout(shape, name)
    if not layout or _is_packed(shape, strides):
        return layout
    is_planar = FORMATS[layout.format] == "rgb-planar"
    if is_planar and _is_packed((*shape[1:], shape[0]), (*strides[1:], strides[0])):
        return layout._replace(format=FORMATS.index("rgb"))
    return None


def _on_white(array: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return the samples that show in a JPEG file as an array with alpha shows on white."""
    if not (array[..., -1] == 255).all():
        # The sum is at most 255 * 255 + 127. The command rounds in the same way.
        alpha = array[..., -1:].astype(np.uint16)
        array = ((array * alpha + (255 * (255 - alpha) + 127)) // 255).astype(np.uint8)
    # The library ignores a fourth channel, but takes no second.
    return np.ascontiguousarray(array[..., 0]) if array.shape[2] == 2 else array


def on_device(array: Any, pool: Pool | None, dtype: str = "uint8") -> _OnDevice:
    ordinal = cuda_ordinal(array)
    if not pool or ordinal != pool.context.ordinal:
        raise ValueError(f"an image on cuda:{ordinal} needs Decoder('cuda:{ordinal}')")
    if isinstance(array, CudaArray):
        if array.dtype != dtype:
            raise TypeError(f"an image holds {array.dtype}; expected {dtype}")
        return _OnDevice(array, array._address, array.shape)
    array = array.contiguous() if hasattr(array, "contiguous") else array
    interface = array.__cuda_array_interface__
    if interface["typestr"] != np.dtype(dtype).str:
        raise TypeError(f"an image holds {array.dtype}; expected {dtype}")
    shape, strides = tuple(interface["shape"]), interface.get("strides")
    if strides and not _is_packed(shape, strides, np.dtype(dtype).itemsize):
        raise ValueError("an array in CUDA memory must be contiguous")
    return _OnDevice(array, interface["data"][0], shape)


def _download(source: _OnDevice, pool: Any) -> NDArray[np.uint8]:
    array = np.empty(source.shape, np.uint8)
    with pool.context.current():
        pool.context.copy(array.ctypes.data, [[0], [source.address], [array.size]])
    return array


def bring(
    addresses: Any, sizes: Any, pool: Pool, is_stack: bool = False, gaps: bool = True
) -> tuple[Any, Any, int]:
    """Copy arrays into one block, and on to the host if OpenCL cannot read that.

    With `gaps`, each is aligned.
    Return what holds them, where each starts, and the cl_mem for such an offset or else 0.
    """
    rooms = sizes + -sizes % ALIGNMENT if gaps and not is_stack else sizes
    offsets, total = np.cumsum(rooms) - rooms, int(rooms.sum())
    copies = [[0], addresses[:1], [total]] if is_stack else [offsets, addresses, sizes]
    lease = pool.take(total, copies)
    if lease.block.buffer:
        return lease, offsets, lease.block.buffer
    staging = _download(_OnDevice(lease, lease.block.address, (total,)), pool)
    return staging, offsets + staging.ctypes.data, 0


def own_copy(image: Any) -> Any:
    """Copy an array or a tensor, which a generator of frames may fill again for the next."""
    if hasattr(image, "clone"):
        return image.clone()
    return image.copy() if hasattr(image, "shape") and hasattr(image, "copy") else image


def _take(
    image: Any, name: str | None, index: int, pool: Pool | None, settings: Encoding
) -> tuple[NDArray[np.uint8] | _OnDevice, _Layout, bytes]:
    """Return an image's samples as the library takes them, and its profile or b""."""
    profile = b""
    if isinstance(getattr(image, "mode", None), str):
        from ._pillow import as_shown  # Nothing else needs Pillow.

        image, name, profile = as_shown(image, name, index, settings)
    if not isinstance(image, np.ndarray) and cuda_ordinal(image) is not None:
        image = on_device(image, pool)
    if not isinstance(image, _OnDevice):
        image = np.asarray(image)
        if image.dtype != np.uint8:
            raise TypeError(f"image {index} holds {image.dtype}; expected an array of uint8")
    if not (layout := _layout(image.shape, name)):
        raise ValueError(
            f"image {index} has the shape {image.shape}, which is not that of "
            f"{name or 'an image'}: expected (height, width), (height, width, channels) or "
            "(3, height, width)"
        )
    if isinstance(image, np.ndarray):
        in_place = _layout_in_place(image.shape, image.strides, name)
        if in_place and in_place.format != layout.format:
            image, layout = image.transpose(1, 2, 0), in_place
        image = np.ascontiguousarray(image)
    is_png = settings.get("type") == "png"
    if is_png and layout.has_alpha and FORMATS[layout.format] == "gray":
        if profile:
            raise ValueError(f"image {index} is gray with alpha and a profile; convert it first")
        gray = _download(image, pool) if isinstance(image, _OnDevice) else image
        return _take(gray[..., [0, 0, 0, 1]], None, index, pool, settings)
    if layout.has_alpha and not is_png:  # The library has no step that lays an image on white.
        image = _on_white(_download(image, pool) if isinstance(image, _OnDevice) else image)
        layout = layout._replace(size=image.size)
    return image, layout, profile


def attach_profiles(pixels: Any, profiles: list[bytes]) -> None:
    """Point each odct_pixels at its profile, which the caller keeps."""
    if any(profiles):
        pixels["icc"], pixels["icc_size"] = _core.addresses(profiles), list(map(len, profiles))


def _list_stack(stack: _OnDevice, name: str | None) -> tuple[list[int], list[Any]]:
    """Return the address of each image, and its layout or None."""
    count, shape = stack.shape[0], stack.shape[1:]
    addresses = stack.address + math.prod(shape) * np.arange(count)
    return addresses.tolist(), [_layout(shape, name)] * count


def _list_tensors(images: Any, name: str | None, pool: Pool | None) -> tuple[list[int], list[Any]]:
    """Likewise for a list of PyTorch's CUDA tensors, and return none for anything else.

    Asking each through the common protocols would take several times as long as encoding it.
    """
    if not (isinstance(images, list | tuple) and images and hasattr(images[0], "data_ptr")):
        return [], []
    first = images[0]
    if len(set(map(type, images))) > 1 or not pool or cuda_ordinal(first) != pool.context.ordinal:
        return [], []
    if first.__cuda_array_interface__["typestr"] != "|u1":
        return [], []
    if {(each.get_device(), each.dtype) for each in images} != {(first.get_device(), first.dtype)}:
        return [], []
    layouts = [_layout_in_place(each.shape, each.stride(), name) for each in images]
    return [each.data_ptr() for each in images], layouts


def describe(
    images: Iterable[Any], name: str | None, pool: Pool | None, settings: Encoding
) -> tuple[Any, object]:
    """Return an array of odct_pixels for a list or a stack, and what keeps their memory."""
    if name is not None:
        choose("format", name, _FORMATS)
    shape = tuple(getattr(images, "shape", ()))
    if len(shape) == 3 and shape[2] in (3, 4) and name != "gray":
        raise TypeError("expected several images; for one, use octodct.encode()")
    stack = None if cuda_ordinal(images) is None else on_device(images, pool)
    kept: Any = stack or images
    addresses, layouts = _list_stack(stack, name) if stack else _list_tensors(images, name, pool)
    profiles: list[bytes] = []
    is_on_device = np.ones(len(layouts), bool)
    # Any other images are taken one by one.
    if not layouts or any(not layout or layout.has_alpha for layout in set(layouts)):
        if stack:
            images = [_OnDevice(stack.array, address, stack.shape[1:]) for address in addresses]
        elif not is_settled(images):
            images = map(own_copy, images)
        taken = [_take(image, name, index, pool, settings) for index, image in enumerate(images)]
        kept, layouts = [each[0] for each in taken], [each[1] for each in taken]
        profiles = [each[2] for each in taken]
        is_on_device = np.array([isinstance(array, _OnDevice) for array in kept], bool)
        addresses = [array.address for array in compress(kept, is_on_device)]

    pixels = np.zeros(len(layouts), PIXELS)
    pixels["struct_size"] = PIXELS.itemsize
    columns = np.fromiter(chain.from_iterable(layouts), np.int64).reshape(-1, len(_Layout._fields))
    pixels["format"], pixels["width"], pixels["height"], pixels["size"], _ = columns.T
    attach_profiles(pixels, profiles)
    if not is_on_device.all():
        pixels["data"][~is_on_device] = _core.addresses(list(compress(kept, ~is_on_device)))
    if pool and addresses:
        block, starts, buffer = bring(addresses, columns[is_on_device, 3], pool, stack is not None)
        pixels["buffer"][is_on_device] = buffer
        pixels["offset" if buffer else "data"][is_on_device] = starts
        kept = kept, block
    return pixels, (kept, profiles)


def _from_ink(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """The library takes CMYK with 255 for no ink, both to convert it and to encode it."""
    end = (*steps, SRGB()).index(SRGB())
    return *on_ink(steps[:end]), Invert(), *steps[end:]


def pack_steps(pixels: Any, each: list[Options]) -> list[Packed]:
    """Pack one dictionary for all images, or one for each."""
    for name in {name for options in each for name in options} - {"steps"}:
        raise TypeError(f"{name!r} is no option for pixels; they take only steps")
    is_cmyk = pixels["format"] == FORMATS.index("cmyk")
    lists = [checked_steps(options["steps"]) for options in each]
    if is_cmyk.any():
        pairs = zip(cycle(lists), is_cmyk)
        lists = [_from_ink(steps) if inverts else steps for steps, inverts in pairs]
    return [pack(format="auto", steps=steps) for steps in lists]
