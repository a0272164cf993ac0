"""torchvision's usual ways to one size for a batch, as options for the decoder."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ._geometry import geometry_of
from ._options import Filter, Options

if TYPE_CHECKING:
    from numpy.typing import NDArray

_TRIES = 10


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
    `ratio` bounds width over height.
    """

    size: int | tuple[int, int]
    _: KW_ONLY
    scale: tuple[float, float] = (0.08, 1.0)
    ratio: tuple[float, float] = (3 / 4, 4 / 3)
    flip: float = 0.5
    filter: Filter = "bilinear"

    def __post_init__(self) -> None:
        for name, (low, high) in ("scale", self.scale), ("ratio", self.ratio):
            if not 0 <= low <= high or (name == "ratio" and low == 0):
                raise ValueError(f"{name} is {(low, high)}; it must be a positive (least, most)")
        if not 0 <= self.flip <= 1:
            raise ValueError(f"flip is {self.flip!r}; a probability is from 0 to 1")

    def __call__(self, sizes: NDArray[np.int64], rng: np.random.Generator, /) -> list[Options]:
        shared: Any = self._arrays(sizes, rng)
        return [
            shared | {"crop": tuple(box), "mirror": flip}
            for box, flip in zip(shared["crop"].tolist(), shared["mirror"].tolist(), strict=True)
        ]

    def _arrays(self, sizes: NDArray[np.int64], rng: np.random.Generator) -> dict[str, Any]:
        boxes, flips = self._boxes(sizes, rng), rng.random(len(sizes)) < self.flip
        size = _width_and_height(self.size)
        return {"crop": boxes, "mirror": flips, "resize": size, "filter": self.filter}

    def _boxes(self, sizes: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.int64]:
        """The first of ten random boxes that fits, or else the largest one in the centre."""
        count = len(sizes)
        width, height = sizes.T
        area = (width * height)[:, None] * rng.uniform(*self.scale, (count, _TRIES))
        aspect = np.exp(rng.uniform(np.log(self.ratio[0]), np.log(self.ratio[1]), area.shape))
        wide, high = np.rint(np.sqrt(area * aspect)), np.rint(np.sqrt(area / aspect))
        fits = (wide * high > 0) & (wide <= width[:, None]) & (high <= height[:, None])
        first = np.arange(count), fits.argmax(axis=1)
        found = fits[first][:, None]

        extent = np.stack([wide[first], high[first]], axis=1)
        if not found.all():
            widest = np.stack([height * self.ratio[1], width / self.ratio[0]], axis=1)
            extent = np.where(found, extent, np.rint(widest).clip(1, sizes))
        slack = sizes - extent.astype(np.int64)
        corner = np.where(found, rng.integers(slack + 1), slack // 2)
        return np.concatenate([corner, sizes - slack], axis=1)


@dataclass(frozen=True)
class CenterCrop:
    """torchvision's Resize(resize), then CenterCrop(size); `size` is a side or (height, width)."""

    size: int | tuple[int, int]
    _: KW_ONLY
    resize: int
    filter: Filter = "bilinear"

    def __call__(self, sizes: NDArray[np.int64], rng: np.random.Generator, /) -> list[Options]:
        center = _width_and_height(self.size)
        return [{"shorter_side": self.resize, "center": center, "filter": self.filter}] * len(sizes)


@dataclass(frozen=True)
class PadBatch:
    """These options, then zeros at the right and bottom up to the largest sides, as DETR."""

    options: Options

    def __call__(self, sizes: NDArray[np.int64], rng: np.random.Generator, /) -> Options:
        if self.options.get("center") or self.options.get("window"):
            raise ValueError("PadBatch makes the window itself, so it takes no center or window")
        resized = [geometry_of(self.options, *size).resized for size in sizes.tolist()]
        width, height = map(max, zip(*resized, strict=True))
        return {"fill": "zeros", **self.options, "window": (0, 0, width, height)}


def is_upright(transform: Any, common: Options) -> bool:
    """Whether it is known beforehand to apply the orientation, and so to need upright sizes."""
    own = transform.options if isinstance(transform, PadBatch) else transform
    return bool((common | own if isinstance(own, dict) else common).get("orient"))


def choose_for(transform: Any, sizes: NDArray[np.int64], rng: np.random.Generator) -> Any:
    """Apply a Transform or take plain Options. Ours come as one dictionary, unless overridden."""
    if isinstance(transform, dict):
        return transform
    if type(transform).__call__ is RandomResizedCrop.__call__:
        return transform._arrays(sizes, rng)
    if type(transform).__call__ is CenterCrop.__call__:
        return transform(sizes[:1], rng)[0]
    return transform(sizes, rng)
