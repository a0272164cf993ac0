"""What each of torchvision's transforms does and draws, in its own order, for v1 and v2."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch

from . import steps
from ._choices import distinct, negated_if, one_of, uniform_single, weighted
from ._crops import anywhere, center_crop, crop, pad, random_crop_of_area
from ._operations import DEGREES, RADIANS, Pair, affine, erase_somewhere, rotate
from ._program import Number, Value
from ._translator import Translator

# ---- Containers ----


def _random_apply(program: Translator, it: Any) -> None:
    with program.when(program.draw() < it.p):
        program.apply(*it.transforms)


def _random_choice(program: Translator, it: Any) -> None:
    index = weighted(program, it.p or [1] * len(it.transforms))
    for transform in program.cases(index, it.transforms):
        program.apply(transform)


def _random_order(program: Translator, it: Any) -> None:
    for index in distinct(program, [1] * len(it.transforms), len(it.transforms)):
        for transform in program.cases(index, it.transforms):
            program.apply(transform)


# ---- Sizes and places ----


def _fill(it: Any) -> Any:
    """In v2, each type of input may have a fill of its own."""
    if not isinstance(it.fill, dict):
        return it.fill
    raise ValueError("its fill depends on the type of the input; give one colour")


def _resize(program: Translator, it: Any) -> None:
    size = [it.size] if isinstance(it.size, int) else it.size
    if size is not None and len(size) == 2:
        if it.max_size is not None:
            raise ValueError("max_size goes only with the length of the shorter side")
        return program.resize(size[1], size[0], it.interpolation, it.antialias)
    short, long = program.width.least(program.height), program.width.most(program.height)
    if size is None:
        short, long = (it.max_size * short / long).then("trunc"), program.value(it.max_size)
    else:
        short, long = program.variable(size[0]), (size[0] * long / short).then("trunc")
        if it.max_size is not None:
            if it.max_size <= size[0]:
                raise ValueError("max_size must be greater than size")
            with program.when(long > it.max_size):
                program.assign(short, (it.max_size * short / long).then("trunc"))
                program.assign(long, it.max_size)
    excess = (program.width > program.height) * (long - short)
    return program.resize(short + excess, long - excess, it.interpolation, it.antialias)


def _shape_drawer(program: Translator, it: Any) -> Callable[[], tuple[Value, Value]]:
    """Return what draws a share of the area and an aspect."""
    low, high = torch.log(torch.tensor(it.ratio)).tolist()
    return lambda: (
        uniform_single(program, *it.scale),
        uniform_single(program, low, high).then("exp", "single"),
    )


def _random_resized_crop(program: Translator, it: Any) -> None:
    random_crop_of_area(program, _shape_drawer(program, it), it.ratio)
    program.resize(it.size[1], it.size[0], it.interpolation, it.antialias)


def _center_crop(program: Translator, it: Any) -> None:
    center_crop(program, it.size, **program.padding(0))


def _sides(amounts: Any, mode: str) -> list[int]:
    """Return the padding at the left, top, right and bottom."""
    sides = list(amounts) if isinstance(amounts, Sequence) else [amounts]
    if min(sides) < 0 and mode != "constant":
        raise ValueError(f"its {mode} padding is negative")
    return sides * (4 // len(sides))


def _pad(program: Translator, it: Any) -> None:
    how = program.padding(_fill(it), it.padding_mode)
    pad(program, _sides(it.padding, it.padding_mode), **how)


def _random_crop(program: Translator, it: Any) -> None:
    how, (height, width) = program.padding(_fill(it), it.padding_mode), it.size
    left, top, right, bottom = _sides(it.padding or 0, it.padding_mode)
    if program.package == "v2":  # It keeps the sides in another order, and pads only once.
        top, right = right, top
    elif it.padding is not None:
        pad(program, (left, top, right, bottom), **how)
        left = top = right = bottom = 0
    x, y = program.value(0), program.value(0)
    if it.pad_if_needed:
        x = (width - (program.width + left + right)).most(0)
        y = (height - (program.height + top + bottom)).most(0)
    with program.when(x + y + any((left, top, right, bottom))):
        pad(program, (x + left, y + top, x + right, y + bottom), **how)
    crop(program, anywhere(program, width, height))


def _flip(turn: steps.Turn, program: Translator, it: Any) -> None:
    with program.when(program.draw() < it.p):
        program.add(steps.Turn, turn.orientation)


def _warp(
    program: Translator,
    it: Any,
    *,
    shear: Pair = (0, 0),
    shift: Pair = (0, 0),
    angle: Number = 0,
    scale: Number = 1,
    center: Any = None,
) -> None:
    """As torchvision's affine(). Its two versions round in different orders."""
    turn, slant_x, slant_y = (program.value(each) * RADIANS for each in (angle, *shear))
    x, y = center or (program.width * 0.5, program.height * 0.5)
    cosine, sine = (turn - slant_y).then("cos"), (turn - slant_y).then("sin")
    tangent, stretch = slant_x.then("tan"), slant_y.then("cos")
    a, c = cosine / stretch, sine / stretch
    if program.package == "v1":
        b = -cosine * tangent / stretch - turn.then("sin")
        d = -sine * tangent / stretch + turn.then("cos")
    else:
        b, d = -(a * tangent + turn.then("sin")), turn.then("cos") - c * tangent
    matrix: list[Number] = []
    for p, q, middle in (d / scale, -b / scale, x), (-c / scale, a / scale, y):
        across, down = p * (x + shift[0]), q * (y + shift[1])
        offset = middle - (across + down) if program.package == "v1" else middle - across - down
        matrix += p, q, offset
    affine(program, matrix, it.interpolation, _fill(it))


