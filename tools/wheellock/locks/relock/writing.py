"""The new text of a lock, once its pins are chosen."""

import contextlib
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from wheellock.core.errors import InputError
from wheellock.core.findings import Finding, minor_note, note
from wheellock.core.wording import shown
from wheellock.locks.formats.model import Lock
from wheellock.locks.formats.reading import read_lock
from wheellock.locks.formats.splicing import splice
from wheellock.locks.relock.bazel import stripped_extras_findings
from wheellock.locks.relock.headers import header_for, unremembered, with_input_checksum
from wheellock.locks.relock.job import LockJob, Outcome
from wheellock.locks.relock.pinning import pin_of
from wheellock.locks.relock.reconciling import LockContents, Reconciliation
from wheellock.locks.resolve.request import Resolution


def as_requirements(job: LockJob, contents: LockContents, findings: Sequence[Finding]) -> Outcome:
    reconciliation = Reconciliation(job, contents)
    lock, text = _spliced(job, contents, reconciliation, inputs_changed=True)
    # A pin that moves with no upgrade asked for shows that the inputs have changed.
    is_forced = reconciliation.moved and not job.options.needs_index
    would_rewrite_foreign = job.text and not job.is_own and text != job.document.text
    if would_rewrite_foreign and not (is_forced or _inputs_were_edited(job)):
        lock, text = _spliced(job, contents, reconciliation, inputs_changed=False)
    found = [*findings, *unremembered(job), *_remarks(job)]
    if not reconciliation.keeps_extras:
        found += stripped_extras_findings(job, ((pin.name, pin.extras) for pin in contents.pins))
    if text != job.document.text:
        new_addresses = {pin.url for pin in lock.pins if pin.url} - {pin.url for pin in job.old.pins}
        found += [*job.addresses.findings(job.path), *job.addresses.refusals(sorted(new_addresses), job.path)]
    return Outcome(job, tuple(found), lock, text)


def as_pylock(job: LockJob, resolutions: Sequence[Resolution], findings: Sequence[Finding]) -> Outcome:
    from wheellock.locks.formats.pylock import render_pylock

    if len(resolutions) > 1:
        message = "a pylock file is written for one target, and this one has several"
        fix = "Put {python} and {platform} in `output`, or lock to a .txt file."
        raise InputError("same-output", message, job.path, fix=fix)
    packages = [
        each for _, each in sorted((resolutions[0].packages or {}).items()) if each.name not in job.style.omitted
    ]
    lock = Lock(tuple(replace(pin_of(job, package), marker=None) for package in packages))
    files = {package.name: package.files for package in packages}
    body = render_pylock(lock, files, job.file.target, job.path, job.addresses)
    return Outcome(job, tuple(findings), lock, header_for(job, body) + body)


def _spliced(
    job: LockJob, contents: LockContents, reconciliation: Reconciliation, *, inputs_changed: bool
) -> tuple[Lock, str]:
    pins = (*reconciliation.pins(inputs_changed=inputs_changed), *contents.kept)
    options = _index_lines(job) if inputs_changed else job.old.options
    is_changing = inputs_changed or reconciliation.moved or "omit" in job.file.flagged
    omitted = contents.omitted - job.style.deleted if is_changing else job.old.omitted
    body = splice(job.document, pins, omitted, options, job.style).removeprefix(job.header.comment)
    header = header_for(job, body)
    lock = Lock(pins, options, includes=job.old.includes, omitted=omitted)
    return lock, (with_input_checksum(job, header) if inputs_changed else header) + body


def _index_lines(job: LockJob) -> tuple[str, ...]:
    """Another tool may have written lines from the machine's settings, so its lock only ever gains some."""
    if not job.style.index_lines:
        return job.old.options
    if job.is_own:
        return job.index_lines
    old = job.old.options if job.text else _index_lines_of_sibling(job)
    present = {line.rstrip("/").replace("-i ", "--index-url ") for line in old}
    # A second main index, or the same folder by another path, would change what the lock installs.
    settled = {line.partition(" ")[0] for line in present} & {"--index-url", "--find-links"}
    if job.style.tool == "uv" and not job.file.provenance.command.switch("emit-build-options"):
        settled |= {"--no-binary", "--only-binary"}
    new = (line for line in job.index_lines if line.rstrip("/") not in present)
    return (*old, *(line for line in new if line.partition(" ")[0] not in settled))


def _index_lines_of_sibling(job: LockJob) -> tuple[str, ...]:
    """For a new lock, which was resolved with them."""
    model = job.file.provenance.model
    return tuple(map(job.addresses.in_text, read_lock(model).options if model else ()))


def _inputs_were_edited(job: LockJob) -> bool:
    """A new line for a package that is locked already changes only comments. They follow an edit in progress."""
    from wheellock.system.git import is_under_git, uncommitted

    # Not pyproject.toml, which `init` and many other things edit.
    files = {entry.path for entry in job.inputs.entries if entry.path and entry.path.suffix != ".toml"}
    newer = [path for path in files if _modified(path) > _modified(job.path)]
    on_disk = uncommitted(job.config.root, newer) if newer and is_under_git(job.path.parent) else newer
    return bool(on_disk) or any(map(job.options.overlay.get, files))


def _modified(path: Path) -> float:
    with contextlib.suppress(OSError):
        return path.stat().st_mtime
    return 0


def _remarks(job: LockJob) -> Iterator[Finding]:
    if job.file.candidates:
        message = f"its pins fit {job.file.target}, which is taken as its target"
        likeliest = job.file.candidates[0].platform
        if job.file.target.platform == likeliest:
            yield minor_note("target-guessed", message, job.path)
        else:
            # Such a lock cannot be told from one that has lost a pin.
            command = f"wheellock lock -o {shlex.quote(shown(job.path))} --platform {likeliest}"
            fix = f"If it is meant for {likeliest}, where it lacks pins, run `{command}`."
            yield note("target-guessed", message, job.path, fix=fix)
    if job.old.pins and not job.style.hashes and job.family.hashes is None and not job.is_own:
        message = "it has no hashes, and stays so; `wheellock lock --hashes` would have installers check each file"
        yield minor_note("no-hashes", message, job.path)
