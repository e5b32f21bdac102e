"""What a wheel's binaries call for."""

from collections.abc import Iterable, Sequence

import msgspec

from wheellock.core.wording import listing
from wheellock.wheels.binaries.elf import Elf
from wheellock.wheels.model.cause import Cause
from wheellock.wheels.platforms.linux.loader import Need


class Decision(msgspec.Struct, frozen=True):
    """
    Any of the ``causes`` that is not tolerable refuses the wheel. ``needs`` are the links to mend. ``elves`` are the
    Linux binaries: members by name, this machine's by path. ``excluded`` names the libraries excluded by path.
    """

    platforms: tuple[str, ...]
    earned_tag: str | None
    causes: list[Cause] = []
    needs: list[Need] = []
    elves: dict[str, Elf] = {}
    excluded: tuple[str, ...] = ()


def dropped_tags(tags: Iterable[str], causes: Sequence[Cause]) -> Cause:
    reason = f": {causes[0].message}" if causes else ""
    return Cause("tag-dropped", None, f"dropped {listing(tags)} as false{reason}", tolerable=True)
