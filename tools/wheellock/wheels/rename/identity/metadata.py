"""Gives METADATA a new name or version, changing as little text as it can."""

import re
from collections.abc import Mapping

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from wheellock.core.nightlies import has_nightly_name, with_successor
from wheellock.wheels.model.filename import WheelName

_END_OF_HEADERS = re.compile(r"(?<=\n)\r?\n|\Z")
_HEADER = re.compile(
    r"""
    ^ (?P<key> [\w-]+ ) (?P<colon> :[ \t]* )
    (?P<value>
        [^\r\n]*
        (?: \r?\n [ \t] [^\r\n]* )*  # lines that continue it are indented
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
# A requirement up to its marker or URL.
_REQUIREMENT = re.compile(r"(?P<name>[\w.-]*)(?P<specifiers>[^;@]*)")
_SPECIFIED_VERSION = re.compile(
    r"""
    (?<= [=<>~]= )  # after ==, <=, >= or ~=, which allow that very version
    (\s*) ([\w.!+*-]+)
    """,
    re.VERBOSE,
)


def reidentified(
    metadata: bytes, old: WheelName, name: str | None, version: Version | None, successors: Mapping[str, str] = {}
) -> bytes:
    """
    METADATA with a new name or version, also where the project requires or provides itself. A wheel that becomes a
    release requires the ``successors`` of its nightlies, which are given by canonical name.
    """
    project = canonicalize_name(name or old.project)
    stays_nightly = project in successors or is_nightly_build(project, version or Version(old.version))

    def new_version(match: re.Match[str]) -> str:
        return f"{match[1]}{version}" if version and _same_version(match[2], old.version) else match[0]

    def new_requirement(parts: re.Match[str]) -> str:
        if canonicalize_name(parts["name"]) != canonicalize_name(old.project):
            return parts[0]
        return (name or parts["name"]) + _SPECIFIED_VERSION.sub(new_version, parts["specifiers"])

    def new_header(header: re.Match[str]) -> str:
        key, value = header["key"].lower(), header["value"]
        if key in ("name", "version"):
            value = str((name if key == "name" else version) or value)
        elif key in ("requires-dist", "provides-dist"):
            value = _REQUIREMENT.sub(new_requirement, value, count=1)
            if key == "requires-dist" and not stays_nightly:
                value = with_successor(value, successors)
        return header["key"] + header["colon"] + value

    headers, description = _split(metadata)
    return (_HEADER.sub(new_header, headers) + description).encode(errors="surrogateescape")


def requirements_naming(metadata: bytes, version: str) -> list[str]:
    """The requirements that are tied to a version, as those on a project's siblings often are."""
    return [
        value
        for value in _requirements(metadata)
        if any(_same_version(found, version) for _, found in _SPECIFIED_VERSION.findall(value.partition(";")[0]))
    ]


def nightly_requirements(metadata: bytes) -> list[str]:
    return [value for value in _requirements(metadata) if has_nightly_name(re.split(r"[^\w.-]", value)[0])]


def is_nightly_build(project: str, version: Version) -> bool:
    return has_nightly_name(project) or version.is_devrelease


def _requirements(metadata: bytes) -> list[str]:
    headers = _HEADER.finditer(_split(metadata)[0])
    return [header["value"] for header in headers if header["key"].lower() == "requires-dist"]


def _split(document: bytes) -> tuple[str, str]:
    text = document.decode(errors="surrogateescape")
    end = next(_END_OF_HEADERS.finditer(text)).start()
    return text[:end], text[end:]


def _same_version(one: str, other: str) -> bool:
    try:
        return Version(one) == Version(other)
    except InvalidVersion:
        return False
