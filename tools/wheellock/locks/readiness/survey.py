"""Judges the pins of one lock for another Python. Nothing is resolved or built."""

from collections.abc import Iterator
from enum import StrEnum
from itertools import islice

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.requirements import holds, parse_requirement
from wheellock.core.target import Target
from wheellock.index.client import IndexClient
from wheellock.index.files import File, Listing, Support, best_file
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry, Inputs
from wheellock.system.parallel import map_parallel

_PINS_AT_ONCE = 32
# Each costs a request, when looking for the release of a dependant that accepts a version.
_MOST_RELEASES_TRIED = 40


class PinStatus(StrEnum):
    """How a pin fares on the new Python."""

    WHEEL = "wheel"
    PURE = "pure"
    SOURCE = "source only, as before"
    UNNEEDED = "not needed"
    MOVES = "moves"
    BLOCKED = "blocked"


class Demand(msgspec.Struct, frozen=True):
    """A requirement on the new Python: a line of the input, or a dependency of the pin ``dependant``."""

    requirement: Requirement
    entry: Entry | None = None
    dependant: Pin | None = None

    def allows(self, version: Version) -> bool:
        return self.requirement.specifier.contains(version, prereleases=True)


class Verdict(msgspec.Struct, frozen=True):
    """``nearest`` is the first stable version that works, and ``holders`` are the demands that rule it out."""

    pin: Pin
    status: PinStatus
    cause: str = ""
    has_source: bool = False
    nearest: Version | None = None
    holders: tuple[Demand, ...] = ()


