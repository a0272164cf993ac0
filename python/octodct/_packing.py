"""Checks one image's options as far as that needs no image, and packs them for the library."""

from __future__ import annotations

import ctypes
import functools
import math
import operator
from collections.abc import Iterable, Sequence, Sized
from typing import Any

import numpy as np

from . import _structs
from ._checks import check_count, choose, pillow_code
from ._options import COLORSPACES, FORMATS, PLANE_FORMATS, Options, channels_of
from ._tables import DTYPES, ORDERS, identity_table, invert_table, make_table
from .steps import (
    _CENTERS_LIKE,
    _FILTERS,
    _RESIZES_LIKE,
    SRGB,
    Invert,
    Normalize,
    Resize,
    Step,
    _Lookup,
)

# The number of each in odct_resize.
_RESIZES = {"resize": 1, "fit": 2, "thumbnail": 5, "thumbnail_cover": 6, "shorter_side": 4}
_FILTERS_LIKE = {
    "pillow": ("nearest", "box", "bilinear", "bicubic", "lanczos"),
    "torch": ("bilinear", "bicubic", "lanczos"),
    "opencv": ("bilinear", "area"),
}
_FLAGS = frozenset(("orient", "mirror", "bottom_up", "strict", "stop_early", "deep", "srgb"))
_NAMES = frozenset(Options.__annotations__)
_SIGNED = -(1 << 31)


class Packed(_structs.Options):
    """An odct_options, with what else there is to know of its images."""

    dtype: str
    given_steps: Sequence[Step]
    size: tuple[int, int]  # The (width, height) of every result, or zeros if that varies.
    may_orient: bool  # The caller has left `orient` to the kind of source.
    # With `deep`, the table only makes 8 bits 16, or else it runs backwards from the highest level.
    only_widens = inverts_deep = False


def pack(is_encoded: bool = False, /, **options: Any) -> Packed:
    """Take Options. With `is_encoded`, the image goes into a file and not into an array."""
    if not options.keys() <= _NAMES:
        name = min(options.keys() - _NAMES)
        raise TypeError(f"{name!r} is no option; there are {', '.join(Options.__annotations__)}")
    format, scale = options.get("format", "rgb"), options.get("scale", 1)
    if not 0 < scale <= 2:
        raise ValueError(f"scale is {scale!r}; it must be above 0, and 2 at most")
    if options.get("deep") and format in PLANE_FORMATS:
        raise ValueError(f"format is {format!r}, which has 8 bits and cannot go with deep")
    packed = Packed()
    packed.format, packed.kept = choose("format", format, FORMATS), []
    packed.scale_num, packed.scale_denom = math.ceil(scale * 8), 8
    packed.no_smooth = not options.get("smooth", True)
    for name in _FLAGS.intersection(options):
        setattr(packed, name, bool(options[name]))
    packed.may_orient = "orient" not in options and format not in PLANE_FORMATS
    given = {name: value for name, value in options.items() if value is not None}
    _pack_sizes(packed, given)
    _pack_samples(packed, given, format, is_encoded)
    _pack_container(packed, given)
    return packed


def _numbers(name: str, value: Any, *least: int) -> tuple[int, ...]:
    """Return whole numbers from these on. The library would take a size of 0 for none given."""
    try:
        numbers = tuple(map(operator.index, value if len(least) > 1 else [value]))
    except TypeError:
        numbers = ()
    if (
        len(numbers) == len(least)
        and all(map(operator.le, least, numbers))
        and max(numbers) < 1 << 31
    ):
        return numbers
    raise ValueError(
        f"cannot take {name}={value!r}: a crop or window is (x, y, width, height) and a size is "
        "(width, height), in whole numbers, with a crop's x and y from 0 and all others from 1"
    )


