"""The types of samples, and the tables in which the library looks each one up."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

NUMPY_TYPES: dict[str, np.dtype[Any]] = {
    "uint8": np.dtype("u1"),
    "uint16": np.dtype("u2"),
    "float32": np.dtype("f4"),
    "float16": np.dtype("f2"),
    # NumPy has no such type, so its arrays hold the bits, with a note that they are no integers.
    "bfloat16": np.dtype("u2", metadata={"bfloat16": True}),
}
DTYPES = tuple(NUMPY_TYPES)  # Those of pixels.
NUMPY_TYPES["int16"] = np.dtype("i2")
ORDERS = ("timm", "torchvision-v2", "transformers-torchvision")


def item_size(dtype: str) -> int:
    return NUMPY_TYPES[dtype].itemsize


def holds_bfloat16(array: NDArray[Any]) -> bool:
    return "bfloat16" in (array.dtype.metadata or ())


@functools.cache
def identity_table(bits: int) -> NDArray[Any]:
    """Return the table that gives every sample as it is, in 8 or 16 bits."""
    return np.tile(np.arange(1 << bits, dtype=f"u{bits // 8}"), (4, 1))


def invert_table(table: NDArray[Any]) -> NDArray[Any]:
    """Return a table that gives each sample what `table` gives the highest level minus it.

    A spare row follows, since for a file of fewer bits the extension starts further in.
    """
    return _inverted(table.tobytes(), table.dtype.str)


@functools.lru_cache(8)
def _inverted(contents: bytes, dtype: str) -> NDArray[Any]:
    """The images of a batch get one table, which the library then uploads once."""
    return np.pad(np.frombuffer(contents, dtype).reshape(4, -1)[:, ::-1], ((0, 1), (0, 0)))


def make_table(
    normalize: Any, order: str, dtype: str, channels: int, bits: int, max_level: int
) -> NDArray[Any]:
    """Return the bits of each channel's values for samples of `bits`, as unsigned integers."""
    try:
        mean, std = (np.broadcast_to(np.asarray(each, "f4"), channels) for each in normalize)
    except (TypeError, ValueError):
        raise ValueError(
            f"normalize is {normalize!r}; expected (mean, std), each one number or {channels}"
        ) from None
    return _table(mean.tobytes(), std.tobytes(), order, dtype, 1 << bits, max_level)


@functools.lru_cache(64)
def _table(
    means: bytes, deviations: bytes, order: str, dtype: str, length: int, max_level: int
) -> NDArray[Any]:
    mean, std = (np.frombuffer(each, "f4")[:, None] for each in (means, deviations))
    if not (np.isfinite([mean, std]).all() and std.all()):
        raise ValueError("normalize needs finite numbers, and a std that is not 0")
    levels, most = np.arange(length, dtype="f4"), np.float32(max_level)
    if order == "timm":
        values = (levels / most - mean) / std
    elif order == "torchvision-v2":
        values = (levels * np.float32(1 / max_level) - mean) / std
    else:
        values = (levels - mean * most) / (std * most)
    return _rounded(values, dtype)


def sample_bits(values: list[Any], dtype: str) -> list[Any]:
    """Return the bits of these values as samples. Integers are their own."""
    return values if "int" in dtype else list(_rounded(np.array(values, "f4"), dtype).tolist())


def _rounded(values: NDArray[Any], dtype: str) -> NDArray[Any]:
    """Return the bits of float32 values in a floating-point type."""
    bits: NDArray[Any] = values.view("u4")
    if dtype == "float16":
        with np.errstate(over="ignore"):  # Far above max_level, where no sample may ever be.
            return np.asarray(values.astype("f2").view("u2"))
    if dtype == "bfloat16":  # To the nearest, and halves to even.
        return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, "u2")
    return bits