class Survey:
    """The pins that one lock has for ``start``, judged for ``target``."""

    def __init__(self, lock: LockFile, start: Target, target: Target, inputs: Inputs, index: IndexClient) -> None:
        self.lock, self.start, self.target, self._index = lock, start, target, index
        self.pins = {
            name: pin for name, pin in lock.read().pins_for(target if lock.serves(target) else start).items() if name
        }
        self._entries: dict[str, list[Entry]] = {}
        for entry in inputs.entries_for(target):
            self._entries.setdefault(entry.name, []).append(entry)

    def verdicts(self) -> list[Verdict]:
        # Most pins are settled by a glance. The rest need the whole page and metadata, which are fetched side by side.
        self._index.prefetch_glances(
            {name: pin.version for name, pin in self.pins.items() if pin.version and not pin.url}
        )
        verdicts = {name: self._at_a_glance(pin) for name, pin in self.pins.items()}
        troubled = [self.pins[name] for name, verdict in verdicts.items() if verdict is None]
        verdicts |= {each.pin.name: each for each in map_parallel(self._judge, troubled, _PINS_AT_ONCE)}
        return [verdict for verdict in verdicts.values() if verdict]

    def works(self, pin: Pin, version: Version) -> bool:
        """No worse than the pin is on the lock's own Python: a source build is fine only where there was one."""
        project = self._project(pin)
        support = project.support(version, self.target)
        had_wheel = project.support(pin.version or version, self.start) in (Support.WHEEL, Support.PURE)
        return support is not Support.NONE and (support is not Support.SDIST or not had_wheel)

    def holders(self, pin: Pin, version: Version) -> tuple[Demand, ...]:
        return tuple(demand for demand in self._demands(pin) if not demand.allows(version))

    def first_release_accepting(self, dependant: Pin, name: str, version: Version) -> Version | None:
        """The nearest working release of a dependant that accepts this version of ``name``."""
        for release in islice(self._onward(dependant), _MOST_RELEASES_TRIED):
            if all(Demand(each).allows(version) for each in self._needs(dependant, release, name)):
                return release
        return None

    def _at_a_glance(self, pin: Pin) -> Verdict | None:
        """None unless it has a wheel."""
        if pin.url or not pin.version or not self._is_wanted(pin, pin.version):
            return None
        support = self._index.glance(pin.name, pin.version).support(pin.version, self.target)
        return Verdict(pin, PinStatus(support)) if support in (Support.WHEEL, Support.PURE) else None

    def _is_wanted(self, pin: Pin, version: Version) -> bool:
        return all(Demand(entry.requirement).allows(version) for entry in self._entries.get(pin.name, ()))

    def _as_it_is(self, pin: Pin) -> Verdict | None:
        """None unless the pin works unchanged."""
        project = self._project(pin)
        version = pin.version or max(project.releases, default=Version("0"))
        if not (self._is_wanted(pin, version) and self.works(pin, version)):
            return None
        support = project.support(version, self.target)
        return Verdict(pin, PinStatus.SOURCE if support is Support.SDIST else PinStatus(support))

    def _judge(self, pin: Pin) -> Verdict:
        if unchanged := self._as_it_is(pin):
            return unchanged
        project = self._project(pin)
        version = pin.version or max(project.releases, default=Version("0"))
        support = project.support(version, self.target)
        demands = self._demands(pin)
        if all(demand.entry and demand.entry.constraint for demand in demands):
            return Verdict(pin, PinStatus.UNNEEDED)
        onward = list(self._onward(pin))
        allowed = [each for each in onward if all(demand.allows(each) for demand in demands)]
        nearest = next(iter(allowed or onward), None)
        # Where the new Python already asks for another version, the pin was never going to be used.
        if not all(demand.allows(version) for demand in demands) and (allowed or self.works(pin, version)):
            return Verdict(pin, PinStatus.MOVES, nearest=allowed[0] if allowed else None)
        holders = tuple(demand for demand in demands if nearest and not demand.allows(nearest))
        return Verdict(
            pin, PinStatus.BLOCKED, self._cause(project, version), support is Support.SDIST, nearest, holders
        )

    def _cause(self, project: Listing, version: Version) -> str:
        if version not in project.releases:
            return "is on no index"
        file = best_file(project.releases[version], self.target)
        if file and project.support(version, self.target) is Support.NONE:
            return f"needs Python {file.requires_python}"
        return f"has wheels for {self.start.python}, but none for {self.target.python}"

    def _project(self, pin: Pin) -> Listing:
        if pin.url is None:
            return self._index.project(pin.name)
        # Only the file's name tells what a pin by URL is for.
        file = File(pin.url.partition("#")[0].rpartition("/")[2], pin.url)
        return Listing(pin.name, {pin.version or Version("0"): [file]})

    def _onward(self, pin: Pin) -> Iterator[Version]:
        """The stable releases that work, nearest first: newer ones for a newer Python, older for an older."""
        if not pin.version:
            return
        back = self.target.python.version < self.start.python.version
        releases = self._project(pin).releases
        for version in sorted(releases, reverse=back):
            beyond = version < pin.version if back else version > pin.version
            stable = not version.is_prerelease and not all(file.yanked for file in releases[version])
            if beyond and stable and self.works(pin, version):
                yield version

    def _demands(self, pin: Pin) -> list[Demand]:
        demands = [Demand(entry.requirement, entry) for entry in self._entries.get(pin.name, ())]
        for dependant in (self.pins[name] for name in pin.via if name in self.pins):
            needs = self._needs(dependant, dependant.version, pin.name)
            demands += [Demand(each, dependant=dependant) for each in needs if self._is_reached(dependant)]
        # A lock without "via" comments does not say who needs a pin, so somebody may.
        return demands or ([] if pin.via else [Demand(Requirement(pin.name))])

    def _is_reached(self, pin: Pin) -> bool:
        """Whether a chain of dependants leads to the pin from a line of the input that holds on the new Python."""
        seen, pending = {pin.name}, [pin]
        for each in pending:
            if not each.via or any(not entry.constraint for entry in self._entries.get(each.name, ())):
                return True
            for dependant in (self.pins[name] for name in each.via if name in self.pins and name not in seen):
                if self._needs(dependant, dependant.version, each.name):
                    seen.add(dependant.name)
                    pending.append(dependant)
        return False

    def _needs(self, dependant: Pin, version: Version | None, name: str) -> list[Requirement]:
        """What a release of the dependant asks of ``name`` on the new Python."""
        files = self._project(dependant).releases.get(version, []) if version and not dependant.url else []
        file = best_file(files, self.target) or best_file(files, self.start)
        if file and not file.is_wheel:
            file = next((each for each in files if each.is_wheel), file)
        if file is None or not (metadata := self._index.metadata(file)).static:
            return [Requirement(name)]
        named = [each for each in map(parse_requirement, metadata.requires) if canonicalize_name(each.name) == name]
        # The lock does not say which extras are on, so they count only where nothing else explains the pin.
        plain = any(holds(each.marker, self.start.markers()) for each in named)
        extras, markers = ("",) if plain else ("", *metadata.extras), self.target.markers()
        return [each for each in named if any(holds(each.marker, markers, extra) for extra in extras)]
