"""A transform of torchvision's or timm's as one of a loader's views."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from . import _dino, _timm, _torchvision
from ._options import Options
from ._packing import Packed, pack
from ._program import Chosen
from ._randomness import Randomness
from ._rows import Rows, blank_shape
from ._tables import make_table
from ._transforms import CONTAINER_OPTIONS, scaled
from ._translator import Translator, name_of
from .steps import Step

_RULES = _torchvision.RULES | _timm.RULES | _dino.RULES
# The loader's options that make the image which the transform is given.
_BEFORE = (
    "format",
    "strict",
    "scale",
    "smooth",
    "srgb",
    "orient",
    "stop_early",
    *CONTAINER_OPTIONS,
)
# Those that convert the tensor which it gives.
_AFTER = ("dtype", "normalize", "normalize_like", "max_level")


def works_on_images(transform: Any) -> bool:
    """Tell such a transform from those that choose options, which take sizes and a generator."""
    kinds = map(name_of, type(transform).__mro__)
    if any(kind.startswith(("v1.", "v2.", "timm.", "nn.")) for kind in kinds):
        return True
    try:
        inspect.signature(transform).bind("sizes", "rng")
    except TypeError:
        return callable(transform)
    except ValueError:  # A callable that does not tell its arguments.
        pass
    return False


class Translation:
    """Making it raises ValueError for a transform that cannot be matched exactly."""

    def __init__(self, transform: Any, options: Options) -> None:
        for name, value in options.items():
            is_set = value is not None if name == "fill" else value  # A fill of 0 is black.
            if name not in (*_BEFORE, *_AFTER, "pillow") and is_set:
                kind = type(transform).__name__
                raise ValueError(
                    f"the loader takes no {name} beside a {kind}; make it part of that"
                )
        given = {name: value for name, value in options.items() if value is not None}
        self._before: Any = {name: given[name] for name in given.keys() & _BEFORE}
        last = partial(_convert, {name: given[name] for name in given.keys() & _AFTER})
        translator = Translator(_RULES, transform, last, options.get("pillow"))
        self.program = translator.finish()
        self._packed = pack(**self._before)
        self._packed.dtype = translator.dtype
        self._packed.kept.append(translator.table)

    def choose(self, sizes: Any, randomness: Randomness, upright: Iterable[int]) -> Rows:
        draws = randomness.rows(len(sizes), self.program.most_draws)
        chosen = self.program.run(scaled(sizes, self._before), draws)
        return _ChosenRows(self._packed, chosen, upright)


def _convert(options: dict[str, Any], image: torch.Tensor) -> torch.Tensor:
    """Apply the loader's `normalize` and `dtype`."""
    if image.dtype != torch.uint8:
        for name in options.keys() - {"dtype"}:
            raise ValueError(f"the loader takes no {name}, since the transform gives floats")
        if options:
            return image.to(getattr(torch, pack(normalize=(0, 1), **options).dtype))
        return image
    dtype = pack(**options).dtype
    if "normalize" not in options:
        return image
    order, most = options.get("normalize_like", "timm"), options.get("max_level", 255)
    table = make_table(options["normalize"], order, "float32", 3, 8, most).view(np.float32)
    return torch.tensor(table)[:, None].gather(2, image.long()).to(getattr(torch, dtype))


class _ChosenRows(Rows):
    """Rows that point to the steps which a program has chosen."""

    def __init__(self, packed: Packed, chosen: Chosen, upright: Iterable[int]) -> None:
        super().__init__([packed], len(chosen.counts), upright)
        self._take(chosen)

    def _take(self, chosen: Chosen) -> None:
        self._chosen, steps = chosen, chosen.packed
        self.array["steps"] = steps.ctypes.data + steps.strides[0] * np.arange(len(steps))
        self.array["step_count"] = chosen.counts

    def steps(self, at: int) -> list[Step]:
        return self._chosen.steps(at)

    def pick(self, positions: Sequence[int]) -> Rows:
        picked: Any = super().pick(positions)
        picked._take(self._chosen.pick(positions))
        rows: Rows = picked
        return rows

    def blank_shape(self, max_pixels: int) -> tuple[int, ...]:
        """It has no pixels unless the program has given all images one size."""
        sizes, sized = self._chosen.sizes, Packed(format=self.packed[0].format)
        is_one_size = len(sizes) and (sizes == sizes[0]).all() and sizes[0].min() > 0
        sized.size = (int(sizes[0, 0]), int(sizes[0, 1])) if is_one_size else (0, 0)
        return blank_shape(sized, max_pixels)
