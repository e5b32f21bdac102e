"""Works out what one lock was made from, and checks each guess against its pins."""

import contextlib
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import WheellockError
from wheellock.core.paths import relative
from wheellock.core.pyproject import parse_pyproject
from wheellock.core.text import read_text
from wheellock.locks.files import Provenance
from wheellock.locks.formats.credits import Credit, credits_in, parse_credit
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.includes import included_files
from wheellock.locks.inputs.model import Entry
from wheellock.project.families import default_family
from wheellock.project.provenance import remembered
from wheellock.project.recorded import read_lock_inputs

PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
# What pip-compile reads when it is given no source, in its order.
_DEFAULT_SOURCES = ("requirements.in", "setup.py", "pyproject.toml", "setup.cfg")
_LOCK_SUFFIX = re.compile(r"(?:[-_.](?:lock|locked|frozen|pinned|hashed))?\.(?:txt|lock|pip)$")


def default_source() -> str:
    return default_family().sources[0]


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
        command, is_own = self._provenance.command, self._provenance.is_own
        named = [*command.sources] or [*command.values("src-files")]
        if not named and self._provenance.header.tool == "uv" and command.values("group"):
            return LockFamily((), self._name)
        sources = [self._locate(each) for each in named]
        if is_own and named:
            return self._made_from([found or each for found, each in zip(sources, named, strict=True)])
        return self._made_from([each for each in sources if each]) if named and all(sources) else None

    def _by_credits(self) -> LockFamily | None:
        """From the "via" comments, which name each file that has a line for a pin, but not one that only includes."""
        located = {credit: self._locate(credit.file) for credit in self._credits}
        wanted = {name for credit, name in located.items() if name and not credit.is_constraint}
        if not wanted or any(name is None and not credit.is_constraint for credit, name in located.items()):
            return None
        above = next((each for each in self._namesakes() if wanted <= self._closure([each], constraints=False)), None)
        included = {each for name in wanted for each in self._closure([name], constraints=False) - {name}}
        sources = [above] if above else sorted(wanted - included or wanted, key=lambda n: (not n.endswith(".in"), n))
        limits = {name for credit, name in located.items() if name and credit.flag == "-c"} - self._closure(sources)
        overrides = tuple(sorted(name for credit, name in located.items() if name and credit.flag == "--override"))
        nested = {each for name in limits for each in self._closure([name]) - {name}}
        groups = tuple(sorted({credit.group for credit in located if credit.group}))
        family = replace(
            self._made_from(sources), constraints=tuple(sorted(limits - nested)), groups=groups, override=overrides
        )
        if groups and sources == ["pyproject.toml"] and all(credit.group or credit.is_constraint for credit in located):
            return replace(family, source=())
        return self._with_extras(family)

    def _by_name(self) -> LockFamily | None:
        """A file with no header is a lock only if it is all pins, and an input asks for no more than it has."""
        has_header = self._provenance.header.tool is not None
        if self._credits or (not has_header and (self.lock.loose or not self.lock.pins)):
            return None
        is_generated = has_header or any(pin.hashes or pin.via for pin in self.lock.pins)
        nearby = [self._locate(each) for each in (default_source(), *_DEFAULT_SOURCES)] if is_generated else []
        far = closest(self._folder, [each for each in self._files if posixpath.basename(each) == default_source()])
        namesakes = list(self._namesakes())
        for source in dict.fromkeys(filter(None, [*namesakes, *nearby, far if is_generated else None])):
            family = self._with_extras(self._made_from([source]))
            asked, unmet = self._fit(family)
            # The input beside a lock may have been edited since; any other must fit as it is.
            is_near = source in namesakes and (has_header or unmet <= asked / 2)
            if is_near or (not unmet and bool(asked) == bool(self.lock.pins)):
                return family
        return None

    def _with_nearer_copy(self, family: LockFamily) -> LockFamily:
        """A lock that was copied to another folder with its input still names the first, which may have changed."""
        nearer = [posixpath.join(self._folder, posixpath.basename(each)) for each in family.sources]
        if self._provenance.is_own or tuple(nearer) == family.sources or not all(n in self._files for n in nearer):
            return family
        copy = replace(family, source=self._made_from(nearer).source)
        return copy if self._misfit(family) and not self._misfit(copy) else family

    def _with_extras(self, family: LockFamily) -> LockFamily:
        """The fewest extras of a pyproject.toml that account for the pins credited to it."""
        project_file = next((each for each in family.sources if each.endswith("pyproject.toml")), None)
        if (
            not project_file
            or self._provenance.command.values("extra")
            or self._provenance.command.switch("all-extras")
        ):
            return family
        with contextlib.suppress(WheellockError):
            table = parse_pyproject(read_text(self._root / project_file)).project
            unexplained = (self._direct or self.lock.names) - {each.name for each in self._entries(family)}
            offers = {
                extra: {entry.name for entry in self._entries(replace(family, extras=(extra,)))} & unexplained
                for extra in (table.optional_dependencies if table and unexplained else ())
                if not self._fit(replace(family, extras=(extra,)))[1]
            }
            extras = []
            while offers and offers[best := max(offers, key=lambda e: len(offers[e] & unexplained))] & unexplained:
                extras.append(best)
                unexplained -= offers[best]
            return replace(family, extras=tuple(sorted(extras)))
        return family

    def _fit(self, family: LockFamily) -> tuple[int, int]:
        """How many requirements the inputs have for every target, and how many of them the lock does not meet."""
        entries = [entry for entry in self._entries(family) if not entry.requirement.marker]
        versions = {pin.name: pin.version for pin in self.lock.pins}
        unmet = [
            entry
            for entry in entries
            if entry.name not in self.lock.omitted and not entry.requirement.url
            if not (version := versions.get(entry.name)) or not entry.requirement.specifier.contains(version, True)
        ]
        return len(entries), len(unmet)

    def _misfit(self, family: LockFamily) -> bool:
        return bool(self._fit(family)[1] or self._direct - {entry.name for entry in self._entries(family)})

    def _entries(self, family: LockFamily) -> list[Entry]:
        with contextlib.suppress(WheellockError):
            whole = replace(remembered(family, self._provenance, self._root), constraints=())
            return [
                entry for entry in read_lock_inputs(self._root, whole, self._provenance).entries if not entry.constraint
            ]
        return []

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
        parts = spelled.lstrip("./").split("/")
        for tail in ("/".join(parts[start:]) for start in range(len(parts))):
            matches = [name for name in self._files if name != self._name and f"/{name}".endswith(f"/{tail}")]
            # A bare name could be any subproject's, so it counts only on the way up from the lock.
            near = [name for name in matches if "/" in tail or self._name.startswith(posixpath.dirname(name))]
            if found := closest(self._folder, near or (matches if len(parts) == len(matches) == 1 else [])):
                return found
        return None

    def _made_from(self, sources: Sequence[str]) -> LockFamily:
        return LockFamily(sources[0] if len(sources) == 1 else tuple(sources), self._name)


def closest(place: str, names: Sequence[str]) -> str | None:
    return min(names, key=lambda name: (-len(posixpath.commonpath([place, name])), name.count("/")), default=None)


def _is_inside(root: Path, name: str) -> bool:
    """For an input with an unusual suffix, or one that git ignores."""
    return not name.startswith(("/", "../")) and (root / name).is_file()
