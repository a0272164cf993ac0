"""The tables of 256 values a channel through which the library normalises."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

# NumPy has no bfloat16, so its arrays hold the bits.
NUMPY_TYPES = {"uint8": "u1", "float32": "f4", "float16": "f2", "bfloat16": "u2"}
DTYPES = tuple(NUMPY_TYPES)
ORDERS = ("timm", "torchvision-v2", "transformers")


def item_size(dtype: str) -> int:
    return np.dtype(NUMPY_TYPES[dtype]).itemsize


def make_table(normalize: Any, order: str, dtype: str, channels: int) -> NDArray[Any]:
    """Return the bits of each channel's values, as unsigned integers."""
    try:
        mean, std = (np.broadcast_to(np.asarray(each, "f4"), channels) for each in normalize)
    except (TypeError, ValueError):
        raise ValueError(
            f"normalize is {normalize!r}; expected (mean, std), each one number or {channels}"
        ) from None
    return _table(mean.tobytes(), std.tobytes(), order, dtype)


@functools.lru_cache(64)
def _table(means: bytes, deviations: bytes, order: str, dtype: str) -> NDArray[Any]:
    mean, std = (np.frombuffer(each, "f4")[:, None] for each in (means, deviations))
    if not (np.isfinite([mean, std]).all() and std.all()):
        raise ValueError("normalize needs finite numbers, and a std that is not 0")
    levels, most = np.arange(256, dtype="f4"), np.float32(255)
    if order == "timm":
        values = (levels / most - mean) / std
    elif order == "torchvision-v2":
        values = (levels * np.float32(1 / 255) - mean) / std
    else:
        values = (levels - mean * most) / (std * most)
    bits: NDArray[Any] = values.view("u4")
    if dtype == "float16":
        return np.asarray(values.astype("f2").view("u2"))
    if dtype == "bfloat16":  # To the nearest, and halves to even.
        return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, "u2")
    return bits
