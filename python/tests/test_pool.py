"""The hand-over to CUDA and its pool, against stand-ins for the drivers."""

import ctypes
import gc
import io
import os
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from fake_cuda import FakeCuda, FakeLoader
from pictures import PNG, assert_identical, claiming, jpeg, on_white, pillow, saved
from PIL import Image

import octodct
from octodct import _cuda, _decoder, _sharing

FILES = [jpeg(21 + 9 * seed, 70 - 5 * seed, seed) for seed in range(5)]


@pytest.fixture
def opencl(monkeypatch):
    loader = FakeLoader(ctypes.CDLL(octodct._core.__file__))
    monkeypatch.setattr(_sharing, "_loader", lambda: loader)
    return loader


@pytest.fixture
def cuda(monkeypatch, opencl):
    driver = FakeCuda()
    index = next(device.index for device in octodct.devices() if device.is_default)
    monkeypatch.setattr(_cuda, "_driver", lambda: driver)
    monkeypatch.setattr(_decoder, "opencl_index", lambda ordinal: index)
    yield driver
    gc.collect()
    assert (driver.memory, driver.files, driver.events, opencl.buffers) == ({}, {}, {}, {})
    assert driver.depth == 0 and not opencl.acquired


class AsHost:
    """Lets NumPy, a real consumer, take the capsule: it only relabels the device as the CPU."""

    def __init__(self, array, versioned=True):
        self.array, self.versioned = array, versioned

    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, **arguments):
        capsule = self.array.__dlpack__(**arguments if self.versioned else {})
        versioned = self.versioned and "max_version" in arguments
        pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )(capsule, b"dltensor_versioned" if versioned else b"dltensor")
        device = (ctypes.c_int32 * 2).from_address(pointer + (40 if versioned else 8))
        assert tuple(device) == self.array.__dlpack_device__()
        device[:] = 1, 0
        return capsule


def view(array, versioned=True):
    return np.from_dlpack(AsHost(array, versioned))


def address(decoder, **options):
    return view(decoder.decode(FILES, **options).images[0]).ctypes.data


def check_lists_and_stacks(decoder):
    deep = view(decoder.decode(FILES[:1], deep=True).images[0])
    assert deep.dtype == np.uint16 and np.array_equal(deep, pillow(FILES[0]))

    images = decoder.decode([*FILES, PNG], errors="report").images
    assert images.pop() is None
    for image, file in zip(images, FILES, strict=True):
        assert view(image).ctypes.data % 256 == 0
        assert_identical(view(image), pillow(file))
        assert_identical(view(image, versioned=False), pillow(file))

    planes = decoder.decode(FILES[:1], format="ycbcr-planes").images[0]
    for plane, expected in zip(
        planes, octodct.decode(FILES[0], format="ycbcr-planes"), strict=True
    ):
        assert_identical(view(plane), expected)

    sources = [FILES[0], PNG, FILES[1][:-100], FILES[2]]
    options = {"stack": True, "errors": "report", "strict": True, "resize": (9, 7)}
    for name in "rgb", "rgb-planar":
        expected = octodct.Decoder(route="host").decode(sources, format=name, **options).images
        assert_identical(view(decoder.decode(sources, format=name, **options).images), expected)
    assert_identical(view(decoder.decode([PNG], **options).images), np.zeros((1, 7, 9, 3)))
    assert decoder.decode([PNG], stack=True, errors="report").images.shape == (1, 0, 0, 3)
    assert decoder.decode([]).images == []


def test_shared_memory(cuda, opencl, route):
    decoder = octodct.Decoder("cuda:0", route=route)
    check_lists_and_stacks(decoder)
    assert set(decoder.decode(FILES).routes) == {route}
    assert opencl.buffers and not opencl.acquired


def test_an_abandoned_stream_gives_its_blocks_back_to_cuda(cuda, opencl):
    stream = octodct.Decoder("cuda:0").stream(FILES, batch_size=1)
    next(stream)
    assert opencl.acquired
    del stream
    gc.collect()
    assert not opencl.acquired


