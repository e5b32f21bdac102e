"""Tells a conflict in terms of the input."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.findings import Finding, error
from wheellock.core.requirements import plain
from wheellock.core.wording import listing, shown
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.candidates.catalog import Exclusion
from wheellock.locks.resolve.candidates.listings import TIE_FIX
from wheellock.locks.resolve.candidates.preference import Preference
from wheellock.locks.resolve.candidates.wanted import satisfies
from wheellock.locks.resolve.search.graph import Conflict

_LINES_SHOWN = 6
_FIX = "Loosen one of these, or give this Python its own line with a marker, such as `; python_version < '3.12'`."


def _hopeless_lines(preference: Preference) -> list[Finding]:
    """The lines of the input that no version can meet, whatever else is asked."""
    releases, findings = preference.releases, []
    for root in releases.wanted.roots:
        for entry in releases.wanted.entries_of(root.name):
            is_in_force = entry.requirement in releases.wanted.limits(root.name)
            if is_in_force and (reason := _why_none(preference, root.name, entry.requirement)):
                elsewhere = _on_later_index(preference, root.name, entry.requirement)
                message = f"cannot lock for {releases.request.target}: {reason}"
                fix = TIE_FIX if elsewhere else _loosen(entry)
                findings.append(error("no-version", message, entry.path, entry.line, fix))
    return list(dict.fromkeys(findings))


def _loosen(entry: Entry) -> str:
    if entry.path:
        return "Correct or loosen this line, or limit it with a marker."
    return "Ask for a version that exists and fits."


def explain(conflict: Conflict, preference: Preference) -> list[Finding]:
    if hopeless := _hopeless_lines(preference):
        return hopeless
    releases = preference.releases
    entries = releases.wanted.entries
    words = {canonicalize_name(word.rstrip(".")) for word in re.findall(r"[A-Za-z0-9][\w.-]*", conflict.explanation)}
    named = words & conflict.names
    blamed = [entry for entry in entries if entry.name in named]
    needed = {
        dependency.name: dependency.requirement
        for release in conflict.seen
        if release.name in named
        for dependency in releases.all_dependencies(release)
        if dependency.name in named
    }
    lines = [f"{plain(entry.requirement)} ({_place(entry)})" for entry in blamed]
    story = "\n".join([*_dead_ends(preference, needed), shortened(conflict.explanation)])
    message = f"cannot lock for {releases.request.target}, because of {listing(lines) or 'the requirements'}:\n{story}"
    is_shadowed = any(_on_later_index(preference, name, requirement) for name, requirement in needed.items())
    first = next((entry for entry in blamed if entry.path), entries[0])
    fix = _fix_for_included_locks(entries) or (TIE_FIX if is_shadowed else _FIX)
    return [error("conflict", message, first.path, first.line, fix)]


def _fix_for_included_locks(entries: Sequence[Entry]) -> str | None:
    """Where two locks that this one includes pin a package differently, no line of the input is at fault."""
    from_locks = (entry for entry in entries if entry.constraint and entry.path and not entry.line)
    pins = {(entry.name, entry.requirement.specifier) for entry in from_locks}
    disputed = sorted(name for name, versions in Counter(name for name, _ in pins).items() if versions > 1)
    flags = " ".join(f"-P {name}" for name in disputed)
    return f"The included locks must agree. Add `{flags}` to the command, to move them together." if flags else None


def _dead_ends(preference: Preference, needed: dict[str, Requirement]) -> Iterator[str]:
    """The resolver was not shown what the target cannot use, so it cannot say why that is missing."""
    for name, requirement in sorted(needed.items()):
        if reason := _why_none(preference, name, requirement):
            yield f"{reason}."
        elif elsewhere := _on_later_index(preference, name, requirement):
            yield f"{name} comes from {preference.releases.candidates.listing(name).source}, though {elsewhere}."


def _why_none(preference: Preference, name: str, requirement: Requirement) -> str | None:
    """Why no version can meet the requirement; None if one can."""
    if preference.best(name, [requirement]):
        return None
    releases = preference.releases
    project = releases.candidates.listing(name)
    elsewhere = _on_later_index(preference, name, requirement)
    though = f"; {elsewhere}, but only the first index that has a name counts" if elsewhere else ""
    if not project.releases:
        if project.source:
            state = "is quarantined" if project.status == "quarantined" else "has no files"
            return f"{name} {state} on {project.source}{though}"
        return f"no index has {name} (asked: {listing(releases.candidates.index.policy.of(name)) or 'none'})"
    matching = [version for version in project.releases if satisfies(version, [requirement])]
    if not matching:
        source, newest = project.source or "the files named", max(project.releases)
        return f"{name} has no version {requirement.specifier} in {source}, where the newest is {newest}{though}"
    found = releases.candidates.exclusion(name, matching[0]) or releases.read(name, matching[0])
    reason = found.text if isinstance(found, Exclusion) else "cannot be used"
    older = ", and no older match will do" if len(matching) > 1 else ""
    return f"{name} {matching[0]} {reason}{older}{though}"


def _on_later_index(preference: Preference, name: str, requirement: Requirement) -> str | None:
    """Names a version that would meet the requirement, and that only a later index has."""
    project = preference.releases.candidates.listing(name)
    for other in project.shadowed:
        for version in other.releases:
            if version not in project.releases and satisfies(version, [requirement]):
                return f"{other.source} has {name} {version}"
    return None


def shortened(explanation: str) -> str:
    """The start and the end of uv's explanation."""
    lines = explanation.replace("was not found in the package registry", "has no usable version").splitlines()
    lines = [line for line in lines if line]
    half = _LINES_SHOWN // 2
    return "\n".join(lines if len(lines) <= _LINES_SHOWN else [*lines[:half], "[...]", *lines[-half:]])


def _place(entry: Entry) -> str:
    return ":".join(map(str, filter(None, (shown(entry.path), entry.line)))) if entry.path else "--upgrade-package"
