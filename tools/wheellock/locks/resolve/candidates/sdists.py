"""Finds out what a chosen sdist really depends on, with as few builds as can be."""

from collections.abc import Collection

from msgspec.structs import replace

from wheellock.core.errors import CannotRunError, WheellockError
from wheellock.core.platform import host_platform
from wheellock.index.metadata import Metadata
from wheellock.locks.resolve.candidates.needs import BASE, extras_of
from wheellock.locks.resolve.candidates.releases import Release, Releases
from wheellock.locks.resolve.candidates.wanted import satisfies

# The failures that belong to one version, and not to the index or the run.
FAULTS_OF_A_VERSION = ("build-failed", "bad-distribution", "no-interpreter")


def confirmed(
    releases: Releases, guess: Release, extras: Collection[str], *, is_first_choice: bool, trusts_hint: bool
) -> Release:
    """The release with metadata that a lock can rest on. Raises if there is none."""
    is_locked = releases.candidates.is_locked(guess.name, guess.version)
    has_wheel = guess.metadata.static
    has_hint = has_wheel or guess.metadata.hinted
    if is_locked and trusts_hint and has_hint and agrees_with_lock(releases, guess, extras):
        return replace(guess, provisional=False)
    try:
        return _from_sdist(releases, guess)
    except WheellockError as problem:
        code = problem.finding.code
        if code not in FAULTS_OF_A_VERSION or guess.file.is_wheel:
            raise
        reason = "its sdist cannot be built here" if code == "no-interpreter" else "its sdist does not build here"
        if is_locked:
            caveat = f"were taken from the lock and not checked, as {reason}"
            return replace(guess, metadata=recorded_metadata(releases, guess), provisional=False, caveat=caveat)
        # A version that was backtracked to and does not build is better passed over.
        if has_wheel and (is_first_choice or code == "no-interpreter"):
            return replace(guess, provisional=False, caveat=f"are those of another target's wheel, as {reason}")
        raise


def agrees_with_lock(releases: Releases, release: Release, extras: Collection[str]) -> bool:
    """Whether the lock has all that the release needs, and credits it with nothing else."""
    request = releases.request
    locked = request.locked or {}
    dependencies = [each for extra in {BASE, *extras} for each in releases.dependencies(release, extra)]
    for dependency in dependencies:
        pin = locked.get(dependency.name)
        is_met = pin is not None and (pin.version is None or satisfies(pin.version, [dependency.requirement]))
        if not (is_met or dependency.name in request.omitted):
            return False
    credited = {pin.name for pin in locked.values() if release.name in pin.via}
    return credited <= {each.name for each in dependencies}


def _from_sdist(releases: Releases, guess: Release) -> Release:
    reader, platform = releases.candidates.reader, releases.request.target.platform
    metadata, caveat = reader.stated(guess.name, guess.version, guess.file), ""
    if not metadata.static:
        if platform.family != host_platform():
            if not reader.from_scripts(guess.file).static:
                has_wheel = guess.metadata.static
                if has_wheel or reader.may_depend_on_platform(guess.file):
                    raise _needs_other_platform(releases, guess)
            caveat = f"were found on {host_platform()}, and only a build on {platform} could confirm them"
        metadata = reader.built(guess.name, guess.file)
    return Release(guess.name, guess.version, guess.file, metadata, caveat=caveat)


def _needs_other_platform(releases: Releases, release: Release) -> CannotRunError:
    platform = releases.request.target.platform
    message = f"only a build on {platform} can tell what {release.name} ({release.file.filename}) depends on there"
    fix = (
        f"Lock this target on a {platform} machine. Or declare its dependencies in the settings, "
        f'under [tool.wheellock.dependencies], as "{release.name}=={release.version}" = [...].'
    )
    return CannotRunError("no-interpreter", message, fix=fix)


def recorded_metadata(releases: Releases, release: Release) -> Metadata:
    """By the lock's `# via` comments. Where it has none, any pin may be a dependency, and so none is dropped."""
    pins = (releases.request.locked or {}).values()
    if any(pin.via for pin in pins):
        names = [pin.name for pin in pins if release.name in pin.via]
    else:
        names = [pin.name for pin in pins if pin.name not in releases.wanted.direct_names and pin.name != release.name]
    extras = tuple(extras_of(release.metadata))
    return Metadata(release.name, str(release.version), requires=tuple(names), extras=extras)