def _pack_sizes(packed: Packed, given: dict[str, Any]) -> None:
    if "longer_side" in given and "shorter_side" not in given:
        raise ValueError("longer_side must be given together with shorter_side")
    if len(resizes := _RESIZES.keys() & given) > 1:
        raise ValueError(
            "only one of resize, fit, thumbnail, thumbnail_cover and shorter_side can be given"
        )
    if "center" in given and "window" in given:
        raise ValueError("only one of center and window can be given")
    packed.filter = choose("filter", filter := given.get("filter", "bicubic"), _FILTERS)
    like = given.get("resize_like", "pillow")
    packed.resize_like = choose("resize_like", like, _RESIZES_LIKE)
    if filter not in (allowed := _FILTERS_LIKE[like]):
        raise ValueError(f"filter is {filter!r}; {like}'s resize is {' or '.join(allowed)}")
    if resizes or "pillow" in given:
        packed.pillow = pillow_code(given.get("pillow"))
    anchor = 1 + choose("center_like", given.get("center_like", "torchvision"), _CENTERS_LIKE)

    size: Any = 0, 0
    if "crop" in given:
        packed.crop = crop = _numbers("crop", given["crop"], 0, 0, 1, 1)
        size = crop[2:]
    for name in given.keys() & ("shorter_side", "longer_side"):
        setattr(packed, name, *_numbers(name, given[name], 1))
    for name in resizes:
        packed.resize = _RESIZES[name]
        if name != "shorter_side":
            packed.width, packed.height = _numbers(name, given[name], 1, 1)
        size = (0, 0) if name in ("fit", "thumbnail") else (packed.width, packed.height)
    if "center" in given:
        size = _numbers("center", given["center"], 1, 1)
        packed.window, packed.anchor = (0, 0, *size), anchor
    if "window" in given:
        packed.window = window = _numbers("window", given["window"], _SIGNED, _SIGNED, 1, 1)
        size = window[2:]
    packed.size = (0, 0) if given.get("steps") else size


def _normalizing_table(packed: Packed, given: dict[str, Any], format: str, bits: int) -> Any:
    """Set the type of the samples, and return the table that `normalize` asks for, or None."""
    normalize, order = given.get("normalize"), given.get("normalize_like", "timm")
    usual = f"uint{bits}" if normalize is None else "float32"
    dtype = given.get("dtype", usual)
    packed.dtype = name = getattr(dtype, "__name__", str(dtype)).removeprefix("torch.")
    choose("dtype", name, DTYPES)
    choose("normalize_like", order, ORDERS)
    if name.startswith("uint") != (normalize is None):
        raise ValueError(f"dtype is {name}, but normalize gives floats and nothing else does")
    if normalize is None:
        if name != usual:
            raise ValueError(f"dtype is {name}, but deep gives uint16 and nothing else does")
        if "max_level" in given:
            raise ValueError("max_level must be given together with normalize")
        return None
    most = check_count("max_level", given.get("max_level", (1 << bits) - 1), 1, 16)
    table = make_table(normalize, order, name, channels_of(format), bits, most)
    if format == "auto" and (table != table[0]).any():
        raise ValueError("format='auto' may give one channel, so normalize takes one mean and std")
    return table


def _fill_samples(fill: Any, table: Any, channels: int, bits: int) -> list[int]:
    if isinstance(fill, str) and fill == "zeros":
        return [0] * channels
    levels = list(fill) if isinstance(fill, Iterable) else [fill] * channels
    if len(levels) != channels or isinstance(fill, str):
        raise ValueError(f"fill is {fill!r}; expected 'zeros', one level or {channels}")
    levels = [check_count("fill", level, 0, bits) for level in levels]
    return levels if table is None else table[range(channels), levels].tolist()


