"""What can be done to an image, as immutable values for `steps=[...]`, in any order.

Each kind is one class here. It names its number in odct_step_kind and the layout of its values in
odct_step, in the letters of the module `struct`. Its fields are those values, unless it has a
`_values()` of its own.
"""

import struct
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ._checks import choose, pillow_code
from ._tables import sample_bits

if TYPE_CHECKING:
    from typing import dataclass_transform
else:  # It only informs type checkers, and Python 3.10 lacks it.

    def dataclass_transform(**_: object) -> object:
        return lambda cls: cls


__all__ = [
    "BOTTOM_UP",
    "MIRROR",
    "SRGB",
    "TRANSPOSE",
    "TRANSVERSE",
    "TURN_90",
    "TURN_180",
    "TURN_270",
    "Affine",
    "AutoContrast",
    "Blur",
    "Brightness",
    "Center",
    "Contain",
    "Contrast",
    "Crop",
    "Equalize",
    "Erase",
    "Fit",
    "Gray",
    "Hue",
    "Invert",
    "Normalize",
    "Orient",
    "Posterize",
    "Resize",
    "Saturation",
    "Sharpness",
    "ShorterSide",
    "Solarize",
    "SolarizeAdd",
    "Step",
    "Thumbnail",
    "Turn",
]

Filter = Literal["bicubic", "box", "bilinear", "lanczos", "nearest", "area"]
ResizeLike = Literal["pillow", "torch", "opencv"]
PadMode = Literal["constant", "edge", "reflect", "symmetric"]

# In the order of the library's enumerations.
_FILTERS = ("bicubic", "box", "bilinear", "lanczos", "nearest", "area")
_RESIZES_LIKE = ("pillow", "torch", "opencv")
_PAD_MODES = ("constant", "edge", "reflect", "symmetric")
_NOISES = ("pixel", "channel")
_CENTERS_LIKE = ("torchvision", "transformers")

# odct_step: the kind, and room for its values.
_STEP = struct.Struct("i4x88s")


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

    def _of_type(self, dtype: str) -> "Step":
        """Return the step that the library takes where the samples have this type."""
        return self


def _four(fill: Any) -> list[Any]:
    """Return a sample for each of four channels."""
    levels = list(fill) if isinstance(fill, Iterable) else [fill or 0]
    return levels * 4 if len(levels) == 1 else levels + [0] * (4 - len(levels))


def _padding(fill: float | Sequence[float] | None, mode: str) -> list[int]:
    """Return whether to pad, the samples of four channels, and the mode."""
    code = choose("pad_mode", mode, _PAD_MODES)
    return [fill is not None or code > 0, *_four(fill), code]


class _Cut(Step, kind=1, layout="2i2I2i4Ii"):
    """Its `fill` is in levels or in floats, which only its place in a list tells."""

    def __post_init__(self: Any) -> None:
        has_levels = all(isinstance(level, int) and level >= 0 for level in _four(self.fill))
        bytes(self if has_levels else self._of_type("float32"))

    def _of_type(self: Any, dtype: str) -> Any:
        if self.fill is None or "int" in dtype:
            return self
        return replace(self, fill=tuple(sample_bits(_four(self.fill), dtype)))


class Crop(_Cut):
    """Keep a rectangle. It may overhang with `fill`, which is one level or one for each channel,
    or with another `pad_mode` of torchvision's Pad. After a Normalize() step, `fill` is in floats.
    """

    x: int
    y: int
    width: int
    height: int
    fill: float | Sequence[float] | None = None
    pad_mode: PadMode = "constant"

    def _values(self) -> Iterable[Any]:
        return self.x, self.y, self.width, self.height, 0, *_padding(self.fill, self.pad_mode)


class Center(_Cut):
    """Keep the centre, as torchvision's CenterCrop does, or rounding as "transformers" does."""

    width: int
    height: int
    fill: float | Sequence[float] | None = None
    like: Literal["torchvision", "transformers"] = "torchvision"
    pad_mode: PadMode = "constant"

    def _values(self) -> Iterable[Any]:
        anchor = 1 + choose("like", self.like, _CENTERS_LIKE)
        return 0, 0, self.width, self.height, anchor, *_padding(self.fill, self.pad_mode)


