"""Asks ruff, which has the grammar of each Python, for the syntax errors of source files."""

import os
import tempfile
from collections.abc import Iterable
from importlib.util import decode_source
from pathlib import Path

import msgspec
from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped,unused-ignore]

from wheellock.core.errors import CannotRunError
from wheellock.core.python import Python
from wheellock.system.process import run

# Ruff needs a rule to be chosen. This one is for files that it cannot read; syntax errors it always reports.
_NO_LINTS = "E902"


class _Position(msgspec.Struct):
    """A place in a file, in ruff's JSON."""

    row: int


class RuffDiagnostic(msgspec.Struct):
    """An entry of ruff's JSON."""

    filename: str
    code: str | None
    message: str
    location: _Position


def first_syntax_errors(sources: Iterable[tuple[str, bytes]], python: Python) -> dict[str, RuffDiagnostic]:
    """The first syntax error of each member that has one."""
    members: list[str] = []
    try:
        with tempfile.TemporaryDirectory(prefix="wheellock-") as folder:
            # By number, so that no name from the archive reaches the disk.
            for member, source in sources:
                Path(folder, f"m{len(members)}.py").write_bytes(_as_utf8(source))
                members.append(member)
            if not members:
                return {}
            options = ["--isolated", "--no-cache", "--no-respect-gitignore", "--exit-zero", "--output-format=json"]
            done = run(
                [find_ruff_bin(), "check", *options, f"--select={_NO_LINTS}", f"--target-version=py3{python.minor}"],
                cwd=Path(folder),
                env={name: value for name, value in os.environ.items() if not name.startswith("RUFF_")},
            )
        diagnostics = msgspec.json.decode(done.stdout, type=list[RuffDiagnostic])
    except (OSError, msgspec.DecodeError) as problem:
        fix = "Check the free space in the temporary folder, and that ruff is installed beside wheellock."
        raise CannotRunError("cannot-parse", f"ruff could not parse the wheel's modules: {problem}", fix=fix) from None
    faults = (each for each in reversed(diagnostics) if each.code != _NO_LINTS)
    return {members[int(Path(each.filename).stem[1:])]: each for each in faults}


def _as_utf8(source: bytes) -> bytes:
    """Python reads the encoding that a file declares, and ruff only UTF-8. What Python cannot decode stays broken."""
    if source.isascii():
        return source
    try:
        return decode_source(source).encode()
    except (SyntaxError, ValueError, LookupError):
        return source.decode(errors="replace").encode()
