"""Checks of arguments, whose errors name the argument and what it allows."""

import functools
import importlib.metadata
import operator
import re


def choose(option: str, value: str, allowed: tuple[str, ...]) -> int:
    """Return the position of `value` among the allowed ones."""
    try:
        return allowed.index(value)
    except ValueError:
        raise ValueError(f"{option} is {value!r}; allowed are {', '.join(allowed)}") from None


def check_count(option: str, value: int, least: int, bits: int = 32) -> int:
    """Return `value` as a plain int, if it is a whole number that the library can take."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{option} is {value!r}; expected an integer") from None
    if not least <= number < 1 << bits:
        raise ValueError(f"{option} is {number}; allowed are {least} to {(1 << bits) - 1}")
    return number


@functools.cache
def pillow_code(release: str | None) -> int:
    """Return the library's number for a release of Pillow, by default the installed one."""
    try:
        release = importlib.metadata.version("pillow") if release is None else release
    except importlib.metadata.PackageNotFoundError:
        return 0  # The library takes that for the newest that it knows.
    match = re.fullmatch(r"([1-9][0-9]?)\.([0-9]{1,2})(\..*)?", str(release))
    if not match:
        raise ValueError(f"pillow is {release!r}; expected a release such as '12.1'")
    return int(match[1]) * 100 + int(match[2])
