"""A lock in the format of PEP 751."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.addresses import is_remote, local_path
from wheellock.core.errors import InputError
from wheellock.core.paths import relative
from wheellock.core.target import Target
from wheellock.core.text import TextFile
from wheellock.core.toml import parse_toml
from wheellock.index.files import File
from wheellock.index.lock_lines import LockAddresses
from wheellock.locks.formats.model import Lock, Pin


class _Artifact(msgspec.Struct):
    """A wheel, an sdist or an archive of a package."""

    hashes: dict[str, str] = {}
    url: str | None = None
    path: str | None = None


class _Ours(msgspec.Struct):
    """A package's [tool.wheellock] table."""

    via: tuple[str, ...] = ()


class _Tools(msgspec.Struct):
    """A package's [tool] table."""

    wheellock: _Ours = msgspec.field(default_factory=_Ours)


class _Package(msgspec.Struct):
    """A [[packages]] table."""

    name: str
    version: str | None = None
    wheels: list[_Artifact] = []
    sdist: _Artifact | None = None
    archive: _Artifact | None = None
    tool: _Tools = msgspec.field(default_factory=_Tools)


def parse_pylock(file: TextFile) -> Lock:
    numbered = enumerate(file.text.split("\n"), 1)
    lines = (number + 1 for number, line in numbered if re.match(r"\[\[packages]]", line))
    try:
        packages = msgspec.convert(parse_toml(file).get("packages", []), list[_Package])
        pins = [_pin(package, next(lines, None)) for package in packages]
    except (msgspec.ValidationError, ValueError) as problem:
        fix = "Correct the value, or delete the lock and lock again."
        raise InputError("invalid-lock", f"not a valid pylock file: {problem}", file.path, fix=fix) from None
    return Lock(tuple(pins))


def render_pylock(
    lock: Lock, files: Mapping[str, Mapping[str, File]], target: Target, path: Path, addresses: LockAddresses
) -> str:
    """``files`` has, for each pin, its files by sha256."""
    markers = target.markers()
    environment = " and ".join(f"{key} == '{markers[key]}'" for key in ("sys_platform", "platform_machine"))
    lines = [
        'lock-version = "1.0"',
        f'environments = ["{environment}"]',
        f'requires-python = "=={target.python.dotted}.*"',
        'created-by = "wheellock"',
    ]
    if not lock.pins:
        lines.append("packages = []")
    for pin in lock.pins:
        lines += _package(pin, files[pin.name], path, addresses)
    return "".join(f"{line}\n" for line in lines)


def _pin(package: _Package, line: int | None) -> Pin:
    artifacts = filter(None, (*package.wheels, package.sdist, package.archive))
    hashes = frozenset(each.hashes["sha256"] for each in artifacts if "sha256" in each.hashes)
    url = (package.archive.url or f"file:{package.archive.path}") if package.archive else None
    version = Version(package.version) if package.version else None
    return Pin(canonicalize_name(package.name), version, hashes, url, via=package.tool.wheellock.via, line=line)


def _package(pin: Pin, files: Mapping[str, File], path: Path, addresses: LockAddresses) -> Iterator[str]:
    yield from ("", "[[packages]]", f'name = "{pin.name}"', f'version = "{pin.version}"')
    wheels = []
    for digest, file in sorted(files.items(), key=lambda pair: pair[1].filename):
        fields = f'{_place(file, path, addresses)}, hashes = {{ sha256 = "{digest}" }}'
        if pin.url:
            inside = f", subdirectory = {_string(file.subdirectory)}" if file.subdirectory else ""
            yield f"archive = {{ {fields}{inside} }}"
        elif file.is_wheel:
            wheels.append(f"    {{ name = {_string(file.filename)}, {fields} }},")
        else:
            yield f"sdist = {{ name = {_string(file.filename)}, {fields} }}"
    if wheels:
        yield from ("wheels = [", *wheels, "]")
    yield f"tool.wheellock.via = [{', '.join(map(_string, pin.via))}]"


def _place(file: File, path: Path, addresses: LockAddresses) -> str:
    if (url := addresses.file(file.link)) is None:
        message = f"the address of {file.filename} holds a secret, and a pylock file must give it in full"
        raise InputError("secret-in-lock", message, path, fix="Give the credentials in netrc, or lock to a .txt file.")
    return f"url = {_string(url)}" if is_remote(url) else f"path = {_string(relative(local_path(url), path.parent))}"


def _string(text: str) -> str:
    # A TOML basic string has the escapes of JSON.
    return json.dumps(text, ensure_ascii=False)
