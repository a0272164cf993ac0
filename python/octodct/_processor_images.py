"""Opens the files that are given to a wrapped image processor, and decodes no JPEG file yet."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import Any

from PIL import Image, ImageOps

from . import DecodeError, probe
from ._fallback import refusal_of

File = bytes | bytearray | memoryview | str | os.PathLike[str]


class Undecoded(Image.Image):
    """A JPEG file that passes for Pillow's RGB image of it, as transformers' checks demand.

    Pillow decodes it only if someone asks this object for its pixels.
    """

    def __init__(
        self, contents: bytes, size: tuple[int, int], orient: bool, index: int, path: str | None
    ) -> None:
        super().__init__()
        self._mode, self._size = "RGB", size
        self.contents, self.orient, self.index, self.path = contents, orient, index, path

    def load(self) -> Any:
        if self._im is None:
            self.im = self.by_pillow().im
        return super().load()

    def by_pillow(self) -> Image.Image:
        return _open_with_pillow(self.contents, self.orient, self.index, self.path)

    def __reduce__(self) -> tuple[Any, ...]:
        return Undecoded, (self.contents, self.size, self.orient, self.index, self.path)


def open_file(file: File, orient: bool, index: int) -> Image.Image:
    """Return an RGB image, which is Undecoded if the file is JPEG. `index` is for errors."""
    if isinstance(file, str | os.PathLike):
        contents, path = Path(file).read_bytes(), os.fspath(file)
    else:
        contents, path = bytes(file), None
    try:
        height, width, _ = probe(contents, orient=orient, strict=True).shape
    except DecodeError:
        return _open_with_pillow(contents, orient, index, path)
    if Image.MAX_IMAGE_PIXELS is not None and width * height > Image.MAX_IMAGE_PIXELS:
        return _open_with_pillow(contents, orient, index, path)  # It warns of this, or refuses.
    return Undecoded(contents, (width, height), orient, index, path)


def _open_with_pillow(contents: bytes, orient: bool, index: int, path: str | None) -> Image.Image:
    try:
        image: Image.Image = Image.open(io.BytesIO(contents))
        return (ImageOps.exif_transpose(image) if orient else image).convert("RGB")
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise DecodeError(*refusal_of(error), index, path) from error
