"""The PyTorch loader against torchvision on Pillow images."""

import numpy as np
import pytest
import torch
from pictures import PNG, assert_identical, jpeg, run_examples, truncated
from PIL import Image
from torch.utils.data import DistributedSampler
from torchvision import datasets, transforms
from torchvision.transforms import functional

import octodct
from octodct.torch import CenterCrop, Loader, RandomResizedCrop, image_folder, tensors

NUMBERED = [(jpeg(40 + number, 50, number), number) for number in range(12)]
SAME = [(NUMBERED[0][0], number) for number in range(12)]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("classes")
    for number in range(10):
        folder = root / f"class {number % 3}"
        folder.mkdir(exist_ok=True)
        mode = ["RGB", "L", "CMYK", "RGB"][number % 4]
        file = jpeg(60 + 11 * number, 150 - 9 * number, number, mode, progressive=number == 7)
        (folder / f"{number}.JPEG").write_bytes(file)
    return root


class Recorded:
    def __init__(self, transform):
        self.transform, self.options = transform, []

    def __call__(self, sizes, rng):
        options = self.transform(sizes, rng)
        self.options += options
        return options


def epoch(loader):
    images, targets = zip(*loader, strict=True)
    return torch.cat(images).cpu(), torch.cat(targets).tolist()


def check_training(root, **settings):
    crops = Recorded(RandomResizedCrop((24, 32)))
    images, targets = epoch(Loader(image_folder(root), crops, batch_size=4, seed=1, **settings))
    reference = datasets.ImageFolder(root)
    assert targets == reference.targets
    assert {options["mirror"] for options in crops.options} == {False, True}
    for (picture, _), options, image in zip(reference, crops.options, images, strict=True):
        x, y, width, height = options["crop"]
        expected = functional.resized_crop(picture, y, x, height, width, [24, 32])
        expected = functional.hflip(expected) if options["mirror"] else expected
        assert_identical(image, functional.pil_to_tensor(expected), options)


def test_training_batches_are_torchvisions(root, decoder):
    check_training(root, decoder=decoder)


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_workers(root, start):
    decoder = octodct.Decoder(route="device")
    check_training(root, decoder=decoder, num_workers=1, multiprocessing_context=start)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_validation_batches_are_torchvisions(root, layout):
    steps = [transforms.Resize(40), transforms.CenterCrop((30, 35)), transforms.PILToTensor()]
    reference = datasets.ImageFolder(root, transforms.Compose(steps))
    transform = CenterCrop((30, 35), resize=40)
    channels_last = layout == torch.channels_last
    ((images, _),) = Loader(
        image_folder(root), transform, batch_size=16, channels_last=channels_last
    )
    assert images.is_contiguous(memory_format=layout)
    assert_identical(images, torch.stack([image for image, _ in reference]))


@pytest.mark.parametrize("size", [(500, 375), (1000, 30), (30, 1000), (1, 1)])
def test_boxes_are_distributed_as_torchvisions(size):
    torch.manual_seed(0)
    count, image = 3000, torch.empty(1, size[1], size[0])
    get = transforms.RandomResizedCrop.get_params
    theirs = np.array([get(image, [0.08, 1], [3 / 4, 4 / 3]) for _ in range(count)])[
        :, [1, 0, 3, 2]
    ]
    options = RandomResizedCrop(8)(np.array([size] * count), np.random.default_rng(0))
    ours = np.array([each["crop"] for each in options])
    assert (ours[:, :2] >= 0).all() and (ours[:, :2] + ours[:, 2:] <= size).all()
    for column in range(4):  # Kolmogorov-Smirnov, at a significance of 0.001.
        steps = np.arange(max(size) + 1)[:, None]
        gap = (ours[:, column] <= steps).mean(axis=1) - (theirs[:, column] <= steps).mean(axis=1)
        assert abs(gap).max() < 1.95 * (2 / count) ** 0.5


def test_the_seed_and_the_epoch_fix_everything():
    def loader(**settings):
        return Loader(NUMBERED, RandomResizedCrop(8), batch_size=5, shuffle=True, **settings)

    def same(one, other):
        return torch.equal(one[0], other[0]) and one[1] == other[1]

    running = loader(seed=7)
    first, second = epoch(running), epoch(running)
    assert sorted(first[1]) == list(range(12)) != first[1] != second[1]
    assert same(first, epoch(loader(seed=7, num_workers=2)))
    assert not same(first, epoch(loader(seed=8)))
    resumed = loader(seed=7)
    resumed.set_epoch(1)
    assert same(second, epoch(resumed))

    runs = [epoch(torch.manual_seed(seed) and loader()) for seed in (1, 1, 2)]
    assert same(runs[0], runs[1]) and not same(runs[0], runs[2])


def test_indices_and_sizes_are_integers_of_any_type():
    dataset = [*NUMBERED[:2], (PNG, 2)]
    expected, _ = epoch(Loader(NUMBERED[1::-1], CenterCrop(8, resize=9)))
    for size in np.int64(8), [8], np.array([8, 8]):
        settings = {"sampler": torch.tensor([2, 1, 0]), "batch_size": np.int64(2), "errors": "skip"}
        loader = Loader(dataset, CenterCrop(size, resize=np.int64(9)), **settings)
        with pytest.warns(octodct.DecodeWarning, match="image 2: "):
            images, targets = epoch(loader)
        assert_identical(images, expected)
        assert (targets, loader.skipped[2].index) == ([1, 0], 2)
    with pytest.raises(ValueError, match=r"size is \(3, 8, 8\)"):
        epoch(Loader(dataset, RandomResizedCrop((3, 8, 8))))


