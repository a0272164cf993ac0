"""The calls that take one image, on decoders that the whole process shares."""

from __future__ import annotations

import functools
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, cast, overload

from ._coefficients import Coefficients
from ._cuda import ordinal_of
from ._decoder import Decoder, Route
from ._encoding import Encoding, Extras, Subsampling
from ._lossless import TransformOptions
from ._options import ArrayFormat, ArrayOptions, Options
from ._pixels import cuda_ordinal
from ._sources import Source
from .steps import Step

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from typing_extensions import Unpack


@functools.cache
def _shared_decoder(device: str | None, route: Route) -> Decoder:
    return Decoder(device, route=route)


def _decoder_for(source: Source, device: str | int | None, route: Route) -> Decoder:
    if source is None:  # Only among others is it a missing cell.
        raise TypeError("the image is of type NoneType; expected bytes, a path or a binary file")
    name = None if device is None else str(device)
    return _shared_decoder(f"cuda:{ordinal_of(name)}" if name == "cuda" else name, route)


def _encoder_for(samples: Any, device: str | int | None, route: Route) -> Decoder:
    """Unless a device is named, an array in CUDA memory is encoded on the GPU that holds it."""
    if device is None and (ordinal := cuda_ordinal(samples)) is not None:
        device = f"cuda:{ordinal}"
    return _shared_decoder(None if device is None else str(device), route)


@overload
def decode(
    source: Source,
    *,
    device: None = None,
    route: Route = "auto",
    format: ArrayFormat = "rgb",
    fallback: bool = False,
    **options: Unpack[ArrayOptions],
) -> NDArray[np.uint8]: ...


@overload
def decode(
    source: Source,
    *,
    device: str | int | None = None,
    route: Route = "auto",
    encode: Encoding | None = None,
    fallback: bool = False,
    **options: Unpack[Options],
) -> Any: ...


def decode(
    source: Source,
    *,
    device: str | int | None = None,
    route: Route = "auto",
    encode: Encoding | None = None,
    fallback: bool = False,
    **options: Any,
) -> Any:
    """Decode one image from bytes, a buffer, a path, a FilePart or a binary file object.

    Returns a NumPy array, a CudaArray for a CUDA device, or bytes with `encode`. Decoder explains
    `device`, `route` and `fallback`, and Options the rest. Raises DecodeError for a bad image.
    """
    decoder = _decoder_for(source, device, route)
    # As keywords, the options could include a batch's arguments, such as `errors`.
    own = cast(Options, options)
    return decoder.decode([source], per_image=[own], encode=encode, fallback=fallback).images[0]


def encode(
    array: Any,
    quality: int | None = None,
    subsampling: Subsampling | None = None,
    optimize: bool = False,
    progressive: bool = False,
    *,
    format: ArrayFormat | None = None,
    steps: Sequence[Step] = (),
    device: str | int | None = None,
    route: Route = "auto",
    **extras: Unpack[Extras],
) -> bytes:
    """Encode one uint8 array, CUDA tensor or Pillow image, by default at quality 90 and 4:2:0.

    Encoding explains the settings, Decoder.encode the pixels, and Decoder the other arguments.
    """
    batch = _encoder_for(array, device, route).encode(
        [array],
        format=format,
        steps=steps,
        quality=quality,
        subsampling=subsampling,
        optimize=optimize,
        progressive=progressive,
        **extras,
    )
    return cast(bytes, batch.images[0])


def transform(
    source: Source,
    *,
    optimize: bool = False,
    progressive: bool = False,
    restart_rows: int = 0,
    keep: str | Collection[str] = "all",
    device: str | int | None = None,
    route: Route = "auto",
    **options: Unpack[TransformOptions],
) -> bytes:
    """Code one file anew, turn it and crop it without loss, as Decoder.transform does."""
    batch = _decoder_for(source, device, route).transform(
        [source],
        optimize=optimize,
        progressive=progressive,
        restart_rows=restart_rows,
        keep=keep,
        per_image=[options],
    )
    return cast(bytes, batch.images[0])


def read_coefficients(
    source: Source,
    *,
    device: str | int | None = None,
    route: Route = "auto",
    **options: Unpack[TransformOptions],
) -> Coefficients:
    """Read the quantised DCT coefficients of one file, into CUDA memory for a CUDA device."""
    batch = _decoder_for(source, device, route).read_coefficients([source], per_image=[options])
    return cast(Coefficients, batch.images[0])


def write_coefficients(
    image: Coefficients,
    *,
    device: str | int | None = None,
    route: Route = "auto",
    **settings: Unpack[Encoding],
) -> bytes:
    """Write the file that holds these coefficients, as Decoder.write_coefficients does."""
    first = next(iter(getattr(image, "blocks", ())), None)
    decoder = _encoder_for(first, device, route)
    return cast(bytes, decoder.write_coefficients([image], errors="raise", **settings).images[0])
