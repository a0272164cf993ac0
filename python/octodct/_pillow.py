"""Turns one of Pillow's images into the pixels that a viewer shows of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PIL import ExifTags, Image, ImageOps

from ._profiles import profile_of

if TYPE_CHECKING:
    from ._encoding import Encoding

# The mode in which the encoder takes each mode of 8 bits or fewer.
_MODES = {
    **dict.fromkeys(("1", "L"), "L"),
    **dict.fromkeys(("LA", "La"), "LA"),
    **dict.fromkeys(("RGB", "RGBX", "YCbCr", "HSV"), "RGB"),
    **dict.fromkeys(("RGBA", "RGBa", "P", "PA"), "RGBA"),
    "CMYK": "CMYK",
}


def as_shown(
    image: Image.Image, format: str | None, index: int, settings: Encoding
) -> tuple[Image.Image, str | None, bytes]:
    """Return an upright image whose array the encoder takes, its format and its profile."""
    if image.mode not in _MODES:
        raise ValueError(f"image {index} has the mode {image.mode}; convert it to RGB first")
    image.load()  # Pillow turns a TIFF file here, and may find a PNG file's EXIF only now.
    mode = _MODES[image.mode]
    if "transparency" in image.info and mode in ("L", "RGB"):  # One colour stands for that.
        mode += "A"
    # The caller may know better, but only of channels that are passed on as they are.
    if format and (mode != image.mode or (mode == "CMYK") != (format == "cmyk")):
        raise ValueError(f"image {index} has the mode {image.mode}; leave out format={format!r}")
    profile = profile_of(image, is_gray=mode in ("L", "LA"))
    if _is_turned(image) and not _states_orientation(settings):
        image = ImageOps.exif_transpose(image)
    shown = image if mode == image.mode else image.convert(mode)
    return shown, "cmyk" if mode == "CMYK" else format, profile


def _is_turned(image: Image.Image) -> bool:
    return image.getexif().get(ExifTags.Base.Orientation) in range(2, 9)


def _states_orientation(settings: Encoding) -> bool:
    """Return whether the metadata that is going to be written makes a viewer turn the file."""
    carrier = Image.new("L", (1, 1))
    for name, contents in ("exif", settings.get("exif")), ("xmp", settings.get("xmp")):
        if contents:
            carrier.info[name] = bytes(contents)
    return _is_turned(carrier)
