"""What a loader does about bad samples: it raises, skips or replaces them."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ._details import Decoded
from ._errors import DecodeError, DecodeWarning, label, warn


@dataclass(frozen=True, kw_only=True)
class Mender:
    errors: str  # As the loader's argument.
    skipped: dict[int, DecodeError | OSError]
    keeps_every_batch: bool  # Other ranks would wait for one that was dropped.

    def mend_each(self, batches: Iterable[Decoded], start: int) -> Iterator[tuple[int, Decoded]]:
        """Yield batches of good samples, numbered from `start`.

        A batch that has none is dropped, or else made of the nearest good sample.
        """
        replaces = self.errors == "replace"
        waiting: list[tuple[int, int]] = []  # The numbers and lengths of batches that need a spare.
        spare = None
        first_error, has_good = None, False
        for number, batch in enumerate(batches, start):
            self._report(batch)
            first_error = first_error or next(iter(batch.errors.values()), None)
            length = len(batch.indices)
            good = [at for at in range(length) if at not in batch.errors] if batch.errors else None
            has_good |= good != []
            if replaces or self.keeps_every_batch:
                if good == []:
                    waiting.append((number, length if replaces else 1))
                else:
                    spare = batch.pick([good[0] if good else 0])
                while spare and waiting:
                    late, size = waiting.pop(0)
                    yield late, spare.pick([0] * size)
            if good and replaces:
                donors = iter(good * length)
                good = [next(donors) if at in batch.errors else at for at in range(length)]
            if good != []:
                yield number, batch.pick(good) if good else batch
        if first_error and not has_good and (start == 0 or waiting):
            raise _nothing_decodes(first_error)

    def _report(self, batch: Decoded) -> None:
        for at, error in batch.errors.items():
            if self.errors == "raise":
                raise copy.copy(error)
            # A shuffled stream has another sample at this index in each epoch.
            if str(self.skipped.get(batch.indices[at])) != str(error):
                self.skipped[batch.indices[at]] = error
                warn(f"skipped {error}", DecodeWarning)
        for at, message in batch.warnings.items():
            warn(f"{label(batch.indices[at], batch.paths[at])}: {message}", DecodeWarning)


def _nothing_decodes(first: DecodeError | OSError) -> DecodeError | OSError:
    preamble = "no image of the epoch decodes, and this was the first"
    if isinstance(first, DecodeError):
        return DecodeError(first.status, f"{preamble}: {first.message}", first.index, first.path)
    return OSError(first.errno, f"{preamble}: {first.strerror}", first.filename)
