"""Turns what the resolver chose for each target into the pins of one lock."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from wheellock.core.target import Target
from wheellock.locks.formats.model import Pin
from wheellock.locks.locations import located
from wheellock.locks.relock.job import LockJob
from wheellock.locks.relock.leftovers import pins_for_elsewhere
from wheellock.locks.relock.reconciling import LockContents
from wheellock.locks.resolve.request import Package, Resolution


def contents_for_targets(job: LockJob, resolutions: Sequence[Resolution]) -> LockContents:
    in_included_locks = {pin.name for pin in job.included_pins} - job.old.names
    unwritten = job.style.omitted | in_included_locks
    pins: dict[Target, list[Pin]] = {}
    for resolution in resolutions:
        packages = (resolution.packages or {}).values()
        pins[resolution.request.target] = [pin_of(job, each) for each in packages if each.name not in unwritten]
    omitted = job.style.omitted.intersection(name for each in resolutions for name in each.packages or ())
    if len(resolutions) == 1:
        return LockContents(pins[job.file.target], pins_for_elsewhere(job, resolutions[0]), omitted)
    return LockContents(_merged(pins, job.old.pins), omitted=omitted, has_exact_markers=True)


def pin_of(job: LockJob, package: Package) -> Pin:
    via = tuple(sorted({each.via for each in package.demands if each.via} - {package.name}))
    marker = _input_marker(package) if job.style.markers else None
    pin = Pin(package.name, package.version, frozenset(package.files), package.url, marker, via, extras=package.extras)
    return located(pin, package.entries, job.old.pins, job.complete_inputs)


def _input_marker(package: Package) -> str | None:
    """As in pip-compile, that of the last line of the input that has one."""
    markers = [str(each.requirement.marker) for each in package.entries if each.path and each.requirement.marker]
    # Where an early patch release would skip the line, a dependant or another line must still find the pin.
    if not markers or ("_full_version" in markers[-1] and len(package.demands) > 1):
        return None
    return markers[-1]


def _merged(pins: Mapping[Target, Sequence[Pin]], old: Sequence[Pin]) -> Sequence[Pin]:
    """One line serves all the targets that share a version, so it names the extras that any of them needs."""
    from wheellock.locks.universal.merging import merge_pins

    extras: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
    for pin in (pin for listed in pins.values() for pin in listed):
        extras[pin.name] |= pin.extras
    alike = {
        target: [replace(pin, marker=None, extras=extras[pin.name]) for pin in listed]
        for target, listed in pins.items()
    }
    return merge_pins(alike, old)
