"""Runs a transform of torchvision's or timm's as it is, but on given random numbers.

Each of the peers' sources of randomness is replaced by one of the same distribution that takes
its numbers in turn from a row. The transform's own code, arguments and arithmetic stay.
"""

import math
import random
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from unittest import mock

import numpy as np
import torch


class Numbers:
    """Set `row` before each call of a transform. Noise comes out as NaN."""

    row = iter(())

    def random(self):
        return float(next(self.row))

    def uniform(self, low, high):
        return float(low) + (float(high) - float(low)) * self.random()

    def below(self, count):
        return math.floor(self.random() * count) if count > 1 else 0

    def gauss(self, mean, deviation):
        radius = math.sqrt(-2 * math.log(1 - self.random()))
        return mean + radius * math.cos(math.tau * self.random()) * deviation

    def distinct(self, weights, count):
        weights, indices = list(map(float, weights)), []
        for _ in range(count):
            bounds = list(accumulate(weights))
            indices.append(int(np.searchsorted(bounds, self.random() * bounds[-1], "right")))
            weights[indices[-1]] = 0
        return indices

    def shuffle(self, items):
        items[:] = [items[at] for at in self.distinct([1] * len(items), len(items))]

    def choices(self, items, weights=None):
        return [items[at] for at in self.distinct(weights or [1] * len(items), 1)]

    def numpy_choice(self, items, count, replace, p):
        assert replace == (p is None)
        if replace:
            return [items[self.below(len(items))] for _ in range(count)]
        return [items[at] for at in self.distinct(p, count)]

    def rand(self, size):
        return torch.tensor([self.random() for _ in range(int(np.prod(size)))]).reshape(size)

    def randint(self, *bounds, size=None, dtype=None):
        if size is None:
            *bounds, size = bounds
        low, high = (0, *bounds)[-2:]
        drawn = [low + self.below(high - low) for _ in range(math.prod(size))]
        return torch.tensor(drawn).reshape(size)

    def noise(self, tensor):
        self.random()
        return tensor.fill_(math.nan)


@contextmanager
def given_numbers():
    numbers = Numbers()
    sources = {
        (random, "random"): numbers.random,
        (random, "uniform"): numbers.uniform,
        (random, "gauss"): numbers.gauss,
        (random, "randint"): lambda low, high: low + numbers.below(high - low + 1),
        (random, "choice"): lambda items: items[numbers.below(len(items))],
        (random, "choices"): numbers.choices,
        (random, "shuffle"): numbers.shuffle,
        (np.random, "choice"): numbers.numpy_choice,
        (torch, "rand"): numbers.rand,
        (torch, "randint"): numbers.randint,
        (torch, "randperm"): lambda count: torch.tensor(numbers.distinct([1] * count, count)),
        (torch, "multinomial"): lambda p, count: torch.tensor(numbers.distinct(p, count)),
        (torch.Tensor, "uniform_"): lambda it, low, high: it.fill_(numbers.uniform(low, high)),
        (torch.Tensor, "normal_"): lambda it: numbers.noise(it),
    }
    with ExitStack() as stack:
        for (owner, name), source in sources.items():
            stack.enter_context(mock.patch.object(owner, name, source))
        yield numbers
