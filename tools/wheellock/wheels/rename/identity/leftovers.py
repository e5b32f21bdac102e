"""Finds where a wheel's old name or version lives on, once it has been given a new one."""

import re
from collections.abc import Callable, Iterable, Iterator

from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.findings import Finding, warning
from wheellock.wheels.archive.reader import chunks
from wheellock.wheels.archive.records import Member
from wheellock.wheels.model.distinfo import dist_info
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.scan import Scan, open_wheel
from wheellock.wheels.rename.identity.metadata import is_nightly_build, nightly_requirements, requirements_naming

_FIX = "Only metadata is rewritten. If this matters, change the source and build again."
# How far before a version the word "version" may stand.
_CONTEXT = 80
_STRING_ENDS = (b'"', b"'", b"\0")


def leftovers(scan: Scan, name: WheelName, metadata: bytes) -> Iterator[Finding]:
    """``name`` and ``metadata`` are the new ones."""
    old = scan.name
    has_new_version = Version(name.version) != Version(old.version)
    if has_new_version:
        for requirement in requirements_naming(metadata, old.version):
            yield warning("old-version", f"METADATA still requires {requirement}, the old version", scan.path, fix=_FIX)
    if not is_nightly_build(name.project, Version(name.version)):
        for requirement in nightly_requirements(metadata):
            fix = "Name its stable successor under [nightlies] in the settings, and rename the original again."
            yield warning("nightly-dependency", f"METADATA still requires {requirement}", scan.path, fix=fix)
    if has_new_version:
        folder = f"{dist_info(scan)}/"
        installed = [member for member in scan.members.values() if not member.name.startswith(folder)]
        for member in _holding(scan, installed, _version_finder(old.version)):
            yield warning("old-version", f"{member} still holds the old version, {old.version}", scan.path, fix=_FIX)
    if canonicalize_name(name.project) != canonicalize_name(old.project):
        modules = [member for member in scan.members.values() if member.name.endswith(".py")]
        for member in _holding(scan, modules, _metadata_lookup(old.project).search):
            message = f"{member} looks up its own metadata under the old name, {old.project}"
            yield warning("old-name", message, scan.path, fix=_FIX)


def _holding(scan: Scan, members: Iterable[Member], finds: Callable[[bytes], object]) -> list[str]:
    with open_wheel(scan.path) as file:
        return [member.name for member in members if any(map(finds, _overlapping(chunks(file, member))))]


def _metadata_lookup(project: str) -> re.Pattern[bytes]:
    """A call such as importlib.metadata.version("name"), however the name is spelled."""
    spellings = canonicalize_name(project).replace("-", "[-_.]+").encode()
    return re.compile(rb"""(?:version|distribution|metadata)\(\s*["'](?i:%b)["']""" % spellings)


def _version_finder(version: str) -> Callable[[bytes], bool]:
    """Finds 2.16.0rc0 or 2.16.0-rc.0 where it is a whole string or follows the word "version", so not the float 1.0."""
    # Each word, such as rc, may have a separator on either side.
    spellings = re.sub(r"(?:\\\.)?([a-z]+)", r"[-_.]?\1[-_.]?", re.escape(version))
    not_a_longer_version = r"(?![\w+]|[-.]\w)"
    pattern = re.compile((spellings + not_a_longer_version).encode())

    def is_version(data: bytes, start: int, end: int) -> bool:
        before, after = data[max(0, start - _CONTEXT) : start].removesuffix(b"v"), data[end : end + _CONTEXT]
        if before[-1:].isalnum() or before.endswith(b"."):
            return False
        is_whole_string = before.endswith(_STRING_ENDS) and after[:1] == before[-1:]
        is_whole_file = not (before + after).strip()
        follows_the_word = b"version" in before.rpartition(b"\n")[2].lower()
        return is_whole_string or is_whole_file or follows_the_word

    return lambda data: any(is_version(data, *match.span()) for match in pattern.finditer(data))


def _overlapping(content: Iterator[bytes]) -> Iterator[bytes]:
    tail = b""
    for chunk in content:
        yield tail + chunk
        tail = chunk[-2 * _CONTEXT :]
