"""What the input asks for on one target."""

from collections.abc import Iterable, Sequence

from packaging.requirements import Requirement
from packaging.version import Version

from wheellock.core.errors import InputError
from wheellock.locks.inputs.model import Entry
from wheellock.locks.resolve.request import Dependency, Request

# The dependant of what the input itself requires.
INPUT = ""


class Wanted:
    """The input's lines that apply to the target, and the upgrade's limits, by package."""

    def __init__(self, request: Request) -> None:
        self.entries = [*request.inputs.entries_for(request.target), *request.upgrade.limits]
        self._entries_of: dict[str, list[Entry]] = {}
        for entry in self.entries:
            self._entries_of.setdefault(entry.name, []).append(entry)
        # As in uv, an override whose marker is false still replaces: with nothing.
        self.overrides: dict[str, list[Requirement]] = {
            entry.name: [each.requirement for each in self.entries_of(entry.name) if each.override]
            for entry in request.inputs.entries
            if entry.override
        }
        self.roots = self.overridden(
            Dependency(name, entry.requirement, INPUT)
            for name, entries in self._entries_of.items()
            for entry in entries
            if not (entry.constraint or entry.override)
        )
        self.direct_names = {root.name for root in self.roots}
        self._limits = {name: self._binding(name) for name in self._entries_of}
        self.addresses = {
            name: _sole_address(by_url)
            for name, entries in self._limits.items()
            if (by_url := [entry for entry in entries if entry.requirement.url])
        }

    def entries_of(self, name: str) -> Sequence[Entry]:
        return self._entries_of.get(name, ())

    def limits(self, name: str) -> list[Requirement]:
        """What the input requires of the package, if it is needed at all."""
        return [entry.requirement for entry in self._limits.get(name, ())]

    def overridden(self, dependencies: Iterable[Dependency]) -> list[Dependency]:
        """The same, with the overrides in place of those that they replace."""
        return [
            Dependency(each.name, requirement, each.dependant, each.extra, each.marker)
            for each in dependencies
            for requirement in self.overrides.get(each.name, [each.requirement])
        ]

    def _binding(self, name: str) -> Sequence[Entry]:
        if name in self.overrides:
            return [entry for entry in self.entries_of(name) if entry.override or entry.constraint]
        return self.entries_of(name)


def satisfies(version: Version, requirements: Iterable[Requirement]) -> bool:
    for each in requirements:  # noqa: SIM110  A generator would double the cost of the most frequent call of a search.
        if not each.specifier.contains(version, prereleases=True):
            return False
    return True


def is_exact(requirement: Requirement) -> bool:
    return any(each.operator in ("==", "===") and not each.version.endswith("*") for each in requirement.specifier)


def _sole_address(entries: Sequence[Entry]) -> Entry:
    # A line of the user's comes before a constraint that only says where a dependency is found.
    first, *others = sorted(entries, key=lambda entry: entry.via is None)
    for other in others:
        if other.via and other.requirement.url != first.requirement.url:
            message = f"{first.name} is given two addresses, here and on line {first.line}"
            raise InputError("conflict", message, other.path, other.line, "Keep one, or tell them apart with markers.")
    return first
