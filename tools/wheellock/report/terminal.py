"""What rich draws. It is slow to import, so this module is loaded only for a terminal."""

from collections.abc import Sequence

import rich.box
import rich.table
from rich.console import Console
from rich.status import Status
from rich.text import Text

_NARROWEST_COLUMN = 12


def fitted_table(header: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> str:
    """Cells wrap; where even that is too wide, the columns are dealt over several tables that repeat the first."""
    lengths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    needs = [min(length, _NARROWEST_COLUMN if position else width // 3) + 2 for position, length in enumerate(lengths)]
    parts = [[0]]
    for position in range(1, len(needs)):
        if len(parts[-1]) > 1 and sum(needs[taken] for taken in (*parts[-1], position)) > width:
            parts.append([0])
        parts[-1].append(position)
    return "\n\n".join(_drawn(header, rows, columns, width) for columns in parts)


def _drawn(header: Sequence[str], rows: Sequence[Sequence[str]], columns: list[int], width: int) -> str:
    drawing = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        drawing.add_column(Text(header[column]), overflow="fold")
    for row in rows:
        drawing.add_row(*(Text(row[column]) for column in columns))
    console = Console(width=width, color_system=None)
    with console.capture() as capture:
        console.print(drawing)
    return "\n".join(line.rstrip() for line in capture.get().splitlines())


class Spinner:
    """The work in progress, on one or more lines of stderr that are redrawn."""

    def __init__(self) -> None:
        self._status = Status("", console=Console(stderr=True))
        self._status.start()

    def show(self, text: str) -> None:
        self._status.update(Text(text, no_wrap=True, overflow="ellipsis"))

    def stop(self) -> None:
        self._status.stop()
