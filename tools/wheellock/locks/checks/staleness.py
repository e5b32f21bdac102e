"""Says why a lock is stale: from the files alone, or from a resolve."""

import contextlib
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from wheellock.core.addresses import without_password
from wheellock.core.findings import Finding, error, warning
from wheellock.core.requirements import marker_holds, plain
from wheellock.core.target import Target
from wheellock.core.wording import few, listing, shown
from wheellock.locks.formats.credits import parse_credit
from wheellock.locks.formats.model import Lock, Pin, is_pylock
from wheellock.locks.inputs.model import Entry
from wheellock.locks.relock.job import LockJob
from wheellock.locks.upgrade.changes import PinChange, pin_changes

FIX = "Run `wheellock lock`."


def evident_faults(job: LockJob) -> Iterator[Finding]:
    """All that needs no index."""
    if job.text is None:
        yield error("missing-lock", f"there is no lock for {listing(job.file.targets)}", job.path, fix=FIX)
        return
    yield from _wrong_target(job)
    for line in job.old.loose:
        yield _stale(job, "this line is not a named, exact pin", line)
    # Another tool may have put a folder or a repository in a hashed lock.
    bare = [pin for pin in job.old.pins if not pin.hashes and (job.is_own or not pin.url)]
    if bare and job.style.hashes:
        yield _stale(job, f"there is no sha256 hash for {few([pin.name for pin in bare])}", bare[0].line)
    # Other tools are often told to leave these lines out.
    if job.header.digest and job.old.options != job.index_lines and not is_pylock(job.path):
        yield _stale(job, "its index and format options are not those of the input")
    faults = (fault for target in _covered(job) for fault in (*_doubled(job, target), *_unmet(job, target)))
    yield from dict.fromkeys(faults)


def _covered(job: LockJob) -> Sequence[Target]:
    """The target of a universal lock has this machine's platform, which uv's `environments` may rule out."""
    environments = job.file.provenance.command.values("environments")
    if not (job.family.universal and environments):
        return job.file.targets
    with contextlib.suppress(ValueError, RecursionError):  # The resolve reports a broken marker.
        return [target for target in job.file.targets if any(marker_holds(each, target) for each in environments)]
    return ()


def orphans(job: LockJob) -> Iterator[Finding]:
    """By the lock's own comments, which only a resolve can confirm."""
    wanted = {entry.name for entry in job.inputs.entries if not entry.constraint}
    present = job.old.names | job.old.omitted | job.style.omitted | {pin.name for pin in job.included_pins}
    if job.inputs.pending:
        return
    for pin in job.old.pins:
        dependants = [each for each in pin.via if not parse_credit(each)]
        if pin.via and pin.name and pin.name not in wanted and present.isdisjoint(dependants):
            yield _stale(job, f"nothing asks for {pin.name} any more", pin.line)


def lock_changes(job: LockJob, new: Lock) -> list[PinChange]:
    """On any of the lock's targets. A universal lock has too many of those, so its lines are compared."""
    changes: list[PinChange] = []
    if job.family.universal:
        old_lines, new_lines = _by_line(job.old), _by_line(new)
        for place in old_lines | new_lines:
            changes += pin_changes(old_lines.get(place, {}), new_lines.get(place, {}))
    else:
        for target in job.file.targets:
            changes += pin_changes(job.old.pins_for(target), new.pins_for(target))
    return sorted(dict.fromkeys(changes), key=lambda change: change.name)


def _by_line(lock: Lock) -> dict[tuple[str, int | None], dict[str, Pin]]:
    """Each pin alone. A new pin has the line of the one that it replaces."""
    return {(pin.name, pin.line): {pin.name: pin} for pin in lock.pins}


