"""Merges the pins of several targets into one lock, with markers that are exact on those targets."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import combinations, product
from operator import and_, or_

from msgspec.structs import replace
from packaging.version import Version

from wheellock.core.errors import InputError
from wheellock.core.requirements import marker_holds
from wheellock.core.target import Target
from wheellock.locks.formats.model import Pin
from wheellock.locks.universal.environments import Environments

# Comparisons that are joined by `and`.
_Clause = tuple[str, ...]


def merge_pins(pins: Mapping[Target, Sequence[Pin]], old: Sequence[Pin]) -> tuple[Pin, ...]:
    """
    ``old`` is the whole existing lock. Pins that differ in their extras get a line each, so a lock without extras must
    have them stripped first. Raises InputError where targets that no marker tells apart need different pins.
    """
    targets = tuple(sorted(pins))
    _refuse_lookalikes(pins)
    same_line: dict[Pin, dict[Target, Pin]] = {}
    for target in targets:
        for pin in pins[target]:
            same_line.setdefault(_requirement(pin), {})[target] = pin

    old_markers = {(pin.name, _served(pin.marker, targets)): pin.marker for pin in old}
    merged, unmarked = [], []
    for requirement, by_target in same_line.items():
        hashes = frozenset[str]().union(*(pin.hashes for pin in by_target.values()))
        via = tuple(sorted({each for pin in by_target.values() for each in pin.via}))
        line, key = replace(requirement, hashes=hashes, via=via), (requirement.name, frozenset(by_target))
        if key in old_markers:
            merged.append(replace(line, marker=old_markers[key]))
        else:
            unmarked.append((line, frozenset(by_target)))

    merged += _for_other_systems(old, merged, {line.name for line in same_line}, targets)
    for line, wanted in unmarked:
        taken = tuple(each.marker for each in merged if each.name == line.name)
        merged.append(replace(line, marker=_shortest_marker(wanted, targets, taken)))
    return tuple(sorted(merged, key=lambda pin: (pin.name, pin.version or Version("0"), sorted(pin.extras))))


def _requirement(pin: Pin) -> Pin:
    """What the line asks for, wherever it applies."""
    return replace(pin, hashes=frozenset(), marker=None, via=(), line=None)


@cache
def _served(marker: str | None, targets: tuple[Target, ...]) -> frozenset[Target]:
    return frozenset(target for target in targets if marker_holds(marker, target))


def _refuse_lookalikes(pins: Mapping[Target, Sequence[Pin]]) -> None:
    for one, other in combinations(sorted(pins), 2):
        variables = ("python_version", "sys_platform", "platform_machine")
        if any(one.markers()[variable] != other.markers()[variable] for variable in variables):
            continue
        ours, theirs = ({pin.name: str(pin) for pin in pins[target]} for target in (one, other))
        if differing := sorted(name for name in ours.keys() | theirs.keys() if ours.get(name) != theirs.get(name)):
            name = differing[0]
            needs = f"{one} needs {ours.get(name, f'no {name}')} and {other} needs {theirs.get(name, f'no {name}')}"
            placeholder = "{python}" if one.python != other.python else "{platform}"
            fix = f"Put {placeholder} in the lock's name, or limit {name} in the input to a version that suits both."
            raise InputError("lookalike-targets", f"{needs}, but no marker can tell the two apart", fix=fix)


def _for_other_systems(
    old: Sequence[Pin], merged: Sequence[Pin], names: Collection[str], targets: tuple[Target, ...]
) -> list[Pin]:
    """The old lines, or the parts of them, that are there for a system which is not a target."""
    pythons = " or ".join(sorted({f'python_version == "{target.python.dotted}"' for target in targets}))
    carried_on = {(pin.name, pin.marker) for pin in merged}
    kept = []
    for pin in old:
        if not pin.marker or (pin.name, pin.marker) in carried_on:
            continue
        systems = sorted({target.markers()["sys_platform"] for target in _served(pin.marker, targets)})
        marker = " and ".join([f"({pin.marker})", *(f'sys_platform != "{system}"' for system in systems)])
        unnamed = 'sys_platform == "unknown"'
        environments = _environments(targets, [marker, pythons, unnamed])
        left = environments.where(marker) & environments.where(pythons) & environments.real
        # A line for "all but Windows" that the targets have dropped was never meant for one other system.
        if left and not (systems and left & environments.where(unnamed)):
            kept.append(replace(pin, marker=marker) if systems else pin)
    return still_needed(kept, old, names)


def still_needed(kept: Sequence[Pin], old: Sequence[Pin], names: Collection[str]) -> list[Pin]:
    """Old lines that were not resolved, less those whose dependants have all left the lock. ``names`` are in it."""
    while True:
        gone = {pin.name for pin in old} - {pin.name for pin in kept} - set(names)
        needed = [pin for pin in kept if not pin.via or not gone.issuperset(pin.via)]
        if len(needed) == len(kept):
            return needed
        kept = needed


@cache
def _shortest_marker(
    wanted: frozenset[Target], targets: tuple[Target, ...], taken: tuple[str | None, ...]
) -> str | None:
    """A marker for just the ``wanted`` targets, clear of the markers ``taken`` by the package's other lines."""
    if len(wanted) == len(targets) and not taken:
        return None
    served = {clause: each for clause, each in _served_by_clauses(targets).items() if each <= wanted}
    overlapping = _overlapping(served, taken, targets)

    def cost(clause: _Clause) -> tuple[bool, int, int, int]:
        return clause in overlapping, -len(served[clause] & missing), len(clause), sum("!=" in each for each in clause)

    chosen, missing = [], set(wanted)
    while missing:
        chosen.append(min((clause for clause in served if served[clause] & missing), key=cost))
        missing -= served[chosen[-1]]
    # Later clauses may together cover an earlier one.
    for clause in list(chosen):
        if served[clause] <= set().union(*(served[other] for other in chosen if other != clause)):
            chosen.remove(clause)
    if len(chosen) == 1:
        return " and ".join(chosen[0]) or None
    return " or ".join(f"({' and '.join(clause)})" if len(clause) > 1 else clause[0] for clause in sorted(chosen))


