"""Reads what a wheel or an sdist says that it needs, without running anything."""

import contextlib
import re
import zipfile
from pathlib import Path
from typing import IO

from msgspec.structs import replace
from packaging.markers import Marker
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import InputError
from wheellock.core.pyproject import parse_pyproject
from wheellock.core.requirements import only_where, parse_requirement, parse_version
from wheellock.core.text import decode
from wheellock.index.archives import LARGEST_MEMBER, reading, sdist_members
from wheellock.index.metadata import Metadata, parse_fields, parse_metadata

_TELLING_MEMBER = re.compile(r"PKG-INFO|pyproject\.toml|setup\.py|(?:\w+/)?[^/]+\.egg-info/requires\.txt")
# Before this version, nothing in PKG-INFO binds the wheel that is built.
_BINDING_METADATA = Version("2.2")
_EMPTY_REQUIRES = re.compile(rb"install_requires\s*=\s*\[\s*\]\s*[,)]")


def wheel_metadata(stream: IO[bytes], filename: str) -> Metadata:
    project = canonicalize_name(filename.partition("-")[0])
    with reading(filename), zipfile.ZipFile(stream) as wheel:
        for name in wheel.namelist():
            found = re.fullmatch(r"([^/]+)\.dist-info/METADATA", name)
            if found and canonicalize_name(found[1]).startswith(project):
                with wheel.open(name) as member:
                    return parse_metadata(member.read(LARGEST_MEMBER))
        raise ValueError("it has no METADATA")


def sdist_metadata(stream: IO[bytes], filename: str) -> Metadata:
    with reading(filename):
        members = dict(sdist_members(stream, lambda name: bool(_TELLING_MEMBER.fullmatch(name))))
    stated = parse_metadata(members.get("PKG-INFO", b""))
    if _is_binding(members, stated):
        return stated
    return _from_pyproject(members, stated, filename) or _as_hint(members, stated)


def _is_binding(members: dict[str, bytes], stated: Metadata) -> bool:
    fields = parse_fields(members.get("PKG-INFO", b""))
    version = parse_version("".join(fields.get("metadata-version", [])[:1]))
    is_dynamic = "requires-dist" in map(str.lower, fields.get("dynamic", ()))
    if version is None or version < _BINDING_METADATA or is_dynamic:
        return False
    # setuptools writes no Dynamic for an install_requires that happened to be empty where the sdist was packed.
    setup = _EMPTY_REQUIRES.sub(b"", members.get("setup.py", b""))
    return bool(stated.requires) or b"install_requires" not in setup


def _from_pyproject(members: dict[str, bytes], stated: Metadata, filename: str) -> Metadata | None:
    with contextlib.suppress(InputError, ValueError):
        project = parse_pyproject(decode(Path(filename), members.get("pyproject.toml", b""))).project
        if not (project and stated.version) or {"dependencies", "optional-dependencies"} & set(project.dynamic):
            return None
        # Some backends, such as Poetry 1, list dependencies elsewhere and ignore an empty [project] table.
        if stated.requires and not project.dependencies:
            return None
        optional = [
            str(only_where(parse_requirement(each), Marker(f'extra == "{extra}"')))
            for extra, requirements in project.optional_dependencies.items()
            for each in requirements
        ]
        return replace(stated, requires=(*project.dependencies, *optional), extras=tuple(project.optional_dependencies))
    return None


def _as_hint(members: dict[str, bytes], stated: Metadata) -> Metadata:
    """What the sdist needed where it was packed, from PKG-INFO or from setuptools' requires.txt."""
    lists = sorted((name for name in members if name.endswith("requires.txt")), key=len)
    if stated.requires or not lists:
        return replace(stated, static=False, hinted=bool(stated.requires))
    requires, extras, marker = [], dict.fromkeys(stated.extras), ""
    for line in filter(None, map(str.strip, members[lists[0]].decode(errors="replace").splitlines())):
        if not line.startswith("["):
            requires.append(f"{line} ; {marker}" if marker else line)
            continue
        extra, _, condition = line.strip("[]").partition(":")  # A section is [extra], [:marker] or both.
        marker = " and ".join(filter(None, (condition and f"({condition})", extra and f'extra == "{extra}"')))
        if extra:
            extras[extra] = None
    return replace(stated, requires=tuple(requires), extras=tuple(extras), static=False, hinted=True)
