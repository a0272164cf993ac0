#!python
"""Runs the wheel's `octodct` command. It does not import the package, which would take longer."""

import ctypes
import importlib.util
import os
import signal
import sys

spec = importlib.util.find_spec("octodct")
assert spec and spec.origin
package = os.path.dirname(spec.origin)

try:
    ctypes.CDLL("libOpenCL.so.1")
except OSError:
    folders = os.environ.get("LD_LIBRARY_PATH"), f"{package}.libs/fallback"
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))

# Python ignores these, and the command would inherit that.
for number in signal.SIGPIPE, signal.SIGXFSZ:
    signal.signal(number, signal.SIG_DFL)
os.execv(f"{package}/bin/octodct", ["octodct", *sys.argv[1:]])
