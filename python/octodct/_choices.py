"""The kinds of random choice that transforms make, as parts of a program."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

from ._program import Builder, Number, Value

_Case = TypeVar("_Case")


def uniform(program: Builder, low: Number, high: Number) -> Value:
    return low + (high - low) * program.draw()


def uniform_single(program: Builder, low: Number, high: Number) -> Value:
    """PyTorch draws in float32."""
    return uniform(program, low, high).then("single")


def log_uniform(program: Builder, bounds: Sequence[float]) -> Value:
    return uniform(program, *map(math.log, bounds)).then("exp")


def normal(program: Builder) -> Value:
    """Box and Muller's method."""
    radius = (-2 * (1 - program.draw()).then("log")).then("sqrt")
    return radius * (math.tau * program.draw()).then("cos")


def negated_if(is_negative: Value, number: Number) -> Value:
    return (1 - 2 * is_negative) * number


def one_of(program: Builder, cases: Sequence[_Case]) -> Iterator[_Case]:
    """Yield each case, of which one will run. All are equally likely."""
    return program.cases(program.draw_below(len(cases)), cases)


def weighted(program: Builder, weights: Sequence[Number]) -> Value:
    """Return the index of one weight."""
    *bounds, total = accumulate(weights, lambda before, weight: before + weight)
    point = program.draw() * total
    return program.value(len(bounds) - sum(point < bound for bound in bounds))


def distinct(program: Builder, weights: Sequence[Number], count: int) -> list[Value]:
    """Return indices of weights, drawn without replacement. With equal weights, that shuffles."""
    indices = [weighted(program, weights)] if count else []
    while len(indices) < count:
        weights = [(1 - indices[-1].equals(at)) * weight for at, weight in enumerate(weights)]
        indices.append(weighted(program, weights))
    return indices
