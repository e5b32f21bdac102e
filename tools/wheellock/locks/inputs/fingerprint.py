"""What a lock depends on that its inputs' lines do not show."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from wheellock.core.addresses import ARCHIVES, VARIABLE, is_local, local_path, without_user
from wheellock.core.paths import relative
from wheellock.locks.inputs.model import DynamicProject, Entry, Inputs, UnnamedEntry

# A wheel ends in the checksums of its members, and a .tar.gz in that of its contents.
_TAIL = 64 << 10
_NAMES_A_SECRET = re.compile(r"(?i)token|secret|pass|key|auth|credential")


def fingerprint(inputs: Inputs) -> str:
    """
    For a lock's digest, from inputs as ``read_inputs`` gives them. It is the same in any clone, for any password.

    It is empty where the lines say it all, so that the digests of such locks stay as they have always been.
    """
    facts = sorted(_facts(inputs))
    return hashlib.sha256("\n".join(facts).encode(errors="replace")).hexdigest()[:32] if facts else ""


def _facts(inputs: Inputs) -> Iterator[str]:
    for entry in inputs.entries:
        if entry.requirement.url:
            yield from _facts_of_address(entry)
    for pending in inputs.pending:
        if isinstance(pending, UnnamedEntry):
            yield f"unnamed {without_user(str(pending.entry.requirement))} {pending.entry.via}"
            yield from _facts_of_address(pending.entry)
            if pending.entry.local:
                yield _fact_of_archive(pending.entry.local)
        elif isinstance(pending, DynamicProject):
            yield f"project {relative(pending.path, inputs.conventions.root)} {pending.extras} {pending.fingerprint}"
        else:
            yield f"remote {pending.role} {without_user(pending.url)}"
    for place in map(_without_secrets, inputs.find_links):
        if is_local(place):
            archives = (path for path in (inputs.conventions.folder / local_path(place)).glob("*") if path.is_file())
            yield from (_fact_of_archive(path) for path in archives if path.name.endswith(ARCHIVES))
    yield from (f"build constraint {entry.requirement}" for entry in inputs.build_constraints)
    yield from (
        f"tie {tie.name} {without_user(tie.url) if '://' in tie.url else ''} {tie.marker}" for tie in inputs.ties
    )


def _facts_of_address(entry: Entry) -> Iterator[str]:
    if entry.tree:
        yield f"tree {entry.name} {entry.editable} {entry.tree.fingerprint}"
    written = without_user(entry.requirement.url or "").partition("?")[0]
    if (address := _without_secrets(written)) != written:
        yield f"address {entry.name} {address}"


def _without_secrets(address: str) -> str:
    """With its variables filled in, but for credentials, which change without changing the package."""

    def value(variable: re.Match[str]) -> str:
        return variable[0] if _NAMES_A_SECRET.search(variable[1]) else os.environ.get(variable[1], variable[0])

    return without_user(VARIABLE.sub(value, address)).partition("?")[0]


def _fact_of_archive(path: Path) -> str:
    with open(path, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - _TAIL, 0))
        return f"file {path.name} {size} {hashlib.sha256(file.read()).hexdigest()}"
