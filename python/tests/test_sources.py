"""Sources that the library reads itself, and memory that it lends."""

import errno
import io
import os
import tarfile

import numpy as np
import pytest
from pictures import PNG, assert_identical, jpeg, pillow, run_examples

import octodct
from octodct import FilePart

FILES = [jpeg(20 + 9 * seed, 70 - 5 * seed, seed) for seed in range(5)]
# With a size, files are read as they are decoded. Without one, they are read beforehand.
EITHER_WAY = pytest.mark.parametrize("resize", [None, (9, 8)], ids=["any-size", "fixed-size"])


def assert_pillows(images, files, resize=None):
    for number, (image, file) in enumerate(zip(images, files, strict=True)):
        assert_identical(image, pillow(file).resize(resize) if resize else pillow(file), number)


def described(errors):
    return {at: (type(error), error.args, str(error)) for at, error in errors.items()}


@pytest.fixture
def paths(tmp_path):
    names = [tmp_path / f"caf\udce9 {number}.jpg" for number in range(len(FILES))]
    for name, file in zip(names, FILES, strict=True):
        name.write_bytes(file)
    return names


@pytest.fixture
def shard(tmp_path):
    """A tar archive's path, and the offset and size of each member."""
    with tarfile.open(tmp_path / "shard.tar", "w") as archive:
        for number, file in enumerate(FILES):
            member = tarfile.TarInfo(f"{number}.jpg")
            member.size = len(file)
            archive.addfile(member, io.BytesIO(file))
    with tarfile.open(tmp_path / "shard.tar") as archive:
        return tmp_path / "shard.tar", [(member.offset_data, member.size) for member in archive]


@EITHER_WAY
def test_python_opens_no_path_of_a_list(decoder, route, paths, resize, monkeypatch):
    monkeypatch.delattr(octodct._files, "_read_part")
    sources = [*paths[:3], FILES[3], str(paths[4])]
    for batch in (
        decoder.decode(sources, resize=resize),
        decoder.submit(sources, resize=resize).result(),
        *decoder.stream(sources, resize=resize),
    ):
        assert batch.routes == [route] * len(FILES)
        assert_pillows(batch.images, FILES, resize)
        assert all(image.flags.owndata for image in batch.images)


def test_paths_are_stacked(decoder, paths):
    sources = [paths[0], "missing.jpg", paths[1]]
    images = decoder.decode(sources, stack=True, errors="report", resize=(9, 8)).images
    assert_pillows(images[::2], FILES[:2], (9, 8))
    assert not images[1].any()
    assert_pillows(decoder.decode([paths[0]] * 2, stack=True).images, FILES[:1] * 2)
    with pytest.raises(ValueError, match="cannot stack image 1"):
        decoder.decode(paths[:2], stack=True, per_image=[{"resize": (2, 2)}, {"resize": (3, 3)}])


@EITHER_WAY
def test_failures_do_not_depend_on_who_reads(tmp_path, paths, resize):
    contents = {"png": PNG, "empty": b"", "large": FILES[0] + bytes(9000), "cut": FILES[0][:99]}
    contents |= {"scans": jpeg(8, 8, progressive=True), "pixels": jpeg(90, 90, quality=1)}
    for name, file in contents.items():
        (tmp_path / name).write_bytes(file)
    bad = [tmp_path / "missing", tmp_path, paths[0] / "below", "/dev/zero"]
    sources = [paths[0], *bad, *(tmp_path / name for name in contents)]
    decoder = octodct.Decoder(route="host", max_file_size=9000, max_scans=2, max_pixels=8000)

    batch = decoder.decode(sources, errors="report", resize=resize)
    by_python = decoder.decode(iter(sources), errors="report", resize=resize)
    assert described(batch.errors) == described(by_python.errors)
    assert list(batch.errors) == list(range(1, len(sources)))
    assert_pillows(batch.images[:1], FILES[:1], resize)
    with pytest.raises(FileNotFoundError) as raised:
        decoder.decode(sources, resize=resize)
    assert (raised.value.errno, raised.value.filename) == (errno.ENOENT, str(sources[1]))
    with pytest.raises(ValueError, match="null byte"):
        decoder.decode([paths[0], f"{paths[0]}\0"], resize=resize)


