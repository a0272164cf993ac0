"""Gets a file's bytes from whatever the caller has, without copying those already in memory."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from ._errors import DecodeError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer


class Readable(Protocol):
    """A file object opened in binary mode."""

    def read(self) -> bytes: ...


Source: TypeAlias = "Buffer | NDArray[Any] | str | os.PathLike[str] | Readable"


@dataclass(eq=False)
class Files:
    """A batch as it was read. A file that could not be read is empty, and has an error."""

    indices: Sequence[int]  # How messages number the images.
    contents: list[bytes | memoryview]
    paths: dict[int, str | None]
    errors: dict[int, DecodeError | OSError]


def is_one_source(value: Any) -> bool:
    """Tell a source from a collection of them. Most sources can be iterated over too."""
    if isinstance(value, str | os.PathLike) or hasattr(value, "read"):
        return True
    try:
        view = memoryview(value)
    except (TypeError, ValueError):  # NumPy raises the latter for some types of element.
        return False
    return view.ndim == view.itemsize == 1


def path_of(source: object) -> str | None:
    """Return the name of the file behind a source, if it has one."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fsdecode(name) if isinstance(name, str | os.PathLike) else None


def read(source: Any, index: int, max_file_size: int) -> bytes | memoryview:
    """Return the contents of the source at position `index`."""
    if isinstance(source, bytes):
        return source
    if isinstance(source, str | os.PathLike):
        return _read_path(os.fsdecode(source), index, max_file_size)
    try:
        view = memoryview(source)
    except TypeError:
        is_binary_file = hasattr(source, "read") and not isinstance(source, io.TextIOBase)
        contents = source.read() if is_binary_file else None
        if isinstance(contents, bytes):
            return contents
        raise TypeError(
            f"image {index} is of type {type(source).__name__}; "
            "expected bytes, a buffer, a path or a file opened in binary mode"
        ) from None
    return view if view.c_contiguous else view.tobytes()


def read_all(sources: Iterable[Any], indices: Sequence[int], max_file_size: int) -> Files:
    """Read each source before drawing the next, by which time a generator may have closed it.

    `indices` may be longer than `sources`.
    """
    contents = []
    paths: dict[int, str | None] = {}
    errors: dict[int, DecodeError | OSError] = {}
    for at, source in enumerate(sources):
        if type(source) is not bytes:
            paths[at] = path_of(source)
            try:
                source = read(source, indices[at], max_file_size)
            except (DecodeError, OSError) as error:
                source, errors[at] = b"", error.with_traceback(None)
        contents.append(source)
    return Files(indices[: len(contents)], contents, paths, errors)


def _read_path(path: str, index: int, max_file_size: int) -> bytes:
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        if size > max_file_size:
            message = f"the file has {size} bytes, beyond the max_file_size of {max_file_size}"
            raise DecodeError("limit", message, index, path)
        return file.readall()
