"""Makes the new contents of locks."""

from collections.abc import Sequence

from packaging.utils import canonicalize_name

from wheellock.core.errors import UsageError
from wheellock.core.requirements import parse_requirement
from wheellock.core.wording import listing
from wheellock.index.session import IndexSession
from wheellock.locks.context import LockContext
from wheellock.locks.files import nearest_lock
from wheellock.locks.formats.model import Lock, Pin, is_pylock
from wheellock.locks.formats.pylock import render_pylock
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.formats.requirements import render_requirements_lock
from wheellock.locks.inputs.model import Entry
from wheellock.locks.job import Job, Outcome
from wheellock.locks.resolve.request import HashRules, Package, Request, Resolution, Rules, Upgrade
from wheellock.locks.resolve.resolving import resolve


def relock(context: LockContext, jobs: Sequence[Job], session: IndexSession) -> list[Outcome]:
    requests = [_request(context, job) for job in jobs]
    session.progress.say(f"Indexes, in order: {listing(requests[0].policy.indexes) or 'none'}")
    return [_outcome(job, each) for job, each in zip(jobs, resolve(requests, session), strict=True)]


def _request(context: LockContext, job: Job) -> Request:
    options, settings = job.options, context.config.settings
    nearest = None if job.text else nearest_lock(context.existing_locks(job.file.family), job.target)
    seed = read_lock(nearest.path).pins_for(nearest.target) if nearest else {}
    limits = tuple(map(_upgrade_entry, options.upgrade_packages))
    names = {entry.name for entry in limits}
    if options.nightlies:
        prereleases = (name for name, pin in (job.pins or seed).items() if pin.version and pin.version.is_prerelease)
        names.update(map(canonicalize_name, settings.nightlies or prereleases))
    return Request(
        target=job.target,
        inputs=job.inputs,
        policy=context.index_policy(job.inputs, options.indexes),
        path=job.path,
        locked=job.pins if job.text else None,
        seed=seed,
        prefer=options.prefer.get(job.target.python, {}),
        rules=Rules(
            resolver=options.resolver or settings.resolver,
            resolution=job.file.family.resolution,
            exclude_newer=job.exclude_newer,
            declared=settings.dependencies,
            may_build=options.may_build,
        ),
        upgrade=Upgrade(everything=options.upgrade, names=frozenset(names), limits=limits),
        hashes=HashRules(
            refresh=options.refresh_hashes,
            accept=frozenset(map(canonicalize_name, options.accept_hashes)),
            verify_downloads=options.verify_downloads,
        ),
    )


def _outcome(job: Job, resolution: Resolution) -> Outcome:
    findings, packages = list(resolution.findings), resolution.packages
    if packages is None:
        return Outcome(job, findings, obstacle=resolution.obstacle)
    lock = Lock(tuple(_pin(packages[name]) for name in sorted(packages)), job.option_lines)
    if not is_pylock(job.path):
        return Outcome(job, findings, lock, render_requirements_lock(lock))
    files = {name: package.files for name, package in packages.items()}
    return Outcome(job, findings, Lock(lock.pins), render_pylock(lock, files, job.target, job.path))


def _upgrade_entry(text: str) -> Entry:
    try:
        if (requirement := parse_requirement(text)).url:
            raise ValueError("an address belongs in the input")
    except ValueError as problem:
        fix = "Give a name, or a name with versions such as 'numpy<2'."
        raise UsageError("usage", f"cannot upgrade {text!r}: {problem}", fix=fix) from None
    return Entry(requirement, constraint=True)


def _pin(package: Package) -> Pin:
    demands = package.demands
    # As in pip-compile, a pin carries the marker of the last line of the input that has one.
    markers = [None, *(str(each.requirement.marker) for each in demands if each.path and each.requirement.marker)]
    # Where an early patch release would skip the line, a dependant or another line must still find the pin.
    marker = None if "_full_version" in (markers[-1] or "") and len(demands) > 1 else markers[-1]
    via = tuple(sorted({each.via for each in demands if each.via} - {package.name}))
    return Pin(package.name, package.version, frozenset(package.files), package.url, marker, via)
