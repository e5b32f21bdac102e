"""Has a resolver choose versions, and checks its answer."""

from collections.abc import Iterator

from packaging.version import Version

from wheellock.core.errors import CannotRunError
from wheellock.core.requirements import plain
from wheellock.locks.resolve.candidates.preference import Preference
from wheellock.locks.resolve.candidates.releases import Release
from wheellock.locks.resolve.candidates.wanted import is_exact
from wheellock.locks.resolve.search.graph import Conflict, Graph, Lookup, walk
from wheellock.locks.resolve.search.resolvers import Problem, Versions, make_resolver
from wheellock.locks.resolve.search.standins import NO_PYTHON, StandIns


def full_search(preference: Preference, held: Lookup) -> Graph | Conflict:
    """One run, unless a dependant pins a yanked version: that is shown only once the resolver has met the pin."""
    releases = preference.releases
    index = releases.candidates.index
    resolver, problem = make_resolver(releases.request, index), _problem(preference, held)
    shown, refused = set[tuple[str, Version]](), set[tuple[str, Version]]()
    while True:
        stand_ins = StandIns(preference, held, shown - refused)
        with index.gateway.mount(stand_ins) as mount:
            answer = resolver.choose(problem, mount)
        if isinstance(answer, str):
            if not (newly_pinned := set(_pinned_yanks(preference, stand_ins)) - shown):
                explanation = answer.replace(f"Python{NO_PYTHON}", "another Python")
                return Conflict(explanation, stand_ins.seen(), stand_ins.names)
            shown |= newly_pinned
            continue
        graph = _checked(preference, answer)
        unasked = {
            (name, node.release.version)
            for name, node in graph.nodes.items()
            if not (held(name) or preference.is_admitted(name, node.release.version, node.requirements))
        }
        if not unasked:
            return graph
        refused |= unasked


def _problem(preference: Preference, held: Lookup) -> Problem:
    wanted = preference.releases.wanted
    names = dict.fromkeys(entry.name for entry in wanted.entries)
    return Problem(
        requirements=[plain(root.requirement) for root in wanted.roots],
        constraints=[f"{name}{each.specifier}" for name in names for each in wanted.limits(name) if each.specifier],
        preferences={name: version for name, version in preference.pins.items() if not held(name)},
    )


def _checked(preference: Preference, versions: Versions) -> Graph:
    def chosen(name: str) -> Release | None:
        pinned = preference.pinned(name)
        if pinned and pinned.version == versions.get(name):
            return pinned  # As the lock spells it.
        return preference.releases.get(name, versions[name]) if name in versions else None

    if not (graph := walk(preference.releases, chosen)).is_sound:
        message = "the resolver chose versions that do not meet the requirements"
        raise CannotRunError("resolver-failed", message, fix="Try the other --resolver.")
    return graph


def _pinned_yanks(preference: Preference, stand_ins: StandIns) -> Iterator[tuple[str, Version]]:
    """The yanked versions that something which the resolver has seen asks for exactly."""
    releases = preference.releases
    for release in stand_ins.seen():
        for dependency in releases.all_dependencies(release):
            name, requirement = dependency.name, dependency.requirement
            if name in stand_ins.names and is_exact(requirement):
                for version in requirement.specifier.filter(preference.versions(name), prereleases=True):
                    usable = releases.candidates.usable(name, version)
                    if usable and usable[0].yanked:
                        yield name, version
