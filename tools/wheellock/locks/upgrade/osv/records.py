"""OSV's schema, as far as matching needs it, and the advisories that a record holds."""

import textwrap
from collections.abc import Iterator
from functools import cache
from typing import Annotated

import msgspec
from packaging.utils import canonicalize_name, canonicalize_version
from packaging.version import Version

from wheellock.core.requirements import parse_version
from wheellock.locks.upgrade.osv.advisories import BEGINNING, Advisory, EventKind, VersionRange

_ECOSYSTEM = "PyPI"
_LONGEST_SUMMARY = 100
MOST_EVENTS = 1_000


class OsvPackage(msgspec.Struct):
    """``affected[].package``."""

    ecosystem: str
    name: str


class OsvRange(msgspec.Struct):
    """``affected[].ranges[]``."""

    type: str
    events: Annotated[list[dict[EventKind, str]], msgspec.Meta(max_length=MOST_EVENTS)]


class OsvAffected(msgspec.Struct):
    """``affected[]``. One with no package is about a repository's commits."""

    package: OsvPackage | None = None
    ranges: list[OsvRange] | None = None
    versions: list[str] | None = None


class OsvRecord(msgspec.Struct):
    """One entry of a database."""

    id: str
    modified: str | None = None
    withdrawn: str | None = None
    aliases: list[str] | None = None
    summary: str | None = None
    details: str | None = None
    affected: list[OsvAffected] | None = None

    def advisories(self) -> Iterator[tuple[str, Advisory]]:
        """One for each Python package that it names, with the package's canonical name. None once it is withdrawn."""
        if self.withdrawn:
            return
        for affected in self.affected or ():
            if affected.package and affected.package.ecosystem == _ECOSYSTEM:
                yield canonicalize_name(affected.package.name), self._advisory(affected)

    def _advisory(self, affected: OsvAffected) -> Advisory:
        listed = list(filter(None, map(_canonical, affected.versions or ())))
        read = [_version_range(each) for each in affected.ranges or () if each.type != "GIT"]
        ranges = tuple(filter(None, read))
        ranges_suffice = bool(ranges) and len(ranges) == len(read)
        opening = (self.summary or self.details or "")[: 2 * _LONGEST_SUMMARY]
        return Advisory(
            id=self.id,
            aliases=tuple(self.aliases or ()),
            summary=_shortened(opening),
            listed=" ".join(listed),
            ranges=ranges,
            decidable=bool(listed) or ranges_suffice,
        )


def _version_range(written: OsvRange) -> VersionRange | None:
    """None if it has no start, or a bound that PEP 440 cannot place."""
    events = [(kind, text) for event in written.events for kind, text in event.items()]
    if any(kind == "limit" and "*" in text for kind, text in events):
        events = [(kind, text) for kind, text in events if kind != "limit"]
    has_start = any(kind == "introduced" for kind, _ in events)
    if not has_start or not all(parse_version(text) for _, text in events):
        return None
    # The sort is stable, so where one stretch ends and the next starts at the same version, the record's order holds.
    return VersionRange(tuple(sorted(events, key=_position)))


def _position(event: tuple[EventKind, str]) -> tuple[bool, Version | None]:
    return event != ("introduced", BEGINNING), parse_version(event[1])


@cache
def _canonical(text: str) -> str | None:
    """None for a version from before PEP 440, which no lock can pin."""
    version = parse_version(text)
    return canonicalize_version(version) if version else None


def _shortened(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_SUMMARY else textwrap.shorten(line, _LONGEST_SUMMARY, placeholder="...")
