"""The loader against torchvision's and timm's own transforms, with no value different.

`--samples` and `--side` make the main recipes longer and larger.
"""

import io

import numpy as np
import pytest
import timm.data
import torch
from peer_choices import given_numbers
from pictures import PNG, jpeg, pillow, run_examples
from PIL import Image
from recipes import IMAGENET, cropped, files, main_recipes, normalized, single_transforms, training
from torchvision import transforms as v1
from torchvision.transforms import v2

import octodct
from octodct._randomness import EpochNumbers, Randomness
from octodct.steps import Invert
from octodct.torch import Loader

SIDE, SEED = 24, 7
SINGLE = single_transforms(SIDE)


@pytest.fixture(scope="module", params=["device", "host"])
def way(request):
    device = "cuda" if torch.cuda.is_available() else None
    with octodct.Decoder(device, route=request.param) as decoder:
        yield decoder, request.param


def assert_same(ours, theirs, case):
    """Where the peer has drawn noise, it has NaN. Return our noise."""
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), case
    noise = theirs.isnan()
    wrong = int((ours != theirs)[~noise].sum())
    assert wrong == 0, f"{wrong} values differ: {case}"
    return ours[noise].float()


def replay(sources, views, way, finish=lambda tensor: tensor, **settings):
    """Call each view's transform on Pillow's image, with the numbers that the loader had."""
    decoder, route = way
    loader = Loader(
        sources, views, batch_size=50, seed=SEED, decoder=decoder, details=True, **settings
    )
    batches, numbers, noise = list(loader), EpochNumbers(SEED, 0, 0), []
    assert sum(len(indices) for _, indices, _ in batches) == len(sources)
    with given_numbers() as given:
        for view, transform in enumerate(views):
            length = loader._recipe.transforms[view].program.most_draws
            rows = Randomness(numbers, 0, view).rows(len(sources), length)
            for stacks, indices, details in batches:
                assert settings.get("fallback") or set(details[view].routes) == {route}
                for at, index in enumerate(indices.tolist()):
                    given.row = iter(rows[index])
                    theirs = finish(transform(pillow(sources[index])))
                    case = index, details[view].steps[at]
                    noise.append(assert_same(stacks[view][at].cpu(), theirs, case))
    return torch.cat(noise)


@pytest.mark.parametrize("name", main_recipes(SIDE))
def test_main_recipes(name, way, pytestconfig):
    side, count = pytestconfig.getoption("side"), pytestconfig.getoption("samples")
    noise = replay(files(count, side), main_recipes(side)[name], way)
    if name == "DeiT":
        assert len(noise) > 1000 and abs(noise.mean()) < 0.1 and abs(noise.std() - 1) < 0.1


@pytest.mark.parametrize("name", SINGLE)
def test_each_transform(name, way):
    replay(files(32, SIDE), [SINGLE[name]], way)


def test_other_formats_take_the_same_steps(way):
    sources = files(24, SIDE)
    for at, mode in enumerate(["RGB", "L", "P", "RGBA"] * 3):
        pillow(sources[2 * at]).convert(mode).save(file := io.BytesIO(), "PNG")
        sources[2 * at] = file.getvalue()
    recipes = main_recipes(SIDE)
    replay(sources, recipes["DeiT"] + recipes["DINO"][1:3], way, fallback=True)


def test_the_loaders_dtype_and_layout_come_last(way):
    views = [*main_recipes(SIDE)["DeiT"], SINGLE["v2 on tensors"]]
    settings = {"dtype": torch.bfloat16, "channels_last": True}
    noise = replay(files(32, SIDE), views, way, torch.Tensor.bfloat16, **settings)
    assert abs(noise.std() - 1) < 0.1


def test_the_loader_normalizes_what_the_transform_leaves_as_bytes(way):
    transform = v1.Compose(cropped(v1, SIDE))
    replay(files(4, SIDE), [transform], way, v1.Compose(normalized(v1)), normalize=IMAGENET)


def test_older_timm_ends_in_an_array_for_its_prefetcher(way):
    transform = v1.Compose([*cropped(v1, SIDE), timm.data.ToNumpy()])
    replay(files(4, SIDE), [transform], way, torch.from_numpy)


