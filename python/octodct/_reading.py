"""The part of the PyTorch loader that runs in workers: it reads bytes, and decodes nothing."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch.utils.data import Dataset, default_collate, get_worker_info

from ._errors import DecodeError
from ._sources import path_of, read


@dataclass(eq=False)
class Files:
    """A batch as it was read. A file that could not be read is empty, and has an error."""

    indices: list[int]
    paths: dict[int, str | None]
    errors: dict[int, DecodeError | OSError]
    targets: Any
    contents: list[bytes | memoryview]
    joined: tuple[torch.Tensor, list[int]] | None = None

    def join(self) -> None:
        """Move the contents into shared memory, which reaches the main process without a pipe."""
        pieces = [memoryview(piece).cast("B") if len(piece) else b"" for piece in self.contents]
        offsets = list(accumulate(map(len, pieces), initial=0))
        tensor = torch.empty(offsets[-1], dtype=torch.uint8).share_memory_()  # type: ignore[no-untyped-call]
        view = tensor.numpy().data
        for piece, (start, end) in zip(pieces, pairwise(offsets), strict=True):
            view[start:end] = piece
        self.contents, self.joined = [], (tensor, offsets)

    def split(self) -> list[bytes | memoryview]:
        if self.joined is None:
            return self.contents
        tensor, offsets = self.joined
        view = tensor.numpy().data
        return [view[start:end] for start, end in pairwise(offsets)]


class Reader(Dataset[Files]):
    """Maps a list of indices to the files of a data set of (source, target) pairs."""

    def __init__(self, dataset: Any, max_file_size: int) -> None:
        self._dataset = dataset
        self._max_file_size = max_file_size

    def __getitem__(self, indices: list[int]) -> Files:
        files = Files(indices, {}, {}, None, [])
        targets = []
        for at, index in enumerate(indices):
            source, target = self._dataset[index]
            targets.append(target)
            if type(source) is not bytes:
                files.paths[at] = path_of(source)
                try:
                    source = read(source, index, self._max_file_size)
                except (DecodeError, OSError) as error:
                    source, files.errors[at] = b"", error.with_traceback(None)
            files.contents.append(source)
        files.targets = default_collate(targets)
        if get_worker_info() is not None:
            files.join()
        return files


def select(targets: Any, kept: list[int]) -> Any:
    """Keep some samples of what default_collate() has made."""
    if isinstance(targets, torch.Tensor):
        return targets[kept]
    if isinstance(targets, Mapping):
        return {key: select(value, kept) for key, value in targets.items()}
    if targets and isinstance(targets[0], str | bytes):
        return type(targets)(targets[at] for at in kept)
    fields = [select(field, kept) for field in targets]
    return targets._make(fields) if hasattr(targets, "_make") else fields
