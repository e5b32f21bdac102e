"""What the wheels depend on: the locks meet it, and a final version needs no pre-release."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.commands.dependencies import contradicts
from wheellock.commands.release.model import NotApplicable, ProjectRelease
from wheellock.core.findings import Finding, error, warning
from wheellock.core.platform import Platform
from wheellock.core.requirements import holds
from wheellock.core.target import Target
from wheellock.core.wording import few, shown
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Pin
from wheellock.locks.upgrade.nightlies import asks_for_prerelease, is_nightly, may_be_prerelease
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.waivers import Waived


def against_locks(release: ProjectRelease) -> Iterator[Finding | Waived]:
    targets = [
        (lock_file, target, lock.pins_for(target))
        for lock_file, lock in release.locks
        for target in _targets(release, lock_file)
    ]
    served = [
        (file.wheel, lock_file, target, pins)
        for lock_file, target, pins in targets
        for file in release.wheels
        if file.wheel and file.serves(target.python, target.platform.family)
    ]
    if not served:
        raise NotApplicable("no lock is for a Python and platform of these wheels")
    # Families split the work, so a dependency is missing only if no lock for the target has it.
    locked = {(target, name) for _, target, pins in targets for name in pins}
    lacking: dict[str, dict[LockFile, None]] = {}
    for wheel, lock_file, target, pins in served:
        yield from _unmet(release, wheel, lock_file, target, pins)
        for requirement in wheel.requirements:
            name = canonicalize_name(requirement.name)
            needed = holds(requirement.marker, target.markers()) and name not in release.siblings
            if needed and (target, name) not in locked:
                lacking.setdefault(name, {})[lock_file] = None
    for files in dict.fromkeys(map(tuple, lacking.values())):
        names = [name for name, each in lacking.items() if tuple(each) == files]
        yield from release.one_finding(names, partial(_not_locked, release, files))


def _not_locked(release: ProjectRelease, files: Sequence[LockFile], names: Sequence[str]) -> Finding:
    where = few([shown(file.path) for file in files])
    message = f"{release.name} depends on {few(names, 8)}, which {'is' if len(names) == 1 else 'are'} not in {where}"
    return warning("dependency-not-locked", message, files[0].path, fix="Add it to the input, and lock.")


def prereleases(release: ProjectRelease) -> Iterator[Finding]:
    settings = release.settings
    if release.version.is_prerelease or is_nightly(release.name, settings):
        raise NotApplicable(f"{release.version} is not a final version")
    wheels = [file.wheel for file in release.wheels if file.wheel]
    declared = {requirement: wheel for wheel in reversed(wheels) for requirement in wheel.requirements}
    for requirement, wheel in declared.items():
        nightly = is_nightly(requirement.name, settings)
        if (nightly or asks_for_prerelease(requirement)) and not may_be_prerelease(requirement.name, settings):
            kind = "nightly" if nightly else "pre-release"
            message = f"the final version {release.version} depends on a {kind}: {requirement}"
            fix = "Depend on a stable release. If there is none, list the package in release.allow-prereleases."
            yield error("prerelease-dependency", message, wheel.path, fix=fix)


def _targets(release: ProjectRelease, lock_file: LockFile) -> list[Target]:
    """A universal lock serves more than the targets that it was made for: also those of the wheels."""
    places = {place for file in release.wheels for place in file.places if isinstance(place, Platform)}
    of_wheels = (Target(python, place) for python in release.pythons for place in sorted(places))
    more = filter(lock_file.serves, of_wheels) if lock_file.family.universal else ()
    return list(dict.fromkeys([*lock_file.targets, *more]))


def _unmet(
    release: ProjectRelease, wheel: Wheel, lock_file: LockFile, target: Target, pins: Mapping[str, Pin]
) -> Iterator[Finding]:
    markers = target.markers()
    tested = ["", *lock_file.family.extras, *release.settings.wheels.extras]

    own = pins.get(release.name)
    uses_earlier_release = own is not None and own.version not in (None, release.version)

    def applies(requirement: Requirement, extras: list[str]) -> bool:
        return any(holds(requirement.marker, markers, extra) for extra in extras)

    for requirement in wheel.requirements:
        pin = pins.get(canonicalize_name(requirement.name))
        if not (pin and contradicts(pin, requirement)):
            continue
        if applies(requirement, ["", *wheel.metadata.get("provides_extra", ())]):
            # Extras may exclude each other, so one lock cannot be held to those that it is not for.
            # Nor can the lock of an example or a tool that uses an earlier release of this very project.
            is_binding = applies(requirement, tested) and not uses_earlier_release
            make = error if is_binding else warning
            message = f"{pin} does not satisfy {requirement}, which {release.name} declares"
            fix = f"Bring the input in line, then run `wheellock lock -P {pin.name}`."
            yield make("lock-contradicts-wheel", message, lock_file.path, pin.line, fix)
