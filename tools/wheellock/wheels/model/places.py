"""Where members lie once installed, which is what $ORIGIN refers to."""

import posixpath
import re
from collections.abc import Iterable

# Stands for the environment. Colons separate the entries of a search path, so no entry can name this folder.
PREFIX = "/:environment:"
SITE_PACKAGES = f"{PREFIX}/lib/python/site-packages"
SCRIPTS = f"{PREFIX}/bin"

_SCHEMES = {"purelib": SITE_PACKAGES, "platlib": SITE_PACKAGES, "scripts": SCRIPTS, "data": PREFIX}
_IN_DATA_FOLDER = re.compile(r"[^/]+\.data/([^/]+)/(.*)", re.DOTALL)
_PYTHON_FOLDER = re.compile(rf"^{PREFIX}/lib(?:64)?/(?:python|pypy)[\d.t]+(?=/)")
_ORIGIN = re.compile(r"\$ORIGIN\b|\$\{ORIGIN\}")


def location(member: str) -> str:
    if match := _IN_DATA_FOLDER.fullmatch(member):
        return _normal(f"{_SCHEMES.get(match[1], f'{PREFIX}/include')}/{match[2]}")
    return _normal(f"{SITE_PACKAGES}/{member}")


def is_on_path(member: str) -> bool:
    return ".data/" in member and posixpath.dirname(location(member)) == SCRIPTS


def expanded(entries: Iterable[str], file: str) -> list[str]:
    """The places that a file's search path names. A relative entry follows the working folder, so it names none."""
    origin = posixpath.dirname(file)
    places = (_ORIGIN.sub(lambda _: origin, entry) for entry in entries)
    return [_normal(place) for place in places if place.startswith("/")]


def way_to(folder: str, file: str) -> str:
    """The entry of a file's search path that names a folder."""
    return f"$ORIGIN/{posixpath.relpath(folder, posixpath.dirname(file))}".removesuffix("/.")


def is_installed(place: str) -> bool:
    return place.startswith(PREFIX)


def _normal(place: str) -> str:
    return _PYTHON_FOLDER.sub(f"{PREFIX}/lib/python", posixpath.normpath(place))
