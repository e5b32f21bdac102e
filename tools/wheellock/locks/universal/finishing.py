"""Completes the lines of a universal lock with hashes and credits, and says what a user should know of them."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from packaging.version import Version

from wheellock.core.findings import Finding, warning
from wheellock.index.files import allows
from wheellock.locks.formats.model import Pin
from wheellock.locks.resolve.candidates.needs import BASE, extras_asked
from wheellock.locks.resolve.pins.choice import Choice
from wheellock.locks.resolve.pins.finishing import finish
from wheellock.locks.universal.environments import Environments
from wheellock.locks.universal.rules import UniversalRules
from wheellock.locks.universal.search.catalog import Catalog
from wheellock.locks.universal.search.graph import UniversalGraph, UniversalNode
from wheellock.locks.universal.search.walking import entries_by_name, marker_of
from wheellock.locks.universal.spelling import Speller, by_release, release_key


class Finisher:
    """The last step for one lock. ``solved`` are the lines that uv gave, if it was run."""

    def __init__(
        self, catalog: Catalog, rules: UniversalRules, graph: UniversalGraph, old: Sequence[Pin], solved: Sequence[Pin]
    ) -> None:
        self._catalog, self._request, self._rules, self._graph, self._old = catalog, catalog.request, rules, graph, old
        self._where, self._solved = graph.environments.where, by_release(solved)
        self._entries_of = entries_by_name(catalog.request)
        self._old_of: dict[str, list[Pin]] = {}
        for pin in old:
            self._old_of.setdefault(pin.name, []).append(pin)

    def finish(self, lines: Sequence[Pin], speller: Speller) -> tuple[tuple[Pin, ...], list[Finding]]:
        groups, untargeted, is_unchanged = by_release(lines), speller.untargeted(lines), speller.is_unchanged(lines)
        nodes = [node for node in self._graph.nodes.values() if release_key(node.candidate.pin) in groups]
        nodes.sort(key=lambda node: _order(node.candidate.pin))
        request = replace(self._request, locked={pin.name: pin for pin in self._old} or None)
        finished = finish(request, self._catalog.index, [self._choice(node) for node in nodes])
        pins, findings = list(untargeted), list(request.inputs.warnings)
        for node, (package, found) in zip(nodes, finished, strict=True):
            findings += [*found, *self._findings(node)]
            for line in groups[release_key(node.candidate.pin)]:
                via = line.via if is_unchanged and line.via else self._via(line, node)
                extras = line.extras if self._rules.keep_extras else package.extras
                marker = self._clear_of(untargeted, line)
                pins.append(replace(line, hashes=frozenset(package.files), via=via, extras=extras, marker=marker))
        return tuple(sorted(pins, key=_order)), findings

    def _choice(self, node: UniversalNode) -> Choice:
        candidate, entries = node.candidate, self._entries_of.get(node.candidate.name, ())
        return Choice(
            name=candidate.name,
            version=candidate.version,
            metadata=node.metadata,
            listing=candidate.listing if candidate.address else self._catalog.index.project(candidate.name),
            serving=candidate.listing,
            usable=candidate.files,
            address=candidate.address,
            entries=[each for each in entries if self._where(marker_of(each)) & node.region],
            required_by=[demand.dependency for demand in node.demands if demand.dependant],
            extras=frozenset(node.asked) - {BASE},
            before=self._before(node),
        )

    def _before(self, node: UniversalNode) -> Pin | None:
        """Its own old line, or else the one that it takes the place of."""
        pin, old = node.candidate.pin, self._old_of.get(node.candidate.name, [])
        same = [each for each in old if release_key(each) == release_key(pin)]
        replaced = [each for each in old if self._where(each.marker) & node.region]
        return next(iter(same or replaced), None)

    def _findings(self, node: UniversalNode) -> Iterator[Finding]:
        candidate, oldest = node.candidate, self._request.target.python
        release = f"{candidate.name} {candidate.version}"
        if candidate in self._catalog.unchecked:
            message = f"the dependencies of {release} were taken from the lock, as its sdist cannot be built here"
            fix = f'To be sure, declare them in the settings, under [dependencies], as "{candidate.name}" = [...].'
            yield warning("assumed-dependencies", message, fix=fix)
        requires_python = node.metadata.requires_python
        if node.region & self._where(f"python_version == '{oldest.dotted}'") and not allows(requires_python, oldest):
            message = f"{release} needs Python {requires_python}, so pip refuses the lock on {oldest.dotted}"
            fix = "uv pays no heed to such a bound. For pip, rule this version out in the input, with !=."
            yield warning("requires-python", message, self._request.path, fix=fix)

    def _via(self, line: Pin, node: UniversalNode) -> tuple[str, ...]:
        credits = {entry.via for entry in self._entries_of.get(line.name, ()) if entry.via}
        return tuple(sorted(credits | self._dependants(line, node) - {line.name}))

    def _dependants(self, line: Pin, node: UniversalNode) -> set[str]:
        solved = self._solved.get(release_key(line), [])
        if same := next((each for each in solved if each.extras == line.extras or len(solved) == 1), None):
            return set(same.via)
        demands = node.demands
        is_for_extras_alone = line.extras and node.region & self._graph.environments.real & ~self._where(line.marker)
        if is_for_extras_alone:
            demands = [each for each in demands if line.extras.intersection(extras_asked(each.requirement))]
        # Whether uv credits a dependant that needs the package only elsewhere depends on its forks: the old line tells.
        old = [pin for pin in self._old_of.get(line.name, ()) if pin.marker == line.marker]
        dependencies = self._graph.dependencies.get(line.name, ())
        anywhere = {each.dependant for each in dependencies if self._where(each.marker, each.extra)}
        elsewhere = anywhere.intersection(each for pin in old for each in pin.via)
        return elsewhere | {demand.dependant.name for demand in demands if demand.dependant}

    def _clear_of(self, untargeted: Sequence[Pin], line: Pin) -> str | None:
        """uv leaves the oldest Python out of a marker, so a new one may reach down to a line that is kept."""
        is_new = all(pin.marker != line.marker for pin in self._old_of.get(line.name, ()))
        kept = [pin.marker for pin in untargeted if pin.name == line.name]
        if not (is_new and kept):
            return line.marker
        on_any_python = Environments((0, 0, 0), [line.marker, *kept]).where
        if not any(on_any_python(marker) & on_any_python(line.marker) for marker in kept):
            return line.marker
        floor = f"python_full_version >= '{self._request.target.python.dotted}'"
        if not line.marker:
            return floor
        return f"{floor} and ({line.marker})" if " or " in line.marker else f"{floor} and {line.marker}"


def _order(pin: Pin) -> tuple[bool, str, Version, list[str]]:
    """As uv orders lines."""
    return not pin.editable, pin.name, pin.version or Version("0"), sorted(pin.extras)
