"""The options of one image, and their packed form for the extension."""

import math
import struct
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from ._checks import check_count, choose, pillow_code
from ._tables import DTYPES, ORDERS, identity_table, invert_table, make_table
from .steps import _FILTERS, Filter, Normalize, Step, _Lookup

ArrayFormat = Literal[
    "rgb", "bgr", "rgba", "bgra", "argb", "abgr", "gray", "cmyk", "rgb-planar", "auto"
]
Format = ArrayFormat | Literal["ycbcr-planes", "ycbcr-subsampled", "i420", "nv12"]
Normalization = tuple[float | Sequence[float], float | Sequence[float]]

# In the order of the library's enumerations.
FORMATS = (
    "rgb",
    "bgr",
    "rgba",
    "bgra",
    "gray",
    "cmyk",
    "rgb-planar",
    "ycbcr-planes",
    "auto",
    "argb",
    "abgr",
    "i420",
    "nv12",
    "ycbcr-subsampled",
)
PLANE_FORMATS = ("ycbcr-planes", "ycbcr-subsampled", "i420", "nv12")
COLORSPACES = ("gray", "ycbcr", "rgb", "cmyk", "ycck", "unknown")
ROUTES = ("auto", "device", "hybrid", "host")
IDCTS = ("auto", "two-pass", "fused")
_NO_RESIZE, _EXACT, _FIT, _SHORTER, _THUMBNAIL, _THUMBNAIL_COVER = 0, 1, 2, 4, 5, 6

# table_kind in extension/core.h.
_FIXED_TABLE, _WIDENING_TABLE, _INVERTING_TABLE = range(3)

# packed_options in extension/core.h, and where some of its fields start, in words.
_PACKED = struct.Struct("18I2i10I2P8IPN")
CROP, MIRROR, WINDOW, FILL, DTYPE = 4, 13, 18, 24, 29


class Packed(bytes):
    """Options for the extension. They hold the addresses of these, and so keep them alive."""

    table: Any = None
    tables: Any = None
    steps: Any = None


class ArrayOptions(TypedDict, total=False):
    """Every option but the pixel format and `deep`."""

    scale: float
    smooth: bool
    orient: bool
    crop: tuple[int, int, int, int] | None
    resize: tuple[int, int] | None
    fit: tuple[int, int] | None
    thumbnail: tuple[int, int] | None
    thumbnail_cover: tuple[int, int] | None
    shorter_side: int | None
    longer_side: int | None
    center: tuple[int, int] | None
    center_like: Literal["torchvision", "transformers"]
    window: tuple[int, int, int, int] | None
    fill: int | Sequence[int] | Literal["zeros"] | None
    filter: Filter
    resize_like: Literal["pillow", "torch"]
    normalize: Normalization | None
    normalize_like: Literal["timm", "torchvision-v2", "transformers-torchvision"]
    max_level: int | None
    dtype: Any
    mirror: bool
    bottom_up: bool
    stop_early: bool
    tables: bytes | memoryview | None
    colorspace: Literal["gray", "ycbcr", "rgb", "cmyk", "ycck"] | None
    plain_cmyk: bool
    strict: bool
    pillow: str | None
    steps: Sequence[Step]


