"""Stores only those parts of a very large ELF file that its facts are likely to lie in."""

from collections.abc import Iterable
from typing import BinaryIO

from wheellock.wheels.binaries.elf import table_ranges

# Linkers put the dynamic symbols and their names first, where they take a few hundredths of the file.
_FRONT_SHARE, _SMALLEST_FRONT = 10, 8 << 20
# Among the names of the sections, which lie somewhere after all that is loaded.
_SECTION_NAME = b".shstrtab"


def write_excerpt(head: bytes, rest: Iterable[bytes], size: int, file: BinaryIO) -> list[range]:
    """
    Write a file of the full size with gaps in it, and return those. To store a gigabyte of code that nothing will
    read takes as long as to inflate it. The guess may be wrong, so the reader must be told of the gaps.
    """
    tables, end_of_segments = table_ranges(head, size)
    wanted = [range(max(size // _FRONT_SHARE, _SMALLEST_FRONT)), *tables]
    gaps: list[range] = []
    start = file.write(head)
    for chunk in rest:
        end = start + len(chunk)
        is_wanted = any(start < each.stop and each.start < end for each in wanted)
        # Among symbols, rfind is several times as fast as find.
        if is_wanted or (end > end_of_segments and chunk.rfind(_SECTION_NAME) >= 0):
            file.seek(start)
            file.write(chunk)
        else:
            gaps.append(range(gaps.pop().start if gaps and gaps[-1].stop == start else start, end))
        start = end
    file.truncate(size)
    return gaps