def test_a_torchvision_that_resizes_bytes_as_floats_is_refused(monkeypatch):
    """Release 0.16 does so on a processor with AVX-512."""
    resize = v2.functional.resize

    def as_floats(image, *arguments, **settings):
        return resize(image.float(), *arguments, **settings).round().byte()

    monkeypatch.setattr(v2.functional, "resize", as_floats)
    with pytest.raises(ValueError, match="Resize: on a tensor"):
        Loader([], v2.Compose([v2.ToImage(), v2.Resize(9)]))


@pytest.mark.filterwarnings("ignore:skipped image 1")
def test_sizes_may_follow_the_image():
    transform = v1.Compose([v1.Resize(16), v1.ToTensor()])
    sources = [jpeg(48, 32), PNG, jpeg(24, 16, 1), jpeg(32, 48)]
    ((images, _),) = Loader(sources[:3], transform, batch_size=3, errors="skip")
    assert torch.equal(images, torch.stack([transform(pillow(sources[at])) for at in (0, 2)]))
    with pytest.raises(ValueError, match="shape"):
        list(Loader(sources, transform, batch_size=4, errors="skip"))


@pytest.mark.filterwarnings("ignore:skipped image 1")
def test_an_image_that_is_too_small_is_a_bad_sample():
    loader = Loader([jpeg(48, 32), jpeg(20, 40)], v1.RandomCrop(30), batch_size=2, errors="skip")
    assert [indices.tolist() for _, indices in loader] == [[0]]
    assert "must lie inside the 20x40 image" in str(loader.skipped[1])


def test_choices_follow_the_position_and_not_the_batch():
    def epochs(**settings):
        loader = Loader(files(12, SIDE), *main_recipes(SIDE)["DeiT"], **settings)
        return [torch.cat([images for images, _ in loader]) for _ in range(2)]

    first, second = epochs(batch_size=5, seed=1)
    assert all(map(torch.equal, (first, second), epochs(batch_size=12, seed=1)))
    for other in second, epochs(batch_size=5, seed=2)[0]:
        assert not any(map(torch.equal, first, other))


def test_the_matrix_leads_a_mark_to_where_it_went():
    pixels = np.zeros((60, 80, 3), np.uint8)
    pixels[26:32, 41:47] = 255
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=100)
    moves = v2.RandomAffine(40, (0.1, 0.1), (0.8, 1.2), 10, "bilinear"), v2.RandomVerticalFlip()
    transform = v2.Compose([v2.Pad([9, 2]), *cropped(v2, (50, 70), *moves, scale=(0.7, 1))])
    ((images, _, details),) = Loader(
        [file.getvalue()] * 20, transform, batch_size=20, details=True, seed=0
    )
    weights = images[:, 0].double().where(images[:, 0] > 8, 0)
    weights /= weights.sum((1, 2), keepdim=True)
    found = [weights.sum(axis) @ (torch.arange(n).double() + 0.5) for axis, n in ((1, 70), (2, 50))]
    expected = details.matrices @ torch.tensor([44, 29, 1]).double()
    assert (torch.stack(found, 1) - expected).abs().max() < 0.2


@pytest.mark.parametrize("more", [[], [v1.Pad(2, fill=-1.5)]])
def test_the_listed_steps_make_the_sample_again(more, host):
    sources = files(32, SIDE)
    settings = {"batch_size": 32, "details": True, "channels_last": True}
    transform = v1.Compose([*main_recipes(SIDE)["DeiT"], *more])
    ((images, _, details),) = Loader(sources, transform, **settings)
    for source, image, steps in zip(sources, images, details.steps, strict=True):
        again = octodct.decode(source, steps=steps, normalize=IMAGENET)
        assert np.array_equal(again, image.permute(1, 2, 0))


def test_decoding_options_make_the_image_that_the_transform_is_given():
    exif = Image.Exif()
    exif[0x112] = 6
    sources = [jpeg(70, 45, seed, exif=exif) for seed in range(8)]
    options = {"scale": 0.5, "orient": True, "srgb": True}
    decoded = []
    for source in sources:
        Image.fromarray(octodct.decode(source, **options)).save(file := io.BytesIO(), "PNG")
        decoded.append(file.getvalue())
    settings = {"transform": training(SIDE), "batch_size": 8, "seed": 0}
    ((ours, _),) = Loader(sources, **settings, **options)
    ((expected, _),) = Loader(decoded, **settings, fallback=True)
    assert torch.equal(ours, expected)