class Options(ArrayOptions, total=False):
    """What to decode an image to.

    They apply as scale, colour, orient, crop, resize, window or centre, mirror, steps, normalize.

    format: "rgb" (the default), "bgr", "rgba", "bgra", "argb", "abgr" or "cmyk" as (height, width,
        channels); "gray" as (height, width); "rgb-planar" as (3, height, width); "auto" for gray or
        RGB as the file is; "ycbcr-planes" for a tuple of the file's own planes, or
        "ycbcr-subsampled" to scale them all alike, as TurboJPEG does; "i420" or "nv12" for a tuple
        of those, where NV12's second is (height, width, 2). In "cmyk", 0 is no ink, as in Pillow.
    tables, colorspace, plain_cmyk: What a container knows: tables kept apart, as TIFF's JPEGTables;
        the colour space of the stored samples; and that a CMYK file stores 0 for no ink.
    deep: Accept 12-bit and lossless files of any precision. Every image, also one of 8 bits, is
        then uint16, and its samples keep their values.
    scale: As `djpeg -scale`, rounded up to eighths, 2 at most.
    smooth: False replicates chroma, as `djpeg -nosmooth`.
    orient: Apply the EXIF orientation. That is the default only for Hugging Face's cells of
        "bytes" and "path".
    crop: (x, y, width, height).
    resize: (width, height), as Pillow's Image.resize.
    fit: Shrink into (width, height), as ImageOps.contain.
    thumbnail: Shrink into (width, height), as Image.thumbnail, which is faster than `fit`.
    thumbnail_cover: Likewise to fill (width, height), and keep the centre.
    shorter_side: Resize the shorter side to this. With filter="bilinear", which is torchvision's
        default and not ours, that is its Resize of a Pillow image.
    longer_side: With that, a bound on the longer side, as DETR has.
    center: After any resize, keep the centre (width, height), as torchvision's CenterCrop.
    center_like: "transformers" rounds the centre's offset down.
    window: After any resize, keep (x, y, width, height).
    fill: Let a centre or window reach beyond the image, and pad with this level, or one for each
        channel. It is normalised too; "zeros" gives zeros in the result.
    filter: "bicubic" (the default), "box", "bilinear" or "lanczos".
    resize_like: "torch" resizes as torch does a uint8 tensor, which is bilinear or bicubic.
    mirror, bottom_up: Flip left to right, and top to bottom.
    steps: Further steps from octodct.steps, in any order.
    stop_early: Leave the file unchecked below the rows that are needed.
    normalize: (mean, std) of levels from 0 to 1. It gives floats.
    normalize_like: Whose order of operations, and so last bits: "timm" (the default, and
        torchvision's first), "torchvision-v2" or "transformers-torchvision".
    max_level: The sample that `normalize` takes for 1: by default 255, or 65535 with `deep`.
    dtype: With `normalize`: "float32" (the default), "float16" or "bfloat16", or torch's types of
        those names. A NumPy array has bfloat16 as uint16.
    strict: Refuse a damaged image instead of warning about it.
    pillow: The release of Pillow to resize as, such as "12.1", since releases differ in which axis
        they take first. The default is the one that is installed, or else 13.0.
    """

    format: Format
    deep: bool


def _channels(format: str) -> int:
    return 4 if format in ("rgba", "bgra", "argb", "abgr", "cmyk") else 1 if format == "gray" else 3


def _choose_table(
    normalize: Any, order: str, dtype: Any, format: str, bits: int, max_level: int | None
) -> tuple[Any, int]:
    """Return the table or None, and the code of the samples' type."""
    usual = f"uint{bits}" if normalize is None else "float32"
    name = usual if dtype is None else getattr(dtype, "__name__", str(dtype)).removeprefix("torch.")
    code = choose("dtype", name, DTYPES)
    choose("normalize_like", order, ORDERS)
    if name.startswith("uint") != (normalize is None):
        raise ValueError(f"dtype is {name}, but normalize gives floats and nothing else does")
    if normalize is None:
        if name != usual:
            raise ValueError(f"dtype is {name}, but deep gives uint16 and nothing else does")
        if max_level is not None:
            raise ValueError("max_level must be given together with normalize")
        return identity_table(bits) if bits > 8 else None, code
    most = (1 << bits) - 1 if max_level is None else check_count("max_level", max_level, 1, 16)
    table = make_table(normalize, order, name, _channels(format), bits, most)
    if format == "auto" and (table != table[0]).any():
        raise ValueError("format='auto' may give one channel, so normalize takes one mean and std")
    return table, code


def _fill_samples(fill: Any, table: Any, channels: int, bits: int) -> list[int]:
    if fill is None or (isinstance(fill, str) and fill == "zeros"):
        return [0] * 4
    levels = list(fill) if isinstance(fill, Iterable) else [fill] * channels
    if len(levels) != channels or isinstance(fill, str):
        raise ValueError(f"fill is {fill!r}; expected 'zeros', one level or {channels}")
    levels = [check_count("fill", level, 0, bits) for level in levels]
    samples = levels if table is None else table[range(channels), levels].tolist()
    return samples + [0] * (4 - channels)


def _pack_steps(steps: Sequence[Step], table: Any) -> Any:
    """Return an array of odct_step, with a lookup in `table` at the end or where it is marked."""
    if not isinstance(steps, Sequence) or not all(isinstance(step, Step) for step in steps):
        raise TypeError(f"steps is {steps!r}; expected a list of values from octodct.steps")
    listed = [step for step in steps if step != Normalize()]
    if len(steps) - len(listed) > (table is not None):
        raise ValueError("a Normalize() step needs the option normalize, and may stand only once")
    if table is not None:
        lookup = _Lookup(table.ctypes.data, 8 * table.itemsize, table.shape[1])
        listed.insert([*steps, Normalize()].index(Normalize()), lookup)
    return np.frombuffer(b"".join(map(bytes, listed)), "V64")


