"""Which lock files the project's families have, or should have, and for which targets."""

import glob
import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from wheellock.core.config import Config
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.paths import normal
from wheellock.core.platform import Platform, host_platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.core.text import read_text
from wheellock.core.wording import listing
from wheellock.locks.files import PLACEHOLDERS, LockFile, Provenance, fill, nearest_lock, with_python
from wheellock.locks.formats.header import read_header
from wheellock.locks.formats.model import is_pylock
from wheellock.project.guesses import TargetGuesses
from wheellock.project.provenance import read_provenance, remembered

Choice = TypeVar("Choice", Python, Platform)
_PLACEHOLDER = re.compile(r"(\{\w*\})")


class _OnDisk(msgspec.Struct, frozen=True):
    """A lock that exists, with what its name or else its header says of its targets."""

    path: Path
    provenance: Provenance
    pythons: tuple[Python, ...]
    platforms: tuple[Platform, ...]


class Layout:
    """The lock files of one project. ``project_pythons`` is asked only where no setting or lock says."""

    def __init__(self, config: Config, project_pythons: Callable[[], Sequence[Python]]) -> None:
        self._config, self._project_pythons = config, project_pythons
        self._on_disk = cache(self._find)

    def named_pythons(self, family: LockFamily) -> set[Python]:
        """The Pythons that the family's existing locks state."""
        return {python for lock in self._on_disk(family.output) for python in lock.pythons}

    def paths(self, family: LockFamily) -> list[Path]:
        return [lock.path for lock in self._on_disk(family.output)]

    def existing(self, family: LockFamily) -> list[LockFile]:
        """The family's locks on the disk, the oldest Python first, whether or not the settings still ask for them."""
        locks = []
        for found in self._on_disk(family.output):
            pythons = found.pythons if "{python" in family.output else self._pythons(family)
            if "{platform}" in family.output:
                platforms: Sequence[Platform] = found.platforms
            else:
                platforms = self._platforms(family, pythons[0] if pythons else None)
            locks.append(self._lock_file(family, found.path, pythons, platforms))
        return sorted(locks, key=lambda lock: lock.target)

    def wanted(
        self, families: Sequence[LockFamily], pythons: Sequence[Python], platforms: Sequence[Platform]
    ) -> list[LockFile]:
        """``pythons`` and ``platforms`` pick among a family's targets. One that no family has is a new target."""
        locks: dict[Path, LockFile] = {}
        for family in families:
            for path, (its_pythons, its_platforms) in self._targets(family, families, pythons, platforms).items():
                lock = self._lock_file(family, path, its_pythons, its_platforms)
                if locks.setdefault(path, lock).family != lock.family:
                    message = f"two lock families would both write {path.name}"
                    raise UsageError("same-output", message, self._config.file, fix="Give each its own `output`.")
        return list(locks.values())

    def _targets(
        self, family: LockFamily, families: Sequence[LockFamily], asked: Sequence[Python], places: Sequence[Platform]
    ) -> dict[Path, tuple[Sequence[Python], Sequence[Platform]]]:
        """For each lock, its Pythons and platforms. Either is empty where it can only be guessed."""
        alone = len(families) == 1
        per_python, per_platform = "{python" in family.output, "{platform}" in family.output
        exists = bool(self._on_disk(family.output))
        if asked:
            taken = {python for each in families for python in each.pythons}
            own = family.pythons if per_python or not exists else self._pythons(family)
            pythons = _pick(asked, own, taken, separate=per_python, alone=alone)
        else:
            pythons = self._pythons(family)
        if not pythons and (asked or per_python or not exists):
            return {}
        targets: dict[Path, tuple[Sequence[Python], Sequence[Platform]]] = {}
        for group in [[python] for python in pythons] if per_python else [list(pythons)]:
            platforms = self._platforms(family, group[0] if group else None)
            if places:
                is_free = (per_platform or not exists) and not family.platforms
                elsewhere = {platform for each in families for platform in each.platforms}
                platforms = _pick(places, () if is_free else platforms, elsewhere, separate=per_platform, alone=True)
            for subset in [[each] for each in platforms] if per_platform else [list(platforms)]:
                example = Target(group[0] if group else Python(3, 0), subset[0] if subset else host_platform())
                targets[self._path(family, example)] = group, subset
        return targets

    def _pythons(self, family: LockFamily) -> Sequence[Python]:
        if family.pythons:
            return sorted(family.pythons)
        own = sorted(self.named_pythons(family))
        if "{python" not in family.output and self._is_adopted(family):
            return own
        return sorted(self._config.settings.pythons) or own or self._project_pythons()

    def _platforms(self, family: LockFamily, python: Python | None) -> Sequence[Platform]:
        is_adopted = self._is_adopted(family) and "{platform}" not in family.output
        if configured := family.platforms or (() if is_adopted else self._config.settings.platforms):
            return configured
        on_disk = self._on_disk(family.output)
        own = [lock for lock in on_disk if python in lock.pythons]
        if not own and "{platform}" not in family.output:
            own = on_disk[:1]
        recorded = list(dict.fromkeys(platform for lock in own or on_disk for platform in lock.platforms))
        return recorded or (() if is_adopted else [host_platform()])

    def _is_adopted(self, family: LockFamily) -> bool:
        """Whether another tool made the family's locks. They keep their own targets, whatever the project's are."""
        on_disk = self._on_disk(family.output)
        return bool(on_disk) and family.header is None and not any(lock.provenance.is_own for lock in on_disk)

    def _lock_file(
        self, family: LockFamily, path: Path, pythons: Sequence[Python], platforms: Sequence[Platform]
    ) -> LockFile:
        found = next((lock for lock in self._on_disk(family.output) if lock.path == path), None)
        command = found.provenance.header.command if found else None
        candidates = () if pythons and platforms else self._guesses.targets(path, command, pythons[:1], platforms[:1])
        its_pythons, its_platforms = pythons or [candidates[0].python], platforms or [candidates[0].platform]
        targets = tuple(Target(python, platform) for python in its_pythons for platform in its_platforms)
        provenance = found.provenance if found else self._from_sibling(family, path, targets[0])
        family = remembered(family, provenance, self._config.root)
        if family.universal:
            candidates = () if pythons else tuple(each for each in candidates if each.platform == targets[0].platform)
        return LockFile(family, targets, path, provenance, candidates=candidates if len(targets) == 1 else ())

    def _from_sibling(self, family: LockFamily, path: Path, target: Target) -> Provenance:
        """The header of the nearest lock of the family, as it would read for this target."""
        on_disk = self._on_disk(family.output)
        if not (sibling := nearest_lock(self.existing(family), target) if on_disk else None):
            return Provenance()
        comment = with_python(sibling.provenance.header.comment, sibling.target.python, target.python)
        comment = comment.replace(sibling.target.platform.slug, target.platform.slug)
        return replace(read_provenance(self._config.root, path, read_header(comment)), model=sibling.path)

    @cached_property
    def _guesses(self) -> TargetGuesses:
        return TargetGuesses(self._config, self._project_pythons)

    def _find(self, output: str) -> list[_OnDisk]:
        parts = _PLACEHOLDER.split(normal(self._config.root / output).as_posix())
        wildcard = "".join("*" if part in PLACEHOLDERS else glob.escape(part) for part in parts)
        pattern = "".join(f"({PLACEHOLDERS[p].pattern})" if p in PLACEHOLDERS else re.escape(p) for p in parts)
        kinds = ["platform" if part == "{platform}" else "python" for part in parts if part in PLACEHOLDERS]
        found = []
        for path in filter(Path.is_file, map(Path, sorted(glob.glob(wildcard, include_hidden=True)))):
            match = re.fullmatch(pattern, path.as_posix())
            if match and (lock := self._read(path, dict(zip(kinds, match.groups(), strict=True)))):
                found.append(lock)
        return found

    def _read(self, path: Path, named: dict[str, str]) -> _OnDisk | None:
        try:
            python = (Python.parse(named["python"]),) if "python" in named else ()
            platform = (Platform.parse(named["platform"]),) if "platform" in named else ()
        except ValueError:
            return None
        provenance = read_provenance(self._config.root, path, read_header(read_text(path).text))
        return _OnDisk(path, provenance, python or provenance.pythons, platform or provenance.platforms)

    def _path(self, family: LockFamily, target: Target) -> Path:
        root, settings_file = self._config.root, self._config.file
        path = normal(root / fill(family.output, target))
        if unknown := _PLACEHOLDER.search(path.name):
            fix = f"Use {listing(PLACEHOLDERS, 'or')}."
            raise UsageError("settings", f"the output has an unknown placeholder, {unknown[0]}", settings_file, fix=fix)
        if is_pylock(path) and not re.fullmatch(r"pylock\.([^.]+\.)?toml", path.name):
            fix = "Name it pylock.{python}.toml: installers take no other form."
            raise UsageError("settings", f"{path.name} is not a name for a pylock file", settings_file, fix=fix)
        if any(path == normal(root / source) for source in family.sources):
            raise UsageError("settings", "the lock would replace its own source", path, fix="Choose another output.")
        return path


def _pick(
    asked: Sequence[Choice], own: Sequence[Choice], taken: set[Choice], *, separate: bool, alone: bool
) -> Sequence[Choice]:
    """
    The Pythons, or platforms, that a family is locked for when flags name some. ``taken`` are those that any family
    lists. ``separate``: each has a lock of its own. ``alone``: this is the only family that the command is about.
    """
    if separate:
        return [each for each in asked if not own or each in own or each not in taken]
    # One file serves them all, so it is never narrowed, and is given to other targets only when it is singled out.
    if own and set(asked) <= set(own):
        return own
    if alone or not own:
        return sorted(asked)
    return own if set(asked) & set(own) else ()
