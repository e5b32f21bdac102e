"""Which findings the user has chosen to accept."""

from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase

import msgspec

from wheellock.core.config.wheels import Waiver
from wheellock.core.findings import Finding
from wheellock.core.wording import count, shown


class Waived(msgspec.Struct, frozen=True):
    """A finding that does not count, and the waiver that says so."""

    finding: Finding
    waiver: Waiver

    def as_json(self) -> dict[str, object]:
        finding = self.finding
        return {
            "code": finding.code,
            "message": finding.message,
            "path": finding.path and shown(finding.path),
            "waiver": str(self.waiver),
            "reason": self.waiver.reason,
        }


def waive(finding: Finding, waivers: Iterable[Waiver], names: Iterable[str] = ()) -> list[Waived]:
    """
    An entry for each waiver that matches; none if the finding stands.

    A pattern may match the finding's file, or one of the ``names`` of what it is about. A finding that comes with no
    names is matched by its message, and by each word of that.
    """
    if not (candidates := [each for each in waivers if each.code == finding.code]):
        return []
    subjects = list(names) or [finding.message, *(word.strip("\"'`,.;:()") for word in finding.message.split())]
    if finding.path:
        subjects += [finding.path.name, shown(finding.path)]
    return [Waived(finding, each) for each in candidates if any(fnmatchcase(name, each.pattern) for name in subjects)]


def waiver_lines(waived: Iterable[Waived]) -> list[str]:
    numbers = Counter(each.waiver for each in waived)
    return [
        f"waived: {waiver} ({count(number, 'finding')})" + (f": {waiver.reason}" if waiver.reason else "")
        for waiver, number in numbers.items()
    ]
