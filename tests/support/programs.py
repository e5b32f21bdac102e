"""Marks the tests that run a program which some hosts lack."""

import ctypes
import shutil
import sys

import pytest

_IS_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")
needs_certificate_store = pytest.mark.skipif(_IS_WINE, reason="Wine cannot check a certificate against given roots")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")
