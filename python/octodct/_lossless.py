"""The options of a lossless transform, and their packed form for the library."""

from __future__ import annotations

from typing import Any, Literal, TypedDict

from ._packing import Packed, pack
from .steps import BOTTOM_UP, MIRROR, TRANSPOSE, TRANSVERSE, TURN_90, TURN_180, TURN_270, Crop, Step

# In odct_format.
_COEFFICIENTS, _GRAY_COEFFICIENTS = 15, 16

_ROTATIONS: dict[Any, Step] = {90: TURN_90, 180: TURN_180, 270: TURN_270}
_FLIPS: dict[Any, Step] = {"horizontal": MIRROR, "vertical": BOTTOM_UP}


class TransformOptions(TypedDict, total=False):
    """What to do to a file's coefficients, as jpegtran does it. It applies as orient, turn, crop.

    orient: Turn the image upright, as its EXIF orientation says.
    rotate, flip, transpose, transverse: At most one further turn. Angles are clockwise.
    trim: Cut off the partial MCUs that a turn cannot move. Without it, such a file is an error.
    crop: (x, y, width, height) of the turned image. The corner moves left and up to that of an
        MCU, and the size grows by as much.
    gray: Keep only the luma.
    strict: Refuse a damaged file instead of warning about it.
    """

    orient: bool
    rotate: Literal[90, 180, 270] | None
    flip: Literal["horizontal", "vertical"] | None
    transpose: bool
    transverse: bool
    trim: bool
    crop: tuple[int, int, int, int] | None
    gray: bool
    strict: bool


def _turns(given: dict[str, Any]) -> list[Step]:
    turns: list[Step] = [TRANSPOSE] * bool(given.get("transpose"))
    turns += [TRANSVERSE] * bool(given.get("transverse"))
    for name, choices in (("rotate", _ROTATIONS), ("flip", _FLIPS)):
        if (value := given.get(name)) and value not in choices:
            raise ValueError(f"{name} is {value!r}; allowed are {', '.join(map(str, choices))}")
        turns += [choices[value]] if value else []
    if len(turns) > 1:
        raise ValueError("only one of rotate, flip, transpose and transverse can be given")
    return turns


def pack_transform(**given: Any) -> Packed:
    """Take TransformOptions."""
    for name in given.keys() - TransformOptions.__annotations__.keys():
        raise TypeError(
            f"{name!r} is no option; there are {', '.join(TransformOptions.__annotations__)}"
        )
    steps = _turns(given)
    if given.get("crop") is not None:
        steps.append(Crop(*pack(crop=given["crop"]).crop))
    packed = pack(steps=steps, orient=given.get("orient"), strict=given.get("strict"))
    packed.format = _GRAY_COEFFICIENTS if given.get("gray") else _COEFFICIENTS
    packed.trim = bool(given.get("trim"))
    return packed
