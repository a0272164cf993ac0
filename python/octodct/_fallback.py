"""What the library does to a JPEG file, done by Pillow to any other."""

from __future__ import annotations

import contextlib
import io
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import ExifTags, Image, UnidentifiedImageError

from ._errors import DecodeError
from ._geometry import geometry_of
from ._options import Options, fill_of, pack
from ._sources import FilePart, Files, read
from ._tables import NUMPY_TYPES

# What turns an image of each EXIF orientation upright.
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


class Picture(NamedTuple):
    image: Image.Image  # In RGB, and as it is stored.
    orientation: int


def _orientation_of(image: Image.Image) -> int:
    with contextlib.suppress(Exception):  # As in the library, broken EXIF spoils no image.
        if (orientation := image.getexif().get(ExifTags.Base.Orientation)) in _TURNS:
            return int(orientation)
    return 1


def is_large(sizes: Any) -> Any:
    """Tell which of these (width, height) Pillow may refuse by its own limit."""
    return sizes.prod(axis=1) > (Image.MAX_IMAGE_PIXELS or np.inf)


def load(files: Files, at: int, max_pixels: int) -> Picture | DecodeError:
    """Return the picture, or why Pillow gives none."""
    source: Any = files.contents[at]
    index, path = files.indices[at], files.paths.get(at)
    if isinstance(source, tuple):
        name = source[0] if isinstance(source[0], int) else path
        source = FilePart(name or "", source[1], None if source[2] < 0 else source[2])
    try:
        image: Image.Image = Image.open(io.BytesIO(read(source, index, files.max_file_size)))
        if (pixels := image.width * image.height) > max_pixels:
            message = f"{pixels} pixels are more than the max_pixels of {max_pixels}"
            return DecodeError("limit", message, index, path)
        return Picture(image.convert("RGB"), _orientation_of(image))
    except UnidentifiedImageError:
        return DecodeError("not-jpeg", "not an image that Pillow knows", index, path)
    except Exception as error:  # Its plugins raise all kinds.
        status = "truncated" if "truncated" in str(error).lower() else "corrupt"
        return DecodeError(status, f"Pillow refuses it: {error}", index, path)


def _resize(image: Image.Image, size: tuple[int, int], options: Options) -> Any:
    name = options.get("filter", "bicubic")
    if options.get("resize_like") != "torch":
        return np.array(image.resize(size, Image.Resampling[name.upper()]))
    planes = torch.from_numpy(np.array(image)).permute(2, 0, 1)[None]
    resized = torch.nn.functional.interpolate(planes, size[::-1], mode=name, antialias=True)
    return resized[0].permute(1, 2, 0).numpy()


def render(picture: Picture, options: Options, dtype: str) -> Any:
    """Return an array as the library's would be. Raises ValueError if the options do not suit."""
    if options.get("scale", 1) != 1 or options["format"] not in ("rgb", "rgb-planar"):
        raise ValueError("Pillow gives only RGB, at full scale")
    if options.get("deep"):
        raise ValueError("Pillow gives no deep samples")
    image = picture.image
    if options.get("orient") and picture.orientation in _TURNS:
        image = image.transpose(_TURNS[picture.orientation])
    (x, y, width, height), resized, window, flip = geometry_of(options, *image.size)
    if x + width > image.width or y + height > image.height:
        raise ValueError(f"the crop must lie inside the {image.width}x{image.height} image")
    pixels = _resize(image.crop((x, y, x + width, y + height)), resized, options)

    x, y, width, height = window
    pixels = pixels[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    rows, columns, _ = pixels.shape
    if not pixels.size or (options.get("fill") is None and (columns, rows) != (width, height)):
        raise ValueError(f"the window must lie inside the resized {resized[0]}x{resized[1]} image")
    packed = pack(**options)
    samples = pixels if packed.table is None else packed.table[np.arange(3), pixels]
    canvas = np.full((height, width, 3), fill_of(packed)[:3], samples.dtype)
    canvas[max(-y, 0) :, max(-x, 0) :][:rows, :columns] = samples
    canvas = canvas[:, ::-1] if flip else canvas
    canvas = canvas[::-1] if options.get("bottom_up") else canvas
    canvas = canvas if options["format"] == "rgb" else canvas.transpose(2, 0, 1)
    return canvas.copy().view(NUMPY_TYPES[dtype])
