"""The entry point of this package: gathers all that is recorded about how one lock was made."""

import contextlib
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from wheellock.core.paths import normal
from wheellock.core.platform import COMMON_PLATFORMS, Platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.locks.files import Provenance, folders_up_to
from wheellock.locks.formats.command import Command, parse_command, parse_options, program_of
from wheellock.locks.formats.header import Header

_WORKSPACE_FILES = ("MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel", "REPO.bazel")
# A pin's marker as uv writes it, with single quotes. pip-compile writes double ones.
_UV_MARKER = r" ; (\(*[a-z_]+ [=!<>]+ '[^\\#\n]*['\)])"
_MINORS = range(7, 20)
Parsed = TypeVar("Parsed")


def read_provenance(root: Path, lock: Path, header: Header) -> Provenance:
    workspace = _bazel_workspace(root, lock)
    noted = Command(options=parse_options(header.options))
    if header.tool == "wheellock":
        own = parse_command(header.command or "") or Command()
        command, folder = replace(own, options=(*own.options, *noted.options)), root
    else:
        command, folder = _foreign_command(root, lock, header, workspace)
    markers = _unexplained_markers(header, command)
    # uv strips markers from a lock for one target, unless it is told not to.
    may_be_for_one_target = bool(markers) and _hold_on_one_target(markers)
    has_lost_uvs_header = "# via" in header.body and not may_be_for_one_target
    if markers and (header.tool == "uv" or has_lost_uvs_header):
        command = command.with_defaults([("universal", "")])
    platforms = noted.values("platform") or command.values("python-platform")[-1:]
    return Provenance(
        header,
        command,
        folder,
        pythons=_parsed(Python.parse, noted.values("python")) or header.pythons or _pythons_in(command),
        platforms=header.platforms or _parsed(Platform.parse, platforms),
        is_in_bazel_workspace=workspace is not None,
        noted=noted,
        may_be_for_one_target=may_be_for_one_target,
    )


def _bazel_workspace(root: Path, lock: Path) -> Path | None:
    folders = (folder for folder in lock.parents if folder.is_relative_to(root))
    return next((each for each in folders if any((each / name).is_file() for name in _WORKSPACE_FILES)), None)


def _foreign_command(root: Path, lock: Path, header: Header, workspace: Path | None) -> tuple[Command, Path]:
    """The call that made another tool's lock, with the defaults that it had, and the folder where it ran."""
    from wheellock.project.provenance.scripts import script_options
    from wheellock.project.provenance.tool_settings import pip_tools_options, uv_options

    if command := parse_command(header.command or ""):
        folder = _folder_of(command, root, lock)
    elif workspace:
        from wheellock.project.provenance.bazel import command_of_rule

        command, folder = command_of_rule(workspace, lock, header.command or ""), workspace
    else:
        command, folder = Command(), _folder_by_credits(root, lock, header)
    command = command.with_defaults(script_options(root, lock, header))
    if header.tool and not command.switch("no-config"):
        read = uv_options if header.tool == "uv" else pip_tools_options
        command = command.with_defaults(read(command, folder, root))
    return command, folder


def _unexplained_markers(header: Header, command: Command) -> set[str]:
    """The markers that uv wrote, in a lock whose header does not tell whether it is universal."""
    hides_its_call = header.tool in ("uv", None) and not program_of(header.command or "")
    if not hides_its_call or command.switch("universal") is not None:
        return set()
    return set(re.findall(_UV_MARKER, header.body))


def _hold_on_one_target(markers: set[str]) -> bool:
    from wheellock.core.requirements import marker_holds

    targets = (Target(Python(3, minor), COMMON_PLATFORMS[0]) for minor in _MINORS)
    with contextlib.suppress(ValueError):
        return any(all(marker_holds(marker, target) for marker in markers) for target in targets)
    return True


def _pythons_in(command: Command) -> tuple[Python, ...]:
    named = command.value("python-version") or command.value("python") or ""
    return _parsed(Python.parse, re.findall(r"(?<![\d.])3\.\d{1,2}t?(?!\d)", named)[:1])


def _parsed(parse: Callable[[str], Parsed], spellings: Iterable[str]) -> tuple[Parsed, ...]:
    with contextlib.suppress(ValueError):
        return tuple(map(parse, spellings))
    return ()


def _folder_of(command: Command, root: Path, lock: Path) -> Path:
    """The folder from which the command's output is this lock or, failing that, from which its sources exist."""
    folders = folders_up_to(root, lock)
    if output := command.value("output-file"):
        outputs = [output]
    else:
        outputs = [str(Path(each).with_suffix(".txt")) for each in command.sources if Path(each).name]
    writing = [folder for folder in folders if any(normal(folder / each) == lock for each in outputs)]
    reading = [folder for folder in folders if all(os.path.exists(folder / each) for each in command.sources)]
    both = [folder for folder in writing if folder in reading]
    return (both or reading or writing or [root])[0]


def _folder_by_credits(root: Path, lock: Path, header: Header) -> Path:
    """Behind `make upgrade`, the "via" comments still give each input's path from where the tool ran."""
    if not (credited := re.search(r"#(?: via| +) -r (\S+)", header.body)):
        return root
    return next((each for each in folders_up_to(root, lock) if os.path.isfile(each / credited[1])), root)
