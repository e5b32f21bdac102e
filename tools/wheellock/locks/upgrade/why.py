"""Why one package is in one lock, and why at that version."""

import msgspec
from packaging.version import Version

from wheellock.index.session import IndexSession
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.inspection import inspect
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
    # The constraints and overrides that name it.
    restrictions: list[Entry] = []
    # The packages whose dependencies could not be read, so that paths through them are missing.
    unread: list[str] = []


def explain(name: str, request: Request, session: IndexSession) -> Explanation:
    """For a name that the request's lock pins."""
    inspection, pin = inspect(request, session, revalidate=False), request.before[name]
    graph = inspection.locked_graph()
    unread = [each.name for each in graph.values() if each.metadata is None and each.name != name]
    package = graph.get(name)
    if pin.url or pin.version is None:
        standing = Standing(pin.version)
    else:
        moved = moved_alone(package or Package(name=name, version=pin.version), inspection)
        latest = next(later_versions(inspection.listing(name), pin.version), pin.version)
        standing = Standing(pin.version, moved.version, latest, tuple(holds_on(moved, inspection)))
    if package is None:
        return Explanation(standing=standing, unread=unread)
    paths, has_all_paths = paths_to(name, graph)
    restrictions = [entry for entry in package.entries if entry.constraint or entry.override]
    return Explanation(
        standing=standing, paths=paths, has_all_paths=has_all_paths, restrictions=restrictions, unread=unread
    )
