"""Truncated files are told as Pillow tells them."""

import warnings

import pytest
from pictures import jpeg, lossless, pillow, samples

from octodct._files import PARTS_AND_PATHS, read_all
from octodct._truncation import is_truncated, truncation_error


def pillow_refuses(file):
    try:
        pillow(file)
    except OSError:
        return True
    return False


def with_segment(file, marker, body):
    return file[:2] + bytes([255, marker]) + (len(body) + 2).to_bytes(2, "big") + body + file[2:]


def with_stray_bytes(file):
    return file.replace(b"\xff\xdb", b"stray\xff\xdb", 1)


KINDS = {
    "baseline": jpeg(24, 24),
    "progressive": jpeg(24, 24, progressive=True),
    "restarts": jpeg(24, 24, restart_marker_blocks=1),
    "thumbnail": with_segment(jpeg(24, 24), 0xE5, jpeg(8, 8)),
    "another warning first": with_stray_bytes(jpeg(24, 24)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_cut_is_judged_as_by_pillow(host, kind):
    whole = KINDS[kind]
    files = [whole[:size] for size in range(whole.rindex(b"\xff\xc4"), len(whole) + 1)]
    files += [whole[:-2] + bytes(16), whole[:-40] + b"\xff\xd9", whole + b"\xff\xe1trailer"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        batch = host.decode(files, errors="report")
    assert len(batch.warnings) > 20
    for at, file in enumerate(files):
        is_bad = at in batch.errors or (at in batch.warnings and is_truncated(file))
        assert is_bad == pillow_refuses(file), len(file)


def test_a_missing_eoi_is_judged_as_by_pillow():
    files = [jpeg(16, 16, seed)[:-2] for seed in range(100)]
    verdicts = list(map(is_truncated, files))
    assert verdicts == list(map(pillow_refuses, files))
    assert set(verdicts) == {False, True}


def test_a_deep_file_may_lack_its_eoi_but_no_more():
    file = lossless(samples(8, 8))
    assert [is_truncated(file[:size]) for size in (None, -2, -9)] == [False, False, True]


def test_an_unread_file_is_read_again(tmp_path):
    (path := tmp_path / "cut.jpg").write_bytes(jpeg()[:-99])
    files = read_all([path, with_stray_bytes(jpeg())], [7, 8], 1 << 20, PARTS_AND_PATHS)
    error = truncation_error(files, 0)
    assert (error.status, error.index, error.path) == ("truncated", 7, str(path))
    assert truncation_error(files, 1) is None
