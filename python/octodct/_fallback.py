"""Has Pillow decode the files that the library does not, to pixels that take the same steps."""

from __future__ import annotations

import contextlib
import io
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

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


class Picture:
    """An image as it is stored, in the format that the library is to get it in."""

    def __init__(self, image: Image.Image, format: str) -> None:
        own = "L" if image.mode in ("1", "L", "LA") else "CMYK" if image.mode == "CMYK" else "RGB"
        self._mode = "L" if format == "gray" or (format == "auto" and own == "L") else "RGB"
        self._is_bgr = format == "bgr"
        self.array = self._array_of(image)
        self.orientation = _orientation_of(image)
        self.profile = profile_of(image, is_gray=own == "L")
        # The colours that the profile describes, where the array has others.
        self._original = image.convert(own) if self.profile and own != self._mode else None

    def _array_of(self, image: Image.Image) -> Any:
        array = np.asarray(image.convert(self._mode))
        return array[..., ::-1] if self._is_bgr else array

    def prepare_for_srgb(self) -> None:
        """Convert now if the library cannot. A profile that fails here gets its warning there."""
        if self._original is not None:
            with contextlib.suppress(ImageCms.PyCMSError):
                profiles = io.BytesIO(self.profile), ImageCms.createProfile("sRGB")
                transform = ImageCms.buildTransform(*profiles, self._original.mode, "RGB")
                self.array, self.profile = self._array_of(transform.apply(self._original)), b""


def refusal_of(error: Exception) -> tuple[str, str]:
    """Return a DecodeError's status and message for what Pillow has raised."""
    if isinstance(error, UnidentifiedImageError):
        return "not-jpeg", "not an image that Pillow knows"
    status = "truncated" if "truncated" in str(error).lower() else "corrupt"
    is_too_large = isinstance(error, Image.DecompressionBombError)
    return "limit" if is_too_large else status, f"Pillow refuses it: {error}"


def load(files: Files, at: int, format: str, max_pixels: int) -> Picture:
    """Raise DecodeError if Pillow refuses the file."""
    try:
        image = Image.open(io.BytesIO(files.read_again(at)))
        if (count := image.width * image.height) <= max_pixels:
            return Picture(image, format)
        status, message = "limit", f"{count} pixels are more than the max_pixels of {max_pixels}"
    except Exception as error:  # Its plugins raise all kinds.
        status, message = refusal_of(error)
    raise files.error(at, status, message)
