"""Turns the input lines that hold a blocker back into marker pairs: one for the old Pythons, one for the new."""

from collections.abc import Collection, Mapping

import msgspec
from packaging.version import Version

from wheellock.core.errors import InputError
from wheellock.core.plan import Plan
from wheellock.core.python import Python
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.editing import Spelling, rewrite, spelling_of
from wheellock.locks.inputs.model import Entry
from wheellock.locks.readiness.survey import Survey


class Moves(msgspec.Struct):
    """The versions that the new Python needs, and the input lines that rule them out."""

    versions: dict[str, Version] = {}
    entries: list[Entry] = []
    # Each family has input lines of its own, so a move is followed up in every survey.
    _done: set[tuple[Survey, str]] = set()

    def add(self, survey: Survey, pin: Pin, version: Version) -> None:
        """Move a pin, and with it each dependant that would hold it back."""
        self._done.add((survey, pin.name))
        back = pin.version is not None and version < pin.version
        self.versions[pin.name] = (min if back else max)(version, self.versions.get(pin.name, version))
        for holder in survey.holders(pin, version):
            if holder.entry:
                self.entries.append(holder.entry)
            elif holder.dependant and (survey, holder.dependant.name) not in self._done:
                release = survey.first_release_accepting(holder.dependant, pin.name, version)
                if release is None:
                    message = f"no release of {holder.dependant.name} accepts {pin.name} {version} yet"
                    fix = f"Wait for one, or leave {holder.dependant.name} out with a marker."
                    raise InputError("python-blocked", message, survey.lock.path, holder.dependant.line, fix)
                self.add(survey, holder.dependant, release)


def split_lines(
    moves: Moves, python: Python, others: Collection[Python], overlay: Plan, locked: Mapping[str, Version] | None = None
) -> Plan:
    """
    Without ``locked``, each new line is an open range, so that the resolver can fit the moves together. With the
    versions that it then chose, each is as tight as the line that it came from.
    """
    if not moves.entries:
        return Plan()
    old, new = _conditions(python, others, moves.entries[0])
    pairs = []
    for entry in moves.entries:
        spelling, version = spelling_of(entry), moves.versions[entry.name]
        moved = spelling.at("<=" if python < min(others) else ">=", version)
        if locked and entry.name in locked:
            moved = _as_tight(spelling, entry, locked[entry.name]) or moved
        pairs.append((entry, [spelling.where(old), moved.where(new)]))
    return rewrite(pairs, overlay.read)


def _as_tight(spelling: Spelling, entry: Entry, version: Version) -> Spelling | None:
    for clause in entry.requirement.specifier:
        if clause.operator == "~=":
            length = len(Version(clause.version).release)
            return spelling.at("~=", ".".join(map(str, (*version.release, *[0] * length)[:length])))
        if clause.version.endswith(".*") and clause.operator == "==":
            return spelling.at("==", ".".join(map(str, version.release[: clause.version.count(".")])) + ".*")
        if clause.operator in ("==", "==="):
            return spelling.at(clause.operator, version)
    return None


def _conditions(python: Python, others: Collection[Python], entry: Entry) -> tuple[str, str]:
    versions = {other.version for other in others}
    if python.version in versions:
        message = f"no marker tells {python} from the other build of {python.dotted}, so this line cannot be split"
        fix = f"Loosen the line, or give {python} a lock family with its own source in the settings."
        raise InputError("python-blocked", message, entry.path, entry.line, fix)
    newest, oldest = python.version > max(versions), python.version < min(versions)
    old, new = ("<", ">=") if newest else (">", "<=") if oldest else ("!=", "==")
    return f'python_version {old} "{python.dotted}"', f'python_version {new} "{python.dotted}"'
