"""Notices that a shard has changed while in use, which would give new pixels with old labels."""

from __future__ import annotations

import hashlib
import os
import struct
from collections.abc import Iterable
from typing import TYPE_CHECKING

from . import _core
from ._tar import Layout, scan

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from ._files import Files

# A file's size, and the times in nanoseconds when its contents and its status last changed.
STAMP = struct.Struct("=3q")
_CONTENTS = slice(16)  # The size and the first time.


def stamp_of(path: str) -> bytes:
    status = os.stat(path)
    return STAMP.pack(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def digest_of(rows: NDArray[np.int64]) -> bytes:
    return hashlib.blake2b(rows.tobytes(), digest_size=16).digest()


class ShardPath(str):
    """The path of a shard, which remembers the file that was indexed.

    It travels with each sample, through any wrapper of the data set and out of any worker.
    """

    __slots__ = ("digest", "layout", "stamp")

    stamp: bytes
    layout: Layout
    digest: bytes  # Of the samples' rows.

    def confirm(self) -> None:
        """Raise RuntimeError unless what has been read of the shard so far matches its index."""
        try:
            stamp = stamp_of(self)
            # A new owner, mode or hard link changes the status alone, but so does `cp -p`.
            if stamp == self.stamp or (
                stamp[_CONTENTS] == self.stamp[_CONTENTS]
                and digest_of(scan(self, self.layout)) == self.digest
            ):
                self.stamp = stamp
                return
        except (FileNotFoundError, ValueError):
            pass  # It is gone, or is being written.
        raise RuntimeError(
            f"the shard {self!r} was changed, replaced or removed while in use; "
            "make a new TarShards"
        )


def confirm_shards(paths: Iterable[str | None]) -> None:
    """Confirm each shard among these paths, at one stat() apiece. Call it after reading."""
    for path in {id(path): path for path in paths if type(path) is ShardPath}.values():
        path.confirm()


class ShardCheck:
    """Confirms the shards of a loader's batch, as a rule with no system call on this thread.

    Make it before the reading starts. It relies on the library's threads, which call check_stamp()
    after reading each file whose name in `Files.contents` is a ShardPath.
    """

    def __init__(self) -> None:
        self._stale_reads = _core.stale_reads()

    def confirm(self, files: Files, read_again: Iterable[int] = ()) -> None:
        """Raise RuntimeError if a shard has changed. Call it before any result or error is used.

        read_again: The positions of the files that Python has read since, as it does for Pillow.
        """
        if _core.stale_reads() != self._stale_reads:
            confirm_shards(files.paths)
        else:  # These are the files that the threads have not checked.
            confirm_shards(
                map(files.paths.__getitem__, (*files.unread, *files.errors, *read_again))
            )
