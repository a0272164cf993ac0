"""torchvision's usual ways to one size for a batch, as options for the decoder."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, cast

import numpy as np

from ._choices import log_uniform, uniform
from ._crops import random_crop_of_area
from ._options import Options
from ._packing import pack
from ._program import Builder, Program
from ._randomness import Randomness
from ._rows import Rows, measure_up_to, sides_of
from .steps import MIRROR, Filter, Turn

if TYPE_CHECKING:
    from numpy.typing import NDArray

# What a container knows. Files are read before any transform runs, and these are needed for that.
CONTAINER_OPTIONS = ("tables", "colorspace", "plain_cmyk")


class _Default(str):
    """The filter of a transform that was given none. The loader's `filter` comes before it."""


_BILINEAR: Any = _Default("bilinear")


class Transform(Protocol):
    """Chooses each image's options from its (width, height), a row of `sizes`.

    It returns a dictionary for each image, or, which costs no Python for each, one for all, whose
    `crop` and `mirror` may be arrays with a row for each image.
    """

    def __call__(
        self, sizes: NDArray[np.int64], rng: np.random.Generator, /
    ) -> list[Options] | Options | dict[str, Any]: ...


def _width_and_height(size: int | tuple[int, int]) -> tuple[int, int]:
    sides = np.atleast_1d(size).tolist()
    if len(sides) not in (1, 2):
        raise ValueError(f"size is {size!r}; expected one side or (height, width)")
    return sides[-1], sides[0]


@dataclass(frozen=True)
class RandomResizedCrop:
    """torchvision's RandomResizedCrop, then RandomHorizontalFlip with probability `flip`.

    As there, `size` is one side or (height, width), `scale` bounds the share of the area, and
    `ratio` bounds width over height. `filter` is by default the loader's, or else "bilinear".
    """

    size: int | tuple[int, int]
    _: KW_ONLY
    scale: tuple[float, float] = (0.08, 1.0)
    ratio: tuple[float, float] = (3 / 4, 4 / 3)
    flip: float = 0.5
    filter: Filter = _BILINEAR

    def __post_init__(self) -> None:
        for name, (low, high) in ("scale", self.scale), ("ratio", self.ratio):
            if not 0 <= low <= high or (name == "ratio" and low == 0):
                raise ValueError(f"{name} is {(low, high)}; it must be a positive (least, most)")
        if not 0 <= self.flip <= 1:
            raise ValueError(f"flip is {self.flip!r}; a probability is from 0 to 1")

    def __call__(self, sizes: NDArray[np.int64], rng: np.random.Generator, /) -> list[Options]:
        boxes, flips = self._choose(sizes, rng.random((len(sizes), self._program.most_draws)))
        shared: Any = self._options()
        return [
            shared | {"crop": tuple(box), "mirror": flip}
            for box, flip in zip(boxes.tolist(), flips.tolist(), strict=True)
        ]

    def _options(self) -> Options:
        """Return those that all images share."""
        return {"resize": _width_and_height(self.size), "filter": self.filter}

    def _choose(self, sizes: NDArray[np.int64], draws: NDArray[np.float64]) -> tuple[Any, Any]:
        """Return the boxes and the flips. Each image has a row of `draws`, from 0 up to 1."""
        chosen = self._program.run(sizes, draws)
        return chosen.integers(0, 4), chosen.counts == 2

    @cached_property
    def _program(self) -> Program:
        """It gives a crop, and perhaps a flip."""
        program = Builder()
        random_crop_of_area(
            program,
            lambda: (uniform(program, *self.scale), log_uniform(program, self.ratio)),
            self.ratio,
        )
        with program.when(program.draw() < self.flip):
            program.add(Turn, MIRROR.orientation)
        return program.finish()


@dataclass(frozen=True)
class CenterCrop:
    """torchvision's Resize(resize), then CenterCrop(size); `size` is a side or (height, width)."""

    size: int | tuple[int, int]
    _: KW_ONLY
    resize: int
    filter: Filter = _BILINEAR

    def __call__(self, sizes: NDArray[np.int64], rng: np.random.Generator, /) -> list[Options]:
        return [self._options()] * len(sizes)

    def _options(self) -> Options:
        center = _width_and_height(self.size)
        return {"shorter_side": self.resize, "center": center, "filter": self.filter}


@dataclass(frozen=True)
class PadBatch:
    """These options, then zeros at the right and bottom up to the largest sides, as DETR."""

    options: Options

    def __call__(self, sizes: NDArray[np.int64], rng: np.random.Generator, /) -> Options:
        return padded(self.options, sizes)


