"""Tensors and a training loader for PyTorch."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch.utils.data import BatchSampler, DataLoader, RandomSampler, SequentialSampler
from torch.utils.dlpack import from_dlpack

from . import _core
from ._batch import Pending
from ._decoder import Decoder, ahead
from ._errors import DecodeError, DecodeWarning, warn
from ._options import Options, check_count, choose, pack
from ._outputs import CudaArray
from ._reading import Reader, Samples, select
from ._sources import Files
from ._transforms import CenterCrop, RandomResizedCrop, Transform

__all__ = ["CenterCrop", "Loader", "RandomResizedCrop", "Transform", "image_folder", "tensors"]

_BATCHES_AHEAD = 2
# DataLoader's arguments for work that the loader does itself.
_NOT_TAKEN = {
    "batch_sampler": "give sampler and batch_size",
    "collate_fn": "the images are stacked, and the targets go through default_collate",
    "generator": "give seed",
}


def tensors(images: Any) -> Any:
    """Turn Batch.images, or one image, into tensors on the same memory. None stays None."""
    if isinstance(images, CudaArray):
        # The pixels are complete, so the costly agreement on a stream can be left out.
        return from_dlpack(images.__dlpack__())
    if isinstance(images, list | tuple):
        return type(images)(map(tensors, images))
    if images is not None and images.dtype == np.uint16:
        return torch.from_numpy(images.view(np.int16)).view(torch.bfloat16)
    return None if images is None else torch.from_numpy(images)


def image_folder(root: str | os.PathLike[str]) -> Any:
    """Return torchvision's ImageFolder, with paths in place of decoded images."""
    from torchvision.datasets import ImageFolder  # It takes seconds to import.

    return ImageFolder(os.fspath(root), loader=Path)


class Loader:
    """Yields (images, targets): a uint8 tensor of (N, 3, height, width), and collated targets.

    dataset: A map-style data set of (source, target) pairs, such as image_folder().
    transform: RandomResizedCrop, CenterCrop or another Transform.
    device: Where the images go, as in PyTorch. The targets stay on the host.
    decoder: A Decoder with settings of your own, in place of `device`.
    seed: Fixes the order and the crops of every epoch. By default it is drawn from PyTorch's
        generator, so torch.manual_seed() fixes them too.
    errors: "skip" leaves a bad file out of its batch, warns, and records it in `skipped`.
    channels_last: Give the images PyTorch's memory format of that name.
    orient, strict, pillow: As in Options.

    The other arguments, and any further ones such as `num_workers`, are DataLoader's. Its
    `batch_sampler`, `collate_fn` and `generator` are not taken.
    """

    def __init__(
        self,
        dataset: Any,
        transform: Transform,
        *,
        batch_size: int = 1,
        shuffle: bool = False,
        sampler: Iterable[int] | None = None,
        drop_last: bool = False,
        device: str | int | torch.device | None = None,
        decoder: Decoder | None = None,
        seed: int | None = None,
        errors: Literal["raise", "skip"] = "raise",
        channels_last: bool = False,
        orient: bool = False,
        strict: bool = False,
        pillow: str | None = None,
        **loader_options: Any,
    ) -> None:
        if shuffle and sampler is not None:
            raise ValueError("give shuffle or a sampler, not both")
        if device is not None and decoder is not None:
            raise ValueError("give a device or a decoder, not both")
        for name in loader_options.keys() & _NOT_TAKEN:
            raise TypeError(f"Loader takes no {name}; {_NOT_TAKEN[name]}")
        choose("errors", errors, ("raise", "skip"))
        if seed is None:
            seed = int(torch.randint(1 << 62, ()))

        self._seed = check_count("seed", seed, 0, 64)
        self._epoch = 0
        self._transform = transform
        self._skips = errors == "skip"
        self._channels_last = channels_last
        self._options: Options = {"orient": orient, "strict": strict, "pillow": pillow}
        self._decoder = decoder or Decoder(_cuda_name("cpu" if device is None else device))
        self._order = torch.Generator()
        if shuffle:
            sampler = RandomSampler(dataset, generator=self._order)
        elif sampler is None:
            sampler = SequentialSampler(dataset)

        self.dataset = dataset
        self.sampler: Any = sampler
        self.skipped: dict[int, DecodeError | OSError] = {}  # By index in the data set.
        self._reader = DataLoader(
            Reader(dataset, self._decoder._max_file_size),
            batch_size=None,
            sampler=BatchSampler(sampler, check_count("batch_size", batch_size, 1), drop_last),
            **loader_options,
        )

    def __len__(self) -> int:
        return len(self._reader)

    def set_epoch(self, epoch: int) -> None:
        """Choose the epoch of the next pass, for the sampler too. Each pass otherwise adds one."""
        self._epoch = epoch
        if hasattr(self.sampler, "set_epoch"):
            self.sampler.set_epoch(epoch)

    def __iter__(self) -> Iterator[tuple[torch.Tensor, Any]]:
        for samples, pending in ahead(self._start_each(), _BATCHES_AHEAD):
            batch = pending.result()
            indices, failed = samples.files.indices, batch.errors
            for at, error in failed.items():
                self._skip(indices[at], error)
            if len(failed) == len(indices):
                continue
            images, targets = tensors(batch.images), samples.targets
            if failed:
                kept = [at for at in range(len(images)) if at not in failed]
                images, targets = images[kept], select(targets, kept)
            yield images.permute(0, 3, 1, 2) if self._channels_last else images, targets

    def _start_each(self) -> Iterator[tuple[Samples, Pending]]:
        # Scripts written for DistributedSampler set the epoch on the sampler.
        has_epoch = hasattr(self.sampler, "set_epoch") and hasattr(self.sampler, "epoch")
        epoch = self.sampler.epoch if has_epoch else self._epoch
        self._order.manual_seed(int(np.random.default_rng([self._seed, epoch]).integers(1 << 62)))
        options = self._options | {"format": "rgb" if self._channels_last else "rgb-planar"}

        for number, samples in enumerate(self._reader):
            if number == 0:  # By now the sampler has fixed this epoch's order.
                self.set_epoch(epoch + 1)
            files = samples.split()
            # The index keeps apart the ranks of a distributed job, which share the rest.
            rng = np.random.default_rng([self._seed, epoch, number, files.indices[0]])
            per_image = self._transform(self._sizes(files), rng)
            yield samples, self._decoder._start(files, per_image, True, "report", options)

    def _sizes(self, files: Files) -> Any:
        """Each image's (width, height). One that is going to fail counts as a single pixel."""
        packed = pack(**self._options) * len(files.contents)
        shapes = _core.prepare(files.contents, packed, self._decoder._max_pixels)[1]
        return np.array([shape or (1, 1, 3) for shape in shapes], np.int64)[:, 1::-1]

    def _skip(self, index: int, error: DecodeError | OSError) -> None:
        transform_is_wrong = isinstance(error, DecodeError) and error.status == "argument"
        if transform_is_wrong or not self._skips:
            raise copy.copy(error)
        if index not in self.skipped:
            self.skipped[index] = error
            warn(f"skipped {error}", DecodeWarning)


def _cuda_name(name: str | int | torch.device) -> str | None:
    device = torch.device("cuda", name) if isinstance(name, int) else torch.device(name)
    if device.type == "cpu":
        return None
    if device.type != "cuda":
        raise ValueError(f"device is {str(device)!r}; allowed are cpu, cuda and cuda:N")
    return f"cuda:{torch.cuda.current_device() if device.index is None else device.index}"
