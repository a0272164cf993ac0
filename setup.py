"""Builds the Python extension on top of the static library that the Autotools build makes.

All of that happens in a copy of the tree, so a checkout that is configured in place is no obstacle
and stays as it was.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

ROOT = Path(__file__).resolve().parent
# The buffer protocol is in the stable ABI from 3.11 on.
STABLE_ABI = sys.version_info >= (3, 11) and not sysconfig.get_config_var("Py_GIL_DISABLED")
# A wheel is not for a Python older than its own: the headers of 3.12 count no references to None.
ABI_TAG = f"cp3{sys.version_info.minor}"
# packaging/build-wheel also wants the command, and names the file to put it in.
COMMAND = os.environ.get("OCTODCT_WHEEL_COMMAND")
PRODUCTS = shutil.ignore_patterns(
    ".git", ".deps", ".libs", "*.o", "*.lo", "*.la", "config.status", "autom4te.cache"
)


def find(pattern: str, file: Path) -> str:
    match = re.search(pattern, file.read_text(), re.MULTILINE)
    if not match:
        sys.exit(f"{file.name} has nothing that matches {pattern}")
    return match[1]


def run(tree: Path, *command: str) -> None:
    if not shutil.which(command[0]) or subprocess.run(command, cwd=tree).returncode != 0:
        sys.exit(f"`{shlex.join(command)}` failed; docs/installing.md lists what the build needs")


def left_out(folder: str, names: list[str]) -> set[str]:
    """Build products, other build trees and virtual environments."""
    marks = ("config.status", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG")
    trees = {name for name in names for mark in marks if Path(folder, name, mark).exists()}
    return trees | PRODUCTS(folder, names) | {"build-python"}


@contextmanager
def configured_tree() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="octodct-") as scratch:
        tree = Path(scratch, "tree")
        shutil.copytree(ROOT, tree, symlinks=True, ignore=left_out)
        if (ROOT / ".git").exists() or not (tree / "configure").exists():
            run(tree, "autoreconf", "--install")
        run(tree, "sh", "configure", "--quiet", "--disable-shared", "--with-pic")
        yield tree


def make(tree: Path, *arguments: str) -> None:
    # Unpacking an sdist can disturb its timestamps, which must not call for autoconf.
    tools = ("ACLOCAL=:", "AUTOCONF=:", "AUTOHEADER=:", "AUTOMAKE=:")
    run(tree, "make", "--silent", f"--jobs={os.cpu_count() or 1}", *tools, *arguments)


class BuildExtension(build_ext):
    def build_extension(self, ext: Extension) -> None:
        with configured_tree() as tree:
            make(tree, "liboctodct.la")
            if COMMAND:
                make(tree, "tools/octodct")
                shutil.copy(tree / "tools" / "octodct", COMMAND)
            libraries = find(r"^dependency_libs='(.*)'", tree / "liboctodct.la")
            linker_flags = find(r"^inherited_linker_flags='(.*)'", tree / "liboctodct.la")
            ext.extra_compile_args += shlex.split(find(r"^OPENCL_CFLAGS =(.*)", tree / "Makefile"))
            ext.extra_objects = [str(tree / ".libs" / "liboctodct.a")]
            ext.extra_link_args += shlex.split(f"{libraries} {linker_flags}")
            self.force = True  # setuptools cannot see whether the library has changed.
            super().build_extension(ext)


class SourceDistribution(sdist):
    """The contents of `make dist`, whose configure script needs no Autotools, plus metadata."""

    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, [])
        with configured_tree() as tree:
            make(tree, "distdir", "distdir=release")
            shutil.copytree(tree / "release", base_dir, dirs_exist_ok=True)


setup(
    version=find(r"^AC_INIT\(\[octodct\], \[(.*?)\]", ROOT / "configure.ac"),
    ext_modules=[
        Extension(
            "octodct._core",
            sorted(str(file.relative_to(ROOT)) for file in ROOT.glob("python/extension/*.c")),
            include_dirs=["lib"],
            define_macros=[("Py_LIMITED_API", "0x030B0000")] if STABLE_ABI else [],
            py_limited_api=STABLE_ABI,
            extra_compile_args=["-std=c11", "-fvisibility=hidden"],
            extra_link_args=["-Wl,--exclude-libs,ALL"],
        )
    ],
    cmdclass={"build_ext": BuildExtension, "sdist": SourceDistribution},
    options={
        "build": {"build_base": "build-python/setuptools"},
        "bdist_wheel": {"py_limited_api": ABI_TAG} if STABLE_ABI else {},
    },
)
