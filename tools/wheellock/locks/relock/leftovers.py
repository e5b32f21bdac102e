"""The pins that a lock holds for a system or Python other than its own target. They stay."""

from collections.abc import Iterator, Sequence

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.platform import COMMON_PLATFORMS
from wheellock.core.python import Python
from wheellock.core.requirements import holds, marker_holds, parse_requirement
from wheellock.core.target import Target
from wheellock.locks.formats.model import Pin
from wheellock.locks.relock.job import LockJob
from wheellock.locks.resolve.request import Resolution

_OLDEST_MINOR = 6
_NEWER_MINORS = 5


def pins_for_elsewhere(job: LockJob, resolution: Resolution) -> list[Pin]:
    """Those of the old pins that the target does not need, but that another would: added by hand, or by a bot."""
    target, packages = resolution.request.target, resolution.packages or {}
    unneeded = [pin for pin in job.old.pins if pin.name not in packages or not marker_holds(pin.marker, target)]
    if job.is_own or not unneeded:
        return []
    installed = job.old.pins_for(target)
    others = list(_other_targets(job, resolution))

    def stays(pin: Pin) -> bool:
        if pin.name in packages:
            # A second version for elsewhere stays. A sole one whose marker hides a needed package is to be mended.
            return pin.name in installed
        is_added_by_hand = pin.name not in installed and not pin.via
        return is_added_by_hand or _has_marked_line(pin.name, job) or _is_required_on(pin.name, others, resolution)

    return _with_dependencies(list(filter(stays, unneeded)), [pin for pin in unneeded if pin.name not in packages])


def _with_dependencies(kept: list[Pin], spare: Sequence[Pin]) -> list[Pin]:
    """By the lock's own comments."""
    for pin in kept:
        kept += [each for each in spare if pin.name in each.via and each not in kept]
    return kept


def _other_targets(job: LockJob, resolution: Resolution) -> Iterator[Target]:
    """Pins for other Pythons go when everything is upgraded, or when the lock moves to a new Python."""
    python = resolution.request.target.python
    starts_afresh = job.options.upgrade or resolution.request.locked is None
    minors = [python.minor] if starts_afresh else range(_OLDEST_MINOR, python.minor + _NEWER_MINORS)
    return (Target(Python(3, minor), platform) for minor in minors for platform in COMMON_PLATFORMS)


def _has_marked_line(name: str, job: LockJob) -> bool:
    entries = job.complete_inputs.entries
    return any(entry.name == name and entry.requirement.marker and not entry.constraint for entry in entries)


def _is_required_on(name: str, targets: Sequence[Target], resolution: Resolution) -> bool:
    """Whether a locked package asks for it on any of these targets."""
    for package in (resolution.packages or {}).values():
        extras = ("", *package.extras)
        for requirement in _requirements_on(name, package.metadata.requires if package.metadata else ()):
            if any(holds(requirement.marker, target.markers(), extra) for target in targets for extra in extras):
                return True
    return False


def _requirements_on(name: str, texts: Sequence[str]) -> Iterator[Requirement]:
    for text in texts:
        if canonicalize_name(text).startswith(name):
            try:
                requirement = parse_requirement(text)
            except ValueError:
                continue
            if canonicalize_name(requirement.name) == name:
                yield requirement
