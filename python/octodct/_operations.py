"""Erasing and Pillow's affine maps, which torchvision and timm share, as parts of a program."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

from ._crops import TRIES, anywhere, sides_of
from ._program import Number, Value
from ._translator import Translator, filter_name
from .steps import TURN_90, TURN_270, Affine, Erase, Turn

RADIANS, DEGREES = math.pi / 180, 180 / math.pi  # The factors that `math` converts by.
_SEEDS = 1 << 53  # As many as one draw tells apart.

Pair = tuple[Number, Number]


def erase_somewhere(
    program: Translator, draw_shape: Callable[[], tuple[Value, Value]], color: Any, noise: Any
) -> None:
    """Erase the first shape that is smaller than the image. It is an area and height over width."""
    how: dict[str, Any] = {"noise": noise} if noise else {"fill": program.color(color)}
    if noise:
        program.check_noise()
    with program.block() as leave:
        for _ in range(TRIES):
            height, width = sides_of(*draw_shape())
            with program.when((width < program.width) * (height < program.height)):
                if noise and program.package != "timm":  # Only timm draws its noise last.
                    how["seed"] = program.draw_below(_SEEDS)
                box = anywhere(program, width, height)
                if noise and program.package == "timm":
                    how["seed"] = program.draw_below(_SEEDS)
                program.add(Erase, *box, **how)
                leave()


def affine(
    program: Translator,
    matrix: Sequence[Number],
    interpolation: Any,
    fill: Any,
    size: Pair | None = None,
) -> None:
    """As Pillow's Image.transform, whose matrix leads from the output to the source."""
    filter = filter_name(interpolation)
    if filter not in ("nearest", "bilinear", "bicubic"):
        raise ValueError(f"Pillow has no affine map with the {filter} filter")
    program.add_like_pillow(Affine, tuple(matrix), size, filter=filter, fill=program.color(fill))
    if size:
        program.set_size(*size)


def rotate(
    program: Translator,
    degrees: Value,
    interpolation: Any,
    fill: Any,
    expand: bool = False,
    center: Any = None,
) -> None:
    """As Pillow's Image.rotate, counter-clockwise."""
    degrees = degrees.remainder(360)
    degrees = degrees + (degrees < 0) * 360
    width, height = program.width, program.height
    with program.block() as leave:
        if not center:
            with program.when(degrees.equals(0)):
                leave()
        if expand and not center:  # The bounds below could be a pixel larger than the turned image.
            for angle, turn in (90, TURN_270), (270, TURN_90):
                with program.when(degrees.equals(angle)):
                    program.add(Turn, turn.orientation)
                    program.set_size(height, width)
                    leave()
        radians = -(degrees * RADIANS)
        cosine, sine = round(radians.then("cos"), 15), round(radians.then("sin"), 15)

        def turned(x: Number, y: Number, shift: Pair) -> tuple[Value, Value]:
            return cosine * x + sine * y + shift[0], -sine * x + cosine * y + shift[1]

        x, y = center or (width / 2, height / 2)
        shift, size = turned(-x, -y, (x, y)), None
        if expand:
            corners = [turned(x, y, shift) for x in (0, width) for y in (0, height)]
            size = _extent([x for x, _ in corners]), _extent([y for _, y in corners])
            shift = turned((width - size[0]) / 2, (height - size[1]) / 2, shift)
        matrix = cosine, sine, shift[0], -sine, cosine, shift[1]
        affine(program, matrix, interpolation, fill, size)


def _extent(points: list[Value]) -> Value:
    """Return how many whole pixels cover the points."""
    low = high = points[0]
    for point in points[1:]:
        low, high = low.least(point), high.most(point)
    return -(-high).then("floor") - low.then("floor")
