"""The distributions of the loader's random choices, against those of the peers' generators."""

import random
from collections import defaultdict

import numpy as np
import pytest
import torch
from pictures import jpeg
from PIL import Image, ImageEnhance, ImageFilter, ImageOps
from recipes import main_recipes

from octodct import steps
from octodct.torch import Loader

COUNT, SIZE = 1500, (40, 28)
RECIPES = main_recipes(12)
BLENDS = {"Color": "Saturation"}


def distance(ours, theirs):
    """Kolmogorov and Smirnov's, scaled so that equal distributions exceed 2.3 once in 20,000."""
    ours, theirs = np.sort(np.round(ours, 5)), np.sort(np.round(theirs, 5))
    points = np.concatenate([ours, theirs])
    shares = [np.searchsorted(each, points, "right") / len(each) for each in (ours, theirs)]
    return abs(shares[0] - shares[1]).max() / np.sqrt(1 / len(ours) + 1 / len(theirs))


def their_choices(transform, monkeypatch):
    """Return what the peer asks of Pillow, as a list of (name, values) for each sample."""
    calls = []

    def watch(owner, method, describe):
        original = getattr(owner, method)

        def watched(*arguments, **named):
            calls.append(describe(*arguments, **named))
            return original(*arguments, **named)

        monkeypatch.setattr(owner, method, watched)

    def blend(it, factor):
        return BLENDS.get(type(it).__name__, type(it).__name__), [factor]

    def blur(_, filter):
        return ("Blur", [filter.radius]) if isinstance(filter, ImageFilter.GaussianBlur) else None

    watch(Image.Image, "crop", lambda _, b: ("Crop", [b[0], b[1], b[2] - b[0], b[3] - b[1]]))
    watch(Image.Image, "transpose", lambda *_: ("Turn", []))
    watch(Image.Image, "transform", lambda _, size, kind, m, *rest, **more: ("Affine", m))
    watch(Image.Image, "filter", blur)
    watch(ImageEnhance._Enhance, "enhance", blend)
    watch(ImageOps, "solarize", lambda _, threshold: ("Solarize", [threshold]))
    for name in "AutoContrast", "Equalize", "Invert":
        watch(ImageOps, name.lower(), lambda _, name=name: (name, []))
    random.seed(0), np.random.seed(0), torch.manual_seed(0)
    samples = []
    for _ in range(COUNT):
        tensor = transform(Image.new("RGB", SIZE))
        erased = (tensor[0] != tensor[0].flatten().mode().values) & (tensor[0] == 0)
        if erased.any():
            calls.append(("Erase", [int(erased.any(0).sum()), int(erased.any(1).sum())]))
        samples.append([call for call in calls if call])
        calls.clear()
    return samples


def values_of(step):
    match step:
        case steps.Crop():
            return step.x, step.y, step.width, step.height
        case steps.Erase():
            return step.width, step.height
        case steps.Affine():
            return step.matrix
    return [] if isinstance(step, steps.Turn) else list(vars(step).values())


def measures(samples, names):
    """Return how often a sample has each kind of step, and each of that kind's values."""
    found = defaultdict(list)
    for sample in samples:
        for name in names:
            found[name].append(sum(kind == name for kind, _ in sample))
        for name, values in sample:
            for at, value in enumerate(values if name in names else ()):
                found[name, at].append(value)
    return found


@pytest.mark.parametrize(
    "name", ["timm", "DINO", "v1 TrivialAugmentWide", "v2 RandAugment", "v1 AutoAugment"]
)
def test_choices_have_the_peers_distribution(name, host, monkeypatch):
    transform = RECIPES[name][1 if name == "DINO" else 0]
    settings = {"batch_size": COUNT, "seed": 0, "details": True, "decoder": host}
    ((_, _, details),) = Loader([jpeg(*SIZE)] * COUNT, transform, **settings)
    ours = [[(type(step).__name__, values_of(step)) for step in each] for each in details.steps]
    theirs = their_choices(transform, monkeypatch)
    names = {kind for sample in theirs for kind, _ in sample}
    assert len(names) >= 7
    ours, theirs = measures(ours, names), measures(theirs, names)
    distances = {key: distance(ours[key], values) for key, values in theirs.items()}
    assert not {key: each for key, each in distances.items() if each > 2.3}