def test_the_manuals_examples(tmp_path, monkeypatch):
    heading = "Several views, boxes and masks"
    names = run_examples(heading, tmp_path, monkeypatch, page="docs/training.md")
    assert [crops.shape[-1] for crops in names["crops"]] == [224] * 2 + [96] * 8
    assert names["details"][0].matrices.shape == (4, 2, 3)


class Jitter(v1.ColorJitter):
    pass


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([v1.GaussianBlur(3)], "GaussianBlur"),
        ([v2.RandomApply([v2.RandomPerspective()])], "match RandomPerspective"),
        ([Jitter(0.1)], "Jitter"),
        ([lambda image: image], "lambda"),
        ([v1.ToTensor(), v1.ColorJitter(0.1)], "ColorJitter: on a tensor"),
        ([v2.ToImage(), v2.RandAugment()], "RandAugment: on a tensor"),
        ([v1.PILToTensor(), v1.Resize(9)], "Resize: on a tensor"),
        ([v2.ToImage(), v2.Resize(9, antialias=False)], "Resize: on a tensor"),
        ([v1.Resize(9, v1.InterpolationMode.HAMMING)], "Resize: .*hamming"),
        ([v1.RandomApply([v1.ToTensor()])], "ToTensor: it stands inside"),
        ([v1.ToTensor(), v1.RandomErasing(value="random"), v1.Normalize(0.5, 2)], "noise must"),
        ([v1.Grayscale()], "Grayscale: .*num_output_channels=3"),
        ([v1.Pad(1, fill=300)], "Pad: 300 is no colour"),
        ([v1.ToTensor(), v1.ConvertImageDtype(torch.float64)], "float64"),
        ([v1.RandAugment(65)], "65 steps"),
        ([training(SIDE, auto_augment="augmix-m5")], "AugMixAugment"),
    ],
)
def test_what_cannot_be_matched_is_refused_by_name(parts, message):
    with pytest.raises(ValueError, match=message):
        Loader([], v1.Compose(parts))


@pytest.mark.parametrize(
    "option", [{"mirror": True}, {"filter": "box"}, {"fill": 0}, {"normalize": IMAGENET}]
)
def test_options_that_are_the_transforms_business_are_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        Loader([], training(SIDE), **option)


@pytest.mark.parametrize(
    ("transform", "message"), [(None, "None is no transform"), ([Invert()], "give {'steps'")]
)
def test_what_is_no_transform_is_refused_at_once(transform, message):
    with pytest.raises(TypeError, match=message):
        Loader([], transform)


@pytest.mark.parametrize("convert", [v2.Identity(), v1.ToTensor()])
def test_a_data_set_that_decodes_is_told_not_to(convert):
    with pytest.raises(TypeError, match="leave its images undecoded"):
        list(Loader([(convert(pillow(jpeg(8, 8))), 0)], training(SIDE)))


def test_an_image_of_another_format_names_the_fallback():
    loader = Loader([PNG, b"", jpeg(8, 8)], training(SIDE), batch_size=3, errors="skip")
    with pytest.warns(octodct.DecodeWarning):
        list(loader)
    assert ["fallback=True" in str(error) for error in loader.skipped.values()] == [True, False]
    assert loader.skipped[0].status == "not-jpeg"


def test_timms_collate_functions_are_refused_at_once():
    for collate in timm.data.FastCollateMixup(), timm.data.loader.fast_collate:
        with pytest.raises(TypeError, match="only the targets"):
            Loader([], training(SIDE), collate_fn=collate)


def test_a_new_transform_applies_from_the_next_pass():
    sources = files(2, SIDE)
    loader = Loader(sources, training(SIDE))
    batches = iter(loader)
    next(batches)
    loader.transform = [smaller := timm.data.create_transform(SIDE // 2)]
    assert next(batches)[0].shape == (1, 3, SIDE, SIDE)
    for source, ([images], _) in zip(sources, loader, strict=True):
        assert torch.equal(images[0], smaller(pillow(source)))


def test_a_border_that_leaves_nothing_is_named_so():
    with pytest.raises(octodct.DecodeError, match="crop 34x0"):
        list(Loader([jpeg(40, 4)], SINGLE["timm TrimBorder"]))
