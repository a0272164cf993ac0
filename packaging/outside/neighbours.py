"""Loads packages that each carry a libjpeg, in the order given. All must decode a file alike.

python neighbours.py octodct|pillow|opencv|torchvision...
"""

import sys
import tempfile
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

DECODERS: dict[str, tuple[str, Any]] = {
    "octodct": ("octodct", lambda octodct, path: octodct.decode(path)),
    "pillow": ("PIL.Image", lambda image, path: image.open(path)),
    "opencv": ("cv2", lambda cv2, path: cv2.imread(path)[..., ::-1]),
    "torchvision": (
        "torchvision.io",
        lambda io, path: io.decode_jpeg(io.read_file(path)).permute(1, 2, 0).numpy(),
    ),
}


def main(*names: str) -> None:
    for name in names:
        import_module(DECODERS[name][0])
    noise = np.random.default_rng(1).integers(0, 256, (45, 67, 3), np.uint8)
    with tempfile.NamedTemporaryFile(suffix=".jpg") as file:
        Path(file.name).write_bytes(import_module("octodct").encode(noise))
        images = {
            name: np.array(decode(import_module(module), file.name))
            for name, (module, decode) in DECODERS.items()
        }
    for name, image in images.items():
        assert np.array_equal(image, images["pillow"]), f"{name} differs from Pillow"
    print(f"{', '.join(names)} agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
