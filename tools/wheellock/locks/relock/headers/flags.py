"""The flags that a header records, so that a later run shapes the lock in the same way."""

import os
import re
from collections.abc import Iterable, Sequence

from wheellock.core.addresses import is_local, local_path, without_password
from wheellock.core.config.locks import LockFamily
from wheellock.core.paths import normal, relative
from wheellock.locks.files import fill
from wheellock.locks.relock.job import LockJob

_SECRET_VARIABLES = ("TOKEN", "SECRET", "PASSWORD", "_PASS", "_KEY", "_PAT")
_SHORTEST_SECRET = 6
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


def index_flags(job: LockJob, body: str) -> list[str]:
    """
    The extra indexes and links that flags gave. Without them a later run would take their packages for public ones.

    The main index is not among them: it may be this machine's mirror.
    """
    root, given, flags = job.config.root, job.options.indexes, []
    for option, places in (("extra-index-url", given.extra_index_urls), ("find-links", given.find_links)):
        is_forgetting = places == ("",)
        # A flag that changes no pin is no reason to touch a lock.
        if not places or (job.text and body == job.header.body and not is_forgetting):
            flags += [f"--{option}={place}" for place in job.file.provenance.noted.values(option)]
            continue
        for place in filter(None, places):
            if not is_local(place):
                flags.append(f"--{option}={job.addresses.index(_with_variables(place))}")
            elif (path := normal(local_path(place).absolute())).is_relative_to(root):
                flags.append(f"--{option}={relative(path, root)}")
    return flags


def _with_variables(address: str) -> str:
    """The shell has filled in any $TOKEN of a flag. Putting it back hides even a token that looks like a word."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and name.upper().endswith(_SECRET_VARIABLES):
            whole_part = rf"(?<=[/:=]){re.escape(value)}(?=[/:@&]|$)"
            address = re.sub(whole_part, f"${{{name.upper()}}}", address)
    return address


def table_of(job: LockJob) -> LockFamily | None:
    return next((each for each in job.config.settings.lock if each.describes(job.family)), None)


def custom_command(job: LockJob) -> str | None:
    custom = os.environ.get("CUSTOM_COMPILE_COMMAND") or job.family.command
    return custom and re.sub(r"\S+", lambda word: job.addresses.index(word[0]), fill(custom, job.file.target))
