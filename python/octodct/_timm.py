"""What each of timm's transforms does and draws, in its own order."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

from . import steps
from ._choices import distinct, log_uniform, negated_if, normal, one_of, uniform
from ._crops import center_crop, crop, pad, random_crop_of_area
from ._operations import affine, erase_somewhere, rotate
from ._program import Number, Value
from ._translator import Translator, name_of

_FULL_LEVEL = 10

# ---- Sizes and places ----


def _filters(program: Translator, interpolation: Any) -> Iterator[Any]:
    """Yield each case of "random" interpolation, or else the one that there is."""
    is_random = isinstance(interpolation, list | tuple)
    return one_of(program, interpolation) if is_random else iter([interpolation])


def _random_resized_crop(program: Translator, it: Any) -> None:
    def draw_shape() -> tuple[Value, Value]:
        return uniform(program, *it.scale), log_uniform(program, it.ratio)

    random_crop_of_area(program, draw_shape, it.ratio)
    for filter in _filters(program, it.interpolation):
        program.resize(it.size[1], it.size[0], filter, True)


def _resize_keep_ratio(program: Translator, it: Any) -> None:
    down, across = program.height / it.size[0], program.width / it.size[1]
    ratio = down.most(across) * it.longest + down.least(across) * (1 - it.longest)
    scale, aspect = program.variable(1), program.variable(1)
    if it.random_scale_prob > 0:
        with program.when(program.draw() < it.random_scale_prob):
            factor = uniform(program, *it.random_scale_range)
            program.assign(scale, 1 / factor.then("sqrt") if it.random_scale_area else factor)
    if it.random_aspect_prob > 0:
        with program.when(program.draw() < it.random_aspect_prob):
            program.assign(aspect, log_uniform(program, it.random_aspect_range).then("sqrt"))
    width = round(program.width * (scale * aspect) / ratio)
    height = round(program.height * (scale / aspect) / ratio)
    for filter in _filters(program, it.interpolation):
        program.resize(width, height, filter, True)


def _center_crop_or_pad(program: Translator, it: Any) -> None:
    center_crop(program, it.size, **program.padding(it.fill, it.padding_mode))


def _random_crop_or_pad(program: Translator, it: Any) -> None:
    y, x = (
        negated_if(slack < 0, program.draw_below(slack.most(-slack) + 1))
        for slack in (program.height - it.size[0], program.width - it.size[1])
    )
    crop(program, (x, y, it.size[1], it.size[0]), **program.padding(it.fill, it.padding_mode))


def _trim_border(program: Translator, it: Any) -> None:
    pad(program, [-it.border_size] * 4, **program.padding(0))


def _random_erasing(program: Translator, it: Any) -> None:
    noise = "pixel" if it.per_pixel else "channel" if it.rand_color else None
    with program.when(program.draw() < it.probability):
        count = it.min_count + program.draw_below(it.max_count - it.min_count + 1)

        def draw_area() -> tuple[Value, Value]:
            share = uniform(program, it.min_area, it.max_area)
            area = share * (program.width * program.height) / count
            return area, uniform(program, *it.log_aspect_ratio).then("exp")

        for number in range(it.max_count):
            with program.when(count > number):
                erase_somewhere(program, draw_area, 0, noise)


# ---- Policies ----


def _amount(program: Translator, it: Any, level: Value) -> Value:
    """Return what an operation makes of a level, which is 1 at the full magnitude."""

    def signed(most: float) -> Value:
        return negated_if(program.draw() > 0.5, level * most)

    def whole(most: int) -> Value:
        return (level * most).then("trunc")

    def between(min_val: float = 0, max_val: float = 1) -> Value:
        return (min_val + (max_val - min_val) * level).least(max_val).most(min_val)

    amounts: dict[str, Callable[..., Value]] = {
        "rotate": lambda: signed(30),
        "shear": lambda: signed(0.3),
        "translate_abs": lambda: signed(it.hparams["translate_const"]),
        "translate_rel": lambda: signed(it.hparams.get("translate_pct", 0.45)),
        "enhance": lambda: level * 1.8 + 0.1,
        "enhance_increasing": lambda: (1 + signed(0.9)).most(0.1),
        "posterize": lambda: whole(4),
        "posterize_increasing": lambda: 4 - whole(4),
        "posterize_original": lambda: whole(4) + 4,
        "solarize": lambda: whole(256).least(256),
        "solarize_increasing": lambda: 256 - whole(256).least(256),
        "solarize_add": lambda: whole(110).least(128),
        "minmax": between,
    }
    function = getattr(it.level_fn, "func", it.level_fn)
    name = name_of(function).removeprefix("timm._").removesuffix("_level_to_arg")
    if name not in amounts:
        raise ValueError(f"the magnitudes of its operation {it.name} are unknown")
    return amounts[name](**getattr(it.level_fn, "keywords", {}))


_PLAIN = {"auto_contrast": steps.AutoContrast, "equalize": steps.Equalize, "invert": steps.Invert}
_WITH_AMOUNT = {
    "brightness": steps.Brightness,
    "color": steps.Saturation,
    "contrast": steps.Contrast,
    "gaussian_blur": steps.Blur,
    "sharpness": steps.Sharpness,
    "solarize": steps.Solarize,
    "solarize_add": steps.SolarizeAdd,
}
# The entry of the identity matrix that each changes.
_MATRIX_ENTRIES = {
    "shear_x": 1,
    "translate_x_abs": 2,
    "translate_x_rel": 2,
    "shear_y": 3,
    "translate_y_abs": 5,
    "translate_y_rel": 5,
}


def _operate(program: Translator, it: Any, name: str, amount: Value) -> None:
    if name in _WITH_AMOUNT:
        program.add_like_pillow(_WITH_AMOUNT[name], amount)
    elif name == "posterize":
        program.add_like_pillow(steps.Posterize, amount.most(0).least(8))
    elif name == "desaturate":
        program.add_like_pillow(steps.Saturation, (1 - amount).most(0).least(1))
    elif name == "gaussian_blur_rand":
        program.add_like_pillow(steps.Blur, uniform(program, 0.1, 2 * amount))
    elif name == "rotate":
        for filter in _filters(program, it.kwargs["resample"]):
            rotate(program, amount, filter, it.kwargs["fillcolor"])
    elif name in _MATRIX_ENTRIES:
        sides = {"translate_x_rel": program.width, "translate_y_rel": program.height}
        matrix: list[Number] = [1, 0, 0, 0, 1, 0]
        matrix[_MATRIX_ENTRIES[name]] = amount * sides.get(name, 1)
        for filter in _filters(program, it.kwargs["resample"]):
            affine(program, matrix, filter, it.kwargs["fillcolor"])
    else:
        raise ValueError(f"its operation {it.name} is unknown")


def _augment_op(program: Translator, it: Any) -> None:
    with program.when(program.draw() < it.prob if it.prob < 1 else program.value(1)):
        magnitude = program.value(it.magnitude)
        if it.magnitude_std == math.inf:
            magnitude = uniform(program, 0, magnitude)
        elif it.magnitude_std > 0:
            magnitude += normal(program) * it.magnitude_std
        level = magnitude.least(it.magnitude_max or _FULL_LEVEL).most(0) / _FULL_LEVEL
        name = name_of(it.aug_fn).removeprefix("timm.")
        if name in _PLAIN:
            program.add_like_pillow(_PLAIN[name])
        else:
            _operate(program, it, name, _amount(program, it, level))


def _auto_augment(program: Translator, it: Any) -> None:
    for operations in one_of(program, it.policy):
        program.apply(*operations)


def _rand_augment(program: Translator, it: Any) -> None:
    if it.choice_weights is None:
        indices = [program.draw_below(len(it.ops)) for _ in range(it.num_layers)]
    elif sum(weight > 0 for weight in it.choice_weights) < it.num_layers:
        raise ValueError("it has more layers than operations to choose from")
    else:
        indices = distinct(program, list(map(float, it.choice_weights)), it.num_layers)
    for index in indices:
        for operation in program.cases(index, it.ops):
            program.apply(operation)


RULES: dict[str, Callable[[Translator, Any], None]] = {
    "timm.AugmentOp": _augment_op,
    "timm.AutoAugment": _auto_augment,
    "timm.CenterCropOrPad": _center_crop_or_pad,
    "timm.RandAugment": _rand_augment,
    "timm.RandomCropOrPad": _random_crop_or_pad,
    "timm.RandomErasing": _random_erasing,
    "timm.RandomResizedCropAndInterpolation": _random_resized_crop,
    "timm.ResizeKeepRatio": _resize_keep_ratio,
    "timm.TrimBorder": _trim_border,
}
