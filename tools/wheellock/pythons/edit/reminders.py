"""Warnings on an add or a drop that concern the project as a whole, and no one mention."""

import re
from collections.abc import Iterator

from wheellock.core.findings import Finding, warning
from wheellock.core.plan import Plan
from wheellock.core.python import Python
from wheellock.core.wording import listing
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.dropping import Removal
from wheellock.pythons.edit.verdicts import LOOK
from wheellock.pythons.reading.repository import Repository

# Tools that carry their own list of Pythons, with the files that may pin them and how they do.
_TOOLS_WITH_LISTS = {
    "rules_python": (r"(^|/)(WORKSPACE|MODULE)[^/]*$", rb"rules_python"),
    "cibuildwheel": (r"^\.[^/]+/.*\.ya?ml$|^[^/]*\.(ya?ml|toml)$", rb"cibuildwheel ?(@|[=~<]=?)"),
}


def reminders(repository: Repository, change: Addition | Removal, plan: Plan) -> list[Finding]:
    if not plan:
        return []
    if isinstance(change, Removal):
        return list(_if_not_oldest(change))
    return [*_old_tools(repository, change.python), *_if_abi3_serves(repository, change, plan)]


def _if_not_oldest(removal: Removal) -> Iterator[Finding]:
    older = [python for python in removal.after if python.version < removal.python.version]
    if older and removal.line_ends and removal.successor > removal.python:
        message = f"no floor was raised, as the project still has {listing(older)}"
        yield warning(LOOK, message, fix=f"If that is stale, run `wheellock python drop {older[0]}` too.")


def _old_tools(repository: Repository, python: Python) -> Iterator[Finding]:
    for tool, (files, pin) in _TOOLS_WITH_LISTS.items():
        for name in filter(re.compile(files).search, repository.editable_names):
            if found := re.search(pin, repository.searchable(name)):
                line = found.string.count(b"\n", 0, found.start()) + 1
                message = f"this release of {tool} may be too old to know Python {python}"
                yield warning("tool-may-be-old", message, repository.root / name, line, f"Upgrade {tool} if it is.")
                break


def _if_abi3_serves(repository: Repository, addition: Addition, plan: Plan) -> Iterator[Finding]:
    """CI that builds a wheel for each Python up to the stable ABI's minimum has stopped there on purpose."""
    python, neighbour = addition.python, addition.neighbour
    minimum = rf"""(?:py-api *= *["']cp|abi3-py)3{neighbour.minor}\b""".encode()
    is_served = any(re.search(minimum, repository.searchable(name)) for name in ("pyproject.toml", "Cargo.toml"))
    if not is_served or python.free_threaded or not addition.upwards:
        return
    tag = python.abi.encode()
    for change in plan:
        if change.path.suffix in (".yml", ".yaml") and tag in (change.new or b"") and tag not in (change.old or b""):
            message = f"the abi3 wheel of {neighbour} serves {python} too, so a job for {python.abi} builds it again"
            yield warning(LOOK, message, change.path, fix="Keep that job only if it is there to test the wheel.")
