"""The settings of the encoder, and their packed form for the library."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from . import _structs
from ._checks import check_count, choose

Subsampling = Literal["4:4:4", "4:2:2", "4:2:0", "4:4:0", "4:1:1"]

# In the order of the library's enumerations, from 1.
_SUBSAMPLINGS = ("4:4:4", "4:2:2", "4:2:0", "4:4:0", "4:1:1")
_TYPES = ("jpeg", "png")
_PNG_STORED = -1
_ONLY_FOR_JPEG = (
    "quality",
    "quantizers",
    "subsampling",
    "optimize",
    "progressive",
    "restart_rows",
    "max_bytes",
)
_MOST_IN_A_FIELD = 16  # Bits.

# The values of odct_keep. Only a lossless transform has the last two kinds.
_KINDS = {
    "icc": 1,
    "exif": 2,
    "gps": 4,
    "xmp": 8,
    "iptc": 16,
    "comment": 32,
    "density": 64,
    "serial": 128,
    "copyright": 512,
    "all": 255,
    "none": 0,
}
_LOSSLESS_KINDS = _KINDS | {"other": 1024, "trailer": 2048, "all": 255 | 1024 | 2048}
_KEEP_NONE = 256


class Extras(TypedDict, total=False):
    """The settings that encode() takes only by name."""

    type: Literal["jpeg", "png"]
    png_level: int | None
    quantizers: Sequence[Sequence[int]] | None
    max_bytes: int | None
    restart_rows: int
    dpi: tuple[int, int] | None
    icc: bytes | None
    exif: bytes | None
    xmp: bytes | None
    comment: bytes | str | None


class Encoding(Extras, total=False):
    """How to write a file. A JPEG file is the one that Pillow's save() writes with these settings.

    type: "jpeg", the default, or "png". A PNG file keeps alpha, and the bits of a deep file. It
        takes none of the settings from `quality` to `restart_rows`.
    png_level: From 0, not compressed, to 9, the smallest. The default is 1. A GPU writes 0 and 1
        by itself, to the same pixels as the host but not the same bytes.
    quality: 1 to 100. The default is 90.
    quantizers: In place of a quality, 1 to 4 tables of 64 factors, row by row.
    max_bytes: Take the highest quality, up to `quality` or else 100, at which the file has no more
        bytes than this. An image that is larger even at quality 1 fails.
    subsampling: "4:4:4", "4:2:2", "4:2:0", "4:4:0" or "4:1:1". The default is "4:2:0", but "4:4:4"
        for gray and CMYK.
    optimize: Make the Huffman tables for each image.
    progressive: Write libjpeg-turbo's usual progressive scans.
    restart_rows: Rows of MCUs between restart markers.
    dpi: (x, y).
    icc, exif, xmp, comment: Metadata, written as it is given.
    keep: The metadata to take over from a source file, made true of the output: "all", or some of
        "icc", "exif", "gps", "serial", "xmp", "iptc", "comment", "density" and "copyright". A "-"
        before a kind leaves it out, as in ["all", "-gps"]. The default is "icc", and without it the
        pixels are converted to sRGB. The orientation is always taken over. With "none" there is no
        metadata at all, and the pixels are turned upright after all other options.
    """

    quality: int | None
    subsampling: Subsampling | None
    optimize: bool
    progressive: bool
    keep: str | Collection[str]


def _pack_quantizers(quantizers: Sequence[Sequence[int]]) -> bytes:
    factors = np.asarray(quantizers)
    is_shaped = factors.shape[1:] in ((64,), (8, 8)) and 1 <= len(factors) <= 4
    if not is_shaped or factors.dtype.kind not in "iu" or factors.min() < 1 or factors.max() > 8191:
        raise ValueError("quantizers are 1 to 4 tables of 64 whole numbers from 1 to 8191")
    return factors.astype(np.uint16).tobytes()


def _pack_keep(keep: str | Collection[str], kinds: dict[str, int]) -> int:
    words = [keep] if isinstance(keep, str) else list(keep)
    named = left_out = 0
    for word in words:
        choose("keep", kind := str(word).removeprefix("-"), tuple(kinds))
        if kind == word:
            named |= kinds[kind]
        else:
            left_out |= kinds[kind]
    if left_out and not named:
        raise ValueError(f"keep is {keep!r}; also name what to keep, such as 'all'")
    return named & ~left_out or _KEEP_NONE


def pack_recoding(keep: str | Collection[str], **coding: Any) -> _structs.Encoding:
    """Return the odct_encoding of a lossless transform, with the `coding` of an Encoding."""
    packed = pack_encoding(**coding)
    packed.keep = _pack_keep(keep, _LOSSLESS_KINDS)
    return packed


def _pack_type(packed: _structs.Encoding, given: dict[str, Any]) -> None:
    kind = given.get("type", "jpeg")
    packed.type = choose("type", kind, _TYPES)
    for name in _ONLY_FOR_JPEG if kind == "png" else ():
        if getattr(packed, name):
            raise ValueError(f"{name} is for type='jpeg', but the type is 'png'")
    if "png_level" in given:
        if kind != "png":
            raise ValueError("png_level is for type='png', but the type is 'jpeg'")
        if given["png_level"] not in range(10):
            raise ValueError(f"png_level is {given['png_level']!r}; allowed are 0 to 9")
        packed.png_level = int(given["png_level"]) or _PNG_STORED


def pack_encoding(**settings: Any) -> _structs.Encoding:
    """Check an Encoding, and return it as the library takes it."""
    for name in settings.keys() - Encoding.__annotations__.keys():
        raise TypeError(f"{name!r} is no setting; there are {', '.join(Encoding.__annotations__)}")
    given = {name: value for name, value in settings.items() if value is not None}
    if given.get("quality", 1) not in range(1, 101):
        raise ValueError(f"quality is {given['quality']!r}; allowed are 1 to 100")
    if "quality" in given and "quantizers" in given:
        raise ValueError("give either a quality or quantizers, not both")
    packed = _structs.Encoding(
        quality=int(given.get("quality", 0)),
        restart_rows=check_count("restart_rows", given.get("restart_rows", 0), 0, _MOST_IN_A_FIELD),
        optimize=bool(given.get("optimize")),
        progressive=bool(given.get("progressive")),
    )
    if given.get("keep"):
        packed.keep = _pack_keep(given["keep"], _KINDS)
    if "max_bytes" in given:
        packed.max_bytes = check_count("max_bytes", given["max_bytes"], 1, 64)
    if "quantizers" in given:
        packed.quantizers = _pack_quantizers(given["quantizers"])
        packed.quantizer_count = len(given["quantizers"])
    if "subsampling" in given:
        packed.subsampling = 1 + choose("subsampling", given["subsampling"], _SUBSAMPLINGS)
    if "dpi" in given:
        x, y = (check_count("dpi", each, 1, _MOST_IN_A_FIELD) for each in given["dpi"])
        packed.density_unit, packed.x_density, packed.y_density = 1, x, y
    if isinstance(given.get("comment"), str):
        given["comment"] = given["comment"].encode()
    for name in given.keys() & ("icc", "exif", "xmp", "comment"):
        contents = bytes(memoryview(given[name]))
        setattr(packed, name, _structs.Block(contents, len(contents)))
    _pack_type(packed, given)
    return packed
