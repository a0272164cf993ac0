"""What can be done to an image, as immutable values for `steps=[...]`, in any order.

Each kind is one class here. It names its number in odct_step_kind and the layout of its values in
odct_step, in the letters of the module `struct`. Its fields are those values, unless it has a
`_values()` of its own.
"""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar, Literal, dataclass_transform

from ._checks import choose, pillow_code

Filter = Literal["bicubic", "box", "bilinear", "lanczos"]

# In the order of the library's enumerations.
_FILTERS = ("bicubic", "box", "bilinear", "lanczos")
_RESIZES_LIKE = ("pillow", "torch")
_CENTERS_LIKE = ("torchvision", "transformers")

# odct_step: the kind, and room for its values.
_STEP = struct.Struct("i4x56s")


@dataclass_transform(frozen_default=True, field_specifiers=())
class Step:
    """One thing to do to an image. bytes() of it is the library's odct_step."""

    kind: ClassVar[int]
    layout: ClassVar[str]

    def __init_subclass__(cls, kind: int | None = None, layout: str = "") -> None:
        if kind is not None:
            cls.kind, cls.layout = kind, layout
        dataclass(frozen=True)(cls)

    def __post_init__(self) -> None:
        bytes(self)  # A wrong value is refused where the step is made.

    def __bytes__(self) -> bytes:
        try:
            return _STEP.pack(self.kind, struct.pack(self.layout, *self._values()))
        except struct.error as error:
            raise ValueError(f"cannot take {self}: {error}") from None

    def _values(self) -> Iterable[Any]:
        return [getattr(self, field.name) for field in fields(self)]  # type: ignore[arg-type]


def _padding(fill: int | Sequence[int] | None) -> list[int]:
    """Return whether to pad, and the samples of four channels."""
    levels = list(fill) if isinstance(fill, Iterable) else [fill or 0] * 4
    return [fill is not None, *levels, *[0] * (4 - len(levels))]


class Crop(Step, kind=1, layout="2i2I2i4I"):
    """Keep a rectangle. With `fill`, one level or one for each channel, it may overhang."""

    x: int
    y: int
    width: int
    height: int
    fill: int | Sequence[int] | None = None

    def _values(self) -> Iterable[Any]:
        return self.x, self.y, self.width, self.height, 0, *_padding(self.fill)


class Center(Step, kind=Crop.kind, layout=Crop.layout):
    """Keep the centre, as torchvision's CenterCrop does, or rounding as "transformers" does."""

    width: int
    height: int
    fill: int | Sequence[int] | None = None
    like: Literal["torchvision", "transformers"] = "torchvision"

    def _values(self) -> Iterable[Any]:
        anchor = 1 + choose("like", self.like, _CENTERS_LIKE)
        return 0, 0, self.width, self.height, anchor, *_padding(self.fill)


class _Resampling(Step, kind=2, layout="8I"):
    """The fields are the options `filter`, `resize_like` and `pillow`."""

    _: KW_ONLY
    filter: Filter = "bicubic"
    like: Literal["pillow", "torch"] = "pillow"
    pillow: str | None = None

    def _method(self) -> tuple[int, int, int]:
        filter = choose("filter", self.filter, _FILTERS)
        return filter, choose("like", self.like, _RESIZES_LIKE), pillow_code(self.pillow)


class Resize(_Resampling):
    """As Pillow's Image.resize."""

    _mode: ClassVar[int] = 1  # Of odct_resize.
    width: int
    height: int

    def _values(self) -> Iterable[Any]:
        return self._mode, self.width, self.height, 0, 0, *self._method()


class Fit(Resize):
    """Shrink into this size, as ImageOps.contain."""

    _mode: ClassVar[int] = 2


class Thumbnail(Resize):
    """Shrink into this size, as Image.thumbnail does an image that has been loaded."""

    _mode: ClassVar[int] = 5


class ShorterSide(_Resampling):
    """Resize the shorter side to `length`, with a bound on the longer side as DETR has."""

    length: int
    longer_side: int | None = None

    def _values(self) -> Iterable[Any]:
        return 4, 0, 0, self.length, self.longer_side or 0, *self._method()


class Turn(Step, kind=3, layout="i"):
    """Turn or flip as this EXIF orientation asks. The constants below name all seven ways."""

    orientation: int


MIRROR = Turn(2)  # Left to right.
TURN_180 = Turn(3)
FLIP = Turn(4)  # Top to bottom.
TRANSPOSE = Turn(5)
TURN_90 = Turn(6)  # Clockwise.
TRANSVERSE = Turn(7)
TURN_270 = Turn(8)


class Orient(Step, kind=4):
    """Turn the image upright, by its own EXIF orientation."""


class _Lookup(Step, kind=5, layout="P2I"):
    """Replace each sample by its entry in a table, which the maker of the step keeps alive."""

    address: int
    bits: int
    length: int


class Normalize(Step, kind=0):
    """Marks where the option `normalize` applies, which is otherwise after the last step."""


class Invert(Step, kind=6):
    """As Pillow's ImageOps.invert."""


class Equalize(Step, kind=7):
    """As Pillow's ImageOps.equalize."""
