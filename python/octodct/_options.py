"""The options of one image, and the names of the library's enumerations."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from .steps import Filter, ResizeLike, Step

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


class ArrayOptions(TypedDict, total=False):
    """Every option but the pixel format and `deep`."""

    scale: float
    smooth: bool
    srgb: bool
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
    resize_like: ResizeLike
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
    srgb: Convert from the image's colour profile to sRGB, as ImageCms.profileToProfile. It comes
        first, but after a thumbnail's resize.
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
    filter: "bicubic" (the default), "box", "bilinear", "lanczos", "nearest" or "area".
    resize_like: "torch" resizes as torch does a uint8 tensor, which is bilinear, bicubic or
        Lanczos, and "opencv" as cv2.resize, which is bilinear or area.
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


def channels_of(format: str) -> int:
    return 4 if format in ("rgba", "bgra", "argb", "abgr", "cmyk") else 1 if format == "gray" else 3
