"""Finds the colour profile that one of Pillow's images has or implies."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Sequence

from PIL import ExifTags, Image

from . import _core
from ._errors import DecodeWarning
from ._structs import Colorimetry

# The x and y of white, red, green and blue.
_SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_ADOBE_RGB = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_ADOBE_GAMMA = 563 / 256
_INTEROP_INDEX, _EXIF_SRGB = 1, 1


def _states_adobe_rgb(image: Image.Image) -> bool:
    with contextlib.suppress(Exception):  # As in the library, broken EXIF spoils no image.
        exif = image.getexif()
        space = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace)
        index = exif.get_ifd(ExifTags.IFD.Interop).get(_INTEROP_INDEX)
        return bool(index == "R03" and space != _EXIF_SRGB)
    return False


def _means_srgb(gamma: float, points: Sequence[float]) -> bool:
    """Many programs state sRGB by these values alone. The command has the same tolerances."""
    pairs = zip(points, _SRGB, strict=False)
    return (not gamma or abs(gamma - 2.2) < 0.03) and all(abs(a - b) < 1e-3 for a, b in pairs)


def profile_of(image: Image.Image, is_gray: bool) -> bytes:
    """Return the profile of a loaded image, or b"" for none. `is_gray` is of its final pixels."""
    if icc := image.info.get("icc_profile"):
        return bytes(icc)
    if image.mode == "CMYK" or "srgb" in image.info:
        return b""
    gamma = 1 / image.info["gamma"] if image.info.get("gamma") else 0.0
    points = () if is_gray else tuple(image.info.get("chromaticity", ()))[: len(_SRGB)]
    if not (gamma or points or is_gray) and _states_adobe_rgb(image):
        gamma, points = _ADOBE_GAMMA, _ADOBE_RGB
    if _means_srgb(gamma, points):
        return b""
    try:
        return _core.make_icc(bytes(Colorimetry(gamma=gamma, points=points, gray=is_gray)))
    except ValueError as error:
        warnings.warn(f"gAMA and cHRM are ignored: {error}", DecodeWarning, stacklevel=2)
        return b""
