"""The part of the PyTorch loader that runs in workers: it reads bytes, and decodes nothing."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch.utils.data import Dataset, default_collate, get_worker_info

from ._sources import Files, Source, read_all


@dataclass(eq=False)
class Samples:
    """A batch of files and their collated targets."""

    files: Files
    targets: Any
    joined: tuple[torch.Tensor, list[int]] | None = None

    def join(self) -> None:
        """Move the contents into shared memory, which reaches the main process without a pipe."""
        contents: list[Any] = self.files.contents  # All of them have been read.
        pieces = [memoryview(piece).cast("B") if len(piece) else b"" for piece in contents]
        offsets = list(accumulate(map(len, pieces), initial=0))
        tensor = torch.empty(offsets[-1], dtype=torch.uint8).share_memory_()  # type: ignore[no-untyped-call]
        view = tensor.numpy().data
        for piece, (start, end) in zip(pieces, pairwise(offsets), strict=True):
            view[start:end] = piece
        self.files.contents, self.joined = [], (tensor, offsets)

    def split(self) -> Files:
        if self.joined is None:
            return self.files
        tensor, offsets = self.joined
        view = tensor.numpy().data
        return replace(self.files, contents=[view[start:end] for start, end in pairwise(offsets)])


class Reader(Dataset[Samples]):
    """Maps a list of indices to the files of a data set of (source, target) pairs."""

    def __init__(self, dataset: Any, max_file_size: int) -> None:
        self._dataset = dataset
        self._max_file_size = max_file_size

    def __getitem__(self, indices: list[int]) -> Samples:
        indices = list(map(operator.index, indices))  # A sampler may give tensors.
        targets = []

        def sources() -> Iterator[Source]:
            for index in indices:
                source, target = self._dataset[index]
                targets.append(target)
                yield source

        files = read_all(sources(), indices, self._max_file_size)
        samples = Samples(files, default_collate(targets))
        if get_worker_info() is not None:
            samples.join()
        return samples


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
