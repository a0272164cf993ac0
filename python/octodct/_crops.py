"""Crops, padding and random rectangles, as parts of a program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ._program import Builder, Number, Value
from .steps import Crop

TRIES = 10  # Of a random rectangle, until one fits.

Box = tuple[Number, Number, Number, Number]  # (x, y, width, height)


def crop(program: Builder, box: Box, **padding: Any) -> None:
    program.add(Crop, *box, **padding)
    program.set_size(*box[2:])


def pad(program: Builder, sides: Sequence[Number], **padding: Any) -> None:
    left, top, right, bottom = sides
    size = (program.width + left + right).most(0), (program.height + top + bottom).most(0)
    crop(program, (-left, -top, *size), **padding)


def center_crop(program: Builder, size: Sequence[int], **padding: Any) -> None:
    """torchvision rounds to even where it cuts, and pads less before the image than after it."""
    halves = (program.width - size[1]) / 2, (program.height - size[0]) / 2
    x, y = (round(half.most(0)) + half.least(0).then("trunc") for half in halves)
    crop(program, (x, y, size[1], size[0]), **padding)


def anywhere(program: Builder, width: Number, height: Number) -> Box:
    """Return a box of this size, at a random place inside the image."""
    y = program.draw_below(program.height - height + 1)
    return program.draw_below(program.width - width + 1), y, width, height


def sides_of(area: Value, aspect: Value) -> tuple[Value, Value]:
    """Return whole sides, of which the first is `aspect` times the second."""
    return round((area * aspect).then("sqrt")), round((area / aspect).then("sqrt"))


def random_crop_of_area(
    program: Builder, draw_shape: Callable[[], tuple[Value, Value]], ratio: Sequence[float]
) -> None:
    """Crop to the first shape that fits, or else to the largest centre within `ratio`.

    A shape is a share of the area, and width over height.
    """
    area = program.width * program.height
    with program.block() as leave:
        for _ in range(TRIES):
            share, aspect = draw_shape()
            width, height = sides_of(area * share, aspect)
            fits = (width < program.width + 1) * (height < program.height + 1)
            with program.when(fits * width * height):
                crop(program, anywhere(program, width, height))
                leave()
        width = round(program.height * max(ratio)).most(1).least(program.width)
        height = round(program.width / min(ratio)).most(1).least(program.height)
        x, y = ((program.width - width) / 2, (program.height - height) / 2)
        crop(program, (x.then("floor"), y.then("floor"), width, height))
