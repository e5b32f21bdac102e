"""What the resolver is asked, for one lock."""

import contextlib
from collections import Counter
from collections.abc import Mapping

from msgspec.structs import replace
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import InputError, UsageError
from wheellock.core.requirements import parse_requirement
from wheellock.core.target import Target
from wheellock.locks.context import LockContext
from wheellock.locks.files import nearest_lock
from wheellock.locks.formats.model import Lock, Pin
from wheellock.locks.formats.native import native_lock, native_pins
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.inputs.model import Entry
from wheellock.locks.relock.job import LockJob
from wheellock.locks.resolve.request import HashRules, Request, Rules, Upgrade
from wheellock.locks.upgrade.limits import limit, within_limits, within_limits_of_lines


def request_for(context: LockContext, job: LockJob, target: Target) -> Request:
    options, settings = job.options, context.config.settings
    included = Lock(tuple(job.included_pins)).pins_for(target)
    own = _old_pins(job, target)
    is_locked = job.text is not None and _was_made_for(job, target)
    seed = {} if is_locked else own or _seed(context, job, target)
    upgrade = _upgrade(job, target, own or seed, included)
    hashes = HashRules(
        refresh=options.refresh_hashes,
        accept=frozenset(map(canonicalize_name, options.accept_hashes)),
        verify_downloads=options.verify_downloads,
        tolerates_unlisted=not job.is_own,
    )
    return Request(
        target=target,
        inputs=job.inputs,
        policy=context.index_policy_of(replace(job.file, targets=(target,)), options.indexes, job.inputs),
        path=job.path,
        locked=included | own if is_locked else None,
        seed=seed,
        omitted=job.style.omitted,
        prefer={**_deleted_versions(context, job, target, upgrade), **options.prefer.get(target.python, {})},
        rules=Rules(
            resolver=options.resolver or settings.resolver,
            resolution=job.family.resolution,
            exclude_newer=job.exclude_newer,
            declared=settings.dependencies,
            may_build=options.may_build,
        ),
        upgrade=upgrade,
        hashes=hashes if job.style.hashes and not options.versions_only else None,
    )


def upgrade_entry(text: str) -> Entry:
    try:
        if (requirement := parse_requirement(text)).url:
            raise ValueError("an address belongs in the input")
    except ValueError as problem:
        fix = "Give a name, or a name with versions such as 'numpy<2'."
        raise UsageError("usage", f"cannot upgrade {text!r}: {problem}", fix=fix) from None
    return Entry(requirement, constraint=True)


def _old_pins(job: LockJob, target: Target) -> dict[str, Pin]:
    """In a lock for one target, a pin that a wrong marker hides keeps its version when it is mended."""
    is_for_one_target = len(job.file.targets) == 1 and not job.family.universal
    lines = Counter(pin.name for pin in job.old.pins)
    sole = {pin.name: pin for pin in job.old.pins if is_for_one_target and lines[pin.name] == 1}
    return {name: pin for name, pin in (sole | job.old.pins_for(target)).items() if name}


def _deleted_versions(context: LockContext, job: LockJob, target: Target, upgrade: Upgrade) -> dict[str, Version]:
    """A pin that a script deletes is taken from the other locks. Its newest version might need other packages."""
    names = job.style.deleted - upgrade.names
    if not names or upgrade.everything:
        return {}
    versions: dict[str, Version] = {}
    for lock in context.existing_locks():
        with contextlib.suppress(InputError):  # That lock's own job reports it.
            pins = read_lock(lock.path).pins_for(target).values()
            versions = {pin.name: pin.version for pin in pins if pin.name in names and pin.version} | versions
    return versions


def _was_made_for(job: LockJob, target: Target) -> bool:
    """Pins are held to on the target that they were chosen for. On a new one they are only where the search starts."""
    stated = job.file.provenance
    if job.family.is_per_python or not stated.pythons:
        return True
    on_platform = not stated.platforms or target.platform in stated.platforms
    return on_platform and target.python.version in (python.version for python in stated.pythons)


def _seed(context: LockContext, job: LockJob, target: Target) -> dict[str, Pin]:
    siblings = context.existing_locks(job.family)
    if not siblings and job.file.provenance.model:
        siblings = [lock for lock in context.existing_locks() if lock.path == job.file.provenance.model]
    if nearest := nearest_lock(siblings, target):
        closest = min(
            nearest.targets,
            key=lambda each: (each.platform != target.platform, abs(each.python.minor - target.python.minor)),
        )
        return read_lock(nearest.path).pins_for(closest)
    folders = [(context.config.root / source).parent for source in job.family.sources]
    native = next(filter(None, map(native_lock, [*folders, context.config.root])), None)
    return native_pins(native, target) if native else {}


def _upgrade(job: LockJob, target: Target, pins: Mapping[str, Pin], included: Mapping[str, Pin]) -> Upgrade:
    options = job.options
    asked = [upgrade_entry(text) for text in options.upgrade_packages]
    names = {entry.name for entry in asked}
    if options.nightlies:
        prereleases = (name for name, pin in pins.items() if pin.version and pin.version.is_prerelease)
        names.update(map(canonicalize_name, job.config.settings.nightlies or prereleases))
    # What an included lock pins is decided there.
    held = [
        replace(limit(name, f"=={pin.version}"), path=path)
        for path, lock in job.included.items()
        for name, pin in lock.pins_for(target).items()
        if pin.version and not pin.url
    ]
    if job.family.universal:
        within = within_limits_of_lines(job.old.pins, options.within)
    else:
        within = within_limits(pins, options.within)
    limits = (*asked, *held, *within, *options.limits.get((job.path, target), ()))
    upgrade = Upgrade(everything=options.upgrade, names=frozenset(names - included.keys()), limits=limits)
    return replace(upgrade, smallest=options.smallest_moves)
