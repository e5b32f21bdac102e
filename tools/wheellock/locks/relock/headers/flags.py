"""The flags that a header records, so that a later run shapes the lock in the same way."""

import os
import re
from collections.abc import Iterable, Sequence

from wheellock.core.addresses import without_password
from wheellock.core.config.locks import LockFamily
from wheellock.locks.files import fill
from wheellock.locks.relock.job import LockJob

# Each key of a family that decides what is in a lock, and its flag.
FLAGS = {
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


def flags_for(family: LockFamily, base: LockFamily, keys: Iterable[str]) -> list[str]:
    """The flags that make ``family`` out of ``base``."""
    words = []
    for key in keys:
        value, known = getattr(family, key), getattr(base, key)
        if not isinstance(value, bool):
            new = [each for each in listed(value) if each not in listed(known)]
            words += [f"--{FLAGS[key]}={without_password(each)}" for each in new]
        elif value and not known:
            words.append(f"--{FLAGS[key]}")
    return words


def listed(value: str | Sequence[str] | None) -> Sequence[str]:
    return [value] if isinstance(value, str) else value or ()


def table_of(job: LockJob) -> LockFamily | None:
    return next((each for each in job.config.settings.lock if each.describes(job.family)), None)


def custom_command(job: LockJob) -> str | None:
    custom = os.environ.get("CUSTOM_COMPILE_COMMAND") or job.family.command
    return custom and re.sub(r"\S+", lambda word: job.addresses.index(word[0]), fill(custom, job.file.target))