@pytest.mark.parametrize("lack", ["UUID", "cl_khr_external_memory", "error -30"])
def test_without_sharing_it_says_so_once_and_copies(cuda, opencl, monkeypatch, lack):
    if lack == "UUID":
        monkeypatch.setattr(_decoder, "opencl_index", lambda ordinal: None)
    elif lack == "error -30":
        opencl.refusal = -30
    else:
        opencl.extension.clear()
    with pytest.warns(RuntimeWarning, match=f"{lack}.*copied through the host") as caught:
        check_lists_and_stacks(octodct.Decoder("cuda:0"))
    assert len(caught) == 1


def test_a_refused_import_leaks_no_descriptor(cuda, opencl):
    decoder = octodct.Decoder("cuda:0")
    with pytest.warns(RuntimeWarning):
        opencl.refusal = -30
        kept = [decoder.decode(FILES)]
    before = len(os.listdir("/dev/fd"))
    kept.append(decoder.decode(FILES))
    assert len(os.listdir("/dev/fd")) == before


def test_the_choice_of_device(cuda):
    for name, ordinal in ("cuda", 1), ("cuda:0", 0):
        assert octodct.Decoder(name).decode(FILES).images[0].__dlpack_device__() == (2, ordinal)
    with pytest.raises(octodct.DeviceError, match="no cuda:2"):
        octodct.Decoder("cuda:2")


def test_a_tensor_or_a_capsule_holds_the_block(cuda):
    decoder = octodct.Decoder("cuda:0")
    tensor = view(decoder.decode(FILES).images[0])
    capsule = decoder.decode(FILES).images[0].__dlpack__()
    decoder.decode(FILES[::-1])
    assert cuda.allocations == 3
    del capsule
    decoder.close()
    assert len(cuda.memory) == 1
    assert_identical(tensor, pillow(FILES[0]))


def test_an_idle_block_is_reused(cuda):
    decoder = octodct.Decoder("cuda:0")
    decoder.submit(FILES)
    assert len({address(decoder) for _ in range(5)}) == cuda.allocations == 1


def test_a_block_that_may_still_be_read_is_passed_over_and_then_waited_for(cuda):
    decoder = octodct.Decoder("cuda:0")
    cuda.busy = True
    first, second = address(decoder), address(decoder)
    assert first != second and cuda.waits == 0
    assert address(decoder) == first and cuda.waits == 1


def test_an_old_driver_waits_before_reuse(cuda, monkeypatch):
    monkeypatch.delattr(FakeCuda, "cuCtxRecordEvent")
    decoder = octodct.Decoder("cuda:0")
    first = address(decoder)
    cuda.busy = True
    assert address(decoder) == first and cuda.waits == 1


@pytest.mark.parametrize("closed_first", [False, True])
def test_freeing_waits_for_the_consumer(cuda, closed_first):
    decoder = octodct.Decoder("cuda:0")
    batch = decoder.decode(FILES)
    if closed_first:
        decoder.close()
    cuda.busy = True
    del batch
    decoder.close()
    assert (cuda.waits, cuda.memory) == (1, {})


def test_a_surplus_is_given_back(cuda):
    decoder = octodct.Decoder("cuda:0", route="host")
    kept = [decoder.decode(FILES) for _ in range(6)]
    kept.clear()
    for _ in range(40):
        decoder.decode(FILES[:1])
    assert len(cuda.memory) == 1


def test_idle_blocks_make_room_before_memory_runs_out(cuda):
    cuda.capacity = 8 << 20
    decoder = octodct.Decoder("cuda:0", route="host")
    kept = [decoder.decode(FILES) for _ in range(4)]
    with pytest.raises(MemoryError, match="cuMemCreate failed with CUDA_ERROR_OUT_OF_MEMORY"):
        decoder.decode(FILES)
    kept.clear()
    assert decoder.decode(FILES[:1], resize=(1600, 1600)).images[0].shape == (1600, 1600, 3)


