"""The walk through a transform of torchvision's or timm's, which turns it into a program."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch.nn.functional import interpolate

from ._program import Builder, Number
from .steps import Normalize, Resize, Step, _Lookup

if TYPE_CHECKING:
    from numpy.typing import NDArray

_PACKAGES = {
    "torchvision.transforms.v2.": "v2",
    "torchvision.transforms.": "v1",
    "timm.data.": "timm",
    "torch.nn.": "nn",
    "octodct.": "octodct",
}
_SEQUENCES = ("v1.Compose", "v2.Compose", "nn.Sequential")
# These treat each sample alone, so a table of what they make of each level stands for them all.
_CONVERSIONS = (
    *(f"v1.{name}" for name in ("ToTensor", "PILToTensor", "ConvertImageDtype", "Normalize")),
    *(f"v2.{name}" for name in ("ToTensor", "PILToTensor", "ConvertImageDtype", "Normalize")),
    *(f"v2.{name}" for name in ("ToImage", "ToDtype", "ToPureTensor")),
    *(f"timm.{name}" for name in ("ToTensor", "MaybeToTensor", "MaybePILToTensor", "ToNumpy")),
)
_BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32}
_DTYPES = (torch.uint8, torch.float32, torch.float16, torch.bfloat16)
# Pillow's numbers.
_FILTERS = {0: "nearest", 1: "lanczos", 2: "bilinear", 3: "bicubic", 4: "box", 5: "hamming"}


class UnmatchedError(ValueError):
    """No steps give exactly what a transform gives."""


def name_of(thing: Any) -> str:
    """Return such as "v2.Resize" for a class or function. A subclass has a name of its own."""
    module = str(getattr(thing, "__module__", ""))
    package = next((name for path, name in _PACKAGES.items() if module.startswith(path)), module)
    return f"{package}.{getattr(thing, '__qualname__', thing)}"


def filter_name(interpolation: Any) -> Any:
    """Take Pillow's, torchvision's or timm's name for a filter."""
    name = getattr(interpolation, "value", interpolation)
    return str(_FILTERS.get(name, name)).removesuffix("-exact")


def _is_conversion(transform: Any) -> bool:
    return name_of(type(transform)) in _CONVERSIONS


def _parts_of_preset(it: Any) -> Iterator[Any]:
    """Yield what transforms() of a torchvision classifier's weights does."""
    from torchvision import transforms as v1

    yield v1.Resize(it.resize_size, it.interpolation, antialias=it.antialias)
    yield v1.CenterCrop(it.crop_size)
    yield from (v1.PILToTensor(), v1.ConvertImageDtype(torch.float), v1.Normalize(it.mean, it.std))


def _flatten(transform: Any) -> Iterator[Any]:
    if name_of(type(transform)) in _SEQUENCES:
        for each in getattr(transform, "transforms", transform):
            yield from _flatten(each)
    elif name_of(type(transform)) == "v1.ImageClassification":
        yield from _parts_of_preset(transform)
    else:
        yield transform


