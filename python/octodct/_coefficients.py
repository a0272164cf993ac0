"""An image as its quantised DCT coefficients, and how they pass to and from the library."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _structs
from ._checks import check_count, choose
from ._options import COLORSPACES
from ._outputs import Output
from ._pixels import bring, cuda_ordinal, on_device, own_copy
from ._pool import Pool
from ._sources import is_settled

_MAX_COMPONENTS = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class Coefficients:
    """The quantised DCT coefficients of an image, with all else that a file needs.

    blocks: For each component, an int16 array of shape (block rows, block columns, 8, 8), whose
        last two axes are the vertical and the horizontal frequency. They are NumPy arrays, or lie
        in CUDA memory. A component has ceil(width * h / (8 * largest h)) columns, and rows alike.
    quantizers: Each component's factors, as a NumPy array of shape (components, 8, 8).
    width, height: In pixels.
    sampling: Each component's factors (h, v), such as ((2, 2), (1, 1), (1, 1)) for 4:2:0.
    colorspace: "gray", "ycbcr", "rgb", "cmyk", "ycck", or "unknown" for two components.
    orientation: The EXIF orientation that shows the image upright.
    """

    blocks: Sequence[Any]
    quantizers: Any
    width: int
    height: int
    sampling: Sequence[tuple[int, int]]
    colorspace: str
    orientation: int = 1


def _blank(count: int) -> Any:
    described = np.zeros(count, _structs.COEFFICIENTS)
    described["struct_size"] = described.itemsize
    return described


class CoefficientOutput(Output):
    """Wraps flat arrays of int16, and has the library describe what it puts into each."""

    def __init__(self, memory: Output) -> None:
        self._memory, self.buffer, self.refused = memory, memory.buffer, memory.refused
        self._described = described = _blank(memory.places.shape[-1])
        addresses = described.ctypes.data + described.itemsize * np.arange(len(described))
        self.places = np.concatenate([memory.places, addresses[None, None]])

    def image(self, at: int) -> Coefficients | None:
        own = self._described[at]
        count = int(own["components"])
        if not count:
            return None
        grids = zip(own["blocks_high"].tolist(), own["blocks_wide"].tolist(), strict=True)
        factors = zip(own["h_sampling"].tolist(), own["v_sampling"].tolist(), strict=True)
        return Coefficients(
            blocks=self._memory.split(at, [(*grid, 8, 8) for grid in grids][:count]),
            quantizers=own["quantizers"][:count].reshape(-1, 8, 8).copy(),
            width=int(own["width"]),
            height=int(own["height"]),
            sampling=tuple(factors)[:count],
            colorspace=COLORSPACES[own["colorspace"]],
            orientation=int(own["orientation"]),
        )

    def finish(self, blank: Collection[int] = ()) -> list[Any]:
        self._memory.finish()
        return list(map(self.image, range(len(self._described))))


def _describe_frame(image: Coefficients, row: Any) -> list[tuple[int, ...]]:
    """Fill in all but the place of the blocks, and return the shapes that they must have."""
    if not isinstance(image, Coefficients):
        raise TypeError(f"an image is of type {type(image).__name__}; expected Coefficients")
    row["components"] = count = len(image.blocks)
    sampling, quantizers = np.asarray(image.sampling), np.asarray(image.quantizers)
    if not 1 <= count <= _MAX_COMPONENTS:
        raise ValueError(f"blocks has {count} components; expected 1 to {_MAX_COMPONENTS}")
    for name, values, shape, most in (
        ("sampling", sampling, (count, 2), 4),
        ("quantizers", quantizers, (count, 8, 8), 0xFFFF),
    ):
        is_whole = values.shape == shape and values.dtype.kind in "iu"
        if not is_whole or values.min() < (name == "sampling") or values.max() > most:
            raise ValueError(f"{name} must be whole numbers up to {most}, of the shape {shape}")
    row["width"] = width = check_count("width", image.width, 1, 16)
    row["height"] = height = check_count("height", image.height, 1, 16)
    row["colorspace"] = choose("colorspace", image.colorspace, COLORSPACES)
    row["orientation"] = check_count("orientation", image.orientation, 1)
    row["h_sampling"][:count], row["v_sampling"][:count] = sampling.T
    row["quantizers"][:count] = quantizers.reshape(count, 64)
    grids = -(
        -sampling.astype(np.int64) * (width, height) // (8 * sampling.max(axis=0).astype(int))
    )
    return [(rows, columns, 8, 8) for columns, rows in grids.tolist()]


def _take_blocks(
    image: Coefficients, shapes: list[tuple[int, ...]], pool: Pool | None, is_reused: bool
) -> Any:
    """Return one NumPy array with all of them, or a list of those in CUDA memory.

    With `is_reused`, a generator may fill the same tensors again for its next image.
    """
    is_on_device = [cuda_ordinal(array) is not None for array in image.blocks]
    if any(is_on_device) != all(is_on_device):
        raise ValueError("the blocks of an image must be all in host memory or all in CUDA memory")
    arrays: list[Any] = [
        on_device(own_copy(array) if is_reused else array, pool, "int16")
        if is_on_device[0]
        else np.asarray(array)
        for array in image.blocks
    ]
    if [array.shape for array in arrays] != shapes:
        raise ValueError(
            f"blocks has the shapes {[array.shape for array in arrays]}, but the size and the "
            f"sampling call for {shapes}"
        )
    if is_on_device[0]:
        return arrays
    for array in arrays:
        if array.dtype != np.int16:
            raise TypeError(f"blocks holds {array.dtype}; expected arrays of int16")
    return np.concatenate([array.ravel() for array in arrays])


def describe_coefficients(images: Iterable[Coefficients], pool: Pool | None) -> tuple[Any, object]:
    """Return an array of odct_coefficients, and what keeps their memory."""
    rows, kept = [], []
    brought: dict[int, int] = {}  # From an image to the place of its first array in `arrays`.
    arrays: list[Any] = []
    for at, image in enumerate(images):
        rows.append(row := _blank(1)[0])
        shapes = _describe_frame(image, row)
        row["size"] = 2 * sum(map(math.prod, shapes))
        kept.append(blocks := _take_blocks(image, shapes, pool, not is_settled(images)))
        if isinstance(blocks, list):
            brought[at] = len(arrays)
            arrays += blocks
        else:
            row["data"] = blocks.ctypes.data
    described = np.array(rows, _structs.COEFFICIENTS)
    if pool and arrays:
        sizes = np.array([2 * math.prod(array.shape) for array in arrays])
        memory, starts, buffer = bring([array.address for array in arrays], sizes, pool, gaps=False)
        described["buffer"][list(brought)] = buffer
        described["offset" if buffer else "data"][list(brought)] = starts[list(brought.values())]
        kept.append(memory)
    return described, kept
