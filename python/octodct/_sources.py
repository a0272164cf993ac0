"""The kinds of value that stand for a file: buffers, paths, parts, file objects and cells."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeGuard

from ._checks import check_count

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Buffer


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


def is_one_source(value: Any) -> bool:
    """Tell a source from a collection of them. Most sources can be iterated over too."""
    if isinstance(value, FilePart | str | os.PathLike | Mapping) or hasattr(value, "read"):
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
    return open_cell(source)[0]


def open_cell(source: Any) -> tuple[Any, bool]:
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
