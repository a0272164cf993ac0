"""The loader after Accelerate's prepare() and Ray Train's prepare_data_loader()."""

import json
import os
from types import SimpleNamespace

import pytest
import torch
from accelerate import Accelerator, skip_first_batches
from pictures import jpeg
from torch.utils.data import DataLoader, DistributedSampler

from octodct import DecodeError, DecodeWarning
from octodct.torch import CenterCrop, Loader, RandomResizedCrop

PAIRS = [(jpeg(16 + number, 16), number) for number in range(16)]


def make_loader(dataset=PAIRS, transform=None, **settings):
    return Loader(
        dataset, transform or CenterCrop(8, resize=8), batch_size=4, normalize=(0, 1), **settings
    )


def check_epoch(loader):
    """Return the targets, having checked that each came with its own image."""
    expected, seen = torch.cat([images for images, _ in make_loader()]), []
    for images, targets in loader:
        assert torch.equal(images, expected[targets])
        seen += targets.tolist()
    return seen


def rebuilt(loader, **settings):
    return DataLoader(loader.dataset, 4, collate_fn=loader.collate_fn, **settings)


def run_rank(rank, folder):
    ranks = {"RANK": rank, "LOCAL_RANK": rank, "WORLD_SIZE": 2, "LOCAL_WORLD_SIZE": 2}
    os.environ.update({name: str(value) for name, value in ranks.items()}, GLOO_SOCKET_IFNAME="lo")
    os.environ.update(MASTER_ADDR="127.0.0.1", OMP_NUM_THREADS="1")
    torch.distributed.init_process_group("gloo", f"file://{folder}/group", rank=rank, world_size=2)
    accelerator = Accelerator(cpu=True)
    shared = make_loader(sampler=DistributedSampler(PAIRS))
    assert accelerator.prepare(shared) is shared
    shuffled, plain = accelerator.prepare(make_loader(shuffle=True, seed=rank), make_loader())
    epochs = [check_epoch(loader) for loader in (shuffled, shuffled, plain, shared)]
    (folder / f"{rank}.json").write_text(json.dumps(epochs))


def test_accelerate_gives_two_ranks_their_shares(tmp_path):
    torch.multiprocessing.start_processes(run_rank, (tmp_path,), 2, start_method="fork")
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))
    assert [sorted(a + b) for a, b in zip(first, second, strict=True)] == [list(range(16))] * 4
    assert first[0] != first[1]


def test_accelerate_skips_batches():
    assert check_epoch(skip_first_batches(make_loader(), 1)) == list(range(4, 16))


def test_ray_train_gives_two_ranks_their_shares(monkeypatch):
    import ray.train
    from ray.train.v2.torch.train_loop_utils import prepare_data_loader

    seen = []
    monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 2)
    for rank in range(2):
        context = SimpleNamespace(get_world_size=lambda: 2, get_world_rank=lambda rank=rank: rank)
        monkeypatch.setattr(ray.train, "get_context", lambda context=context: context)
        monkeypatch.setattr(torch.distributed, "get_rank", context.get_world_rank)
        seen += check_epoch(prepare_data_loader(make_loader(shuffle=True), move_to_device=False))
    assert sorted(seen) == list(range(16))


def test_a_rebuilt_loader_decodes_in_workers():
    assert check_epoch(rebuilt(make_loader(), num_workers=1)) == list(range(16))


def test_a_rebuilt_loader_draws_new_crops():
    loader = rebuilt(make_loader(PAIRS[:4], RandomResizedCrop(8), collate_fn=list))
    ((first, targets),), ((second, _),) = loader, loader
    assert targets == [0, 1, 2, 3]
    assert not torch.equal(first, second)


def test_a_rebuilt_loader_mends_or_raises():
    pairs = [PAIRS[0], *[(b"bad", 1)] * 7]
    batches = iter(rebuilt(make_loader(pairs, errors="replace")))
    with pytest.warns(DecodeWarning):
        assert next(batches)[1].tolist() == [0] * 4
    with pytest.raises(DecodeError):
        next(batches)


@pytest.mark.parametrize(("dataset", "details"), [([jpeg()], False), (PAIRS, True)])
def test_a_rebuilt_loader_makes_up_no_indices(dataset, details):
    with pytest.raises(ValueError, match="DistributedSampler"):
        list(rebuilt(make_loader(dataset, details=details)))
