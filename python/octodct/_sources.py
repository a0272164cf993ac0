"""Turns whatever the caller has into bytes, which it does not copy, or into files to be read."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import sys
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeGuard

from ._checks import check_count
from ._errors import STATUS_NAMES, UNREADABLE, DecodeError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer

    from ._core import Note, Unread

_READ_STEP = 1 << 20
IMAGE_KEYS = ("jpg", "jpeg", "JPEG", "JPG", "image", "img", "bytes", "path", "jfif", "png", "webp")


@dataclass(frozen=True, slots=True)
class FilePart:
    """`size` bytes of a file from `offset` on, such as a member of a tar archive.

    file: A path, or a descriptor, whose own offset is left alone. The part is read in the
        background, so it must stay there, and the descriptor open, until the result is taken.
    size: None is all that follows.
    """

    file: str | os.PathLike[str] | int
    offset: int = 0
    size: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.file, str | os.PathLike):
            object.__setattr__(self, "file", check_count("file", self.file, 0, 31))
        object.__setattr__(self, "offset", check_count("offset", self.offset, 0, 63))
        if self.size is not None:
            object.__setattr__(self, "size", check_count("size", self.size, 0, 63))


class ArrowScalar(Protocol):
    def as_py(self) -> Any: ...


class Tensor(Protocol):
    def numpy(self) -> Any: ...


class Readable(Protocol):
    """A file object opened in binary mode."""

    def read(self) -> bytes: ...


# A row or cell of a data set, a null, an Arrow scalar or a tensor.
Cell: TypeAlias = "Mapping[str, Any] | ArrowScalar | Tensor | None"
Source: TypeAlias = "Buffer | NDArray[Any] | str | os.PathLike[str] | FilePart | Readable | Cell"

# The types of source that read_all() may leave to the library.
PARTS = (FilePart,)
PARTS_AND_PATHS = (FilePart, str, os.PathLike)


@dataclass(eq=False)
class Files:
    """A batch as far as it has been read. A file that could not be is empty, and has an error."""

    indices: Sequence[int]  # How messages number the images.
    max_file_size: int
    contents: list[bytes | memoryview | Unread] = field(default_factory=list)
    paths: dict[int, str | None] = field(default_factory=dict)
    errors: dict[int, DecodeError | OSError] = field(default_factory=dict)
    unread: list[int] = field(default_factory=list)
    upright: list[int] = field(default_factory=list)  # Those to orient unless told otherwise.
    has_unread_paths: bool = False  # Plain ones, which are not bound to stay as a FilePart is.

    def error_of(self, note: Note) -> DecodeError | OSError:
        """Return the exception for a failure that the library reports."""
        at, status, message, _, number = note
        index, path, file = self.indices[at], self.paths.get(at), self.contents[at]
        if status == UNREADABLE:
            return OSError(number, message.removeprefix("cannot read: "), path)
        if number == errno.EFBIG and path and isinstance(file, tuple) and file[1:] == (0, -1):
            with contextlib.suppress(OSError):
                return _too_large(os.stat(path).st_size, self.max_file_size, index, path)
        return DecodeError(STATUS_NAMES[status], message, index, path)


def is_one_source(value: Any) -> bool:
    """Tell a source from a collection of them. Most sources can be iterated over too."""
    if isinstance(value, (*PARTS_AND_PATHS, Mapping)) or hasattr(value, "read"):
        return True
    try:
        view = memoryview(value)
    except (TypeError, ValueError):  # NumPy raises the latter for some types of element.
        return False
    return view.ndim == view.itemsize == 1


def is_settled(items: object) -> TypeGuard[Collection[Any]]:
    """Tell a list or an array from an iterable that may use one buffer or file for all items."""
    return isinstance(items, list | tuple) or hasattr(items, "__dlpack__")


def unwrap(source: Any) -> Any:
    """Take the file out of a Cell. One that holds none gives no bytes, and so fails alone."""
    return _open_cell(source)[0]


def _open_cell(source: Any) -> tuple[Any, bool]:
    """Also return whether it is an image of Hugging Face's, which that library turns upright."""
    is_upright = False
    while True:
        if source is None:
            return b"", False
        if isinstance(source, Mapping):
            is_upright = "bytes" in source and "path" in source
            found = (source[key] for key in IMAGE_KEYS if source.get(key) is not None)
            source = next(found, None)
        elif hasattr(source, "as_py"):
            source = source.as_py()
        elif hasattr(source, "numpy") and str(source.dtype) == "torch.uint8" and source.ndim == 1:
            return source.cpu().numpy(), is_upright
        else:
            return source, is_upright


def path_of(source: object) -> str | None:
    """Return the name of the file behind a source, if it has one."""
    if isinstance(source, FilePart):
        source = source.file
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fsdecode(name) if isinstance(name, str | os.PathLike) else None


