"""Builds extensions, libraries and programs with gcc."""

import platform
import subprocess
import sys
import sysconfig
import tempfile
from functools import cache
from pathlib import Path

import pytest
from packaging.tags import platform_tags

from tests.support.dists import build_wheel

ARCH = {"amd64": "x86_64", "arm64": "aarch64"}.get(platform.machine().lower(), platform.machine())
# A platform tag that this machine can install.
HOST = f"manylinux_2_17_{ARCH}" if sys.platform == "linux" else next(platform_tags())
CPYTHON = f"cp{sys.version_info.major}{sys.version_info.minor}"
LINUX_TAG = f"{CPYTHON}-{CPYTHON}-linux_{ARCH}"
EXTENSION_SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
EXTENSION = f"demo/_native{EXTENSION_SUFFIX}"

EXTENSION_SOURCE = """\
#include <Python.h>
%(head)s
static PyObject *answer(PyObject *self, PyObject *unused) { return PyLong_FromLong((long)(%(value)s)); }
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, NULL}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "%(name)s", NULL, -1, methods};
PyMODINIT_FUNC PyInit_%(name)s(void) { return PyModule_Create(&module); }
"""


@cache
def program(source, *flags, link=(), version=None):
    """The bytes that gcc makes of C source. ``link`` is a tuple of libraries, as bytes, that it will need."""
    if sys.platform != "linux":
        pytest.skip("needs gcc on Linux", allow_module_level=True)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.c").write_text(source)
        libraries = [f"needed{index}.so" for index in range(len(link))]
        for name, content in zip(libraries, link, strict=True):
            Path(folder, name).write_bytes(content)
        command = ["gcc", "-O1", "-fPIC", f"-I{sysconfig.get_path('include')}", "in.c", "-o", "out"]
        command += ["-Wl,--build-id=none,--no-as-needed,--allow-shlib-undefined", *flags, *libraries]
        if version:
            Path(folder, "versions").write_text(f"{version} {{ global: *; }};")
            command.append("-Wl,--version-script=versions")
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, "out").read_bytes()


def library(soname, *flags, source="int helper(void) { return 42; }", link=(), version=None):
    """``version``, such as GLIBC_2.25, is given to each of its symbols."""
    return program(source, "-shared", f"-Wl,-soname,{soname}", *flags, link=link, version=version)


def extension(*flags, name="_native", head="", value="42", link=()):
    """A module whose ``answer()`` returns the C expression ``value``; ``head`` declares what that uses."""
    return program(EXTENSION_SOURCE % {"name": name, "head": head, "value": value}, "-shared", *flags, link=link)


def rpath(path):
    return f"-Wl,--disable-new-dtags,-rpath,{path}"


def runpath(path):
    return f"-Wl,--enable-new-dtags,-rpath,{path}"


def relabelled(elf, machine=183):
    """The same file with another machine in its header: aarch64, unless given."""
    return elf[:18] + machine.to_bytes(2, "little") + elf[20:]


def without_sections(elf):
    """The same 64-bit file with no section headers, which the loader never reads."""
    return elf[:40] + bytes(8) + elf[48:60] + bytes(4) + elf[64:]


def native_wheel(folder, binary=None, files=None, tag=LINUX_TAG, **options):
    """The project ``demo``, with ``binary`` as the extension ``demo._native``."""
    members = {"demo/__init__.py": "", EXTENSION: binary or extension(), **(files or {})}
    return build_wheel(folder, tag=tag, files=members, **options)
