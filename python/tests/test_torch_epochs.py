"""Epochs, ranks and resuming: no sample is lost or repeated, and no two ranks draw alike."""

import json
import os
from datetime import timedelta
from itertools import islice
from pathlib import Path

import pytest
import torch
from pictures import jpeg
from timm.data.distributed_sampler import RepeatAugSampler
from torch.utils.data import (
    BatchSampler,
    DistributedSampler,
    IterableDataset,
    RandomSampler,
    SubsetRandomSampler,
    WeightedRandomSampler,
)

from octodct._state import State
from octodct.torch import Loader, RandomResizedCrop

FILE = jpeg(64, 48)
PAIRS = [(FILE, number) for number in range(32)]
CROP = RandomResizedCrop(4)
# What release 1.1.0 returned from state_dict(), and the batches that it gave from there on.
STATES_1 = json.loads((Path(__file__).parent / "loader-states-1.json").read_text())


class Stream(IterableDataset):
    """Each epoch starts at another sample."""

    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        return iter(PAIRS[self.epoch :] + PAIRS[: self.epoch])


def loader(dataset=PAIRS, transform=CROP, **settings):
    return Loader(dataset, transform, **{"batch_size": 4, "seed": 0, **settings})


def order(batches):
    return [number for batch in batches for number in batch[1].tolist()]


def crops(dataset=PAIRS, **settings):
    batches = loader(dataset, details=True, **settings)
    return [tuple(box) for *_, details in batches for box in details.crops.tolist()]


def test_ranks_that_repeat_a_sample_crop_it_differently():
    samplers = [RepeatAugSampler(PAIRS, 3, rank) for rank in range(3)]
    assert list(samplers[0]) == list(samplers[1]) == list(samplers[2])
    boxes = [crops(sampler=sampler) for sampler in samplers]
    assert all(len(set(of_sample)) == 3 for of_sample in zip(*boxes, strict=True))


def test_a_crop_follows_from_its_position_alone():
    expected = crops()
    assert len(set(expected)) == len(PAIRS)
    assert crops(batch_size=5) == expected
    assert crops([(jpeg(300, 2), 0), *PAIRS[1:]])[1:] == expected[1:]


def test_views_and_functions_draw_numbers_of_their_own():
    drawn = []

    def function(sizes, rng):
        drawn.extend(rng.random(200))
        return {"resize": (4, 4)}

    for (first, second, *_), _ in loader(transform=[CROP, CROP, function, function]):
        assert not torch.equal(first, second)
    assert len(set(drawn)) == len(drawn) == 8 * 2 * 200


@pytest.mark.parametrize("peeked", [1, 3])
def test_a_peek_leaves_the_ranks_in_one_epoch(peeked):
    ranks = [loader(sampler=DistributedSampler(PAIRS, 2, rank)) for rank in (0, 1)]
    list(islice(ranks[0], peeked))
    epochs = [order(ranks[0]) + order(ranks[1]) for _ in range(2)]
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(32))
    assert epochs[0] != epochs[1]


def test_passes_that_are_cut_short():
    alone = loader(shuffle=True)
    assert order(islice(alone, 2)) != order(islice(alone, 2))
    shared = loader(sampler=DistributedSampler(PAIRS, 2, 0))
    assert order(islice(shared, len(shared))) != order(islice(shared, len(shared)))
    assert order(islice(shared, 2)) == order(islice(shared, 2))
    with pytest.warns(RuntimeWarning, match="call set_epoch"):
        next(iter(shared))


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_peek_does_not_use_up_a_loaded_state(is_shared):
    def make():
        sampler = DistributedSampler(PAIRS, 2, 0) if is_shared else None
        return loader(sampler=sampler, shuffle=not is_shared)

    stopped, resumed = make(), make()
    done = order(islice(stopped, 2))
    resumed.load_state_dict(stopped.state_dict())
    next(iter(resumed))
    assert done + order(resumed) == order(make())


def test_a_batch_sampler_gives_the_batches_and_the_epoch():
    sampler = DistributedSampler(PAIRS, 2, 0)
    batches = Loader(PAIRS, CROP, batch_sampler=BatchSampler(sampler, 5, drop_last=True))
    expected = list(sampler)[:15]
    assert (order(batches), len(batches), sampler.epoch) == (expected, 3, 1)


def test_persistent_workers_see_each_epoch():
    batches = loader(Stream(), num_workers=1, persistent_workers=True)
    assert [order(batches)[0] for _ in range(3)] == [0, 1, 2]


def test_an_epoch_that_is_set_on_a_stream_holds():
    batches = loader(stream := Stream())
    stream.set_epoch(5)
    assert [order(batches)[0] for _ in range(2)] == [5, 6]


