"""Which epoch a loader's next pass is, and how far the last one came."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

from ._errors import warn
from ._ranks import group_size


class Position(NamedTuple):
    epoch: int
    batches: int  # Those of the epoch that have been yielded or dropped.


@dataclass(eq=False)
class Pass:
    """One iteration over a loader."""

    epoch: int
    start: int  # The batches that it leaves out, because it resumes.
    length: int | None  # The batches of the whole epoch, if that is known.
    is_taken_ahead: bool  # The caller takes each batch before it has used the one before.
    yielded: int = 0
    is_exhausted: bool = False

    def is_whole(self) -> bool:
        """A caller who counts the batches stops at the last. One batch alone may be a peek."""
        return self.is_exhausted or (self.yielded > 1 and self.start + self.yielded == self.length)


class Epochs:
    """Counts the epochs, together with a sampler or a stream that has a set_epoch() of its own.

    Each pass is the next epoch. But where ranks share out an epoch's samples, they must agree on
    its number without talking, so there only a whole pass counts.
    """

    def __init__(self, sampler: Any, stream: Any) -> None:
        self._sampler, self._stream = sampler, stream
        self._epoch = 0
        self._running: Pass | None = None
        self._resumed: Position | None = None
        self._stream_epoch = 0  # What the stream was last told.
        self._attempts = 0  # The passes that have begun since the epoch changed.
        self._attempted = 0  # Their epoch.
        self._is_taken_ahead = False  # As in Pass, for those to come.
        self.reached: Position | None = None  # The loader sets it just before it yields a batch.

    def choose(self, epoch: int) -> None:
        """Make this the epoch of the next pass."""
        self._epoch, self._running, self.reached = epoch, None, None
        self._stream_epoch = self._epoch_of_stream()
        if hasattr(self._sampler, "set_epoch"):
            self._sampler.set_epoch(epoch)

    def announce(self, epoch: int) -> None:
        """Take the epoch from Lightning, and learn whether it stays a batch ahead of its steps.

        It does for a loader without a length, and then has the first batch before it calls this.
        """
        if self._running and self._running.yielded == 1:
            self._running.is_taken_ahead = self._is_taken_ahead = True
        self.choose(epoch)

    def resume(self, position: Position) -> None:
        """Make the next pass start here, unless another epoch is chosen first."""
        self.choose(position.epoch)
        self._resumed, self._attempts, self._is_taken_ahead = position, 0, False

    def position(self) -> Position:
        """Return the place after the last batch, or between passes where the next will start."""
        return self.reached or self._next_start()

    def begin(self, length: int | None) -> Pass:
        """Start a pass. One that has not ended no longer counts after this."""
        # A caller who sets a sampler's epoch may have chosen the same one again.
        if self._running and not _keeps_epoch(self._sampler):
            self.end(self._running)
        self.reached = start = self._next_start()
        if start != self._resumed:
            self._resumed = None
        self._attempts = self._attempts + 1 if start.epoch == self._attempted else 1
        self._epoch = self._attempted = start.epoch
        if self._attempts == 3 and self._is_shared():
            warn(
                f"epoch {start.epoch} starts for the third time, since a pass that is left early "
                "does not move a distributed loader on; call set_epoch() before each epoch",
                RuntimeWarning,
            )
        if hasattr(self._stream, "set_epoch"):
            self._stream.set_epoch(start.epoch)
        self._stream_epoch = self._epoch_of_stream()
        self._running = Pass(start.epoch, start.batches, length, self._is_taken_ahead)
        return self._running

    def end(self, ended: Pass) -> None:
        """Only now does a sampler move on, since it may read its epoch at any time."""
        if ended.is_exhausted:
            self.reached = self._resumed = None
        # Lightning's first pass counts, although its epoch was chosen after it had begun.
        if ended is not self._running and not (ended.is_taken_ahead and ended.is_exhausted):
            return
        self._running = None
        if self._counts(ended):
            reached, chosen = self.reached, self._next_start().epoch
            self.choose(chosen + (chosen == ended.epoch))
            self.reached, self._resumed, self._attempts = reached, None, 0

    def _counts(self, ended: Pass) -> bool:
        if ended.is_whole():
            return True
        # One peek at a resumed loader must not cost the rest of its epoch.
        is_first_peek = ended.start > 0 and ended.yielded <= 1 and self._attempts == 1
        return not (self._is_shared() or is_first_peek)

    def _is_shared(self) -> bool:
        if hasattr(self._sampler, "set_epoch"):
            return True
        return hasattr(self._stream, "set_epoch") and group_size() > 1

    def _epoch_of_stream(self) -> int:
        return int(self._stream.epoch) if _keeps_epoch(self._stream) else 0

    def _next_start(self) -> Position:
        epoch = self._epoch
        if _keeps_epoch(self._sampler):
            epoch = int(self._sampler.epoch)
        elif self._epoch_of_stream() != self._stream_epoch:
            epoch = self._epoch_of_stream()
        if self._resumed and self._resumed.epoch == epoch:
            return self._resumed
        return Position(epoch, 0)


def _keeps_epoch(holder: object) -> bool:
    """Scripts set the epoch on DistributedSampler, and on Hugging Face's streams."""
    return hasattr(holder, "set_epoch") and getattr(holder, "epoch", None) is not None
