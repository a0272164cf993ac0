"""Lays out a batch in NumPy arrays or in CUDA memory, and hands out the finished images."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._pool import Lease, Pool
from ._tables import NUMPY_TYPES, item_size

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._core import Shape

_DLPACK_CUDA = 2
_DLPACK_TYPES = {
    "uint8": (1, 8),
    "uint16": (1, 16),
    "int16": (0, 16),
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


class Output:
    """Memory for arrays of these shapes and sizes in bytes.

    `places` has the start and the room of each result, as submit() in the extension takes them.
    `refused` lists the arrays for which there is no memory. They have no room.
    """

    buffer = 0
    places: NDArray[np.int64]

    def __init__(self, shapes: list[Shape], sizes: list[int], dtype: str) -> None:
        self._shapes, self._rooms, self._dtype = shapes, list(sizes), dtype
        self.refused: list[int] = []
        self.places = np.array([self._allocate(), self._rooms], np.int64)[:, None]

    def _allocate(self) -> list[int]:
        """Return the start of each array."""
        raise NotImplementedError

    def _array(self, at: int, offset: int, shape: tuple[int, ...]) -> Any:
        raise NotImplementedError

    def _refuse(self, at: int) -> None:
        self.refused.append(at)
        self._rooms[at] = 0

    def _complete(self, blanks: list[list[int]]) -> None:
        """Make the results ready for their consumer, with zeros at each (start, size)."""
        for start, size in blanks:
            ctypes.memset(start, 0, size)

    def split(self, at: int, shapes: Sequence[tuple[int, ...]]) -> tuple[Any, ...]:
        """Return the arrays of these shapes that follow one another in a result."""
        sizes = (math.prod(shape) * item_size(self._dtype) for shape in shapes)
        places = zip(accumulate(sizes, initial=0), shapes, strict=False)
        return tuple(self._array(at, offset, shape) for offset, shape in places)

    def image(self, at: int) -> Any:
        """Return an array, a tuple of planes, or None if it has no shape."""
        shape = self._shapes[at]
        if isinstance(shape, list):
            return self.split(at, shape)
        return None if shape is None else self._array(at, 0, shape)

    def finish(self, blank: Collection[int] = ()) -> list[Any]:
        """Return the arrays, once the library is through. The results `blank` become zeros."""
        self._complete(self.places[:, 0, list(blank)].T.tolist() if blank else [])
        return list(map(self.image, range(len(self._shapes))))


class HostOutput(Output):
    """Ordinary NumPy arrays, so that keeping one image keeps no other, and fork() is harmless."""

    def _allocate(self) -> list[int]:
        self._arrays, kind = [], NUMPY_TYPES[self._dtype]
        for at, shape in enumerate(self._shapes):
            try:
                extent = shape if isinstance(shape, tuple) else self._rooms[at]
                self._arrays.append(np.empty(extent, kind))
            except MemoryError:
                self._refuse(at)
                self._arrays.append(np.empty(0, kind))
        return _core.addresses(self._arrays)

    def _array(self, at: int, offset: int, shape: tuple[int, ...]) -> Any:
        return np.ndarray(shape, self._arrays[at].dtype, self._arrays[at], offset)

    def image(self, at: int) -> Any:
        is_planes = isinstance(self._shapes[at], list) and at not in self.refused
        return super().image(at) if is_planes else self._arrays[at]


class CudaOutput(Output):
    """One block for the whole batch, which OpenCL writes directly if it can."""

    def __init__(self, pool: Pool, shapes: list[Shape], sizes: list[int], dtype: str) -> None:
        self._pool = pool
        super().__init__(shapes, sizes, dtype)

    def _allocate(self) -> list[int]:
        """Give up the largest arrays until the others fit."""
        while True:
            padded = (room + -room % ALIGNMENT for room in self._rooms)
            *self._offsets, size = accumulate(padded, initial=0)
            try:
                self._lease = self._pool.take(size)
                break
            except MemoryError:
                if not size:
                    raise
                self._refuse(self._rooms.index(max(self._rooms)))
        self.buffer = self._lease.block.buffer
        if self.buffer:
            return self._offsets
        self._staging = np.empty(size, np.uint8)
        return [self._staging.ctypes.data + offset for offset in self._offsets]

    def _array(self, at: int, offset: int, shape: tuple[int, ...]) -> Any:
        address = self._lease.block.address + self._offsets[at] + offset
        return CudaArray(self._lease, address, shape, self._dtype)

    def _complete(self, blanks: list[list[int]]) -> None:
        context, block = self._pool.context, self._lease.block
        block.hand_over()
        if self.buffer:
            for start, size in blanks:
                with context.current():
                    context.clear(block.address + start, size)
        elif self._staging.size:
            super()._complete(blanks)
            with context.current():
                context.upload(block.address, self._staging.ctypes.data, self._staging.size)


def make_output(pool: Pool | None, shapes: list[Shape], sizes: list[int], dtype: str) -> Output:
    return CudaOutput(pool, shapes, sizes, dtype) if pool else HostOutput(shapes, sizes, dtype)


def make_stacks(pool: Pool | None, stacks: list[tuple[int, ...]], dtype: str) -> Output:
    """Return an array for each view, whose `places` are those of the images in them."""
    sizes = [math.prod(stack) * item_size(dtype) for stack in stacks]
    output = make_output(pool, list(stacks), sizes, dtype)
    if output.refused:
        raise MemoryError(f"there is no memory for a batch of {sum(sizes)} bytes")
    count = stacks[0][0]
    starts, rooms = output.places[:, 0, :, None]
    output.places = np.empty((2, len(stacks), count), np.int64)
    output.places[1] = rooms = rooms // max(count, 1)
    output.places[0] = starts + rooms * np.arange(count)
    return output
