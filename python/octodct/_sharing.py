"""Imports another API's memory into a decoder's OpenCL context, by cl_khr_external_memory."""

import ctypes
import functools
import os
from contextlib import ExitStack
from ctypes import POINTER, byref, c_int, c_size_t, c_uint, c_uint64, c_void_p
from typing import Any

from . import _core
from ._core import DeviceError

# From cl.h and cl_ext.h.
_QUEUE_CONTEXT = 0x1090
_QUEUE_DEVICE = 0x1091
_DEVICE_PLATFORM = 0x1031
_MEM_READ_WRITE = 1
_HANDLE_OPAQUE_FD = 0x2060
_HandOver = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint, POINTER(c_void_p), c_uint, c_void_p, c_void_p)


@functools.cache
def _loader() -> Any:
    """A look-up through the extension finds the very ICD loader that the library is linked to."""
    loader = ctypes.CDLL(_core.__file__)
    if not hasattr(loader, "clCreateBufferWithProperties"):
        raise DeviceError("the OpenCL ICD loader is older than OpenCL 3.0")
    loader.clCreateBufferWithProperties.restype = c_void_p
    loader.clGetExtensionFunctionAddressForPlatform.restype = c_void_p
    return loader


def _check(name: str, code: int) -> None:
    if code != 0:
        raise DeviceError(f"{name} failed with OpenCL error {code}")


def _call(name: str, *arguments: object) -> None:
    _check(name, getattr(_loader(), name)(*arguments))


def _query(name: str, handle: c_void_p, what: int) -> c_void_p:
    answer = c_void_p()
    _call(name, handle, what, c_size_t(ctypes.sizeof(answer)), byref(answer), None)
    return answer


class Sharing:
    """A decoder's queue, retained until `cleanup` runs. Raises DeviceError if it cannot share."""

    def __init__(self, queue: int, cleanup: ExitStack) -> None:
        self._queue = c_void_p(queue)
        self._context = _query("clGetCommandQueueInfo", self._queue, _QUEUE_CONTEXT)
        device = _query("clGetCommandQueueInfo", self._queue, _QUEUE_DEVICE)
        platform = _query("clGetDeviceInfo", device, _DEVICE_PLATFORM)
        self._acquire = self._find(platform, b"clEnqueueAcquireExternalMemObjectsKHR")
        self._release = self._find(platform, b"clEnqueueReleaseExternalMemObjectsKHR")
        _call("clRetainCommandQueue", self._queue)
        cleanup.callback(_call, "clReleaseCommandQueue", self._queue)

    @staticmethod
    def _find(platform: c_void_p, name: bytes) -> Any:
        address = _loader().clGetExtensionFunctionAddressForPlatform(platform, name)
        if not address:
            raise DeviceError("the OpenCL driver lacks cl_khr_external_memory")
        return _HandOver(address)

    def adopt(self, descriptor: int, size: int, cleanup: ExitStack) -> int:
        """Return a cl_mem for exported memory. OpenCL takes over the file descriptor."""
        properties = (c_uint64 * 3)(_HANDLE_OPAQUE_FD, descriptor, 0)
        code = c_int()
        buffer: int = _loader().clCreateBufferWithProperties(
            self._context, properties, c_uint64(_MEM_READ_WRITE), c_size_t(size), None, byref(code)
        )
        if code.value != 0:
            os.close(descriptor)
        _check("clCreateBufferWithProperties", code.value)
        cleanup.callback(_call, "clReleaseMemObject", c_void_p(buffer))
        return buffer

    def acquire(self, buffer: int) -> None:
        """Give the memory to OpenCL. A batch that is submitted afterwards waits for this."""
        code = self._acquire(self._queue, 1, byref(c_void_p(buffer)), 0, None, None)
        _check("clEnqueueAcquireExternalMemObjectsKHR", code)
        _call("clFlush", self._queue)

    def release(self, buffer: int) -> None:
        """Give the memory back, once its batch has been waited for."""
        code = self._release(self._queue, 1, byref(c_void_p(buffer)), 0, None, None)
        _check("clEnqueueReleaseExternalMemObjectsKHR", code)
        _call("clFinish", self._queue)