def test_copies_and_other_devices_are_refused(cuda):
    image = octodct.Decoder("cuda:0").decode(FILES).images[0]
    for arguments in {"copy": True}, {"dl_device": (1, 0)}:
        with pytest.raises(BufferError):
            image.__dlpack__(**arguments)


@pytest.mark.parametrize("options", [{}, {"resize": (9, 8)}, {"resize": (9, 8), "stack": True}])
def test_paths_reach_the_device(cuda, tmp_path, options):
    file = jpeg(40, 30)
    (tmp_path / "a.jpg").write_bytes(file)
    sources = [tmp_path / "missing.jpg", tmp_path / "a.jpg"]
    with octodct.Decoder("cuda", route="device") as decoder:
        batch = decoder.decode(sources, errors="report", **options)
    assert (list(batch.errors), batch.routes[1]) == ([0], "device")
    assert isinstance(batch.errors[0], FileNotFoundError)
    image = view(batch.images)[1] if "stack" in options else view(batch.images[1])
    assert_identical(image, pillow(file).resize(options.get("resize", (40, 30))))


class AsCuda:
    """A NumPy array that poses as a tensor on cuda:0."""

    def __init__(self, array):
        self.array, self.dtype = array, array.dtype
        self.__cuda_array_interface__ = array.__array_interface__

    def __dlpack_device__(self):
        return 2, 0


@pytest.mark.filterwarnings("ignore:OpenCL cannot share")
@pytest.mark.parametrize("refusal", [0, -30])
def test_encoding_from_cuda(cuda, opencl, host, refusal):
    opencl.refusal = refusal
    arrays = [np.array(pillow(file)) for file in FILES]
    with octodct.Decoder("cuda:0", route="device") as decoder:
        images = decoder.decode(FILES).images
        cuda.busy = True
        batch = decoder.encode([images[0], arrays[1], *map(AsCuda, arrays[2:])])
        assert (batch.images, batch.routes) == (list(map(saved, arrays)), ["device"] * 5)
        stack = decoder.decode(FILES, resize=(19, 11), format="rgb-planar", stack=True).images
        assert decoder.encode(stack).images == [saved(pillow(x).resize((19, 11))) for x in FILES]
        with pytest.raises(ValueError, match="contiguous"):
            decoder.encode([AsCuda(arrays[0][::2])])
        with pytest.raises(ValueError, match="needs Decoder"):
            host.encode([AsCuda(arrays[0])])


class AsTensor(AsCuda):
    """It also has the methods of PyTorch's tensors."""

    def __init__(self, array):
        super().__init__(array)
        self.shape, self.get_device = array.shape, lambda: 0
        self.stride = lambda: array.strides
        self.contiguous = lambda: AsTensor(np.ascontiguousarray(array))
        self.data_ptr = lambda: array.ctypes.data


@pytest.mark.parametrize("repeats", [1, 32, 33])
def test_a_list_of_tensors_takes_one_look_and_is_gathered(cuda, monkeypatch, repeats):
    arrays = [np.array(pillow(file)) for file in FILES] * repeats + [np.zeros((0, 5, 3), np.uint8)]
    tensors, expected = list(map(AsTensor, arrays)), [*map(saved, arrays[:-1]), None]
    with octodct.Decoder("cuda:0", route="device") as decoder:
        assert decoder.encode([tensors[0], AsTensor(arrays[1][::2])]).images[1] == saved(
            arrays[1][::2]
        )
        with pytest.raises(TypeError, match="float"):
            decoder.encode([tensors[0], AsTensor(arrays[1] / 2)])
        monkeypatch.delattr(octodct._pixels, "_take")
        assert decoder.encode(tensors, errors="report").images == expected


