"""Seeded damage to shards and their index gives a clear error or the truth."""

import io
import random
import tarfile

import pytest
from test_shards import archive

from octodct._shards import TarShards
from octodct._tar import OFFSET, SIZE, TARGET_OFFSET, TARGET_SIZE, Layout, scan

LONG = "d" * 120
MEMBERS = f"a.jpg a.cls=1 {LONG}/b.1.jpg@../a.jpg {LONG}/b.1.cls>a.cls é.cls=2 é.png é.mask.png"
# Where the size, the type and the link lie in a header, with values that tarfile treats apart.
FIELDS = {
    124: [
        b"\xff" * 10 + b"\xfe\0",
        b"\xff" * 12,
        b"\x80" + b"\x7f" * 11,
        b"-0000001000",
        b"7" * 11,
    ],
    156: [bytes([kind]) for kind in b"01235LKSxg"],
    157: [b"a.jpg\0", b"../..\0", b"\0"],
}
RECORDS = [
    b"13 size=-512\n",
    b"13 size=9999\n",
    b"21 GNU.sparse.size=x\n",
    b"20 GNU.sparse.map=,\n",
]


def with_checksums(contents):
    for start in range(0, len(contents) - 511, 512):
        if contents[start + 257 : start + 262] == b"ustar":
            contents[start + 148 : start + 156] = b" " * 8
            contents[start + 148 : start + 155] = b"%06o\0" % sum(contents[start : start + 512])
    return contents


def damaged(whole, draw):
    contents = bytearray(whole)
    for _ in range(draw.randint(1, 3)):
        block = 512 * draw.randrange(len(whole.rstrip(b"\0")) // 512 + 1)
        field = draw.choice(list(FIELDS))
        at, value = draw.choice(
            [
                (block + field, draw.choice(FIELDS[field])),
                (block, draw.choice(RECORDS)),
                (block + draw.randrange(24), draw.choice([b".", b"/", b"\0", draw.randbytes(1)])),
            ]
        )
        contents[at : at + len(value)] = value
    return with_checksums(contents)


def test_a_damaged_shard_is_refused_or_gives_parts_of_itself(tmp_path):
    path, whole, accepted = tmp_path / "0.tar", archive(MEMBERS), 0
    for seed in range(600):
        draw = random.Random(seed)
        path.write_bytes(damaged(whole, draw))
        try:
            rows = scan(str(path), Layout(draw.choice(["cls", None]), draw.random() < 0.5))
        except ValueError as error:
            assert "0.tar" in str(error), seed
            continue
        accepted += 1
        ends = rows[:, [OFFSET, TARGET_OFFSET]] + rows[:, [SIZE, TARGET_SIZE]]
        assert (rows[:, : TARGET_SIZE + 1] >= 0).all() and (ends <= len(whole)).all(), seed
    assert 60 < accepted < 540


def test_a_name_that_no_path_can_have_is_refused(tmp_path):
    (path := tmp_path / "0.tar").write_bytes(archive("a." * 2046 + "jpg"))
    assert len(TarShards(path, target=None)) == 1
    path.write_bytes(archive("a." * 2046 + "jpeg"))
    with pytest.raises(ValueError, match="too long for a path"):
        TarShards(path, target=None)


def test_a_negative_size_does_not_lead_back_to_its_header(tmp_path):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as shard:
        for name, size in ("a.jpg", 0), ("b.jpg", -512):
            (member := tarfile.TarInfo(name)).size = size
            shard.fileobj.write(member.tobuf(tarfile.GNU_FORMAT))
    (path := tmp_path / "0.tar").write_bytes(file.getvalue())
    with pytest.raises(ValueError, match=r"0\.tar' is no whole"):
        TarShards(path, target=None)


def test_a_damaged_index_is_refused_or_gives_every_sample(tmp_path):
    path, index = tmp_path / "0.tar", tmp_path / "index"
    path.write_bytes(archive(" ".join(f"{number}.jpg" for number in range(300))))
    wanted = TarShards(path, target=None, index=index)._rows.tolist()
    whole = index.read_bytes()
    rows = whole.index(b"rows.npy")
    headers = [*range(200), *range(rows - 30, rows + 160), *range(len(whole) - 140, len(whole))]
    variants = [whole.replace(b"(300, 6)", b"(100, 6)"), whole[:-1], b""]
    for seed in range(400):
        draw, contents = random.Random(seed), bytearray(whole)
        contents[draw.choice(headers)] ^= 1 << draw.randrange(8)
        variants.append(contents)
    for number, contents in enumerate(variants):
        index.write_bytes(contents)
        try:
            assert TarShards(path, target=None, index=index)._rows.tolist() == wanted, number
        except ValueError as error:
            assert "is no index of shards" in str(error), number
