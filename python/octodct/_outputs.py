"""Lays out a batch in NumPy arrays or in CUDA memory, and hands out the finished images."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._pool import Lease, Pool
from ._tables import NUMPY_TYPES, item_size

if TYPE_CHECKING:
    from ._core import Shape

_DLPACK_CUDA = 2
_DLPACK_TYPES = {
    "uint8": (1, 8),
    "uint16": (1, 16),
    "float32": (2, 32),
    "float16": (2, 16),
    "bfloat16": (4, 16),
}
ALIGNMENT = 256  # What CUDA's own allocations have, and DLPack asks for.


class CudaArray:
    """Contiguous pixels in CUDA memory, for torch.from_dlpack() and its like.

    The pixels are complete, so any stream may read them at once. They stay valid while this object
    or a tensor made from it is referenced.
    """

    __slots__ = ("_address", "_dtype", "_lease", "_shape")

    def __init__(self, lease: Lease, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self._dtype = dtype
        self._lease = lease
        self._address = address
        self._shape = shape

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> str:
        return self._dtype

    def __repr__(self) -> str:
        return f"<CudaArray {self._shape} on cuda:{self.__dlpack_device__()[1]}>"

    def __reduce__(self) -> str:
        raise TypeError("a CudaArray cannot be pickled or copied; make a tensor of it first")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self._lease.pool.context.ordinal

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or (dl_device is not None and tuple(dl_device) != self.__dlpack_device__()):
            raise BufferError("a CudaArray is only shared in place; copy the tensor made from it")
        lease = self._lease
        versioned = max_version is not None and max_version[0] >= 1
        ordinal = lease.pool.context.ordinal
        kind = _DLPACK_TYPES[self._dtype]
        return _core.dlpack(lease, self._address, ordinal, self._shape, kind, versioned)


def stacked_shape(
    shapes: list[Shape], indices: Sequence[int], blank: tuple[int, ...]
) -> tuple[int, ...]:
    """Return the shape of one array for all the images. `blank` serves if none has a shape."""
    common = next((shape for shape in shapes if shape is not None), blank)
    if isinstance(common, list):
        raise ValueError("YCbCr planes cannot be stacked")
    for index, shape in zip(indices, shapes, strict=True):
        if shape is not None and shape != common:
            raise ValueError(
                f"cannot stack image {index} of shape {shape} on images of shape "
                f"{common}; give them one size with resize, center or crop"
            )
    return (len(shapes), *common)


def _planes(shapes: list[tuple[int, ...]]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Pair each plane's offset within its image with its shape."""
    return zip(accumulate(map(math.prod, shapes), initial=0), shapes, strict=False)


class HostOutput:
    """Ordinary NumPy arrays, so that keeping one image keeps no other, and fork() is harmless.

    `refused` lists the images for which there is no memory. Their places are too small.
    """

    buffer = 0

    def __init__(
        self, shapes: list[Shape], sizes: list[int], stack: tuple[int, ...] | None, dtype: str
    ) -> None:
        self._shapes = shapes
        self._type = NUMPY_TYPES[dtype]
        self._stacked = None if stack is None else np.empty(stack, self._type)
        self.refused: list[int] = []
        self.places: list[Any]
        if self._stacked is not None:
            self.places = list(self._stacked)
        else:
            self.places = [
                self._allocate(at, shape if isinstance(shape, tuple) else sizes[at])
                for at, shape in enumerate(shapes)
            ]

    def _allocate(self, at: int, shape: tuple[int, ...] | int) -> Any:
        try:
            return np.empty(shape, self._type)
        except MemoryError:
            self.refused.append(at)
            return np.empty(0, self._type)

    def finish(self, failed: Collection[int]) -> Any:
        if self._stacked is not None:
            self._stacked[list(failed)] = 0
            return self._stacked
        images = self.places.copy()
        for index, shape in enumerate(self._shapes):
            if index in failed:
                images[index] = None
            elif isinstance(shape, list):
                images[index] = self.image(index)
        return images

    def image(self, index: int) -> Any:
        shape, place = self._shapes[index], self.places[index]
        if not isinstance(shape, list):
            return place
        return tuple(np.ndarray(plane, np.uint8, place, offset) for offset, plane in _planes(shape))


class CudaOutput:
    """One block for the whole batch, which OpenCL writes directly if it can."""

    def __init__(
        self,
        pool: Pool,
        shapes: list[Shape],
        sizes: list[int],
        stack: tuple[int, ...] | None,
        dtype: str,
    ) -> None:
        self._shapes = shapes
        self._stack = stack
        self._dtype = dtype
        self.refused: list[int] = []
        if stack is None:
            steps = [size + -size % ALIGNMENT for size in sizes]
        else:
            steps = [math.prod(stack[1:]) * item_size(dtype)] * len(sizes)
        self._lease = self._take(pool, steps)
        self._offsets = list(accumulate(steps, initial=0))
        self.buffer = self._lease.block.buffer
        self.places: list[Any] = self._offsets
        if not self.buffer:
            self._staging = np.empty(self._offsets[-1], np.uint8)
            self.places = np.split(self._staging, self._offsets[1:])
        elif self.refused:
            beyond = self._lease.block.size
            self.places = [
                beyond if at in self.refused else to for at, to in enumerate(self.places)
            ]

    def _take(self, pool: Pool, steps: list[int]) -> Lease:
        """Give up the largest images until the others fit."""
        while True:
            try:
                return pool.take(sum(steps))
            except MemoryError:
                if self._stack is not None or not any(steps):
                    raise
            self.refused.append(steps.index(max(steps)))
            steps[self.refused[-1]] = 0

    def finish(self, failed: Collection[int]) -> Any:
        lease, offsets = self._lease, self._offsets
        context, base = lease.pool.context, lease.block.address
        lease.block.hand_over()
        if not self.buffer and offsets[-1]:
            with context.current():
                context.upload(base, self._staging.ctypes.data, offsets[-1])

        if self._stack is not None:
            for index in failed if offsets[-1] else ():
                with context.current():
                    context.clear(base + offsets[index], offsets[1])
            return CudaArray(lease, base, self._stack, self._dtype)

        images: list[Any] = []
        for index, shape in enumerate(self._shapes):
            address = base + offsets[index]
            if shape is None or index in failed:
                images.append(None)
            elif isinstance(shape, tuple):
                images.append(CudaArray(lease, address, shape, self._dtype))
            else:
                images.append(
                    tuple(
                        CudaArray(lease, address + at, plane, "uint8")
                        for at, plane in _planes(shape)
                    )
                )
        return images