def _overlapping(clauses: Collection[_Clause], taken: Sequence[str | None], targets: Sequence[Target]) -> set[_Clause]:
    """Those that hold together with one of the markers, on any machine."""
    environments = _environments(targets, [*taken, *{each for clause in clauses for each in clause}])
    occupied = environments.real & reduce(or_, map(environments.where, taken), 0)
    return {clause for clause in clauses if reduce(and_, map(environments.where, clause), occupied)}


@cache
def _served_by_clauses(targets: tuple[Target, ...]) -> dict[_Clause, frozenset[Target]]:
    served = {
        clause: frozenset(targets).intersection(*(_served(each, targets) for each in clause))
        for clause in _clauses(targets)
    }
    return {clause: each for clause, each in served.items() if each}


def _clauses(targets: Sequence[Target]) -> Iterator[_Clause]:
    """Every clause that is worth trying. Among equals, the first reads best."""
    machines, systems = _tests_of("platform_machine", targets), _tests_of("sys_platform", targets)
    implementations: list[_Clause] = [(), ('implementation_name == "cpython"',)]
    for implementation, machine, system, python in product(implementations, machines, systems, _python_spans(targets)):
        yield (*python, *system, *machine, *implementation)


def _tests_of(variable: str, targets: Sequence[Target]) -> list[_Clause]:
    values = sorted({target.markers()[variable] for target in targets})
    return [(), *((f'{variable} {operator} "{value}"',) for operator in ("==", "!=") for value in values)]


def _python_spans(targets: Sequence[Target]) -> Iterator[_Clause]:
    """Open at both ends, and with no gap: a Python that is no target goes with the next older one that is."""
    starts = sorted({target.python.minor for target in targets})[1:]
    yield ()
    for minor in starts:
        yield from ((f'python_version < "3.{minor}"',), (f'python_version >= "3.{minor}"',))
    for first, end in combinations(starts, 2):
        if end == first + 1:
            yield from ((f'python_version == "3.{first}"',), (f'python_version != "3.{first}"',))
        else:
            yield f'python_version >= "3.{first}"', f'python_version < "3.{end}"'


def _environments(targets: Sequence[Target], markers: Sequence[str | None]) -> Environments:
    return Environments((*targets[0].python.version, 0), markers)
