"""Whether the scripts and programs that a wheel installs can be started."""

import posixpath
import re
from collections.abc import Iterator

from wheellock.wheels.binaries.names import is_library_name
from wheellock.wheels.binaries.pe import Pe
from wheellock.wheels.model.imports import is_for_developers
from wheellock.wheels.model.places import is_on_path
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.verify.checks.rule import ERROR, defect, rule

_INTERPRETER = re.compile(rb"#![ \t]*(?P<path>\S*)(?P<rest>[^\n]*)")
_PROGRAM_FOLDERS = ("/bin", "/libexec", "scripts")
_ON_EVERY_MACHINE = (b"/bin/", b"/usr/bin/", b"/usr/local/bin/")


@rule(
    "not-executable",
    ERROR,
    "pip would install a script without an execute bit. A warning for a program inside a package, which may set it.",
    "Pack it as a regular file with the mode 0o100755. A build on Windows, or a copy through a zip, loses the bit.",
)
def execute_bits(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    if _is_for_windows(wheel):
        return
    native = {name for name, facts in wheel.code.items() if facts.is_executable and not isinstance(facts, Pe)}
    for name in sorted({*native, *wheel.scan.shebangs}):
        member = wheel.scan.members[name]
        if member.has_execute_bit:
            continue
        reason = "its mode does not mark it as a regular file" if member.mode & 0o111 else "it has no execute bit"
        if is_on_path(name):
            yield defect(f"the script {name} cannot be run once pip installs it: {reason}", name)
        elif _is_meant_to_run(name, is_native=name in native):
            yield defect(f"the program {name} cannot be run as pip installs it: {reason}", name, tolerable=True)


@rule(
    "script-interpreter",
    ERROR,
    "A script's first line names an interpreter of the build machine, or ends in a carriage return.",
    "Start a Python script with `#!python`, which installers fill in. Save any other with Unix line ends.",
)
def interpreters(wheel: AuditedWheel) -> Iterator[WheelProblem]:
    if _is_for_windows(wheel):
        return
    for name in filter(is_on_path, sorted(wheel.scan.shebangs)):
        line = _INTERPRETER.match(next(filter(None, wheel.scan.stream(name))))
        if not line or line[0].startswith(b"#!python"):
            continue
        if not line["path"].startswith(_ON_EVERY_MACHINE):
            yield defect(f"the script {name} runs {line['path'].decode(errors='replace')}, which users lack", name)
        elif line["rest"].endswith(b"\r"):
            yield defect(f"the first line of the script {name} ends in a carriage return, so it cannot be run", name)


def _is_for_windows(wheel: AuditedWheel) -> bool:
    return all(tag.startswith("win") for tag in wheel.name.platforms)


def _is_meant_to_run(member: str, *, is_native: bool) -> bool:
    """Libraries can look like programs, and a module or a shell's source file can start with #!."""
    if is_library_name(member) or is_for_developers(member.partition("/")[2]):
        return False
    folder, name = posixpath.split(member)
    return is_native or (folder.endswith(_PROGRAM_FOLDERS) and not name.endswith(".py"))
