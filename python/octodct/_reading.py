"""The part of the PyTorch loader that may run in workers: it draws samples, and decodes nothing."""

from __future__ import annotations

import operator
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count, islice, pairwise
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset, get_worker_info

from ._errors import DecodeError
from ._files import PARTS, PARTS_AND_PATHS, Files, read_all
from ._shards import TarShards
from ._sources import IMAGE_KEYS, Source, is_one_source, unwrap
from ._stamps import confirm_shards

Unpacker = Callable[[Any], tuple[Source, Any]]

NO_INDICES = "which a DataLoader made from a Loader lacks; give the Loader a DistributedSampler"


class _Index(int):
    """A position that stands in for a sample's index, and must not become its target."""


@dataclass(eq=False)
class Samples:
    """A batch of files and their targets."""

    files: Files
    targets: Sequence[Any]
    joined: tuple[torch.Tensor, list[int]] | None = None
    packed: torch.Tensor | bytes = b""  # The targets, while joined.

    def join(self) -> None:
        """Move the contents into shared memory, which reaches the main process without a pipe."""
        contents = self.files.contents  # All of them have been read.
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


def _target_of_row(row: Mapping[Any, Any], index: int) -> Any:
    if isinstance(number := row.get("cls"), bytes):
        try:
            return int(number)
        except ValueError:
            raise DecodeError(
                "corrupt", f"its class {number[:32]!r} is no integer", index
            ) from None
    for key in "label", "cls":
        if key in row:
            return row[key]
    # WebDataset adds keys such as "__url__" to every row.
    others = {key for key in row if not str(key).startswith("__")} - {"bytes", "path"}
    if len(others) > 1 or others.difference(IMAGE_KEYS):
        raise ValueError(
            f"row {index} has the keys {', '.join(map(repr, row))}, and no target under 'label' or "
            "'cls'; give unpack=lambda row: (image, target)"
        )
    return index


def _split(sample: Any, index: int) -> tuple[Source, Any]:
    """A pair, a row, or a source alone, whose target is its index."""
    if not isinstance(sample, tuple):
        sample = _plain(sample)
        if isinstance(sample, Mapping):
            return sample, _target_of_row(sample, index)
        if is_one_source(unwrap(sample)):
            return sample, index
    source, target = sample
    return source, _plain(target)


def _of_sample(error: DecodeError, index: int) -> DecodeError:
    return DecodeError(error.status, error.message, index, error.path)


def _gather(
    samples: Iterable[Any],
    indices: Sequence[int],
    unpack: Unpacker | None,
    limit: int,
    is_stream: bool,
) -> Samples:
    """A DecodeError from unpacking a sample makes that one bad, and no other."""
    targets: list[Any] = []
    errors: dict[int, DecodeError | OSError] = {}

    def sources() -> Iterator[Source]:
        for sample, index in zip(samples, indices, strict=False):
            try:
                source, target = unpack(sample) if unpack else _split(sample, index)
            except DecodeError as error:
                errors[len(targets)] = _of_sample(error, index)
                source, target = b"", None
            targets.append(target)
            yield source

    in_worker = get_worker_info() is not None
    # When its next sample is drawn, a stream may remove a file or fill a buffer anew.
    leave = () if in_worker else PARTS if is_stream else PARTS_AND_PATHS
    files = read_all(sources(), indices, limit, leave, copies=is_stream)
    batch = Samples(files, targets)
    batch.files.errors |= errors
    if in_worker:
        confirm_shards(files.paths)
        batch.join()
    return batch


def gather_unnumbered(samples: list[Any], unpack: Unpacker | None, limit: int) -> Samples:
    """Take the samples that a DataLoader has drawn. Errors name their positions in the batch."""
    positions = count()

    def split(sample: Any) -> tuple[Source, Any]:
        source, target = _split(sample, _Index(next(positions)))
        if isinstance(target, _Index):
            raise ValueError(f"samples without a target need their indices, {NO_INDICES}")
        return source, target

    return _gather(samples, range(len(samples)), unpack or split, limit, is_stream=False)


