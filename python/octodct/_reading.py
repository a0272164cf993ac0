"""The part of the PyTorch loader that may run in workers: it draws samples, and decodes nothing."""

from __future__ import annotations

import operator
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count, islice, pairwise, repeat
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import BatchSampler, Dataset, IterableDataset, Subset, get_worker_info

from ._shards import TarShards
from ._sources import PARTS, PARTS_AND_PATHS, Files, Source, is_one_source, read_all, unwrap

Unpacker = Callable[[Any], tuple[Source, Any]]


@dataclass(eq=False)
class Samples:
    """A batch of files and their targets."""

    files: Files
    targets: Sequence[Any]
    joined: tuple[torch.Tensor, list[int]] | None = None
    packed: torch.Tensor | bytes = b""  # The targets, while joined.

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
        # One by one, each tensor among them would take a file descriptor.
        self.packed, self.targets = _pack(self.targets), [None] * len(self.targets)

    def split(self) -> Files:
        if self.joined is None:
            return self.files
        packed = self.packed
        self.targets = pickle.loads(packed) if isinstance(packed, bytes) else packed.unbind()
        tensor, offsets = self.joined
        view = tensor.numpy().data
        return replace(self.files, contents=[view[start:end] for start, end in pairwise(offsets)])


def _pack(targets: Sequence[Any]) -> torch.Tensor | bytes:
    kinds = {(one.shape, one.dtype) if type(one) is torch.Tensor else None for one in targets}
    is_stack = len(kinds) == 1 and None not in kinds
    return torch.stack(list(targets)) if is_stack else pickle.dumps(targets)


def _plain(value: Any) -> Any:
    return value.as_py() if hasattr(value, "as_py") else value


def _split(sample: Any, index: int) -> tuple[Source, Any]:
    """A pair, a row, or a source alone, whose target is its index."""
    if not isinstance(sample, tuple):
        sample = _plain(sample)
        if isinstance(sample, Mapping):
            if isinstance(sample.get("cls"), bytes):
                return sample, int(sample["cls"])
            return sample, sample.get("label", sample.get("cls", index))
        if is_one_source(unwrap(sample)):
            return sample, index
    source, target = sample
    return source, _plain(target)


def _gather(
    samples: Iterable[Any],
    indices: Sequence[int],
    unpack: Unpacker | None,
    limit: int,
    leave: tuple[type, ...],
) -> Samples:
    targets: list[Any] = []

    def sources() -> Iterator[Source]:
        for sample, index in zip(samples, indices, strict=False):
            source, target = unpack(sample) if unpack else _split(sample, index)
            targets.append(target)
            yield source

    in_worker = get_worker_info() is not None
    batch = Samples(read_all(sources(), indices, limit, () if in_worker else leave), targets)
    if in_worker:
        batch.join()
    return batch


def _look_up(dataset: Any, indices: list[int]) -> tuple[list[Any], Sequence[Any]] | None:
    """Return unread files and targets with no Python for each, if the data set is one of ours."""
    while type(dataset) is Subset:
        dataset, indices = dataset.dataset, list(map(dataset.indices.__getitem__, indices))
    if type(dataset) is TarShards:
        return dataset._gather(indices)
    folder = getattr(sys.modules.get("torchvision.datasets"), "ImageFolder", None)
    if type(dataset) is not folder or dataset.loader is not Path:
        return None
    if dataset.transform or dataset.target_transform:
        return None
    paths, targets = zip(*map(dataset.samples.__getitem__, indices), strict=True)
    return list(zip(map(str, paths), repeat(0), repeat(-1))), targets


@dataclass(eq=False)
class Reader(Dataset[Samples]):
    """Maps a list of indices to the samples of a map-style data set."""

    dataset: Any
    unpack: Unpacker | None
    max_file_size: int

    def __getitem__(self, indices: list[int]) -> Samples:
        indices = list(map(operator.index, indices))  # A sampler may give tensors.
        found = None if self.unpack or get_worker_info() else _look_up(self.dataset, indices)
        if found is None:
            samples = map(self.dataset.__getitem__, indices)
            return _gather(samples, indices, self.unpack, self.max_file_size, PARTS_AND_PATHS)
        paths = dict(enumerate(map(operator.itemgetter(0), found[0])))
        parts = found[0]
        if 0 in map(operator.itemgetter(2), parts):  # To the library, that size means all.
            parts = [part if part[2] else b"" for part in parts]
        return Samples(Files(indices, self.max_file_size, parts, paths), found[1])


@dataclass(eq=False)
class Streamer(IterableDataset[Samples]):
    """Cuts an iterable into batches. Workers number their samples in turns."""

    dataset: Iterable[Any]
    unpack: Unpacker | None
    max_file_size: int
    batch_size: int
    drop_last: bool

    def __iter__(self) -> Iterator[Samples]:
        worker, size = get_worker_info(), self.batch_size
        turn, turns = (worker.id, worker.num_workers) if worker else (0, 1)
        remaining = iter(self.dataset)
        for first in count(turn * size, turns * size):
            samples, indices = islice(remaining, size), range(first, first + size)
            batch = _gather(samples, indices, self.unpack, self.max_file_size, PARTS)
            if len(batch.targets) < (size if self.drop_last else 1):
                return
            yield batch


class LaterBatches(BatchSampler):
    """Leaves out the first `start` batches, without their samples being drawn."""

    start = 0

    def __iter__(self) -> Iterator[list[int]]:
        return islice(super().__iter__(), self.start, None)
