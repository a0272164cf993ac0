"""Tensors and a training loader for PyTorch."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch.utils.data import (
    DataLoader,
    IterableDataset,
    RandomSampler,
    SequentialSampler,
    default_collate,
)

from . import _core
from ._decoder import Decoder, ahead
from ._errors import DecodeError, DecodeWarning, label, warn
from ._options import Options, check_count, choose, pack
from ._peers import processor_options, timm_options
from ._reading import LaterBatches, Reader, Streamer, Unpacker
from ._shards import TarShards
from ._steps import Details, Made, Recipe, Step, tensors
from ._transforms import CenterCrop, PadBatch, RandomResizedCrop, Transform

__all__ = [
    "CenterCrop",
    "Details",
    "Loader",
    "PadBatch",
    "RandomResizedCrop",
    "TarShards",
    "Transform",
    "image_folder",
    "processor_options",
    "tensors",
    "timm_options",
]

_READ_AHEAD = 2  # Batches, besides those that are being decoded.
_CUDA_THREADS = 10  # More only wait for one another, at the cost of the job's other ranks.
_STATE_VERSION = 1
# Arguments for work that the loader does itself.
_NOT_TAKEN = {
    "batch_sampler": "give sampler and batch_size",
    "format": "give channels_last",
    "generator": "give seed",
}


def image_folder(root: str | os.PathLike[str]) -> Any:
    """Return torchvision's ImageFolder, with paths in place of decoded images."""
    from torchvision.datasets import ImageFolder  # It takes seconds to import.

    return ImageFolder(os.fspath(root), loader=Path)