def _look_up(
    dataset: Any, indices: list[int], errors: dict[int, DecodeError | OSError]
) -> tuple[list[Any], list[Any], Sequence[Any]] | None:
    """Return unread files, paths and targets with no Python for each, if the data set is ours.

    What is wrong with a target goes to `errors`, under its position.
    """
    while type(dataset) is Subset:
        dataset, indices = dataset.dataset, list(map(dataset.indices.__getitem__, indices))
    if type(dataset) is TarShards:
        parts, targets = dataset._gather(indices, errors)
        paths = list(map(operator.itemgetter(0), parts))
        if 0 in map(operator.itemgetter(2), parts):  # To the library, that size means all.
            parts = [part if part[2] else b"" for part in parts]
        return parts, paths, targets
    folder = getattr(sys.modules.get("torchvision.datasets"), "ImageFolder", None)
    if type(dataset) is not folder or dataset.loader is not Path:
        return None
    if dataset.transform or dataset.target_transform:
        return None
    # Short loops let the processor fetch many samples at once, which are seldom in its cache.
    samples = list(map(dataset.samples.__getitem__, indices))
    paths, targets = (list(map(operator.itemgetter(column), samples)) for column in (0, 1))
    if set(map(type, paths)) != {str}:
        paths = list(map(os.fsdecode, paths))
    return paths, paths, targets


@dataclass(eq=False)
class Reader(Dataset[Samples]):
    """Maps a list of indices to the samples of a map-style data set."""

    dataset: Any
    unpack: Unpacker | None
    max_file_size: int

    def __getitem__(self, indices: list[int]) -> Samples:
        indices = list(map(operator.index, indices))  # A sampler may give tensors.
        errors: dict[int, DecodeError | OSError] = {}
        is_plain = not (self.unpack or get_worker_info())
        found = _look_up(self.dataset, indices, errors) if is_plain else None
        if found is None:
            return self._draw(indices)
        contents, paths, targets = found
        for at, error in errors.items():
            if isinstance(error, DecodeError):  # A Subset numbers the samples anew.
                errors[at] = _of_sample(error, indices[at])
        return Samples(Files(indices, self.max_file_size, contents, paths, errors), targets)

    def _draw(self, indices: list[int]) -> Samples:
        samples, limit = map(self.dataset.__getitem__, indices), self.max_file_size
        try:
            return _gather(samples, indices, self.unpack, limit, is_stream=False)
        except DecodeError:  # The data set has refused a sample, as TarShards does a bad target.
            return _gather(indices, indices, self._draw_one, limit, is_stream=False)

    def _draw_one(self, index: int) -> tuple[Source, Any]:
        sample = self.dataset[index]
        return self.unpack(sample) if self.unpack else _split(sample, index)


@dataclass(eq=False)
class Streamer(IterableDataset[Samples]):
    """Cuts an iterable into batches. Workers number their samples in turns."""

    dataset: Iterable[Any]
    unpack: Unpacker | None
    max_file_size: int
    batch_size: int
    drop_last: bool
    _epoch: torch.Tensor | None = None

    def share_epoch(self) -> None:
        """Keep the epoch in shared memory, since persistent workers have their own data set."""
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()  # type: ignore[no-untyped-call]

    def set_epoch(self, epoch: int) -> None:
        """Tell the workers, if there are any."""
        if self._epoch is not None:
            self._epoch.fill_(epoch)

    def __iter__(self) -> Iterator[Samples]:
        worker, size = get_worker_info(), self.batch_size
        turn, turns = (worker.id, worker.num_workers) if worker else (0, 1)
        if self._epoch is not None and hasattr(self.dataset, "set_epoch"):
            self.dataset.set_epoch(int(self._epoch))
        remaining = iter(self.dataset)
        for first in count(turn * size, turns * size):
            samples, indices = islice(remaining, size), range(first, first + size)
            batch = _gather(samples, indices, self.unpack, self.max_file_size, is_stream=True)
            if len(batch.targets) < (size if self.drop_last else 1):
                return
            yield batch


def draw_batches(reader: DataLoader[Any]) -> Iterable[Samples]:
    """Go through a map-style data set. Without workers, DataLoader would only add its overhead."""
    if reader.num_workers:
        return reader
    # DataLoader draws this seed, and PyTorch's samplers take their order from what follows it.
    torch.empty((), dtype=torch.int64).random_()
    return map(reader.dataset.__getitem__, reader.sampler)


def resume_stream(batches: Iterable[Samples], start: int) -> Iterator[Samples]:
    """Read past the first `start` batches, and yield the others."""
    remaining = iter(batches)
    passed = sum(1 for _ in islice(remaining, start))
    if passed < start:
        raise ValueError(f"the state is after batch {start}, and the epoch has {passed}")
    yield from remaining


def is_map_style(dataset: Any, sampler: object) -> bool:
    if isinstance(dataset, IterableDataset) or not hasattr(dataset, "__getitem__"):
        return False
    return sampler is not None or hasattr(dataset, "__len__")


def is_one_shot(dataset: Any) -> bool:
    """Tell Python's own iterators, such as generators. Another's __iter__() may rewind it."""
    return isinstance(dataset, Iterator) and type(dataset).__module__ in ("builtins", "itertools")