def padded(options: Options, sizes: NDArray[np.int64], max_pixels: int = sys.maxsize) -> Options:
    """Add the window that holds the largest of the images with these sizes."""
    if options.get("center") or options.get("window"):
        raise ValueError("PadBatch makes the window itself, so it takes no center or window")
    if options.get("steps") or options.get("thumbnail_cover"):
        raise ValueError("PadBatch takes no steps or thumbnail_cover")
    padding: Options = {"fill": "zeros", **options, "window": (0, 0, 1, 1)}
    rows = Rows([pack(**padding)], len(sizes))
    resized = sides_of(measure_up_to("window", rows.array, sizes, max_pixels)["shape"])
    width, height = resized.max(axis=0, initial=1).tolist()
    return {**padding, "window": (0, 0, width, height)}


def combine(common: Options, own: Any) -> Any:
    """Lay a transform's options over the loader's, and refuse those that could take no effect."""
    for name in CONTAINER_OPTIONS:
        if name in own and own[name] != common.get(name) and (own[name] or common.get(name)):
            raise ValueError(f"a transform takes no {name}; give it to the Loader")
    options = common | own
    if common["format"] == "rgb" and options["format"] in ("rgb-planar", "gray"):
        raise ValueError(f"format is {options['format']!r}, which cannot go with channels_last")
    if isinstance(own.get("filter"), _Default) and "filter" in common:
        options["filter"] = common["filter"]
    return options


def fixed_options(transform: Any) -> Options:
    """Return the options that a transform is known to give, before it has seen any size."""
    own = transform.options if isinstance(transform, PadBatch) else transform
    return cast(Options, own if isinstance(own, dict) else {})


def _overridden(transform: Any, common: Options) -> set[str]:
    """Return those of the loader's options that one of our transforms replaces unasked."""
    if pads_batch(transform):
        return {"window", "center"}
    if _is_plain(transform, RandomResizedCrop):
        names = {"crop", "mirror", "resize"}
    elif _is_plain(transform, CenterCrop):
        names = {"shorter_side", "center"}
    else:
        return set()
    is_in_conflict = transform.filter != common.get("filter")
    if is_in_conflict and not isinstance(transform.filter, _Default):
        names.add("filter")
    return names


def check_transforms(transforms: list[Any], common: Options) -> None:
    """Refuse at once whatever can be seen to be wrong without an image."""
    if not transforms:
        raise ValueError("the list of transforms is empty")
    for transform in transforms:
        options = combine(common, fixed_options(transform))
        if isinstance(transform, dict):
            pack(**options)
    for name in sorted(set.intersection(*(_overridden(each, common) for each in transforms))):
        if common.get(name):
            kind = type(transforms[0]).__name__
            raise ValueError(f"the loader's {name} would have no effect, since {kind} sets its own")


def _is_plain(transform: Any, kind: type) -> bool:
    """Return whether it is of this kind, and its call has not been overridden."""
    return type(transform).__call__ is kind.__call__


def pads_batch(transform: Any) -> bool:
    return _is_plain(transform, PadBatch)


def scaled(sizes: NDArray[np.int64], options: Options) -> NDArray[np.int64]:
    """The decoder scales by eighths, and rounds up."""
    return -(-sizes * math.ceil(options["scale"] * 8) // 8) if "scale" in options else sizes


class RandomCrops:
    """A RandomResizedCrop as one of a loader's views. What its images share is packed once."""

    def __init__(self, transform: RandomResizedCrop, common: Options) -> None:
        self._transform, self._common = transform, common
        self._packed = pack(**combine(common, transform._options()))

    def choose(self, sizes: Any, randomness: Randomness, upright: Iterable[int]) -> Rows:
        draws = randomness.rows(len(sizes), self._transform._program.most_draws)
        boxes, flips = self._transform._choose(scaled(sizes, self._common), draws)
        rows = Rows([self._packed], len(sizes), upright)
        rows.array["crop"], rows.array["mirror"] = boxes, flips
        return rows


def as_view(transform: Any, common: Options) -> Any:
    """Return the form in which a loader applies one of our transforms, or else the transform."""
    return RandomCrops(transform, common) if _is_plain(transform, RandomResizedCrop) else transform


def choose_for(transform: Any, sizes: NDArray[np.int64], randomness: Randomness) -> Any:
    """Apply a Transform or take plain Options. Ours come as one dictionary, unless overridden."""
    if isinstance(transform, dict):
        return transform
    if _is_plain(transform, CenterCrop):
        return transform._options()
    return transform(sizes, randomness.generator())
