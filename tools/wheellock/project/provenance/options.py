"""Turns the options that a lock records into keys of its family."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import get_args

from wheellock.core.config.locks import LockFamily, ResolutionMode
from wheellock.core.paths import relative
from wheellock.locks.files import Provenance
from wheellock.locks.formats.command import Command

_DEFAULTS = LockFamily()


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
