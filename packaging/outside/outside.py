"""A program from outside the project. It decodes and encodes photos, and compares with Pillow.

    python outside.py host|device

`host` is for a machine with no OpenCL driver, and fails if there is a device.
"""

import io
import sys

import numpy as np
from PIL import Image

import octodct


def saved(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=90)
    return file.getvalue()


def main(route: str) -> None:
    random = np.random.default_rng(1)
    spots = (Image.fromarray(random.integers(0, 256, (30, 40, 3), np.uint8)) for _ in range(8))
    files = [saved(each.resize((641, 479))) for each in spots]
    pictures = [Image.open(io.BytesIO(file)) for file in files]

    devices = [device.name for device in octodct.devices() if device.is_default]
    assert bool(devices) == (route == "device"), devices
    with octodct.Decoder(route="device" if devices else "auto") as decoder:
        decoded = decoder.decode(files, stack=True)
        encoded = decoder.encode(decoded.images)
    assert set(decoded.routes + encoded.routes) == {route}, (decoded.reasons, encoded.reasons)
    assert np.array_equal(decoded.images, np.array(pictures))
    assert encoded.images == [saved(picture) for picture in pictures]
    place = devices[0] if devices else "the host"
    print(
        f"octodct {octodct.__version__} equals Pillow on {place}, Python {sys.version.split()[0]}"
    )


if __name__ == "__main__":
    main(sys.argv[1])
