"""Tensors and a training loader for PyTorch."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch.utils.data import (
    BatchSampler,
    DataLoader,
    IterableDataset,
    RandomSampler,
    SequentialSampler,
    default_collate,
)
from torch.utils.data._utils.pin_memory import pin_memory

from . import _core
from ._checks import check_count, choose
from ._decoder import Decoder
from ._details import Decoded, Details
from ._dino import GaussianBlur, Solarization
from ._epochs import Epochs, Pass, Position
from ._errors import DecodeError
from ._flight import Recipe, fly, tensors
from ._mending import Mender
from ._options import Options
from ._peers import processor_options, timm_options
from ._randomness import EpochNumbers
from ._ranks import group_size, rank_of, runs_in_step
from ._reading import (
    NO_INDICES,
    Reader,
    Samples,
    Streamer,
    Unpacker,
    draw_batches,
    gather_unnumbered,
    is_map_style,
    is_one_shot,
    resume_stream,
)
from ._sampling import EpochRelay, RelayedSampler, RemainingBatches
from ._shards import TarShards
from ._state import State
from ._tar import JPEG_EXTENSIONS
from ._transforms import (
    CenterCrop,
    PadBatch,
    RandomResizedCrop,
    Transform,
    as_view,
    check_transforms,
)
from ._translate import Translation, works_on_images
from .steps import Step

__all__ = [
    "CenterCrop",
    "Details",
    "GaussianBlur",
    "Loader",
    "PadBatch",
    "RandomResizedCrop",
    "Solarization",
    "TarShards",
    "Transform",
    "image_folder",
    "processor_options",
    "tensors",
    "timm_options",
]

_AnyTransform = Callable[[Any], Any] | Transform | Options

_CUDA_THREADS = 10  # More only wait for one another, at the cost of the job's other ranks.
_OF_WORKERS = ("num_workers", "multiprocessing_context", "persistent_workers", "prefetch_factor")
# Arguments for work that the loader does itself.
_NOT_TAKEN = {"format": "give channels_last", "generator": "give seed"}
# The modules of fast_collate and FastCollateMixup.
_TIMM_COLLATORS = ("timm.data.loader", "timm.data.mixup")


def image_folder(root: str | os.PathLike[str]) -> Any:
    """Return torchvision's ImageFolder, with paths in place of images, and every JPEG file."""
    from torchvision.datasets import folder  # It takes seconds to import.

    suffixes = (*folder.IMG_EXTENSIONS, *(f".{extension}" for extension in JPEG_EXTENSIONS))
    return folder.ImageFolder(
        os.fspath(root), loader=Path, is_valid_file=lambda path: path.lower().endswith(suffixes)
    )


