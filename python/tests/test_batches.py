"""Batches and streams: errors beside good images, lifetimes, threads and processes."""

import gc
import io
import itertools
import os
import pickle
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from pictures import PNG, assert_identical, jpeg, pillow, run_examples

import octodct

FILES = [jpeg(20 + 9 * seed, 70 - 5 * seed, seed) for seed in range(7)]


def assert_pillows(images, files):
    for number, (image, file) in enumerate(zip(images, files, strict=True)):
        assert_identical(image, pillow(file), f"image {number}")


def test_a_batch_of_mixed_sizes(decoder, route):
    batch = decoder.decode(iter(FILES))
    assert (batch.routes, batch.errors) == ([route] * len(FILES), {})
    assert_pillows(batch.images, FILES)


@pytest.mark.parametrize("idct", ["two-pass", "fused"])
def test_either_idct(idct):
    batch = octodct.Decoder(route="device", idct=idct).decode(FILES)
    assert set(batch.routes) == {"device"}
    assert_pillows(batch.images, FILES)


def test_a_lower_route_comes_with_its_reason():
    file = jpeg(64, 64)
    with pytest.warns(octodct.DecodeWarning, match="image 1: "):
        batch = octodct.Decoder(route="device").decode([file, file[:-300]])
    assert (batch.routes, list(batch.reasons)) == (["device", "host"], [1])


def test_an_empty_batch(host):
    assert host.decode([]).images == []
    assert host.decode([], stack=True, resize=(5, 4)).images.shape == (0, 4, 5, 3)
    assert list(host.stream([])) == []


def test_options_per_image_override_the_common_ones(host):
    batch = host.decode(
        FILES[:3], per_image=[{}, {"resize": None}, {"resize": (2, 3)}], resize=(5, 4)
    )
    assert [image.shape for image in batch.images] == [(4, 5, 3), (65, 29, 3), (3, 2, 3)]
    with pytest.raises(ValueError, match="1 entries for 3 images"):
        host.decode(FILES[:3], per_image=[{}])
    with pytest.raises(ValueError, match="over 3 entries for 3 images"):
        host.decode(FILES[:3], per_image=itertools.repeat({}))
    for method in host.decode, host.stream:
        with pytest.raises(TypeError, match="one dictionary for each image"):
            method(FILES[:1], per_image={"mirror": True})


@pytest.mark.parametrize(
    "source",
    [FILES[0], memoryview(FILES[0]), np.frombuffer(FILES[0], np.uint8), "photo.jpg", io.BytesIO()],
    ids=["bytes", "view", "array", "path", "file"],
)
def test_one_source_is_not_taken_for_many(host, source):
    with pytest.raises(TypeError, match="several"):
        host.decode(source)


def test_an_array_of_sources_is_taken_for_many(host, tmp_path):
    (tmp_path / "a.jpg").write_bytes(FILES[0])
    for sources in np.array(FILES[:1], object), np.array([str(tmp_path / "a.jpg")]):
        assert_pillows(host.decode(sources).images, FILES[:1])


def test_a_file_is_read_before_its_generator_closes_it(host):
    def opened():
        for contents in FILES:
            with io.BytesIO(contents) as file:
                yield file

    assert_pillows(host.decode(opened()).images, FILES)
    batches = host.stream(opened(), batch_size=3)
    assert_pillows([image for batch in batches for image in batch.images], FILES)


def test_bad_images_are_raised_or_reported(decoder, tmp_path):
    sources = [FILES[0], PNG, tmp_path / "missing.jpg", FILES[1], b""]
    with pytest.raises(octodct.DecodeError, match=r"image 1: .*PNG"):
        decoder.decode(sources)
    batch = decoder.decode(sources, errors="report")
    assert list(batch.errors) == [1, 2, 4]
    assert isinstance(batch.errors[2], FileNotFoundError)
    assert [batch.images[at] for at in batch.errors] == [None] * 3
    assert_pillows([batch.images[0], batch.images[3]], FILES[:2])


