"""The random numbers of a loader's transforms.

They come from Philox, which computes any stretch of its stream from a key and a counter. So a
sample's numbers follow from the seed, the epoch, the rank and its position in the epoch, whatever
else is in its batch, and a resumed epoch needs no generator's state.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

_NUMBERS_PER_COUNT = 4  # What Philox gives for each value of its counter.


def key_of(seed: int, epoch: int, rank: int) -> NDArray[np.uint64]:
    """Return the key for one rank's epoch."""
    entropy = np.array([seed, epoch, rank], np.uint64).view(np.uint32)
    return np.asarray(np.random.SeedSequence(entropy).generate_state(2, np.uint64), np.uint64)


@dataclass(frozen=True, eq=False)
class Randomness:
    """The numbers for one view of the batch whose first sample has `position` in the epoch."""

    key: NDArray[np.uint64]
    position: int
    view: int

    def rows(self, samples: int, length: int) -> NDArray[np.float64]:
        """Return `length` numbers from 0 up to 1 for each sample, which depend on no other."""
        counts = -(-length // _NUMBERS_PER_COUNT)
        generator = self._starting_at(self.position * counts, 0, self.view, 0)
        return generator.random((samples, counts * _NUMBERS_PER_COUNT))[:, :length]

    def generator(self) -> np.random.Generator:
        """Return one for the whole batch, which no amount of drawing takes into another's."""
        return self._starting_at(0, self.position, self.view, 1)

    def _starting_at(self, *counter: int) -> np.random.Generator:
        return np.random.Generator(np.random.Philox(counter=list(counter), key=self.key))
