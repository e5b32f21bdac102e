"""What the wheels depend on: the locks meet it, and a final version needs no pre-release."""

from collections.abc import Iterator

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from wheellock.commands.release.model import NotApplicable, Release
from wheellock.core.findings import Finding, error, warning
from wheellock.core.requirements import holds
from wheellock.core.wording import few, shown
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock
from wheellock.locks.upgrade.nightlies import asks_for_prerelease, is_nightly, may_be_prerelease
from wheellock.wheels.model.wheel import Wheel


def against_locks(release: Release) -> Iterator[Finding]:
    served = [
        (file.wheel, lock_file, lock)
        for lock_file, lock in release.locks
        for file in release.wheels
        if file.wheel and file.serves(lock_file.target.python, lock_file.target.platform.family)
    ]
    if not served:
        raise NotApplicable("no lock is for a Python and platform of these wheels")
    # Families split the work, so a dependency is missing only if no lock for the target has it.
    locked = {(lock_file.target, name) for lock_file, lock in release.locks for name in lock.names}
    lacking: dict[str, dict[LockFile, None]] = {}
    for wheel, lock_file, lock in served:
        yield from _unmet(release, wheel, lock_file, lock)
        for requirement in wheel.requirements:
            name = canonicalize_name(requirement.name)
            needed = holds(requirement.marker, lock_file.target.markers()) and name not in release.siblings
            if needed and (lock_file.target, name) not in locked:
                lacking.setdefault(name, {})[lock_file] = None
    for lacked, files in lacking.items():
        message = f"{release.name} depends on {lacked}, which is not in {few([shown(file.path) for file in files])}"
        yield warning("dependency-not-locked", message, next(iter(files)).path, fix="Add it to the input, and lock.")


def prereleases(release: Release) -> Iterator[Finding]:
    settings = release.config.settings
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


def _unmet(release: Release, wheel: Wheel, lock_file: LockFile, lock: Lock) -> Iterator[Finding]:
    markers = lock_file.target.markers()
    tested = ["", *lock_file.family.extras, *release.config.settings.wheels.extras]

    def applies(requirement: Requirement, extras: list[str]) -> bool:
        return any(holds(requirement.marker, markers, extra) for extra in extras)

    for requirement in wheel.requirements:
        pin = lock.pins_for(lock_file.target).get(canonicalize_name(requirement.name))
        if not pin or not pin.version or requirement.specifier.contains(pin.version, prereleases=True):
            continue
        if applies(requirement, ["", *wheel.metadata.get("provides_extra", ())]):
            # Extras may exclude each other, so one lock cannot be held to those that it is not for.
            make = error if applies(requirement, tested) else warning
            message = f"{pin} does not satisfy {requirement}, which {release.name} {release.version} declares"
            fix = f"Bring the input in line, then run `wheellock lock -P {pin.name}`."
            yield make("lock-contradicts-wheel", message, lock_file.path, pin.line, fix)