@pytest.mark.parametrize(
    ("device", "name"), [(None, None), ("cpu", None), (0, "cuda:0"), ("cuda:1", "cuda:1")]
)
def test_a_device_means_what_it_does_in_pytorch(device, name, host, monkeypatch):
    names = []
    monkeypatch.setattr(octodct.torch, "Decoder", lambda name, **_: names.append(name) or host)
    Loader(NUMBERED, RandomResizedCrop(8), device=device)
    assert names == [name]


@pytest.mark.parametrize("name", ["batch_sampler", "format", "generator"])
def test_what_the_loader_does_itself_is_not_passed_on(name):
    with pytest.raises(TypeError, match=f"takes no {name}"):
        Loader(NUMBERED, RandomResizedCrop(8), **{name: object()})


def test_length_and_drop_last():
    for drop_last, sizes in (False, [5, 5, 2]), (True, [5, 5]):
        loader = Loader(NUMBERED, RandomResizedCrop(8), batch_size=5, drop_last=drop_last)
        assert ([len(images) for images, _ in loader], len(loader)) == (sizes, len(sizes))


def test_distributed_ranks_share_the_files_but_not_the_crops():
    samplers = [DistributedSampler(SAME, 2, rank) for rank in (0, 1)]
    loaders = [
        Loader(SAME, RandomResizedCrop(8), batch_size=4, sampler=s, seed=0) for s in samplers
    ]
    (images, targets), (other_images, other_targets) = map(epoch, loaders)
    assert sorted(targets + other_targets) == list(range(12))
    assert not torch.equal(images, other_images)

    reference = DistributedSampler(SAME, 2, 0)
    for number, set_it in (1, False), (5, True), (5, True), (6, False):
        if set_it:
            samplers[0].set_epoch(number)
        reference.set_epoch(number)
        assert epoch(loaders[0])[1] == list(reference)


@pytest.mark.parametrize("num_workers", [0, 1])
def test_bad_files_are_skipped_with_a_report(tmp_path, num_workers):
    (tmp_path / "fake.jpg").write_bytes(PNG)
    good = [file for file, _ in NUMBERED[:3]]
    sources = [good[0], tmp_path / "fake.jpg", tmp_path / "gone.jpg", b"", *good[1:], truncated()]
    dataset = [(source, {"at": (at, str(at))}) for at, source in enumerate(sources)]
    transform = CenterCrop(8, resize=8)
    settings = {"batch_size": 2, "num_workers": num_workers, "strict": True}

    loader = Loader(dataset, transform, errors="skip", **settings)
    with pytest.warns(octodct.DecodeWarning, match="skipped") as caught:
        batches = list(loader)
    assert sum(warning.category is octodct.DecodeWarning for warning in caught) == 4
    assert [targets["at"][0].tolist() for _, targets in batches] == [[0], [4, 5]]
    assert [list(targets["at"][1]) for _, targets in batches] == [["0"], ["4", "5"]]
    expected, _ = epoch(Loader(NUMBERED[:3], transform))
    assert_identical(torch.cat([images for images, _ in batches]), expected)
    assert list(loader.skipped) == [1, 2, 3, 6]
    assert loader.skipped[1].path == str(tmp_path / "fake.jpg")
    assert isinstance(loader.skipped[2], FileNotFoundError)
    assert loader.skipped[6].index == 6

    with pytest.raises(octodct.DecodeError, match=r"fake\.jpg"):
        list(Loader(dataset, transform, **settings))


@pytest.mark.filterwarnings("ignore::octodct.DecodeWarning")
def test_a_transform_that_suits_no_image_is_an_error():
    loader = Loader(NUMBERED, CenterCrop(32, resize=16), errors="skip")
    with pytest.raises(octodct.DecodeError, match=r"centre crop 32x32.* must lie inside"):
        list(loader)


def test_tensors_share_the_arrays_memory(host):
    images = host.decode([NUMBERED[0][0], PNG], errors="report").images
    tensor, missing = tensors(images)
    assert (tensor.data_ptr(), missing) == (images[0].ctypes.data, None)


def test_the_manual(tmp_path, monkeypatch):
    names = run_examples("Train a model", tmp_path, monkeypatch, page="docs/training.md")
    assert names["images"].shape == (6, 3, 224, 224)


def test_the_readme(tmp_path, monkeypatch):
    names = run_examples("octodct", tmp_path, monkeypatch, page="README.md")
    assert names["images"].shape == (6, 3, 224, 224)


def test_the_manual_s_server(tmp_path, monkeypatch):
    names = run_examples("Serve a model", tmp_path, monkeypatch, page="docs/serving.md")
    timm = names["timm"]
    transform = timm.data.create_transform(**timm.data.resolve_data_config(model=names["model"]))
    assert torch.equal(names["images"][0].cpu(), transform(Image.open("photo.jpg")))
    assert list(names["batch"].errors) == [1] and not names["images"][1].any()