def pack(
    is_encoded: bool = False,
    /,
    *,
    format: Format = "rgb",
    deep: bool = False,
    scale: float = 1,
    smooth: bool = True,
    orient: bool = False,
    crop: tuple[int, int, int, int] | None = None,
    resize: tuple[int, int] | None = None,
    fit: tuple[int, int] | None = None,
    thumbnail: tuple[int, int] | None = None,
    thumbnail_cover: tuple[int, int] | None = None,
    shorter_side: int | None = None,
    longer_side: int | None = None,
    center: tuple[int, int] | None = None,
    center_like: str = "torchvision",
    window: tuple[int, int, int, int] | None = None,
    fill: int | Sequence[int] | str | None = None,
    filter: Filter = "bicubic",
    resize_like: str = "pillow",
    normalize: Normalization | None = None,
    normalize_like: str = "timm",
    max_level: int | None = None,
    dtype: Any = None,
    mirror: bool = False,
    bottom_up: bool = False,
    stop_early: bool = False,
    tables: bytes | memoryview | None = None,
    colorspace: str | None = None,
    plain_cmyk: bool = False,
    strict: bool = False,
    pillow: str | None = None,
    steps: Sequence[Step] = (),
    **unknown: object,
) -> Packed:
    """Check the options as far as that needs no image, and pack them.

    is_encoded: The image goes into a JPEG file, and not into an array.
    """
    for name in unknown:
        raise TypeError(f"{name!r} is no option; there are {', '.join(Options.__annotations__)}")
    if not 0 < scale <= 2:
        raise ValueError(f"scale is {scale!r}; it must be above 0, and 2 at most")
    if longer_side is not None and shorter_side is None:
        raise ValueError("longer_side must be given together with shorter_side")
    resizes = resize, fit, thumbnail, thumbnail_cover, shorter_side
    if sum(each is not None for each in resizes) > 1:
        raise ValueError(
            "only one of resize, fit, thumbnail, thumbnail_cover and shorter_side can be given"
        )
    if center is not None and window is not None:
        raise ValueError("only one of center and window can be given")
    if resize is not None:
        mode, size = _EXACT, resize
    elif fit is not None:
        mode, size = _FIT, fit
    elif thumbnail is not None:
        mode, size = _THUMBNAIL, thumbnail
    elif thumbnail_cover is not None:
        mode, size = _THUMBNAIL_COVER, thumbnail_cover
    elif shorter_side is not None:
        mode, size = _SHORTER, (0, 0)
    else:
        mode, size = _NO_RESIZE, (0, 0)
    format_code = choose("format", format, FORMATS)
    filter_code = choose("filter", filter, _FILTERS)
    release = 0 if mode == _NO_RESIZE and pillow is None else pillow_code(pillow)
    is_torch = choose("resize_like", resize_like, ("pillow", "torch"))
    if is_torch and filter not in ("bilinear", "bicubic"):
        raise ValueError(f"filter is {filter!r}; torch's resize is bilinear or bicubic")
    rounding = choose("center_like", center_like, ("torchvision", "transformers"))
    if deep and format in PLANE_FORMATS:
        raise ValueError(f"format is {format!r}, which has 8 bits and cannot go with deep")
    bits = 16 if deep else 8
    table, dtype_code = _choose_table(normalize, normalize_like, dtype, format, bits, max_level)
    last = None  # The table that applies after the steps.
    if steps:
        if normalize is not None:
            if isinstance(fill, str):
                raise ValueError("fill='zeros' cannot go with steps; pad after a Normalize() step")
            last, table, normalize = table, identity_table(bits) if deep else None, None
        if format == "cmyk" and is_encoded:
            last, is_encoded = invert_table(identity_table(bits)), False
    listed = _pack_steps(steps, last)
    fills = _fill_samples(fill, table, _channels(format), bits)
    if fill is not None and center is None and window is None:
        raise ValueError("fill must be given together with center or window")
    table_kind = _WIDENING_TABLE if deep and normalize is None else _FIXED_TABLE
    if format == "cmyk":
        # No ink is 0 in an array, but 255 in the files that we write, and in any that is not plain.
        if bool(plain_cmyk) == is_encoded:
            table = invert_table(identity_table(bits) if table is None else table)
            table_kind = _INVERTING_TABLE if deep else _FIXED_TABLE
        if is_encoded and fill is not None:
            fills = [level ^ 255 for level in fills]
    space_code = 0 if colorspace is None else 1 + choose("colorspace", colorspace, COLORSPACES)
    apart = None if tables is None else np.frombuffer(tables, np.uint8)

    try:
        if center is None:
            left, top, window_width, window_height = (0, 0, 0, 0) if window is None else window
        else:
            left, top, window_width, window_height = 0, 0, *center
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
            release,
            longer_side or 0,
            is_torch,
            left,
            top,
            window_width,
            window_height,
            0 if center is None else 1 + rounding,
            fill is not None,
            *fills,
            0 if table is None else 8 * table.itemsize,
            dtype_code,
            0 if table is None else table.ctypes.data,
            0 if apart is None else apart.ctypes.data,
            0 if apart is None else apart.size,
            space_code,
            bool(plain_cmyk),
            bool(bottom_up),
            bool(stop_early),
            bool(deep),
            0 if table is None else table.shape[1],
            table_kind,
            listed.ctypes.data if steps else 0,
            len(listed),
        )
    except (TypeError, ValueError, OverflowError, struct.error):
        pass
    else:
        # The library would take a zero for an option that was not given.
        crop_is_whole = crop is None or (crop_width and crop_height)
        size_is_whole = mode in (_NO_RESIZE, _SHORTER) or (width and height)
        window_is_whole = (center is None and window is None) or (window_width and window_height)
        if (
            crop_is_whole
            and size_is_whole
            and window_is_whole
            and 0 not in (shorter_side, longer_side)
        ):
            whole = Packed(packed)
            whole.table, whole.tables, whole.steps = table, apart, (listed, last)
            return whole
    sizes = dict(crop=crop, resize=resize, fit=fit, shorter_side=shorter_side, center=center)
    sizes.update(
        longer_side=longer_side, window=window, thumbnail=thumbnail, thumbnail_cover=thumbnail_cover
    )
    given = ", ".join(f"{name}={value!r}" for name, value in sizes.items() if value is not None)
    raise ValueError(
        f"cannot take {given}: a crop or window is (x, y, width, height) and a size is "
        "(width, height), in whole numbers, with a crop's x and y from 0 and all others from 1"
    )


