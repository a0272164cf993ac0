"""Gets a file's bytes from whatever the caller has, without copying those already in memory."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

from ._errors import DecodeError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer


class Readable(Protocol):
    """A file object opened in binary mode."""

    def read(self) -> bytes: ...


Source: TypeAlias = "Buffer | NDArray[Any] | str | os.PathLike[str] | Readable"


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
        contents = source.read() if hasattr(source, "read") else None
        if isinstance(contents, bytes):
            return contents
        raise TypeError(
            f"image {index} is of type {type(source).__name__}; "
            "expected bytes, a buffer, a path or a file opened in binary mode"
        ) from None
    return view if view.c_contiguous else view.tobytes()


def _read_path(path: str, index: int, max_file_size: int) -> bytes:
    with open(path, "rb", buffering=0) as file:
        size = os.fstat(file.fileno()).st_size
        if size > max_file_size:
            message = f"the file has {size} bytes, beyond the max_file_size of {max_file_size}"
            raise DecodeError("limit", message, index, path)
        return file.readall()