class Loader(DataLoader[Any]):
    """Yields (images, targets): a tensor of (N, 3, height, width), and collated targets.

    dataset: A map-style data set such as image_folder() or TarShards, or any iterable. A sample is
        (source, target), a row with its target under "label" or "cls", or a source alone, whose
        target is its index.
    transform: One of torchvision's or timm's, whose very tensors the loader gives, or else raises
        ValueError at once. Or RandomResizedCrop, CenterCrop, another Transform, or plain Options.
        A list of them gives a list of tensors, from one decoding of each file.
    device: Where the images go, as in PyTorch. The targets stay on the host.
    decoder: A Decoder with settings of your own, in place of `device`.
    seed: Fixes the order and random choices of every epoch. By default it is drawn from PyTorch's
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
    options: Options as one dictionary, which keywords add to.

    Any of the Options, such as `normalize` and `dtype`, applies where the transform sets none. The
    other arguments are DataLoader's, whose `generator` is not taken.

    It is a DataLoader so that Lightning gives each rank its share. Lightning does that by making a
    new loader from the attributes that are named like arguments, so every argument has one.
    Accelerate and Ray Train instead make a plain DataLoader, which decodes through `collate_fn`.
    """

    # Ray Train copies these.
    timeout, worker_init_fn, generator = 0, None, None

    def __init__(
        self,
        dataset: Any,
        transform: _AnyTransform | Sequence[_AnyTransform],
        *,
        batch_size: int = 1,
        shuffle: bool = False,
        sampler: Iterable[int] | None = None,
        batch_sampler: BatchSampler | None = None,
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
        options: Options | None = None,
        **more: Any,
    ) -> None:
        if isinstance(sampler, EpochRelay):  # Lightning hands back what it found.
            sampler = None
        if batch_sampler is not None:
            # Lightning's own, for predicting, has a BatchSampler's attributes but not its type.
            if not hasattr(batch_sampler, "sampler") or sampler is not None or shuffle:
                raise TypeError("Loader takes no batch_sampler but a BatchSampler, and that alone")
            sampler, batch_size = batch_sampler.sampler, batch_sampler.batch_size
            drop_last = batch_sampler.drop_last
        if shuffle and sampler is not None:
            raise ValueError("give shuffle or a sampler, not both")
        if device is not None and decoder is not None:
            raise ValueError("give a device or a decoder, not both")
        more = {**(options or {}), **more}
        for name in more.keys() & _NOT_TAKEN:
            raise TypeError(f"Loader takes no {name}; {_NOT_TAKEN[name]}")
        if not more.get("in_order", True):
            raise ValueError("Loader takes no in_order=False, since a state could not resume that")
        if getattr(collate_fn, "__module__", None) in _TIMM_COLLATORS:
            raise TypeError(
                "a Loader's collate_fn gets only the targets, so leave out timm's; for Mixup, "
                "call timm.data.Mixup on each batch"
            )
        choose("errors", errors, ("raise", "skip", "replace"))
        if isinstance(fallback, str):
            choose("fallback", fallback, ("doubtful",))
        if seed is None:
            seed = int(torch.randint(1 << 62, ()))

        # DataLoader.__init__() is not called: `_reader` is the DataLoader that does its work.
        self.dataset: Any = dataset
        self.transform, self.shuffle = transform, bool(shuffle)
        self.batch_size: int = check_count("batch_size", batch_size, 1)
        self.seed = check_count("seed", seed, 0, 64)
        self.prefetch = check_count("prefetch", prefetch, 0)
        self.drop_last, self.device, self.decoder = drop_last, device, decoder
        self.errors, self.strict, self.fallback = errors, bool(strict), fallback
        self.channels_last, self.details, self.unpack = channels_last, details, unpack
        self.collate_fn = collate_fn or _collate
        self.pin_memory = bool(more.pop("pin_memory", False))
        self.options: Any = {name: more.pop(name) for name in more.keys() & Options.__annotations__}
        self.skipped: dict[int, DecodeError | OSError] = {}  # By index in the data set.

        self._take_transform(decoder)
        self._resumed: State | None = None
        self._only_pass: Iterator[Any] | None = None
        self._order = torch.Generator().manual_seed(self.seed)
        self._batches: RemainingBatches | None = None
        if is_map_style(dataset, sampler):
            self._reader = self._read_by_index(sampler, batch_sampler, more)
        elif shuffle or sampler is not None:
            raise ValueError("an iterable data set takes no shuffle or sampler; shuffle it itself")
        else:
            self._reader = self._read_as_stream(more)
        for name in (*_OF_WORKERS, *more):
            setattr(self, name, getattr(self._reader, name))

    def _take_transform(self, decoder: Decoder | None) -> None:
        """Make the recipe of `transform`. Without a decoder, it opens one."""
        given = self.transform
        transforms: list[Any] = list(given) if isinstance(given, Sequence) else [given]
        for each in transforms:
            if not (callable(each) or isinstance(each, dict)):
                hint = "; give {'steps': [...]}" if isinstance(each, Step) else ""
                raise TypeError(f"{each!r} is no transform or dictionary of options{hint}")
        layout = "rgb" if self.channels_last else "rgb-planar"
        options = self.options | {"format": layout, "strict": self.strict}
        transforms = [
            Translation(each, options) if works_on_images(each) else each for each in transforms
        ]
        check_transforms(transforms, options)
        self._recipe = Recipe(
            decoder=decoder or _open_decoder(self.device),
            transforms=[as_view(each, options) for each in transforms],
            options=options,
            fallback=self.fallback,
        )
        self._taken = given

    def _read_by_index(
        self, sampler: Any, batch_sampler: BatchSampler | None, more: dict[str, Any]
    ) -> DataLoader[Any]:
        if self.shuffle:
            sampler = RandomSampler(self.dataset, generator=self._order)
        self.sampler: Any = SequentialSampler(self.dataset) if sampler is None else sampler
        self._epochs = Epochs(self.sampler, None)
        if batch_sampler is None:
            relayed = RelayedSampler(self._epochs, self.sampler)
            batch_sampler = BatchSampler(relayed, self.batch_size, self.drop_last)
        self.batch_sampler: Any = batch_sampler
        # The order of `shuffle` follows from the seed, so its generator needs no keeping.
        self._batches = RemainingBatches(batch_sampler, None if self.shuffle else sampler)
        reader = Reader(self.dataset, self.unpack, self._recipe.decoder._max_file_size)
        return DataLoader(reader, None, sampler=self._batches, **more)

    def _read_as_stream(self, more: dict[str, Any]) -> DataLoader[Any]:
        if more.get("num_workers", 0) > 1 and not isinstance(self.dataset, IterableDataset):
            raise ValueError("each worker would give all of a plain iterable; use at most one")
        self._epochs = Epochs(None, self.dataset)
        self.sampler, self.batch_sampler = EpochRelay(self._epochs), None
        limit = self._recipe.decoder._max_file_size
        self._streamer = Streamer(self.dataset, self.unpack, limit, self.batch_size, self.drop_last)
        if more.get("num_workers"):
            self._streamer.share_epoch()
        return DataLoader(self._streamer, None, **more)

    @cached_property
    def _is_accelerate_prepared(self) -> bool:
        """Accelerate leaves such a loader as it is. It has work only if ranks need their shares."""
        return group_size() == 1 or self._batches is None or hasattr(self.sampler, "num_replicas")

    @property
    def collate_fn(self) -> Callable[[list[Any]], Any]:
        """What makes a plain DataLoader of the same data set give this loader's kind of batch."""
        return self._decode_samples

    @collate_fn.setter
    def collate_fn(self, collate: Callable[[list[Any]], Any]) -> None:
        # Lightning takes the arguments for its new loader from vars().
        vars(self)["collate_fn"] = self._collate_targets = collate

    def _decode_samples(self, samples: list[Any]) -> tuple[Any, ...]:
        """Nothing tells the epoch or the indices here, so the crops follow PyTorch's generator."""
        if self.details:
            raise ValueError(f"details need the samples' indices, {NO_INDICES}")
        limit = self._recipe.decoder._max_file_size
        drawn = gather_unnumbered(samples, self.unpack, limit)
        numbers = EpochNumbers(int(torch.randint(1 << 62, ())), 0, rank_of(self.sampler))
        (made,) = fly(self._recipe, [drawn], numbers, [0], 0)
        errors = self.errors if len(made.errors) < len(samples) else "raise"
        mender = Mender(errors=errors, skipped={}, keeps_every_batch=False)
        ((_, batch),) = mender.mend_each([made], 0)
        return self._present(batch)

    def __len__(self) -> int:
        if self.batch_sampler is not None:
            return len(self.batch_sampler)
        whole, rest = divmod(len(self.dataset), self.batch_size)
        return whole + bool(rest and not self.drop_last)

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass, for the sampler too. Each pass otherwise adds one."""
        self._epochs.choose(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Return where the loader is: after the last batch that it has yielded."""
        return self._state().write()

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next pass give the batches that remained when the state was taken."""
        stored = State.read(state)
        stored.check_fits(self._state(), None if self._batches is None else _length(self))
        self.seed, self._resumed = stored.seed, stored
        self._epochs.resume(stored.position())

    def _state(self) -> State:
        epoch, batches = position = self._epochs.position()
        generator = None
        if self._batches and batches:
            is_running = self._epochs.reached is not None
            generator = self._batches.generator_state if is_running else self._replay(position)
        return State(
            seed=self.seed,
            batch_size=self.batch_size,
            epoch=epoch,
            batches=batches,
            dataset_length=_length(self.dataset),
            sampler_length=_length(self.sampler),
            shuffle=self.shuffle,
            workers=None if self._batches else max(self.num_workers, 1),
            rank=rank_of(self.sampler),
            generator=generator,
        )

    def _replay(self, start: Position) -> str | None:
        """Return the sampler's generator from the loaded state, if that was this rank's."""
        state = self._resumed
        if state and state.position() == start and state.rank == rank_of(self.sampler):
            return state.generator
        return None

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        if self._batches or self.num_workers or not is_one_shot(self.dataset):
            return self._run_pass()
        return self._continue_only_pass()

    def _continue_only_pass(self) -> Iterator[Any]:
        """A generator cannot start again, and a new pass would lose what had been read ahead."""
        is_first = self._only_pass is None
        self._only_pass = batches = self._only_pass or self._run_pass()
        batch = None
        for batch in batches:  # `yield from` would close it when this pass is left.
            yield batch
        if batch is None and not is_first:
            raise ValueError("the data set is an iterator that has ended; it gives only one epoch")

    def _run_pass(self) -> Iterator[Any]:
        if self.transform is not self._taken:
            self._take_transform(self._recipe.decoder)
        mender = Mender(
            errors=self.errors,
            skipped=self.skipped,
            keeps_every_batch=self.errors == "skip" and runs_in_step(self.sampler),
        )
        epochs = self._epochs
        this = epochs.begin(_length(self))
        try:
            numbers = EpochNumbers(self.seed, this.epoch, rank_of(self.sampler))
            positions = count(this.start * self.batch_size, self.batch_size)
            made = fly(self._recipe, self._draw(this), numbers, positions, self.prefetch)
            for number, batch in mender.mend_each(made, this.start):
                used = number if this.is_taken_ahead else number + 1
                presented, reached = self._present(batch), Position(this.epoch, used)
                # No call comes between these lines, so neither can an error or Ctrl-C.
                this.yielded += 1
                epochs.reached = reached
                yield presented
            this.is_exhausted = True
        finally:
            epochs.end(this)

    def _draw(self, this: Pass) -> Iterable[Samples]:
        if self._batches is None:
            self._streamer.set_epoch(this.epoch)
            return resume_stream(self._reader, this.start)
        # Stored states rely on this order.
        order = np.random.default_rng([self.seed, this.epoch]).integers(1 << 62)
        self._order.manual_seed(int(order))
        self._batches.start = this.start
        self._batches.replay = self._replay(Position(this.epoch, this.start))
        return draw_batches(self._reader)

    def _present(self, batch: Decoded) -> tuple[Any, ...]:
        if self.channels_last:
            batch = replace(batch, images=[each.permute(0, 3, 1, 2) for each in batch.images])
        images, targets = batch.images, self._collate_targets(list(batch.targets))
        if self.pin_memory and torch.cuda.is_available():
            images = [each if each.is_cuda else each.pin_memory() for each in images]
            targets = pin_memory(targets)  # type: ignore[no-untyped-call]
        which: Any = slice(None) if isinstance(self._taken, Sequence) else 0
        if self.details:
            return images[which], targets, list(map(batch.details, batch.views))[which]
        return images[which], targets


def _length(items: object) -> int | None:
    """Return None for what has no length, also if its __len__() says so by raising."""
    with suppress(TypeError, NotImplementedError):
        if isinstance(items, Sized):
            return len(items)
    return None


def _collate(targets: list[Any]) -> Any:
    if set(map(type, targets)) == {int}:  # Several times faster than torch.tensor().
        return torch.from_numpy(np.array(targets, np.int64))
    return default_collate(targets)


def _open_decoder(device: str | int | torch.device | None) -> Decoder:
    name = _cuda_name("cpu" if device is None else device)
    return Decoder(name, threads=min(_core.threads(), _CUDA_THREADS) if name else None)


def _cuda_name(name: str | int | torch.device) -> str | None:
    device = torch.device("cuda", name) if isinstance(name, int) else torch.device(name)
    if device.type == "cpu":
        return None
    if device.type != "cuda":
        raise ValueError(f"device is {str(device)!r}; allowed are cpu, cuda and cuda:N")
    return f"cuda:{torch.cuda.current_device() if device.index is None else device.index}"