def upright_by_default(options: Options) -> Options:
    """Return the options for one of Hugging Face's images, which that library turns upright."""
    return options if options.get("format") in PLANE_FORMATS else {"orient": True, **options}


def fill_of(packed: bytes) -> tuple[int, ...]:
    """Return the bits of each channel's padding."""
    return _PACKED.unpack(packed)[FILL : FILL + 4]


def dtype_of(packed: Iterable[bytes]) -> str:
    """Return the one type that the samples of a batch have."""
    codes = {each[4 * DTYPE : 4 * DTYPE + 4] for each in set(packed)}
    if len(codes) > 1:
        raise ValueError("the images of a batch must have one dtype")
    return DTYPES[struct.unpack("I", codes.pop())[0] if codes else 0]


def blank_shape(packed: bytes, max_pixels: int) -> tuple[int, ...]:
    """Return the shape of the zeros that stand for a bad image under these options.

    It has no pixels unless the options fix the size, and that within the limit.
    """
    fields = _PACKED.unpack(packed)
    format_code, *_, crop_width, crop_height, mode, width, height = fields[:11]
    if mode == _NO_RESIZE:
        width, height = crop_width, crop_height
    if fields[WINDOW + 2]:
        width, height = fields[WINDOW + 2 : WINDOW + 4]
    elif mode in (_FIT, _THUMBNAIL):
        width = height = 0
    if width * height > max_pixels or fields[-1]:
        width = height = 0
    match FORMATS[format_code]:
        case "gray":
            return height, width
        case "rgb-planar":
            return 3, height, width
        case "rgba" | "bgra" | "argb" | "abgr" | "cmyk":
            return height, width, 4
    return height, width, 3


def fixed_shape(packed: bytes, max_pixels: int) -> tuple[int, ...] | None:
    """Return the shape that every good image has under these options, if there is one."""
    shape = blank_shape(packed, max_pixels)
    follows_file = FORMATS[_PACKED.unpack(packed)[0]] in ("auto", *PLANE_FORMATS)
    return shape if all(shape) and not follows_file else None
