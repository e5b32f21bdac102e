"""Why one package is in one lock, and why at that version."""

from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec.structs import replace
from packaging.version import Version

from wheellock.index.session import IndexSession
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.inspection import Inspection, inspect
from wheellock.locks.resolve.request import Package, Request
from wheellock.locks.upgrade.holds import Hold, holds_on, later_versions, moved_alone
from wheellock.locks.upgrade.paths import DependencyPath, paths_to


class Standing(msgspec.Struct, frozen=True):
    """Where a pin stands among its package's versions. All but ``locked`` are empty for a pin by address."""

    locked: Version | None
    # The newest version that the lock's other pins and the input allow.
    allowed: Version | None = None
    latest: Version | None = None
    held_by: tuple[Hold, ...] = ()


class Explanation(msgspec.Struct, frozen=True, kw_only=True):
    """The answer to `why` for one target."""

    standing: Standing
    # Empty if nothing needs the package.
    paths: list[DependencyPath] = []
    has_all_paths: bool = True
    # What the lock's own "via" comment says.
    credited: tuple[str, ...] = ()
    # The other locks that decide its version here.
    follows: set[Path] = set()
    # The constraints and overrides that name it.
    restrictions: list[Entry] = []
    # The packages whose dependencies only a build could tell, or whose version the index lacks.
    unread: list[str] = []


def explain(name: str, request: Request, locks: Collection[Path], session: IndexSession) -> Explanation:
    """For a name that the request's lock pins. Lines of the project's other ``locks`` are told apart from inputs."""
    inspection, pin = inspect(request, session, revalidate=False), request.before[name]
    graph = inspection.locked_graph()
    package = graph.get(name) or Package(name=name, version=pin.version or Version("0"))
    follows = {entry.path for entry in package.entries if entry.path and entry.path in locks}
    package = replace(package, entries=tuple(entry for entry in package.entries if entry.path not in locks))
    paths, has_all_paths = paths_to(name, {**graph, name: package})
    return Explanation(
        standing=Standing(pin.version) if pin.url else _standing(package, inspection),
        paths=[path for path in paths if path.file not in locks],
        has_all_paths=has_all_paths,
        credited=pin.via,
        follows=follows,
        restrictions=[entry for entry in package.entries if entry.constraint or entry.override],
        unread=[each.name for each in graph.values() if each.metadata is None and each.name != name],
    )


def with_ancestors_only(name: str, request: Request) -> Request:
    """For a lock whose "via" comments can be trusted: without the pins that cannot lead to the package."""
    pins, ancestors = request.before, [name]
    for each in ancestors:
        ancestors += [via for via in (pins[each].via if each in pins else ()) if via not in ancestors]
    return replace(request, locked={each: pins[each] for each in ancestors if each in pins})


def _standing(package: Package, inspection: Inspection) -> Standing:
    moved = moved_alone(package, inspection)
    latest = next(later_versions(inspection.listing(package.name), package.version), package.version)
    return Standing(package.version, moved.version, latest, tuple(holds_on(moved, inspection)))
