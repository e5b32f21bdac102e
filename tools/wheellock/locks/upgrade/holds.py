"""What keeps a pin from a newer version, in the same words for ``why``, ``outdated``, ``lock -P`` and ``audit``."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.findings import Finding, note
from wheellock.core.requirements import plain
from wheellock.core.wording import shown
from wheellock.index.files import Listing
from wheellock.index.session import IndexSession
from wheellock.locks.files import LockFile
from wheellock.locks.resolve.candidates.catalog import needs_later_patch
from wheellock.locks.resolve.inspection import Inspection, inspect
from wheellock.locks.resolve.request import Package, Resolution
from wheellock.locks.upgrade.labels import LockNames, LockTarget


class Hold(msgspec.Struct, frozen=True):
    """One thing in the way of a version."""

    # input, dependant, limit, dependency, resolution, or the kind of an exclusion, such as requires-python.
    kind: str
    text: str
    # The file, for a line of the input.
    path: Path | None = None

    def __str__(self) -> str:
        return self.text


def allows(requirement: Requirement, version: Version) -> bool:
    return requirement.specifier.contains(version, prereleases=True)


def later_versions(listing: Listing, version: Version) -> Iterator[Version]:
    """Newest first, and not yanked. Pre-releases count only for a pin that is one."""
    public = Version(version.public)
    for each in listing.releases:
        # Another build of the same version, such as 2.1+cpu, is not a later one.
        if (Version(each.public) if each.local else each) <= public:
            return
        if (version.is_prerelease or not each.is_prerelease) and not is_yanked(listing, each):
            yield each


def is_yanked(listing: Listing, version: Version) -> bool:
    files = listing.releases.get(version, ())
    return bool(files) and all(file.yanked for file in files)


def moved_alone(package: Package, inspection: Inspection) -> Package:
    """At the newest version that the target and the present demands allow. Its own dependencies are not looked at."""
    for version in later_versions(inspection.listing(package.name), package.version):
        if not any(demands_against(package, version)) and not inspection.exclusion(package.name, version):
            return msgspec.structs.replace(package, version=version)
    return package


def holds_on(package: Package, inspection: Inspection) -> list[Hold]:
    """What rules out the next version, and what else rules out the newest. Empty if neither is ruled out as such."""
    later = list(later_versions(inspection.listing(package.name), package.version))
    found: dict[object, Hold] = {}
    for version in [*later[:1], *later[-1:]]:
        found |= {hold: hold for hold in demands_against(package, version)}
        # Of two exclusions of one kind, the nearer says what the next step takes.
        found |= {hold.kind: hold for hold in exclusions_of(package, version, inspection)}
    return list(found.values())


def holds_after_upgrade(package: Package, resolution: Resolution, inspection: Inspection) -> list[Hold]:
    """For a package that was free to move, so that something must be in the way of any later version."""
    newest = next(later_versions(inspection.listing(package.name), package.version), None)
    if newest is None or package.url:
        return []
    if (mode := resolution.request.rules.resolution) == "lowest" or (mode == "lowest-direct" and _is_direct(package)):
        return [Hold("resolution", f"the resolution is {mode}")]
    return holds_on(package, inspection) or dependencies_against(package, newest, resolution.packages or {}, inspection)


def demands_against(package: Package, version: Version) -> Iterator[Hold]:
    overridden = any(entry.override for entry in package.entries)
    for entry in package.entries:
        counts = entry.override or entry.constraint or not overridden
        if counts and not allows(entry.requirement, version):
            if entry.path:
                place = f"{shown(entry.path)}:{entry.line}" if entry.line else shown(entry.path)
                yield Hold("input", f"{place} has {plain(entry.requirement)}", entry.path)
            else:
                yield Hold("limit", f"this run is limited to {plain(entry.requirement)}")
    for each in package.required_by:
        # Only the clauses in the way, which are shorter and more often the same from lock to lock.
        clauses = [
            str(clause) for clause in each.requirement.specifier if not clause.contains(version, prereleases=True)
        ]
        if clauses and not overridden:
            yield Hold("dependant", f"{each.dependant} needs {package.name}{','.join(sorted(clauses))}")


def exclusions_of(package: Package, version: Version, inspection: Inspection) -> Iterator[Hold]:
    if exclusion := inspection.exclusion(package.name, version):
        yield Hold(exclusion.kind, f"{version} {exclusion.text}")


def dependencies_against(
    package: Package, version: Version, packages: Mapping[str, Package], inspection: Inspection
) -> list[Hold]:
    """Why a version that is a candidate, and that every demand allows, cannot be had: what it needs in turn."""
    python = inspection.request.target.python
    for file in inspection.listing(package.name).releases[version]:
        if needs_later_patch(file.requires_python, python):
            text = f"{version} needs Python {file.requires_python}, which not every {python.dotted}.x is"
            return [Hold("requires-python", text)]
    if (requirements := inspection.requirements(package.name, version, package.extras)) is None:
        return [Hold("metadata", f"the metadata of {version} rules it out, or only a build can tell what it needs")]
    holds = []
    for needed in requirements:
        name = canonicalize_name(needed.name)
        if name != package.name and (cause := _why_unmet(needed, packages.get(name), package.name, inspection)):
            holds.append(Hold("dependency", f"{version} needs {plain(needed)}, but {cause}"))
    return holds or [Hold("dependency", f"the dependencies of {version} conflict with the rest of the lock")]


def held_back(resolutions: Sequence[Resolution], files: Sequence[LockFile], session: IndexSession) -> list[Finding]:
    """For ``lock -P``: a note on each named package that did not reach its newest version."""
    locks, places = {file.path for file in files}, dict[tuple[str, str], list[LockTarget]]()
    for resolution in resolutions:
        request, packages = resolution.request, resolution.packages or {}
        for name in sorted(request.upgrade.names & packages.keys()):
            package, inspection = packages[name], inspect(request, session)
            # What the user has just asked for is no news, and a lock that this one follows has its own note.
            holds = holds_after_upgrade(package, resolution, inspection)
            if holds := [hold for hold in holds if hold.kind != "limit" and hold.path not in locks]:
                newest = next(later_versions(inspection.listing(name), package.version))
                reason = f"is held back from {newest}: {joined(holds)}"
                places.setdefault((f"{name} {package.version}", reason), []).append(
                    LockTarget(request.path, request.target)
                )
    names = LockNames(files)
    return [note("held-back", f"{pin}, {names.in_words(where)}, {reason}") for (pin, reason), where in places.items()]


def joined(holds: Iterable[Hold]) -> str:
    return "; ".join(map(str, holds))


def _why_unmet(needed: Requirement, present: Package | None, asker: str, inspection: Inspection) -> str | None:
    if present and allows(needed, present.version):
        return None
    name = canonicalize_name(needed.name)
    matching = list(needed.specifier.filter(inspection.listing(name).releases))
    usable = [version for version in matching if not inspection.exclusion(name, version)]
    if not usable:
        exclusion = inspection.exclusion(name, matching[-1]) if matching else None
        return f"{name} {matching[-1]} {exclusion.text}" if exclusion else "no index has that"
    if present is None:
        return None
    others = tuple(each for each in present.required_by if each.dependant != asker)
    against = [list(demands_against(msgspec.structs.replace(present, required_by=others), each)) for each in usable]
    fewest = min(against, key=len)
    return " and ".join(map(str, fewest)) or None


def _is_direct(package: Package) -> bool:
    return any(not entry.constraint and not entry.override for entry in package.entries)