@EITHER_WAY
def test_a_path_may_go_once_it_is_submitted_or_drawn(paths, tmp_path, resize):
    def recycled():
        for file in FILES:
            (tmp_path / "reused.jpg").write_bytes(file)
            yield tmp_path / "reused.jpg"

    decoder = octodct.Decoder(route="host", threads=1)
    assert_pillows(decoder.decode(recycled(), resize=resize).images, FILES, resize)
    pending = decoder.submit(paths * 100, resize=resize)
    for path in paths:
        path.unlink()
    assert_pillows(pending.result().images, FILES * 100, resize)


@EITHER_WAY
def test_members_of_an_archive(decoder, route, shard, resize):
    path, members = shard
    with open(path, "rb") as file:
        for name in path, file.fileno():
            parts = [FilePart(name, *member) for member in np.array(members)]
            batch = decoder.decode(iter(parts), resize=resize)
            assert batch.routes == [route] * len(FILES)
            assert_pillows(batch.images, FILES, resize)
            assert octodct.probe(parts[2]) == octodct.probe(FILES[2])
            assert_pillows([octodct.decode(FilePart(name, members[4][0]))], FILES[4:])
        assert file.tell() == 0


@pytest.mark.parametrize(
    "read", [octodct.decode, lambda part: octodct.decode(part, resize=(9, 8)), octodct.probe]
)
def test_a_part_that_is_not_there(paths, read):
    size = len(FILES[0])
    with pytest.raises(OSError, match=f"ended after {size - 1} of {size} bytes") as raised:
        read(FilePart(paths[0], 1, size))
    assert (raised.value.errno, raised.value.filename) == (errno.EIO, str(paths[0]))
    with pytest.raises(octodct.DecodeError, match="empty"):
        read(FilePart(paths[0], 0, 0))
    with pytest.raises(OSError) as raised:
        read(FilePart(2**31 - 1))
    assert raised.value.errno == errno.EBADF


def test_a_pipe_is_a_part():
    reading, writing = os.pipe()
    os.write(writing, FILES[0] + FILES[1])
    os.close(writing)
    images = [octodct.decode(FilePart(reading, size=size)) for size in (len(FILES[0]), None)]
    os.close(reading)
    assert_pillows(images, FILES[:2])


def test_a_part_is_checked_when_it_is_named(host):
    for arguments in (-1,), ("a", -1), ("a", 0, -1), ("a", 2**63):
        with pytest.raises(ValueError):
            FilePart(*arguments)
    with pytest.raises(TypeError):
        FilePart(None)
    with pytest.raises(TypeError, match="several"):
        host.decode(FilePart("a"))


def test_borrowed_memory_is_a_source_and_outlives_its_decoder(route):
    with octodct.Decoder(route=route) as decoder:
        memory = decoder.borrow(sum(map(len, FILES)))
        memory[:] = b"".join(FILES)
        ends = np.cumsum([len(file) for file in FILES])
        views = [memory[end - len(file) : end] for file, end in zip(FILES, ends, strict=True)]
        batch = decoder.decode(views)
        with pytest.raises(MemoryError):
            decoder.borrow(2**62)
    assert batch.routes == [route] * len(FILES)
    assert_pillows(batch.images, FILES)
    del memory
    assert views == FILES
    with pytest.raises(ValueError, match="closed"):
        decoder.borrow(1)


def test_the_manual(tmp_path, monkeypatch):
    names = run_examples("Files in archives and from sockets", tmp_path, monkeypatch)
    assert_identical(names["received"].images[0], names["batch"].images[0])


def test_a_generator_may_fill_its_buffer_again(host):
    def refilled():
        buffer = memoryview(bytearray(1 << 16))
        for file in FILES:
            buffer[: len(file)] = file
            yield buffer[: len(file)]

    assert_pillows(host.decode(refilled()).images, FILES)
    batches = host.stream(refilled(), batch_size=2)
    assert_pillows([image for batch in batches for image in batch.images], FILES)
