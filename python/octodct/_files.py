"""Turns a batch's sources into bytes, which it does not copy, or into files to be read."""

from __future__ import annotations

import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ._errors import STATUS_NAMES, UNREADABLE, DecodeError
from ._sources import FilePart, open_cell, path_of, unwrap

if TYPE_CHECKING:
    from ._core import Note, Unread

_READ_STEP = 1 << 20
_LEAVE_UNDECODED = (
    ". A data set must leave its images undecoded and have no transform. Use "
    "octodct.torch.image_folder(root) in place of ImageFolder, or give timm's load_bytes=True"
)

# The types of source that read_all() may leave to the library.
PARTS = (FilePart,)
PARTS_AND_PATHS = (FilePart, str, os.PathLike)


@dataclass(eq=False)
class Files:
    """A batch as far as it has been read. A file that could not be is empty, and has an error."""

    indices: Sequence[int]  # How messages number the images.
    max_file_size: int
    contents: Any = field(default_factory=list)  # Buffers and Unread files, or odct_pixels.
    paths: list[str | None] = field(default_factory=list)
    errors: dict[int, DecodeError | OSError] = field(default_factory=dict)
    unread: list[int] = field(default_factory=list)
    upright: list[int] = field(default_factory=list)  # Those to orient unless told otherwise.
    has_unread_paths: bool = False  # Plain ones, which are not bound to stay as a FilePart is.

    @classmethod
    def of_pixels(cls, pixels: Any) -> Files:
        """Take an array of odct_pixels."""
        return cls(range(len(pixels)), 0, pixels, [None] * len(pixels))

    def error(self, at: int, status: str, message: str) -> DecodeError:
        return DecodeError(status, message, self.indices[at], self.paths[at])

    def refuse_for_memory(self, positions: Iterable[int], sizes: Sequence[int]) -> None:
        for at in positions:
            message = f"there is no memory for the image's {sizes[at]} bytes"
            self.errors[at] = self.error(at, "memory", message)

    def read_again(self, at: int) -> bytes | memoryview:
        """Return a file's contents, also if it was left to the library."""
        source = self.contents[at]
        if isinstance(source, tuple):
            name, offset, size = source
            source = FilePart(self.paths[at] or name, offset, None if size < 0 else size)
        return read(source, self.indices[at], self.max_file_size)

    def error_of(self, note: Note) -> DecodeError | OSError:
        """Return the exception for a failure that the library reports."""
        at, status, message, number = note
        index, path, file = self.indices[at], self.paths[at], self.contents[at]
        if status == UNREADABLE:
            return OSError(number, message.removeprefix("cannot read: "), path)
        is_whole = isinstance(file, str) or (isinstance(file, tuple) and file[1:] == (0, -1))
        if number == errno.EFBIG and path and is_whole:
            with contextlib.suppress(OSError):
                return _too_large(os.stat(path).st_size, self.max_file_size, index, path)
        return self.error(at, STATUS_NAMES[status], message)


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
        is_decoded = hasattr(source, "getbands") or hasattr(source, "shape")
        raise TypeError(
            f"image {index} is of type {type(source).__name__}; "
            "expected bytes, a buffer, a path or a file opened in binary mode"
            + _LEAVE_UNDECODED
            * is_decoded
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
        path = None
        if type(source) is not bytes:
            source, is_upright = open_cell(source)
            if is_upright:
                files.upright.append(at)
            path = path_of(source)
            try:
                if isinstance(source, leave):
                    source = _leave(source, at, files)
                else:
                    source = read(source, indices[at], max_file_size)
                    if copies and isinstance(source, memoryview) and not source.readonly:
                        source = source.tobytes()
            except (DecodeError, OSError) as error:
                source, files.errors[at] = b"", error.with_traceback(None)
        size = len(source) if type(source) is bytes else getattr(source, "nbytes", 0)
        if size > max_file_size:
            source, files.errors[at] = b"", _too_large(size, max_file_size, indices[at], path)
        files.contents.append(source)
        files.paths.append(path)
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
