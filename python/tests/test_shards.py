"""Every sample of a shard is delivered with its own target, or an error says which is not."""

import io
import os
import pickle
import shutil
import tarfile
import time
from pathlib import Path

import numpy as np
import pytest
from pictures import jpeg

import octodct
from octodct._files import read
from octodct._shards import TarShards

# Release 1.1.0 wrote this for a shard "0.tar" of OLD_MEMBERS, last modified at OLD_TIME. It lacks
# the sample "b.1".
OLD_INDEX = Path(__file__).with_name("shard-index-1.npz")
OLD_MEMBERS = "a.jpg a.cls=0 b.1.jpg b.1.cls=1 c.jpg c.cls=2"
OLD_TIME = (1_700_000_000, 1_700_000_000)


def archive(members):
    """Members are NAME, which holds its name, NAME=TEXT, NAME>HARD_LINK or NAME@SYMBOLIC_LINK."""
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w") as shard:
        for words in members.split():
            sign = next((sign for sign in "=>@" if sign in words), "=")
            name, _, rest = words.partition(sign)
            member, contents = tarfile.TarInfo(name), (rest or name).encode()
            if sign == "=":
                member.size = len(contents)
            else:
                member.type = tarfile.LNKTYPE if sign == ">" else tarfile.SYMTYPE
                member.linkname = rest
            shard.addfile(member, io.BytesIO(contents))
    return file.getvalue()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "0.tar"


def delivered(shards):
    return " ".join(f"{read(image, 0, 999).decode()}:{target}" for image, target in shards)


@pytest.mark.parametrize(
    ("members", "target", "wanted"),
    [
        ("a.jpg a.cls=0 b.v1.2.jpg b.v1.2.cls=1", "cls", "a.jpg:0 b.v1.2.jpg:1"),
        ("a.1.cls=1 a.1.jpg a.2.cls=2 a.2.jpg a.cls=3 a.jpg", "cls", "a.1.jpg:1 a.2.jpg:2 a.jpg:3"),
        ("a.jpg a.1.jpg a.2.png a.2.txt b.1.png", None, "a.jpg:0 a.1.jpg:1 a.2.png:2 b.1.png:3"),
        ("d.1/a.image.jpg d.1/a.cls=4 d.1/a.mask.png", "cls", "d.1/a.image.jpg:4"),
        ("a.image.jpg a.label.txt=cat", "label.txt", "a.image.jpg:b'cat'"),
        ("a.depth.jpg a.jpg a.png a.cls=4 a.coarse.cls=1", "cls", "a.jpg:4"),
        ("a.jpg a.mask.png", None, "a.jpg:0"),
        ("a.mask.png=m a.png", "mask.png", "a.png:b'm'"),
        ("a.jfif a.cls=1 b.JPE b.CLS=2 c.tiff c.cls=3", "cls", "a.jfif:1 b.JPE:2 c.tiff:3"),
        ("./a.jpg ./a.cls=1 b.jpg>a.jpg b.cls>./a.cls", "cls", "./a.jpg:1 ./a.jpg:1"),
        ("d/a.jpg@../b.jpg b.jpg@e/c.jpg e/c.jpg", None, "e/c.jpg:0 e/c.jpg:1 e/c.jpg:2"),
        ("a.jpg=x b.jpg>a.jpg a.jpg=y", None, "x:0 x:1 y:2"),
        ("._a.jpg a.jpg ._a.cls a.cls=1 .AppleDouble/a.jpg", "cls", "a.jpg:1"),
        (".a.jpg .a.cls=1 .DS_Store", "cls", ".a.jpg:1"),
        ("README.txt a.jpg a.txt=\ufeffcat __meta__.txt", "txt", "a.jpg:cat"),
        ("a.jpg a.cls=\ufeff" + "0" * 40 + "7", "cls", "a.jpg:7"),
        ("", "cls", ""),
    ],
)
def test_every_sample_is_delivered(path, members, target, wanted):
    path.write_bytes(archive(members))
    assert delivered(TarShards(path, target=target)) == wanted


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ("a.jpg a.cls=1 a.jpg a.cls=2", "sample 'a' .* repeated"),
        ("a.jpg a.jpeg a.cls=1", "sample 'a' .* two images"),
        ("a.left.jpg a.right.jpg a.cls=1", "sample 'a' .* two images"),
        ("a.1.jpg a.1.cls=1 a.2.jpg", r"sample 'a\.2' .* has no 'cls'"),
        ("a.jpg a.cls=1 b.xyz b.cls=2", "sample 'b' .* has no image"),
        ("a.jpg a.cls=" + "9" * 30, "sample 'a' .* no integer"),
        ("a.jpg@/photos/a.jpg a.cls=1", r"'a\.jpg' .* links to '/photos/a\.jpg'"),
        ("a.jpg@a.jpg a.cls=1", r"'a\.jpg' .* links to"),
        ("a.mp4 b.mp4", r"no image.* 'a\.mp4'"),
    ],
)
def test_or_else_the_error_names_it(path, members, message):
    path.write_bytes(archive(members))
    with pytest.raises(ValueError, match=message):
        TarShards(path)


