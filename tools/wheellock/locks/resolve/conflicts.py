"""Tells a conflict in terms of the input."""

from collections.abc import Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.findings import Finding, error, note
from wheellock.core.wording import listing, shown
from wheellock.locks.inputs.entries import plain
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.offer import Offer
from wheellock.locks.resolve.releases import Releases
from wheellock.locks.resolve.resolvers import Conflict

_LONGEST_EXPLANATION = 1500
_FIX = "Loosen one of these, or give this Python its own line with a marker, such as `; python_version < '3.12'`."


def explain(conflict: Conflict, entries: Sequence[Entry], offer: Offer, releases: Releases) -> list[Finding]:
    named = conflict.names
    blamed = [entry for entry in entries if entry.name in named]
    start = f"cannot lock for {offer.target}"
    fix = "Correct or loosen this line, or limit it with a marker."
    if hopeless := [(entry, reason) for entry in blamed if (reason := offer.why_none(entry.requirement))]:
        return [error("no-version", f"{start}: {reason}", entry.path, entry.line, fix) for entry, reason in hopeless]
    lines = [f"{plain(entry.requirement)} ({_place(entry)})" for entry in blamed]
    story = conflict.explanation
    if len(story) > _LONGEST_EXPLANATION:
        story = f"{story[: _LONGEST_EXPLANATION // 2]} [...] {story[-_LONGEST_EXPLANATION // 2 :]}"
    first = next((entry for entry in blamed if entry.path), entries[0])
    message = f"{start}, because of {listing(lines) or 'the requirements'}:\n{story}"
    needed: dict[str, Requirement] = {
        canonicalize_name(requirement.name): requirement
        for release in sorted(releases.known(named), key=lambda release: release.version)
        for requirement in release.requirements()
    }
    reasons = (offer.why_none(needed[name]) for name in sorted(named & needed.keys()))
    causes = [note("no-version", f"for {offer.target}, {reason}") for reason in reasons if reason]
    return [error("conflict", message, first.path, first.line, _FIX), *causes]


def _place(entry: Entry) -> str:
    return ":".join(map(str, filter(None, (shown(entry.path), entry.line)))) if entry.path else "--upgrade-package"