def differences(job: LockJob, new: Lock) -> Iterator[Finding]:
    if job.text is None:
        return
    if changes := lock_changes(job, new):
        line = next((pin.line for pin in job.old.pins if pin.name == changes[0].name), None)
        found = _stale(job, f"locking again would change {few([f'{each.name} ({each})' for each in changes])}", line)
        # The table of changes has this too, so it is shown only where nothing else says why the lock is stale.
        yield replace(found, minor=any(each.code == found.code for each in evident_faults(job)))
        return
    old = {pin.line: pin for pin in job.old.pins}
    pairs = [(old[pin.line], pin) for pin in new.pins if pin.line in old]
    if job.family.universal and (remarked := [pin.name for before, pin in pairs if before.marker != pin.marker]):
        yield _stale(job, f"locking again would change the markers of {few(remarked)}")
    is_restyled = any(bool(before.extras) != bool(pin.extras) for before, pin in pairs)
    if is_restyled and job.family.strip_extras is not None:
        yield _stale(job, f"locking again would {'strip' if job.family.strip_extras else 'restore'} its extras")
    elif lacking := [pin for before, pin in pairs if job.lacks_extras(before, pin)]:
        yield _stale(job, f"locking again would add extras to {few([pin.name for pin in lacking])}", lacking[0].line)


def _wrong_target(job: LockJob) -> Iterator[Finding]:
    """Another tool's header is often left over from a bot's run, so there the pins decide, and this is a warning."""
    header, targets = job.header, job.file.targets[:1] if job.family.universal else job.file.targets
    make = error if job.header.digest else warning
    fix = FIX if job.header.digest else "If that is a mistake, correct the header."
    pythons = {target.python for target in targets}
    stated = job.file.provenance.pythons if job.file.provenance.noted.values("python") else header.pythons
    if stated and {each.version for each in stated} != {each.version for each in pythons}:
        message = f"it was made for Python {listing(stated)}, not {listing(sorted(pythons))}"
        yield make("wrong-target", message, job.path, fix=fix)
    platforms = {target.platform.family for target in targets}
    if header.platforms and {each.family for each in header.platforms} != platforms and not job.family.universal:
        message = f"it was made for {listing(header.platforms)}, not {listing(sorted(platforms))}"
        yield make("wrong-target", message, job.path, fix=fix)


def _doubled(job: LockJob, target: Target) -> Iterator[Finding]:
    seen: dict[str, Pin] = {}
    for pin in job.old.pins:
        if pin.name and marker_holds(pin.marker, target):
            first = seen.setdefault(pin.name, pin)
            # uv gives an extra that only some systems need a line of its own.
            is_same_release = (first.version, first.url) == (pin.version, pin.url) and first.extras != pin.extras
            if first is not pin and not is_same_release:
                yield _stale(job, f"{pin.name} is pinned twice, here and on line {first.line}", pin.line)


def _unmet(job: LockJob, target: Target) -> Iterator[Finding]:
    pins = Lock((*job.included_pins, *job.old.pins)).pins_for(target)
    entries = job.complete_inputs.entries_for(target)
    overridden = {entry.name for entry in job.complete_inputs.entries if entry.override}
    for entry in entries:
        if entry.name in job.style.omitted or (entry.name in overridden and not entry.override):
            continue
        asked = f"{shown(entry.path or job.path)}:{entry.line} asks for {plain(entry.requirement)}"
        pin = pins.get(entry.name)
        if pin is None and not (entry.constraint or entry.override):
            yield replace(_stale(job, f"{asked}, which is not in the lock"), cause=f"lacks {entry.name}")
        elif pin and not _meets(job, pin, entry):
            yield replace(_stale(job, f"{asked}, but the lock has {pin}", pin.line), cause=asked)


def _meets(job: LockJob, pin: Pin, entry: Entry) -> bool:
    wanted = entry.requirement
    if wanted.url and job.is_own and not (is_pylock(job.path) or entry.tree or pin.spelling):
        return (pin.url or "").partition("#")[0] == without_password(wanted.url).partition("#")[0]
    return pin.version is None or wanted.specifier.contains(pin.version, prereleases=True)


def _stale(job: LockJob, message: str, line: int | None = None) -> Finding:
    return error("stale", message, job.path, line, FIX)
