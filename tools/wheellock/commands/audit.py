"""``audit``."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

import msgspec

from wheellock.core.errors import CannotRunError, UsageError
from wheellock.core.findings import Finding, error, note, warning
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.report import Report
from wheellock.core.wording import count, few, listing
from wheellock.locks.audit.auditing import Audit, Auditor, VulnerablePin
from wheellock.locks.files import LockFile
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.upgrade.labels import LockNames, paths_of
from wheellock.locks.upgrade.osv.advisories import Advisory
from wheellock.locks.upgrade.osv.database import Database, locate, open_database
from wheellock.project.project import Project

_CHECK = "audit"
_DAY = 24 * 60 * 60
# OSV gains records for Python packages every few days.
_OLD_AFTER_DAYS = 30
_UNCONFIRMED_DAYS = 7
_ADVISORIES_SHOWN = 5


class AuditOptions(msgspec.Struct, frozen=True, kw_only=True):
    """The flags of ``audit``."""

    database: str | None = None
    ignore: Sequence[str] = ()
    fix: bool = False
    offline: bool = False


def audit_locks(project: Project, options: AuditOptions, progress: Progress) -> tuple[Report, Plan]:
    """The plan is empty without ``fix``. With it, the report tells what still stands once the plan is applied."""
    if options.fix and options.offline:
        raise UsageError("usage", "--fix needs the index, and --offline was given", fix="Leave one out.")
    files = locks_to_read(project)
    location = locate(project.config, options.database)
    database = open_database(location, project.index_policy, progress, offline=options.offline)
    ignores = {**dict.fromkeys(options.ignore, "--ignore"), **project.settings.audit.ignore}
    locks = [(file, read_lock(file.path)) for file in files]
    auditor = Auditor(database, ignores, project.root, project.index_policy_of, progress, offline=options.offline)
    with auditor:
        audit = auditor.audit(locks)
    return _report(audit, database, ignores, files), Plan()


def audit_for_release(project: Project, progress: Progress) -> Report | None:
    """The audit as a part of the release gate; None unless the settings ask for it."""
    if not project.settings.audit.gate:
        return None
    try:
        return audit_locks(project, AuditOptions(), progress)[0]
    except (CannotRunError, UsageError) as problem:
        report = Report()
        report.unable(_CHECK, "locks", problem.finding)
        return report


def locks_to_read(project: Project) -> list[LockFile]:
    if files := project.existing_locks():
        return files
    fix = "Run `wheellock lock` first, or name the locks under [[lock]] in the settings."
    raise UsageError("no-locks", "no lock was found", fix=fix)


def _report(audit: Audit, database: Database, ignores: Mapping[str, str], files: Sequence[LockFile]) -> Report:
    report, names = Report(), LockNames(files)
    vulnerable = [audit.vulnerable[key] for key in sorted(audit.vulnerable)]
    for pin in vulnerable:
        report.judge(_CHECK, f"{pin.name} {pin.version}", [_vulnerable(pin, names)])
    if not vulnerable:
        report.judge(_CHECK, count(len(files), "lock"))
    for reason, pins in audit.skipped.items():
        report.skip(_CHECK, listing(sorted(pins)), reason)
    report.findings += _remarks(audit, ignores)
    _judge_age(report, database)
    report.data |= {
        "advisories": [_as_json(pin, advisory) for pin in vulnerable for advisory in pin.advisories],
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


def _vulnerable(pin: VulnerablePin, names: LockNames) -> Finding:
    advisories = pin.advisories
    headline = f"{pin.name} {pin.version}, {names.in_words(pin.places)}, has "
    headline += count(len(advisories), "advisory", "advisories")
    if pin.cleared_by and len(advisories) > 1:
        headline += f"; {pin.cleared_by} is clear"
    lines = [_describe(advisory, pin) for advisory in advisories[:_ADVISORIES_SHOWN]]
    if rest := advisories[_ADVISORIES_SHOWN:]:
        lines.append(f"and {few([advisory.id for advisory in rest], 6)}")
    if any(advisory.fixed_after(pin.version) for advisory in advisories):
        fix = "Run `wheellock audit` with --fix, which makes the smallest move that clears each pin."
    else:
        fix = "Drop the package, or accept the advisory with a reason under [audit.ignore] in the settings."
    file, line = pin.lines[0]
    return error("vulnerable", "\n".join([headline, *lines]), file.path, line.line, fix)


def _describe(advisory: Advisory, pin: VulnerablePin) -> str:
    cves = [each for each in advisory.aliases if each.startswith("CVE-")]
    name = f"{advisory.id} ({few(cves, 2)})" if cves else advisory.id
    fixed = advisory.fixed_after(pin.version)
    state = f"fixed in {fixed}" if fixed else "no fix is recorded"
    return ": ".join(filter(None, (f"{name}, {state}", advisory.summary)))


def _as_json(pin: VulnerablePin, advisory: Advisory) -> dict[str, object]:
    return {
        "id": advisory.id,
        "aliases": advisory.aliases,
        "name": pin.name,
        "version": pin.version,
        "fixed": advisory.fixed_after(pin.version),
        "locks": paths_of(pin.places),
        "summary": advisory.summary,
    }


def _remarks(audit: Audit, ignores: Mapping[str, str]) -> Iterator[Finding]:
    for name, key in sorted(audit.ignored):
        yield note("ignored", f"{key}, against {name}, is ignored: {ignores[key]}")
    for name, key in sorted(audit.undecided):
        message = f"{key} is about {name}, but does not tell its versions in a way that can be compared"
        yield warning("undecided-advisory", message, fix="Read it. If it does not apply, ignore it by its ID.")
    for doubt in sorted(audit.doubts):
        yield warning("unknown-origin", f"pins that may be private were taken for public ones, since {doubt}")
    if unused := sorted(ignores.keys() - {key for _, key in audit.ignored}):
        yield note("unused-ignore", f"no pin is affected by {listing(unused, 'or')}, so there is nothing to ignore")


def _judge_age(report: Report, database: Database) -> None:
    if database.unconfirmed_because:
        days = int(time.time() - (database.confirmed or 0)) // _DAY
        message = f"the cached database was used, last confirmed {_ago(days)}, since {database.unconfirmed_because}"
        if days > _UNCONFIRMED_DAYS:
            fix = "Run it where the database can be reached, or name a copy with --database."
            report.unable(_CHECK, database.source, error("old-database", message, fix=fix))
        else:
            report.findings.append(warning("old-database", message))
    elif database.newest and (days := (datetime.now(UTC) - database.newest).days) > _OLD_AFTER_DAYS:
        message = f"the newest record in {database.source} is {count(days, 'day')} old, so later advisories are missed"
        report.findings.append(warning("old-database", message, fix="Bring the database up to date."))


def _ago(days: int) -> str:
    return f"{count(days, 'day')} ago" if days > 0 else "within the last day"


def _summary(audit: Audit, database: Database, locks: int) -> str:
    standing = sum(len(pin.advisories) for pin in audit.vulnerable.values())
    pins = f"{count(len(audit.checked), 'pin')} in {count(locks, 'lock')}"
    if standing:
        verdict = f"{count(standing, 'advisory', 'advisories')} against {len(audit.vulnerable):,} of {pins}."
    else:
        verdict = f"No advisory against {pins}."
    dated = f", up to {database.newest:%Y-%m-%d}" if database.newest else ""
    return f"{verdict} The database has {count(database.records, 'record')}{dated}."
