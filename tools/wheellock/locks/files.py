"""Which lock files a project has, or should have."""

import glob
import os
import re
from collections.abc import Callable, Sequence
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
from wheellock.locks.formats.header import read_header
from wheellock.locks.formats.model import is_pylock

Choice = TypeVar("Choice", Python, Platform)
# What each stands for in a name on the disk, and how a target spells it.
_PLACEHOLDERS: dict[str, tuple[str, Callable[[Target], str]]] = {
    "{python}": (r"3_\d+(?:_ft)?", lambda target: target.python.slug),
    "{python_dotted}": (r"3\.\d+t?", lambda target: str(target.python)),
    "{python_compact}": (r"3\d+t?", lambda target: target.python.abi.removeprefix("cp")),
    "{platform}": (r"\w+", lambda target: target.platform.slug),
}
_PLACEHOLDER = re.compile(r"(\{\w*\})")


class LockFile(msgspec.Struct, frozen=True):
    """One lock, on the disk or yet to be written. Most have one target."""

    family: LockFamily
    targets: tuple[Target, ...]
    path: Path

    @property
    def target(self) -> Target:
        """The first, whose Python is the oldest."""
        return self.targets[0]

    @property
    def exists(self) -> bool:
        return self.path.exists()

    @property
    def filled_family(self) -> LockFamily:
        """The family with this target's spellings in its constraints, as ``read_inputs`` takes it."""
        return replace(self.family, constraints=tuple(fill(name, self.target) for name in self.family.constraints))


def lock_families(config: Config) -> tuple[LockFamily, ...]:
    return config.settings.lock or (LockFamily(os.environ.get("REQUIREMENTS_FILE_NAME") or "requirements.in"),)


def lock_files(
    config: Config,
    pythons: Sequence[Python] = (),
    platforms: Sequence[Platform] = (),
    families: Sequence[LockFamily] = (),
    fallback: Callable[[], Sequence[Python]] = tuple,
) -> list[LockFile]:
    """
    The locks that the project should have, existing or not. ``pythons`` and ``platforms`` replace the project's; a
    family that lists its own keeps to those, unless no family covers what was asked for.
    """
    families = families or lock_families(config)
    files: dict[Path, LockFile] = {}
    for family in families:
        existing = existing_locks(config, family)
        if pythons:
            its_pythons: Sequence[Python] = _narrow(pythons, family.pythons, [each.pythons for each in families])
        else:
            locked = sorted({lock.target.python for lock in existing})
            its_pythons = family.pythons or config.settings.pythons or locked or fallback()
        for python in its_pythons:
            if platforms:
                its_platforms: Sequence[Platform] = _narrow(
                    platforms, family.platforms, [f.platforms for f in families]
                )
            else:
                its_platforms = family.platforms or config.settings.platforms or _recorded(family, existing, python)
            for platform in its_platforms:
                _add(files, _lock_file(config, family, Target(python, platform)), config)
    return list(files.values())


def existing_locks(config: Config, family: LockFamily) -> list[LockFile]:
    """The family's locks on the disk, each for the target that its name, or else its header, gives."""
    parts = _PLACEHOLDER.split(normal(config.root / family.output).as_posix())
    wildcard = "".join("*" if part in _PLACEHOLDERS else glob.escape(part) for part in parts)
    pattern = "".join(f"({_PLACEHOLDERS[part][0]})" if part in _PLACEHOLDERS else re.escape(part) for part in parts)
    kinds = ["platform" if part == "{platform}" else "python" for part in parts if part in _PLACEHOLDERS]
    found = []
    for path in filter(Path.is_file, map(Path, glob.glob(wildcard))):
        match = re.fullmatch(pattern, path.as_posix())
        if match and (target := _target_of(path, dict(zip(kinds, match.groups(), strict=True)))):
            found.append(LockFile(family, (target,), path))
    return sorted(found, key=lambda lock: lock.target)


def nearest_lock(locks: Sequence[LockFile], target: Target) -> LockFile | None:
    """The lock whose versions a new target starts from."""
    near = [lock for lock in locks if lock.target.platform == target.platform] or locks
    python = target.python.nearest([lock.target.python for lock in near]) if near else None
    return next((lock for lock in near if lock.target.python == python), None)


def fill(text: str, target: Target) -> str:
    for placeholder, (_, spell) in _PLACEHOLDERS.items():
        text = text.replace(placeholder, spell(target))
    return text


def _target_of(path: Path, named: dict[str, str]) -> Target | None:
    header = read_header(read_text(path).text[:4096])
    try:
        python = Python.parse(named["python"]) if "python" in named else header.python
        platform = Platform.parse(named["platform"]) if "platform" in named else header.platform
    except ValueError:
        return None
    return Target(python, platform or host_platform()) if python else None


def _narrow(asked: Sequence[Choice], own: Sequence[Choice], of_all: list[tuple[Choice, ...]]) -> list[Choice]:
    covered = {each for listed in of_all for each in listed or asked}
    return [each for each in asked if not own or each in own or each not in covered]


def _recorded(family: LockFamily, existing: list[LockFile], python: Python) -> list[Platform]:
    """The platforms of the Python's locks or, if it has none yet, of its siblings'."""
    if own := [lock.target.platform for lock in existing if lock.target.python == python]:
        return own
    platforms = list(dict.fromkeys(lock.target.platform for lock in existing)) or [host_platform()]
    return platforms if "{platform}" in family.output else platforms[:1]


def _lock_file(config: Config, family: LockFamily, target: Target) -> LockFile:
    path = normal(config.root / fill(family.output, target))
    if unknown := _PLACEHOLDER.search(path.name):
        fix = f"Use {listing(_PLACEHOLDERS, 'or')}."
        raise UsageError("settings", f"the output has an unknown placeholder, {unknown[0]}", config.file, fix=fix)
    if is_pylock(path) and not re.fullmatch(r"pylock\.([^.]+\.)?toml", path.name):
        fix = "Name it pylock.{python}.toml: installers take no other form."
        raise UsageError("settings", f"{path.name} is not a name for a pylock file", config.file, fix=fix)
    if any(path == normal(config.root / source) for source in family.sources):
        raise UsageError("settings", "the lock would replace its own source", path, fix="Choose another output.")
    return LockFile(family, (target,), path)


def _add(files: dict[Path, LockFile], lock: LockFile, config: Config) -> None:
    other = files.setdefault(lock.path, lock)
    if other != lock:
        needed = "{python}" if other.target.python != lock.target.python else "{platform}"
        fix = f"Put {needed} in `output`." if other.family == lock.family else "Give each family its own `output`."
        message = f"the locks for {other.target} and {lock.target} would both be {lock.path.name}"
        raise UsageError("same-output", message, config.file, fix=fix)
