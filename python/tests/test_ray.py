"""The Ray Data stage on a real local instance."""

import os
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

# Ray reads these on import. The first keeps it on the loopback interface.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

import numpy as np
import pytest
import ray
from pictures import (
    PNG,
    assert_identical,
    jpeg,
    lossless,
    pillow,
    run_examples,
    samples,
    saved,
    truncated,
    write_shard,
)
from PIL import Image, ImageOps
from ray.data import ActorPoolStrategy

import octodct.ray
from octodct.ray import Decode


@pytest.fixture(scope="module", autouse=True)
def local_instance():
    with pytest.MonkeyPatch.context() as patch:
        # Even with no dashboard and no statistics, that server asks which cloud it is in.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        ray.init("local", num_cpus=4, include_dashboard=False, object_store_memory=200 << 20)
    assert ray.util.get_node_ip_address() == "127.0.0.1"
    ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])
    ray.data.DataContext.get_current().enable_progress_bars = False
    yield
    ray.shutdown()


class KilledOnce(Decode):
    """Once both actors have worked, one dies between decoding a batch and handing it on."""

    def __init__(self, notes, **options):
        super().__init__(**options)
        self.notes, self.batches = Path(notes), 0

    def __call__(self, rows):
        decoded = super().__call__(rows)
        self.batches += 1
        (self.notes / f"actor {os.getpid()}").touch()
        if self.batches == 2:
            deadline = time.monotonic() + 120
            while len(list(self.notes.glob("actor *"))) < 2 and time.monotonic() < deadline:
                time.sleep(0.1)
            try:
                (self.notes / "killed").touch(exist_ok=False)
            except FileExistsError:
                return decoded
            os.kill(os.getpid(), signal.SIGKILL)
        return decoded


def test_each_image_comes_out_once_though_an_actor_is_killed(tmp_path):
    folder, notes = tmp_path / "photos", tmp_path / "notes"
    folder.mkdir()
    notes.mkdir()
    files = {str(folder / f"{n}.jpg"): jpeg(30 + n, 40, n) if n % 20 else PNG for n in range(96)}
    for path, file in files.items():
        Path(path).write_bytes(file)

    dataset = ray.data.read_binary_files(str(folder), include_paths=True, override_num_blocks=24)
    rows = dataset.map_batches(
        KilledOnce,
        fn_constructor_kwargs={"notes": notes, "resize": (16, 12), "decoder": {"route": "device"}},
        batch_size=4,
        num_cpus=1,
        compute=ActorPoolStrategy(size=2),
    ).take_all()

    assert (notes / "killed").exists() and len(list(notes.glob("actor *"))) >= 2
    assert sorted(row["path"] for row in rows) == sorted(files)
    for row in rows:
        if files[row["path"]] == PNG:
            assert "PNG" in row["error"] and not row["image"].any()
        else:
            assert row["error"] == ""
            assert_identical(row["image"], pillow(files[row["path"]]).resize((16, 12)))


def test_tar_shards_with_images_of_any_size(tmp_path):
    good = {"a": jpeg(20, 30), "b": jpeg(31, 17, mode="L"), "e": jpeg(9, 9), "f": jpeg(9, 9, 1)}
    write_shard(tmp_path / "0.tar", {"a.jpg": good["a"], "b.jpg": good["b"], "c.jpg": PNG})
    write_shard(tmp_path / "1.tar", {"e.jpg": good["e"], "f.jpg": good["f"], "d.txt": b"no image"})
    dataset = ray.data.read_webdataset(str(tmp_path), decoder=None).map_batches(
        Decode, fn_constructor_args=["jpg"], batch_size=2, compute=ActorPoolStrategy(size=1)
    )
    rows = {Path(row["__key__"]).name: row for row in dataset.take_all()}
    assert sorted(rows) == list("abcdef")
    for key, row in rows.items():
        if key in good:
            assert_identical(row["image"], pillow(good[key]))
        else:
            assert row["error"] and row["image"].shape == (0, 0, 3)


@pytest.mark.parametrize("options", [{"crop": (1, 2, 5, 4)}, {"resize": np.array([5, 4])}])
def test_whatever_fixes_the_size_gives_a_bad_image_zeros(options):
    images = Decode(**options)({"bytes": [jpeg(), PNG]})["image"]
    assert_identical(images, [octodct.decode(jpeg(), **options), np.zeros((4, 5, 3))])


