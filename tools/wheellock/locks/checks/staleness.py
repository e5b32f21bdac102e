"""Says why a lock is stale: from the files alone, or from a resolve."""

from collections.abc import Iterator

from wheellock.core.addresses import without_password
from wheellock.core.findings import Finding, error
from wheellock.core.requirements import plain
from wheellock.core.wording import few, shown
from wheellock.locks.formats.model import Lock, is_pylock
from wheellock.locks.inputs.model import Entry
from wheellock.locks.job import Job
from wheellock.locks.upgrade.changes import pin_changes

FIX = "Run `wheellock lock`."


def evident_faults(job: Job) -> Iterator[Finding]:
    """All that needs no index."""
    if job.text is None:
        yield error("missing-lock", f"there is no lock for {job.target}", job.path, fix=FIX)
        return
    header, target = job.header, job.target
    if header.python and header.python.version != target.python.version:
        yield error("wrong-target", f"it was made for Python {header.python}, not {target.python}", job.path, fix=FIX)
    if header.platform and header.platform.family != target.platform.family:
        yield error("wrong-target", f"it was made for {header.platform}, not {target.platform}", job.path, fix=FIX)
    for line in job.old.loose:
        yield error("stale", "this line is not a named, exact pin", job.path, line, FIX)
    if bare := [pin for pin in job.pins.values() if not pin.hashes]:
        yield error(
            "stale", f"there is no sha256 hash for {few([pin.name for pin in bare])}", job.path, bare[0].line, FIX
        )
    # Other tools are often told to leave these lines out.
    if header.digest and job.old.options != job.option_lines and not is_pylock(job.path):
        yield error("stale", "its index and format options are not those of the input", job.path, fix=FIX)
    yield from filter(None, (_unmet(job, entry) for entry in job.entries))


def orphans(job: Job) -> Iterator[Finding]:
    """By the lock's own comments, which only a resolve can confirm."""
    wanted = {entry.name for entry in job.entries if not entry.constraint}
    for pin in job.pins.values():
        if pin.via and pin.name not in wanted and job.pins.keys().isdisjoint(pin.via):
            yield error("stale", f"nothing asks for {pin.name} any more", job.path, pin.line, FIX)


def differences(job: Job, new: Lock) -> Iterator[Finding]:
    if job.text and (changes := pin_changes(job.pins, new.pins_for(job.target))):
        pin = job.pins.get(changes[0].name)
        message = f"locking again would change {few([f'{change.name} ({change})' for change in changes])}"
        yield error("stale", message, job.path, pin.line if pin else None, FIX)


def _unmet(job: Job, entry: Entry) -> Finding | None:
    pin, wanted = job.pins.get(entry.name), entry.requirement
    asked = f"{shown(entry.path or job.path)}:{entry.line} asks for {plain(wanted)}"
    if pin is None:
        return None if entry.constraint else error("stale", f"{asked}, which is not in the lock", job.path, fix=FIX)
    if wanted.url and not is_pylock(job.path):
        met = (pin.url or "").partition("#")[0] == without_password(wanted.url).partition("#")[0]
    else:
        met = pin.version is None or wanted.specifier.contains(pin.version, prereleases=True)
    return None if met else error("stale", f"{asked}, but the lock has {pin}", job.path, pin.line, FIX)
