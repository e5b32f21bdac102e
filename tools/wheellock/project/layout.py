"""Which lock files the project's families have, or should have, and for which targets."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from wheellock.core.config import Config
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError
from wheellock.core.paths import normal, relative
from wheellock.core.platform import Platform, host_platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.core.text import read_text
from wheellock.core.wording import listing
from wheellock.locks.files import PLACEHOLDERS, LockFile, Provenance, fill, nearest_lock, with_python
from wheellock.locks.formats.header import read_header
from wheellock.locks.formats.model import NATIVE_LOCKS, is_pylock
from wheellock.project.guesses import TargetGuesses
from wheellock.project.provenance.options import remembered
from wheellock.project.provenance.reading import read_provenance

TargetPart = TypeVar("TargetPart", Python, Platform)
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
            pythons = found.pythons if family.is_per_python else self._pythons(family)
            platforms = found.platforms if _is_per_platform(family) else self._platforms(family, pythons)
            locks.append(self._lock_file(family, found.path, pythons, platforms))
        return sorted(locks, key=lambda lock: lock.target)

    def wanted(
        self,
        families: Sequence[LockFamily],
        pythons: Sequence[Python],
        platforms: Sequence[Platform],
        relatives: Sequence[LockFamily] = (),
    ) -> list[LockFile]:
        """
        ``pythons`` and ``platforms`` pick among a family's targets. One that no family has is a new target.

        The first lock of a family may copy one of ``relatives`` that is made from the same inputs for another target.
        """
        locks: dict[Path, LockFile] = {}
        for family in families:
            for its_pythons, its_platforms in self._targets(family, families, pythons, platforms):
                path = self._path(family, its_pythons, its_platforms)
                lock = self._lock_file(family, path, its_pythons, its_platforms, relatives)
                if locks.setdefault(path, lock).family != lock.family:
                    message = f"two lock families would both write {path.name}"
                    raise UsageError("same-output", message, self._config.file, fix="Give each its own `output`.")
        return list(locks.values())

    def _targets(
        self,
        family: LockFamily,
        families: Sequence[LockFamily],
        asked_pythons: Sequence[Python],
        asked_platforms: Sequence[Platform],
    ) -> Iterator[tuple[Sequence[Python], Sequence[Platform]]]:
        """For each lock, its Pythons and platforms. Either is empty where it can only be guessed."""
        pythons = self._picked_pythons(family, families, asked_pythons) if asked_pythons else self._pythons(family)
        can_be_guessed = not asked_pythons and self._is_one_file_for_pythons(family)
        if not pythons and not can_be_guessed:
            return
        for its_pythons in _per_lock(pythons, separate=family.is_per_python):
            platforms = self._platforms(family, its_pythons)
            if asked_platforms:
                platforms = self._picked_platforms(family, families, asked_platforms, platforms)
                if not platforms:
                    continue
            for its_platforms in _per_lock(platforms, separate=_is_per_platform(family)):
                yield its_pythons, its_platforms

    def _picked_pythons(
        self, family: LockFamily, families: Sequence[LockFamily], asked: Sequence[Python]
    ) -> Sequence[Python]:
        own = self._pythons(family) if self._is_one_file_for_pythons(family) else family.pythons
        if family.is_per_python:
            return _pick_for_series(asked, own, {python for each in families for python in each.pythons})
        return _pick_for_one_file(asked, own, may_move=len(families) == 1)

    def _picked_platforms(
        self, family: LockFamily, families: Sequence[LockFamily], asked: Sequence[Platform], current: Sequence[Platform]
    ) -> Sequence[Platform]:
        if _is_per_platform(family):
            listed = {platform for each in families for platform in each.platforms}
            return _pick_for_series(asked, family.platforms, listed)
        own = current if self._on_disk(family.output) else family.platforms
        return _pick_for_one_file(asked, own, may_move=len(families) == 1 or not self._is_adopted(family))

    def _pythons(self, family: LockFamily) -> Sequence[Python]:
        if family.pythons:
            return sorted(family.pythons)
        own = sorted(self.named_pythons(family))
        if not family.is_per_python and self._is_adopted(family):
            return own
        return sorted(self._config.settings.pythons) or own or self._project_pythons()

    def _platforms(self, family: LockFamily, pythons: Sequence[Python]) -> Sequence[Platform]:
        """Those of the family's lock for these Pythons."""
        if family.platforms:
            return family.platforms
        keeps_its_own = self._is_adopted(family) and not _is_per_platform(family)
        if self._config.settings.platforms and not keeps_its_own:
            return self._config.settings.platforms
        on_disk = self._on_disk(family.output)
        models = [lock for lock in on_disk if pythons and pythons[0] in lock.pythons]
        if not models:
            models = on_disk if _is_per_platform(family) else on_disk[:1]
        recorded = list(dict.fromkeys(platform for lock in models for platform in lock.platforms))
        return recorded if recorded or keeps_its_own else [host_platform()]

    def _is_one_file_for_pythons(self, family: LockFamily) -> bool:
        """Whether the family has a lock already, under a name that says nothing of its Pythons."""
        return not family.is_per_python and bool(self._on_disk(family.output))

    def _is_adopted(self, family: LockFamily) -> bool:
        """Whether another tool made the family's locks. They keep their own targets, whatever the project's are."""
        on_disk = self._on_disk(family.output)
        return bool(on_disk) and family.header is None and not any(lock.provenance.is_own for lock in on_disk)

    def _lock_file(
        self,
        family: LockFamily,
        path: Path,
        pythons: Sequence[Python],
        platforms: Sequence[Platform],
        relatives: Sequence[LockFamily] = (),
    ) -> LockFile:
        found = next((lock.provenance for lock in self._on_disk(family.output) if lock.path == path), None)
        is_python_known, candidates = bool(pythons), tuple[Target, ...]()
        if not pythons or not platforms:
            command = found.header.command if found else None
            candidates = self._guesses.targets(path, command, pythons[:1], platforms[:1])
            pythons, platforms = pythons or [candidates[0].python], platforms or [candidates[0].platform]
        targets = tuple(Target(python, platform) for python in pythons for platform in platforms)
        provenance = found or self._from_sibling(family, path, targets[0], relatives)
        family = remembered(family, provenance, self._config.root)
        if len(targets) > 1 or (family.universal and is_python_known):
            candidates = ()
        elif family.universal:
            # Only its oldest Python is in question.
            candidates = tuple(each for each in candidates if each.platform == targets[0].platform)
        return LockFile(family, targets, path, provenance, candidates=candidates)

    def _from_sibling(
        self, family: LockFamily, path: Path, target: Target, relatives: Sequence[LockFamily]
    ) -> Provenance:
        """The header of the nearest lock of the family, as it would read for this target."""
        siblings = self.existing(family) or self._for_other_targets(family, target, relatives)
        if not (sibling := nearest_lock(siblings, target)):
            return Provenance()
        root, folder = self._config.root, sibling.provenance.folder or self._config.root
        comment = sibling.provenance.header.comment.replace(relative(sibling.path, folder), relative(path, folder))
        comment = with_python(comment, sibling.target.python, target.python)
        comment = comment.replace(sibling.target.platform.slug, target.platform.slug)
        return replace(read_provenance(root, path, read_header(comment)), model=sibling.path)

    def _for_other_targets(self, family: LockFamily, target: Target, relatives: Sequence[LockFamily]) -> list[LockFile]:
        """The locks of the family's inputs under other names, unless the target has one of them already."""
        is_pylock_family = is_pylock(Path(family.output))
        locks = [
            lock
            for each in relatives
            if each.sources == family.sources and is_pylock(Path(each.output)) == is_pylock_family
            for lock in self.existing(each)
        ]
        are_alike = len({(lock.family.extras, lock.family.groups, lock.family.all_extras) for lock in locks}) == 1
        is_new_kind = family.extras or family.groups or family.all_extras or family.header
        is_served = any(lock.serves(target) for lock in locks)
        return locks if are_alike and not (is_new_kind or is_served) else []

    @cached_property
    def _guesses(self) -> TargetGuesses:
        return TargetGuesses(self._config, self._project_pythons)

    def _find(self, output: str) -> list[_OnDisk]:
        parts = _PLACEHOLDER.split(normal(self._config.root / output).as_posix())
        wildcard = "".join("*" if part in PLACEHOLDERS else glob.escape(part) for part in parts)
        pattern = "".join(
            f"({PLACEHOLDERS[part].pattern})" if part in PLACEHOLDERS else re.escape(part) for part in parts
        )
        kinds = ["platform" if part == "{platform}" else "python" for part in parts if part in PLACEHOLDERS]
        found = []
        for path in map(Path, filter(os.path.isfile, sorted(glob.glob(wildcard, include_hidden=True)))):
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

    def _path(self, family: LockFamily, pythons: Sequence[Python], platforms: Sequence[Platform]) -> Path:
        root, settings_file = self._config.root, self._config.file
        # What is not known is not in the name, so anything may stand for it.
        target = Target(next(iter(pythons), Python(3, 0)), next(iter(platforms), host_platform()))
        path = normal(root / fill(family.output, target))
        if unknown := _PLACEHOLDER.search(path.name):
            fix = f"Use {listing(PLACEHOLDERS, 'or')}."
            raise UsageError("settings", f"the output has an unknown placeholder, {unknown[0]}", settings_file, fix=fix)
        if is_pylock(path) and not re.fullmatch(r"pylock\.([^.]+\.)?toml", path.name):
            fix = "Name it pylock.{python}.toml: installers take no other form."
            raise UsageError("settings", f"{path.name} is not a name for a pylock file", settings_file, fix=fix)
        if path.name in NATIVE_LOCKS:
            message = f"only {NATIVE_LOCKS[path.name]} can write this lock"
            raise UsageError("settings", message, path, fix="Choose another output.")
        if any(path == normal(root / source) for source in family.sources):
            raise UsageError("settings", "the lock would replace its own source", path, fix="Choose another output.")
        return path


def _is_per_platform(family: LockFamily) -> bool:
    return "{platform}" in family.output


def _per_lock(parts: Sequence[TargetPart], *, separate: bool) -> list[Sequence[TargetPart]]:
    return [[part] for part in parts] if separate else [parts]


def _pick_for_series(
    asked: Sequence[TargetPart], own: Sequence[TargetPart], listed: set[TargetPart]
) -> Sequence[TargetPart]:
    """A family that lists its ``own`` Pythons, or platforms, takes no others that some family has ``listed``."""
    return [each for each in asked if not own or each in own or each not in listed]


def _pick_for_one_file(
    asked: Sequence[TargetPart], own: Sequence[TargetPart], *, may_move: bool
) -> Sequence[TargetPart]:
    """A file that serves several targets is never narrowed. It is given to others only if it ``may_move``."""
    if own and set(asked) <= set(own):
        return own
    if may_move or not own:
        return sorted(asked)
    return own if set(asked) & set(own) else ()
