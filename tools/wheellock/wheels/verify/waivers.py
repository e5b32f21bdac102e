"""Which findings the user has chosen to accept."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

import msgspec

from wheellock.core.config.wheels import Waiver
from wheellock.core.findings import Finding


class Waived(msgspec.Struct, frozen=True):
    """A finding that does not count, and the waiver that says so."""

    finding: Finding
    waiver: Waiver


def waivers_for(waivers: Iterable[Waiver], code: str, names: Sequence[str]) -> list[Waiver]:
    """``names`` are what the finding is about: its file, a member, a library, a package."""
    return [each for each in waivers if each.code == code and any(fnmatchcase(name, each.pattern) for name in names)]
