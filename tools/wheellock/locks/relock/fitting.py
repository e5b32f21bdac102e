"""Tells which target a lock was made for, where nothing states it: the one on which its pins are complete."""

import contextlib
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.core.errors import InputError
from wheellock.core.platform import COMMON_PLATFORMS
from wheellock.core.requirements import holds, parse_requirement
from wheellock.core.target import Target
from wheellock.index.client import IndexClient
from wheellock.index.files import File, allows, best_file
from wheellock.index.metadata import Metadata
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock, Pin
from wheellock.locks.relock.job import LockJob
from wheellock.system.parallel import map_parallel

_REQUESTS_AT_ONCE = 32


class Fit(msgspec.Struct, frozen=True):
    """A measure of how far a lock is from being right for one target."""

    # Packages that the target needs and the lock lacks, or pins at a version that will not do there.
    wrong: int
    # Pins that nothing on the target asks for.
    spare: int


class _Score(NamedTuple):
    """The marks against a target, the gravest first."""

    wrong: int
    is_another_platform: bool
    spare: int


class _Pinned(msgspec.Struct, frozen=True):
    """The files of a pinned version, and its metadata where a wheel tells it."""

    files: Sequence[File] = ()
    metadata: Metadata | None = None


class Fitting:
    """A comparison of one lock's pins with the targets that it may have. It fetches only what locking needs anyway."""

    def __init__(self, job: LockJob, index: IndexClient) -> None:
        self._job, self._index = job, index
        self._lock = Lock((*job.included_pins, *job.old.pins))
        releases = map_parallel(self._read, self._lock.pins, _REQUESTS_AT_ONCE)
        self._releases = dict(zip(self._lock.pins, releases, strict=True))

    def best(self) -> Target:
        """The likeliest platform is left only for one that lacks fewer pins: spare ones do no harm."""
        scores: dict[Target, _Score] = {}
        by_platform = groupby(self._job.file.candidates, lambda target: target.platform)
        for rank, (_, targets) in enumerate(by_platform):
            for target in targets:
                fit = self.on(target)
                spare = fit.spare + (self._only_for_older(target) if self._job.family.universal else 0)
                scores[target] = _Score(fit.wrong, is_another_platform=rank > 0, spare=spare)
                if not any(scores[target]):
                    return target
            if rank == 0 and not min(scores.values()).wrong:
                break
        return min(scores, key=scores.__getitem__)

    def on(self, target: Target) -> Fit:
        installed, markers = self._lock.pins_for(target), target.markers()
        # A pin that only its marker hides is a fault of the lock, and no sign of another target.
        pins = {pin.name: pin for pin in self._lock.pins} | installed
        entries = self._job.inputs.entries_for(target)
        pending = [entry.requirement for entry in entries if not entry.constraint and not entry.override]
        reached, wrong = set[tuple[str, str]](), set[str]()
        for requirement in pending:
            name = canonicalize_name(requirement.name)
            pin = pins.get(name)
            is_met = pin and self._will_do(pin, target) and _is_allowed(pin, requirement)
            if not is_met and name not in self._job.style.omitted:
                wrong.add(name)
            for extra in ("", *requirement.extras):
                if (name, extra) not in reached:
                    reached.add((name, extra))
                    needs = map(parse_requirement, self._requires(name, pins))
                    pending += [each for each in needs if holds(each.marker, markers, extra)]
        return Fit(len(wrong), len(installed.keys() - {name for name, _ in reached}))

    def lacks_other_systems(self, here: Target) -> bool:
        """Whether a pinned package needs, on another system alone, one that the lock lacks. No universal lock does."""
        present = self._lock.names | self._job.style.omitted
        for there in (Target(here.python, platform) for platform in COMMON_PLATFORMS):
            pins = self._lock.pins_for(there)
            needs = (parse_requirement(text) for name in pins for text in self._requires(name, pins))
            absent = (each.marker for each in needs if canonicalize_name(each.name) not in present)
            if any(holds(marker, there.markers()) and not holds(marker, here.markers()) for marker in absent):
                return True
        return False

    def _only_for_older(self, oldest: Target) -> int:
        """The lines of a universal lock that would be of no use if it started at this Python."""
        from wheellock.locks.universal.environments import Environments

        markers = [pin.marker for pin in self._lock.pins]
        environments = Environments((*oldest.python.version, 0), markers)
        return sum(not environments.where(marker) for marker in markers)

    def _requires(self, name: str, pins: Mapping[str, Pin]) -> Sequence[str]:
        """Where only a build could tell, the lock's own comments do."""
        if self._job.inputs.no_deps:
            return ()
        metadata = self._releases[pins[name]].metadata if name in pins else None
        return metadata.requires if metadata else [pin.name for pin in pins.values() if name in pin.via and pin.name]

    def _will_do(self, pin: Pin, target: Target) -> bool:
        """uv ignores an upper bound on Python, so only a floor, or the lack of a file, rules a pin out."""
        files = self._releases[pin].files
        if not files:
            return True
        file = best_file(files, target)
        floor = ",".join(each for each in ((file or files[0]).requires_python or "").split(",") if ">" in each)
        return file is not None and allows(floor, target.python)

    def _read(self, pin: Pin) -> _Pinned:
        if not pin.version or pin.url:
            return _Pinned()
        listing = self._index.project(pin.name)
        holders = (each.releases[pin.version] for each in (listing, *listing.shadowed) if pin.version in each.releases)
        files = next(holders, [])
        likeliest = best_file(files, self._job.file.target)
        wheel = likeliest if likeliest and likeliest.is_wheel else next((each for each in files if each.is_wheel), None)
        with contextlib.suppress(InputError, ValueError):
            metadata = self._index.metadata(wheel) if wheel else None
            for text in metadata.requires if metadata else ():
                parse_requirement(text)
            return _Pinned(files, metadata)
        return _Pinned(files)


def fitted(job: LockJob, index: IndexClient) -> LockJob:
    """The job for the target that the lock's pins show, and for that one alone if they show no others."""
    fitting = Fitting(job, index)
    file = job.file
    if file.candidates:
        file = replace(file, targets=(fitting.best(),))
    if job.is_universal_by_guess and fitting.lacks_other_systems(only := _only_target(file)):
        file = replace(file, targets=(only,), family=replace(file.family, universal=False))
    return job if file == job.file else job.for_file(file)


def _only_target(file: LockFile) -> Target:
    """Of a lock that may only look universal. All its markers hold on Linux, whichever system this machine has."""
    is_stated = file.family.platforms or file.provenance.platforms
    if is_stated or file.target.platform.system == "linux":
        return file.target
    return Target(file.target.python, COMMON_PLATFORMS[0])


def _is_allowed(pin: Pin, requirement: Requirement) -> bool:
    return pin.version is None or requirement.specifier.contains(pin.version, prereleases=True)
