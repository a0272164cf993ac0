"""Stand-ins for the CUDA driver and cl_khr_external_memory, so that the pool runs without a GPU.

"Device" memory is host memory. OpenCL gets a real buffer of its own, which gets that memory's bytes
only when acquired, and gives them back only on release. Every call checks the rules that the real
drivers have.
"""

import ctypes
import mmap
import os
import re
import tempfile
from ctypes import c_size_t, c_uint64, c_void_p

from octodct import _sharing

GRANULARITY = 2 << 20


def address_of(memory):
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


def put(reference, value):
    reference._obj.value = value
    return 0


class FakeCuda:
    """`busy` stands for a consumer's kernel that runs until something waits for it."""

    def __init__(self):
        self.depth = self.waits = self.allocations = self.last_handle = 0
        self.busy = False
        self.capacity = 1 << 40
        self.files, self.memory, self.events = {}, {}, {}

    def __getattribute__(self, name):
        if name.startswith(("cuMem", "cuEvent", "cuStream", "cuCtxSync", "cuModule", "cuLaunch")):
            assert self.depth > 0, f"{name} needs a current context"
        return super().__getattribute__(name)

    def _new(self, table, value, reference):
        self.last_handle += 1
        table[self.last_handle] = value
        return put(reference, self.last_handle)

    def _succeed(self, *_):
        return 0

    cuInit = cuDeviceGet = cuDevicePrimaryCtxRetain = _succeed
    cuStreamCreate = cuStreamSynchronize = cuStreamDestroy_v2 = cuMemUnmap = _succeed

    def cuGetErrorName(self, code, text):
        return put(text, {2: b"CUDA_ERROR_OUT_OF_MEMORY"}[code])

    def cuDeviceGetCount(self, count):
        return put(count, 2)

    def cuDeviceCanAccessPeer(self, answer, device, peer):
        return put(answer, 1)

    def cuMemSetAccess(self, address, size, accesses, count):
        self.mapped_for = [access.location for access in accesses[: count.value]]
        return 0

    def cuCtxGetDevice(self, device):
        return put(device, 1)

    def cuCtxPushCurrent_v2(self, context):
        self.depth += 1
        return 0

    def cuCtxPopCurrent_v2(self, context):
        self.depth -= 1
        return 0

    def cuMemGetAllocationGranularity(self, unit, properties, option):
        return put(unit, GRANULARITY)

    def cuMemCreate(self, handle, size, properties, flags):
        assert size.value % GRANULARITY == 0
        if sum(map(len, self.memory.values())) + size.value > self.capacity:
            return 2
        return self._new(self.files, tempfile.TemporaryFile(), handle)

    def cuMemRelease(self, handle):
        self.files.pop(handle.value).close()
        return 0

    def cuMemAlloc_v2(self, address, size, *_):
        memory = mmap.mmap(-1, size.value)
        memory.write(b"\xaa" * size.value)
        self.memory[address_of(memory)] = memory
        self.allocations += 1
        return put(address, address_of(memory))

    def cuMemFree_v2(self, address, *_):
        del self.memory[address.value]
        return 0

    cuMemAddressReserve, cuMemAddressFree = cuMemAlloc_v2, cuMemFree_v2

    def cuMemMap(self, address, size, offset, handle, flags):
        self.files[handle.value].write(bytes(address))
        self.files[handle.value].flush()
        return 0

    def cuMemExportToShareableHandle(self, descriptor, handle, kind, flags):
        return put(descriptor, os.dup(self.files[handle.value].fileno()))

    def cuMemcpyHtoDAsync_v2(self, address, source, size, stream):
        ctypes.memmove(address.value, source, size.value)
        return 0

    def cuMemcpyAsync(self, address, source, size, stream):
        assert not self.busy, "copied under a running kernel"
        ctypes.memmove(address.value, source.value, size.value)
        return 0

    def cuModuleLoadData(self, module, text):
        return put(module, int(re.search(rb"entry gather\(.param .u64 copies\[(\d+)]", text)[1]))

    def cuModuleGetFunction(self, kernel, module, name):
        """The handle is the number of words that the kernel's text says it takes."""
        assert name == b"gather"
        return put(kernel, module.value)

    def cuLaunchKernel(self, kernel, rows, *rest):
        *_, stream, parameters, extra = rest
        assert len(rest) == 9 and extra is None and 0 < 3 * rows <= kernel.value
        words = (c_uint64 * kernel.value).from_address(parameters[0])
        for at in range(0, 3 * rows, 3):
            assert words[at + 2] > 0
            self.cuMemcpyAsync(*map(c_uint64, words[at : at + 3]), stream)
        return 0

    def cuMemsetD8Async(self, address, value, size, stream):
        ctypes.memset(address.value, value.value, size.value)
        return 0

    def cuEventCreate(self, event, flags):
        return self._new(self.events, False, event)

    def cuEventDestroy_v2(self, event):
        assert not (self.events.pop(event.value) and self.busy), "freed under a running kernel"
        return 0

    def cuCtxRecordEvent(self, context, event):
        self.events[event.value] = self.busy
        return 0

    def cuEventQuery(self, event):
        return 600 if self.events[event.value] and self.busy else 0

    def cuEventSynchronize(self, event):
        return self.cuCtxSynchronize() if self.events[event.value] else 0

    def cuCtxSynchronize(self):
        self.waits += self.busy
        self.busy = False
        return 0


class FakeLoader:
    """The real ICD loader, with the extension added."""

    def __init__(self, real):
        self.real = real
        real.clCreateBuffer.restype = c_void_p
        self.refusal = 0
        self.buffers, self.acquired = {}, set()
        self.extension = {
            b"clEnqueueAcquireExternalMemObjectsKHR": _sharing._HandOver(self._acquire),
            b"clEnqueueReleaseExternalMemObjectsKHR": _sharing._HandOver(self._release),
        }

    def __getattr__(self, name):
        return getattr(self.real, name)

    def clGetExtensionFunctionAddressForPlatform(self, platform, name):
        return ctypes.cast(self.extension.get(name), c_void_p).value

    def clCreateBufferWithProperties(self, context, properties, flags, size, host, code):
        if self.refusal:
            return put(code, self.refusal)
        kind, descriptor, end = properties
        assert (kind, end) == (0x2060, 0)
        address = c_uint64.from_buffer_copy(os.pread(descriptor, 8, 0)).value
        os.close(descriptor)
        copy_host_pointer = c_uint64(flags.value | 32)
        buffer = self.real.clCreateBuffer(context, copy_host_pointer, size, c_void_p(address), code)
        self.buffers[buffer] = address, size.value
        return buffer

    def clReleaseMemObject(self, buffer):
        del self.buffers[buffer.value]
        return self.real.clReleaseMemObject(buffer)

    def _acquire(self, queue, count, buffers, *_):
        if buffers[0] in self.acquired:
            return -59
        self.acquired.add(buffers[0])
        address, size = self.buffers[buffers[0]]
        span = c_size_t(0), c_size_t(size), c_void_p(address)
        return self.real.clEnqueueWriteBuffer(
            c_void_p(queue), c_void_p(buffers[0]), 1, *span, 0, None, None
        )

    def _release(self, queue, count, buffers, *_):
        if buffers[0] not in self.acquired:
            return -59
        self.acquired.remove(buffers[0])
        address, size = self.buffers[buffers[0]]
        span = c_size_t(0), c_size_t(size), c_void_p(address)
        return self.real.clEnqueueReadBuffer(
            c_void_p(queue), c_void_p(buffers[0]), 0, *span, 0, None, None
        )
