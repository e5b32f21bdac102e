"""Where the dependencies of a file under test come from: the project's indexes, and its lock for a Python."""

import threading
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.addresses import expand, is_local, local_path
from wheellock.core.platform import host_platform
from wheellock.core.python import Python
from wheellock.core.requirements import holds
from wheellock.core.target import Target
from wheellock.core.text import read_text
from wheellock.index.session import IndexSession
from wheellock.locks.files import LockFile
from wheellock.locks.formats.header import read_header
from wheellock.locks.formats.model import Pin, is_pylock
from wheellock.locks.formats.reading import read_lock
from wheellock.project.project import Project
from wheellock.wheels.model.distribution import Distribution
from wheellock.wheels.verify.live.context import DependencySource, LockedPackage, LockPins


class LockedDependencies:
    """
    The project's locks and indexes, as the live checks ask for them.

    ``choice`` is the lock that the user has named, True for the first that suits, or False for none. The projects in
    ``released`` are those under test, which no lock pins.
    """

    def __init__(self, project: Project, session: IndexSession, choice: Path | bool, released: Collection[str]) -> None:
        self._project, self._session, self._choice, self._released = project, session, choice, released
        self._turn = threading.Lock()

    @property
    def pythons(self) -> Sequence[Python]:
        return self._project.pythons

    @cached_property
    def locked_pythons(self) -> Sequence[Python]:
        if not isinstance(self._choice, Path):
            locks = self._project.existing_locks() if self._choice else []
        elif known := self._known(self._choice):
            locks = [known]
        else:
            return read_header(read_text(self._choice).text).pythons
        candidates = {*self.pythons, *(target.python for lock in locks for target in lock.targets)}
        return [each for each in candidates if any(lock.serves(Target(each, host_platform())) for lock in locks)]

    def source_for(self, file: Distribution, python: Python) -> DependencySource:
        target = Target(python, host_platform())
        with self._turn:
            lock_file, lock = self._choose(file, target)
            policy = self._project.index_policy_of(lock_file) if lock_file else self._project.index_policy()
            return DependencySource(self._session.client(policy), lock)

    def _choose(self, file: Distribution, target: Target) -> tuple[LockFile | None, LockPins | None]:
        if isinstance(self._choice, Path):
            return self._known(self._choice), self._pins(self._choice, read_lock(self._choice).pins_for(target))
        if not self._choice:
            return None, None
        locks = [each for each in self._project.existing_locks() if each.serves(target)]
        candidates = [(each, read_lock(each.path).pins_for(target)) for each in locks]
        needed = [each for each in file.requirements if holds(each.marker, target.markers())]
        names = {canonicalize_name(each.name) for each in needed}
        # Families may disagree, so one counts: of those that agree with the file, the one with most of its needs.
        agreeing = [(each, pins) for each, pins in candidates if not any(self._contradicts(pins, n) for n in needed)]
        if not agreeing:
            return None, None
        chosen, pins = max(agreeing, key=lambda candidate: len(names & candidate[1].keys()))
        return chosen, self._pins(chosen.path, pins)

    def _known(self, path: Path) -> LockFile | None:
        return next((each for each in self._project.existing_locks() if each.path.samefile(path)), None)

    def _contradicts(self, pins: Mapping[str, Pin], requirement: Requirement) -> bool:
        name = canonicalize_name(requirement.name)
        return name not in self._released and name in pins and contradicts(pins[name], requirement)

    def _pins(self, path: Path, pins: Mapping[str, Pin]) -> LockPins:
        folder = path.parent if is_pylock(path) else self._project.root
        usable = {name: pin for name, pin in pins.items() if name not in self._released and (pin.version or pin.url)}
        return LockPins(path, {name: _package(pin, folder) for name, pin in usable.items() if name})


def contradicts(pin: Pin, requirement: Requirement) -> bool:
    return pin.version is not None and not requirement.specifier.contains(pin.version, prereleases=True)


def _package(pin: Pin, folder: Path) -> LockedPackage:
    """``folder`` is where a relative path starts from."""
    url = expand(pin.url) if pin.url else None
    if url and is_local(url):
        url = (folder / local_path(url)).resolve().as_uri()
    return LockedPackage(pin.version, url, pin.hashes)
