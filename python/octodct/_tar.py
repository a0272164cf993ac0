"""Finds the samples of one tar file in WebDataset's layout."""

from __future__ import annotations

import contextlib
import errno
import os
import posixpath
import tarfile
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The columns of a sample's row.
OFFSET, SIZE, TARGET_OFFSET, TARGET_SIZE, CLASS = COLUMNS = range(5)

# The extensions of images. Of a sample's several images, the one that comes first here is taken.
JPEG_EXTENSIONS = ("jpg", "jpeg", "jfif", "jpe", "jif", "mpo")
_OTHERS = ("png", "webp", "avif", "heic", "heif", "jxl", "jp2", "tif", "tiff", "bmp", "gif", "ppm")
_IMAGES = (*JPEG_EXTENSIONS, *_OTHERS, "pgm")

_MAX_LINKS = 40  # In a row, as in Linux.
_MAX_PATH = 4095  # Of a name or a link, as in Linux.
_MAX_CLASS_SIZE = 4096
_READ_STEP = 1 << 20
# A writer pads the archive with zeros to a whole record. These are the sizes in use.
_RECORD_SIZES = (tarfile.RECORDSIZE, *(1 << bits for bits in range(14, 21)))


@dataclass(frozen=True)
class Layout:
    """What makes a sample. See TarShards."""

    target: str | None
    require_image: bool


def scan(path: str, layout: Layout) -> NDArray[np.int64]:
    """Return a row for each sample, or raise a ValueError that says which cannot be delivered."""
    with open(path, "rb") as file:
        shard = _Shard(file, path, layout)
        return np.array(list(shard.rows()), np.int64).reshape(-1, len(COLUMNS))


def name_at(path: str, offset: int) -> str:
    """Return the name of the member whose contents start at `offset`."""
    with tarfile.open(path, "r:") as archive:
        return next(member.name for member in archive if member.offset_data == offset)


class _Shard:
    def __init__(self, file: BinaryIO, path: str, layout: Layout) -> None:
        self._file, self._path, self._layout = file, path, layout
        self._target = None if layout.target is None else layout.target.lower()
        self._members = _read_members(file, path)
        self._imageless: list[str] = []  # The keys that have a target and no image.
        self._by_name: dict[str, list[tarfile.TarInfo]] = {}
        for member in self._members:
            self._by_name.setdefault(posixpath.normpath(member.name), []).append(member)

    def rows(self) -> Iterator[list[int]]:
        files = [each for each in self._members if not (each.isdir() or _is_companion(each.name))]
        is_empty = True
        for _, neighbours in groupby(files, lambda member: _prefixes(member.name)[-1]):
            for key, image, target in self._samples(list(neighbours)):
                is_empty = False
                image, target = self._follow(image), self._follow(target)
                number = self._read_class(key, target) if self._target == "cls" else 0
                yield [image.offset_data, image.size, target.offset_data, target.size, number]
        if not self._layout.require_image:
            return
        if self._imageless:
            fault = "has no image; require_image=False leaves such samples out"
            raise self._refuse(self._imageless[0], fault)
        if files and is_empty:
            raise ValueError(
                f"{self._path!r} has no image: its members are named like {files[0].name!r}"
            )

    def _samples(
        self, neighbours: list[tarfile.TarInfo]
    ) -> Iterator[tuple[str, tarfile.TarInfo, tarfile.TarInfo]]:
        """Yield the (key, image, target) of members whose names agree up to the first dot.

        In WebDataset they are one sample. Here they are several if the names have dots of their
        own, which shows in each image having its own target.
        """
        images = [member for member in neighbours if _extension(member) in _IMAGES]
        images = [member for member in images if self._key_of_target(member) is None] or images
        if images:
            self._refuse_repeats(neighbours)
        targets = {
            key: member for member in neighbours if (key := self._key_of_target(member)) is not None
        }
        # With no target, any other member shows where a key ends.
        known = targets.keys() if self._target else set(map(_stem, set(neighbours) - set(images)))
        jpeg_stems = {_stem(image) for image in images if _extension(image) in JPEG_EXTENSIONS}

        by_key: dict[str, list[tarfile.TarInfo]] = {}
        for image in images:
            prefixes = _prefixes(_stem(image))
            keys = [key for key in prefixes if key in known]
            # An image of another format may be a mask beside a photo.
            if not keys and _extension(image) not in JPEG_EXTENSIONS:
                keys = [key for key in prefixes if key in jpeg_stems]
            by_key.setdefault((keys or prefixes)[0], []).append(image)

        for key, candidates in by_key.items():
            image = self._choose_image(key, candidates)
            if self._target is not None and key not in targets:
                own = (member.name for member in neighbours if member.name.startswith(f"{key}."))
                names = ", ".join(map(posixpath.basename, own))
                raise self._refuse(key, f"has no {self._layout.target!r}, only {names}")
            yield key, image, targets.get(key, image)

        classes = [_stem(member) for member in neighbours if _extension(member) == "cls"]
        self._imageless += [
            key
            for key in (targets if self._target else classes)
            if by_key.keys().isdisjoint(_prefixes(key)) and not _describes_shard(key)
        ]

    def _key_of_target(self, member: tarfile.TarInfo) -> str | None:
        """Return the name without the target's extension, or None if it does not end in that."""
        ending = f".{self._target}"
        is_target = self._target is not None and member.name.lower().endswith(ending)
        return member.name[: -len(ending)] if is_target else None

    def _refuse_repeats(self, neighbours: list[tarfile.TarInfo]) -> None:
        seen = set()
        for member in neighbours:
            if (name := (_stem(member), _extension(member))) in seen:
                raise self._refuse(_stem(member), f"has {member.name!r} twice: its key is repeated")
            seen.add(name)

    def _choose_image(self, key: str, images: list[tarfile.TarInfo]) -> tarfile.TarInfo:
        """KEY.jpg goes before KEY.png, and that before KEY.image.jpg."""

        def rank(image: tarfile.TarInfo) -> tuple[bool, int]:
            extension = _extension(image)
            place = 0 if extension in JPEG_EXTENSIONS else _IMAGES.index(extension)
            return _stem(image) != key, place

        first, *others = sorted(images, key=rank)
        if others and rank(first) == rank(others[0]):
            raise self._refuse(key, f"has two images, {first.name!r} and {others[0].name!r}")
        return first

    def _follow(self, link: tarfile.TarInfo) -> tarfile.TarInfo:
        """Return the member that holds the contents, as extracting the archive would find it."""
        member = link
        for _ in range(_MAX_LINKS):
            if member.isfile() and not member.issparse():
                return member
            if not (member.islnk() or member.issym()):
                raise ValueError(f"{link.name!r} of {self._path!r} is sparse, or no regular file")
            folder = posixpath.dirname(member.name) if member.issym() else ""
            named = self._by_name.get(
                posixpath.normpath(posixpath.join(folder, member.linkname)), []
            )
            count = len(named)
            if member.islnk():  # It stands for a member that was stored before it.
                count = bisect_left(named, member.offset, key=lambda each: each.offset)
            if not count:
                break
            member = named[count - 1]
        raise ValueError(
            f"{link.name!r} of {self._path!r} links to {link.linkname!r}, "
            "which is no file of that shard"
        )

    def _read_class(self, key: str, member: tarfile.TarInfo) -> int:
        if member.size <= _MAX_CLASS_SIZE:
            self._file.seek(member.offset_data)
            with contextlib.suppress(ValueError, OverflowError):
                return int(np.int64(int(self._file.read(member.size).decode("utf-8-sig"))))
        raise ValueError(f"the class of the sample {key!r} of {self._path!r} is no integer")

    def _refuse(self, key: str, fault: str) -> ValueError:
        return ValueError(f"the sample {key!r} of {self._path!r} {fault}")


