"""What a wheel's binaries call for."""

import msgspec

from wheellock.wheels.binaries.elf import Elf
from wheellock.wheels.cause import Cause
from wheellock.wheels.linux.loader import Need


class Decision(msgspec.Struct, frozen=True):
    """``needs`` are the links to mend. ``elves`` are the Linux binaries: members by name, this machine's by path."""

    platforms: tuple[str, ...]
    earned_tag: str
    refusals: list[Cause] = []
    warnings: list[Cause] = []
    needs: list[Need] = []
    elves: dict[str, Elf] = {}
