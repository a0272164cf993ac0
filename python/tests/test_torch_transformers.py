"""Wrapped image processors against the originals, with no key, type or value different."""

import copy
import io
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from pictures import jpeg, pillow, run_examples, truncated
from PIL import Image, ImageOps

import octodct
from octodct.transformers import wrap

pytestmark = pytest.mark.filterwarnings("ignore:Passing `min_pixels`")

DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
SHAPES = [(200, 150), (133, 211), (301, 75), (37, 51), (64, 64), (45, 190)]
FILES = [
    jpeg(*size, seed, {1: "L", 2: "CMYK"}.get(seed, "RGB")) for seed, size in enumerate(SHAPES)
]
GRID = [[32, 64], [64, 32], [64, 64], [96, 32], [32, 96]]
SCAN = {
    "do_pan_and_scan": True,
    "pan_and_scan_min_crop_size": 40,
    "pan_and_scan_max_num_crops": 4,
    "pan_and_scan_min_ratio_to_activate": 1.2,
}
TILES = {"size": {"longest_edge": 120}, "max_image_size": {"longest_edge": 36}}
PROCESSORS = [
    ("Qwen2VL", {"max_pixels": 20_000}),
    ("Qwen2VL", {"patch_size": 16, "temporal_patch_size": 1, "do_normalize": False}),
    ("Qwen2VL", {"merge_size": 3, "do_rescale": False, "do_normalize": False}),
    ("Siglip2", {"max_num_patches": 40}),
    ("Gemma3", {"size": 56}),
    ("Gemma3", {"size": 56, **SCAN}),
    ("Llava", {"size": 48, "crop_size": 48}),
    ("Llava", {"size": 48, "crop_size": 48, "do_pad": True}),
    ("LlavaNext", {"size": 32, "crop_size": 32, "image_grid_pinpoints": GRID}),
    ("LlavaNext", {"size": 28, "crop_size": 24, "image_grid_pinpoints": GRID}),
    ("Idefics3", {**TILES, "return_row_col_info": True}),
    ("Idefics3", {**TILES, "do_resize": False, "max_image_size": {"longest_edge": 70}}),
    ("Idefics3", {**TILES, "do_image_splitting": False, "do_pad": False}),
    ("SmolVLM", TILES),
    ("CLIP", {"size": 40, "crop_size": 51}),
    ("Bit", {"size": {"shortest_edge": 40, "longest_edge": 90}, "crop_size": 37}),
    ("ViT", {"size": 48, "do_rescale": False}),
    (
        "Siglip",
        {"size": {"max_height": 50, "max_width": 60}, "do_center_crop": True, "crop_size": 9},
    ),
    ("ConvNext", {"size": 48}),
]
CASES = [(kind + "ImageProcessor" + end, own) for kind, own in PROCESSORS for end in ("", "Pil")]
CASES.append(("DINOv3ViTImageProcessor", {"size": 48}))


def png(mode):
    file = io.BytesIO()
    pillow(jpeg(90, 70), mode).save(file, "PNG")
    return file.getvalue()


def assert_same(ours, theirs):
    assert type(ours) is type(theirs)
    if isinstance(theirs, transformers.BatchFeature):
        assert list(ours) == list(theirs)
        for key in theirs:
            assert_same(ours[key], theirs[key])
    elif isinstance(theirs, list):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair)
    elif isinstance(theirs, torch.Tensor):
        assert ours.dtype == theirs.dtype
        assert torch.equal(ours.cpu(), theirs)
    else:
        assert np.asarray(ours).dtype == np.asarray(theirs).dtype
        assert np.array_equal(ours, theirs)


@pytest.fixture
def routes(monkeypatch):
    """The route of each image that is decoded from now on, or its error."""
    taken, decode = [], octodct.Decoder.decode

    def record(*arguments, **options):
        batch = decode(*arguments, **options)
        taken.extend(batch.errors.get(at, route) for at, route in enumerate(batch.routes))
        return batch

    monkeypatch.setattr(octodct.Decoder, "decode", record)
    return taken


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("name", "settings"), CASES)
def test_files_on_the_device(name, settings, device, routes):
    processor = getattr(transformers, name)(**copy.deepcopy(settings))
    wrapped = wrap(processor, device, decoder={"route": "device"})
    routes.clear()
    ours = wrapped(FILES, return_tensors="pt")
    assert set(routes) == {"device"}
    assert ours["pixel_values"].device.type == device
    assert_same(ours, processor([pillow(file) for file in FILES], return_tensors="pt"))


@pytest.mark.parametrize(("name", "settings"), CASES)
def test_mixed_and_nested_images_in_the_processors_own_types(name, settings):
    processor = getattr(transformers, name)(**copy.deepcopy(settings))
    wrapped = wrap(processor, decoder={"route": "host"})
    image, array = pillow(jpeg(71, 160)), np.array(pillow(jpeg(120, 41)))
    ours = [[FILES[0], image], [png("P"), array]]
    theirs = [[pillow(FILES[0]), image], [pillow(png("P")), array]]
    for kind in None, "np":
        assert_same(wrapped(ours, return_tensors=kind), processor(theirs, return_tensors=kind))
    assert_same(wrapped(FILES[0]), processor(pillow(FILES[0])))
    assert_same(wrapped(image), processor(image))


