"""Works out what one lock was made from, and checks each guess against its pins."""

import contextlib
import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace
from packaging.version import Version

from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import WheellockError
from wheellock.core.paths import relative
from wheellock.core.pyproject import parse_pyproject
from wheellock.core.text import read_text
from wheellock.locks.files import Provenance
from wheellock.locks.formats.credits import Credit, credits_in, parse_credit
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.native import native_lock
from wheellock.locks.formats.reading import included_locks, read_lock
from wheellock.locks.includes import included_files
from wheellock.locks.inputs.model import Entry
from wheellock.project.families import default_source
from wheellock.project.provenance.options import remembered
from wheellock.project.provenance.recorded import read_lock_inputs

# What pip-compile reads when it is given no source, in its order.
_DEFAULT_SOURCES = ("requirements.in", "setup.py", "pyproject.toml", "setup.cfg")
_LOCK_SUFFIX = re.compile(r"(?:[-_.](?:lock|locked|frozen|pinned|hashed))?\.(?:txt|lock|pip)$")


class _Tally(NamedTuple):
    """A count of some inputs' requirements that have no marker, and of those that a lock does not meet."""

    asked: int
    unmet: int


class SourceSearch:
    """The search for one lock's inputs. All names are relative to the root, and ``files`` are those that exist."""

    def __init__(self, root: Path, name: str, provenance: Provenance, files: Collection[str]) -> None:
        self._root, self._name, self._provenance, self._files = root, name, provenance, files
        self._folder = posixpath.dirname(name)
        self._ran_in = relative(provenance.folder or root, root)

    def family(self) -> LockFamily | None:
        """With the lock as its output. None if nothing fits."""
        found = self._by_command() or self._by_credits() or self._by_name()
        return found and self._with_nearer_copy(found)

    def why_not(self) -> str:
        """Why ``family`` found nothing."""
        named = [*self._provenance.command.sources, *(each.file for each in self._credits if not each.is_constraint)]
        if absent := sorted(name for name in named if not self._locate(name)):
            return f"its input, {absent[0]}, is not in the project"
        return "no input was found that fits its pins"

    @cached_property
    def lock(self) -> Lock:
        with contextlib.suppress(WheellockError):  # `lock` is the one to report a broken file.
            return read_lock(self._root / self._name)
        return Lock()

    def _by_command(self) -> LockFamily | None:
        command = self._provenance.command
        named = command.sources or command.values("src-files")
        if not named:
            has_only_groups = self._provenance.header.tool == "uv" and command.values("group")
            return LockFamily((), self._name) if has_only_groups else None
        sources = []
        for spelled in named:
            found = self._locate(spelled)
            # Of our own lock, `lock` is the one to report a missing input.
            if not found and not self._provenance.is_own:
                return None
            sources.append(found or spelled)
        return self._made_from(sources)

    def _by_credits(self) -> LockFamily | None:
        """From the "via" comments, which name each file that has a line for a pin, but not one that only includes."""
        requiring = [credit for credit in self._credits if not credit.is_constraint]
        if not requiring or not all(self._locate(credit.file) for credit in requiring):
            return None
        sources = self._outermost(self._credited("-r") | self._credited(""))
        limits = self._credited("-c") - self._closure(sources)
        nested = {each for name in limits for each in self._closure([name]) - {name}}
        family = replace(
            self._made_from(sources),
            constraints=tuple(sorted(limits - nested)),
            groups=tuple(sorted({credit.group for credit in requiring if credit.group})),
            override=tuple(sorted(self._credited("--override"))),
        )
        has_only_groups = sources == ["pyproject.toml"] and all(credit.group for credit in requiring)
        return replace(family, source=()) if has_only_groups else self._with_extras(family)

    def _credited(self, flag: str) -> set[str]:
        located = (self._locate(credit.file) for credit in self._credits if credit.flag == flag)
        return set(filter(None, located))

    def _outermost(self, inputs: set[str]) -> list[str]:
        """The lock's namesake if it includes them all, else those that no other one includes."""
        for namesake in self._namesakes():
            if inputs <= self._closure([namesake], constraints=False):
                return [namesake]
        included = {each for name in inputs for each in self._closure([name], constraints=False) - {name}}
        return sorted(inputs - included or inputs, key=lambda name: (not name.endswith(".in"), name))

    def _by_name(self) -> LockFamily | None:
        """A file with no header is a lock only if it is all pins, and an input asks for no more than it has."""
        has_header = self._provenance.header.tool is not None
        is_blank = not self._provenance.header.body.strip()
        is_all_pins = self.lock.pins and not self.lock.loose
        if self._credits or not (has_header or is_all_pins or is_blank):
            return None
        namesakes = list(self._namesakes())
        for source in dict.fromkeys([*namesakes, *self._usual_sources()]):
            family = self._with_extras(self._made_from([source]))
            asked, unmet = self._fit(family)
            # The input beside a lock may have been edited since; any other must fit as it is.
            is_plausible = has_header or is_blank or unmet <= asked / 2
            fits_as_it_is = not unmet and bool(asked) == bool(self.lock.pins)
            if fits_as_it_is or (is_plausible and source in namesakes):
                return family
        return None

    def _usual_sources(self) -> list[str]:
        """What a tool would have read by default, the nearest first. Nothing for a list that no tool made."""
        if not self._provenance.header.tool:
            # Poetry and Pipenv export their own lock with hashes, and with no header.
            is_export = native_lock(self._root / self._folder) or native_lock(self._root)
            has_hashes = any(pin.hashes for pin in self.lock.pins)
            if not (any(pin.via for pin in self.lock.pins) or (has_hashes and not is_export)):
                return []
        nearby = [self._locate(each) for each in (default_source(), *_DEFAULT_SOURCES)]
        anywhere = [each for each in self._files if posixpath.basename(each) == default_source()]
        return list(filter(None, [*nearby, closest(self._folder, anywhere)]))

    def _with_nearer_copy(self, family: LockFamily) -> LockFamily:
        """A lock that was copied to another folder with its input still names the first, which may have changed."""
        nearer = [posixpath.join(self._folder, posixpath.basename(each)) for each in family.sources]
        has_nearer = tuple(nearer) != family.sources and all(name in self._files for name in nearer)
        if self._provenance.is_own or not has_nearer:
            return family
        copy = replace(family, source=self._made_from(nearer).source)
        return copy if self._misfit(family) and not self._misfit(copy) else family

    def _with_extras(self, family: LockFamily) -> LockFamily:
        """The fewest extras of a pyproject.toml that account for the pins credited to it."""
        command = self._provenance.command
        if command.values("extra") or command.switch("all-extras"):
            return family
        if not (declared := self._declared_extras(family)):
            return family
        unexplained = (self._direct or self.lock.names) - self._asked_names(family)
        if not unexplained:
            return family
        brought = {}
        for extra in declared:
            with_extra = replace(family, extras=(extra,))
            if not self._fit(with_extra).unmet:
                brought[extra] = self._asked_names(with_extra)
        return replace(family, extras=tuple(sorted(_fewest_covering(unexplained, brought))))

    def _declared_extras(self, family: LockFamily) -> list[str]:
        if name := next((each for each in family.sources if each.endswith("pyproject.toml")), None):
            with contextlib.suppress(WheellockError):
                table = parse_pyproject(read_text(self._root / name)).project
                return list(table.optional_dependencies) if table else []
        return []

    def _fit(self, family: LockFamily) -> _Tally:
        entries = [entry for entry in self._entries(family) if not entry.requirement.marker]

        def is_met(entry: Entry) -> bool:
            if entry.name in self.lock.omitted or entry.requirement.url:
                return True
            version = self._versions.get(entry.name)
            return version is not None and entry.requirement.specifier.contains(version, prereleases=True)

        return _Tally(len(entries), sum(not is_met(entry) for entry in entries))

    def _asked_names(self, family: LockFamily) -> set[str]:
        return {entry.name for entry in self._entries(family)}

    def _misfit(self, family: LockFamily) -> bool:
        return bool(self._fit(family).unmet or self._direct - self._asked_names(family))

    def _entries(self, family: LockFamily) -> list[Entry]:
        with contextlib.suppress(WheellockError):
            whole = replace(remembered(family, self._provenance, self._root), constraints=())
            inputs = read_lock_inputs(self._root, whole, self._provenance)
            return [entry for entry in inputs.entries if not entry.constraint]
        return []

    @cached_property
    def _versions(self) -> dict[str, Version | None]:
        """Those that the lock installs, through its -r lines too."""
        locks = [self.lock]
        with contextlib.suppress(WheellockError):
            locks[:0] = included_locks(self._root / self._name, self.lock).values()
        return {pin.name: pin.version for lock in locks for pin in lock.pins}

    @cached_property
    def _credits(self) -> set[Credit]:
        return credits_in(self._provenance.header.body)

    @cached_property
    def _direct(self) -> set[str]:
        """The pins that an input is credited with."""
        credited = ((pin.name, parse_credit(each)) for pin in self.lock.pins for each in pin.via)
        return {name for name, credit in credited if credit and not credit.is_constraint}

    def _namesakes(self) -> Iterator[str]:
        """The inputs that the lock's name suggests: dev.in for dev.txt, requirements.txt for requirements_lock.txt."""
        stem = _LOCK_SUFFIX.sub("", self._name)
        for name in (f"{posixpath.splitext(self._name)[0]}.in", f"{stem}.in", f"{stem}.txt", f"{self._name}.in"):
            if name in self._files and name != self._name:
                yield name

    def _closure(self, names: Sequence[str], *, constraints: bool = True) -> set[str]:
        paths = included_files([self._root / name for name in names], constraints=constraints)
        return {relative(path, self._root) for path in paths}

    def _locate(self, spelled: str) -> str | None:
        """A path starts from wherever the tool ran: the root, the lock's folder, or a place on another machine."""
        spelled = spelled.replace("\\", "/")
        folders = [self._ran_in, "", *(parent.as_posix() for parent in Path(self._name).parents)]
        for folder in folders:
            name = posixpath.normpath(posixpath.join(folder, spelled))
            if name != self._name and (name in self._files or _is_inside(self._root, name)):
                return name
        return self._locate_by_ending(spelled)

    def _locate_by_ending(self, spelled: str) -> str | None:
        """The file whose path shares the most of its last parts with this one."""
        parts = spelled.lstrip("./").split("/")
        for start in range(len(parts)):
            ending = "/".join(parts[start:])
            matches = [name for name in self._files if name != self._name and f"/{name}".endswith(f"/{ending}")]
            # A bare name could be any subproject's, so it counts only on the way up from the lock, or as the only one.
            is_the_only_one = len(parts) == len(matches) == 1
            if "/" not in ending and not is_the_only_one:
                matches = [name for name in matches if self._name.startswith(posixpath.dirname(name))]
            if matches:
                return closest(self._folder, matches)
        return None

    def _made_from(self, sources: Sequence[str]) -> LockFamily:
        return LockFamily(sources[0] if len(sources) == 1 else tuple(sources), self._name)


def closest(place: str, names: Sequence[str]) -> str | None:
    return min(names, key=lambda name: (-len(posixpath.commonpath([place, name])), name.count("/")), default=None)


def _fewest_covering(names: set[str], sets: Mapping[str, set[str]]) -> Iterator[str]:
    """The keys of the sets that cover as many of the names as can be, the most useful first."""
    left = set(names)
    while useful := [key for key in sets if sets[key] & left]:
        best = max(useful, key=lambda key: len(sets[key] & left))
        left -= sets[best]
        yield best


def _is_inside(root: Path, name: str) -> bool:
    """For an input with an unusual suffix, or one that git ignores."""
    return not name.startswith(("/", "../")) and os.path.isfile(root / name)