def test_a_stack_has_zeros_for_failures(decoder):
    sources = [PNG, FILES[0], FILES[1][:-100], FILES[2]]
    images = decoder.decode(sources, stack=True, errors="report", strict=True, resize=(9, 8)).images
    good = [pillow(file).resize((9, 8)) for file in (FILES[0], FILES[2])]
    assert_identical(images, [np.zeros((8, 9, 3)), good[0], np.zeros((8, 9, 3)), good[1]])


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"resize": (5, 4), "crop": (1, 2, 7, 6)}, (4, 5, 3)),
        ({"shorter_side": 9, "center": (5, 4), "format": "rgb-planar"}, (3, 4, 5)),
        ({"crop": (1, 2, 7, 6), "format": "gray"}, (6, 7)),
        ({"per_image": [{"resize": (5, 4)}] * 2, "format": "bgra"}, (4, 5, 4)),
        ({"fit": (5, 4)}, (0, 0, 3)),
        ({"resize": (60000, 60000)}, (0, 0, 3)),
        ({}, (0, 0, 3)),
    ],
)
def test_a_stack_of_nothing_but_failures_has_the_size_that_the_options_fix(host, options, shape):
    images = host.decode([PNG, b""], stack=True, errors="report", **options).images
    assert_identical(images, np.zeros((2, *shape)))


def test_unequal_images_cannot_be_stacked(host):
    with pytest.raises(ValueError, match=r"image 1 of shape \(65, 29, 3\)"):
        host.decode(FILES, stack=True)


@pytest.mark.parametrize("limit", [{"max_pixels": 1000}, {"max_scans": 2}, {"max_file_size": 700}])
def test_limits(limit, tmp_path):
    path = tmp_path / "large.jpg"
    path.write_bytes(jpeg(progressive=True))
    sources = [path, path.read_bytes(), jpeg(8, 8, mode="L")]
    batch = octodct.Decoder(route="host", **limit).decode(sources, errors="report")
    assert {at: error.status for at, error in batch.errors.items()} == {0: "limit", 1: "limit"}


@pytest.mark.parametrize(
    "name",
    ["threads", "device_memory", "pinned_memory", "max_pixels", "max_scans", "max_file_size"],
)
def test_a_count_is_an_integer_of_any_type(name):
    value = 2 if name == "threads" else 1 << 28
    decoder = octodct.Decoder(route="host", **{name: np.int64(value)})
    assert_pillows(decoder.decode(FILES).images, FILES)
    with pytest.raises(TypeError, match=f"{name} is {value}.0; expected an integer"):
        octodct.Decoder(**{name: float(value)})


@pytest.mark.parametrize("name", ["max_pixels", "max_scans", "max_file_size"])
def test_a_limit_cannot_seem_to_be_switched_off(name):
    for value, error in (0, ValueError), (None, TypeError):
        with pytest.raises(error, match=f"{name} is {value};"):
            octodct.Decoder(**{name: value})


def test_a_narrow_batch_size_does_not_overflow_the_numbering(host):
    *_, last = host.stream([*FILES * 40, PNG], batch_size=np.uint8(100), errors="report")
    assert last.errors[80].index == 280


def test_a_decoder_says_why_it_cannot_be_pickled(host):
    with pytest.raises(TypeError, match="make one in each process"):
        pickle.dumps(host)


def test_a_stream_keeps_the_order_and_numbers_errors_throughout(decoder):
    mirrors = ({"mirror": number % 2} for number in itertools.count())
    batches = list(decoder.stream([*FILES, PNG], batch_size=3, per_image=mirrors, errors="report"))
    assert [len(batch.images) for batch in batches] == [3, 3, 2]
    assert batches[2].errors[1].index == 7
    images = [image for batch in batches for image in batch.images][:-1]
    assert_pillows([im[:, ::-1] if at % 2 else im for at, im in enumerate(images)], FILES)


@pytest.mark.parametrize("prefetch", [0, 1, 2])
def test_an_endless_stream_runs_just_so_far_ahead(host, prefetch):
    drawn = itertools.count()
    stream = host.stream((FILES[0] for _ in drawn), batch_size=4, prefetch=prefetch)
    next(stream)
    assert next(drawn) == 4 * (1 + prefetch)


def test_inputs_are_borrowed_until_the_result_is_taken(host):
    file = bytearray(FILES[0])
    pending = host.submit([file])
    with pytest.raises(BufferError):
        file.clear()
    batch = pending.result()
    file.clear()
    assert pending.result() is batch
    assert_pillows(batch.images, FILES[:1])


@pytest.mark.parametrize(
    ("owner", "step"), [(octodct._core, "wait"), (octodct._outputs.HostOutput, "finish")]
)
def test_the_result_can_be_asked_for_again_after_ctrl_c(host, monkeypatch, owner, step):
    run = getattr(owner, step)

    def interrupted(*arguments):
        run(*arguments)
        raise KeyboardInterrupt

    grey = jpeg(mode="L")
    pending = host.submit([grey, PNG], errors="report", format="ycbcr-planes")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, interrupted)
        pending.result()
    batch = pending.result()
    assert (list(batch.errors), batch.routes, batch.images[1]) == ([1], ["host"] * 2, None)
    assert_identical(batch.images[0], [pillow(grey, "L")])


