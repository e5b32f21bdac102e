"""Gives a wheel another project name or version."""

import re
from collections.abc import Callable, Iterator

from msgspec.structs import replace
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import InputError
from wheellock.core.findings import Finding, warning
from wheellock.wheels.archive.reader import chunks
from wheellock.wheels.model.distinfo import dist_info
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.scan import Scan, open_wheel
from wheellock.wheels.rename.metadata import is_nightly_build, nightly_requirements, requirements_naming
from wheellock.wheels.rename.options import RenameOptions

# How far before a version the word "version" may stand.
_CONTEXT = 80
_STRING_ENDS = (b'"', b"'", b"\0")


def new_identity(name: WheelName, options: RenameOptions) -> WheelName:
    project = canonicalize_name(options.name).replace("-", "_") if options.name else name.project
    return replace(name, project=project, version=str(options.version or name.version))


def mover(scan: Scan, name: WheelName) -> Callable[[str], str]:
    """Maps each member's name to its new one. Bundled libraries keep their folder, since binaries point at it."""
    if (name.project, name.version) == (scan.name.project, scan.name.version):
        return lambda member: member
    stems = (dist_info(scan).removesuffix(".dist-info"), f"{scan.name.project}-{scan.name.version}")
    folders = {old + kind: f"{name.project}-{name.version}{kind}" for old in stems for kind in (".dist-info", ".data")}

    def moved(member: str) -> str:
        folder, slash, rest = member.partition("/")
        return folders.get(folder, folder) + slash + rest

    if len(set(map(moved, scan.members))) < len(scan.members):
        message = "two members would get one name, as the wheel has .data folders under several names"
        raise InputError("name-clash", message, scan.path, fix="Build the wheel again in a clean folder.")
    return moved


def leftovers(scan: Scan, name: WheelName, metadata: bytes) -> Iterator[Finding]:
    """Where the old version or name lives on. ``metadata`` is the new METADATA."""
    old, fix = scan.name, "Only metadata is rewritten. If this matters, change the source and build again."
    tests: dict[tuple[str, str], Callable[[bytes], object]] = {}
    if Version(name.version) != Version(old.version):
        tests["old-version", f"still holds the old version, {old.version}"] = _version_finder(old.version)
        for requirement in requirements_naming(metadata, old.version):
            yield warning("old-version", f"METADATA still requires {requirement}, the old version", scan.path, fix=fix)
    if canonicalize_name(name.project) != canonicalize_name(old.project):
        spellings = canonicalize_name(old.project).replace("-", "[-_.]+").encode()
        lookup = re.compile(rb"""(?:version|distribution|metadata)\(\s*["'](?i:%b)["']""" % spellings)
        tests["old-name", f"looks up its own metadata under the old name, {old.project}"] = lookup.search
    if not is_nightly_build(name.project, Version(name.version)):
        for requirement in nightly_requirements(metadata):
            remedy = "Name its stable successor under [nightlies] in the settings, and rename the original again."
            yield warning("nightly-dependency", f"METADATA still requires {requirement}", scan.path, fix=remedy)
    folder = f"{dist_info(scan)}/"
    with open_wheel(scan.path) as file:
        for member in scan.members.values():
            for (code, message), test in tests.items():
                searched = member.name.endswith(".py") if code == "old-name" else not member.name.startswith(folder)
                if searched and any(map(test, _overlapping(chunks(file, member)))):
                    yield warning(code, f"{member.name} {message}", scan.path, fix=fix)


def _version_finder(version: str) -> Callable[[bytes], bool]:
    """Finds 2.16.0rc0 or 2.16.0-rc.0 where it is a whole string or follows the word "version", so not the float 1.0."""
    spellings = re.sub(r"(?:\\\.)?([a-z]+)", r"[-_.]?\1[-_.]?", re.escape(version))
    pattern = re.compile(rf"{spellings}(?![\w+]|[-.]\w)".encode())

    def is_version(data: bytes, start: int, end: int) -> bool:
        before, after = data[max(0, start - _CONTEXT) : start].removesuffix(b"v"), data[end : end + _CONTEXT]
        if before[-1:].isalnum() or before.endswith(b"."):
            return False
        is_whole = (before.endswith(_STRING_ENDS) and after[:1] == before[-1:]) or not (before + after).strip()
        return is_whole or b"version" in before.rpartition(b"\n")[2].lower()

    return lambda data: any(is_version(data, *match.span()) for match in pattern.finditer(data))


def _overlapping(content: Iterator[bytes]) -> Iterator[bytes]:
    tail = b""
    for chunk in content:
        yield tail + chunk
        tail = chunk[-2 * _CONTEXT :]
