"""The entry point of this package: resolves locks side by side, and gives each its new text."""

import contextlib
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.findings import Finding, minor_note, warning
from wheellock.core.wording import few
from wheellock.index.lock_lines import index_line_findings
from wheellock.index.session import IndexSession
from wheellock.locks.context import LockContext
from wheellock.locks.formats.model import Lock, Pin, is_pylock
from wheellock.locks.formats.pylock import render_pylock
from wheellock.locks.formats.splicing import splice
from wheellock.locks.inputs.trees import refuse_unhashable
from wheellock.locks.locations import located
from wheellock.locks.relock.fitting import Fitting
from wheellock.locks.relock.headers import header_for, unremembered
from wheellock.locks.relock.job import Job, Outcome
from wheellock.locks.relock.leftovers import pins_for_elsewhere
from wheellock.locks.relock.reconciling import Reconciliation
from wheellock.locks.relock.requests import request_for
from wheellock.locks.resolve.request import Package, Resolution
from wheellock.locks.resolve.resolving import resolve
from wheellock.system.parallel import map_parallel

_LOCKS_AT_ONCE = 8


def relock(context: LockContext, jobs: Sequence[Job], session: IndexSession) -> list[Outcome]:
    outcomes: dict[Job, Outcome] = {}

    @contextlib.contextmanager
    def recorded(job: Job) -> Iterator[None]:
        try:
            yield
        except InputError as problem:
            outcomes[job] = Outcome(job, (problem.finding,))
        except CannotRunError as problem:
            outcomes[job] = Outcome(job, obstacle=problem.finding)

    def prepare(job: Job) -> Job:
        with recorded(job):
            job = fitted(context, job, session)
        if job in outcomes:
            return job
        with recorded(job):
            _refuse_new_unhashable(job, ())
            if job.family.universal:
                outcomes[job] = _universal(context, job, session)
        return job

    jobs = map_parallel(prepare, jobs, _LOCKS_AT_ONCE)
    requests = {
        job: [request_for(context, job, each) for each in job.file.targets] for job in jobs if job not in outcomes
    }
    resolutions = iter(resolve([request for listed in requests.values() for request in listed], session))
    for job, listed in requests.items():
        its_resolutions = tuple(next(resolutions) for _ in listed)
        with recorded(job):
            outcomes[job] = _for_targets(job.completed(its_resolutions[0].request.inputs), its_resolutions, session)
    return [outcomes[job] for job in jobs]


def fitted(context: LockContext, job: Job, session: IndexSession) -> Job:
    """The job for the target that the lock's pins show, where that was only a guess."""
    if not job.file.candidates or not job.old.pins:
        return job
    index = session.client(context.index_policy_of(job.file, job.options.indexes, job.inputs))
    target = Fitting(job, index).best()
    return job if target == job.file.target else job.for_target(target)


def _universal(context: LockContext, job: Job, session: IndexSession) -> Outcome:
    from wheellock.locks.relock.universal import resolve_job

    result = resolve_job(context, job, session)
    if result.pins is None or result.inputs is None:
        return Outcome(job, result.findings, obstacle=result.obstacle)
    job = job.completed(result.inputs)
    _refuse_new_unhashable(job, {pin.name for pin in result.pins})
    reconciliation = Reconciliation(job, result.pins, job.old.pins, exact_markers=True)
    return _written(job, reconciliation, [], job.old.omitted | job.style.omitted, result.findings)


def _for_targets(job: Job, resolutions: tuple[Resolution, ...], session: IndexSession) -> Outcome:
    findings = tuple(finding for each in resolutions for finding in each.findings)
    if any(each.packages is None for each in resolutions):
        obstacle = next(filter(None, (each.obstacle for each in resolutions)), None)
        return Outcome(job, findings, obstacle=obstacle, resolutions=resolutions)
    if is_pylock(job.path):
        return replace(_pylock(job, resolutions), findings=findings)
    needed = {name: package for each in resolutions for name, package in (each.packages or {}).items()}
    _refuse_new_unhashable(job, needed)
    unwritten = job.style.omitted | ({pin.name for pin in job.included_pins} - job.old.names)
    chosen = {
        each.request.target: [
            _pin(job, package) for name, package in (each.packages or {}).items() if name not in unwritten
        ]
        for each in resolutions
    }
    if len(resolutions) == 1:
        kept = pins_for_elsewhere(job, resolutions[0])
        old = [pin for pin in job.old.pins if pin not in kept]
        reconciliation = Reconciliation(job, chosen[job.file.target], old, exact_markers=False)
    else:
        from wheellock.locks.universal.merging import merge_pins

        # One line serves all the targets that share a version, so it names the extras that any of them needs.
        extras = {
            name: frozenset().union(*(p.extras for pins in chosen.values() for p in pins if p.name == name))
            for name in needed
        }
        plain = {
            target: [replace(p, marker=None, extras=extras[p.name]) for p in pins] for target, pins in chosen.items()
        }
        kept, reconciliation = (
            [],
            Reconciliation(job, merge_pins(plain, job.old.pins), job.old.pins, exact_markers=True),
        )
    findings += tuple(_stripped_for_bazel(job, reconciliation, list(needed.values())))
    outcome = _written(job, reconciliation, kept, job.style.omitted & needed.keys(), findings)
    from_indexes = {name: package.version for name, package in needed.items() if not package.url}
    if outcome.lock and job.style.index_lines and outcome.text != job.document.text:
        index = session.client(resolutions[0].request.policy)
        findings = (
            *job.addresses.findings(job.path),
            *index_line_findings(index, outcome.lock.options, from_indexes, job.path),
        )
        outcome = replace(outcome, findings=(*outcome.findings, *findings))
    return replace(outcome, resolutions=resolutions)


