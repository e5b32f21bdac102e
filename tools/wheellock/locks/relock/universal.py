"""What the resolver is asked, for a universal lock."""

import re
from collections.abc import Sequence

from packaging.markers import Marker

from wheellock.core.errors import InputError
from wheellock.core.python import Python
from wheellock.core.wording import listing
from wheellock.index.session import IndexSession
from wheellock.locks.context import LockContext
from wheellock.locks.formats.model import Pin
from wheellock.locks.relock.job import LockJob
from wheellock.locks.relock.requests import request_for
from wheellock.locks.universal.environments import Environments
from wheellock.locks.universal.resolving import UniversalResolution, resolve_universal
from wheellock.locks.universal.rules import UniversalRules


def resolve_job(context: LockContext, job: LockJob, session: IndexSession) -> UniversalResolution:
    request = request_for(context, job, job.file.target)
    old = job.old.pins if request.locked is not None else _from_python(job.old.pins, job.file.target.python)
    resolution = resolve_universal(request, old, session, _rules(job))
    _refuse_to_move_split_packages(job, resolution.pins or ())
    return resolution


def _refuse_to_move_split_packages(job: LockJob, pins: Sequence[Pin]) -> None:
    """The search takes a package from one index everywhere, so it must not choose one that has an index by marker."""
    split = {tie.name for tie in job.inputs.ties if tie.marker}
    locked = {(pin.name, pin.version) for pin in job.old.pins}
    if moving := sorted({pin.name for pin in pins if pin.name in split and (pin.name, pin.version) not in locked}):
        message = f"the index of {listing(moving)} depends on a marker, which a universal lock cannot follow"
        fix = "List the platforms instead, with `--no-universal --platform A --platform B`, or move this pin with uv."
        raise InputError("uv-source", message, job.path, fix=fix)


def _from_python(pins: Sequence[Pin], oldest: Python) -> list[Pin]:
    """For a lock whose oldest Python has moved: without the lines that only earlier ones needed."""
    environments = Environments((*oldest.version, 0), [pin.marker for pin in pins])
    return [pin for pin in pins if environments.where(pin.marker)]


def _rules(job: LockJob) -> UniversalRules:
    command = job.file.provenance.command
    patch = re.fullmatch(rf"{re.escape(job.file.target.python.dotted)}\.(\d+)", command.value("python-version") or "")
    return UniversalRules(
        keep_extras=bool(job.style.extras),
        oldest_patch=int(patch[1]) if patch else 0,
        environments=_markers(job, "environments"),
        required_environments=_markers(job, "required-environments"),
        fork_strategy="fewest" if command.value("fork-strategy") == "fewest" else "requires-python",
    )


def _markers(job: LockJob, setting: str) -> tuple[str, ...]:
    markers = job.file.provenance.command.values(setting)
    for marker in markers:
        try:
            Marker(marker)
        except (ValueError, RecursionError):
            message = f"uv's setting `{setting}` has {marker!r}, which is not a marker"
            fix = "Correct it in pyproject.toml. A marker looks like \"sys_platform == 'linux'\"."
            raise InputError("settings", message, job.path, fix=fix) from None
    return markers