def read(source: Any, index: int, max_file_size: int) -> bytes | memoryview:
    """Return the contents of the source at position `index`."""
    source = unwrap(source)
    if isinstance(source, bytes):
        return source
    if isinstance(source, str | os.PathLike):
        return _read_part(os.fsdecode(source), 0, None, index, max_file_size)
    if isinstance(source, FilePart):
        file = source.file if isinstance(source.file, int) else os.fsdecode(source.file)
        return _read_part(file, source.offset, source.size, index, max_file_size)
    try:
        view = memoryview(source)
    except TypeError:
        is_binary_file = hasattr(source, "read") and not isinstance(source, io.TextIOBase)
        contents = _read_object(source, index, max_file_size) if is_binary_file else None
        if isinstance(contents, bytes):
            return contents
        raise TypeError(
            f"image {index} is of type {type(source).__name__}; "
            "expected bytes, a buffer, a path or a file opened in binary mode"
        ) from None
    return view if view.c_contiguous else view.tobytes()


def read_all(
    sources: Iterable[Any],
    indices: Sequence[int],
    max_file_size: int,
    leave: tuple[type, ...] = (),
    copies: bool = False,
) -> Files:
    """Read each source before drawing the next, by which time a generator may have closed it.

    Sources of the types in `leave` stay unread. `indices` may be longer than `sources`. With
    `copies`, a writable buffer is copied, so that its owner is free to change it.
    """
    files = Files(indices, max_file_size)
    for at, source in enumerate(sources):
        if type(source) is not bytes:
            source, is_upright = _open_cell(source)
            if is_upright:
                files.upright.append(at)
            files.paths[at] = path_of(source)
            try:
                if isinstance(source, leave):
                    source = _leave(source, at, files)
                else:
                    source = read(source, indices[at], max_file_size)
                    if copies and isinstance(source, memoryview) and not source.readonly:
                        source = source.tobytes()
            except (DecodeError, OSError) as error:
                source, files.errors[at] = b"", error.with_traceback(None)
        if not isinstance(source, tuple) and (size := memoryview(source).nbytes) > max_file_size:
            refusal = _too_large(size, max_file_size, indices[at], files.paths.get(at))
            source, files.errors[at] = b"", refusal
        files.contents.append(source)
    files.indices = indices[: len(files.contents)]
    return files


def _leave(source: Any, at: int, files: Files) -> Unread | bytes:
    if not isinstance(source, FilePart):
        files.has_unread_paths = True
        files.unread.append(at)
        return os.fsencode(source), 0, -1
    if source.size == 0:
        return b""
    files.unread.append(at)
    file = source.file if isinstance(source.file, int) else os.fsencode(source.file)
    return file, source.offset, -1 if source.size is None else source.size


def _too_large(size: int, limit: int, index: int, path: str | None) -> DecodeError:
    """A size within the limit stands for that of a pipe or a device, which is not known."""
    count = size if size > limit else f"over {limit}"
    message = f"the file has {count} bytes, beyond the max_file_size of {limit}"
    return DecodeError("limit", message, index, path)


def _read_object(file: Any, index: int, limit: int) -> object:
    """Read no further than it takes to see that a file is too large."""
    pieces: list[bytes] = []
    count = 0
    while count <= limit:
        try:
            piece = file.read(min(limit + 1 - count, _READ_STEP))
        except TypeError:  # A Readable need not take a size.
            return file.read()
        if not isinstance(piece, bytes):
            return piece
        if not piece:
            return b"".join(pieces)
        pieces.append(piece)
        count += len(piece)
    raise _too_large(0, limit, index, path_of(file))


def _read_part(name: str | int, offset: int, size: int | None, index: int, limit: int) -> bytes:
    if size == 0:
        return b""
    path = name if isinstance(name, str) else None
    with open(name, "rb", buffering=0, closefd=path is not None) as file:
        descriptor = file.fileno()
        expected = size or os.fstat(descriptor).st_size - offset
        if expected > limit:
            raise _too_large(expected, limit, index, path)
        is_placed = offset > 0 or (path is None and file.seekable())
        wanted = size or min(limit + 1, sys.maxsize)
        pieces, count = [], 0
        while count < wanted:
            step = min(wanted - count, expected + 1 - count if count <= expected else _READ_STEP)
            if is_placed:
                pieces.append(os.pread(descriptor, step, offset + count))
            else:
                pieces.append(os.read(descriptor, step))
            if not pieces[-1]:
                pieces.pop()
                break
            count += len(pieces[-1])
    if count > limit:
        raise _too_large(0, limit, index, path)
    if size and count < size:
        raise OSError(errno.EIO, f"the file ended after {count} of {size} bytes", path)
    return b"".join(pieces)