class Translator(Builder):
    """Records a transform, and then `last`, which is the loader's own conversion of its tensor.

    `rules` has a function for each name of a transform, which records what that does.
    """

    def __init__(
        self,
        rules: Mapping[str, Callable[[Translator, Any], None]],
        transform: Any,
        last: Callable[[torch.Tensor], torch.Tensor],
        pillow: str | None,
    ) -> None:
        from PIL import Image  # Whoever has such a transform has Pillow.

        super().__init__()
        self._rules, self._pillow = rules, pillow
        self._name = ""  # Of the transform in hand.
        # Every level of every channel, in the form that the transform in hand would be given.
        self._levels: Any = Image.fromarray(np.arange(256, dtype=np.uint8)[None]).convert("RGB")
        parts = list(_flatten(transform))
        # Those that are still to come.
        self._conversions = [*filter(_is_conversion, parts), _as_tensor, last]
        final = self._converted(self._levels)
        if final.dtype not in _DTYPES:
            raise ValueError(f"cannot match a transform that gives {final.dtype}")
        self.dtype, self.table = str(final.dtype).removeprefix("torch."), _bits_of(final)
        for part in parts:
            self._convert() if _is_conversion(part) else self.apply(part)
        while self._conversions:
            self._convert()

    def _convert(self) -> None:
        """The first conversion that leaves bytes behind looks up what all of them will give."""
        had_bytes = self.has_bytes
        self._levels = self._conversions.pop(0)(self._levels)
        if had_bytes and not self.has_bytes:
            if self.dtype == "uint8":
                raise ValueError("cannot match a transform that leaves uint8 and goes back to it")
            self.add(Normalize)

    def _converted(self, image: Any) -> torch.Tensor:
        for conversion in self._conversions:
            image = conversion(image)
        return torch.as_tensor(image)

    def _for_library(self, step: Step) -> Step:
        if isinstance(step, Normalize):
            return _Lookup(self.table.ctypes.data, 8 * self.table.itemsize, 256)
        return step._of_type("uint8" if self.has_bytes else self.dtype)

    def apply(self, *transforms: Any) -> None:
        for transform in (part for each in transforms for part in _flatten(each)):
            outer, self._name = self._name, name_of(type(transform))
            try:
                if self._name in _CONVERSIONS:
                    raise ValueError("it stands inside a random choice")
                if self._name not in self._rules:
                    raise ValueError("no step gives its very bytes")
                self._rules[self._name](self, transform)
            except UnmatchedError:
                raise
            except ValueError as error:
                name = getattr(transform, "__qualname__", type(transform).__qualname__)
                raise UnmatchedError(f"cannot match {name}: {error}") from None
            self._name = outer

    @property
    def package(self) -> str:
        """That of the transform in hand: "v1", "v2" or "timm"."""
        return self._name.partition(".")[0]

    @property
    def is_tensor(self) -> bool:
        return isinstance(self._levels, torch.Tensor)

    @property
    def has_bytes(self) -> bool:
        return not self.is_tensor or self._levels.dtype == torch.uint8

    def add_like_pillow(self, kind: type[Step], *arguments: Any, **named: Any) -> None:
        if self.is_tensor:
            raise ValueError("on a tensor its arithmetic is not Pillow's; put it before ToTensor")
        self.add(kind, *arguments, **named)

    def resize(self, width: Number, height: Number, interpolation: Any, antialias: Any) -> None:
        filter = filter_name(interpolation)
        is_v2_on_bytes = self.is_tensor and self.has_bytes and self.package == "v2"
        if is_v2_on_bytes and _resizes_in_bytes(interpolation, antialias):
            self.add(Resize, width, height, filter=filter, like="torch")
        else:
            self.add_like_pillow(Resize, width, height, filter=filter, pillow=self._pillow)
        self.set_size(width, height)

    def color(self, color: Any) -> tuple[Any, ...]:
        """Return what a colour that the transform in hand would write is in our samples."""
        values = [0] if color is None else np.atleast_1d(color).tolist()
        if len(values) not in (1, 3) or (self.has_bytes and not all(0 <= v < 256 for v in values)):
            raise ValueError(f"{color!r} is no colour of an RGB image")
        if self.has_bytes:
            return tuple(int(value) for value in values * (3 // len(values)))
        image = self._levels.clone()
        image[...] = torch.tensor(values)[:, None, None]
        return tuple(self._converted(image)[:, 0, 0].tolist())

    def padding(self, fill: Any, mode: str = "constant") -> dict[str, Any]:
        """Return the arguments that make a Crop pad so."""
        return {"fill": self.color(fill)} if mode == "constant" else {"pad_mode": mode}

    def check_noise(self) -> None:
        """The library's noise is standard normal, so at most a cast may follow."""
        final = None if self.has_bytes else self._converted(self._levels.clone())
        if final is None or not torch.equal(final, self._levels.to(final.dtype)):
            raise ValueError("noise must come last, after ToTensor and any Normalize")


def _resizes_in_bytes(interpolation: Any, antialias: Any) -> bool:
    """Try whether v2 takes torch's antialiased resize of uint8, or else one of floats.

    That depends on the filter, the processor and the release of torchvision.
    """
    from torchvision.transforms.v2.functional import resize

    if (mode := filter_name(interpolation)) not in ("bilinear", "bicubic", "lanczos"):
        return False
    noise = torch.from_numpy(np.random.default_rng(0).integers(0, 256, (1, 3, 40, 40), np.uint8))
    theirs = resize(noise, [17, 23], interpolation, antialias=antialias)
    return torch.equal(theirs, interpolate(noise, (17, 23), mode=mode, antialias=True))


def _as_tensor(image: Any) -> torch.Tensor:
    if isinstance(image, torch.Tensor | np.ndarray):  # timm's ToNumpy puts the channels first.
        return torch.as_tensor(image)
    return torch.from_numpy(np.array(image)).permute(2, 0, 1)


def _bits_of(levels: torch.Tensor) -> NDArray[Any]:
    size = levels.element_size()
    return levels.reshape(3, 256).contiguous().view(_BITS[size]).numpy().view(f"u{size}").copy()
