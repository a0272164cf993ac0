"""The loader under Lightning's Trainer, on one process and on two."""

import json

import lightning
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from pictures import jpeg
from torch.utils.data import IterableDataset

from octodct.torch import Loader, RandomResizedCrop

PAIRS = [(jpeg(), number) for number in range(16)]
pytestmark = pytest.mark.filterwarnings("ignore:::lightning", "ignore::UserWarning")


class UnsizedStream(IterableDataset):
    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        return iter(PAIRS[self.epoch :] + PAIRS[: self.epoch])


class Stream(UnsizedStream):
    def __len__(self):
        return len(PAIRS)


def make_loader(dataset=PAIRS, **settings):
    return Loader(dataset, RandomResizedCrop(4), batch_size=4, seed=1, normalize=(0, 1), **settings)


class Recorder(lightning.LightningModule):
    """Writes each step's epoch, targets and sum of pixels to a file for its rank."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.steps = folder, []
        self.weight = torch.nn.Parameter(torch.ones(()))

    def train_dataloader(self):
        return make_loader(shuffle=True)

    def training_step(self, batch, number):
        images, targets = batch
        assert images.dtype == torch.float32
        self.steps.append([self.current_epoch, targets.tolist(), float(images.sum())])
        return self.weight * images.mean()

    def predict_step(self, batch, number):
        return batch[1].tolist()

    def on_train_end(self):
        (self.folder / f"{self.global_rank}.json").write_text(json.dumps(self.steps))

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def make_trainer(**settings):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return lightning.Trainer(accelerator="cpu", max_epochs=3, **quiet, **settings)


def fit(folder, loader, ranks, checkpoint=None):
    """Return each rank's steps, and keep a checkpoint of every step and of every epoch."""
    callbacks = [
        ModelCheckpoint(folder, "{step}", save_top_k=-1, every_n_train_steps=1),
        ModelCheckpoint(folder, "{epoch}", save_top_k=-1),
    ]
    strategy = "ddp_fork" if ranks > 1 else "auto"
    trainer = make_trainer(devices=ranks, strategy=strategy, callbacks=callbacks)
    trainer.fit(Recorder(folder), loader, ckpt_path=checkpoint)
    return [json.loads((folder / f"{rank}.json").read_text()) for rank in range(ranks)]


def check_resuming(tmp_path, make, ranks):
    whole = fit(tmp_path / "whole", make(), ranks)
    each = len(PAIRS) // 4 // ranks
    for epoch in range(3):
        seen = [n for steps in whole for at, targets, _ in steps if at == epoch for n in targets]
        assert sorted(seen) == list(range(16))
    assert whole[0][0][2] != whole[0][each][2]
    for name, done in ("epoch=0", each), (f"step={each + 1}", each + 1), (f"step={each}", each):
        resumed = fit(tmp_path / name, make(), ranks, tmp_path / "whole" / f"{name}.ckpt")
        assert resumed == [steps[done:] for steps in whole], name


@pytest.mark.parametrize(
    "make",
    [
        lambda: make_loader(shuffle=True),
        lambda: make_loader(sampler=range(16)),
        lambda: make_loader(Stream()),
    ],
    ids=["shuffle", "sampler", "stream"],
)
def test_one_process_resumes(tmp_path, make):
    check_resuming(tmp_path, make, 1)


def test_a_stream_without_a_length_loses_no_batch(tmp_path):
    """Lightning then takes each batch one step early, and the first before it sets the epoch."""
    (whole,) = fit(tmp_path / "whole", make_loader(UnsizedStream()), 1)
    assert [whole] == fit(tmp_path / "sized", make_loader(Stream()), 1)

    def resume(name):
        checkpoint = tmp_path / "whole" / f"{name}.ckpt"
        return fit(tmp_path / name, make_loader(UnsizedStream()), 1, checkpoint)[0]

    for done in 3, 4, 5:
        assert resume(f"step={done}") == whole[done:], done
    # From an epoch's own checkpoint, Lightning gives the loader no state.
    resumed = resume("epoch=0")
    assert sorted(n for _, targets, _ in resumed[:4] for n in targets) == list(range(16))
    assert resumed[4:] == whole[8:]


@pytest.mark.parametrize("is_from_hook", [False, True])
def test_two_ranks_share_each_epoch_and_resume(tmp_path, monkeypatch, is_from_hook):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("MASTER_ADDR", "127.0.0.1")
    check_resuming(tmp_path, lambda: None if is_from_hook else make_loader(shuffle=True), 2)


@pytest.mark.parametrize("dataset", [PAIRS, Stream(), dict.fromkeys(PAIRS).keys()])
def test_predicting(tmp_path, dataset):
    trainer = make_trainer(devices=1, enable_checkpointing=False)
    predicted = trainer.predict(Recorder(tmp_path), make_loader(dataset))
    assert predicted == torch.arange(16).view(4, 4).tolist()
