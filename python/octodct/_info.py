"""Describes files and devices."""

from __future__ import annotations

import functools
import sys
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from uuid import UUID

from . import _core, _structs
from ._errors import STATUS_NAMES, WARNING, DecodeError, DecodeWarning, label, warn
from ._files import read
from ._options import COLORSPACES, Options
from ._packing import pack
from ._sources import Source, open_cell, path_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

# In the order of the library's enumerations.
_PROCESSES = ("baseline", "extended", "progressive", "lossless")
_DENSITY_UNITS = {1: "inch", 2: "cm"}
_DEVICE_TYPES = ("gpu", "cpu", "other")

# Packing options takes longer than reading a header.
_pack_simple = functools.lru_cache(16, typed=True)(pack)


@dataclass(frozen=True, kw_only=True)
class Info:
    """What a file's header says."""

    width: int  # As stored.
    height: int
    shape: tuple[Any, ...]  # Of the result under the given options, or of each plane.
    sampling: tuple[tuple[int, int], ...]  # Each component's horizontal and vertical factor.
    colorspace: str  # "gray", "ycbcr", "rgb", "cmyk", "ycck", or for two components "unknown".
    process: str  # "baseline", "extended", "progressive" or "lossless".
    arithmetic: bool
    restart_interval: int  # In MCUs, or 0.
    orientation: int  # From EXIF or else XMP, 1 to 8.
    density: tuple[int, int]
    density_unit: str | None  # "inch", "cm", or None if the density is only an aspect ratio.
    exif: bytes | None = field(repr=False)  # From its TIFF header on.
    icc: bytes | None = field(repr=False)
    precision: int = 8  # Bits a sample: 8 or 12, and in a lossless file 2 to 16.
    predictor: int = 0  # Of a lossless file's first scan, 1 to 7.


@dataclass(frozen=True, kw_only=True)
class Device:
    """An OpenCL device."""

    index: int  # What to pass as `device`.
    type: str  # "gpu", "cpu" or "other".
    name: str
    platform: str
    version: str
    driver: str
    memory: int  # In bytes.
    compute_units: int
    uuid: UUID | None
    is_default: bool


def probe(source: Source, **options: Unpack[Options]) -> Info:
    """Read a file's header, with no device. Raises DecodeError if the header is refused."""
    source, is_upright = open_cell(source)
    is_simple = all(isinstance(value, int | float | str) for value in options.values())
    packed, info = (_pack_simple if is_simple else pack)(**options), _structs.Info()
    if is_upright and packed.may_orient:
        packed = pack(**{**options, "orient": True})
    file = read(source, 0, _core.MAX_FILE_SIZE)
    status, message, shape, exif, icc = _core.probe(file, packed, info)
    if status < 0:
        raise DecodeError(STATUS_NAMES[status], message, 0, path_of(source))
    if status == WARNING:
        warn(f"{label(0, path_of(source))}: {message}", DecodeWarning)
    return Info(
        width=info.width,
        height=info.height,
        shape=tuple(shape),
        sampling=tuple(zip(info.h_sampling, info.v_sampling, strict=True))[: info.components],
        colorspace=COLORSPACES[info.colorspace],
        process=_PROCESSES[info.process],
        arithmetic=bool(info.arithmetic),
        restart_interval=info.restart_interval,
        orientation=info.orientation,
        density=(info.x_density, info.y_density),
        density_unit=_DENSITY_UNITS.get(info.density_unit),
        exif=exif,
        icc=icc,
        precision=info.precision,
        predictor=info.predictor,
    )


def frames(source: Source) -> list[memoryview]:
    """Return the images of an MJPEG stream or an MPO file, as views of its bytes."""
    whole = memoryview(read(source, 0, sys.maxsize)).cast("B")
    return [whole[start : start + length] for start, length in _core.frames(whole)]


def survey() -> tuple[list[Device], list[str]]:
    """Return the devices, and the reasons why others are hidden or some are of no use."""
    found: list[Device] = []
    while not isinstance(fields := _core.describe(len(found)), str):
        kind, name, platform, version, driver, memory, compute_units, uuid, is_default = fields
        found.append(
            Device(
                index=len(found),
                type=_DEVICE_TYPES[kind],
                name=name,
                platform=platform,
                version=version,
                driver=driver,
                memory=memory,
                compute_units=compute_units,
                uuid=UUID(bytes=uuid) if uuid else None,
                is_default=is_default,
            )
        )
    return found, fields.splitlines()[1:]


def devices() -> list[Device]:
    """List the OpenCL devices of all platforms. The list is empty where there is no driver.

    A RuntimeWarning tells of a driver that is installed but shows no device, and of the cure.
    """
    found, reasons = survey()
    for reason in reasons:
        warn(reason, RuntimeWarning)
    return found
