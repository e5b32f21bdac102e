"""What a wheel or an sdist says that it needs, read without running anything."""

import contextlib
import gzip
import io
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from email.message import Message
from email.parser import HeaderParser
from pathlib import Path
from typing import IO

import msgspec
from packaging.markers import Marker
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.pyproject import parse_pyproject
from wheellock.core.requirements import only_where, parse_requirement
from wheellock.core.text import decode

LARGEST_METADATA = 16 << 20


class Metadata(msgspec.Struct, frozen=True):
    """``static`` is False for an sdist whose dependencies only a build can tell."""

    name: str = ""
    version: str = ""
    requires_python: str | None = None
    requires: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    static: bool = True
    # Each a label and an address, from Project-URL and Home-page.
    urls: tuple[tuple[str, str], ...] = ()

    def render(self) -> bytes:
        """A METADATA file with all that a resolver reads."""
        lines = ["Metadata-Version: 2.1", f"Name: {self.name}", f"Version: {self.version}"]
        if self.requires_python:
            lines.append(f"Requires-Python: {self.requires_python}")
        lines += [f"Provides-Extra: {extra}" for extra in self.extras]
        lines += [f"Requires-Dist: {requirement}" for requirement in self.requires]
        return "".join(f"{line}\n" for line in lines).encode()


def parse_metadata(data: bytes) -> Metadata:
    return _from_headers(_headers(data))


def wheel_metadata(stream: IO[bytes], filename: str) -> Metadata:
    project = canonicalize_name(filename.partition("-")[0])
    with reading(filename), zipfile.ZipFile(stream) as wheel:
        for name in wheel.namelist():
            found = re.fullmatch(r"([^/]+)\.dist-info/METADATA", name)
            if found and canonicalize_name(found[1]).startswith(project):
                with wheel.open(name) as member:
                    return parse_metadata(member.read(LARGEST_METADATA))
        raise ValueError("it has no METADATA")


def sdist_metadata(stream: IO[bytes], filename: str) -> Metadata:
    with reading(filename):
        members = dict(top_members(stream, ("PKG-INFO", "pyproject.toml")))
    headers = _headers(members.get("PKG-INFO", b""))
    metadata = _from_headers(headers)
    dynamic = {each.lower() for each in headers.get_all("Dynamic", ())}
    # Before version 2.2, nothing in PKG-INFO binds the wheel that is built.
    if headers.get("Metadata-Version", "").strip() >= "2.2" and "requires-dist" not in dynamic:
        return metadata
    with contextlib.suppress(InputError, ValueError):
        project = parse_pyproject(decode(Path(filename), members.get("pyproject.toml", b""))).project
        # Some backends, such as Poetry 1, list dependencies elsewhere and ignore an empty [project] table.
        heeded = project and metadata.version and (project.dependencies or not metadata.requires)
        if project and heeded and not {"dependencies", "optional-dependencies"} & set(project.dynamic):
            optional = [
                str(only_where(parse_requirement(each), Marker(f'extra == "{extra}"')))
                for extra, requirements in project.optional_dependencies.items()
                for each in requirements
            ]
            requires, extras = (*project.dependencies, *optional), tuple(project.optional_dependencies)
            return msgspec.structs.replace(metadata, requires=requires, extras=extras)
    return Metadata(metadata.name, metadata.version, metadata.requires_python, static=False, urls=metadata.urls)


@contextlib.contextmanager
def reading(filename: str) -> Iterator[None]:
    try:
        yield
    except (
        zipfile.BadZipFile,
        gzip.BadGzipFile,
        tarfile.TarError,
        zlib.error,
        EOFError,
        ValueError,
        NotImplementedError,
    ) as problem:
        message = f"cannot read {filename}: {str(problem).splitlines()[0]}"
        raise InputError("bad-distribution", message, fix="Rule this version out in the input, with !=.") from None


def top_members(stream: IO[bytes], wanted: tuple[str, ...]) -> Iterator[tuple[str, bytes]]:
    magic = stream.read(2)
    if magic == b"PK":
        with zipfile.ZipFile(stream) as archive:
            for name in archive.namelist():
                if (inner := name.partition("/")[2]) in wanted:
                    yield inner, archive.open(name).read(LARGEST_METADATA)
        return
    stream.seek(0)
    # Inflated in large pieces: among busy threads, each small one would wait its turn.
    inflated = io.BufferedReader(gzip.GzipFile(mode="rb", fileobj=stream), 1 << 20) if magic == b"\x1f\x8b" else stream
    with tarfile.open(fileobj=inflated) as tar:
        for member in tar:
            inner = member.name.removeprefix("./").partition("/")[2]
            if inner in wanted and member.isfile() and (content := tar.extractfile(member)):
                yield inner, content.read(LARGEST_METADATA)


def _headers(data: bytes) -> Message:
    # The description, which follows the first blank line, is most of the file.
    return HeaderParser().parsestr(re.split(rb"\n\r?\n", data, maxsplit=1)[0].decode(errors="replace"))


def _from_headers(headers: Message) -> Metadata:
    def values(name: str) -> tuple[str, ...]:
        return tuple(" ".join(value.split()) for value in headers.get_all(name, ()))

    name, version, python = ("".join(values(each)[:1]) for each in ("Name", "Version", "Requires-Python"))
    labelled = (each.partition(",") for each in values("Project-URL"))
    urls = [(label.strip(), url.strip()) for label, _, url in labelled]
    urls += [("Homepage", url) for url in values("Home-page") if "://" in url]
    return Metadata(name, version, python or None, values("Requires-Dist"), values("Provides-Extra"), urls=tuple(urls))
