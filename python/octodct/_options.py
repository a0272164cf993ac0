"""The options of one image, and their packed form for the extension."""

import functools
import importlib.metadata
import math
import operator
import re
import struct
from typing import Literal, TypedDict

ArrayFormat = Literal["rgb", "bgr", "rgba", "bgra", "gray", "cmyk", "rgb-planar", "auto"]
Format = ArrayFormat | Literal["ycbcr-planes"]
Filter = Literal["bicubic", "box", "bilinear", "lanczos"]

# In the order of the library's enumerations.
FORMATS = ("rgb", "bgr", "rgba", "bgra", "gray", "cmyk", "rgb-planar", "ycbcr-planes", "auto")
FILTERS = ("bicubic", "box", "bilinear", "lanczos")
ROUTES = ("auto", "device", "hybrid", "host")
IDCTS = ("auto", "two-pass", "fused")
_NO_RESIZE, _EXACT, _FIT, _CENTER = range(4)

_PACKED = struct.Struct("16I")  # packed_options in extension/core.h


class Steps(TypedDict, total=False):
    """Every option but the pixel format."""

    scale: float
    smooth: bool
    orient: bool
    crop: tuple[int, int, int, int] | None
    resize: tuple[int, int] | None
    fit: tuple[int, int] | None
    shorter_side: int | None
    center: tuple[int, int] | None
    filter: Filter
    mirror: bool
    strict: bool
    pillow: str | None


class Options(Steps, total=False):
    """What to decode an image to. The steps run as scale, colour, orient, crop, resize, mirror.

    format: "rgb" (the default), "bgr", "rgba", "bgra" or "cmyk" as (height, width, channels);
        "gray" as (height, width); "rgb-planar" as (3, height, width); "auto" for gray or RGB as the
        file is; "ycbcr-planes" for a tuple of the file's own planes.
    scale: As `djpeg -scale`, rounded up to eighths, 2 at most.
    smooth: False replicates chroma, as `djpeg -nosmooth`.
    orient: Apply the EXIF orientation.
    crop: (x, y, width, height).
    resize: (width, height), as Pillow's Image.resize.
    fit: Shrink into (width, height), as ImageOps.contain.
    shorter_side, center: Resize the shorter side, then keep the centre (width, height), as
        torchvision's Resize and CenterCrop.
    filter: "bicubic" (the default), "box", "bilinear" or "lanczos".
    mirror: Flip left to right.
    strict: Refuse a damaged image instead of warning about it.
    pillow: The release of Pillow to resize as, such as "12.1", since releases differ in which axis
        they take first. The default is the one that is installed, or else 12.2.
    """

    format: Format


def choose(option: str, value: str, allowed: tuple[str, ...]) -> int:
    """Return the position of `value` among the allowed ones."""
    try:
        return allowed.index(value)
    except ValueError:
        raise ValueError(f"{option} is {value!r}; allowed are {', '.join(allowed)}") from None


def check_count(option: str, value: int, least: int, bits: int = 32) -> int:
    """Return `value` as a plain int, if it is a whole number that the library can take."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{option} is {value!r}; expected an integer") from None
    if not least <= number < 1 << bits:
        raise ValueError(f"{option} is {number}; allowed are {least} to {(1 << bits) - 1}")
    return number


@functools.cache
def _pillow_code(release: str | None) -> int:
    if release is None:
        try:
            release = importlib.metadata.version("pillow")
        except importlib.metadata.PackageNotFoundError:
            return 0  # The library's default.
    match = re.fullmatch(r"([1-9][0-9]?)\.([0-9]{1,2})(\..*)?", str(release))
    if not match:
        raise ValueError(f"pillow is {release!r}; expected a release such as '12.1'")
    return int(match[1]) * 100 + int(match[2])


def pack(
    *,
    format: Format = "rgb",
    scale: float = 1,
    smooth: bool = True,
    orient: bool = False,
    crop: tuple[int, int, int, int] | None = None,
    resize: tuple[int, int] | None = None,
    fit: tuple[int, int] | None = None,
    shorter_side: int | None = None,
    center: tuple[int, int] | None = None,
    filter: Filter = "bicubic",
    mirror: bool = False,
    strict: bool = False,
    pillow: str | None = None,
    **unknown: object,
) -> bytes:
    """Check the options as far as that needs no image, and pack them."""
    for name in unknown:
        raise TypeError(f"{name!r} is no option; there are {', '.join(Options.__annotations__)}")
    if not 0 < scale <= 2:
        raise ValueError(f"scale is {scale!r}; it must be above 0, and 2 at most")
    if (center is None) != (shorter_side is None):
        raise ValueError("shorter_side and center must be given together")
    if (resize is not None) + (fit is not None) + (center is not None) > 1:
        raise ValueError("only one of resize, fit and center can be given")
    if resize is not None:
        mode, size = _EXACT, resize
    elif fit is not None:
        mode, size = _FIT, fit
    elif center is not None:
        mode, size = _CENTER, center
    else:
        mode, size = _NO_RESIZE, (0, 0)
    format_code = choose("format", format, FORMATS)
    filter_code = choose("filter", filter, FILTERS)
    pillow_code = 0 if mode == _NO_RESIZE and pillow is None else _pillow_code(pillow)

    try:
        x, y, crop_width, crop_height = (0, 0, 0, 0) if crop is None else crop
        width, height = size
        packed = _PACKED.pack(
            format_code,
            math.ceil(scale * 8),
            not smooth,
            bool(orient),
            x,
            y,
            crop_width,
            crop_height,
            mode,
            width,
            height,
            shorter_side or 0,
            filter_code,
            bool(mirror),
            bool(strict),
            pillow_code,
        )
    except (TypeError, ValueError, OverflowError, struct.error):
        pass
    else:
        # The library would take a zero for an option that was not given.
        crop_is_whole = crop is None or (crop_width and crop_height)
        size_is_whole = mode == _NO_RESIZE or (width and height)
        if crop_is_whole and size_is_whole and shorter_side != 0:
            return packed
    sizes = dict(crop=crop, resize=resize, fit=fit, shorter_side=shorter_side, center=center)
    given = ", ".join(f"{name}={value!r}" for name, value in sizes.items() if value is not None)
    raise ValueError(
        f"cannot take {given}: a crop is (x, y, width, height) and a size is (width, height), "
        "in whole numbers, with x and y from 0 and all others from 1"
    )


def blank_shape(packed: bytes, max_pixels: int) -> tuple[int, ...]:
    """Return the shape of the zeros that stand for a bad image under these options.

    It has no pixels unless the options fix the size, and that within the limit.
    """
    format_code, *_, crop_width, crop_height, mode, width, height = _PACKED.unpack(packed)[:11]
    if mode == _NO_RESIZE:
        width, height = crop_width, crop_height
    if mode == _FIT or width * height > max_pixels:
        width = height = 0
    match FORMATS[format_code]:
        case "gray":
            return height, width
        case "rgb-planar":
            return 3, height, width
        case "rgba" | "bgra" | "cmyk":
            return height, width, 4
    return height, width, 3


def fixed_shape(packed: bytes, max_pixels: int) -> tuple[int, ...] | None:
    """Return the shape that every good image has under these options, if there is one."""
    shape = blank_shape(packed, max_pixels)
    follows_file = FORMATS[_PACKED.unpack(packed)[0]] in ("auto", "ycbcr-planes")
    return shape if all(shape) and not follows_file else None
