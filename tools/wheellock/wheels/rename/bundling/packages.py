"""Tells a wheel's own packages from the namespaces that it may share with other projects."""

import posixpath
import re

from wheellock.wheels.model.distinfo import installed_path
from wheellock.wheels.model.installed import Installation

# The two ways to declare a namespace in an __init__.py, which any other project in it may then overwrite.
_DECLARES_NAMESPACE = re.compile(rb"^[^#\n]*\b(?:declare_namespace|extend_path)\s*\(", re.MULTILINE)


def outermost_init(wheel: Installation, member: str) -> str | None:
    """The first __init__.py of the project's own that Python runs on its way to a member."""
    folders = installed_path(member).split("/")[:-1]
    for depth, folder in enumerate(folders, 1):
        if not folder.isidentifier():
            break
        package = "/".join(folders[:depth])
        init = wheel.installed.get(f"{package}/__init__.py")
        if init and not _is_compiled(wheel, package) and not _DECLARES_NAMESPACE.search(wheel.scan.read(init)):
            return init
    return None


def _is_compiled(wheel: Installation, package: str) -> bool:
    """An extension named __init__ is imported in place of the source beside it."""
    start = posixpath.join(package, "__init__.")
    return any(installed_path(extension).startswith(start) for extension in wheel.extensions)
