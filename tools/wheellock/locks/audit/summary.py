"""Turns an audit, or the fix of one, into its report."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from wheellock.core.findings import Finding, error, note, warning
from wheellock.core.report import Report
from wheellock.core.wording import count, few, listing
from wheellock.locks.audit.auditing import Audit, VulnerablePin
from wheellock.locks.files import LockFile
from wheellock.locks.upgrade.labels import LockNames, LockTarget, paths_of
from wheellock.locks.upgrade.osv.advisories import Advisory
from wheellock.locks.upgrade.osv.database import Database

if TYPE_CHECKING:
    from wheellock.locks.audit.fixing import Fix

CHECK = "audit"
_DAY = 24 * 60 * 60
# OSV gains records for Python packages every few days.
_OLD_AFTER_DAYS = 30
_UNCONFIRMED_DAYS = 7
_ADVISORIES_SHOWN = 5
_WITH_OWN_TOOL = "Upgrade it with the tool that made this file"
_ACCEPT = "accept the advisories, with a reason, under [audit.ignore] in the settings"
# For each kind of hold, the most decisive first.
_REMEDIES = {
    "requires-python": "Drop that Python",
    "no-wheel": "Wait for a release with a file for that target",
    "cutoff": "Run `wheellock lock` with an --exclude-newer that lets that release in, then this again",
    "format": "Loosen --only-binary or --no-binary in the input",
    "input": "Loosen that line and run it again",
    "dependant": "Upgrade or drop the dependant",
    "dependency": "Loosen what holds its dependencies",
}


def audit_report(
    audit: Audit, database: Database, ignores: Mapping[str, str], files: Sequence[LockFile], fix: Fix | None = None
) -> Report:
    """With ``fix``, each pin that is still vulnerable says what kept it from moving."""
    report, names = Report(), LockNames(files)
    vulnerable = [audit.vulnerable[key] for key in sorted(audit.vulnerable)]
    for pin in vulnerable:
        finding = _unfixed(pin, fix, names) if fix else _vulnerable(pin, names)
        report.judge(CHECK, f"{pin.name} {pin.version}", [finding])
        report.details += [f"{pin.name} {pin.version}: {_describe(each, pin)}" for each in _not_shown(pin)]
    if not vulnerable:
        report.judge(CHECK, count(len(files), "lock"))
    for reason, pins in audit.skipped.items():
        report.skip(CHECK, listing(sorted(pins)), reason)
    report.findings += _remarks(audit, ignores)
    if not database.packages:
        message = f"{database.source} has no standing record about any Python package"
        report.findings.append(warning("empty-database", message, fix="Check that it is the database for PyPI."))
    _judge_age(report, database)
    report.data |= {
        "advisories": _as_json(audit),
        "ignored": [{"id": key, "name": name, "reason": ignores[key]} for name, key in sorted(audit.ignored)],
        "skipped": [{"pin": pin, "reason": reason} for reason, pins in audit.skipped.items() for pin in sorted(pins)],
        "database": {
            "source": database.source,
            "records": database.records,
            "newest": database.newest and database.newest.isoformat(),
        },
    }
    report.summary = _summary(audit, database, len(files))
    return report


def fix_report(fix: Fix, database: Database, ignores: Mapping[str, str], *, dry_run: bool) -> Report:
    from wheellock.locks.upgrade.changes import changes_table

    report = audit_report(fix.remaining, database, ignores, [update.file for update in fix.updates], fix)
    report.findings += fix.findings
    if (table := changes_table("Changes", fix.updates, lambda: database)).rows:
        report.tables.append(table)
    cleared = _cleared(fix.before, fix.remaining)
    report.data["cleared"] = [{"id": key, "name": name, "locks": paths} for (name, key), paths in cleared.items()]
    report.data["files"] = [{"path": change.path, "change": change.verb} for change in fix.plan]
    moved = f"{count(len(fix.plan), 'lock')}, which clears {count(len(cleared), 'advisory', 'advisories')}"
    remaining = _advisories_in(fix.remaining)
    left = f"; {len(remaining):,} cannot be cleared in some lock" if remaining else ""
    if not fix.plan:
        report.summary = f"No pin could be moved. {report.summary}"
    elif dry_run:
        report.data["advisories"] = _as_json(fix.before)
        message = "this was a dry run, so every advisory still stands"
        report.findings.append(error("not-fixed", message, fix="Run it without --dry-run."))
        report.summary = f"Would change {moved}{left}."
    else:
        report.summary = f"Changed {moved}{left}. Review and commit."
    return report


def _vulnerable(pin: VulnerablePin, names: LockNames) -> Finding:
    if not any(advisory.fixed_after(pin.version) for advisory in pin.advisories):
        return _finding(pin, names, [], f"Drop the package, or {_ACCEPT}.")
    if not _can_be_relocked(pin):
        return _finding(pin, names, [], f"{_WITH_OWN_TOOL}.")
    return _finding(pin, names, [], "Run `wheellock audit` with --fix, for the smallest moves that clear these.")


def _can_be_relocked(pin: VulnerablePin) -> bool:
    return any(file.family.sources for file, _ in pin.lines)


def _unfixed(pin: VulnerablePin, fix: Fix, names: LockNames) -> Finding:
    reasons: dict[str, list[LockTarget]] = {}
    kinds: set[str] = set()
    for place in pin.places:
        holds = fix.blocked.get((place, pin.name))
        kinds.update(hold.kind for hold in holds or ())
        if holds is None:
            reason = "the lock cannot be made again with another version"
        else:
            reason = "; ".join(map(str, holds)) or "no later release is clear"
        reasons.setdefault(reason, []).append(place)
    lines = [
        f"It cannot move{f' {names.in_words(places)}' if len(reasons) > 1 else ''}: {reason}."
        for reason, places in reasons.items()
    ]
    last_resort = "Drop the package" if _can_be_relocked(pin) else _WITH_OWN_TOOL
    remedy = next((text for kind, text in _REMEDIES.items() if kind in kinds), last_resort)
    return _finding(pin, names, lines, f"{remedy}, or {_ACCEPT}.")


def _finding(pin: VulnerablePin, names: LockNames, remarks: list[str], fix: str) -> Finding:
    # The finding itself points to the first line.
    where = f", {names.in_words(pin.places)}," if len(pin.lines) > 1 else ""
    headline = f"{pin.name} {pin.version}{where} has {count(len(pin.advisories), 'advisory', 'advisories')}"
    if pin.cleared_by and len(pin.advisories) > 1:
        headline += f"; {pin.cleared_by} is clear"
    lines = [_describe(advisory, pin) for advisory in pin.advisories[:_ADVISORIES_SHOWN]]
    if rest := _not_shown(pin):
        lines.append(f"and {len(rest):,} more; -v shows them")
    file, line = pin.lines[0]
    return error("vulnerable", "\n".join([headline, *lines, *remarks]), file.path, line.line, fix)


def _not_shown(pin: VulnerablePin) -> list[Advisory]:
    return pin.advisories[_ADVISORIES_SHOWN:]


def _cleared(before: Audit, after: Audit) -> dict[tuple[str, str], list[Path]]:
    """For a package and an advisory, the locks that were rid of it on some target."""

    def occurrences(audit: Audit) -> set[tuple[str, str, LockTarget]]:
        pins = audit.vulnerable.values()
        return {(pin.name, each.id, place) for pin in pins for place in pin.places for each in pin.advisories}

    places: dict[tuple[str, str], list[LockTarget]] = {}
    for name, key, place in sorted(occurrences(before) - occurrences(after)):
        places.setdefault((name, key), []).append(place)
    return {advisory: paths_of(where) for advisory, where in places.items()}


def _advisories_in(audit: Audit) -> set[tuple[str, str]]:
    return {(pin.name, advisory.id) for pin in audit.vulnerable.values() for advisory in pin.advisories}


def _describe(advisory: Advisory, pin: VulnerablePin) -> str:
    cves = [each for each in advisory.aliases if each.startswith("CVE-")]
    name = f"{advisory.id} ({few(cves, 2)})" if cves else advisory.id
    fixed = advisory.fixed_after(pin.version)
    state = f"fixed in {fixed}" if fixed else "no fix is recorded"
    return ": ".join(filter(None, (f"{name}, {state}", advisory.summary)))


def _as_json(audit: Audit) -> list[dict[str, object]]:
    return [
        {
            "id": advisory.id,
            "aliases": advisory.aliases,
            "name": pin.name,
            "version": pin.version,
            "fixed": advisory.fixed_after(pin.version),
            "locks": paths_of(pin.places),
            "summary": advisory.summary,
        }
        for _, pin in sorted(audit.vulnerable.items())
        for advisory in pin.advisories
    ]


def _remarks(audit: Audit, ignores: Mapping[str, str]) -> Iterator[Finding]:
    for name, key in sorted(audit.ignored):
        yield note("ignored", f"{key}, against {name}, is ignored: {ignores[key]}")
    for name, key in sorted(audit.undecided):
        message = f"{key} is about {name}, but does not tell its versions in a way that can be compared"
        yield warning("undecided-advisory", message, fix="Read it. If it does not apply, ignore it by its ID.")
    for (name, version), advisories in sorted(audit.local_builds.items()):
        against = few([advisory.id for advisory in advisories])
        message = f"{name} {version} is not the public file, but the public {name} {version.public} has {against}"
        fix = "If it is a build of that release, upgrade it. If it is patched or unrelated, ignore these by their IDs."
        yield warning("local-build", message, fix=fix)
    for doubt in sorted(audit.doubts):
        yield warning("unknown-origin", f"pins that may be private were taken for public ones, since {doubt}")
    if unused := sorted(ignores.keys() - {key for _, key in audit.ignored}):
        yield note("unused-ignore", f"no pin is affected by {listing(unused, 'or')}, so there is nothing to ignore")


def _judge_age(report: Report, database: Database) -> None:
    if database.unconfirmed_because:
        days = int(time.time() - database.confirmed) // _DAY
        message = f"the cached database was used, last confirmed {_ago(days)}, since {database.unconfirmed_because}"
        if days > _UNCONFIRMED_DAYS:
            fix = "Run it where the database can be reached, or name a copy with --database."
            report.unable(CHECK, database.source, error("old-database", message, fix=fix))
        else:
            report.findings.append(warning("old-database", message))
    elif database.newest and (days := (datetime.now(UTC) - database.newest).days) > _OLD_AFTER_DAYS:
        message = f"the newest record in {database.source} is {count(days, 'day')} old, so later advisories are missed"
        report.findings.append(warning("old-database", message, fix="Bring the database up to date."))


def _ago(days: int) -> str:
    return f"{count(days, 'day')} ago" if days > 0 else "within the last day"


def _summary(audit: Audit, database: Database, locks: int) -> str:
    standing = len(_advisories_in(audit))
    pins = f"{count(len(audit.checked), 'pin')} in {count(locks, 'lock')}"
    if standing:
        verdict = f"{count(standing, 'advisory', 'advisories')} against {len(audit.vulnerable):,} of {pins}."
    else:
        verdict = f"No advisory against {pins}."
    dated = f", up to {database.newest:%Y-%m-%d}" if database.newest else ""
    return f"{verdict} The database has {count(database.records, 'record')}{dated}."