def _pack_samples(packed: Packed, given: dict[str, Any], format: str, is_encoded: bool) -> None:
    """Set the lookup, the fill and the steps. The library looks up before it takes any steps."""
    bits, fill = 16 if packed.deep else 8, given.get("fill")
    table = _normalizing_table(packed, given, format, bits)
    if is_encoded and "float" in packed.dtype:
        raise ValueError(f"samples of {packed.dtype} cannot be encoded")
    widens = bits == 16 and not is_encoded  # A file keeps the precision of its source.
    is_cmyk, is_plain = format == "cmyk", bool(given.get("plain_cmyk"))
    steps: Sequence[Step] = checked_steps(given["steps"]) if "steps" in given else ()
    packed.given_steps = steps
    if is_cmyk and (packed.srgb or SRGB() in steps):
        raise ValueError("format is 'cmyk', but the conversion to sRGB gives RGB")
    if steps:
        if table is not None and isinstance(fill, str):
            raise ValueError("fill='zeros' cannot go with steps; pad after a Normalize() step")
        if is_cmyk:  # The steps get the samples of an array, even on their way to a file.
            steps = [*(steps if is_plain else on_ink(steps)), *[Invert()] * is_encoded]
        _pack_steps(packed, steps, table)
        table, is_encoded = None, False

    if fill is not None:
        samples = _fill_samples(fill, table, channels_of(format), bits)
        if not packed.window[2]:
            raise ValueError("fill must be given together with center or window")
        packed.pad = True
        packed.fill = tuple(each ^ 255 if is_cmyk and is_encoded else each for each in samples)
    # No ink is 0 in an array, but 255 in the files that we write, and in any that is not plain.
    if is_cmyk and is_plain == is_encoded:
        table = invert_table(identity_table(bits) if table is None else table)
        packed.inverts_deep = bits == 16
    elif table is None and widens:
        table, packed.only_widens = identity_table(bits), True
    if table is not None:
        packed.lookup, packed.lookup_bits, packed.lookup_length = _describe(packed, table)


def _describe(packed: Packed, table: Any) -> tuple[int, int, int]:
    """Keep a table, and return its address, the bits of an entry and its length."""
    packed.kept.append(table)
    return table.ctypes.data, 8 * table.itemsize, table.shape[1]


def checked_steps(steps: Any) -> tuple[Step, ...]:
    if not isinstance(steps, list | tuple) or not all(isinstance(step, Step) for step in steps):
        raise TypeError(f"steps is {steps!r}; expected a list of values from octodct.steps")
    return tuple(steps)


def on_ink(steps: Sequence[Step]) -> list[Step]:
    """Adapt steps to CMYK whose 0 is no ink. A resize rounds as Pillow's only if 255 is."""
    groups = ([Invert(), step, Invert()] if step.kind == Resize.kind else [step] for step in steps)
    return [step for group in groups for step in group]


def _check_fill(step: Step, format: str) -> None:
    """Under "auto", the image may also be pixels with a fourth channel."""
    fill: Any = getattr(step, "fill", None)
    allowed = 1, channels_of(format), *[4] * (format == "auto")
    if isinstance(fill, Sized) and len(fill) not in allowed:
        raise ValueError(f"cannot take {step}: give one fill, or one for each channel of {format}")


def _pack_steps(packed: Packed, steps: Sequence[Step], table: Any) -> None:
    """The lookup in `table` goes where Normalize() stands, or else at the end."""
    listed = [step for step in steps if not isinstance(step, Normalize)]
    if len(steps) - len(listed) > (table is not None):
        raise ValueError("a Normalize() step needs the option normalize, and may stand only once")
    mark = [*steps, Normalize()].index(Normalize())
    for at, step in enumerate(listed):
        _check_fill(step, FORMATS[packed.format])
        listed[at] = step._of_type(packed.dtype if at >= mark else "uint8")
    if table is not None:
        listed.insert(mark, _Lookup(*_describe(packed, table)))
    packed.kept.append(array := np.frombuffer(b"".join(map(bytes, listed)), np.uint8))
    packed.steps, packed.step_count = array.ctypes.data, len(listed)


def _pack_container(packed: Packed, given: dict[str, Any]) -> None:
    tables, colorspace = given.get("tables"), given.get("colorspace")
    if tables is not None or colorspace is not None or given.get("plain_cmyk"):
        apart = b"" if tables is None else bytes(memoryview(tables))
        packed.kept.append(
            container := _container(apart, colorspace, bool(given.get("plain_cmyk")))
        )
        packed.container = ctypes.addressof(container)


@functools.lru_cache(8)
def _container(tables: bytes, colorspace: str | None, plain_cmyk: bool) -> _structs.Container:
    """Images of the same container get one struct, which the library then reads once."""
    return _structs.Container(
        tables=tables or None,
        tables_size=len(tables),
        has_colorspace=colorspace is not None,
        colorspace=0 if colorspace is None else choose("colorspace", colorspace, COLORSPACES),
        plain_cmyk=plain_cmyk,
    )
