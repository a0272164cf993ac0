"""The options of a batch's images as one array, and what they make of those images."""

from __future__ import annotations

import contextlib
import copy
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._options import FORMATS, PLANE_FORMATS, channels_of
from ._packing import Packed, pack
from ._structs import INFO, OPTIONS
from .steps import SRGB, Step

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._core import Shape


class Rows:
    """An odct_options for each of `count` images, from one Packed for all or one for each.

    The images at the positions `upright` are oriented, unless their options say otherwise.
    """

    def __init__(self, packed: Sequence[Packed], count: int, upright: Iterable[int] = ()) -> None:
        self.packed = packed or [pack()]
        self.dtype = dtype_of(self.packed)
        joined = bytearray().join(packed)
        self.array: Any = np.frombuffer(joined * count if len(packed) == 1 else joined, OPTIONS)
        for at in upright:
            self.array["orient"][at] |= self._own(at).may_orient
        self._is_alike = len({(each.size, each.format) for each in self.packed}) == 1

    @classmethod
    def of_columns(
        cls,
        options: Mapping[str, Any],
        count: int,
        upright: Iterable[int],
        is_encoded: bool = False,
    ) -> Rows:
        """Take one dictionary for all images, whose `crop` and `mirror` may have a row for each."""
        boxes = np.asarray(options.get("crop", 0))
        shared = {**options, "mirror": False}
        if boxes.ndim == 2:
            is_whole = boxes.shape == (count, 4) and boxes.dtype.kind in "iu"
            if not (is_whole and ((boxes >= (0, 0, 1, 1)) & (boxes < 1 << 31)).all()):
                raise ValueError(f"crop must have {count} rows of whole (x, y, width, height)")
            shared["crop"] = boxes[0].tolist()
        rows = cls([packed := pack(is_encoded, **shared)], count, upright)
        rows.array["mirror"] = np.asarray(options.get("mirror", False), bool)
        if boxes.ndim == 2:
            rows.array["crop"] = boxes
            rows._is_alike = bool(packed.resize or packed.window[2])
        return rows

    @classmethod
    def of_each(cls, each: list[Any], upright: Iterable[int], is_encoded: bool = False) -> Rows:
        """Take a dictionary for each image. If only `crop` and `mirror` differ, one is packed."""
        # Values that cannot be compared, and wrong ones, are left to the packing of each.
        with contextlib.suppress(ValueError):
            rests = [own | {"crop": None, "mirror": False} for own in each]
            if len(each) > 1 and rests.count(rests[0]) == len(each):
                crops = [own.get("crop") for own in each]
                mirrors = [bool(own.get("mirror")) for own in each]
                has_crops = crops.count(None) < len(each)
                columns = {"crop": crops if has_crops else None, "mirror": mirrors}
                return cls.of_columns(rests[0] | columns, len(each), upright, is_encoded)
        distinct = {id(own): own for own in each}
        packed = {key: pack(is_encoded, **own) for key, own in distinct.items()}
        return cls([packed[id(own)] for own in each], len(each), upright)

    def _own(self, at: int) -> Packed:
        return self.packed[at % len(self.packed)]

    def steps(self, at: int) -> list[Step]:
        """Return the option `steps` of one image."""
        return list(self._own(at).given_steps)

    def converts_to_srgb(self, at: int) -> bool:
        return bool(self.array["srgb"][at]) or SRGB() in self.steps(at)

    def pick(self, positions: Sequence[int]) -> Rows:
        """Return a copy with the rows of these images."""
        picked = copy.copy(self)
        picked.array, picked.packed = self.array[positions], list(map(self._own, positions))
        return picked

    def blank_shape(self, max_pixels: int) -> tuple[int, ...]:
        return blank_shape(self.packed[0], max_pixels)

    def fixed_shape(self, max_pixels: int) -> tuple[int, ...] | None:
        """Return the shape of every good image, if the options tell it without their headers."""
        shape = self.blank_shape(max_pixels)
        follows_file = FORMATS[self.packed[0].format] in ("auto", *PLANE_FORMATS)
        return shape if all(shape) and self._is_alike and not follows_file else None

    def needs_precisions(self) -> bool:
        return any(each.only_widens or each.inverts_deep for each in self.packed)

    def fit_tables(self, precisions: NDArray[np.uint32]) -> None:
        """Fit the tables for 16 bits to the precision of each file."""
        for at, precision in enumerate(precisions.tolist() if self.needs_precisions() else ()):
            own, row = self._own(at), self.array[at]
            if own.only_widens and precision > 8:
                row["lookup"] = row["lookup_bits"] = row["lookup_length"] = 0
            elif own.inverts_deep:  # It has to start at the entry for the file's highest level.
                skipped = own.lookup_length - (1 << precision)
                row["lookup"] = own.lookup + skipped * own.lookup_bits // 8


def dtype_of(several: Iterable[Packed | Rows]) -> str:
    """Return the one type that the samples of a batch have."""
    dtype, *others = {each.dtype for each in several}
    if others:
        raise ValueError("the images of a batch must have one dtype")
    return dtype


def blank_shape(packed: Packed, max_pixels: int = sys.maxsize) -> tuple[int, ...]:
    """Return the shape of the zeros that stand for a bad image under these options.

    It has no pixels unless the options fix the size, and that within the limit.
    """
    width, height = packed.size if packed.size[0] * packed.size[1] <= max_pixels else (0, 0)
    format = FORMATS[packed.format]
    if format == "rgb-planar":
        return 3, height, width
    return (height, width) if format == "gray" else (height, width, channels_of(format))


def imagine(sizes: Any) -> Any:
    """Return the odct_info of a usual photo for each (width, height)."""
    infos = np.zeros(len(sizes), INFO)
    infos["struct_size"] = INFO.itemsize
    infos["width"], infos["height"] = np.reshape(sizes, (-1, 2)).T
    return infos


def sides_of(records: Any) -> NDArray[np.int64]:
    """Return the (width, height) of each odct_info or odct_shape."""
    return np.array([records["width"], records["height"]], np.int64).T


def measure(options: Any, infos: Any, max_pixels: int = sys.maxsize) -> list[Shape]:
    """Set the shape and geometry of each odct_info by its options, and return the Shapes."""
    return _core.measure(options, infos, len(infos), max_pixels)


def measure_up_to(stage: str, options: Any, sizes: Any, max_pixels: int = sys.maxsize) -> Any:
    """Return the odct_info of upright images of these sizes just before "window" or "mirror"."""
    early, infos = options.copy(), imagine(sizes)
    dropped = ["format", "lookup", "lookup_bits", "lookup_length", "mirror", "bottom_up"]
    dropped += ["fill", "step_count", *(["window", "anchor", "pad"] if stage == "window" else [])]
    early[dropped] = 0
    measure(early, infos, max_pixels)
    return infos
