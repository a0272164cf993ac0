"""Tar shards as a map-style data set."""

from __future__ import annotations

import json
import os
import tarfile
import tempfile
import zipfile
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._sources import FilePart, read

if TYPE_CHECKING:
    from numpy.typing import NDArray

_INDEX_VERSION = 1
_IMAGES = ("jpg", "jpeg", "png", "webp")
_SHARD, _OFFSET, _SIZE, _TARGET_OFFSET, _TARGET_SIZE, _CLASS = range(6)


class TarShards:
    """The (image, target) samples of uncompressed tar files in WebDataset's layout.

    paths: The shards, or one. A sample is the neighbouring members whose names differ only after
        the first dot. One without an image is left out.
    target: The extension of the target: "cls" is an integer, "json" is parsed, "txt" is text and
        any other is bytes. With None, the target is the sample's index.
    index: A file that keeps the index between runs. It is made anew when a shard has changed.
    """

    def __init__(
        self,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        target: str | None = "cls",
        index: str | os.PathLike[str] | None = None,
    ) -> None:
        several = [paths] if isinstance(paths, str | os.PathLike) else paths
        self.paths = [os.path.abspath(path) for path in several]
        self._target = target
        facts = [(each.st_size, each.st_mtime_ns) for each in map(os.stat, self.paths)]
        stamp = json.dumps([_INDEX_VERSION, target, list(map(os.path.basename, self.paths)), facts])
        rows = None if index is None else _load(index, stamp)
        if rows is None:
            shards = [self._scan(number) for number in range(len(self.paths))]
            rows = np.concatenate([np.empty((0, 6), np.int64), *shards])
            if index is not None:
                _save(index, stamp, rows)
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> tuple[FilePart, Any]:
        (source,), (target,) = self._gather([index])
        return FilePart(*source), target

    def _gather(self, indices: list[int]) -> tuple[list[Any], list[Any]]:
        """Return each sample's (path, offset, size), and the targets."""
        columns = self._rows[indices].T.tolist()
        paths = list(map(self.paths.__getitem__, columns[_SHARD]))
        sources = list(zip(paths, columns[_OFFSET], columns[_SIZE], strict=True))
        if self._target in (None, "cls"):
            return sources, columns[_CLASS] if self._target else indices
        parts = map(FilePart, paths, columns[_TARGET_OFFSET], columns[_TARGET_SIZE])
        targets = [bytes(read(part, 0, 1 << 62)) for part in parts]
        parse: Any = {"json": json.loads, "txt": bytes.decode}.get(self._target or "", bytes)
        return sources, list(map(parse, targets))

    def _scan(self, shard: int) -> NDArray[np.int64]:
        path = self.paths[shard]
        samples: list[tuple[str, dict[str, tarfile.TarInfo]]] = []
        try:
            with tarfile.open(path, "r:") as archive:
                for member in filter(tarfile.TarInfo.isfile, archive):
                    folder, _, name = member.name.rpartition("/")
                    stem, _, extension = name.partition(".")
                    if not stem:  # Hidden, like the "._" files that macOS adds.
                        continue
                    if not samples or samples[-1][0] != f"{folder}/{stem}":
                        samples.append((f"{folder}/{stem}", {}))
                    samples[-1][1][extension.lower()] = member
                _check_ending(archive)
                rows = [self._row(archive, shard, *sample) for sample in samples]
        except tarfile.TarError as error:
            raise ValueError(f"{path!r} is no whole, uncompressed tar file: {error}") from None
        return np.array([row for row in rows if row], np.int64).reshape(-1, 6)

    def _row(
        self, archive: Any, shard: int, key: str, members: dict[str, tarfile.TarInfo]
    ) -> list[int]:
        image = next((members[name] for name in _IMAGES if name in members), None)
        if image is None:
            return []
        target = image if self._target is None else members.get(self._target.lower())
        where = f"the sample {key.lstrip('/')!r} of {self.paths[shard]!r}"
        if target is None:
            raise ValueError(f"{where} has no {self._target!r}, only {', '.join(members)}")
        try:
            number = int(archive.extractfile(target).read(32)) if self._target == "cls" else 0
        except ValueError:
            raise ValueError(f"the class of {where} is no integer") from None
        return [shard, image.offset_data, image.size, target.offset_data, target.size, number]


def _load(path: str | os.PathLike[str], stamp: str) -> NDArray[np.int64] | None:
    try:
        with np.load(path) as stored:
            return stored["rows"] if stored["stamp"] == stamp else None
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        raise ValueError(f"{os.fspath(path)!r} exists, and is no index of shards") from None


def _save(path: str | os.PathLike[str], stamp: str, rows: NDArray[np.int64]) -> None:
    """Several ranks may do this at once."""
    with tempfile.TemporaryDirectory(dir=os.path.dirname(os.path.abspath(path))) as folder:
        np.savez(draft := os.path.join(folder, "index.npz"), stamp=stamp, rows=rows)
        os.replace(draft, path)


def _check_ending(archive: Any) -> None:
    """tarfile takes a damaged or missing header for the end, which would lose the samples after."""
    archive.fileobj.seek(archive.offset)
    if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise tarfile.ReadError(f"it is damaged or cut short at byte {archive.offset}")
