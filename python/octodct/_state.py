"""The dictionary in which a loader's position is stored. docs/formats.md lists its fields."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

from ._checks import check_count
from ._epochs import Position

_VERSION = 2
_REQUIRED = ("seed", "batch_size", "epoch", "batches")
_COUNTS = (*_REQUIRED, "dataset_length", "sampler_length", "workers")
_HEX = re.compile("(?:[0-9a-f]{2})+")


@dataclass(frozen=True, kw_only=True)
class State:
    """A field is None if it does not apply, or if a state of version 1 did not record it."""

    seed: int
    batch_size: int
    epoch: int
    batches: int
    dataset_length: int | None = None
    sampler_length: int | None = None
    shuffle: bool | None = None
    workers: int | None = None  # Those of a stream, whose order depends on their number.
    rank: int | None = None
    generator: str | None = None  # In hex, that of a random sampler when the epoch began.

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> State:
        """Take a dictionary of any version."""
        if stored.get("version") not in (1, _VERSION):
            raise ValueError(
                f"the state's version is {stored.get('version')}, and the loader's {_VERSION}"
            )
        values: dict[str, Any] = {field.name: stored.get(field.name) for field in fields(cls)}
        for name in _COUNTS:
            if values[name] is not None or name in _REQUIRED:
                values[name] = check_count(f"the state's {name}", values[name], 0, 64)
        generator = values["generator"]
        if generator is not None and not (isinstance(generator, str) and _HEX.fullmatch(generator)):
            raise ValueError("the state's generator is not in hexadecimal")
        return cls(**values)

    def write(self) -> dict[str, Any]:
        """Return a dictionary of plain values, which JSON and torch.save() both take."""
        known = {name: value for name, value in asdict(self).items() if value is not None}
        return {"version": _VERSION} | known

    def position(self) -> Position:
        return Position(self.epoch, self.batches)

    def check_fits(self, loader: State, length: int | None) -> None:
        """Refuse a loader, of `length` batches, that would lose or repeat samples from here on."""
        names = ["batch_size", "dataset_length"]
        if self.batches:  # Between epochs, a job may change its order and its number of ranks.
            names += ["sampler_length", "shuffle", "workers"]
        for name in names:
            theirs, ours = getattr(self, name), getattr(loader, name)
            if None not in (theirs, ours) and theirs != ours:
                raise ValueError(f"the state's {name} is {theirs}, and the loader's {ours}")
        if length is not None and self.batches > length:
            raise ValueError(f"the state is after batch {self.batches}, and the epoch has {length}")
