"""The order in which a loader takes a map-style data set's samples."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any

import torch

from ._epochs import Epochs


class EpochRelay:
    """Stands where Lightning looks for a sampler, so that its set_epoch() reaches the loader."""

    def __init__(self, epochs: Epochs) -> None:
        self.set_epoch = epochs.announce


class RelayedSampler(EpochRelay):
    """A sampler's indices, for the loader's BatchSampler."""

    def __init__(self, epochs: Epochs, sampler: Any) -> None:
        super().__init__(epochs)
        self._sampler = sampler

    @property
    def generator(self) -> Any:
        """That of a random sampler, which Accelerate makes the same on all ranks."""
        return self._sampler.generator

    @generator.setter
    def generator(self, generator: torch.Generator) -> None:
        self._sampler.generator = generator

    def __iter__(self) -> Iterator[int]:
        indices: Iterator[int] = iter(self._sampler)
        return indices

    def __len__(self) -> int:
        return len(self._sampler)


class RemainingBatches:
    """A BatchSampler's lists of indices from number `start` on. No earlier sample is drawn.

    PyTorch's random samplers take their order from a generator that no epoch resets. Its state
    at the start of a pass is therefore kept, and `replay` gives that order again.
    """

    def __init__(self, batches: Any, sampler: Any) -> None:
        self._batches, self._sampler = batches, sampler
        self.start = 0
        self.replay: str | None = None
        self.generator_state: str | None = None

    def __iter__(self) -> Iterator[list[int]]:
        batches = self._draw() if hasattr(self._sampler, "generator") else self._batches
        return islice(batches, self.start, None)

    def _draw(self) -> Iterator[list[int]]:
        generator = self._sampler.generator or torch.default_generator
        if not isinstance(generator, torch.Generator):
            yield from self._batches
            return
        before = generator.get_state()
        if self.replay:
            generator.set_state(torch.tensor(list(bytes.fromhex(self.replay)), dtype=torch.uint8))
        self.generator_state = generator.get_state().numpy().tobytes().hex()
        batches = iter(self._batches)
        first = list(islice(batches, 1))  # This fixes the order of the whole pass.
        if self.replay and generator is torch.default_generator:
            generator.set_state(before)  # The model draws from it too.
        yield from first
        yield from batches
