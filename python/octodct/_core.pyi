"""The extension module, which does the work that is needed once for each image."""

from typing import Any, TypeAlias

# An array's shape, a list of them for YCbCr planes, or None for an image that will be refused.
Shape: TypeAlias = tuple[int, ...] | list[tuple[int, ...]] | None

VERSION: str
MAX_FILE_SIZE: int

class DeviceError(RuntimeError): ...

def probe(file: bytes | memoryview, options: bytes, /) -> tuple[int, str, Any]:
    """Return the status, the message and, unless it failed, the header's fields."""

def describe(index: int, /) -> tuple[Any, ...] | None:
    """Return a device's fields, or None past the last device."""

def create(
    device: str | None,
    route: int,
    idct: int,
    threads: int,
    max_scans: int,
    device_memory: int,
    pinned_memory: int,
    max_pixels: int,
    max_file_size: int,
    /,
) -> object:
    """Return a decoder, which is destroyed with its last reference."""

def queue(decoder: object, /) -> int:
    """Return the decoder's cl_command_queue."""

def notice(decoder: object, /) -> str:
    """Return why the decoder has given up on OpenCL, or an empty string."""

def prepare(
    files: list[bytes | memoryview], options: bytes, max_pixels: int, /
) -> tuple[object, list[Shape], list[int]]:
    """Return a job, and each image's shape and size in bytes."""

def submit(job: object, decoder: object, places: list[Any], buffer: int, owner: object, /) -> None:
    """Start a job, once.

    The places are offsets in the cl_mem `buffer`, which `owner` keeps alive, or writable objects
    if `buffer` is 0.
    """

def wait(job: object, /) -> tuple[bytes, list[tuple[int, int, str, str]]]:
    """End a job. Return all routes, and (index, status, message, reason) where there is news.

    Every further call returns the same.
    """

def dlpack(
    owner: object, address: int, device: int, shape: tuple[int, ...], versioned: bool, /
) -> object:
    """Return a DLPack capsule for contiguous bytes in CUDA memory, which `owner` keeps alive."""
