"""The loader on real data sets: shards, streams, other formats, bad files, views and resuming."""

import io
import os
from datetime import timedelta
from itertools import islice

import pytest
import torch
from pictures import PNG, jpeg, pillow, truncated, write_shard
from torch.utils.data import DistributedSampler, Subset
from torchvision.transforms import functional

import octodct
from octodct.torch import CenterCrop, Loader, RandomResizedCrop, TarShards, image_folder

FILES = [jpeg(40 + number, 50 - number, number) for number in range(12)]
PAIRS = [(file, number) for number, file in enumerate(FILES)]
NAMES = "plain", "caf\xe9", "caf\udce9"
CROP = RandomResizedCrop(8)
pytestmark = pytest.mark.filterwarnings("ignore::octodct.DecodeWarning")


def flat(batches):
    return [(images.tolist(), targets.tolist()) for images, targets in batches]


def run(dataset, transform=CROP, **settings):
    return flat(Loader(dataset, transform, **{"batch_size": 5, "seed": 3, **settings}))


def png(file):
    pillow(file).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def test_shards_and_their_index(tmp_path, monkeypatch):
    paths = [tmp_path / "a.tar", tmp_path / "b.tar"]
    for path, pairs in zip(paths, (PAIRS[:7], PAIRS[7:]), strict=True):
        members = {"notes.txt": b""}
        for file, n in pairs:
            members |= {f"x/{n}.cls": b"%d\n" % n, f"x/{n}.JPG": file, f"x/{n}.json": b"[%d]" % n}
        write_shard(path, members)
    shards = TarShards(paths, index=tmp_path / "index")
    assert run(shards, shuffle=True) == run(shards, shuffle=True, num_workers=1)
    assert run(shards, shuffle=True) == run(PAIRS, shuffle=True)
    assert run(Subset(shards, [9, 2])) == run([PAIRS[9], PAIRS[2]])
    assert TarShards(paths, target="json")[8][1] == [8]
    with pytest.raises(ValueError, match=r"'x/0' of .* has no 'txt'"):
        TarShards(paths, target="txt")
    with pytest.raises(ValueError, match="is no index"):
        TarShards(paths, index=paths[0])

    with monkeypatch.context() as patch:
        patch.delattr(TarShards, "_scan")
        assert run(TarShards(paths, index=tmp_path / "index")) == run(PAIRS)
    write_shard(paths[1], {"z.jpg": FILES[0], "z.cls": b"0"})
    assert len(TarShards(paths, index=tmp_path / "index")) == 8


def test_a_folder_takes_no_python_for_each_image(tmp_path, monkeypatch):
    (tmp_path / "only").mkdir()
    for number, file in enumerate(FILES):
        (tmp_path / "only" / f"{number:02}{NAMES[number % 3]}.jpg").write_bytes(file)
    dataset, expected = image_folder(tmp_path), run([(file, 0) for file in FILES])
    monkeypatch.setattr(type(dataset), "__getitem__", None)
    monkeypatch.delattr(octodct._reading, "read_all")
    assert run(dataset) == expected


def test_iterables_rows_and_columns():
    import pyarrow

    expected = run(PAIRS)
    assert run(iter(PAIRS)) == expected
    assert run({"jpg": file, "cls": b"%d" % n} for file, n in PAIRS) == expected
    rows = [{"image": {"bytes": file, "path": None}, "label": n} for file, n in PAIRS]
    assert run(rows) == run(pyarrow.array(rows)) == run(pyarrow.array(FILES)) == expected
    assert run(((n, file) for file, n in PAIRS), unpack=lambda row: row[::-1]) == expected
    assert run(iter(PAIRS), drop_last=True) == expected[:2]
    assert run(pyarrow.array([None, FILES[1]]), errors="skip")[0][1] == [1]


def test_views_details_and_targets_of_any_shape(decoder, route):
    views = [RandomResizedCrop(16), RandomResizedCrop((6, 9)), CenterCrop(10, resize=13)]
    dataset = [(PNG, None), *[(file, torch.ones(n, 4)) for file, n in PAIRS[:5]]]
    settings = {"batch_size": 6, "errors": "skip", "collate_fn": list, "details": True, "seed": 1}
    ((stacks, boxes, details),) = Loader(dataset, views, decoder=decoder, **settings)
    assert [len(each) for each in boxes] == [0, 1, 2, 3, 4]
    for images, of in zip(stacks, details, strict=True):
        assert (of.indices.tolist(), set(of.routes)) == ([1, 2, 3, 4, 5], {route})
        for at, file in enumerate(FILES[:5]):
            assert tuple(of.sizes[at]) == pillow(file).size
            x, y, width, height = of.crops[at].tolist()
            size = of.resized[at].tolist()[::-1]
            image = functional.resized_crop(pillow(file), y, x, height, width, size)
            x, y, width, height = of.windows[at].tolist()
            image = functional.pil_to_tensor(functional.crop(image, y, x, height, width))
            assert torch.equal(images[at], image.flip(2) if of.flips[at] else image)


@pytest.mark.parametrize(
    "transform",
    [
        CROP,
        {"fit": (20, 20), "center": (23, 23), "fill": 114, "mirror": True, "normalize": (0.4, 0.2)},
        {"shorter_side": 30, "longer_side": 33, "center": (9, 9), "resize_like": "torch"},
    ],
)
@pytest.mark.parametrize("channels_last", [False, True])
def test_other_formats_get_the_same_crop_and_place(transform, channels_last, tmp_path):
    (tmp_path / "a.jpg").write_bytes(png(FILES[1]))
    mixed = [PAIRS[0], (tmp_path / "a.jpg", 1), *[(png(file), n) for file, n in PAIRS[2:]]]
    settings = {"channels_last": channels_last, "fallback": True}
    assert run(mixed, transform, **settings) == run(PAIRS, transform, **settings)


