"""The plug-in and the batch helper against the encoded samples, and against pydicom with Pillow."""

import itertools

import numpy as np
import pydicom
import pytest
from pictures import jpeg, lossless, run_examples, samples, truncated
from pydicom import uid
from pydicom.data import get_testdata_file
from pydicom.encaps import encapsulate
from pydicom.pixels import pixel_array

import octodct
from octodct.pydicom import pixel_arrays, register

register()
register()


def dicom(frames, syntax=uid.JPEGLosslessSV1, colours="MONOCHROME2", bits=16, is_signed=False):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.dataset.FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.SOPClassUID, dataset.SOPInstanceUID = uid.CTImageStorage, "1.2.3"
    dataset.Rows, dataset.Columns, dataset.NumberOfFrames = 32, 48, len(frames)
    dataset.PhotometricInterpretation, dataset.PlanarConfiguration = colours, 0
    dataset.SamplesPerPixel = 1 if colours.startswith("MONO") else 3
    dataset.BitsAllocated, dataset.BitsStored = 8 if bits <= 8 else 16, bits
    dataset.PixelRepresentation = int(is_signed)
    dataset.PixelData = encapsulate(frames, fragments_per_frame=2)
    return dataset


@pytest.fixture(scope="module")
def device():
    class OnlyOnDevice(octodct.Decoder):
        def decode(self, *arguments, **options):
            batch = super().decode(*arguments, **options)
            assert set(batch.routes) == {"device"}
            return batch

    with OnlyOnDevice(route="device") as decoder:
        yield decoder


def check(datasets, expected, device, **options):
    by_plugin = [pixel_array(each, decoding_plugin="octodct", **options) for each in datasets]
    for arrays in by_plugin, pixel_arrays(datasets, decoder=device, **options):
        for ours, theirs in zip(arrays, expected, strict=True):
            assert ours.flags.writeable
            np.testing.assert_array_equal(ours, theirs, strict=True)


def test_lossless_frames_of_every_kind_in_one_batch(device):
    datasets, expected = [], []
    for bits, is_signed, count in itertools.product([6, 8, 12, 16], [False, True], [1, 3]):
        stored = np.array([samples(seed=seed, bits=bits) for seed in range(count)])
        frames = [lossless(each, bits) for each in stored]
        datasets.append(dicom(frames, uid.JPEGLossless, bits=bits, is_signed=is_signed))
        values = stored.astype(int) - (stored.astype(int) >> (bits - 1) << bits) * is_signed
        expected.append(values.squeeze().astype(f"{'ui'[is_signed]}{1 + (bits > 8)}"))
    expected.append(samples(bands=(3,)))
    datasets.append(dicom([lossless(expected[-1])], colours="RGB"))
    expected.append(samples())
    datasets.append(dicom([lossless(expected[-1])[:-2]]))
    check(datasets, expected, device)


@pytest.mark.parametrize("raw", [False, True])
def test_baseline_frames_as_with_pillow(device, raw):
    colour = [jpeg(seed=seed, subsampling=seed) for seed in range(3)]
    adobe = jpeg()[:2] + b"\xff\xee\0\x0eAdobe\0\x64\0\0\0\0\1" + jpeg()[20:]
    datasets = [
        dicom([jpeg(mode="L")] * 2, uid.JPEGExtended12Bit, bits=8),
        dicom(colour, uid.JPEGBaseline8Bit, "YBR_FULL_422", 8),
        dicom([jpeg(keep_rgb=True)], uid.JPEGBaseline8Bit, "RGB", 8),
        dicom([adobe], uid.JPEGBaseline8Bit, "RGB", 8),
    ]
    expected = [pixel_array(each, decoding_plugin="pillow", raw=raw) for each in datasets]
    check(datasets, expected, device, raw=raw)


def test_an_extended_file_of_12_bits_beside_an_uncompressed_one(device):
    paths = [get_testdata_file(name) for name in ("JPGExtended.dcm", "CT_small.dcm")]
    frame = pydicom.encaps.get_frame(pydicom.dcmread(paths[0]).PixelData, 0)
    extended, plain = pixel_arrays(paths, decoder=device)
    assert extended.max() > 255
    assert np.array_equal(extended, octodct.decode(frame, deep=True, format="gray"))
    assert np.array_equal(extended, pixel_array(paths[0], decoding_plugin="octodct"))
    assert np.array_equal(plain, pixel_array(paths[1]))


@pytest.mark.parametrize(
    "frame",
    [truncated(), jpeg(mode="L")[:-300], jpeg(32, 48, mode="L"), lossless(samples()), bytes(20)],
    ids=["cut colour", "cut", "turned", "too deep", "no JPEG"],
)
def test_a_bad_frame_is_an_error_that_names_it(frame):
    good = jpeg(mode="L")
    datasets = [dicom(each, uid.JPEGBaseline8Bit, bits=8) for each in ([good], [good, good, frame])]
    with pytest.raises(octodct.DecodeError, match="image 1: frame 2: "):
        pixel_arrays(datasets)
    with pytest.raises(RuntimeError, match="octodct: "):
        pixel_array(datasets[1], decoding_plugin="octodct")


def test_the_manual(tmp_path, monkeypatch):
    (tmp_path / "series").mkdir()
    for number in range(3):
        dataset = dicom([lossless(samples(seed=number))])
        dataset.save_as(tmp_path / f"series/{number}.dcm", enforce_file_format=True)
    heading = "Read TIFF, DICOM or MJPEG"
    names = run_examples(heading, tmp_path, monkeypatch, page="docs/containers.md")
    assert np.array_equal(names["slices"], [samples(seed=number) for number in range(3)])
