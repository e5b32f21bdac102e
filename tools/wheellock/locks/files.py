"""A lock of the project, and the placeholders in its name."""

import glob
import os
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatch
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wheellock.core.config.locks import LockFamily
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.locks.formats.command import Command
from wheellock.locks.formats.header import Header
from wheellock.locks.formats.model import Lock


class Placeholder(msgspec.Struct, frozen=True):
    """A part of a lock's name that stands for its Python or platform."""

    pattern: str
    spell: Callable[[Target], str]


UV_LOCK = "uv.lock"
PLACEHOLDERS = {
    "{python}": Placeholder(r"3_\d{1,2}(?:_ft)?", lambda target: target.python.slug),
    "{python_dotted}": Placeholder(r"3\.\d{1,2}t?", lambda target: str(target.python)),
    "{python_compact}": Placeholder(r"3\d{1,2}t?", lambda target: target.python.abi.removeprefix("cp")),
    "{platform}": Placeholder(r"\w+", lambda target: target.platform.slug),
}


class Provenance(msgspec.Struct, frozen=True):
    """The record of how a lock was made. A new lock takes this from a sibling."""

    header: Header = Header()
    # The options of the header's command, with those of its tool's settings file or its Bazel rule.
    command: Command = Command()
    # Where that command ran.
    folder: Path | None = None
    # The targets that the header or the command states.
    pythons: tuple[Python, ...] = ()
    platforms: tuple[Platform, ...] = ()
    is_in_bazel_workspace: bool = False
    # For a new lock, the sibling.
    model: Path | None = None
    # The flags that wheellock has noted in the header, apart from its command.
    noted: Command = Command()
    # Whether its markers make it look universal, though uv's --no-strip-markers gives one target the same.
    may_be_for_one_target: bool = False

    @property
    def is_own(self) -> bool:
        return self.header.tool == "wheellock"


class LockFile(msgspec.Struct, frozen=True):
    """One lock, on the disk or yet to be written. Most have one target."""

    # With what the lock itself remembers, and the flags of this run.
    family: LockFamily
    targets: tuple[Target, ...]
    path: Path
    provenance: Provenance = Provenance()
    # The keys of ``family`` that flags have changed in this run.
    flagged: frozenset[str] = frozenset()
    # Where nothing states the target: every candidate, the likeliest first. The pins decide among them.
    candidates: tuple[Target, ...] = ()

    @property
    def target(self) -> Target:
        """The first, whose Python is the oldest."""
        return self.targets[0]

    @property
    def is_uvs(self) -> bool:
        """Whether it is a uv.lock, which is only ever read."""
        return self.path.name == UV_LOCK

    @property
    def lock_command(self) -> str:
        """For advice. Both programs take -U and -P."""
        return "uv lock" if self.is_uvs else "wheellock lock"

    def read(self) -> Lock:
        if self.is_uvs:
            from wheellock.locks.formats.uv_lock import exported_lock

            return exported_lock(self.path)
        from wheellock.locks.formats.reading import read_lock

        return read_lock(self.path)

    @property
    def exists(self) -> bool:
        return self.path.exists()

    @property
    def filled_family(self) -> LockFamily:
        """The family with this target's spellings in its paths, as ``read_inputs`` takes it."""
        family = self.family
        sources = tuple(fill(name, self.target) for name in family.sources)
        return replace(family, source=sources, constraints=tuple(fill(n, self.target) for n in family.constraints))

    def serves(self, target: Target) -> bool:
        """Whether the lock is meant to be installed there."""
        if self.family.universal:
            return target.python.version >= self.target.python.version
        return any((own.python, own.platform.family) == (target.python, target.platform.family) for own in self.targets)


def fill(text: str, target: Target) -> str:
    for name, placeholder in PLACEHOLDERS.items():
        if name in text:
            text = text.replace(name, placeholder.spell(target))
    return text


def as_glob(output: str) -> str:
    """A family's output with a * for each placeholder."""
    return re.sub(r"\{\w+\}", "*", glob.escape(os.path.normpath(output)))


def is_named_by(output: str, name: str) -> bool:
    """Whether a family with this output could have a lock of this name."""
    return fnmatch(name, as_glob(output))


def with_python(text: str, old: Python, new: Python, *, dotted_only: bool = False) -> str:
    """The text with each spelling of one Python replaced by the same spelling of another."""
    spellings = {old.dotted: new.dotted}
    if not dotted_only:
        spellings |= {old.slug: new.slug, old.abi.removeprefix("cp"): new.abi.removeprefix("cp")}
    return re.sub(rf"(?<![\d.])(?:{'|'.join(map(re.escape, spellings))})(?!\d)", lambda m: spellings[m[0]], text)


def nearest_lock(locks: Sequence[LockFile], target: Target) -> LockFile | None:
    """The lock whose versions and style a new target starts from."""
    near = [lock for lock in locks if lock.target.platform == target.platform] or locks
    python = target.python.nearest([each.python for lock in near for each in lock.targets])
    return next((lock for lock in near if any(each.python == python for each in lock.targets)), None)


def folders_up_to(root: Path, path: Path) -> list[Path]:
    """The folders that hold ``path``, from its own up to the root."""
    return [folder for folder in path.parents if folder.is_relative_to(root)] or [root]
