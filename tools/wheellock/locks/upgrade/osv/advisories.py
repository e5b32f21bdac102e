"""Advisories for one package, and which of its versions they affect."""

from collections.abc import Iterable
from functools import cache
from typing import Literal

import msgspec
from packaging.utils import canonicalize_version
from packaging.version import Version

from wheellock.core.requirements import parse_version

EventKind = Literal["introduced", "fixed", "last_affected", "limit"]
# As an `introduced`, it comes before every version, 0.dev1 included.
BEGINNING = "0"


class VersionRange(msgspec.Struct, frozen=True, array_like=True):
    """One of OSV's ranges: a timeline of events in the order of their versions, all of which follow PEP 440."""

    events: tuple[tuple[EventKind, str], ...]

    def contains(self, version: Version) -> bool:
        """The evaluation that OSV's schema gives."""
        limits = [_bound(text) for kind, text in self.events if kind == "limit"]
        if limits and version >= max(limits):
            return False
        affected = False
        for kind, text in self.events:
            if kind == "introduced" and (text == BEGINNING or version >= _bound(text)):
                affected = True
            elif kind in ("fixed", "last_affected") and _is_past(version, kind, _bound(text)):
                affected = False
        return affected


class Advisory(msgspec.Struct, frozen=True, array_like=True):
    """One vulnerability of one package, gathered from all the records that are aliases of each other."""

    id: str
    aliases: tuple[str, ...]
    summary: str
    # Canonical and separated by spaces: a list may be hundreds long, and one string is far quicker to load.
    listed: str
    ranges: tuple[VersionRange, ...]
    # False if its versions are told only in terms that cannot be compared, such as commits.
    decidable: bool = True

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.aliases)

    def affects(self, version: Version) -> bool:
        """A local version, such as 2.1+cpu, is a build of its public one."""
        listed = f" {self.listed} "
        return any(each in listed for each in _spellings(version)) or any(
            each.contains(version) for each in self.ranges
        )

    def fixed_after(self, version: Version) -> Version | None:
        """The first later version that the records name as a fix, and that none of them calls affected."""
        fixes = {_bound(text) for each in self.ranges for kind, text in each.events if kind == "fixed"}
        return next((fix for fix in sorted(fixes) if fix > version and not self.affects(fix)), None)


def merge_aliases(advisories: Iterable[Advisory]) -> list[Advisory]:
    """Aliases are symmetric and transitive, so records that share any ID are one vulnerability."""
    group_of: dict[str, list[Advisory]] = {}
    for advisory in advisories:
        joined = {id(group): group for each in advisory.ids if (group := group_of.get(each))}
        merged = [*(member for group in joined.values() for member in group), advisory]
        group_of.update((each, merged) for member in merged for each in member.ids)
    groups = {id(group): group for group in group_of.values()}
    return sorted(map(_merged, groups.values()), key=lambda advisory: advisory.id)


def _merged(group: list[Advisory]) -> Advisory:
    members = sorted(group, key=lambda advisory: advisory.id)
    first = members[0]
    return Advisory(
        id=first.id,
        aliases=tuple(sorted({each for member in members for each in member.ids} - {first.id})),
        summary=next((member.summary for member in members if member.summary), ""),
        listed=" ".join(dict.fromkeys(each for member in members for each in member.listed.split())),
        ranges=tuple(dict.fromkeys(each for member in members for each in member.ranges)),
        # Aliases affect a package alike, so one record that can be judged speaks for the rest.
        decidable=any(member.decidable for member in members),
    )


@cache
def _spellings(version: Version) -> set[str]:
    return {f" {canonicalize_version(each)} " for each in (version, version.public)}


def _is_past(version: Version, kind: EventKind, bound: Version) -> bool:
    if kind == "fixed":
        return version >= bound
    return (version if bound.local else _bound(version.public)) > bound


def _bound(text: str) -> Version:
    return parse_version(text) or Version(text)
