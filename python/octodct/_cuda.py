"""The few calls of the CUDA driver that hand memory over. The driver is loaded on first use."""

import ctypes
import functools
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_char_p, c_int, c_size_t, c_ubyte, c_uint64, c_void_p
from importlib import resources
from typing import Any
from uuid import UUID

import numpy as np

from ._core import DeviceError

# From cuda.h.
_ERROR_OUT_OF_MEMORY = 2
_ERROR_NOT_READY = 600
_STREAM_NON_BLOCKING = 1
_EVENT_BLOCKING_SYNC = 1
_EVENT_DISABLE_TIMING = 2
_ALLOCATION_PINNED = 1
_HANDLE_FILE_DESCRIPTOR = 1
_LOCATION_DEVICE = 1
_ACCESS_READ_WRITE = 3
_GRANULARITY_MINIMUM = 0

_GATHER_ROWS = 160  # As in gather.ptx. A kernel's parameters have room for 4 KiB.
_GATHER_BLOCKS, _GATHER_THREADS = 64, 256  # For each copy, and in each block.


class _AllocationProperties(ctypes.Structure):  # CUmemAllocationProp
    _fields_ = (
        ("type", c_int),
        ("handle_types", c_int),
        ("location_type", c_int),
        ("location", c_int),
        ("win32_metadata", c_void_p),
        ("flags", c_ubyte * 8),
    )


class _Access(ctypes.Structure):  # CUmemAccessDesc
    _fields_ = (("location_type", c_int), ("location", c_int), ("flags", c_int))


@functools.cache
def _driver() -> Any:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise DeviceError(f"output to CUDA needs NVIDIA's driver: {error}") from None


def _check(name: str, code: int) -> None:
    if code != 0:
        text = c_char_p()
        _driver().cuGetErrorName(code, byref(text))
        message = f"{name} failed with {text.value.decode() if text.value else code}"
        raise MemoryError(message) if code == _ERROR_OUT_OF_MEMORY else DeviceError(message)


def _call(name: str, *arguments: object) -> None:
    """A plain int is passed as a C int, so anything wider must come wrapped in its type."""
    _check(name, getattr(_driver(), name)(*arguments))


def ordinal_of(device: str | None) -> int | None:
    """Return N for "cuda:N", the thread's current device for "cuda", and otherwise None."""
    if device is None or device.partition(":")[0] != "cuda":
        return None
    if not re.fullmatch(r"cuda(:[0-9]{1,4})?", device):
        raise ValueError(f"device is {device!r}; a CUDA device is 'cuda' or 'cuda:N'")
    _call("cuInit", 0)
    if device != "cuda":
        return int(device.partition(":")[2])
    current = c_int()
    return current.value if _driver().cuCtxGetDevice(byref(current)) == 0 else 0


def _handle_of(ordinal: int) -> c_int:
    count, handle = c_int(), c_int()
    _call("cuInit", 0)
    _call("cuDeviceGetCount", byref(count))
    if ordinal >= count.value:
        raise DeviceError(f"there is no cuda:{ordinal}; the last is cuda:{count.value - 1}")
    _call("cuDeviceGet", byref(handle), ordinal)
    return handle


def uuid_of(ordinal: int) -> UUID:
    """Return the identity that CUDA and OpenCL both report for a device."""
    uuid = (c_ubyte * 16)()
    _call("cuDeviceGetUuid_v2", byref(uuid), _handle_of(ordinal))
    return UUID(bytes=bytes(uuid))


def _peers_of(ordinal: int) -> list[int]:
    """Return the other devices that can reach this one's memory."""
    count, can = c_int(), c_int()
    _call("cuDeviceGetCount", byref(count))
    peers = []
    for other in sorted(set(range(count.value)) - {ordinal}):
        _call("cuDeviceCanAccessPeer", byref(can), _handle_of(other), _handle_of(ordinal))
        peers += [other] * can.value
    return peers


@functools.cache
def _gather_kernel(ordinal: int) -> c_void_p:
    """Load gather.ptx into the current context, which is this device's and is never released."""
    module, kernel = c_void_p(), c_void_p()
    _call(
        "cuModuleLoadData", byref(module), (resources.files("octodct") / "gather.ptx").read_bytes()
    )
    _call("cuModuleGetFunction", byref(kernel), module, b"gather")
    return kernel


