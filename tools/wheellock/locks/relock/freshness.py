"""
Tells without an index that a lock is up to date.

Our own header holds a digest of the inputs and the body. Another tool's lock has no room for one, so the digest of
each that was found sound is kept in the cache.
"""

import contextlib
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from wheellock.core.addresses import is_local
from wheellock.core.findings import Finding, warning
from wheellock.locks.formats.command import Command, parse_options
from wheellock.locks.inputs.fingerprint import fingerprint
from wheellock.locks.relock.bazel import EXTRAS_STRIPPED, stripped_extras_findings
from wheellock.locks.relock.job import LockJob
from wheellock.system.cache import cache_folder
from wheellock.system.digests import file_sha256

# Raise it when the same inputs would give another lock, so that old digests stop matching.
_DIGEST_VERSION = 1
_INCLUDE = re.compile(r"\n-(?:r|-requirement)")
# A warning in a receipt: its code, message and fix.
_Warning = tuple[str, str, str | None]


def is_fresh(job: LockJob) -> bool:
    return fresh_findings(job) is not None


def fresh_findings(job: LockJob) -> list[Finding] | None:
    """None unless the lock is known to be up to date. Otherwise, the warnings that hold as long as it is."""
    if job.text is None or job.inputs.has_remote_files:
        return None
    if job.is_own:
        if job.header.digest != digest(job, job.header.body):
            return None
        # Only a resolve could tell which extras the packages ask of each other.
        asked = ((entry.name, entry.requirement.extras) for entry in job.inputs.entries if not entry.constraint)
        return [] if job.style.extras else stripped_extras_findings(job, asked)
    try:
        findings = msgspec.json.decode(
            _receipt(job, job.header.comment + job.header.body).read_bytes(), type=list[_Warning]
        )
    except (OSError, msgspec.MsgspecError):
        return None
    return [warning(code, message, job.path, fix=fix) for code, message, fix in findings]


def remember_sound(job: LockJob, text: str, findings: Sequence[Finding]) -> None:
    if job.is_own or _has_unwatched_links(job):
        return
    lasting = [(each.code, each.message, each.fix) for each in findings if each.code == EXTRAS_STRIPPED]
    with contextlib.suppress(OSError):
        _receipt(job.first, text).write_bytes(msgspec.json.encode(lasting))


def _has_unwatched_links(job: LockJob) -> bool:
    """The digest covers the local wheels that an input names, but not those that only the lock or its command does."""
    lines = Command(options=parse_options(" ".join(job.old.options)))
    places = (*lines.values("find-links"), *job.file.provenance.command.values("find-links"))
    return any(map(is_local, places)) and not job.inputs.find_links


def digest(job: LockJob, body: str) -> str:
    """Indexes named by flags or by the machine are left out: a mirror does not make a lock stale."""
    inputs, settings = job.inputs, job.config.settings
    entries = sorted(
        (str(each.requirement), each.via or "", sorted(each.hashes), file_sha256(each.local) if each.local else "")
        for each in inputs.entries
    )
    rules = (job.index_lines, inputs.pre, inputs.prefer_binary, job.exclude_newer)
    target = str(job.file.target)
    parts = (_DIGEST_VERSION, target, entries, rules, settings.dependencies, settings.index.packages, *_shape(job))
    return hashlib.sha256(msgspec.json.encode(parts, order="sorted") + body.encode()).hexdigest()[:32]


def _shape(job: LockJob) -> list[tuple[str, object]]:
    """Only what is not the default is listed, so that a choice added later leaves earlier digests as they are."""
    style, family = job.style, job.family
    has_includes = job.header.body.startswith(("-r", "--requirement")) or bool(_INCLUDE.search(job.header.body))
    choices = {
        "more targets": [] if family.universal else list(map(str, job.file.targets[1:])),
        "local files": fingerprint(job.inputs),
        "universal": family.universal,
        "no hashes": not style.hashes,
        "extras": style.extras,
        "no dependencies": job.inputs.no_deps,
        "omitted": sorted(style.omitted),
        "resolution": family.resolution != "highest" and family.resolution,
        # Only a lock that is parsed anyway pays for this.
        "included": has_includes and [str(pin) for pin in job.included_pins],
    }
    return [(name, value) for name, value in choices.items() if value]


def _receipt(job: LockJob, text: str) -> Path:
    family = job.family
    settings = (family.header, family.command, family.strip_extras, job.style.tool, len(job.file.candidates))
    # The tool's settings file and the Bazel rule are inputs too.
    how_made = job.file.provenance.command.options, job.file.provenance.is_in_bazel_workspace
    return cache_folder("sound-locks") / digest(job, repr((settings, how_made)) + text.removesuffix("\n"))
