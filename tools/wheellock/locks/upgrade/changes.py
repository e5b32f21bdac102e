"""How locks differ: from what they were, and from each other."""

from collections.abc import Container, Iterable, Mapping, Sequence

import msgspec

from wheellock.core.report import Table
from wheellock.core.target import Target
from wheellock.core.wording import count
from wheellock.locks.formats.model import Lock, Pin


class PinChange(msgspec.Struct, frozen=True):
    """``old`` is None for a pin that was added, and ``new`` for one that was removed."""

    name: str
    old: str | None
    new: str | None
    hashes_added: int = 0
    hashes_removed: int = 0

    def __str__(self) -> str:
        if self.old is None or self.new is None:
            return f"added {self.new}" if self.new else f"removed {self.old}"
        if self.old != self.new:
            return f"{self.old} -> {self.new}"
        counts = (("added", self.hashes_added), ("removed", self.hashes_removed))
        return ", ".join(
            [self.new, *(f"{count(number, 'hash', 'hashes')} {verb}" for verb, number in counts if number)]
        )


def pin_changes(old: Mapping[str, Pin], new: Mapping[str, Pin]) -> list[PinChange]:
    """By versions and hashes alone."""
    changes = []
    for name in sorted(old.keys() | new.keys()):
        before, after = old.get(name), new.get(name)
        if not before or not after or (before.version != after.version and not (before.url and after.url)):
            changes.append(PinChange(name, _label(before), _label(after)))
        elif before.hashes != after.hashes:
            added, removed = len(after.hashes - before.hashes), len(before.hashes - after.hashes)
            changes.append(PinChange(name, _label(after), _label(after), added, removed))
    return changes


def change_table(title: str, changes: Mapping[Target, Iterable[PinChange]]) -> Table:
    pairs = ((target, (change.name, str(change))) for target, listed in changes.items() for change in listed)
    return _grouped(title, "change", pairs, list(changes))


def difference_table(title: str, locks: Mapping[Target, Lock], names: Container[str]) -> Table:
    """Those of the named packages that are not at one version everywhere."""
    pairs = [
        (target, (name, _label(pin) or ""))
        for target, lock in locks.items()
        for name, pin in lock.pins_for(target).items()
    ]
    versions: dict[str, set[str]] = {}
    pairs = [pair for pair in pairs if pair[1][0] in names]
    for _, (name, version) in pairs:
        versions.setdefault(name, set()).add(version)
    return _grouped(title, "version", (pair for pair in pairs if len(versions[pair[1][0]]) > 1), list(locks))


def name_targets(some: Sequence[Target], among: Sequence[Target]) -> str:
    """Pythons, with their platforms only where that tells them apart."""
    names: list[object] = []
    for python in sorted({target.python for target in some}):
        chosen = {target for target in some if target.python == python}
        whole = chosen >= {target for target in among if target.python == python}
        names += [python] if whole else sorted(chosen)
    return ", ".join(map(str, names))


def _grouped(title: str, heading: str, pairs: Iterable[tuple[Target, tuple[str, str]]], among: list[Target]) -> Table:
    targets: dict[tuple[str, str], list[Target]] = {}
    for target, row in pairs:
        targets.setdefault(row, []).append(target)
    rows = [(*row, name_targets(targets[row], among)) for row in sorted(targets, key=lambda r: (r[0], min(targets[r])))]
    return Table(title, ("package", heading, "Python"), rows)


def _label(pin: Pin | None) -> str | None:
    return str(pin.version or "by URL") if pin else None
