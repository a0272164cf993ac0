"""Tar shards as a map-style data set, and the file that keeps their index."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
import zipfile
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import DecodeError, warn
from ._files import read
from ._sources import FilePart
from ._stamps import STAMP, ShardPath, confirm_shards, digest_of, stamp_of
from ._tar import CLASS, COLUMNS, OFFSET, SIZE, TARGET_OFFSET, TARGET_SIZE, Layout, name_at, scan

if TYPE_CHECKING:
    from numpy.typing import NDArray

# An index is an .npz file of "rows" and of "stamp", a JSON list that starts with the version. It
# is used only if the whole stamp agrees. Version 1 named no folder and lacked some samples, so its
# rows are never trusted: it is replaced like any other that is out of date.
_INDEX_VERSION = 2
_SHARD = len(COLUMNS)  # A last column, with the number of the shard.


class TarShards:
    """The (image, target) samples of uncompressed tar files in WebDataset's layout.

    A sample is the neighbouring members that share a key, such as KEY.jpg or KEY.image.jpg with
    KEY.cls. A key may hold dots, and a member may be a link to another. A sample that cannot be
    delivered is a ValueError, and a shard that changes while in use is a RuntimeError.

    paths: The shards, or one.
    target: The extension of the target: "cls" is an integer, "json" is parsed, "txt" is text and
        any other is bytes. With None, the target is the sample's index.
    index: A file that keeps the index between runs. It is made anew when a shard has changed or
        moved.
    require_image: With False, a sample that has a target and no image is left out.
    """

    def __init__(
        self,
        paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
        *,
        target: str | None = "cls",
        index: str | os.PathLike[str] | None = None,
        require_image: bool = True,
    ) -> None:
        several = [paths] if isinstance(paths, str | os.PathLike) else paths
        self.paths = [ShardPath(os.path.abspath(path)) for path in several]
        self._target = None if target is None else target.lower()
        layout = Layout(target, require_image)
        for path in self.paths:
            path.stamp, path.layout = stamp_of(path), layout

        shards = [(os.path.realpath(path), STAMP.unpack(path.stamp)) for path in self.paths]
        stamp = json.dumps([_INDEX_VERSION, target, require_image, shards])
        stored = None if index is None else _load(index, stamp)
        self._rows = self._scan(layout) if stored is None else stored
        starts = np.searchsorted(self._rows[:, _SHARD], range(len(self.paths) + 1))
        for path, start, end in zip(self.paths, starts, starts[1:], strict=False):
            path.digest = digest_of(self._rows[start:end, :_SHARD])
        if stored is None:
            confirm_shards(self.paths)
            if index is not None:
                _save(index, stamp, self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: int) -> tuple[FilePart, Any]:
        (source,), (target,) = self._gather([range(len(self))[index]])
        source[0].confirm()
        return FilePart(*source), target

    def _gather(
        self, indices: list[int], errors: dict[int, DecodeError | OSError] | None = None
    ) -> tuple[list[Any], list[Any]]:
        """Return each sample's (ShardPath, offset, size), and the targets.

        A target that cannot be parsed raises a DecodeError. If `errors` is given, that goes there
        instead, under its position, and the target is None.
        """
        columns = self._rows[indices].T.tolist()
        paths = list(map(self.paths.__getitem__, columns[_SHARD]))
        sources = list(zip(paths, columns[OFFSET], columns[SIZE], strict=True))
        if self._target in (None, "cls"):
            return sources, columns[CLASS] if self._target else indices
        targets = []
        parts = map(FilePart, paths, columns[TARGET_OFFSET], columns[TARGET_SIZE])
        for at, (part, index) in enumerate(zip(parts, indices, strict=True)):
            try:
                targets.append(self._read_target(part, index))
            except (DecodeError, OSError) as error:
                paths[at].confirm()
                if errors is None:
                    raise
                errors[at] = error.with_traceback(None)
                targets.append(None)
        return sources, targets

    def _read_target(self, part: FilePart, index: int) -> Any:
        contents = bytes(read(part, index, 1 << 62))
        try:
            if self._target == "json":
                return json.loads(contents)
            return contents.decode("utf-8-sig") if self._target == "txt" else contents
        except (ValueError, RecursionError) as error:
            path = self.paths[self._rows[index, _SHARD]]
            path.confirm()
            message = f"the target {name_at(path, part.offset)!r} cannot be parsed: {error}"
            raise DecodeError("corrupt", message, index, str(path)) from None

    def _scan(self, layout: Layout) -> NDArray[np.int64]:
        shards = [
            np.insert(scan(path, layout), _SHARD, number, axis=1)
            for number, path in enumerate(self.paths)
        ]
        return np.concatenate([np.empty((0, _SHARD + 1), np.int64), *shards])


def _load(path: str | os.PathLike[str], stamp: str) -> NDArray[np.int64] | None:
    with contextlib.suppress(FileNotFoundError), open(path, "rb") as file:
        try:
            with zipfile.ZipFile(file) as stored:
                is_current = _read_array(stored, "stamp").item() == stamp
                return _read_array(stored, "rows") if is_current else None
        except Exception as error:  # What is raised for a damaged file can be of any type.
            raise ValueError(f"{os.fspath(path)!r} exists, and is no index of shards") from error
    return None


def _read_array(stored: zipfile.ZipFile, name: str) -> NDArray[Any]:
    """np.load() stops where the shape says, and so would not notice that this is damaged."""
    with stored.open(f"{name}.npy") as member:
        array = np.lib.format.read_array(member)
        if member.read(1):
            raise ValueError(f"bytes follow its {name}")
    return array


def _save(path: str | os.PathLike[str], stamp: str, rows: NDArray[np.int64]) -> None:
    """Several ranks may do this at once."""
    try:
        with tempfile.TemporaryDirectory(dir=os.path.dirname(os.path.abspath(path))) as folder:
            np.savez(draft := os.path.join(folder, "index.npz"), stamp=stamp, rows=rows)
            os.replace(draft, path)
    except OSError as error:
        if not os.path.exists(path):
            raise
        # An index may have come with its shards, on a volume that is read-only.
        warn(f"the index {os.fspath(path)!r} is out of date, and stays so: {error}", RuntimeWarning)
