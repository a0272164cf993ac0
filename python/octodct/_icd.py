"""Lets the wheel use the machine's own OpenCL loader, and the one that it carries only without.

Loaders differ in where they look for drivers, and a machine is set up for its own. Once that is
loaded, it answers to the name that the extension asks for.
"""

import ctypes
from pathlib import Path

_CARRIED = Path(__file__).parents[1] / "octodct.libs" / "fallback" / "libOpenCL.so.1"

if _CARRIED.exists():
    try:
        ctypes.CDLL("libOpenCL.so.1")
    except OSError:
        ctypes.CDLL(str(_CARRIED))