@pytest.mark.filterwarnings("ignore::octodct.DecodeWarning")
@pytest.mark.parametrize("options", [{}, {"resize": (5, 4)}, {"encode": {}}])
def test_a_truncated_file_is_a_bad_one(options, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(truncated())
    damaged = jpeg().replace(b"\xff\xdb", b"stray\xff\xdb", 1)
    sources = [truncated(), str(tmp_path / "cut.jpg"), damaged[:-99], damaged, PNG]
    rows = Decode(**options)({"bytes": sources})
    assert list(rows["error"][:4]) == [*["the file is truncated"] * 3, ""]
    is_blank = [np.array_equal(image, rows["image"][4]) for image in rows["image"]]
    assert is_blank == [True, True, True, False, True]


def test_hugging_faces_cells_are_upright():
    exif = Image.Exif()
    exif[274] = 6
    file = jpeg(exif=exif)
    [image] = Decode("image")({"image": [{"bytes": file, "path": None}]})["image"]
    assert_identical(image, ImageOps.exif_transpose(pillow(file)))


def test_a_batch_of_failures_keeps_the_shape(tmp_path):
    stage = Decode("path", format="rgb-planar", resize=(5, 4))
    rows = stage({"path": [str(tmp_path / "gone.jpg")], "label": [3]})
    assert (list(rows), rows["image"].shape) == (["label", "image", "error"], (1, 3, 4, 5))
    assert "gone.jpg" in rows["error"][0]
    with pytest.raises(ValueError, match="'error' would be overwritten"):
        stage({"path": [PNG], "error": ["the caller's"]})


@pytest.mark.parametrize(("gpus", "expected"), [([], {"route": "host"}), (["3"], {"device": 1})])
def test_only_an_assigned_gpu_is_used(gpus, expected, monkeypatch):
    chosen = {}
    monkeypatch.setattr(ray, "get_gpu_ids", lambda: gpus)
    monkeypatch.setattr(octodct.ray, "opencl_index", {0: 1}.get)
    monkeypatch.setattr(octodct.ray, "Decoder", chosen.update)
    Decode()
    assert chosen == expected


@pytest.mark.parametrize(("cpus", "threads"), [(0.5, 1), (2.0, 2)])
def test_a_thread_for_each_assigned_cpu(cpus, threads, monkeypatch):
    chosen = {}
    actor = SimpleNamespace(get_actor_id=lambda: "1", get_assigned_resources=lambda: {"CPU": cpus})
    monkeypatch.setattr(ray, "get_runtime_context", lambda: actor)
    monkeypatch.setattr(octodct.ray, "Decoder", chosen.update)
    Decode()
    assert chosen["threads"] == threads


@pytest.mark.parametrize("name", ["auto", "ycbcr-planes", "i420", "nv12"])
def test_a_column_has_one_form(name):
    with pytest.raises(ValueError, match=f"format is '{name}'"):
        Decode(format=name)


def test_deep_samples():
    stage = Decode(deep=True, format="gray", center=(48, 32), decoder={"route": "device"})
    images = stage({"bytes": [lossless(samples()), PNG]})["image"]
    assert images.dtype == np.uint16 and np.array_equal(images, [samples(), 0 * samples()])


def test_jpeg_to_jpeg():
    stage = Decode(resize=(20, 10), encode={"quality": 80})
    rows = stage({"bytes": [jpeg(), PNG]})
    assert list(rows["image"]) == [saved(pillow(jpeg()).resize((20, 10)), quality=80), b""]
    assert [bool(error) for error in rows["error"]] == [False, True]


def test_the_manual(tmp_path, monkeypatch):
    def for_this_machine(code):
        code = code.replace("/data", str(tmp_path))
        return code.replace("num_gpus=1", "num_gpus=0").replace("num_cpus=8", "num_cpus=1")

    names = run_examples("Ray Data", tmp_path, monkeypatch, for_this_machine, "docs/serving.md")
    assert names["good"].count() == 1


def test_an_actor_takes_its_own_amd_gpu(monkeypatch):
    kinds = [("cpu", "PoCL"), *[("gpu", "AMD Accelerated Parallel Processing")] * 3]
    found = [SimpleNamespace(index=i, type=t, platform=p) for i, (t, p) in enumerate(kinds)]
    monkeypatch.setattr("octodct.ray.devices", lambda: found)
    monkeypatch.setattr("octodct.ray.opencl_index", lambda ordinal: None)
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "2")
    assert sys.modules["octodct.ray"]._assigned_gpu() == 3
