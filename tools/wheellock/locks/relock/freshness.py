"""
Tells without an index that a lock is up to date.

Our own header holds a digest of the inputs and the body. Another tool's lock has no room for one, so the digest of
each that was found sound is kept in the cache.
"""

import contextlib
import hashlib
from pathlib import Path

import msgspec

from wheellock.locks.inputs.fingerprint import fingerprint
from wheellock.locks.relock.job import Job
from wheellock.system.cache import cache_folder
from wheellock.system.digests import file_sha256

# Raise it when the same inputs would give another lock, so that old digests stop matching.
_DIGEST_VERSION = 1


def is_fresh(job: Job) -> bool:
    if job.text is None or job.inputs.has_remote_files:
        return False
    if job.header.digest and job.is_own:
        return job.header.digest == digest(job, job.header.body)
    return not job.is_own and _receipt(job, job.header.comment + job.header.body).exists()


def remember_sound(job: Job, text: str) -> None:
    if not job.is_own:
        with contextlib.suppress(OSError):
            _receipt(job, text).touch()


def digest(job: Job, body: str) -> str:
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


def _shape(job: Job) -> list[tuple[str, object]]:
    """Only what is not the default is listed, so that a choice added later leaves earlier digests as they are."""
    style, family = job.style, job.family
    choices = {
        "more targets": [] if family.universal else list(map(str, job.file.targets[1:])),
        "local files": fingerprint(job.inputs),
        "universal": family.universal,
        "no hashes": not style.hashes,
        "extras": style.extras,
        "omitted": sorted(style.omitted),
        "resolution": family.resolution != "highest" and family.resolution,
        # Only a lock that is parsed anyway pays for this.
        "included": "\n-r" in f"\n{job.header.body}" and [str(pin) for pin in job.included_pins],
    }
    return [(name, value) for name, value in choices.items() if value]


def _receipt(job: Job, text: str) -> Path:
    family = job.family
    settings = repr((family.header, family.command, family.strip_extras, job.style.tool, len(job.file.candidates)))
    return cache_folder("sound-locks") / digest(job, settings + text)
