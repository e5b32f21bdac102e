"""``outdated``."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from wheellock.commands.existing_locks import locks_to_read
from wheellock.core.findings import Finding, Severity
from wheellock.core.progress import Progress
from wheellock.core.report import Report, Table
from wheellock.core.wording import count, shown
from wheellock.index.session import IndexSession
from wheellock.locks.files import LockFile
from wheellock.locks.options import LockOptions
from wheellock.locks.planning import lock_outcomes
from wheellock.locks.relock.views import resolutions_of
from wheellock.locks.upgrade.changes import LockUpdate
from wheellock.locks.upgrade.holds import joined
from wheellock.locks.upgrade.labels import LockNames, LockTarget, paths_of, places_of
from wheellock.locks.upgrade.outdated import OutdatedPin, outdated_pins
from wheellock.project.project import Project


def list_outdated(project: Project, progress: Progress) -> Report:
    """What fits is what `lock -U` would choose: the same steps are run, short of hashing and writing."""
    files = locks_to_read(project)
    options = LockOptions(upgrade=True, versions_only=True)
    report, upgrades = Report(findings=list(project.locks_left_alone)), []
    with IndexSession(progress) as session:
        for outcome in lock_outcomes(project, files, options, lambda: session):
            job = outcome.job
            if outcome.obstacle:
                report.unable("outdated", shown(job.path), outcome.obstacle)
                continue
            if outcome.lock is None:
                report.findings += [_as_warning(each) for each in outcome.findings if each.severity is Severity.ERROR]
            resolutions = resolutions_of(project, outcome, session)
            upgrades.append(LockUpdate(job.file, job.old, outcome.lock or job.old, resolutions))
        pins = outdated_pins(upgrades, session)
    if pins:
        report.tables.append(_table(pins, [upgrade.file for upgrade in upgrades]))
    report.data["pins"] = [_as_json(pin, places) for pin, places in pins.items()]
    packages = {name for upgrade in upgrades for name in upgrade.old.names if name}
    report.summary = (
        _summary(pins, len(packages), files[0].lock_command)
        if upgrades
        else "No lock could be compared with its index."
    )
    return report


def _as_warning(failure: Finding) -> Finding:
    """A lock that cannot be upgraded as a whole is still worth its rows."""
    message = f"`wheellock lock -U` would fail, so each pin was judged alone: {failure.message}"
    return replace(failure, severity=Severity.WARNING, message=message)


def _table(pins: Mapping[OutdatedPin, list[LockTarget]], files: Sequence[LockFile]) -> Table:
    names, has_several_places = LockNames(files), sum(len(places_of(file)) for file in files) > 1
    rows = [
        (
            pin.name if pin.status == "active" else f"{pin.name} ({pin.status})",
            f"{pin.locked} (yanked)" if pin.yanked else str(pin.locked),
            str(pin.allowed or "not needed"),
            str(pin.latest),
            _age(pin.released),
            names(places) if has_several_places else "",
            joined(pin.held_by),
        )
        for pin, places in pins.items()
    ]
    return Table("Outdated", ("package", "locked", "fits", "newest", "its age", "locks", "held by"), rows)


def _age(released: datetime | None) -> str:
    if released is None:
        return ""
    days = max((datetime.now(UTC) - released).days, 0)
    if days < 60:
        return count(days, "day")
    return count(days // 30, "month") if days < 730 else count(days // 365, "year")


def _as_json(pin: OutdatedPin, places: list[LockTarget]) -> dict[str, object]:
    return {
        "name": pin.name,
        "locked": pin.locked,
        "allowed": pin.allowed,
        "latest": pin.latest,
        "held_by": [hold.text for hold in pin.held_by],
        "locks": paths_of(places),
        "targets": list(dict.fromkeys(place.target for place in places)),
        "released": pin.released and pin.released.isoformat(),
        "yanked": pin.yanked,
        "status": pin.status,
    }


def _summary(pins: Mapping[OutdatedPin, list[LockTarget]], total: int, command: str) -> str:
    movable = {pin.name for pin in pins if pin.allowed != pin.locked and pin.latest != pin.locked}
    held = {pin.name for pin in pins if pin.held_by}
    if not movable and not held:
        return f"{count(total, 'package')}, none with a newer version."
    can_move = f"{len(movable):,} can move with `{command} -U`" if movable else "none can move"
    held_back = f", and {len(held):,} cannot reach the newest version" if held else ""
    return f"Of {count(total, 'package')}, {can_move}{held_back}."
