"""The random numbers of a loader's transforms.

They come from Philox, which computes any stretch of its stream from a key and a counter. So a
sample's numbers follow from the seed, the epoch, the rank and its position in the epoch, whatever
else is in its batch, and a resumed epoch needs no generator's state.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NUMBERS_PER_COUNT = 4  # What Philox gives for each value of its counter.


class EpochNumbers:
    """All the numbers of one rank's epoch."""

    def __init__(self, seed: int, epoch: int, rank: int) -> None:
        entropy = np.array([seed, epoch, rank], np.uint64).view(np.uint32)
        self._philox = np.random.Philox(entropy)
        self._start = self._philox.state
        self._generator = np.random.Generator(self._philox)

    def uniform(self, counter: list[int], shape: tuple[int, int]) -> NDArray[np.float64]:
        """Return the numbers from this counter on. Moving a generator costs less than a new one."""
        self._start["state"]["counter"][:] = counter
        self._philox.state = self._start
        return self._generator.random(shape)

    def generator(self, counter: list[int]) -> np.random.Generator:
        """Return a new generator, which its user may keep."""
        key = self._start["state"]["key"]
        return np.random.Generator(np.random.Philox(counter=counter, key=key))


class Randomness(NamedTuple):
    """The numbers for one view of the batch whose first sample has `position` in the epoch."""

    numbers: EpochNumbers
    position: int
    view: int

    def rows(self, samples: int, length: int) -> NDArray[np.float64]:
        """Return `length` numbers from 0 up to 1 for each sample, which depend on no other."""
        counts = -(-length // _NUMBERS_PER_COUNT)
        counter = [self.position * counts, 0, self.view, 0]
        return self.numbers.uniform(counter, (samples, counts * _NUMBERS_PER_COUNT))[:, :length]

    def generator(self) -> np.random.Generator:
        """Return one for the whole batch, which no amount of drawing takes into another's."""
        return self.numbers.generator([0, self.position, self.view, 1])
