"""The header that a lock is to have. Another tool's stays as it is, but for what this run was told to change."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence

from wheellock.core.addresses import without_password
from wheellock.core.config.locks import LockFamily
from wheellock.core.findings import Finding, warning
from wheellock.core.paths import relative
from wheellock.core.wording import listing
from wheellock.locks.files import fill, with_python
from wheellock.locks.formats.command import amended, program_of
from wheellock.locks.formats.header import own_header, pip_compile_header
from wheellock.locks.relock.freshness import digest
from wheellock.locks.relock.job import Job

# Each key of a family that decides what is in a lock, and its flag.
_FLAGS = {
    "constraints": "constraint",
    "extras": "extra",
    "groups": "group",
    "all_extras": "all-extras",
    "override": "override",
    "build_constraint": "build-constraint",
    "resolution": "resolution",
    "universal": "universal",
    "exclude_newer": "exclude-newer",
}
_PATHS = ("constraints", "override", "build_constraint")
_KNOWN_TO_PIP_COMPILE = ("constraints", "extras", "all_extras")


def header_for(job: Job, body: str) -> str:
    if job.is_own:
        return _own(job, body)
    if job.style.tool is None:
        return job.header.comment if job.family.header is None else ""
    recorded = job.file.provenance.header
    command = _custom_command(job)
    if recorded.tool != job.style.tool or (command and command != recorded.command and job.family.header):
        return pip_compile_header(job.file.target.python, command or _pip_compile_command(job))
    comment = job.header.comment if job.text else recorded.comment
    if recorded.command and program_of(recorded.command) and job.file.flagged:
        comment = comment.replace(recorded.command, _amended(job, recorded.command))
    return _retargeted(job, comment)


def with_current_command(job: Job) -> str:
    """The header of a fresh lock, which only a custom command can change."""
    command = _custom_command(job)
    return header_for(job, job.header.body) if command and command != job.header.command else job.header.comment


def with_input_checksum(job: Job, header: str) -> str:
    """`pip-compile-multi verify` compares the header's checksum with the input's lines, sorted and without comments."""
    if "# SHA1:" not in header or len(job.family.sources) != 1:
        return header
    lines = job.options.overlay.read(job.config.root / job.file.filled_family.sources[0]).text.splitlines()
    content = "".join(sorted(line.strip() for line in lines if not line.startswith("#")))
    return re.sub(r"(?<=# SHA1:)\w+", hashlib.sha1(content.encode(), usedforsecurity=False).hexdigest(), header)


def unremembered(job: Job) -> Iterator[Finding]:
    """A flag that neither the header nor the lines can record would be undone by the next run."""
    command = job.file.provenance.header.command or ""
    program = program_of(command) if job.text else "pip-compile" if not _custom_command(job) else None
    recordable = _FLAGS if program == "uv" else _KNOWN_TO_PIP_COMPILE if program and job.style.tool else ()
    if not job.is_own and (lost := sorted(job.file.flagged.intersection(_FLAGS).difference(recordable))):
        flags = listing(f"--{_FLAGS[key]}" for key in lost)
        fix = f"Set {listing(key.replace('_', '-') for key in lost)} in the lock's table of the settings."
        yield warning("not-remembered", f"the lock's header has no room for {flags}", job.path, fix=fix)


def _own(job: Job, body: str) -> str:
    family, settings = job.family, job.config.settings.lock
    configured = next((each for each in settings if each.describes(family)), None)
    flags = _flags(family, configured or LockFamily(), _FLAGS)
    style = [] if job.style.hashes else ["--no-hashes"]
    style += ["--no-strip-extras"] if job.style.extras else []
    style += [f"--omit={name}" for name in sorted(job.style.omitted - set(configured.omit if configured else ()))]
    kept = job.header.command if job.header.tool == "wheellock" and not program_of(job.header.command or "") else None
    if command := _custom_command(job) or kept:
        options = [*flags, *style]
    else:
        words = ["wheellock", "lock", *flags]
        if not configured and family.output != LockFamily().output:
            words.append(f"--output-file={family.output}")
        if flags or not (configured or LockFamily().describes(family)):
            words += family.sources
        command, options = shlex.join(words), style
    targets = job.file.targets[:1] if family.universal else job.file.targets
    return own_header(targets, command, shlex.join(options), digest(job, body))


def _flags(family: LockFamily, base: LockFamily, keys: Iterable[str]) -> list[str]:
    """The flags that make ``family`` out of ``base``."""
    words = []
    for key in keys:
        value, known = getattr(family, key), getattr(base, key)
        if value is True and not known:
            words.append(f"--{_FLAGS[key]}")
        elif value and value is not True:
            new = [each for each in _listed(value) if each not in _listed(known)]
            words += [f"--{_FLAGS[key]}={without_password(each)}" for each in new]
    return words


def _listed(value: str | Sequence[str] | None) -> Sequence[str]:
    return [value] if isinstance(value, str) else value or ()


def _custom_command(job: Job) -> str | None:
    custom = os.environ.get("CUSTOM_COMPILE_COMMAND") or job.family.command
    return custom and re.sub(r"\S+", lambda word: job.addresses.index(word[0]), fill(custom, job.file.target))


def _pip_compile_command(job: Job) -> str:
    family, style = job.file.filled_family, job.style
    flags = [*_flags(family, LockFamily(), _KNOWN_TO_PIP_COMPILE), "--no-emit-index-url"]
    flags += [f"--unsafe-package={name}" for name in style.omitted] or ["--allow-unsafe"]
    flags += ["--generate-hashes"] if style.hashes else []
    flags += ["--no-strip-extras" if style.extras else "--strip-extras"]
    flags += [f"--output-file={relative(job.path, job.config.root)}"]
    return shlex.join(["pip-compile", *sorted(flags), *family.sources])


def _amended(job: Job, command: str) -> str:
    """The command with the flags of this run, so that a bot that replays it gets the same lock."""
    is_uv, flagged, style = program_of(command) == "uv", job.file.flagged, job.style
    keys = [key for key in (_FLAGS if is_uv else _KNOWN_TO_PIP_COMPILE) if key in flagged]
    folder = job.file.provenance.folder or job.config.root
    paths = {
        key: tuple(relative(job.config.root / each, folder) for each in _listed(getattr(job.file.filled_family, key)))
        for key in _PATHS
    }
    replaced = [_FLAGS[key] for key in keys]
    added = _flags(job.family.changed(paths), LockFamily(), keys)
    if "hashes" in flagged:
        replaced.append("generate-hashes")
        added += ["--generate-hashes"] if style.hashes else []
    if "strip_extras" in flagged:
        replaced.append("strip-extras")
        added.append("--no-strip-extras" if style.extras else "--strip-extras")
    if "omit" in flagged:
        replaced += ["omit", "allow-unsafe"]
        added += [f"--{'no-emit' if is_uv else 'unsafe'}-package={name}" for name in sorted(style.omitted)]
    return amended(command, replaced, added)


def _retargeted(job: Job, comment: str) -> str:
    """A lock that has been given another Python says so. One that is named for its Python is left alone."""
    stated, python = next(iter(job.file.provenance.pythons), None), job.file.target.python
    if stated and stated.version != python.version and "{python" not in job.family.output:
        return with_python(comment, stated, python, dotted_only=True)
    return comment
