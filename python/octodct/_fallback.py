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


def load(files: Files, at: int, max_pixels: int) -> tuple[Any, int, bytes]:
    """Return an image as it is stored, in RGB, its orientation and its profile.

    Raise DecodeError if Pillow refuses it.
    """
    try:
        image = Image.open(io.BytesIO(files.read_again(at)))
        if (count := image.width * image.height) <= max_pixels:
            array = np.asarray(image.convert("RGB"))
            return array, _orientation_of(image), profile_of(image, is_gray=False)
        status, message = "limit", f"{count} pixels are more than the max_pixels of {max_pixels}"
    except UnidentifiedImageError:
        status, message = "not-jpeg", "not an image that Pillow knows"
    except Exception as error:  # Its plugins raise all kinds.
        status = "truncated" if "truncated" in str(error).lower() else "corrupt"
        message = f"Pillow refuses it: {error}"
    raise files.error(at, status, message)