@pytest.mark.parametrize("device", DEVICES)
def test_arguments_of_the_call(device):
    processor = transformers.Qwen2VLImageProcessor()
    settings = {"min_pixels": 784, "max_pixels": 5000, "resample": 2, "return_tensors": "pt"}
    image = pillow(FILES[1])
    for images in [FILES[0], image], [pillow(FILES[0]), image]:
        ours = wrap(processor)(images, device=device, **settings)
        assert ours["pixel_values"].device.type == device
        assert_same(ours, processor([pillow(FILES[0]), image], **settings))


def test_files_are_upright_as_the_processors_own_paths_are(tmp_path):
    exif = Image.Exif()
    exif[0x112] = 6
    file, path = jpeg(90, 60, exif=exif), tmp_path / "turned.jpg"
    path.write_bytes(file)
    processor = transformers.Qwen2VLImageProcessorPil()
    assert_same(wrap(processor)([file, path, str(path)]), processor([str(path)] * 3))
    assert_same(wrap(processor, orient=False)(file), processor(pillow(file)))
    fetched = pickle.loads(pickle.dumps(wrap(processor).fetch_images(file)))
    assert_same(np.array(fetched), np.array(ImageOps.exif_transpose(Image.open(path))))


def test_a_bad_image_is_named_and_a_damaged_one_is_pillows(tmp_path, monkeypatch):
    processor = transformers.Qwen2VLImageProcessor()
    wrapped = wrap(processor)
    for bad, status in (truncated(), "truncated"), (b"", "not-jpeg"), (jpeg(402, 2), "argument"):
        with pytest.raises(octodct.DecodeError, match="image 2: ") as caught:
            wrapped([[FILES[0]], [pillow(FILES[0]), bad]])
        assert caught.value.status == status
    (tmp_path / "cut.jpg").write_bytes(truncated())
    with pytest.raises(octodct.DecodeError, match=r"cut\.jpg"):
        wrapped([FILES[0], tmp_path / "cut.jpg"])
    damaged = truncated() + b"\xff\xd9"
    assert_same(wrapped([damaged] * 2), processor([pillow(damaged)] * 2))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(octodct.DecodeError, match=r"image 0: .*decompression bomb"):
        wrapped(FILES[0])


def test_what_cannot_be_matched_is_named(monkeypatch):
    class Own(transformers.CLIPImageProcessor):
        pass

    for processor, name in [
        (transformers.DonutImageProcessor(), "DonutImageProcessor"),
        (Own(), "Own"),
        (transformers.ViTImageProcessor(resample=0), "resample=0"),
        (transformers.ViTImageProcessor(rescale_factor=0.5), "rescale_factor=0.5"),
        (transformers.ViTImageProcessor(do_pad=True), "do_pad"),
    ]:
        with pytest.raises(ValueError, match=f"cannot match {name}"):
            wrap(processor)
    monkeypatch.setattr(transformers.PilBackend, "rescale", lambda self, image, scale: image / 256)
    with pytest.raises(ValueError, match="pixel_values differ in a trial"):
        wrap(transformers.ViTImageProcessorPil())


def test_threads_copies_and_saving():
    processor = transformers.Siglip2ImageProcessor(max_num_patches=20)
    wrapped = pickle.loads(pickle.dumps(copy.deepcopy(wrap(wrap(processor)))))
    assert wrapped.to_json_string() == processor.to_json_string()
    with ThreadPoolExecutor(6) as pool:
        for ours, file in zip(pool.map(wrapped, FILES * 3), FILES * 3, strict=True):
            assert_same(ours, processor(pillow(file)))


def tokenizer(**tokens):
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, pad_token="?", bos_token="?", extra_special_tokens=tokens
    )


def qwen():
    return transformers.Qwen2VLProcessor(
        transformers.Qwen2VLImageProcessor(max_pixels=50_000),
        tokenizer(image_token="<|image_pad|>", video_token="<|video_pad|>"),
        transformers.Qwen2VLVideoProcessor(),
    )


def gemma():
    tokens = tokenizer(image_token="<soft>", boi_token="<start>", eoi_token="<end>")
    return transformers.Gemma3Processor(transformers.Gemma3ImageProcessor(), tokens)


def llava_next():
    images = transformers.LlavaNextImageProcessor(size=32, crop_size=32, image_grid_pinpoints=GRID)
    return transformers.LlavaNextProcessor(images, tokenizer(image_token="<image>"), patch_size=8)


def idefics():
    return transformers.Idefics3Processor(transformers.Idefics3ImageProcessor(**TILES), tokenizer())


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("make", "mark"),
    [(qwen, "<|image_pad|>"), (gemma, "<start>"), (llava_next, "<image>"), (idefics, "<image>")],
)
def test_inside_a_processor_of_text_and_images(make, mark, device, routes):
    processor, files = make(), [FILES[:1], FILES[1:3]]
    wrapped = wrap(processor, device, decoder={"route": "device"})
    settings = {"text": [mark, mark * 2], "padding": True, "return_tensors": "pt"}
    routes.clear()
    ours = wrapped(images=files, **settings)
    assert set(routes) == {"device"}
    images = [[pillow(file) for file in sample] for sample in files]
    assert_same(ours, processor(images=images, **settings))


def test_the_manual(tmp_path, monkeypatch):
    qwen().save_pretrained(tmp_path / "Qwen/Qwen2-VL-2B-Instruct")

    def edit(code):
        return code.replace('"cuda"', repr(DEVICES[-1]))

    names = run_examples("transformers", tmp_path, monkeypatch, edit, page="docs/serving.md")
    assert names["inputs"]["pixel_values"].shape[1] == 1176
