"""Tells a conflict in terms of the input."""

import contextlib
from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.findings import Finding, error
from wheellock.core.requirements import plain
from wheellock.core.wording import listing, shown
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.offer import Offer
from wheellock.locks.resolve.releases import Releases
from wheellock.locks.resolve.resolvers import Conflict

_LINES_SHOWN = 6
_FIX = "Loosen one of these, or give this Python its own line with a marker, such as `; python_version < '3.12'`."


def explain(conflict: Conflict, entries: Sequence[Entry], offer: Offer, releases: Releases) -> list[Finding]:
    named = conflict.names
    blamed = [entry for entry in entries if entry.name in named]
    start = f"cannot lock for {offer.target}"
    fix = "Correct or loosen this line, or limit it with a marker."
    if hopeless := [(entry, reason) for entry in blamed if (reason := offer.why_none(entry.requirement))]:
        return [error("no-version", f"{start}: {reason}", entry.path, entry.line, fix) for entry, reason in hopeless]
    lines = [f"{plain(entry.requirement)} ({_place(entry)})" for entry in blamed]
    first = next((entry for entry in blamed if entry.path), entries[0])
    story = "\n".join([*_dead_ends(named, offer, releases), _shortened(conflict.explanation)])
    message = f"{start}, because of {listing(lines) or 'the requirements'}:\n{story}"
    return [error("conflict", message, first.path, first.line, _FIX)]


def _dead_ends(named: set[str], offer: Offer, releases: Releases) -> Iterator[str]:
    """The resolver was not shown what the target cannot use, so it cannot say why that is missing."""
    needed: dict[str, Requirement] = {}
    for release in sorted(releases.known(named), key=lambda release: release.version):
        for extra in release.needs:
            with contextlib.suppress(InputError):
                needed.update((canonicalize_name(each.name), each) for each in release.requirements(extra))
    return (f"{reason}." for name in sorted(named & needed.keys()) if (reason := offer.why_none(needed[name])))


def _shortened(explanation: str) -> str:
    lines = explanation.replace("was not found in the package registry", "has no usable version").splitlines()
    lines = [line for line in lines if line]
    half = _LINES_SHOWN // 2
    return "\n".join(lines if len(lines) <= _LINES_SHOWN else [*lines[:half], "[...]", *lines[-half:]])


def _place(entry: Entry) -> str:
    return ":".join(map(str, filter(None, (shown(entry.path), entry.line)))) if entry.path else "--upgrade-package"