def _refuse_new_unhashable(job: Job, pinned: Container[str]) -> None:
    """Another tool may have put a folder or a repository in a hashed lock, for an installer that allows it."""
    has_one_already = not job.is_own and any(pin.url and not pin.hashes for pin in job.old.pins)
    if job.style.hashes and not has_one_already:
        refuse_unhashable(job.complete_inputs, pinned)


def _written(
    job: Job, reconciliation: Reconciliation, kept: list[Pin], omitted: frozenset[str], findings: tuple[Finding, ...]
) -> Outcome:
    def lock_and_text(*, inputs_changed: bool) -> tuple[Lock, str]:
        pins = (*reconciliation.pins(inputs_changed=inputs_changed), *kept)
        options = _index_lines(job) if inputs_changed else job.old.options
        left_out = omitted if inputs_changed or reconciliation.moved or "omit" in job.file.flagged else job.old.omitted
        body = splice(job.document, pins, left_out, options, job.style).removeprefix(job.header.comment)
        return Lock(pins, options, includes=job.old.includes, omitted=left_out), header_for(job, body) + body

    lock, text = lock_and_text(inputs_changed=True)
    is_forced = reconciliation.moved and not job.options.needs_index
    if job.text and text != job.document.text and not (job.is_own or is_forced or _inputs_were_edited(job)):
        lock, text = lock_and_text(inputs_changed=False)
    return Outcome(job, (*findings, *unremembered(job), *_remarks(job)), lock, text)


def _pylock(job: Job, resolutions: tuple[Resolution, ...]) -> Outcome:
    if len(resolutions) > 1:
        fix = "Put {python} and {platform} in `output`, or lock to a .txt file."
        raise InputError(
            "same-output", "a pylock file is written for one target, and this one has several", job.path, fix=fix
        )
    packages = {
        name: each for name, each in sorted((resolutions[0].packages or {}).items()) if name not in job.style.omitted
    }
    lock = Lock(tuple(replace(_pin(job, package), marker=None) for package in packages.values()))
    body = render_pylock(
        lock, {name: each.files for name, each in packages.items()}, job.file.target, job.path, job.addresses
    )
    return Outcome(job, lock=lock, text=header_for(job, body) + body, resolutions=resolutions)


def _pin(job: Job, package: Package) -> Pin:
    demands = package.demands
    # As in pip-compile, a pin carries the marker of the last line of the input that has one.
    markers = [None, *(str(each.requirement.marker) for each in demands if each.path and each.requirement.marker)]
    # Where an early patch release would skip the line, a dependant or another line must still find the pin.
    is_too_narrow = "_full_version" in (markers[-1] or "") and len(demands) > 1
    pin = Pin(
        package.name,
        package.version,
        frozenset(package.files),
        package.url,
        markers[-1] if job.style.markers and not is_too_narrow else None,
        tuple(sorted({each.via for each in demands if each.via} - {package.name})),
        extras=package.extras,
    )
    return located(pin, package.entries, job.old.pins, job.complete_inputs)


def _index_lines(job: Job) -> tuple[str, ...]:
    """Another tool may have written lines from the machine's settings, so its lock only ever gains some."""
    if job.is_own or job.text is None:
        return job.index_lines if job.style.index_lines else ()
    has = {line.rstrip("/").replace("-i ", "--index-url ") for line in job.old.options}
    kinds = {line.partition(" ")[0] for line in has}
    # A second main index, or the same folder by another path, would change what the lock installs.
    wanted = (line for line in job.index_lines if line.partition(" ")[0] not in kinds & {"--index-url", "--find-links"})
    added = [line for line in wanted if line.rstrip("/") not in has and job.style.index_lines]
    return (*job.old.options, *added)


def _inputs_were_edited(job: Job) -> bool:
    """A new line for a package that is locked already changes only comments. They follow an edit in progress."""
    from wheellock.system.git import uncommitted

    files = {entry.path for entry in job.inputs.entries if entry.path and entry.path.suffix != ".toml"}
    newer = [path for path in files if _modified(path) > _modified(job.path)]
    is_under_git = any((folder / ".git").exists() for folder in job.path.parents)
    on_disk = uncommitted(job.config.root, newer) if newer and is_under_git else newer
    return bool(on_disk) or any(map(job.options.overlay.get, files))


def _modified(path: Path) -> float:
    with contextlib.suppress(OSError):
        return path.stat().st_mtime
    return 0


def _stripped_for_bazel(job: Job, reconciliation: Reconciliation, packages: Sequence[Package]) -> Iterator[Finding]:
    at_stake = sorted(f"{each.name}[{','.join(sorted(each.extras))}]" for each in packages if each.extras)
    is_stripped = job.text and not reconciliation.keeps_extras and job.family.strip_extras is None
    if at_stake and is_stripped and job.file.provenance.is_in_bazel_workspace:
        message = f"the lock names no extras, so Bazel targets do not get the packages of {few(at_stake, 8)}"
        fix = "Run `wheellock lock --no-strip-extras`, or set `strip-extras = true` to keep it so."
        yield warning("extras-stripped", message, job.path, fix=fix)


def _remarks(job: Job) -> Iterator[Finding]:
    if job.file.candidates:
        yield minor_note("target-guessed", f"its pins fit {job.file.target}, which is taken as its target", job.path)
    if job.old.pins and not job.style.hashes and job.family.hashes is None and not job.is_own:
        message = "it has no hashes, and stays so; `wheellock lock --hashes` would have installers check each file"
        yield minor_note("no-hashes", message, job.path)
