"""A lock in pip-compile's format."""

import re
from pathlib import Path

from packaging.utils import canonicalize_name

from wheellock.core.requirements import parse_version
from wheellock.core.text import TextFile
from wheellock.locks.formats.model import Lock, Pin
from wheellock.locks.inputs.lines import Line, logical_lines, requirement_at

_TRAILING = ("distribute", "pip", "setuptools")
_TRAILING_TITLE = "# The following packages are considered to be unsafe in a requirements file:"
_SHA256 = re.compile(r"hash[= ]+sha256:(\w+)")


def parse_requirements_lock(file: TextFile) -> Lock:
    pins, options, loose = [], [], []
    for line in logical_lines(file):
        if line.text.startswith("-"):
            options.append(line.text)
        elif pin := _pin(line, file.path):
            pins.append(pin)
        else:
            loose.append(line.number)
    return Lock(tuple(pins), tuple(options), tuple(loose))


def render_requirements_lock(lock: Lock) -> str:
    pins = lock.pins
    lines = [*lock.options, ""] if lock.options else []
    lines += [_render(pin) for pin in pins if pin.name not in _TRAILING]
    if trailing := [_render(pin) for pin in pins if pin.name in _TRAILING]:
        lines += ["", _TRAILING_TITLE, *trailing]
    return "".join(f"{line}\n" for line in lines)


def _pin(line: Line, path: Path) -> Pin | None:
    text, options = line.split_options()
    # uv and pip-compile write a local file as a bare path or URL.
    if re.match(r"[./]|[\w+]+:|[\w.-]+/", text):
        return None
    requirement = requirement_at(text, path, line.number, "Correct the line, or delete the lock and lock again.")
    exact = re.fullmatch(r"===?([^,]+)", str(requirement.specifier))
    version = parse_version(exact[1]) if exact else None
    if not (version or requirement.url):
        return None
    hashes = frozenset(found[1].lower() for option in options if (found := _SHA256.fullmatch(option)))
    marker = str(requirement.marker) if requirement.marker else None
    name = canonicalize_name(requirement.name)
    return Pin(name, version, hashes, requirement.url, marker, _via(line.comments), line.number)


def _via(comments: list[str]) -> tuple[str, ...]:
    if comments[:1] == ["via"]:
        return tuple(each for each in comments[1:] if each != _TRAILING_TITLE[2:])
    return tuple(comments[0][4:].split(", ")) if comments and comments[0].startswith("via ") else ()


def _render(pin: Pin) -> str:
    line = f"{pin} ; {pin.marker}" if pin.marker else str(pin)
    lines = [" \\\n    ".join([line, *(f"--hash=sha256:{digest}" for digest in sorted(pin.hashes))])]
    if len(pin.via) == 1:
        lines.append(f"# via {pin.via[0]}")
    elif pin.via:
        lines += ["# via", *(f"#   {each}" for each in sorted(pin.via))]
    return "\n    ".join(lines)
