"""Sources as data sets hold them, and bad ones that must cost no other image."""

import io
import subprocess
import sys

import pytest
from pictures import assert_identical, claiming, jpeg, pillow, truncated

import octodct

FILE = jpeg()


class Scalar:
    def __init__(self, value):
        self.value = value

    def as_py(self):
        return self.value


def test_rows_cells_and_nulls(host, tmp_path):
    (tmp_path / "a.jpg").write_bytes(FILE)
    good = [{"jpg": FILE, "cls": 1}, {"image": {"bytes": FILE, "path": "gone.jpg"}}]
    good += [{"bytes": None, "path": str(tmp_path / "a.jpg")}, Scalar({"bytes": FILE})]
    batch = host.decode([*good, None, Scalar(None), {"cls": 1}], errors="report")
    assert list(batch.errors) == [4, 5, 6]
    for image in batch.images[:4]:
        assert_identical(image, pillow(FILE))


def test_a_file_object_is_read_no_further_than_the_limit():
    file = io.BytesIO(bytes(5000))
    with octodct.Decoder(route="host", max_file_size=4000) as decoder:
        errors = decoder.decode([file, FILE + bytes(4000), FILE], errors="report").errors
    assert ([error.status for error in errors.values()], file.tell()) == (["limit"] * 2, 4001)


def test_an_image_beyond_the_memory_fails_alone():
    script = f"""
import os, resource, octodct
decoder = octodct.Decoder(route="host", threads=1)
decoder.decode([{FILE!r}])
cap = int(open("/proc/self/statm").read().split()[0]) * os.sysconf("SC_PAGE_SIZE") + (1 << 30)
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
batch = decoder.decode([{claiming(23000, 23000)!r}, {FILE!r}], errors="report")
assert batch.errors[0].status == "memory" and batch.images[1].shape == (32, 48, 3)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_stream_gives_what_it_has_prefetched_before_it_raises(host):
    def sources():
        yield from [FILE] * 3
        raise ConnectionError

    stream = host.stream(sources(), batch_size=1)
    assert [len(next(stream).images) for _ in range(3)] == [1, 1, 1]
    with pytest.raises(ConnectionError):
        next(stream)


def test_a_batch_lists_its_warnings(host):
    with pytest.warns(octodct.DecodeWarning):
        warnings = host.decode([FILE, truncated()]).warnings
    assert list(warnings) == [1] and "end" in warnings[1]