class Context:
    """A device's primary context, which is the one that PyTorch, CuPy and JAX use.

    The other methods, and the clean-ups that they register, must run inside `current()`.
    """

    def __init__(self, ordinal: int) -> None:
        self.ordinal = ordinal
        self._handle = c_void_p()
        _call("cuDevicePrimaryCtxRetain", byref(self._handle), _handle_of(ordinal))
        # PyTorch copies between peers directly, and takes it that all memory allows this.
        self._accesses = [
            _Access(_LOCATION_DEVICE, each, _ACCESS_READ_WRITE)
            for each in (ordinal, *_peers_of(ordinal))
        ]
        self._shareable = _AllocationProperties(
            _ALLOCATION_PINNED, _HANDLE_FILE_DESCRIPTOR, _LOCATION_DEVICE, ordinal
        )

    @contextmanager
    def current(self) -> Iterator[None]:
        """Make this the calling thread's context, and restore the application's afterwards."""
        _call("cuCtxPushCurrent_v2", self._handle)
        try:
            yield
        finally:
            _call("cuCtxPopCurrent_v2", byref(c_void_p()))

    def allocate(self, size: int, cleanup: ExitStack) -> int:
        """Return the address of memory that only CUDA can reach."""
        address = c_uint64()
        _call("cuMemAlloc_v2", byref(address), c_size_t(size))
        cleanup.callback(_call, "cuMemFree_v2", address)
        return address.value

    def allocate_shareable(self, size: int, cleanup: ExitStack) -> tuple[int, int, int]:
        """Return the address, true size and file descriptor of memory that OpenCL can import."""
        properties, unit = byref(self._shareable), c_size_t()
        _call("cuMemGetAllocationGranularity", byref(unit), properties, _GRANULARITY_MINIMUM)
        length = c_size_t(size + -size % unit.value)
        handle, address, descriptor, zero = c_uint64(), c_uint64(), c_int(), c_uint64(0)
        accesses = (_Access * len(self._accesses))(*self._accesses)

        _call("cuMemCreate", byref(handle), length, properties, zero)
        cleanup.callback(_call, "cuMemRelease", handle)
        _call("cuMemAddressReserve", byref(address), length, c_size_t(0), zero, zero)
        cleanup.callback(_call, "cuMemAddressFree", address, length)
        _call("cuMemMap", address, length, c_size_t(0), handle, zero)
        cleanup.callback(_call, "cuMemUnmap", address, length)
        _call("cuMemSetAccess", address, length, accesses, c_size_t(len(accesses)))
        _call(
            "cuMemExportToShareableHandle", byref(descriptor), handle, _HANDLE_FILE_DESCRIPTOR, zero
        )
        return address.value, length.value, descriptor.value

    def create_event(self, cleanup: ExitStack) -> c_void_p:
        """Return an event that counts as reached until it is first marked."""
        event = c_void_p()
        _call("cuEventCreate", byref(event), _EVENT_DISABLE_TIMING | _EVENT_BLOCKING_SYNC)
        cleanup.callback(_call, "cuEventDestroy_v2", event)
        return event

    def mark(self, event: c_void_p) -> None:
        """Place the event after all work queued so far, on every stream."""
        if hasattr(_driver(), "cuCtxRecordEvent"):
            _call("cuCtxRecordEvent", self._handle, event)
        else:  # Drivers before CUDA 12.5 can only wait for that work.
            self.synchronize()

    def reached(self, event: c_void_p) -> bool:
        code: int = _driver().cuEventQuery(event)
        if code != _ERROR_NOT_READY:
            _check("cuEventQuery", code)
        return code == 0

    def wait(self, event: c_void_p) -> None:
        _call("cuEventSynchronize", event)

    def synchronize(self) -> None:
        _call("cuCtxSynchronize")

    def upload(self, address: int, host_address: int, size: int) -> None:
        with self._stream() as stream:
            source = c_void_p(host_address)
            _call("cuMemcpyHtoDAsync_v2", c_uint64(address), source, c_size_t(size), stream)

    def copy(self, base: int, copies: Sequence[Any]) -> None:
        """Take lists of offsets from `base`, sources and sizes. It waits for all queued work.

        Only a single copy may go to the host.
        """
        table = np.array(copies, np.uint64).T
        table = table[table[:, 2] > 0]
        table[:, 0] += np.uint64(base)
        self.synchronize()
        with self._stream() as stream:
            if len(table) == 1:
                to, source, size = table[0].tolist()
                _call("cuMemcpyAsync", c_uint64(to), c_uint64(source), c_size_t(size), stream)
            else:
                for first in range(0, len(table), _GATHER_ROWS):
                    self._gather(table[first : first + _GATHER_ROWS], stream)

    def _gather(self, rows: Any, stream: c_void_p) -> None:
        copies = np.zeros((_GATHER_ROWS, 3), np.uint64)
        copies[: len(rows)] = rows
        kernel, parameters = _gather_kernel(self.ordinal), (c_void_p * 1)(copies.ctypes.data)
        grid, block = (len(rows), _GATHER_BLOCKS, 1), (_GATHER_THREADS, 1, 1)
        _call("cuLaunchKernel", kernel, *grid, *block, 0, stream, parameters, None)

    def clear(self, address: int, size: int) -> None:
        with self._stream() as stream:
            _call("cuMemsetD8Async", c_uint64(address), c_ubyte(0), c_size_t(size), stream)

    @contextmanager
    def _stream(self) -> Iterator[c_void_p]:
        """A stream that does not queue behind the application's, and is waited for at the end."""
        stream = c_void_p()
        _call("cuStreamCreate", byref(stream), _STREAM_NON_BLOCKING)
        try:
            yield stream
            _call("cuStreamSynchronize", stream)
        finally:
            _call("cuStreamDestroy_v2", stream)