def _prefixes(name: str) -> list[str]:
    """Return "d/a.b.c", "d/a.b" and "d/a" for the first of them."""
    prefixes, start = [name], name.rfind("/") + 1
    while (dot := prefixes[-1].rfind(".", start)) >= 0:
        prefixes.append(name[:dot])
    return prefixes


def _stem(member: tarfile.TarInfo) -> str:
    return member.name.rpartition(".")[0] if _extension(member) else member.name


def _extension(member: tarfile.TarInfo) -> str:
    _, dot, extension = member.name.rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""


def _is_companion(name: str) -> bool:
    """macOS and Netatalk keep a file's attributes in another file with the same extension."""
    return "/._" in f"/{name}" or "/.AppleDouble/" in f"/{name}"


def _describes_shard(key: str) -> bool:
    """Tell a key that names no sample. WebDataset keeps such facts under names like __meta__."""
    name = posixpath.basename(key).lower()
    return name in ("readme", "license") or (name.startswith("__") and name.endswith("__"))


def _read_members(file: BinaryIO, path: str) -> list[tarfile.TarInfo]:
    members: list[tarfile.TarInfo] = []
    try:
        with tarfile.open(fileobj=file, mode="r:") as archive:
            while member := archive.next():
                _check_header(member, archive.offset)
                members.append(member)
            _check_ending(file, archive.offset)
    except Exception as error:  # What tarfile raises for a damaged header can be of any type.
        if isinstance(error, OSError) and error.errno != errno.EINVAL:
            raise
        after = f", after the header of {members[-1].name!r}" if members else ""
        raise ValueError(f"{path!r} is no whole, uncompressed tar file: {error}{after}") from None
    return members


def _check_header(member: tarfile.TarInfo, next_offset: int) -> None:
    """A negative size can lead tarfile back to the same header for ever."""
    if member.size < 0 or next_offset < member.offset_data:
        raise tarfile.ReadError(f"the header at byte {member.offset} states a negative size")
    if max(len(member.name), len(member.linkname)) > _MAX_PATH:
        raise tarfile.ReadError(f"the name or link at byte {member.offset} is too long for a path")


def _check_ending(file: BinaryIO, end: int) -> None:
    """tarfile takes a damaged, missing or zeroed header for the end, and ignores what follows."""
    file.seek(end)
    if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError(f"it is damaged or cut short at byte {end}")
    while rest := file.read(_READ_STEP):
        if rest.strip(b"\0"):
            # Nothing tells the two causes apart, so reading on could lose samples unnoticed.
            raise tarfile.ReadError(
                f"data follow the zeros at byte {end}, "
                "so a stretch was zeroed or two archives were joined"
            )
    size, marked = os.fstat(file.fileno()).st_size, end + 2 * tarfile.BLOCKSIZE
    padded = [marked + -marked % record for record in _RECORD_SIZES]
    if size >= marked + tarfile.RECORDSIZE and size not in padded:
        raise tarfile.ReadError(f"its last {size - end} bytes, from byte {end}, were zeroed")
