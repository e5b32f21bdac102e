"""Fetches, ahead of a search and side by side, the likeliest version of each package and all that it leads to."""

from collections.abc import Iterable
from functools import partial

from packaging.requirements import Requirement

from wheellock.locks.resolve.candidates.needs import BASE, extras_asked
from wheellock.locks.resolve.candidates.preference import Preference
from wheellock.locks.resolve.candidates.releases import Release
from wheellock.locks.resolve.candidates.wanted import satisfies
from wheellock.locks.resolve.request import Dependency
from wheellock.locks.resolve.search.graph import is_by_unknown_url


class Prefetcher:
    """It only warms caches, so a race between its threads can cost a request but never change an answer."""

    def __init__(self, preference: Preference) -> None:
        self._preference, self._releases = preference, preference.releases
        self._ahead = self._releases.candidates.index.ahead
        self._requirements: dict[str, list[Requirement]] = {}
        self._likeliest: dict[str, Release] = {}
        self._followed: set[tuple[str, object, str]] = set()
        self._busy: set[str] = set()

    def start(self) -> None:
        """The pins are asked for at once: they need not wait for their dependants."""
        self.follow(self._releases.wanted.roots)
        for name in self._preference.pins:
            if name not in self._busy and name not in self._likeliest:
                self._begin(name)

    def follow(self, dependencies: Iterable[Dependency]) -> None:
        for dependency in dependencies:
            name, requirement = dependency.name, dependency.requirement
            likeliest = self._likeliest.get(name)
            if likeliest and satisfies(likeliest.version, [requirement]):
                self._follow_extras(likeliest, extras_asked(requirement))
            elif not is_by_unknown_url(dependency, self._releases):
                self._requirements.setdefault(name, []).append(requirement)
                if name not in self._busy:
                    self._begin(name)

    def _begin(self, name: str) -> None:
        self._busy.add(name)
        self._ahead(partial(self._fetch, name))

    def _fetch(self, name: str) -> None:
        self._releases.candidates.listing(name)
        requirements = self._requirements.setdefault(name, [])
        release = self._preference.best(name, [*self._releases.wanted.limits(name), *requirements])
        if release is None:
            return  # It stays busy: more requirements cannot help.
        self._likeliest[name] = release
        self._busy.discard(name)
        self._follow_extras(release, {BASE, *(extra for each in requirements for extra in extras_asked(each))})
        candidates = self._releases.candidates
        if not (release.metadata.static or candidates.is_locked(name, release.version)):
            candidates.reader.from_scripts(release.file)

    def _follow_extras(self, release: Release, extras: Iterable[str]) -> None:
        for extra in extras:
            if (key := (release.name, release.version, extra)) not in self._followed:
                self._followed.add(key)
                self.follow(self._releases.dependencies(release, extra))