class _Resampling(Step, kind=2, layout="8I"):
    """The fields are the options `filter`, `resize_like` and `pillow`."""

    _: KW_ONLY
    filter: Filter = "bicubic"
    like: ResizeLike = "pillow"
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


class Contain(Resize):
    """Shrink or enlarge into this size, as ImageOps.contain or, like "opencv", YOLO's letterbox."""

    _mode: ClassVar[int] = 7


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
BOTTOM_UP = Turn(4)  # Top to bottom.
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


class AutoContrast(Step, kind=8):
    """As Pillow's ImageOps.autocontrast."""


class Gray(Step, kind=9):
    """Give each colour the pixel's grey, as Pillow's convert("L"). The channels stay."""


class Posterize(Step, kind=10, layout="d"):
    """Keep the top 0 to 8 bits, as Pillow's ImageOps.posterize."""

    bits: int


class Solarize(Step, kind=11, layout="d"):
    """Invert the levels from the threshold on, as Pillow's ImageOps.solarize."""

    threshold: float = 128


class SolarizeAdd(Step, kind=12, layout="d"):
    """Add to the levels below 128, as timm's solarize_add."""

    addend: int


class Brightness(Step, kind=13, layout="d"):
    """As Pillow's ImageEnhance.Brightness."""

    factor: float


class Contrast(Step, kind=14, layout="d"):
    """As Pillow's ImageEnhance.Contrast."""

    factor: float


class Saturation(Step, kind=15, layout="d"):
    """As Pillow's ImageEnhance.Color."""

    factor: float


class Sharpness(Step, kind=16, layout="d"):
    """As Pillow's ImageEnhance.Sharpness."""

    factor: float


class Hue(Step, kind=17, layout="d"):
    """Shift the hue by -0.5 to 0.5 turns, as torchvision's adjust_hue does a Pillow image."""

    turns: float


class Blur(Step, kind=18, layout="d"):
    """As Pillow's ImageFilter.GaussianBlur."""

    radius: float


class Affine(Step, kind=19, layout="6d2Ii4I"):
    """As Pillow's Image.transform with AFFINE, to `size` or else to the image's own.

    With the matrix (a, b, c, d, e, f), the output's (x, y) comes from (ax + by + c, dx + ey + f).
    """

    matrix: Sequence[float]
    size: tuple[int, int] | None = None
    filter: Literal["nearest", "bilinear", "bicubic"] = "nearest"
    fill: int | Sequence[int] = 0

    def _values(self) -> Iterable[Any]:
        choose("filter", self.filter, ("nearest", "bilinear", "bicubic"))
        if self.size is not None and (len(self.size) != 2 or 0 in self.size):
            raise ValueError(f"size is {self.size!r}; expected (width, height), each from 1")
        if len(self.matrix) != 6:
            raise ValueError(f"matrix is {self.matrix!r}; expected six numbers")
        return *self.matrix, *(self.size or (0, 0)), _FILTERS.index(self.filter), *_four(self.fill)


class _Erasure(Step, kind=20, layout="8I2iQ"):
    """An Erase for samples of one type."""

    values: Sequence[int]

    def _values(self) -> Iterable[Any]:
        return self.values


class Erase(Step, kind=0):
    """Overwrite a rectangle with `fill`, which is one value or one for each channel.

    After a Normalize() step, those are floats, and `noise` may replace them: standard normal
    numbers from `seed`, for each "pixel" and channel or only for each "channel".
    """

    x: int
    y: int
    width: int
    height: int
    fill: float | Sequence[float] = 0
    noise: Literal["pixel", "channel"] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        self._of_type("float32")

    def _of_type(self, dtype: str) -> Step:
        noise = 0 if self.noise is None else 1 + choose("noise", self.noise, _NOISES)
        if noise and "int" in dtype:
            raise ValueError("erasing with noise needs floats, so put it after a Normalize() step")
        box, fill = (self.x, self.y, self.width, self.height), sample_bits(_four(self.fill), dtype)
        return _Erasure((*box, *fill, noise, dtype == "bfloat16", self.seed))


class SRGB(Step, kind=21):
    """Convert from the image's colour profile to sRGB, as Pillow's ImageCms.profileToProfile."""
