"""Drives a resolver so that pins move only when asked or forced."""

import contextlib
from collections.abc import Container, Mapping, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import CannotRunError, InputError, WheellockError
from wheellock.index.gateway import serve
from wheellock.locks.inputs.model import Entry, Inputs
from wheellock.locks.resolve.graph import Graph, Node, extras_of, follow, satisfies, walk
from wheellock.locks.resolve.offer import Offer
from wheellock.locks.resolve.releases import Releases
from wheellock.locks.resolve.resolvers import Conflict, Resolver, choose
from wheellock.locks.resolve.standins import StandIns

Versions = Mapping[str, Version]


class Solver:
    def __init__(
        self, resolver: Resolver, offer: Offer, releases: Releases, inputs: Inputs, entries: Sequence[Entry]
    ) -> None:
        self._resolver, self._offer, self._releases = resolver, offer, releases
        self._inputs, self._entries = inputs, entries
        self._entries_of: dict[str, list[Entry]] = {}
        for entry in entries:
            self._entries_of.setdefault(entry.name, []).append(entry)
            offer.allow_exact(entry.requirement)
            if entry.requirement.url:
                offer.direct[entry.name] = releases.at_url(_sole_address(self._entries_of[entry.name]))
        self._foreseen: set[tuple[str, str]] = set()

    def solve(self, pins: Versions, upgraded: Container[str]) -> Graph | Conflict:
        """``pins`` stay where they can. The ``upgraded``, which are not among them, go as far as they can."""
        pins = {name: version for name, version in pins.items() if satisfies(version, self._entries_of.get(name, ()))}
        for entry in self._entries:
            if not entry.constraint:
                self._foresee(entry.requirement, pins, direct=True)
        for name in pins:
            self._foresee(Requirement(name), pins)
        outcome = self._relax({}, pins)
        return outcome if isinstance(outcome, Conflict) else self._improve(outcome, pins, upgraded)

    def _relax(self, fixed: Versions, pins: Versions) -> Graph | Conflict:
        """Hold every pin; at each conflict let go of those that it names."""
        while isinstance(outcome := self._attempt({**pins, **fixed}), Conflict):
            if self._allow_yanked(outcome) or self._offer.patches.waive(outcome.names):
                continue
            if not pins:
                break
            blamed = pins.keys() & outcome.names or pins
            pins = {name: version for name, version in pins.items() if name not in blamed}
        return outcome

    def _improve(self, graph: Graph, pins: Versions, upgraded: Container[str]) -> Graph:
        """Where the resolver settled for less than our rules ask, try the better version, one package at a time."""
        fixed: dict[str, Version] = {}
        for name in sorted(graph, key=lambda name: (name not in upgraded, name)):
            if name not in graph or not (wish := self._wish(graph[name], pins.get(name), name in upgraded)):
                continue
            if wish != graph[name].release.version:
                kept = {n: v for n, v in pins.items() if n not in graph or graph[n].release.version == v}
                wanted = {**fixed, name: wish}
                outcome = self._relax(wanted, pins) if name in upgraded else self._attempt({**kept, **wanted})
                if isinstance(outcome, Conflict):
                    continue
                graph = outcome
            fixed[name] = wish
        return graph

    def _wish(self, node: Node, pinned: Version | None, upgraded: bool) -> Version | None:
        name = node.release.name
        if pinned and node.allows(pinned) and self._offer.file(name, pinned):
            return pinned
        # pip's rule, which uv does not share: naming a pre-release lets in all of them.
        named_pre = any(each.requirement.specifier.prereleases for each in node.demands)
        unwanted_sdist = self._inputs.prefer_binary and not node.release.file.is_wheel
        return self._newest(name, node.demands) if upgraded or named_pre or unwanted_sdist else None

    def _newest(self, name: str, demands: Sequence[Entry]) -> Version | None:
        pre = self._inputs.pre or any(each.requirement.specifier.prereleases for each in demands)
        best, best_rank = None, (False, False)
        for version in self._offer.project(name).releases:
            if satisfies(version, demands) and (file := self._offer.file(name, version)):
                rank = (pre or not version.is_prerelease, file.is_wheel or not self._inputs.prefer_binary)
                if best is None or rank > best_rank:
                    best, best_rank = version, rank
                if all(rank):
                    break
        return best

    def _attempt(self, held: Versions) -> Graph | Conflict:
        held = {**held, **{name: min(project.releases) for name, project in self._offer.direct.items()}}
        graph = walk(self._entries, held, self._releases) or self._undisputed(held)
        tried: list[Versions] = []
        while graph is None:
            with serve(StandIns(self._offer, self._releases, held)) as url:
                chosen = choose(self._resolver, self._unsettled(held), url, pre=self._inputs.pre)
            if isinstance(chosen, Conflict):
                return chosen
            if chosen in tried:
                message = "the resolver chose versions that do not meet the requirements"
                raise CannotRunError("resolver-failed", message, fix="Try the other --resolver.")
            tried.append(chosen)
            # Learn what the stand-ins left out. If that changes nothing, the walk ends the loop.
            for name, version in chosen.items():
                self._releases.get(name, version)
            graph = walk(self._entries, {**held, **chosen}, self._releases)
        return graph

    def _undisputed(self, held: Versions) -> Graph | None:
        """
        A resolver takes the newest version that the input and the demands that it has met so far allow. If every
        demand alone leads to the same one, its order of search cannot matter, and there is no need to run it.
        """

        def pick(name: str, demand: Entry) -> Version | None:
            if name in held and self._offer.file(name, held[name]):
                return held[name]
            return self._newest(name, [demand, *self._entries_of.get(name, ())])

        # A fault in a version that a resolver may never choose must not stop the run.
        with contextlib.suppress(WheellockError):
            return follow(self._entries, pick, self._releases.guess)
        return None

    def _unsettled(self, held: Versions) -> Sequence[Entry]:
        """Where the held versions answer all the entries for them, as after adding a line, those need no resolver."""
        settled = [entry for entry in self._entries if entry.constraint or entry.name in held]
        if walk(settled, held, self._releases) is None:
            return self._entries
        return [entry for entry in self._entries if entry.constraint or entry.name not in held]

    def _allow_yanked(self, conflict: Conflict) -> bool:
        """Whether a dependant's exact pin brought in a yanked version that the resolver has not seen."""
        before, named = set(self._offer.despite_yank), conflict.names
        for release in self._releases.known(named):
            for requirement in release.requirements():
                self._offer.allow_exact(requirement)
        added = [(name, version) for name, version in self._offer.despite_yank - before if name in named]
        return any(file.yanked for name, version in added for file in self._offer.usable(name, version))

    def _foresee(self, requirement: Requirement, pins: Versions, *, direct: bool = False) -> None:
        """Fetch, ahead of the resolver and side by side, the likeliest version and all that it leads to."""
        name = canonicalize_name(requirement.name)
        extras = [extra for extra in extras_of(requirement) if (name, extra) not in self._foreseen]
        self._foreseen.update((name, extra) for extra in extras)

        def fetch() -> None:
            version = pins.get(name) or self._newest(name, [Entry(requirement), *self._entries_of.get(name, ())])
            # Only a package that the input itself names is built on a guess.
            release = version and self._releases.get(name, version, build=direct)
            for needed in (each for extra in extras for each in release.requirements(extra)) if release else ():
                self._foresee(needed, pins)

        if extras and not requirement.url:
            self._offer.index.ahead(fetch)


def _sole_address(entries: Sequence[Entry]) -> Entry:
    first, *others = (entry for entry in entries if entry.requirement.url)
    for other in others:
        if other.requirement.url != first.requirement.url:
            message = f"{first.name} is given two addresses, here and on line {first.line}"
            raise InputError("conflict", message, other.path, other.line, "Keep one, or tell them apart with markers.")
    return first
