"""The warning that a lock in a Bazel workspace has lost its extras, which rules_python reads from its lines."""

from collections.abc import Collection, Iterable

from wheellock.core.findings import Finding, warning
from wheellock.core.wording import few
from wheellock.locks.formats.model import is_pylock
from wheellock.locks.relock.job import LockJob

EXTRAS_STRIPPED = "extras-stripped"


def stripped_extras_findings(job: LockJob, needed: Iterable[tuple[str, Collection[str]]]) -> list[Finding]:
    """For a lock that names no extras. ``needed`` are its packages, each with the extras that are asked of it."""
    is_on_purpose = job.family.strip_extras is not None
    if is_on_purpose or job.text is None or is_pylock(job.path) or not job.file.provenance.is_in_bazel_workspace:
        return []
    if not (at_stake := sorted({f"{name}[{','.join(sorted(extras))}]" for name, extras in needed if extras})):
        return []
    message = f"the lock names no extras, so Bazel targets do not get the packages of {few(at_stake, 8)}"
    fix = "Run `wheellock lock --no-strip-extras`, or set `strip-extras = true` to keep it so."
    return [warning(EXTRAS_STRIPPED, message, job.path, fix=fix)]
