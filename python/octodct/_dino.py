"""DINO's two transforms of Pillow images, in a form that the loader knows."""

from __future__ import annotations

import random
from dataclasses import dataclass
from typing import Any

from ._choices import uniform
from ._translator import Translator
from .steps import Blur, Solarize

_THRESHOLD = 128


@dataclass(frozen=True)
class GaussianBlur:
    """With probability `p`, Pillow's Gaussian blur of a random radius. torchvision's is another."""

    p: float = 0.5
    radius_min: float = 0.1
    radius_max: float = 2.0

    def __call__(self, image: Any) -> Any:
        from PIL import ImageFilter

        if random.random() >= self.p:
            return image
        radius = random.uniform(self.radius_min, self.radius_max)
        return image.filter(ImageFilter.GaussianBlur(radius))


@dataclass(frozen=True)
class Solarization:
    """With probability `p`, invert the upper half of the levels."""

    p: float

    def __call__(self, image: Any) -> Any:
        from PIL import ImageOps

        return ImageOps.solarize(image, _THRESHOLD) if random.random() < self.p else image


def _blur(program: Translator, it: GaussianBlur) -> None:
    with program.when(program.draw() < it.p):
        program.add_like_pillow(Blur, uniform(program, it.radius_min, it.radius_max))


def _solarize(program: Translator, it: Solarization) -> None:
    with program.when(program.draw() < it.p):
        program.add_like_pillow(Solarize, _THRESHOLD)


RULES: dict[str, Any] = {"octodct.GaussianBlur": _blur, "octodct.Solarization": _solarize}
