"""Has Pillow decode the files that the library does not, to pixels that take the same steps."""

from __future__ import annotations

import contextlib
import io
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ._files import Files
from ._profiles import profile_of


def _orientation_of(image: Image.Image) -> int:
    with contextlib.suppress(Exception):  # As in the library, broken EXIF spoils no image.
        if (orientation := image.getexif().get(ExifTags.Base.Orientation, 1)) in range(2, 9):
            return int(orientation)
    return 1


def is_large(sizes: Any) -> Any:
    """Tell which of these (width, height) Pillow may refuse by its own limit."""
    return sizes.prod(axis=1) > (Image.MAX_IMAGE_PIXELS or np.inf)


def _convert(image: Image.Image, format: str) -> Any:
    is_gray = format == "gray" or (format == "auto" and image.mode in ("1", "L", "LA"))
    array = np.asarray(image.convert("L" if is_gray else "RGB"))
    return array[..., ::-1] if format == "bgr" else array


def load(files: Files, at: int, format: str, max_pixels: int) -> tuple[Any, int, bytes]:
    """Return an image as it is stored, its orientation and its profile.

    Raise DecodeError if Pillow refuses it.
    """
    try:
        image = Image.open(io.BytesIO(files.read_again(at)))
        if (count := image.width * image.height) <= max_pixels:
            array = _convert(image, format)
            return array, _orientation_of(image), profile_of(image, is_gray=array.ndim == 2)
        status, message = "limit", f"{count} pixels are more than the max_pixels of {max_pixels}"
    except UnidentifiedImageError:
        status, message = "not-jpeg", "not an image that Pillow knows"
    except Exception as error:  # Its plugins raise all kinds.
        status = "truncated" if "truncated" in str(error).lower() else "corrupt"
        message = f"Pillow refuses it: {error}"
    raise files.error(at, status, message)
