"""Makes Pillow decode large JPEG files on the GPU.

Pillow still opens each file and reads its header. Only the loading of the pixels is replaced, and
whatever the device does not decode without complaint goes on to Pillow's own decoder.
"""

from __future__ import annotations

import os
import threading
import time
import warnings
from typing import Any

import numpy as np
from PIL import Image, ImageFile, JpegImagePlugin

from . import DecodeError, Decoder, DeviceError, Options, devices, encode, probe

__all__ = ["register"]

# A GPU is started once Pillow has spent this long on files that it could have taken.
_PATIENCE_SECONDS = 2.0
# The format that has Pillow's own layout, for each of its decoder's raw modes.
_FORMATS: dict[str, Any] = {"RGB": "rgba", "L": "gray", "CMYK;I": "cmyk"}

_pillow_load = JpegImagePlugin.JpegImageFile.load


def register(decoder: Decoder | None = None, *, min_pixels: int = 1_000_000) -> None:
    """Make Image.open() decode JPEG through octodct, with the same results and errors.

    decoder: One to use from the first image on. By default a GPU is started in the background, and
        only in a program that decodes enough to repay that.
    min_pixels: Smaller files stay with Pillow, which is through before a GPU would answer.
    """
    _plugin.finish_starting()
    _plugin.decoder, _plugin.min_pixels = decoder, min_pixels
    _plugin.seconds_left = _PATIENCE_SECONDS if decoder is None else None
    Image.register_decoder("octodct", _AlreadyDecoded)
    jpeg_class: Any = JpegImagePlugin.JpegImageFile
    jpeg_class.load, jpeg_class.__arrow_c_array__ = _load, _export_to_arrow


class _Plugin:
    """The decoder, or how long it is until one is started."""

    def __init__(self) -> None:
        self.decoder: Decoder | None = None
        self.min_pixels = 0
        self.seconds_left: float | None = None  # None if no decoder is going to be started.
        self._lock = threading.Lock()
        self._starter: threading.Thread | None = None

    def count_pillows_time(self, seconds: float) -> None:
        with self._lock:
            if self.seconds_left is None:
                return
            self.seconds_left -= seconds
            if self.seconds_left <= 0:
                self.seconds_left = None
                self._starter = threading.Thread(target=self._start, name="octodct-start")
                self._starter.start()

    def _start(self) -> None:
        """Any other device than a GPU is slower than Pillow."""
        if any(device.is_default and device.type == "gpu" for device in devices()):
            decoder = Decoder(route="device")
            decoder.decode([encode(np.zeros((64, 64, 3), np.uint8), route="host")], format="rgba")
            self.decoder = decoder

    def finish_starting(self) -> None:
        if self._starter is not None:
            self._starter.join()

    def leave_to_pillow(self) -> None:
        """In a forked child OpenCL may be unusable, and its siblings would each start the GPU."""
        self.decoder = self.seconds_left = self._starter = None
        self._lock = threading.Lock()


_plugin = _Plugin()
os.register_at_fork(before=_plugin.finish_starting, after_in_child=_plugin.leave_to_pillow)


class _AlreadyDecoded(ImageFile.PyDecoder):
    """Lets Pillow's load() close the file and keep its books, for an image that has its pixels."""

    _pulls_fd = True

    def decode(self, buffer: Any) -> tuple[int, int]:
        return -1, 0


def _load(image: Any) -> Any:
    options, decoder = _choose_options(image), _plugin.decoder
    if options is None:
        return _pillow_load(image)
    if decoder is None:
        start = time.thread_time()
        access = _pillow_load(image)
        _plugin.count_pillows_time(time.thread_time() - start)
        return access
    if (pixels := _decode(image, decoder, options)) is not None:
        # Image.frombuffer() would copy RGB, which takes longer than decoding it.
        core = Image.core  # type: ignore[attr-defined]
        image.im = core.map_buffer(pixels, image.size, "raw", 0, (image.mode, 0, 1))
        image.tile = [image.tile[0]._replace(codec_name="octodct")]
        image._is_mapped = True
    return _pillow_load(image)


def _export_to_arrow(image: Any, requested_schema: object = None) -> Any:
    """Before release 13, Pillow crashes when it exports pixels that it has not allocated."""
    image.load()
    own = image.copy() if getattr(image, "_is_mapped", False) else image
    return Image.Image.__arrow_c_array__(own, requested_schema)


def _choose_options(image: Any) -> Options | None:
    """Return what gives the pixels that Pillow is about to load, or None to leave them to it."""
    if len(image.tile) != 1 or image.fp is None or image.format not in ("JPEG", "MPO"):
        return None
    tile = image.tile[0]
    if not isinstance(tile, ImageFile._Tile) or tile[:2] != ("jpeg", (0, 0, *image.size)):
        return None
    rawmode, stored_mode = image.tile[0].args
    divisor = image.decoderconfig[0] if image.decoderconfig else 1  # As draft() has set it.
    is_small = image.width * image.height * divisor**2 < _plugin.min_pixels
    if is_small or image.info.get("progressive") or stored_mode or rawmode not in _FORMATS:
        return None
    return {"format": _FORMATS[rawmode], "scale": 1 / divisor, "strict": True}


def _decode(image: Any, decoder: Decoder, options: Options) -> Any:
    """Return the device's pixels, or None."""
    image.fp.seek(image.tile[0].offset)
    # What follows the image may be a whole video. A file beyond this bound looks truncated.
    samples = int(image.width * image.height * image.layers / options["scale"] ** 2)
    contents = image.fp.read(2 * samples + (1 << 20))
    try:
        info = probe(contents, **options)
        if info.arithmetic or info.process == "lossless" or info.shape[1::-1] != image.size:
            return None
        batch = decoder.decode([contents], **options)
    except DecodeError:
        return None
    except DeviceError as error:
        _plugin.decoder = None
        warnings.warn(f"Pillow decodes from now on: {error}", RuntimeWarning, stacklevel=3)
        return None
    # The host route runs another libjpeg-turbo than Pillow's, which may read an odd file otherwise.
    return None if batch.routes == ["host"] else batch.images[0]
