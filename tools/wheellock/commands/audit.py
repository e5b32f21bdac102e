"""``audit``."""

import sys
from collections.abc import Sequence
from pathlib import Path

import msgspec

from wheellock.commands.existing_locks import no_locks_error
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import UsageError, WheellockError
from wheellock.core.paths import normal, relative
from wheellock.core.plan import Plan
from wheellock.core.platform import host_platform
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.target import Target
from wheellock.locks.audit.auditing import Auditor
from wheellock.locks.audit.summary import CHECK, audit_report, fix_report
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.upgrade.osv.database import locate, open_database
from wheellock.project.project import Project


class AuditOptions(msgspec.Struct, frozen=True, kw_only=True):
    """The flags of ``audit``."""

    locks: Sequence[Path] = ()
    database: str | None = None
    ignore: Sequence[str] = ()
    fix: bool = False
    dry_run: bool = False
    offline: bool = False


def audit_locks(project: Project, options: AuditOptions, progress: Progress) -> tuple[Report, Plan]:
    """The plan is empty without ``fix``. With it, the report tells what still stands once the plan is applied."""
    if options.fix and options.offline:
        raise UsageError("usage", "--fix needs the index, and --offline was given", fix="Leave one out.")
    adopted = project.existing_locks()
    locks = _locks_to_audit(project, adopted, options.locks)
    location = locate(project.config, options.database)
    database = open_database(location, progress, offline=options.offline)
    ignores = {**dict.fromkeys(options.ignore, "--ignore"), **project.settings.audit.ignore}
    auditor = Auditor(database, ignores, project.root, project.index_policy_of, progress, offline=options.offline)
    with auditor:
        audit = auditor.audit(locks)
        if not (options.fix and audit.vulnerable):
            return audit_report(audit, database, ignores, [file for file, _ in locks]), Plan()
        from wheellock.locks.audit.fixing import fix_advisories

        fix = fix_advisories(project, adopted, locks, auditor)
    return fix_report(fix, database, ignores, dry_run=options.dry_run), fix.plan


def audit_for_release(project: Project, progress: Progress) -> Report | None:
    """The audit as a part of the release gate; None unless the settings ask for it."""
    if not project.settings.audit.gate:
        return None
    try:
        return audit_locks(project, AuditOptions(), progress)[0]
    except WheellockError as problem:
        report = Report()
        report.unable(CHECK, "locks", problem.finding)
        return report


def _locks_to_audit(
    project: Project, adopted: Sequence[LockFile], named: Sequence[Path]
) -> list[tuple[LockFile, Lock]]:
    """Pins are enough for an audit, so it takes in locks that have no input, and the files that a lock includes."""
    files = {file.path: file for file in adopted}
    pending = [normal(path.absolute()) for path in named] or [*files, *project.read_only_locks]
    if not pending:
        raise no_locks_error(project)
    locks: dict[Path, Lock] = {}
    for path in pending:
        if path not in locks:
            locks[path] = read_lock(path)
            pending += [normal(path.parent / name) for name in locks[path].includes]
    return [(files.get(path) or _standing_alone(project, path), lock) for path, lock in locks.items()]


def _standing_alone(project: Project, path: Path) -> LockFile:
    """With no input, so that its own lines name its indexes. Every pin is matched, whatever the target."""
    target = Target(Python(*sys.version_info[:2]), host_platform())
    return LockFile(LockFamily(source=(), output=relative(path, project.root)), (target,), path)
