"""A uv.lock as a universal lock, with the marker and the dependants of each pin. uv itself works those out."""

import re
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from wheellock.core.errors import CannotRunError
from wheellock.core.text import read_text
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.requirements import parse_document
from wheellock.system.uv import run_uv

# With --frozen, uv only converts the lock: it resolves, builds and writes nothing.
_EXPORT = (
    "export --frozen --offline --all-packages --all-extras --all-groups --no-emit-workspace --no-hashes --no-header"
)
_LONGEST_EXPORT = 120
_PACKAGE = re.compile(r'^name = "(.*)"\s+version = "(.*)"', re.MULTILINE)


@cache
def exported_lock(path: Path) -> Lock:
    """Every extra and group, without the workspace's own packages. Line numbers are those of the uv.lock."""
    done = run_uv(_EXPORT.split(), cwd=path.parent, timeout=_LONGEST_EXPORT)
    if not done.ok:
        message = f"uv cannot list all its pins at once: {' '.join(done.stderr.split()).removeprefix('error: ')}"
        fix = "To make requirements locks from the same pins, run `wheellock lock pyproject.toml`."
        raise CannotRunError("invalid-lock", message, path, fix=fix)
    text, lines, line, counted = read_text(path).text, {}, 1, 0
    for package in _PACKAGE.finditer(text):
        line, counted = line + text.count("\n", counted, package.start()), package.start()
        lines[package[1], package[2]] = line
    pins = parse_document(done.stdout, path).lock.pins
    return Lock(tuple(replace(pin, line=lines.get((pin.name, str(pin.version)))) for pin in pins))
