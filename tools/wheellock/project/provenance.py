"""Reads how a lock was made: from its header, its tool's settings file and its Bazel rule. Nothing is run."""

import contextlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, get_args

from msgspec.structs import replace

from wheellock.core.config.locks import LockFamily, ResolutionMode
from wheellock.core.errors import WheellockError
from wheellock.core.paths import normal, relative
from wheellock.core.platform import COMMON_PLATFORMS, Platform
from wheellock.core.python import Python
from wheellock.core.requirements import marker_holds
from wheellock.core.target import Target
from wheellock.core.text import read_text
from wheellock.core.toml import parse_toml
from wheellock.locks.files import Provenance
from wheellock.locks.formats.command import Command, Option, options_in_table, parse_command, parse_options, program_of
from wheellock.locks.formats.header import Header
from wheellock.project.bazel import rule_for, workspace_of

# Keys of [tool.uv] that `uv pip compile` heeds, beside all of [tool.uv.pip].
_SHARED_UV_KEYS = (
    "environments",
    "exclude-newer",
    "fork-strategy",
    "prerelease",
    "required-environments",
    "resolution",
)
_UV_MARKER = re.compile(r" ; (\(*[a-z_]+ [=!<>]+ '[^\\#\n]*['\)])")
_MINORS = range(7, 20)
_DEFAULTS = LockFamily()
Parsed = TypeVar("Parsed")


def read_provenance(root: Path, lock: Path, header: Header) -> Provenance:
    command, folder = _command_of(root, lock, header)
    is_hidden = header.tool in ("uv", None) and not program_of(header.command or "")
    markers = set(_UV_MARKER.findall(header.body)) if is_hidden and command.switch("universal") is None else set()
    # uv strips markers from a lock for one target, unless it is told not to.
    may_be_for_one_target = bool(markers) and _hold_on_one_target(markers)
    if markers and (header.tool == "uv" or ("# via" in header.body and not may_be_for_one_target)):
        command = command.with_defaults([("universal", "")])
    noted = Command(options=parse_options(header.options) if header.tool != "wheellock" else ())
    pythons = _parsed(Python.parse, noted.values("python")) or header.pythons or _pythons_in(command)
    platforms = header.platforms or _parsed(
        Platform.parse, noted.values("platform") or command.values("python-platform")[-1:]
    )
    is_in_bazel_workspace = workspace_of(root, lock) is not None
    return Provenance(
        header,
        command,
        folder,
        pythons,
        platforms,
        is_in_bazel_workspace,
        noted=noted,
        may_be_for_one_target=may_be_for_one_target,
    )


def _command_of(root: Path, lock: Path, header: Header) -> tuple[Command, Path]:
    command = parse_command(header.command or "")
    if header.tool == "wheellock":
        own = command or Command()
        return replace(own, options=(*own.options, *parse_options(header.options))), root
    if command:
        folder = _folder_of(command, root, lock)
    elif rule := rule_for(root, lock, header.command or ""):
        command, folder = rule
    else:
        command = Command(options=_omitted_by_script(root, lock, header))
        folder = _folder_by_credits(root, lock, header)
    if header.tool and not command.switch("no-config"):
        read = _uv_options if header.tool == "uv" else _pip_tools_options
        command = command.with_defaults(read(command, folder, root))
    return command, folder


def _omitted_by_script(root: Path, lock: Path, header: Header) -> tuple[Option, ...]:
    """A bot may drop uv's closing list of omitted packages. The script that the header names still has them."""
    words = (header.command or "").split() if header.tool == "uv" else []
    names = ["Makefile"] if words[:1] == ["make"] else words[:2]
    for path in (normal(folder / name) for name in names for folder in folders_up_to(root, lock)):
        with contextlib.suppress(OSError, WheellockError):
            script = read_text(path).text if path.is_relative_to(root) and path.is_file() else ""
            code = re.sub(r"(?m)^[ \t]*#.*", "", script)
            # With several calls, there is no telling which made this lock.
            if code.count("uv pip compile") == 1:
                return tuple(("omit", name) for name in re.findall(r"--no-emit-package[= ]+([\w.-]+)", code))
    return ()


def _hold_on_one_target(markers: set[str]) -> bool:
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


def remembered(family: LockFamily, provenance: Provenance, root: Path) -> LockFamily:
    """The family with the options of the lock's header. Ours add to the settings; another tool's yield to them."""
    if provenance.is_own:
        return family.changed(_added_to(family, _keys_of(provenance.command, family, root, root, is_own=True)))
    recorded = _keys_of(provenance.command, family, provenance.folder or root, root, is_own=False)
    unset = {key: value for key, value in recorded.items() if getattr(family, key) == getattr(_DEFAULTS, key)}
    return family.changed(unset | _added_to(family, _keys_of(provenance.noted, family, root, root, is_own=True)))


