"""The transforms that the loader is held to, at small sizes, and files for them."""

import random
import warnings

import timm.data
import torch
from pictures import random_jpeg
from torchvision import transforms as v1
from torchvision.models import ResNet50_Weights
from torchvision.transforms import v2

from octodct.torch import GaussianBlur, Solarization

IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
NEAREST, BILINEAR, BICUBIC = (v1.InterpolationMode(n) for n in ("nearest", "bilinear", "bicubic"))


def files(count, side):
    """Colour, grey and CMYK files, from a little smaller than `side` to three times that."""
    rng = random.Random(side)
    lengths = range(side * 3 // 4, side * 3)
    made = [random_jpeg(rng, *rng.choices(lengths, k=2)) for _ in range(min(count, 48))]
    return [made[at % len(made)] for at in range(count)]


def normalized(t):
    if t is v1:
        return [v1.ToTensor(), v1.Normalize(*IMAGENET)]
    return [v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize(*IMAGENET)]


def cropped(t, side, *more, **settings):
    return [t.RandomResizedCrop(side, **settings), t.RandomHorizontalFlip(), *more]


def training(side, **settings):
    return timm.data.create_transform(side, is_training=True, **settings)


def dino_view(side, scale, *more):
    jitter = v1.RandomApply([v1.ColorJitter(0.4, 0.4, 0.2, 0.1)], p=0.8)
    colors = jitter, v1.RandomGrayscale(0.2), *more
    return v1.Compose(
        cropped(v1, side, *colors, *normalized(v1), scale=scale, interpolation=BICUBIC)
    )


def main_recipes(side):
    """Each is a list of views."""
    policy = {"auto_augment": "rand-m9-mstd0.5-inc1", "re_prob": 0.25}
    recipes = {
        "DeiT": [training(side, **policy, interpolation="bicubic", re_mode="pixel")],
        "timm": [training(side, **policy, interpolation="random")],
        "DINO": [
            dino_view(side, (0.4, 1), GaussianBlur(1.0)),
            dino_view(side, (0.4, 1), GaussianBlur(0.1), Solarization(0.2)),
            *[dino_view(side * 3 // 7, (0.05, 0.4), GaussianBlur(0.5))] * 8,
        ],
    }
    for name, t, filter in ("v1", v1, BILINEAR), ("v2", v2, NEAREST):
        for kind in t.TrivialAugmentWide, t.RandAugment, t.AutoAugment:
            parts = cropped(
                t, side, kind(interpolation=filter), *normalized(t), t.RandomErasing(0.1)
            )
            recipes[f"{name} {kind.__name__}"] = [t.Compose(parts)]
    return recipes


def _torchvision_parts(t):
    """Each works on an image of any size."""
    jitter, flips = t.ColorJitter(0.5, 0.5, 0.5, 0.2), [t.RandomVerticalFlip(), t.RandomInvert()]
    return {
        "Resize": t.RandomChoice(
            [
                t.Resize(20),
                t.Resize((17, 29), NEAREST),
                t.Resize([22], BICUBIC, max_size=27),
                t.Resize(19, t.InterpolationMode.LANCZOS),
            ]
        ),
        "CenterCrop": t.CenterCrop((31, 40)),
        "Pad": t.RandomChoice(
            [
                t.Pad(2),
                t.Pad([1, 3], fill=(10, 200, 30)),
                t.Pad([1, -2, 3, 4], fill=99),
                *(t.Pad([1, 2, 3, 30], padding_mode=m) for m in ("edge", "reflect", "symmetric")),
            ]
        ),
        "RandomCrop": t.RandomChoice(
            [
                t.RandomCrop(16),
                t.RandomCrop(20, padding=4, fill=7),
                t.RandomCrop((40, 50), [1, 2, 3, 4], pad_if_needed=True, padding_mode="reflect"),
            ]
        ),
        "a crop that cannot fit": t.RandomResizedCrop((9, 12), scale=(0.9, 1), ratio=(1.2, 1.5)),
        "ColorJitter": t.Compose([jitter, t.ColorJitter(contrast=(1.5, 3))]),
        "RandomRotation": t.RandomChoice(
            [
                t.RandomRotation(180),
                t.RandomRotation(40, BILINEAR, expand=True, fill=(1, 2, 3)),
                t.RandomRotation(40, BICUBIC, center=(3, 9)),
                t.RandomRotation(400, expand=True, center=(0, 0)),
                *(t.RandomRotation((a, a), expand=True) for a in (0, 90, 180, -90)),
            ]
        ),
        "RandomAffine": t.RandomChoice(
            [
                t.RandomAffine(30, (0.2, 0.1), (0.7, 1.4), (-9, 20, -15, 5), BICUBIC, fill=128),
                t.RandomAffine(0, scale=(0.5, 2), center=(4, 2)),
                t.RandomAffine(10, shear=10, interpolation=BILINEAR),
            ]
        ),
        "the colour steps": t.Compose(
            [
                t.RandomPosterize(5),
                t.RandomSolarize(191.5),
                t.RandomAdjustSharpness(2),
                t.RandomAutocontrast(),
                t.RandomEqualize(),
                t.RandomGrayscale(0.2),
                t.RandomApply([t.Grayscale(3)], 0.1),
            ]
        ),
        "containers": t.RandomOrder(
            [t.RandomApply(flips, 0.7), t.RandomChoice([jitter, *flips], [3, 1, 2]), t.Pad(3)]
        ),
        "RandAugment": t.RandAugment(3, 22, interpolation=BICUBIC, fill=[9, 8, 7]),
        "AutoAugment": t.AutoAugment(t.AutoAugmentPolicy.CIFAR10, BILINEAR),
    }


def single_transforms(side):
    """Every transform and setting that the main recipes leave out."""
    found = {}
    for version, t in ("v1", v1), ("v2", v2):
        for name, part in _torchvision_parts(t).items():
            found[f"{version} {name}"] = t.Compose([part, t.Resize((side, side)), t.PILToTensor()])
        scale, normalize = t.Compose(normalized(t)[:-1]), normalized(t)[-1]
        erasers = t.RandomErasing(value=(0.1, 0.5, 1)), t.RandomErasing(value="random")
        moves = t.RandomCrop(side, 3, fill=1), t.RandomVerticalFlip(), t.CenterCrop(side + 3)
        found[f"{version} on tensors"] = t.Compose(
            [t.Resize((side, side)), scale, erasers[0], *moves, normalize, erasers[1]]
        )
    with warnings.catch_warnings(action="ignore"):
        found["v2 ToTensor"] = v2.Compose(
            [v2.Resize(None, max_size=side), v2.CenterCrop(side), v2.ToTensor()]
        )
    found["v2 on bytes"] = v2.Compose(
        [
            v2.ToImage(),
            *cropped(v2, side, v2.RandomErasing(value=77), interpolation=BICUBIC),
            v2.ToDtype(torch.float16, scale=True),
            v2.ToPureTensor(),
        ]
    )
    if torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512"):
        found["v2 bilinear on bytes"] = v2.Compose(
            [v2.ToImage(), *cropped(v2, side), *normalized(v2)]
        )
    found["v2 Lanczos on bytes"] = v2.Compose(
        [v2.ToImage(), v2.Resize((side, side), v1.InterpolationMode.LANCZOS)]
    )
    for policy in (
        "original",
        "v0r-mstd0.5",
        "3a",
        "rand-m7-n3-mstd101",
        "rand-mmax15-m14-inc1-t3aw",
    ):
        found[f"timm {policy}"] = training(side, auto_augment=policy, interpolation="random")
    for mode in "rkrc", "rkrr":
        settings = {"re_prob": 0.8, "re_count": 3, "re_mode": "rand", "vflip": 0.5}
        found[f"timm {mode}"] = training(side, train_crop_mode=mode, grayscale_prob=0.2, **settings)
    found["timm to bytes"] = training(side, use_prefetcher=True, color_jitter_prob=0.5)
    for mode in "center", "squash", "border":
        found[f"timm {mode}"] = timm.data.create_transform((3, side, side + 8), crop_mode=mode)
    found["timm TrimBorder"] = timm.data.create_transform(side, crop_border_pixels=3)
    weights = ResNet50_Weights.DEFAULT
    found["a classifier's preset"] = weights.transforms(crop_size=side, resize_size=side + 3)
    return found