def test_a_generator_loses_nothing_to_a_peek_and_gives_one_epoch():
    batches = loader(pair for pair in PAIRS)
    assert order(islice(batches, 1)) + order(batches) == list(range(32))
    with pytest.raises(ValueError, match="only one epoch"):
        list(batches)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("dataset_length", {"dataset": PAIRS[:31]}),
        ("sampler_length", {"sampler": DistributedSampler(PAIRS, 2, 0)}),
        ("shuffle", {"shuffle": True}),
        ("batch_size", {"batch_size": 2}),
    ],
)
def test_a_state_fits_only_the_same_order(name, settings):
    list(islice(stopped := loader(), 2))
    with pytest.raises(ValueError, match=f"the state's {name} is"):
        loader(**settings).load_state_dict(stopped.state_dict())


def test_between_epochs_the_ranks_may_change():
    list(stopped := loader(sampler=DistributedSampler(PAIRS, 4, 0)))
    resumed = loader(sampler=DistributedSampler(PAIRS, 2, 0))
    resumed.load_state_dict(stopped.state_dict())
    assert resumed.sampler.epoch == 1


def test_a_state_beyond_the_end_is_refused():
    state = STATES_1["shuffle"]["state"]
    with pytest.raises(ValueError, match="after batch 3, and the epoch has 2"):
        loader(PAIRS[:8]).load_state_dict(state)
    (stream := loader(iter(PAIRS[:8]))).load_state_dict(state)
    with pytest.raises(ValueError, match="after batch 3, and the epoch has 2"):
        list(stream)


def test_what_could_not_be_resumed_is_refused():
    with pytest.raises(ValueError, match="in_order"):
        loader(num_workers=2, in_order=False)
    list(islice(stopped := loader(Stream()), 2))
    with pytest.raises(ValueError, match="the state's workers is 1"):
        loader(Stream(), num_workers=2).load_state_dict(stopped.state_dict())


@pytest.mark.parametrize(
    "make_sampler",
    [
        lambda: RandomSampler(PAIRS),
        lambda: RandomSampler(PAIRS, generator=torch.Generator().manual_seed(1)),
        lambda: SubsetRandomSampler(range(32)),
        lambda: WeightedRandomSampler([1] * 32, 32, replacement=False),
    ],
)
def test_pytorchs_random_samplers_resume(make_sampler):
    running, done = loader(sampler=make_sampler()), []
    list(running)
    for _ in range(2):
        done += order(islice(running, 3))
        state = json.loads(json.dumps(running.state_dict()))
        (running := loader(sampler=make_sampler())).load_state_dict(state)
        assert running.state_dict() == state
    assert sorted(done + order(running)) == list(range(32))


def test_an_interrupted_batch_is_not_counted():
    def collate(targets):
        if 8 in targets:
            raise KeyboardInterrupt
        return torch.tensor(targets)

    stopped, resumed = loader(collate_fn=collate), loader()
    with pytest.raises(KeyboardInterrupt):
        list(stopped)
    resumed.load_state_dict(stopped.state_dict())
    assert order(resumed) == list(range(8, 32))


@pytest.mark.parametrize("kind", STATES_1)
def test_a_state_of_version_1_resumes_with_the_same_samples(kind):
    resumed = {
        "shuffle": lambda: loader(shuffle=True),
        "between epochs": lambda: loader(shuffle=True),
        "distributed": lambda: loader(sampler=DistributedSampler(PAIRS, 2, 1)),
        "stream": lambda: loader(Stream()),
    }[kind]()
    resumed.load_state_dict(STATES_1[kind]["state"])
    assert [order(resumed), order(resumed)] == STATES_1[kind]["passes"]


def skip_on_rank(rank, store):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.distributed.init_process_group("gloo", f"file://{store}", timedelta(seconds=60), 2, rank)
    dataset = [(b"" if number in (1, 3) else FILE, number) for number in range(8)]
    sampler = DistributedSampler(dataset, shuffle=False)
    batches = loader(dataset, batch_size=2, sampler=sampler, errors="skip")
    got = [targets.tolist() for _, targets in batches]
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
    assert got == [[[0, 2], [4, 6]], [[5], [5, 7]]][rank]


@pytest.mark.filterwarnings("ignore::octodct.DecodeWarning")
def test_skipping_leaves_every_rank_as_many_batches(tmp_path):
    torch.multiprocessing.start_processes(skip_on_rank, (tmp_path / "s",), 2, start_method="fork")


def test_a_damaged_state_is_refused_or_can_be_stored_again():
    whole = State(
        seed=1, batch_size=2, epoch=3, batches=4, dataset_length=9, workers=1, generator="00ff"
    ).write()
    for name in whole:
        for value in None, -1, 1 << 64, 0.5, "", "xy", b"00", [], {}:
            try:
                state = State.read(whole | {name: value})
            except (TypeError, ValueError) as error:
                assert f"the state's {name}" in str(error)
            else:
                assert value is None and State.read(json.loads(json.dumps(state.write()))) == state
        rest = {key: value for key, value in whole.items() if key != name}
        if name in ("version", "seed", "batch_size", "epoch", "batches"):
            with pytest.raises((TypeError, ValueError), match=f"the state's {name}"):
                State.read(rest)