class Loader:
    """Yields (images, targets): a tensor of (N, 3, height, width), and collated targets.

    dataset: A map-style data set such as image_folder() or TarShards, or any iterable. A sample is
        (source, target), a row with its target under "label" or "cls", or a source alone, whose
        target is its index.
    transform: RandomResizedCrop, CenterCrop, another Transform, or plain Options. A list of them
        gives a list of tensors, from one decoding of each file.
    device: Where the images go, as in PyTorch. The targets stay on the host.
    decoder: A Decoder with settings of your own, in place of `device`.
    seed: Fixes the order and the crops of every epoch. By default it is drawn from PyTorch's
        generator, so torch.manual_seed() fixes them too.
    errors: "skip" leaves a bad file out of its batch, warns, and records it in `skipped`.
        "replace" also repeats a good sample in its place, so that every batch is full.
    channels_last: Give the images PyTorch's memory format of that name.
    strict: As in Options.
    fallback: Let Pillow read the files that are of another format or kind. "doubtful" also leaves
        every damaged or refused file to Pillow, to decode or refuse.
    unpack: Turns a sample of any other form into (source, target).
    collate_fn: Turns the list of a batch's targets into what is yielded.
    details: Yield Details as a third item, or a list of them for a list of transforms.
    prefetch: The batches that are decoded ahead. Each holds its memory.

    Any of the Options, such as `normalize` and `dtype`, applies where the transform sets none. The
    other arguments are DataLoader's, whose `batch_sampler` and `generator` are not taken.
    """

    def __init__(
        self,
        dataset: Any,
        transform: Transform | Options | Sequence[Transform | Options],
        *,
        batch_size: int = 1,
        shuffle: bool = False,
        sampler: Iterable[int] | None = None,
        drop_last: bool = False,
        device: str | int | torch.device | None = None,
        decoder: Decoder | None = None,
        seed: int | None = None,
        errors: Literal["raise", "skip", "replace"] = "raise",
        channels_last: bool = False,
        strict: bool = False,
        fallback: bool | Literal["doubtful"] = False,
        unpack: Unpacker | None = None,
        collate_fn: Callable[[list[Any]], Any] | None = None,
        details: bool = False,
        prefetch: int = 5,
        **more: Any,
    ) -> None:
        if shuffle and sampler is not None:
            raise ValueError("give shuffle or a sampler, not both")
        if device is not None and decoder is not None:
            raise ValueError("give a device or a decoder, not both")
        for name in more.keys() & _NOT_TAKEN:
            raise TypeError(f"Loader takes no {name}; {_NOT_TAKEN[name]}")
        choose("errors", errors, ("raise", "skip", "replace"))
        if isinstance(fallback, str):
            choose("fallback", fallback, ("doubtful",))
        if seed is None:
            seed = int(torch.randint(1 << 62, ()))
        options: Any = {name: more.pop(name) for name in more.keys() & Options.__annotations__}
        options["format"] = "rgb" if channels_last else "rgb-planar"
        options["strict"] = bool(strict)
        self._has_views = isinstance(transform, Sequence)
        transforms = list(transform) if isinstance(transform, Sequence) else [transform]
        if not transforms:
            raise ValueError("the list of transforms is empty")
        for own in transforms:
            if isinstance(own, dict):
                pack(**options | own)

        self._seed = check_count("seed", seed, 0, 64)
        self._batch_size = check_count("batch_size", batch_size, 1)
        self._prefetch = check_count("prefetch", prefetch, 0)
        self._errors, self._channels_last, self._details = errors, channels_last, details
        self._collate = collate_fn or _collate
        self._recipe = Recipe(
            decoder=decoder or _open_decoder(device),
            transforms=transforms,
            options=options,
            fallback=bool(fallback),
            asks_pillow=fallback == "doubtful",
        )
        self._epoch = 0
        self._pass: object | None = None  # Stands for the one that has begun, and not ended.
        self._position: tuple[int, int] | None = None  # An epoch, and the batches done in it.
        self._resumed: tuple[int, int] | None = None
        self._order = torch.Generator()

        self.dataset = dataset
        self.sampler: Any = sampler
        self.skipped: dict[int, DecodeError | OSError] = {}  # By index in the data set.
        reading = dataset, unpack, self._recipe.decoder._max_file_size
        self._batches: LaterBatches | None = None
        self._reader: DataLoader[Any]
        if _is_map_style(dataset, sampler):
            if shuffle:
                self.sampler = RandomSampler(dataset, generator=self._order)
            elif sampler is None:
                self.sampler = SequentialSampler(dataset)
            self._batches = LaterBatches(self.sampler, self._batch_size, drop_last)
            self._reader = DataLoader(Reader(*reading), None, sampler=self._batches, **more)
        elif shuffle or sampler is not None:
            raise ValueError("an iterable data set takes no shuffle or sampler; shuffle it itself")
        elif more.get("num_workers", 0) > 1 and not isinstance(dataset, IterableDataset):
            raise ValueError("each worker would give all of a plain iterable; use at most one")
        else:
            self._reader = DataLoader(Streamer(*reading, self._batch_size, drop_last), None, **more)
        self._drop_last = drop_last

    def __len__(self) -> int:
        if self._batches is not None:
            return len(self._batches)
        whole, rest = divmod(len(self.dataset), self._batch_size)
        return whole + bool(rest and not self._drop_last)

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass, for the sampler too. Each pass otherwise adds one."""
        self._epoch, self._pass, self._position = epoch, None, None
        if hasattr(self.sampler, "set_epoch"):
            self.sampler.set_epoch(epoch)

    def state_dict(self) -> dict[str, int]:
        """Return where the loader is: after the last batch that it has yielded."""
        epoch = self._next_epoch()
        resumed = self._resumed if self._resumed and self._resumed[0] == epoch else None
        epoch, batches = self._position or resumed or (epoch, 0)
        fixed = {"version": _STATE_VERSION, "seed": self._seed, "batch_size": self._batch_size}
        return fixed | {"epoch": epoch, "batches": batches}

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Make the next pass give the batches that remained when the state was taken."""
        for name, ours in ("version", _STATE_VERSION), ("batch_size", self._batch_size):
            if state.get(name) != ours:
                raise ValueError(
                    f"the state's {name} is {state.get(name)}, and the loader's {ours}"
                )
        names = "seed", "epoch", "batches"
        self._seed, epoch, batches = (check_count(name, state[name], 0, 64) for name in names)
        self.set_epoch(epoch)
        self._resumed = epoch, batches

    def __iter__(self) -> Iterator[Any]:
        if not self._sampler_has_epoch():  # If it has, the caller may have chosen the same again.
            self._end_pass(self._pass)
        epoch = self._epoch = self._next_epoch()
        start = self._resumed[1] if self._resumed and self._resumed[0] == epoch else 0
        self._pass = this = object()
        self._resumed, self._position = None, (epoch, start)
        try:
            made = map(Step.finish, ahead(self._launch_each(epoch, start), self._prefetch))
            for number, batch in self._mend_each(enumerate(made, start), is_whole=not start):
                self._position = epoch, number + 1
                yield self._present(batch)
            self._position = None
        finally:
            self._end_pass(this)

    def _sampler_has_epoch(self) -> bool:
        """Scripts written for DistributedSampler set the epoch on the sampler."""
        return hasattr(self.sampler, "set_epoch") and hasattr(self.sampler, "epoch")

    def _next_epoch(self) -> int:
        return int(self.sampler.epoch) if self._sampler_has_epoch() else self._epoch

    def _end_pass(self, which: object) -> None:
        """Only now does the sampler move on, since it may read its epoch at any time."""
        if which is not None and which is self._pass:
            position, chosen = self._position, self._next_epoch()
            self.set_epoch(chosen + (chosen == self._epoch))
            self._position = position

    def _launch_each(self, epoch: int, start: int) -> Iterator[Step]:
        self._order.manual_seed(int(np.random.default_rng([self._seed, epoch]).integers(1 << 62)))
        rank = 0
        if self._batches is not None:
            self._batches.start = start
        else:
            if hasattr(self.dataset, "set_epoch"):
                self.dataset.set_epoch(epoch)
            if torch.distributed.is_available() and torch.distributed.is_initialized():
                rank = torch.distributed.get_rank()
        drawn = islice(self._reader, start if self._batches is None else 0, None)
        steps = ahead((Step(self._recipe, samples) for samples in drawn), _READ_AHEAD)
        # A GPU turns from the model to us and back for each burst, and one batch does not fill it.
        burst = self._prefetch - 1 if self._recipe.decoder._pool else 1
        planned: list[Step] = []
        for number, step in enumerate(steps, start):
            # This keeps apart the ranks of a distributed job, which share the rest.
            own = step.files.indices[0] + rank
            step.plan(np.random.default_rng([self._seed, epoch, number, own]))
            planned.append(step)
            if len(planned) >= burst:
                _launch(planned)
            yield step
        _launch(planned)

    def _mend_each(
        self, batches: Iterable[tuple[int, Made]], is_whole: bool
    ) -> Iterator[tuple[int, Made]]:
        """Deal with the bad files. A batch of nothing else takes the nearest good sample."""
        waiting: list[tuple[int, int]] = []  # Such batches' numbers and lengths.
        spare = None
        first_error, has_good = None, False
        for number, batch in batches:
            for at, error in batch.errors.items():
                self._skip(batch.indices[at], error)
                first_error = first_error or error
            for at, message in batch.warnings.items():
                warn(f"{label(batch.indices[at], batch.paths.get(at))}: {message}", DecodeWarning)
            length = len(batch.indices)
            good = [at for at in range(length) if at not in batch.errors] if batch.errors else None
            has_good |= good != []
            if self._errors == "replace":
                if good == []:
                    waiting.append((number, length))
                else:
                    spare = batch.pick([good[0] if good else 0])
                while spare and waiting:
                    late, size = waiting.pop(0)
                    yield late, spare.pick([0] * size)
                if good:
                    donors = iter(good * length)
                    good = [next(donors) if at in batch.errors else at for at in range(length)]
            if good != []:
                yield number, batch.pick(good) if good else batch
        if first_error and not has_good and (is_whole or waiting):
            raise _nothing_decodes(first_error)

    def _skip(self, index: int, error: DecodeError | OSError) -> None:
        if self._errors == "raise":
            raise copy.copy(error)
        if index not in self.skipped:
            self.skipped[index] = error
            warn(f"skipped {error}", DecodeWarning)

    def _present(self, batch: Made) -> tuple[Any, ...]:
        if self._channels_last:
            batch = replace(batch, images=[each.permute(0, 3, 1, 2) for each in batch.images])
        which: Any = slice(None) if self._has_views else 0
        pair = batch.images[which], self._collate(list(batch.targets))
        return (*pair, batch.details()[which]) if self._details else pair