def _random_rotation(program: Translator, it: Any) -> None:
    angle = uniform_single(program, *it.degrees)
    rotate(program, angle, it.interpolation, _fill(it), it.expand, it.center)


def _random_affine(program: Translator, it: Any) -> None:
    angle = uniform_single(program, *it.degrees)
    shift: Any = 0, 0
    if it.translate is not None:
        bounds = it.translate[0] * program.width, it.translate[1] * program.height
        shift = [round(uniform_single(program, -bound, bound)) for bound in bounds]
    scale = 1 if it.scale is None else uniform_single(program, *it.scale)
    ranges = it.shear or ()
    shear: Any = [uniform_single(program, *ranges[at : at + 2]) for at in range(0, len(ranges), 2)]
    shear += [0] * (2 - len(shear))
    _warp(program, it, shear=shear, shift=shift, angle=angle, scale=scale, center=it.center)


def _random_erasing(program: Translator, it: Any) -> None:
    noise = "pixel" if it.value is None or isinstance(it.value, str) else None
    draw_shape = _shape_drawer(program, it)

    def draw_area() -> tuple[Value, Value]:
        share, aspect = draw_shape()
        return program.width * program.height * share, aspect

    with program.when(program.draw() < it.p):
        erase_somewhere(program, draw_area, it.value, noise)


# ---- Colours ----


def _color_jitter(program: Translator, it: Any) -> None:
    kinds = steps.Brightness, steps.Contrast, steps.Saturation, steps.Hue
    ranges = it.brightness, it.contrast, it.saturation, it.hue
    order = distinct(program, [1] * 4, 4)
    amounts = [each and uniform_single(program, *each) for each in ranges]
    for index in order:
        for kind, amount in program.cases(index, list(zip(kinds, amounts, strict=True))):
            if amount is not None:
                program.add_like_pillow(kind, amount)


def _sometimes(kind: type[steps.Step], settings: list[str], program: Translator, it: Any) -> None:
    with program.when(program.draw() < it.p):
        program.add_like_pillow(kind, *(getattr(it, name) for name in settings))


def _random_solarize(program: Translator, it: Any) -> None:
    with program.when(program.draw() < it.p):
        program.add_like_pillow(steps.Solarize, min(max(it.threshold, 0), 256))


def _grayscale(program: Translator, it: Any) -> None:
    if it.num_output_channels != 3:
        raise ValueError("a batch has three channels; give num_output_channels=3")
    program.add_like_pillow(steps.Gray)


# ---- Policies ----

_PLAIN = {"AutoContrast": steps.AutoContrast, "Equalize": steps.Equalize, "Invert": steps.Invert}
_BLENDS = {
    "Brightness": steps.Brightness,
    "Color": steps.Saturation,
    "Contrast": steps.Contrast,
    "Sharpness": steps.Sharpness,
}
_SHIFT_SHARE = 150 / 331  # Of a side, at the greatest magnitude of AutoAugment and RandAugment.


def _space(program: Translator, it: Any, bins: int, *size: Any) -> dict[str, Any]:
    """Return each operation's magnitudes, or None, and whether they take a random sign."""
    if program.package == "v1":
        space = it._augmentation_space(bins, *size)
    else:
        space = {
            name: (make(bins, 1, 1), signed)
            for name, (make, signed) in it._AUGMENTATION_SPACE.items()
        }
    return {
        name: (each.tolist() if each is not None and each.ndim else None, signed)
        for name, (each, signed) in space.items()
    }


