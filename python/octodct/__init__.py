"""JPEG decoding and encoding on any OpenCL device, to the same bytes as libjpeg-turbo and Pillow.

`octodct.torch` adds a training loader, and `octodct.ray` a stage for Ray Data.
`octodct.transformers`, `octodct.pillow` and `octodct.pydicom` decode for those libraries.
"""

from . import _icd  # noqa: F401  # isort: skip
from . import _core, steps
from ._batch import Batch, Pending
from ._coefficients import Coefficients
from ._core import DeviceError
from ._decoder import Decoder
from ._encoding import Encoding
from ._errors import DecodeError, DecodeWarning
from ._info import Device, Info, devices, frames, probe
from ._lossless import TransformOptions
from ._options import Options
from ._outputs import CudaArray
from ._single import decode, encode, read_coefficients, transform, write_coefficients
from ._sources import FilePart

__version__ = _core.VERSION

__all__ = [
    "Batch",
    "Coefficients",
    "CudaArray",
    "DecodeError",
    "DecodeWarning",
    "Decoder",
    "Device",
    "DeviceError",
    "Encoding",
    "FilePart",
    "Info",
    "Options",
    "Pending",
    "TransformOptions",
    "decode",
    "devices",
    "encode",
    "frames",
    "probe",
    "read_coefficients",
    "steps",
    "transform",
    "write_coefficients",
]
