"""The header that a lock is to have, and wheellock's own."""

import hashlib
import re
import shlex
from collections.abc import Iterator, Sequence

from wheellock.core.config.locks import LockFamily
from wheellock.core.findings import Finding, warning
from wheellock.core.wording import listing
from wheellock.locks.formats.command import program_of
from wheellock.locks.formats.header import own_header, with_comments_of
from wheellock.locks.relock.freshness import digest
from wheellock.locks.relock.headers.flags import FLAGS, custom_command, flags_for, table_of
from wheellock.locks.relock.job import LockJob


def header_for(job: LockJob, body: str) -> str:
    if job.is_own:
        return with_comments_of(job.header, _own(job, body))
    if job.family.header == "none":
        return ""
    from wheellock.locks.relock.headers.foreign import foreign_header

    return foreign_header(job)


def with_current_command(job: LockJob) -> str:
    """The header of a fresh lock, which only a custom command can change."""
    command = custom_command(job)
    return header_for(job, job.header.body) if command and command != job.header.command else job.header.comment


def with_input_checksum(job: LockJob, header: str) -> str:
    """`pip-compile-multi verify` compares the header's checksum with the input's lines, sorted and without comments."""
    if "# SHA1:" not in header or len(job.family.sources) != 1:
        return header
    lines = job.options.overlay.read(job.config.root / job.file.filled_family.sources[0]).text.splitlines()
    content = "".join(sorted(line.strip() for line in lines if not line.startswith("#")))
    return re.sub(r"(?<=# SHA1:)\w+", hashlib.sha1(content.encode(), usedforsecurity=False).hexdigest(), header)


def unremembered(job: LockJob) -> Iterator[Finding]:
    """With no header, a flag that the lines do not show would be undone by the next run."""
    if job.family.header == "none" and (lost := sorted(job.file.flagged.intersection(FLAGS))):
        flags = listing(f"--{FLAGS[key]}" for key in lost)
        fix = f"Set {listing(key.replace('_', '-') for key in lost)} in the lock's table of the settings."
        yield warning("not-remembered", f"the lock has no header that could hold {flags}", job.path, fix=fix)


def _own(job: LockJob, body: str) -> str:
    family, table = job.family, table_of(job)
    flags, style_flags = flags_for(family, table or LockFamily(), FLAGS), _style_flags(job, table or LockFamily())
    has_custom_command = job.header.tool == "wheellock" and not program_of(job.header.command or "")
    command = custom_command(job) or (job.header.command if has_custom_command else None)
    options = [*(flags if command else ()), *style_flags]
    targets = job.file.targets[:1] if family.universal else job.file.targets
    return own_header(targets, command or _own_command(family, table, flags), shlex.join(options), digest(job, body))


def _own_command(family: LockFamily, table: LockFamily | None, flags: Sequence[str]) -> str:
    """It says only what neither the settings nor the defaults do."""
    words, default = ["wheellock", "lock", *flags], LockFamily()
    if not table and family.output != default.output:
        words.append(f"--output-file={family.output}")
    if flags or not (table or default.describes(family)):
        words += family.sources
    return shlex.join(words)


def _style_flags(job: LockJob, table: LockFamily) -> list[str]:
    flags = []
    if not job.style.hashes:
        flags.append("--no-hashes")
    if job.style.extras:
        flags.append("--no-strip-extras")
    if job.inputs.no_deps:
        flags.append("--no-deps")
    return flags + [f"--omit={name}" for name in sorted(job.style.omitted - set(table.omit))]
