"""Decodes the JPEG frames of DICOM files for pydicom: as its plug-in, or many as one batch."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, dcmread, uid
from pydicom.encaps import generate_frames
from pydicom.pixels.decoders.base import Decoder as PixelDecoder
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.utils import as_pixel_options

from . import DecodeError, Decoder, Options

__all__ = ["pixel_arrays", "register"]

_SYNTAXES = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)
_EOI = b"\xff\xd9"
_MOST_PADDING = 256  # The bytes at the end of a frame in which its EOI marker is looked for.
_ADOBE_SAYS_YCBCR = re.compile(rb"\xff\xee\x00\x0eAdobe.{6}\x01", re.DOTALL)


def register() -> None:
    """Add the decoding plug-in "octodct" for baseline, extended and lossless JPEG."""
    for decoder in map(get_decoder, _SYNTAXES):
        if "octodct" not in decoder.available_plugins:
            decoder.add_plugin("octodct", (__name__, "_decode_frame"))


def pixel_arrays(
    sources: Iterable[Dataset | str | os.PathLike[str] | BinaryIO],
    *,
    decoder: Decoder | None = None,
    raw: bool = False,
) -> list[NDArray[Any]]:
    """Return the pixel_array of each data set or file. All their JPEG frames are one batch.

    decoder: One that gives NumPy arrays, in place of the shared one.
    raw: Leave YCbCr as it is, as pydicom's option of that name does.

    A bad frame raises DecodeError, whose `index` is that of its source.
    """
    if isinstance(sources, Dataset | str | os.PathLike):
        raise TypeError("expected several sources; for one, pass [source]")
    datasets = [each if isinstance(each, Dataset) else dcmread(each) for each in sources]
    settings = [as_pixel_options(dataset) for dataset in datasets]
    frames, options, places = [], [], []
    for index, (dataset, own) in enumerate(zip(datasets, settings, strict=True)):
        if dataset.file_meta.TransferSyntaxUID in _SYNTAXES:
            layout: Any = {name: own.get(name) for name in ("number_of_frames", "extended_offsets")}
            for number, frame in enumerate(generate_frames(dataset.PixelData, **layout)):
                file, its_options = _prepare(frame, own)
                frames.append(file)
                options.append(its_options)
                places.append((index, number))
    batch = (decoder or _shared_decoder()).decode(frames, per_image=options, errors="report")

    decoded: list[list[NDArray[Any]]] = [[] for _ in datasets]
    for at, (index, number) in enumerate(places):
        try:
            if at in batch.errors:
                raise batch.errors[at]
            decoded[index].append(_as_stored(batch.images[at], settings[index]))
        except DecodeError as error:
            name = getattr(datasets[index], "filename", None)
            path = name if isinstance(name, str) else None
            raise DecodeError(
                error.status, f"frame {number}: {error.message}", index, path
            ) from None
    return [_finish(*each, raw) for each in zip(datasets, settings, decoded, strict=True)]


def is_available(syntax: str) -> bool:
    """pydicom asks this of a plug-in's module."""
    return syntax in _SYNTAXES


@functools.cache
def _shared_decoder() -> Decoder:
    return Decoder()


def _prepare(frame: bytes, settings: dict[str, Any]) -> tuple[bytes, Options]:
    """Return a whole JPEG file, and the options that give the samples which pydicom expects."""
    # Some writers leave the marker out. Only a strict decoder then notices a frame that was cut.
    lacks_eoi = _EOI not in frame[-_MOST_PADDING:]
    keeps_colours = settings.get("samples_per_pixel") == 3 and not (
        settings.get("photometric_interpretation") == "RGB" and _ADOBE_SAYS_YCBCR.search(frame)
    )
    return frame + _EOI if lacks_eoi else frame, _options(lacks_eoi, keeps_colours)


@functools.cache
def _options(strict: bool, keeps_colours: bool) -> Options:
    """Samples that are said to be RGB already are not converted."""
    colorspace: Any = "rgb" if keeps_colours else None
    return {"format": "auto", "deep": True, "strict": strict, "colorspace": colorspace}


def _as_stored(image: NDArray[Any], settings: dict[str, Any]) -> NDArray[Any]:
    """Return a frame's samples in the number of bits that the data set allocates."""
    shape = settings.get("rows"), settings.get("columns"), settings.get("samples_per_pixel")
    if (found := np.atleast_3d(image).shape) != shape:
        message = f"its rows, columns and samples are {found}, but the data set has {shape}"
        raise DecodeError("corrupt", message)
    if settings["bits_allocated"] == 8 and image.max() > 255:
        raise DecodeError("corrupt", "its samples exceed the 8 bits that the data set allocates")
    return image.astype(f"<u{settings['bits_allocated'] // 8}", copy=False)


def _decode_frame(frame: bytes, runner: Any) -> memoryview:
    """The plug-in. From pixel_arrays(), the runner brings frames that are decoded already."""
    runner.set_option("planar_configuration", 0)
    if decoded := runner.get_option("octodct_frames"):
        image = next(decoded)
    else:
        file, options = _prepare(frame, runner.options)
        image = _as_stored(_shared_decoder().decode([file], **options).images[0], runner.options)
    return memoryview(image).cast("B")


@functools.cache
def _own_pixel_decoder(syntax: uid.UID) -> PixelDecoder:
    """It has the plug-in whether or not register() was called."""
    decoder = PixelDecoder(syntax)
    decoder.add_plugin("octodct", (__name__, "_decode_frame"))
    return decoder


def _finish(
    dataset: Dataset, settings: dict[str, Any], frames: list[NDArray[Any]], raw: bool
) -> NDArray[Any]:
    syntax = dataset.file_meta.TransferSyntaxUID
    if syntax not in _SYNTAXES:
        return get_decoder(syntax).as_array(dataset, raw=raw, **settings)[0]
    if settings["samples_per_pixel"] == 1 and len(frames) == settings["number_of_frames"]:
        # pydicom would copy these twice more, which takes longer than decoding them.
        array = np.stack(frames) if len(frames) > 1 else frames[0]
        array = array.view(f"<{'ui'[dataset.PixelRepresentation]}{array.itemsize}")
        if (unused := settings["bits_allocated"] - settings["bits_stored"]) > 0:
            array <<= unused
            array >>= unused
        return array
    settings = settings | {"octodct_frames": iter(frames)}
    return _own_pixel_decoder(syntax).as_array(dataset.PixelData, raw=raw, **settings)[0]