def _magnitude(program: Translator, name: str, magnitudes: Any, at: int) -> Number:
    """A shift follows the image's size, as torch.linspace() computes it in float32."""
    if not name.startswith("Translate"):
        return float(magnitudes[at]) if magnitudes else 0
    last, at = len(magnitudes) - 1, range(len(magnitudes))[at]
    end = (_SHIFT_SHARE * (program.width if name[-1] == "X" else program.height)).then("single")
    step = (end / last).then("single")
    return (step * at if at < (last + 1) // 2 else end - step * (last - at)).then("single")


def _with_sign(program: Translator, magnitude: Number) -> Value:
    is_negative = program.draw_below(2) if program.package == "v1" else program.draw() < 0.5
    return negated_if(is_negative, magnitude)


def _operate(program: Translator, it: Any, name: str, amount: Number) -> None:
    magnitude = program.value(amount)

    def along_axis(value: Value) -> Pair:
        return (value, 0) if name[-1] == "X" else (0, value)

    if name in ("ShearX", "ShearY"):
        _warp(program, it, shear=along_axis(magnitude.then("atan") * DEGREES), center=(0, 0))
    elif name in ("TranslateX", "TranslateY"):
        _warp(program, it, shift=along_axis(magnitude.then("trunc")))
    elif name == "Rotate":
        rotate(program, magnitude, it.interpolation, _fill(it))
    elif name == "Posterize":
        program.add_like_pillow(steps.Posterize, magnitude)
    elif name == "Solarize":
        program.add_like_pillow(steps.Solarize, magnitude * (255 if program.package == "v2" else 1))
    elif name in _BLENDS:
        program.add_like_pillow(_BLENDS[name], 1 + magnitude)
    elif name in _PLAIN:
        program.add_like_pillow(_PLAIN[name])
    elif name != "Identity":
        raise ValueError(f"its operation {name} is unknown")


def _auto_augment(program: Translator, it: Any) -> None:
    space, is_v1 = _space(program, it, 10, (1, 1)), program.package == "v1"
    for policy in one_of(program, it.policies if is_v1 else it._policies):
        # Version 1 draws all at once, and version 2 only what it needs.
        chances = [program.draw() for _ in policy if is_v1]
        signs = [program.draw_below(2) for _ in policy if is_v1]
        for number, (name, probability, at) in enumerate(policy):
            with program.when((chances[number] if is_v1 else program.draw()) < probability):
                magnitudes, signed = space[name]
                magnitude = _magnitude(program, name, magnitudes, at)
                if signed and is_v1:
                    magnitude = negated_if(1 - signs[number], magnitude)
                elif signed:
                    magnitude = _with_sign(program, magnitude)
                _operate(program, it, name, magnitude)


def _rand_augment(program: Translator, it: Any) -> None:
    space = list(_space(program, it, it.num_magnitude_bins, (1, 1)).items())
    if not -it.num_magnitude_bins <= it.magnitude < it.num_magnitude_bins:
        raise ValueError("its magnitude must be less than num_magnitude_bins")
    for _ in range(it.num_ops):
        for name, (magnitudes, signed) in one_of(program, space):
            magnitude = _magnitude(program, name, magnitudes, it.magnitude)
            _operate(program, it, name, _with_sign(program, magnitude) if signed else magnitude)


def _trivial_augment(program: Translator, it: Any) -> None:
    space = list(_space(program, it, it.num_magnitude_bins).items())
    for name, (magnitudes, signed) in one_of(program, space):
        table = magnitudes or [0]
        magnitude = program.entry(table, program.draw_below(len(table)))
        _operate(program, it, name, _with_sign(program, magnitude) if signed else magnitude)


_BOTH: dict[str, Callable[[Translator, Any], None]] = {
    "AutoAugment": _auto_augment,
    "CenterCrop": _center_crop,
    "ColorJitter": _color_jitter,
    "Grayscale": _grayscale,
    "Pad": _pad,
    "RandAugment": _rand_augment,
    "RandomAdjustSharpness": partial(_sometimes, steps.Sharpness, ["sharpness_factor"]),
    "RandomAffine": _random_affine,
    "RandomApply": _random_apply,
    "RandomAutocontrast": partial(_sometimes, steps.AutoContrast, []),
    "RandomChoice": _random_choice,
    "RandomCrop": _random_crop,
    "RandomEqualize": partial(_sometimes, steps.Equalize, []),
    "RandomErasing": _random_erasing,
    "RandomGrayscale": partial(_sometimes, steps.Gray, []),
    "RandomHorizontalFlip": partial(_flip, steps.MIRROR),
    "RandomInvert": partial(_sometimes, steps.Invert, []),
    "RandomOrder": _random_order,
    "RandomPosterize": partial(_sometimes, steps.Posterize, ["bits"]),
    "RandomResizedCrop": _random_resized_crop,
    "RandomRotation": _random_rotation,
    "RandomSolarize": _random_solarize,
    "RandomVerticalFlip": partial(_flip, steps.BOTTOM_UP),
    "Resize": _resize,
    "TrivialAugmentWide": _trivial_augment,
}
RULES = {f"{version}.{name}": rule for version in ("v1", "v2") for name, rule in _BOTH.items()}
RULES |= dict.fromkeys(("v2.Identity", "v2.RGB", "nn.Identity"), lambda program, it: None)