def test_results_outlive_their_decoder_and_abandoned_batches(route):
    with octodct.Decoder(route=route) as decoder:
        first = decoder.decode(FILES).images[3]
        decoder.submit(FILES[::-1])
        pending = decoder.submit([bytearray(file) for file in FILES])
    gc.collect()
    assert_pillows([first, *pending.result().images], [FILES[3], *FILES])
    with pytest.raises(ValueError, match="closed"):
        decoder.decode(FILES)


def test_threads_share_a_decoder(decoder):
    orders = [FILES[at:] + FILES[:at] for at in range(len(FILES))] * 2
    with ThreadPoolExecutor(4) as pool:
        for order, batch in zip(orders, pool.map(decoder.decode, orders), strict=True):
            assert_pillows(batch.images, order)


def test_waiting_releases_the_gil(host):
    """With forced switches out of reach, the other thread runs only if the wait lets it."""
    go, ran = threading.Event(), []
    thread = threading.Thread(target=lambda: go.wait() and ran.append(True))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        for _ in range(100):
            pending = host.submit(FILES, resize=(900, 900))
            go.set()
            before = bool(ran)
            pending.result()
            if ran:
                break
        assert ran and not before
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_nothing_leaks(host):
    def work():
        for _ in range(100):
            host.decode([*FILES, PNG], errors="report", format="ycbcr-planes")
            host.submit(FILES)
            octodct.probe(FILES[0])
        gc.collect()
        return tracemalloc.get_traced_memory()[0], sys.getrefcount(FILES[0])

    tracemalloc.start()
    try:
        (memory, references), (later_memory, later_references) = work(), work()
    finally:
        tracemalloc.stop()
    assert later_references == references
    assert later_memory - memory < 3000  # Under one small object for each round.


def run_python(code, **environment):
    start = f"import os, octodct\nfile = {FILES[0]!r}\n"
    command = [sys.executable, "-c", start + code]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def test_a_forked_child_decodes_on_the_host_and_is_told_to_spawn():
    code = """
decoder = octodct.Decoder(route="device")
expected = decoder.decode([file]).images[0]
pending = decoder.submit([file] * 50)
if os.fork() == 0:
    del pending
    assert (octodct.decode(file) == expected).all()
    try:
        octodct.Decoder(0)
    except octodct.DeviceError as error:
        print(error, flush=True)
    os._exit(0)
assert os.wait()[1] == 0 and len(pending.result().images) == 50
"""
    assert "spawn" in run_python(code)


def test_the_process_can_end_with_work_in_flight():
    code = "pending = octodct.Decoder(route='device').submit([file] * 200); print('submitted')"
    assert run_python(code) == "submitted\n"


def test_without_an_opencl_driver(tmp_path):
    code = """
print(octodct.devices(), octodct.decode(file).shape)
try:
    octodct.Decoder(route="device")
except octodct.DeviceError:
    print("refused")
"""
    output = run_python(
        code, OCL_ICD_VENDORS=str(tmp_path), OCL_ICD_FILENAMES="", OCTODCT_DEVICE="auto"
    )
    assert output == "[] (70, 20, 3)\nrefused\n"


def test_a_gpu_that_lacks_its_icd_file_is_named(tmp_path):
    (tmp_path / "libnvidia-opencl.so.1").symlink_to(octodct._core.__file__)
    code = """
import warnings
from octodct import _pool
_pool.uuid_of = lambda ordinal: "hidden"
decoder = octodct.Decoder()
def decode_much():
    while not caught:
        decoder.decode([file] * 1000, resize=(200, 200))
for call in octodct.devices, lambda: _pool.opencl_index(0), decode_much:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    print(*(each.category.__name__ for each in caught if "nvidia.icd" in str(each.message)))
"""
    hidden = {"OCL_ICD_VENDORS": str(tmp_path), "OCL_ICD_FILENAMES": "", "OCTODCT_DEVICE": "auto"}
    path = os.pathsep.join([str(tmp_path), os.environ.get("LD_LIBRARY_PATH", "")])
    assert run_python(code, LD_LIBRARY_PATH=path, **hidden).split() == ["RuntimeWarning"] * 3


@pytest.mark.parametrize("heading", ["Decode and encode in Python", "Batches and streams"])
def test_the_manual(heading, tmp_path, monkeypatch):
    assert "octodct" in run_examples(heading, tmp_path, monkeypatch)
