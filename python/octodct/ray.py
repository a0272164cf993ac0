"""A decoding stage for Ray Data."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import ray

from ._checks import choose
from ._core import DeviceError
from ._decoder import Decoder
from ._encoding import Encoding, pack_encoding
from ._errors import DecodeError
from ._files import PARTS_AND_PATHS, read_all
from ._info import devices
from ._options import FORMATS, PLANE_FORMATS, Options
from ._packing import pack
from ._pool import opencl_index
from ._rows import blank_shape
from ._tables import NUMPY_TYPES
from ._truncation import truncation_error

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["Decode"]

# A column has one form for all its rows.
_FORMATS = tuple(name for name in FORMATS if name not in ("auto", *PLANE_FORMATS))


class Decode:
    """For Dataset.map_batches(): replaces a column of JPEG files with "image" and "error".

    Each actor has one decoder, on the GPU and with the CPUs that Ray has assigned to it. With no
    GPU it decodes on the host. "error" is "" for a good image. A bad image, such as a
    truncated one, is all zeros if the options fix the size, and otherwise has no pixels.

    column: Holds bytes or paths: "bytes" after read_binary_files(), "jpg" after read_webdataset().
    decoder: Arguments for Decoder, which override those choices.
    encode: Make "image" a JPEG file with these settings, or b"" for a bad image.
    options: See Options.
    """

    def __init__(
        self,
        column: str = "bytes",
        *,
        decoder: dict[str, Any] | None = None,
        encode: Encoding | None = None,
        **options: Unpack[Options],
    ) -> None:
        packed = pack(**options)  # A wrong option should stop the job before it reads anything.
        if encode is None:
            choose("format", options.get("format", "rgb"), _FORMATS)
        else:
            pack_encoding(**encode)
        self._encode = encode
        self._column = column
        self._options = options
        self._blank = blank_shape(packed)
        self._type = NUMPY_TYPES[packed.dtype]

        settings = dict(decoder or {})
        if str(settings.get("device")).startswith("cuda"):
            raise ValueError("Ray's blocks are in host memory; ask for the GPU with num_gpus")
        context: Any = ray.get_runtime_context()
        if context.get_actor_id() is not None:
            cpus = context.get_assigned_resources().get("CPU", 0)
            settings.setdefault("threads", math.ceil(cpus))  # 0 is one for each processor.
        if "device" not in settings:
            if ray.get_gpu_ids():
                settings["device"] = _assigned_gpu()
            else:  # A GPU in this machine belongs to somebody else.
                settings.setdefault("route", "host")
        self._decoder = Decoder(**settings)

    def __call__(self, rows: dict[str, Any]) -> dict[str, Any]:
        if self._column not in rows:
            raise ValueError(f"there is no column {self._column!r}, only {', '.join(rows)}")
        # A sample of a tar shard may lack the file, which leaves None or NaN.
        sources = [b"" if _is_missing(source) else source for source in rows[self._column]]
        stack = self._encode is None and all(self._blank)
        batch = self._decoder.decode(
            sources, stack=stack, errors="report", encode=self._encode, **self._options
        )

        failures = batch.errors | self._find_truncated(sources, batch.warnings)

        images = batch.images
        if stack:
            images[list(failures)] = 0
        else:
            images = np.empty(len(sources), object)
            blank = np.zeros(self._blank, self._type) if self._encode is None else b""
            for at, image in enumerate(batch.images):
                images[at] = blank if at in failures else image
        errors = np.full(len(sources), "", object)
        for at, error in failures.items():
            errors[at] = error.message if isinstance(error, DecodeError) else str(error)

        others = {name: values for name, values in rows.items() if name != self._column}
        for name in others.keys() & {"image", "error"}:
            raise ValueError(f"the column {name!r} would be overwritten; rename it first")
        return others | {"image": images, "error": errors}

    def _find_truncated(
        self, sources: list[Any], damaged: Iterable[int]
    ) -> dict[int, DecodeError | OSError]:
        found = {}
        for at in damaged:
            files = read_all([sources[at]], [at], self._decoder._max_file_size, PARTS_AND_PATHS)
            if error := truncation_error(files, 0):
                found[at] = error
        return found


def _is_missing(source: object) -> bool:
    return source is None or isinstance(source, float)


def _assigned_gpu() -> str | int:
    """Ray hides the other GPUs through the vendor's variable, such as CUDA_VISIBLE_DEVICES."""
    try:
        index = opencl_index(0)
    except DeviceError:  # Another vendor's GPU.
        index = None
    visible = os.environ.get("HIP_VISIBLE_DEVICES", "").partition(",")[0]
    if index is None and visible.isdecimal():  # ROCm's OpenCL ignores this one.
        amd = [each.index for each in devices() if each.type == "gpu" and "AMD" in each.platform]
        index = amd[int(visible)] if int(visible) < len(amd) else None
    return "gpu" if index is None else index