def test_samples_without_an_image_can_be_left_out(path):
    path.write_bytes(archive("a.cls=1 b.jpg b.cls=2"))
    assert delivered(TarShards(path, require_image=False)) == "b.jpg:2"


def test_cut_zeroed_and_joined_archives_are_refused(path):
    whole = archive(" ".join(f"{number}.jpg" for number in range(24)))
    end = 24 * 1024
    broken = [whole[:size] for size in range(0, end + 512, 256)]
    broken += [whole[:2048] + bytes(size) + whole[2048 + size :] for size in (512, 1024, 8192)]
    broken += [whole[:2048].ljust(len(whole), b"\0"), whole + whole]
    for contents in broken:
        path.write_bytes(contents)
        with pytest.raises(ValueError, match=r"0\.tar' is no whole"):
            TarShards(path, target=None)
    for size in end + 512, 1 << 20:  # Other writers pad less, or more.
        path.write_bytes(whole[:end].ljust(size, b"\0"))
        assert len(TarShards(path, target=None)) == 24


def test_a_bad_target_names_its_sample(path):
    path.write_bytes(archive("a.jpg a.json=[1] b.jpg b.json={"))
    shards = TarShards(path, target="json")
    with pytest.raises(octodct.DecodeError, match=r"0\.tar'.* 'b\.json'") as caught:
        shards[-1]
    assert caught.value.index == 1
    assert shards._gather([1, 0], errors := {})[1] == [None, [1]] and list(errors) == [0]


def test_an_index_is_not_taken_for_another_folders(tmp_path):
    for folder, number in ("train", 1), ("val", 2):
        (path := tmp_path / folder / "0.tar").parent.mkdir()
        path.write_bytes(archive(f"a.jpg a.cls={number}"))
        os.utime(path, OLD_TIME)
        assert delivered(TarShards(path, index=tmp_path / "index")) == f"a.jpg:{number}"


def test_an_index_of_version_1_opens_with_the_samples_that_it_lacked(path, tmp_path, monkeypatch):
    path.write_bytes(archive(OLD_MEMBERS))
    os.utime(path, OLD_TIME)
    index = shutil.copy(OLD_INDEX, tmp_path / "index")
    with np.load(index) as old:
        assert str(old["stamp"]).startswith("[1,") and len(old["rows"]) == 2
    assert delivered(TarShards(path, index=index)) == "a.jpg:0 b.1.jpg:1 c.jpg:2"
    monkeypatch.delattr(TarShards, "_scan")
    assert delivered(TarShards(path, index=index)) == "a.jpg:0 b.1.jpg:1 c.jpg:2"


def after_a_tick(path):
    """Wait until a change to the file would get another time."""
    probe = path.with_name("probe")
    probe.touch()
    while probe.stat().st_ctime_ns <= path.stat().st_ctime_ns:
        time.sleep(0.001)
        probe.touch()


def labelled(label):
    return archive("a.jpg=" + "x" * 999 + f" a.cls={label}").replace(
        b"x" * 999, jpeg(8, 8, label).ljust(999)
    )


@pytest.mark.parametrize("change", ["rewritten", "rewritten with its time", "replaced", "removed"])
def test_a_shard_that_changes_in_use_is_an_error(host, path, change):
    path.write_bytes(labelled(1))
    os.utime(path, OLD_TIME)
    shards = pickle.loads(pickle.dumps(TarShards(path)))
    image, _ = shards[0]
    after_a_tick(path)
    if change in ("replaced", "removed"):
        path.unlink()
    if change != "removed":
        path.write_bytes(labelled(2))
    if change in ("replaced", "rewritten with its time"):
        os.utime(path, OLD_TIME)
    with pytest.raises(RuntimeError, match=r"0\.tar' was changed"):
        shards[0]
    with pytest.raises(RuntimeError, match=r"0\.tar' was changed"):
        host.decode([image], errors="report")


def test_a_new_mode_or_link_is_no_change(path):
    path.write_bytes(labelled(1))
    shards = TarShards(path)
    after_a_tick(path)
    path.chmod(0o400)
    os.link(path, path.with_name("backup"))
    image, label = shards[0]
    assert (octodct.decode(image).shape, label) == ((8, 8, 3), 1)
