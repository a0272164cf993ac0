"""Where the options put an image, as lib/plan/geometry.c decides it."""

from __future__ import annotations

import math
from typing import NamedTuple

from ._options import Options

FIRST_SIDEWAYS = 5  # EXIF orientations from this one on swap the width and the height.


class Geometry(NamedTuple):
    crop: tuple[int, int, int, int]
    resized: tuple[int, int]
    window: tuple[int, int, int, int]
    flip: bool


def _by_shorter(width: int, height: int, side: int, bound: int | None) -> tuple[int, int]:
    short, long = sorted((width, height))
    sides = side, side * long // short
    if bound and long / short * side > bound:
        exact = bound * short / long
        is_kept = round(exact) == short
        sides = max(round(exact), 1), long if is_kept else max(int(exact * long / short), 1)
    return sides if width <= height else (sides[1], sides[0])


def _resized(options: Options, width: int, height: int) -> tuple[int, int]:
    if options.get("thumbnail") or options.get("thumbnail_cover"):
        raise ValueError("details, PadBatch and fallback take no thumbnail or thumbnail_cover")
    if size := options.get("resize"):
        return size
    if side := options.get("shorter_side"):
        return _by_shorter(width, height, side, options.get("longer_side"))
    box = options.get("fit")
    if not box or (width <= box[0] and height <= box[1]):
        return width, height
    if width / height > box[0] / box[1]:
        return box[0], max(round(height / width * box[0]), 1)
    return max(round(width / height * box[1]), 1), box[1]


def exact_scale(options: Options) -> float:
    """The decoder scales by eighths."""
    return math.ceil(options.get("scale", 1) * 8) / 8


def geometry_of(options: Options, width: int, height: int) -> Geometry:
    """The size is that of the upright image at full scale."""
    if options.get("steps"):
        raise ValueError("details, PadBatch and fallback take no steps")
    scale = exact_scale(options)
    crop = options.get("crop") or (0, 0, math.ceil(width * scale), math.ceil(height * scale))
    resized = _resized(options, *crop[2:])
    window = options.get("window") or (0, 0, *resized)
    if center := options.get("center"):
        floors = options.get("center_like") == "transformers"
        halves = [(have - want) / 2 for have, want in zip(resized, center, strict=True)]
        x, y = (math.floor(h) if floors else math.ceil(h) if h < 0 else round(h) for h in halves)
        window = (x, y, *center)
    return Geometry(crop, resized, window, bool(options.get("mirror")))