def _added_to(family: LockFamily, keys: Mapping[str, object]) -> dict[str, object]:
    """A list grows. Any other key is taken only where the settings leave it open."""
    added: dict[str, object] = {}
    for key, value in keys.items():
        configured = getattr(family, key)
        if isinstance(value, tuple):
            added[key] = joined(configured, value)
        elif configured == getattr(_DEFAULTS, key):
            added[key] = value
    return added


def joined(configured: str | Iterable[str], more: Iterable[str]) -> tuple[str, ...]:
    """A key that lists names, with more of them."""
    names = [configured] if isinstance(configured, str) else configured
    return tuple(name for name in dict.fromkeys((*names, *more)) if name)


def _keys_of(command: Command, family: LockFamily, folder: Path, root: Path, *, is_own: bool) -> dict[str, object]:
    """The keys of a family that the options of a command, which ran in ``folder``, stand for."""
    if not command.options:
        return {}

    def paths(option: str) -> tuple[str, ...]:
        return tuple(each if "://" in each else relative(folder / each, root) for each in command.values(option))

    def group(named: str) -> str:
        """uv takes a group from FILE:GROUP, or else from the pyproject.toml where it runs."""
        file, _, name = named.rpartition(":")
        path = relative(folder / (file or "pyproject.toml"), root)
        needs_no_file = path == "pyproject.toml" and (is_own or family.sources in ((), (path,)))
        return name if needs_no_file else f"{path}:{name}"

    resolution = command.value("resolution")
    keys = {
        "constraints": paths("constraint"),
        "extras": tuple(name.strip() for listed in command.values("extra") for name in listed.split(",")),
        "groups": tuple(map(group, command.values("group"))),
        "override": paths("override"),
        "build_constraint": paths("build-constraint"),
        # For another tool's lock, what it leaves out is part of its style.
        "omit": command.values("omit") if is_own else (),
        "all_extras": command.switch("all-extras"),
        "universal": command.switch("universal"),
        "resolution": resolution if resolution in get_args(ResolutionMode) else None,
        "exclude_newer": command.value("exclude-newer") or command.value("uploaded-prior-to"),
    }
    return {key: value for key, value in keys.items() if value not in (None, ())}


def folders_up_to(root: Path, path: Path) -> list[Path]:
    """The folders that hold ``path``, from its own up to the root."""
    return [folder for folder in path.parents if folder.is_relative_to(root)] or [root]


def _folder_of(command: Command, root: Path, lock: Path) -> Path:
    """The folder from which the command's output is this lock or, failing that, from which its sources exist."""
    folders = folders_up_to(root, lock)
    output = command.value("output-file")
    outputs = [str(Path(each).with_suffix(".txt")) for each in command.sources if Path(each).name]
    if output:
        outputs = [output]
    writing = [folder for folder in folders if any(normal(folder / each) == lock for each in outputs)]
    reading = [folder for folder in folders if all((folder / each).exists() for each in command.sources)]
    return next(iter([folder for folder in writing if folder in reading] or reading or writing), root)


def _folder_by_credits(root: Path, lock: Path, header: Header) -> Path:
    """Behind `make upgrade`, the "via" comments still give each input's path from where the tool ran."""
    credited = re.search(r"#(?: via| +) -r (\S+)", header.body)
    return next((each for each in folders_up_to(root, lock) if credited and (each / credited[1]).is_file()), root)


def _pip_tools_options(command: Command, folder: Path, root: Path) -> Iterator[Option]:
    """pip-tools looks in the working folder, then beside the sources."""
    named = command.value("config")
    folders = [folder, *(normal(folder / source).parent for source in command.sources)]
    paths = [each / name for each in folders for name in (".pip-tools.toml", "pyproject.toml")]
    for path in [folder / named] if named else paths:
        if table := _table(path, "tool", "pip-tools"):
            yield from options_in_table(table | _table(path, "tool", "pip-tools", "compile"))
            return


def _uv_options(command: Command, folder: Path, root: Path) -> Iterator[Option]:
    """uv looks in the working folder, then upwards."""
    named = command.value("config-file")
    paths = [each / name for each in folders_up_to(root, folder / "uv.toml") for name in ("uv.toml", "pyproject.toml")]
    for path in [folder / named] if named else paths:
        keys = ("tool", "uv") if path.name == "pyproject.toml" else ()
        if table := _table(path, *keys):
            shared = {key: table[key] for key in _SHARED_UV_KEYS if key in table}
            yield from options_in_table(shared | _table(path, *keys, "pip"))
            return


def _table(path: Path, *keys: str) -> dict[str, Any]:
    table: Any = _settings_in(path)
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


@cache
def _settings_in(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    file = read_text(path)
    has_settings = path.name != "pyproject.toml" or re.search(r"\btool\.\W?(uv|pip-tools)\b", file.text)
    return parse_toml(file) if has_settings else {}
