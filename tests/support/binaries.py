"""Builds extensions, libraries and programs with gcc."""

import platform
import subprocess
import sys
import sysconfig
import tempfile
from functools import cache
from pathlib import Path

ARCH = platform.machine()
CPYTHON = f"cp{sys.version_info.major}{sys.version_info.minor}"
LINUX_TAG = f"{CPYTHON}-{CPYTHON}-linux_{ARCH}"
EXTENSION_SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")

EXTENSION_SOURCE = """\
#include <Python.h>
%(head)s
static PyObject *answer(PyObject *self, PyObject *unused) { return PyLong_FromLong((long)(%(value)s)); }
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, NULL}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "%(name)s", NULL, -1, methods};
PyMODINIT_FUNC PyInit_%(name)s(void) { return PyModule_Create(&module); }
"""


@cache
def program(source, *flags, link=()):
    """The bytes that gcc makes of C source. ``link`` is a tuple of libraries, as bytes, that it will need."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.c").write_text(source)
        libraries = [f"needed{index}.so" for index in range(len(link))]
        for name, content in zip(libraries, link, strict=True):
            Path(folder, name).write_bytes(content)
        command = ["gcc", "-O1", "-fPIC", f"-I{sysconfig.get_path('include')}", "in.c", "-o", "out"]
        command += ["-Wl,--build-id=none,--no-as-needed,--allow-shlib-undefined", *flags, *libraries]
        subprocess.run(command, cwd=folder, check=True)
        return Path(folder, "out").read_bytes()


def library(soname, *flags, source="int helper(void) { return 42; }", link=()):
    return program(source, "-shared", f"-Wl,-soname,{soname}", *flags, link=link)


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
