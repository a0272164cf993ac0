"""A pool of CUDA memory, a block for each batch.

When a consumer drops its last tensor, kernels that read it may still be queued on any stream. So a
block that comes back is marked with an event behind all the work of the CUDA context, and is
neither reused nor freed before that event has been reached.
"""

from __future__ import annotations

import os
import sys
import threading
import weakref
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import c_void_p
from dataclasses import dataclass
from typing import Any

from . import _core
from ._core import DeviceError
from ._cuda import Context, uuid_of
from ._errors import warn
from ._info import survey
from ._sharing import Sharing

_SMALLEST_BLOCK = 2 << 20
_MOST_BUSY_BLOCKS = 2  # With this many waiting for the consumer, wait too instead of growing.
_MOST_IDLE_TURNS = 32  # A block that has been passed over this often is freed.


def opencl_index(ordinal: int) -> int | None:
    """Return the index of the OpenCL device that is this CUDA device, if there is one."""
    uuid = uuid_of(ordinal)
    found, reasons = survey()
    index = next((device.index for device in found if device.uuid == uuid), None)
    for reason in reasons if index is None else ():
        warn(reason, RuntimeWarning)
    return index


@dataclass(eq=False)
class Block:
    address: int
    size: int
    buffer: int  # The same memory as a cl_mem, or 0 if it could not be shared.
    event: c_void_p
    cleanup: ExitStack
    acquired_by: Sharing | None = None  # Set while OpenCL has it.
    idle_since: int = 0

    def hand_over(self) -> None:
        """Make what OpenCL wrote visible to CUDA."""
        sharing, self.acquired_by = self.acquired_by, None
        if sharing:
            sharing.release(self.buffer)

    def free(self) -> None:
        # NVIDIA's driver hangs at the end of a context whose buffer was freed while acquired.
        self.hand_over()
        self.cleanup.close()


class Lease:
    """The use of a block, for as long as this object is referenced."""

    def __init__(self, pool: Pool, block: Block) -> None:
        self.pool = pool
        self.block = block

    def __del__(self) -> None:
        # This runs in any thread, perhaps inside take(), so it neither locks nor calls CUDA.
        self.pool.returned.append(self.block)


def _destroy(context: Context, blocks: set[Block], cleanup: ExitStack, process: int) -> None:
    if process == os.getpid():  # Neither driver survives fork().
        with context.current(), cleanup:
            context.synchronize()
            for block in blocks:
                block.free()


class Pool:
    """The memory of one decoder on one CUDA device. It lives until the last lease has ended.

    `decoder` is the extension's handle, or None if the decoder does not run on this device.
    """

    def __init__(self, ordinal: int, decoder: object | None) -> None:
        self.context = Context(ordinal)
        self.returned: deque[Block] = deque()
        self._blocks: set[Block] = set()
        self._idle: list[Block] = []  # The longest idle first.
        self._turn = 0
        self._lock = threading.Lock()
        self._process = os.getpid()
        self._warned = False
        self._sharing: Sharing | None = None

        cleanup = ExitStack()
        finalizer = weakref.finalize(
            self, _destroy, self.context, self._blocks, cleanup, self._process
        )
        finalizer.atexit = False
        if decoder is None:
            self._warn_of_copying("no OpenCL device has its UUID")
            return
        queue = _core.queue(decoder)
        try:
            self._sharing = Sharing(queue, cleanup)
        except DeviceError as error:
            self._warn_of_copying(error)

    def take(self, size: int, copies: Sequence[Any] = ()) -> Lease:
        """Lease at least `size` bytes that nothing is reading, ready for OpenCL if shared.

        `copies` fill them first, as in Context.copy().
        """
        if self._process != os.getpid():
            raise DeviceError("CUDA is unusable after fork(); start processes with 'spawn'")
        with self._lock, self.context.current():
            self._turn += 1
            self._collect()
            block = self._reuse(size) or self._grow(size)
            lease = Lease(self, block)
            self._trim(_MOST_IDLE_TURNS)
        if copies:
            block.hand_over()
            with self.context.current():
                self.context.copy(block.address, copies)
        # The block of a batch that was abandoned never went back to CUDA.
        if self._sharing and block.buffer and not block.acquired_by:
            self._sharing.acquire(block.buffer)
            block.acquired_by = self._sharing
        return lease

    def close(self) -> None:
        """Free the blocks that are not leased."""
        if self._process == os.getpid():
            with self._lock, self.context.current():
                self._collect()
                self._trim(0)

    def _collect(self) -> None:
        while self.returned:
            block = self.returned[0]
            self.context.mark(block.event)
            block.idle_since = self._turn
            self._idle.append(self.returned.popleft())

    def _reuse(self, size: int) -> Block | None:
        largest = 2 * max(size, _SMALLEST_BLOCK)
        fitting = [block for block in self._idle if size <= block.size <= largest]
        # Taking the latest lets a surplus grow old.
        block = next((each for each in fitting[::-1] if self.context.reached(each.event)), None)
        if block is None and len(fitting) >= _MOST_BUSY_BLOCKS:
            block = fitting[0]
            self.context.wait(block.event)
        if block:
            self._idle.remove(block)
        return block

    def _trim(self, turns: int) -> None:
        while self._idle and self._turn - self._idle[0].idle_since >= turns:
            self.context.wait(self._idle[0].event)
            block = self._idle.pop(0)
            self._blocks.remove(block)
            block.free()

    def _grow(self, size: int) -> Block:
        try:
            # With room to spare, the block also fits the next batch of similar images.
            block = self._allocate(max(size + size // 8, _SMALLEST_BLOCK))
        except MemoryError:
            self._trim(0)
            if torch := sys.modules.get("torch"):  # Its allocator keeps what tensors have freed.
                torch.cuda.empty_cache()
            block = self._allocate(max(size, _SMALLEST_BLOCK))
        self._blocks.add(block)
        return block

    def _allocate(self, size: int) -> Block:
        if self._sharing:
            try:
                with ExitStack() as cleanup:
                    address, length, descriptor = self.context.allocate_shareable(size, cleanup)
                    buffer = self._sharing.adopt(descriptor, length, cleanup)
                    event = self.context.create_event(cleanup)
                    return Block(address, length, buffer, event, cleanup.pop_all())
            except DeviceError as error:
                self._warn_of_copying(error)
        with ExitStack() as cleanup:
            address = self.context.allocate(size, cleanup)
            event = self.context.create_event(cleanup)
            return Block(address, size, 0, event, cleanup.pop_all())

    def _warn_of_copying(self, why: object) -> None:
        if not self._warned:
            self._warned = True
            warn(
                f"OpenCL cannot share memory with cuda:{self.context.ordinal} ({why}), "
                "so images are copied through the host",
                RuntimeWarning,
            )
