"""The extension module, which does the work that is needed once for each image."""

from typing import Any, TypeAlias

# An array's shape, a list of them for YCbCr planes, or None for an image that will be refused.
Shape: TypeAlias = tuple[int, ...] | list[tuple[int, ...]] | None

# A file for the library to read: its path or descriptor, an offset, and a size or -1 for the rest.
Unread: TypeAlias = tuple[bytes | str | int, int, int]
# Pixels to encode: an array or an offset, 0 or a cl_mem, a format, a width and a height.
Pixels: TypeAlias = tuple[Any, int, int, int, int]
# An image's position, status, message, reason, and errno if its file could not be read.
Note: TypeAlias = tuple[int, int, str, str, int]

VERSION: str
MAX_FILE_SIZE: int

class DeviceError(RuntimeError): ...

def probe(file: bytes | memoryview, options: bytes, /) -> tuple[int, str, Any]:
    """Return the status, the message and, unless it failed, the header's fields."""

def describe(index: int, /) -> tuple[Any, ...] | str:
    """Return a device's fields, or the library's message past the last device."""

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

def threads() -> int:
    """Return the number of threads that a decoder has by default."""

def queue(decoder: object, /) -> int:
    """Return the decoder's cl_command_queue."""

def notice(decoder: object, /) -> str:
    """Return why the decoder has given up on OpenCL, or an empty string."""

def borrow(decoder: object, size: int, /) -> memoryview:
    """Return writable memory, which goes back with its last reference."""

def prepare(
    files: list[bytes | memoryview | Unread] | list[Pixels],
    options: bytes,
    max_pixels: int,
    reader: object = None,
    /,
) -> tuple[object, list[Shape], list[int], list[Note]]:
    """Return a job, each image's shape and size in bytes, and the failures of reading.

    Unread files have no shape, unless the decoder `reader` is given to read them now.
    """

def submit(
    job: object,
    decoder: object,
    places: list[Any],
    buffer: int,
    owner: object,
    encoding: tuple[Any, ...] | None = None,
    urgent: bool = False,
    bell: int = -1,
    /,
) -> None:
    """Start a job, once.

    The places are offsets in the cl_mem `buffer`, which `owner` keeps alive, or writable objects
    if `buffer` is 0. With an encoding, wait() puts the files there.
    """

def wait(job: object, /) -> tuple[bytes, list[Note], list[int]]:
    """End a job. Return all routes, a note where there is news, and the bytes that each took.

    Every further call returns the same.
    """

def fetch(decoder: object, files: list[bytes | memoryview | Unread], options: bytes, /) -> object:
    """Start reading a loader's batch, under one image's options. The next four take it in turn."""

def sizes(batch: object, /) -> tuple[bytes, list[Note]]:
    """Wait, and return each image's width, height and orientation as uint32, and the failures."""

def shapes(batch: object, options: bytes, max_pixels: int, /) -> list[Shape]:
    """Return each image's shape under its own options."""

def launch(
    batch: object, views: list[tuple[bytes, int, int]], buffer: int, owner: object, /
) -> None:
    """Start decoding. A view is all images' options, where the first goes, and the room of each.

    That is an offset in the cl_mem `buffer`, or an address if `buffer` is 0.
    """

def collect(batch: object, /) -> tuple[bytes, list[Note]]:
    """Wait, and return all routes, and the failures and warnings."""

def stale_reads() -> int:
    """Return how often the library's threads have found a shard's stamp out of date."""

def poll(job: object, seconds: float, /) -> bool:
    """Return whether the job is through in time. Above 0, no other thread may wait() meanwhile."""

def cancel(job: object, /) -> None:
    """Have the images that have not been started fail."""

def finished(job: object, /) -> list[int]:
    """Of a job with a `bell`: the images that have newly ended, from 1, negative if they failed."""

def frames(file: bytes | memoryview, /) -> list[tuple[int, int]]:
    """Return where each image starts and ends."""

def dlpack(
    owner: object,
    address: int,
    device: int,
    shape: tuple[int, ...],
    type: tuple[int, int],
    versioned: bool,
    /,
) -> object:
    """Return a DLPack capsule for contiguous samples in CUDA memory, which `owner` keeps alive.

    `type` is DLPack's code, and the bits.
    """
