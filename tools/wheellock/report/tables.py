"""Tables as text. No cell is ever cut or broken, so that any name or version can be copied."""

from collections.abc import Callable, Iterable, Sequence

import msgspec

from wheellock.core.report import Table

_GAP = "  "
# A column that is wider than this holds prose or paths, and may move under its row.
_WIDEST_VALUE = 20
# A cell up to this wide, such as "yes", is a mark in a grid, which makes sense only in its place.
_WIDEST_MARK = 8
# With fewer rows, a value that all share is no sign that it goes without saying.
_FEWEST_REPEATS = 3


class _Column(msgspec.Struct, frozen=True):
    """A heading, and the cells under it."""

    heading: str
    cells: Sequence[str]

    @property
    def width(self) -> int:
        return max(map(len, (self.heading, *self.cells)))

    @property
    def usual_width(self) -> int:
        """Enough for nine cells in ten."""
        lengths = sorted(map(len, self.cells))
        return max([len(self.heading), *lengths[: len(lengths) - len(lengths) // 10]])


def for_pipe(table: Table) -> str:
    """With bars, so that it reads as well when it is pasted into a pull request."""
    columns = _columns(table)
    widths = [max(3, column.width) for column in columns]
    rows = [[column.heading for column in columns], ["-" * width for width in widths], *_rows(columns)]
    return "\n".join([table.title, "", *(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)])


def for_terminal(table: Table, width: int, wrap: Callable[[str], str]) -> str:
    """
    A table that is too wide gives up columns until it fits.

    First go those with one value, into the title. Then the widest, each onto a line under its row. Then a few long
    cells may stick out of their columns. What still does not fit continues in a second table.
    """
    first, *others = _columns(table)
    title, moved = table.title, []
    for column in sorted(others, key=lambda each: (not _has_one_value(each), -each.width)):
        if _total(each.width for each in (first, *others)) <= width:
            break
        if _has_one_value(column):
            title += f"; {column.heading}: {column.cells[0]}"
            others.remove(column)
        elif column.width > _WIDEST_VALUE:
            moved.append(column)
            others.remove(column)
    notes = [
        [wrap(f"{_GAP}{column.heading}: {column.cells[row]}") for column in moved if column.cells[row]]
        for row in range(len(first.cells))
    ]
    parts = _split(first, others, width)
    drawn = [
        _drawn(parts[0], notes, width, wrap),
        *(_drawn(part, [[]] * len(notes), width, wrap) for part in parts[1:]),
    ]
    return f"{wrap(title)}\n" + "\n\n".join(drawn)


def _columns(table: Table) -> list[_Column]:
    """But for those with nothing in them."""
    columns = (_Column(heading, [str(row[at]) for row in table.rows]) for at, heading in enumerate(table.header))
    return [column for at, column in enumerate(columns) if at == 0 or any(column.cells)]


def _rows(columns: Sequence[_Column]) -> list[tuple[str, ...]]:
    return list(zip(*(column.cells for column in columns), strict=True))


def _has_one_value(column: _Column) -> bool:
    is_repeated = len(column.cells) >= _FEWEST_REPEATS and len(set(column.cells)) == 1
    return is_repeated and len(column.cells[0]) > _WIDEST_MARK


def _total(widths: Iterable[int]) -> int:
    return sum(each + len(_GAP) for each in widths) - len(_GAP)


def _split(first: _Column, others: Sequence[_Column], width: int) -> list[list[_Column]]:
    """Tables that fit, each of which repeats the first column. If that one is too wide itself, splitting is no help."""
    parts = [[first]]
    for column in others:
        is_full = _total(each.usual_width for each in (*parts[-1], column)) > width
        if is_full and _total([first.width, column.width]) <= width:
            parts.append([first])
        parts[-1].append(column)
    return parts


def _drawn(columns: Sequence[_Column], notes: Sequence[Sequence[str]], width: int, wrap: Callable[[str], str]) -> str:
    widths = [column.width for column in columns]
    if _total(widths) > width:
        widths = [column.usual_width for column in columns]

    def line(cells: Sequence[str]) -> str:
        aligned = _GAP.join(map(str.ljust, cells, widths)).rstrip()
        return aligned if len(aligned) <= width else wrap(_GAP.join(cells))

    lines = [line([column.heading for column in columns]), line(["\u2500" * width for width in widths])]
    for cells, its_notes in zip(_rows(columns), notes, strict=True):
        lines += [line(cells), *its_notes]
    return "\n".join(lines)
