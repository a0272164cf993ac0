"""The extension module, which does the work that is needed once for each image."""

from typing import Any, TypeAlias

# An array's shape, a list of them for YCbCr planes, or None for an image that will be refused.
Shape: TypeAlias = tuple[int, ...] | list[tuple[int, ...]] | None

# A file for the library to read: its path or descriptor, an offset, and a size or -1 for the rest.
# A path alone stands for the whole file.
Unread: TypeAlias = str | tuple[bytes | str | int, int, int]
# An image's position, its status and message, and the errno if its file could not be read.
Note: TypeAlias = tuple[int, int, str, int]

VERSION: str
INSTRUCTIONS: str
MAX_FILE_SIZE: int

class DeviceError(RuntimeError): ...

def probe(file: bytes | memoryview, options: Any, info: Any, /) -> tuple[int, str, Any, Any, Any]:
    """Fill an odct_info. Return the status, the message, the Shape, the EXIF and the profile."""

def measure(options: Any, infos: Any, count: int, max_pixels: int, /) -> list[Shape]:
    """Call odct_measure() for each row of two arrays."""

def make_icc(space: bytes, /) -> bytes:
    """Return the profile of an odct_colorimetry, or raise ValueError."""

def describe(index: int, /) -> tuple[Any, ...] | str:
    """Return a device's fields, or the library's message past the last device."""

def create(params: bytes, /) -> object:
    """Return a decoder, which is destroyed with its last reference."""

def threads() -> int:
    """Return the number of threads that a decoder has by default."""

def queue(decoder: object, /) -> int:
    """Return the decoder's cl_command_queue."""

def notice(decoder: object, /) -> str:
    """Return why the decoder has given up on OpenCL, or an empty string."""

def borrow(decoder: object, size: int, /) -> tuple[object, int]:
    """Return a loan, which ends with its last reference, and the address of its memory."""

def addresses(buffers: list[Any], /) -> list[int]:
    """Return where each of these starts."""

def job(sources: list[Any] | bytes, count: int, views: int, urgent: bool, bell: int, /) -> object:
    """Return a job for a list of buffers and Unread files, or for an array of structs.

    Those are odct_pixels or odct_coefficients.

    Unless `bell` is -1, a byte is written to that descriptor whenever an image has ended.
    """

def submit(
    job: object,
    decoder: object,
    options: bytes,
    places: bytes | None,
    buffer: int,
    encoding: bytes | None,
    owner: object,
    /,
) -> None:
    """Start a job, or resume a held one. With neither places nor an odct_encoding, it is held.

    options: An odct_options for each image of the first view, then of the second, and so on.
    places: In that order and as uint64, where each result starts, and then the room of each. A
        start is an offset in the cl_mem `buffer`, or an address if that is 0. The address of an
        odct_coefficients to fill for each may follow.
    owner: It is kept for as long as the library works.
    """

def headers(job: object, infos: Any, /) -> list[Note]:
    """Wait until a held job has been read, fill each odct_info, and return the failures."""

def wait(
    job: object, threads: int, /
) -> tuple[bytes, list[Note], dict[int, str], list[int], list[Any]]:
    """End a job. Return the routes, notes, reasons, bytes consumed, and any encoded files.

    Up to `threads` copy those files. Every further call returns the same.
    """

def run_program(
    code: bytes,
    templates: bytes,
    registers: Any,
    draws: Any,
    sizes: Any,
    counts: Any,
    steps: Any,
    origins: Any,
    /,
) -> None:
    """Run a program of _program.py for each image. From `draws` on, each array has a row for each.

    It changes `sizes` to those of the results, and fills the arrays that follow.
    """

def stale_reads() -> int:
    """Return how often the library's threads have found a shard's stamp out of date."""

def poll(job: object, seconds: float, /) -> bool:
    """Return whether the job is through in time. Above 0, no other thread may wait() meanwhile."""

def cancel(job: object, /) -> None:
    """Have the images that have not been started fail."""

def finished(job: object, /) -> list[int]:
    """Of a job with a `bell`: the images that have newly ended, from 1, negative if they failed."""

def frames(file: bytes | memoryview, /) -> list[tuple[int, int]]:
    """Return where each image starts, and its length."""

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