@pytest.mark.parametrize("name", [None, "rgb-planar"])
def test_planar_views_of_interleaved_tensors_are_not_rearranged(cuda, monkeypatch, name):
    arrays = [np.array(pillow(file)) for file in FILES]
    planar = [array.transpose(2, 0, 1) for array in arrays]
    planar[1] = np.ascontiguousarray(planar[1])
    with octodct.Decoder("cuda:0", route="device") as decoder:
        monkeypatch.delattr(octodct._pixels, "_take")
        tensors = list(map(AsTensor, planar))
        for each in tensors:
            del each.contiguous
        batch = decoder.encode(tensors, format=name)
    assert (batch.images, batch.routes) == (list(map(saved, arrays)), ["device"] * 5)


def test_other_formats_reach_cuda_memory(cuda):
    pillow(FILES[1]).save(png := io.BytesIO(), "PNG")
    with octodct.Decoder("cuda:0", route="device") as decoder:
        images = decoder.decode([FILES[0], png.getvalue()], fallback=True).images
        for image, file in zip(images, FILES, strict=False):
            assert_identical(view(image), pillow(file))


@pytest.mark.filterwarnings("ignore:OpenCL cannot share")
@pytest.mark.parametrize("refusal", [0, -30])
def test_coefficients_in_cuda_memory(cuda, opencl, host, refusal):
    opencl.refusal = refusal
    wanted = host.read_coefficients(FILES).images
    with octodct.Decoder("cuda:0", route="device") as decoder:
        images = decoder.read_coefficients([*FILES, PNG], errors="report").images
        assert images.pop() is None
        for image, expected in zip(images, wanted, strict=True):
            for blocks, same in zip(image.blocks, expected.blocks, strict=True):
                assert view(blocks).dtype == np.int16 and np.array_equal(view(blocks), same)
        tensors = replace(wanted[2], blocks=list(map(AsCuda, wanted[2].blocks)))
        cuda.busy = True
        batch = decoder.write_coefficients([images[0], wanted[1], tensors, *images[3:]])
        assert (batch.images, batch.routes) == (FILES, ["device"] * 5)
        with pytest.raises(ValueError, match="needs Decoder"):
            host.write_coefficients(images)


def test_alpha_and_cmyk_from_cuda(cuda):
    stack = np.random.default_rng(0).integers(0, 256, (2, 11, 19, 4), np.uint8)
    inks = [saved(Image.frombytes("CMYK", (19, 11), each.tobytes())) for each in stack]
    with octodct.Decoder("cuda:0", route="device") as decoder:
        for images in AsCuda(stack), list(map(AsCuda, stack)):
            cuda.busy = True
            assert decoder.encode(images).images == [saved(on_white(each)) for each in stack]
            assert decoder.encode(images, format="cmyk").images == inks
        decoded = decoder.decode(inks, format="cmyk").images
        wanted = [saved(pillow(file, "CMYK")) for file in inks]
        assert decoder.encode(decoded, format="cmyk").images == wanted


def test_memory_is_mapped_for_the_peers_too(cuda):
    octodct.Decoder("cuda:1", route="host").decode(FILES)
    assert cuda.mapped_for == [1, 0]


def test_pytorchs_cache_is_emptied_before_memory_runs_out(cuda, monkeypatch):
    cuda.capacity = 0
    cache = SimpleNamespace(empty_cache=lambda: setattr(cuda, "capacity", 1 << 30))
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cache))
    assert not octodct.Decoder("cuda:0", route="host").decode(FILES, errors="report").errors


def test_an_image_that_does_not_fit_fails_alone(cuda):
    cuda.capacity = 8 << 20
    decoder = octodct.Decoder("cuda:0", route="device")
    batch = decoder.decode([claiming(23000, 23000), FILES[0]], errors="report")
    assert {at: error.status for at, error in batch.errors.items()} == {0: "memory"}
    assert_identical(np.from_dlpack(AsHost(batch.images[1])), pillow(FILES[0]))


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_floats_reach_the_device(cuda, host, dtype):
    options = {"resize": (9, 7), "normalize": (0.4, 0.3), "dtype": dtype, "stack": True}
    images = octodct.Decoder("cuda:0", route="device").decode(FILES, **options).images
    found = np.from_dlpack(AsHost(images))
    assert found.dtype == dtype and np.array_equal(found, host.decode(FILES, **options).images)
