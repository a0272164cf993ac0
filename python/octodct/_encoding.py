"""The settings of the encoder, and their packed form for the extension."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, Literal, TypedDict

import numpy as np

from ._checks import check_count, choose

Subsampling = Literal["4:4:4", "4:2:2", "4:2:0", "4:4:0", "4:1:1"]

# In the order of the library's enumerations, from 1.
_SUBSAMPLINGS = ("4:4:4", "4:2:2", "4:2:0", "4:4:0", "4:1:1")
_KINDS = ("icc", "exif", "gps", "xmp", "iptc", "comment", "density", "serial")
_KEEP_NONE = 1 << len(_KINDS)
_MOST_IN_A_FIELD = 16  # Bits.


class Extras(TypedDict, total=False):
    """The settings that encode() takes only by name."""

    quantizers: Sequence[Sequence[int]] | None
    restart_rows: int
    dpi: tuple[int, int] | None
    icc: bytes | None
    exif: bytes | None
    xmp: bytes | None
    comment: bytes | str | None


class Encoding(Extras, total=False):
    """How to write a JPEG file. It is the file that Pillow's save() writes with these settings.

    quality: 1 to 100. The default is 90.
    quantizers: In place of a quality, 1 to 4 tables of 64 factors, row by row.
    subsampling: "4:4:4", "4:2:2", "4:2:0", "4:4:0" or "4:1:1". The default is "4:2:0", but "4:4:4"
        for gray and CMYK.
    optimize: Make the Huffman tables for each image.
    progressive: Write libjpeg-turbo's usual progressive scans.
    restart_rows: Rows of MCUs between restart markers.
    dpi: (x, y).
    icc, exif, xmp, comment: Metadata, written as it is given.
    keep: The metadata to take over from a source file, made true of the output: "all", or some of
        "icc", "exif", "gps", "serial", "xmp", "iptc", "comment" and "density". The orientation is
        always taken over, and by default nothing else. With "none" there is no metadata at all, and
        the pixels are turned upright after all other options.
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


def _pack_keep(keep: str | Collection[str]) -> int:
    if isinstance(keep, str):
        if keep == "none":
            return _KEEP_NONE
        keep = _KINDS if keep == "all" else (keep,)
    return sum(1 << choose("keep", kind, _KINDS) for kind in set(keep))


def pack_encoding(
    *,
    quality: int | None = None,
    quantizers: Sequence[Sequence[int]] | None = None,
    subsampling: Subsampling | None = None,
    optimize: bool = False,
    progressive: bool = False,
    restart_rows: int = 0,
    dpi: tuple[int, int] | None = None,
    icc: bytes | None = None,
    exif: bytes | None = None,
    xmp: bytes | None = None,
    comment: bytes | str | None = None,
    keep: str | Collection[str] = (),
    **unknown: object,
) -> tuple[Any, ...]:
    """Check the settings, and put them in the order of take_encoding() in extension/encode.c."""
    for name in unknown:
        raise TypeError(f"{name!r} is no setting; there are {', '.join(Encoding.__annotations__)}")
    if quality is not None and quality not in range(1, 101):
        raise ValueError(f"quality is {quality!r}; allowed are 1 to 100")
    if quality is not None and quantizers is not None:
        raise ValueError("give either a quality or quantizers, not both")
    density = 0, 0, 0
    if dpi is not None:
        x, y = (check_count("dpi", each, 1, _MOST_IN_A_FIELD) for each in dpi)
        density = 1, x, y
    text = comment.encode() if isinstance(comment, str) else comment
    return (
        int(quality or 0),
        b"" if quantizers is None else _pack_quantizers(quantizers),
        0 if subsampling is None else 1 + choose("subsampling", subsampling, _SUBSAMPLINGS),
        check_count("restart_rows", restart_rows, 0, _MOST_IN_A_FIELD),
        optimize,
        progressive,
        density,
        _pack_keep(keep),
        *(b"" if each is None else bytes(memoryview(each)) for each in (icc, exif, xmp, text)),
    )


class FileOutput:
    """The files of a batch, which the extension puts into `places` when it is waited for."""

    buffer = 0

    def __init__(self, count: int, source: object = None) -> None:
        self.places: list[Any] = [None] * count
        self._source = source  # What must outlive the work.

    def finish(self, failed: Collection[int]) -> Any:
        return self.places