def test_the_mode_that_accepts_what_pillow_accepts():
    padded = FILES[0][:-2] + b"junk" * 9 + FILES[0][-2:]
    files = [FILES[0], truncated(), padded, FILES[0][:-2], FILES[0][:200], png(FILES[0]), PNG, b""]
    accepted = {}
    for number, file in enumerate(files):
        try:
            accepted[number] = functional.pil_to_tensor(pillow(file).crop((0, 0, 9, 9))).tolist()
        except OSError:
            continue
    settings = {"batch_size": 9, "errors": "skip", "fallback": "doubtful", "details": True}
    ((images, numbers, details),) = Loader(files, {"crop": (0, 0, 9, 9)}, **settings)
    assert dict(zip(numbers.tolist(), images.tolist(), strict=True)) == accepted
    assert 1 not in accepted and "extraneous" in details.warnings[1]


def test_an_image_too_small_for_its_crop_is_skipped():
    batches = run([(jpeg(9, 9), 0), *PAIRS[1:3]], {"crop": (0, 0, 20, 20)}, errors="skip")
    assert batches[0][1] == [1, 2]


def test_replacing_keeps_every_batch_full():
    dataset = [(file if n in (3, 6, 7) else b"", n) for file, n in PAIRS[:10]]
    batches = run(dataset, CenterCrop(8, resize=8), batch_size=2, errors="replace")
    assert [targets for _, targets in batches] == [[3, 3], [3, 3], [3, 3], [6, 7], [6, 6]]
    assert batches[0][0] == run([PAIRS[3]] * 2, CenterCrop(8, resize=8))[0][0]
    for errors in "skip", "replace":
        with pytest.raises(octodct.DecodeError, match="no image of the epoch decodes"):
            run(dataset[:3], errors=errors)


def train_rank(rank, store):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group("gloo", f"file://{store}", timedelta(seconds=60), 2, rank)
    dataset = [(b"" if n in (1, 3, 4) else file, n) for file, n in PAIRS]
    sampler, seen = DistributedSampler(dataset, shuffle=False), 0
    for images, _ in Loader(dataset, CROP, batch_size=2, sampler=sampler, errors="replace"):
        torch.distributed.all_reduce(count := torch.tensor(len(images)))
        seen += int(count)
    torch.distributed.destroy_process_group()
    assert seen == 12


def test_two_ranks_stay_in_step(tmp_path):
    torch.multiprocessing.start_processes(train_rank, (tmp_path / "s",), 2, start_method="fork")


@pytest.mark.parametrize("is_stream", [False, True])
@pytest.mark.parametrize("done", [0, 2, 4])
def test_resuming(is_stream, done):
    def loader(seed):
        dataset = dict.fromkeys(PAIRS).keys() if is_stream else PAIRS
        return Loader(dataset, CROP, batch_size=3, shuffle=not is_stream, seed=seed)

    whole, stopped, resumed = loader(1), loader(1), loader(2)
    epochs = [flat(whole) for _ in range(3)]
    list(stopped)
    list(islice(stopped, done))
    resumed.load_state_dict(state := stopped.state_dict())
    resumed.set_epoch(1)
    assert resumed.state_dict() == state
    assert [flat(resumed), flat(resumed)] == [epochs[1][done:], epochs[2]]
    with pytest.raises(ValueError, match="version is 3"):
        resumed.load_state_dict(state | {"version": 3})


def test_the_sampler_keeps_its_epoch_during_a_pass():
    class Lazy:
        epoch = 0

        def set_epoch(self, epoch):
            self.epoch = epoch

        def __iter__(self):
            return ((n + self.epoch) % 12 for n in range(12))

    loader = Loader(PAIRS, CROP, sampler=(sampler := Lazy()))
    sampler.set_epoch(3)
    assert [(int(n), sampler.epoch) for _, n in loader] == [((n + 3) % 12, 3) for n in range(12)]
    assert int(next(iter(loader))[1]) == 4


def test_a_batch_that_was_held_back_is_launched_when_it_is_needed(monkeypatch):
    expected = run(PAIRS, batch_size=1, prefetch=0)
    monkeypatch.setattr(octodct._flight, "_launch", lambda planned: None)
    assert run(PAIRS, batch_size=1) == expected


def test_image_folder_lists_every_jpeg_file(tmp_path):
    (tmp_path / "class").mkdir()
    for name in "a.jpg", "b.JFIF", "c.jpe", "d.png", "e.txt":
        (tmp_path / "class" / name).write_bytes(FILES[0])
    assert [path.stem for path, _ in image_folder(tmp_path)] == ["a", "b", "c", "d"]


def test_pytorchs_own_sampler_gives_the_order_that_it_gives_a_dataloader():
    sampler = torch.utils.data.RandomSampler(PAIRS)
    torch.manual_seed(5)
    [(_, expected)] = torch.utils.data.DataLoader(PAIRS, 12, sampler=sampler)
    torch.manual_seed(5)
    assert run(PAIRS, batch_size=12, sampler=sampler)[0][1] == expected.tolist()
