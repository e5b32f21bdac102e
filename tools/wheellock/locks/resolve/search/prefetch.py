"""
Fetches, ahead of a search and side by side, the likeliest version of each package and all that it leads to.

It only warms caches, so a race between its threads can cost a request but never change an answer.
"""

import contextlib
import threading
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from packaging.requirements import Requirement
from packaging.version import Version

from wheellock.core.errors import WheellockError
from wheellock.index.client import IndexClient
from wheellock.index.files import File
from wheellock.locks.resolve.candidates.needs import BASE, extras_asked
from wheellock.locks.resolve.candidates.preference import Preference
from wheellock.locks.resolve.candidates.releases import Release
from wheellock.locks.resolve.candidates.wanted import satisfies
from wheellock.locks.resolve.request import Dependency
from wheellock.locks.resolve.search.graph import is_by_unknown_url

_PAGES_WATCHED = 128


class Prefetcher:
    """The look-ahead of one target."""

    def __init__(self, preference: Preference, queue: "PrefetchQueue") -> None:
        self._preference, self._releases, self._queue = preference, preference.releases, queue
        self.candidates = preference.releases.candidates
        self._requirements: dict[str, list[Requirement]] = {}
        self._likeliest: dict[str, Release] = {}
        self._followed: set[tuple[str, Version, str]] = set()
        self._busy: set[str] = set()

    def start(self) -> None:
        """The pins are asked for at once: they need not wait for their dependants."""
        with self._queue.served_here():
            self.follow(self._releases.wanted.roots)
            for name in self._preference.pins:
                self._enqueue(name)

    def follow(self, dependencies: Iterable[Dependency]) -> None:
        for dependency in dependencies:
            name, requirement = dependency.name, dependency.requirement
            likeliest = self._likeliest.get(name)
            if likeliest and satisfies(likeliest.version, [requirement]):
                self._follow_extras(likeliest, extras_asked(requirement))
            elif not is_by_unknown_url(dependency, self._releases):
                self._requirements.setdefault(name, []).append(requirement)
                self._enqueue(name)

    def likeliest(self, name: str) -> Release | None:
        """None until it has been fetched."""
        return self._likeliest.get(name)

    def likeliest_file(self, name: str) -> File | None:
        """By the page alone."""
        version = self._preference.likeliest(name, self._asked_of(name))
        usable = self.candidates.usable(name, version) if version else ()
        return usable[0] if usable else None

    def fetch(self, name: str) -> None:
        if (release := self._preference.best(name, self._asked_of(name))) is None:
            return  # It stays busy: more requirements cannot help.
        if release is self._preference.pinned(name) and self.candidates.is_locked(name, release.version):
            self._followed.add((name, release.version, BASE))  # What it needs is pinned too.
            self._releases.needs(release)  # Parsed now, while other pages are on their way.
        self._likeliest[name] = release
        self._busy.discard(name)
        asked = self._requirements.get(name, ())
        self._follow_extras(release, {BASE, *(extra for each in asked for extra in extras_asked(each))})
        if not (release.metadata.static or self.candidates.is_locked(name, release.version)):
            self.candidates.index.ahead(partial(self.candidates.reader.from_scripts, release.file))

    def _asked_of(self, name: str) -> list[Requirement]:
        return [*self._releases.wanted.limits(name), *self._requirements.get(name, ())]

    def _enqueue(self, name: str) -> None:
        if name not in self._busy:
            self._busy.add(name)
            self._queue.add(self, name)

    def _follow_extras(self, release: Release, extras: Iterable[str]) -> None:
        for extra in extras:
            if (key := (release.name, release.version, extra)) not in self._followed:
                self._followed.add(key)
                self.follow(self._releases.dependencies(release, extra))


class PrefetchQueue:
    """Has all targets wait for one page or file in one thread. With a thread each, few requests would be in flight."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[IndexClient, str], list[Prefetcher]] = {}
        self._lock = threading.Lock()
        # In the order in which their pages were asked for.
        self._on_their_way: dict[tuple[IndexClient, str], list[Prefetcher]] = {}
        self._servers: set[int] = set()
        self._turn = threading.Lock()

    @contextlib.contextmanager
    def served_here(self) -> Iterator[None]:
        """
        What the block adds is seen to at its end, in this thread, if its page and its metadata are in the cache.
        Spread over many threads, that work would take half as long again in handing the GIL around.
        """
        self._servers.add(threading.get_ident())
        yield
        with self._turn:
            while self._on_their_way:
                for prefetcher, name in self._take_arrived():
                    with contextlib.suppress(WheellockError):
                        self._fetch_if_cached(prefetcher, name)
        self._servers.remove(threading.get_ident())

    def add(self, prefetcher: Prefetcher, name: str) -> None:
        index = prefetcher.candidates.index
        if threading.get_ident() in self._servers and index.is_being_revalidated(name):
            with self._lock:
                self._on_their_way.setdefault((index, name), []).append(prefetcher)
        else:
            self._add_to_background(prefetcher, name)

    def _take_arrived(self) -> list[tuple[Prefetcher, str]]:
        """Those whose pages are here, or else the one that has been on its way the longest."""
        with self._lock:
            oldest = list(islice(self._on_their_way, _PAGES_WATCHED))
            arrived = [(index, name) for index, name in oldest if index.has_page_at_hand(name)] or oldest[:1]
            return [(each, name) for index, name in arrived for each in self._on_their_way.pop((index, name))]

    def _fetch_if_cached(self, prefetcher: Prefetcher, name: str) -> None:
        file = prefetcher.likeliest_file(name)
        if file and prefetcher.candidates.index.has_metadata_at_hand(file):
            prefetcher.fetch(name)
        else:
            self._add_to_background(prefetcher, name)

    def _add_to_background(self, prefetcher: Prefetcher, name: str) -> None:
        index = prefetcher.candidates.index
        with self._lock:
            waiting = self._waiting.setdefault((index, name), [])
            waiting.append(prefetcher)
            is_first = len(waiting) == 1
        if is_first:
            index.ahead(partial(self._serve, prefetcher, name))

    def _serve(self, first: Prefetcher, name: str) -> None:
        index = first.candidates.index
        try:
            first.candidates.listing(name)
        finally:
            with self._lock:
                waiting = self._waiting.pop((index, name))
        by_file: dict[str | None, list[Prefetcher]] = {}
        for prefetcher in waiting:
            file = prefetcher.likeliest_file(name)
            by_file.setdefault(file.url if file else None, []).append(prefetcher)
        here, *elsewhere = by_file.values()
        for group in elsewhere:
            index.ahead(partial(_fetch_for, group, name))
        _fetch_for(here, name)


def _fetch_for(prefetchers: list[Prefetcher], name: str) -> None:
    for prefetcher in prefetchers:
        prefetcher.fetch(name)
