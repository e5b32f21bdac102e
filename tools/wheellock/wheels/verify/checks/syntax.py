"""Whether the oldest Python that a wheel promises can read its modules. Ruff parses them, and nothing is run."""

import os
import re
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from importlib.util import decode_source
from pathlib import Path

import msgspec

from wheellock.core.errors import CannotRunError
from wheellock.core.python import Python
from wheellock.system.process import run
from wheellock.wheels.model.imports import always_imported, chosen_by_version, is_for_developers
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.pythons import promised_pythons
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, defect, rule

# The grammars that every supported release of ruff has.
_OLDEST_GRAMMAR, _NEWEST_GRAMMAR = Python(3, 7), Python(3, 14)
# Ruff needs a rule to be chosen. This one is for files that it cannot read; syntax errors it always reports.
_NO_LINTS = "E902"
_FOR_NEWER_PYTHON = re.compile(r"Cannot use .* Python 3\.\d+")
_PRIVATE_OR_VERSIONED = re.compile(r"(?:^|/)_(?!_init__|_main__)|py_?3|3_?\d\d?\b")

# Finding ruff reads these, and before Python 3.12 a thread that asks while another loads them gets None.
sysconfig.get_config_vars()


class _Position(msgspec.Struct):
    """A place in a file, in ruff's JSON."""

    row: int


class _Diagnostic(msgspec.Struct):
    """An entry of ruff's JSON."""

    filename: str
    code: str | None
    message: str
    location: _Position


@rule(
    "syntax-too-new",
    ERROR,
    "A module or script has syntax that the oldest Python of the tags and Requires-Python cannot read. A warning for a "
    "module that the package does not always load, if it is private or seems to be for newer Pythons only.",
    "Raise requires-python, or write it so that the older Python can read it.",
)
def new_syntax(wheel: Wheel) -> Iterator[WheelProblem]:
    pythons = sorted({Python(*python.version) for python in promised_pythons(wheel)})
    if not pythons or pythons[0] > _NEWEST_GRAMMAR:
        return
    # Where each Python has its own wheel they share their source, so the one for the oldest speaks for all.
    if len(pythons) == 1 and Python(3, pythons[0].minor - 1).allowed_by(wheel.requires_python):
        return
    oldest = max(pythons[0], _OLDEST_GRAMMAR)
    if not (faults := _first_faults(_sources(wheel), oldest)):
        return
    needed = {*map(wheel.modules.get, always_imported(wheel)), *wheel.python_scripts}
    optional = set(map(wheel.modules.get, chosen_by_version(wheel)))
    promise = f"Requires-Python {wheel.requires_python}" if wheel.requires_python else "a wheel with no Requires-Python"
    for member, fault in sorted(faults.items()):
        place, cause = f"{member}, line {fault.location.row}", fault.message[:1].lower() + fault.message[1:]
        if _FOR_NEWER_PYTHON.match(fault.message):
            may_be_meant = member not in needed and (member in optional or _PRIVATE_OR_VERSIONED.search(member))
            yield defect(f"{place}: {cause}, and {promise} admits {oldest}", member, tolerable=bool(may_be_meant))
        # Any other broken module is likely a template, or one for Python 2 that only Python 2 imports.
        elif member in needed:
            yield defect(f"{place}: no Python 3 can read this: {cause}", member)


def _sources(wheel: Wheel) -> Iterator[tuple[str, bytes]]:
    """The members that users may load, with their source."""
    for module, source in wheel.sources():
        if source and not is_for_developers(module.partition(".")[2]):
            yield wheel.modules[module], source
    yield from wheel.python_scripts.items()


def _first_faults(sources: Iterable[tuple[str, bytes]], python: Python) -> dict[str, _Diagnostic]:
    """The first syntax error of each member that has one."""
    from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped,unused-ignore]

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
        diagnostics = msgspec.json.decode(done.stdout, type=list[_Diagnostic])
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