def _launch(planned: list[Step]) -> None:
    while planned:
        planned.pop(0).launch()


def _collate(targets: list[Any]) -> Any:
    if set(map(type, targets)) == {int}:  # Several times faster than torch.tensor().
        return torch.from_numpy(np.array(targets, np.int64))
    return default_collate(targets)


def _open_decoder(device: str | int | torch.device | None) -> Decoder:
    name = _cuda_name("cpu" if device is None else device)
    return Decoder(name, threads=min(_core.threads(), _CUDA_THREADS) if name else None)


def _is_map_style(dataset: Any, sampler: object) -> bool:
    if isinstance(dataset, IterableDataset) or not hasattr(dataset, "__getitem__"):
        return False
    return sampler is not None or hasattr(dataset, "__len__")


def _nothing_decodes(first: DecodeError | OSError) -> DecodeError | OSError:
    preamble = "no image of the epoch decodes, and this was the first"
    if isinstance(first, DecodeError):
        return DecodeError(first.status, f"{preamble}: {first.message}", first.index, first.path)
    return OSError(first.errno, f"{preamble}: {first.strerror}", first.filename)


def _cuda_name(name: str | int | torch.device) -> str | None:
    device = torch.device("cuda", name) if isinstance(name, int) else torch.device(name)
    if device.type == "cpu":
        return None
    if device.type != "cuda":
        raise ValueError(f"device is {str(device)!r}; allowed are cpu, cuda and cuda:N")
    return f"cuda:{torch.cuda.current_device() if device.index is None else device.index}"
