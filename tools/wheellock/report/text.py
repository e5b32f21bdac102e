"""The report for people. A pipe gets whole lines, for grep; a terminal gets colour, and lines that fit."""

import textwrap
from collections.abc import Iterator

import click

from wheellock.core.report import Report, Table
from wheellock.report.view import View, folded, lines_of, sentence, skips, with_output

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan", "skipped": "magenta"}


def render(report: Report, view: View) -> str:
    blocks = [
        "\n".join(_fit(line, view) for line in lines_of(report, view)),
        *(_table(table, view) for table in report.tables),
        *(
            f"{check.subject}: {check.name}:\n" + textwrap.indent((check.output or "").rstrip(), "  | ", lambda _: True)
            for check in with_output(report, view)
        ),
        (report.diff or "").removesuffix("\n"),
        "\n".join(_findings(report, view)),
        _fit(report.summary, view),
    ]
    text = "\n\n".join(filter(None, blocks))
    return text and f"{text}\n"


def _findings(report: Report, view: View) -> Iterator[str]:
    for skip in skips(report, view):
        yield _labelled("skipped", skip, view)
    shown = folded(report.findings, view)
    for position, each in enumerate(shown, 1):
        finding = each.finding
        yield _labelled(finding.severity, f"{sentence(finding)} [{finding.code}]", view)
        if each.others:
            yield _fit(f"  {each.others}", view)
        # A run of findings with one fix gives it once, at the end.
        if finding.fix and (position == len(shown) or shown[position].finding.fix != finding.fix):
            yield _fit(f"  fix: {finding.fix}", view)


def _labelled(label: str, text: str, view: View) -> str:
    line = _fit(f"{label}: {text}", view)
    return click.style(label, _COLOURS[label], bold=True) + line.removeprefix(label) if view.colour else line


def _fit(text: str, view: View) -> str:
    first, *rest = text.split("\n")
    lines = [first, *(f"    {line}" for line in rest)]
    if view.width is None:
        return "\n".join(lines)
    wrapper = textwrap.TextWrapper(view.width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, lines))


def _table(table: Table, view: View) -> str:
    cells = [list(map(str, row)) for row in table.rows]
    if view.width is not None:
        from wheellock.report.terminal import fitted_table

        return f"{_fit(table.title, view)}\n{fitted_table(table.header, cells, view.width)}"
    # With pipes, the table reads as well when it is pasted into a pull request.
    widths = [max(3, *map(len, column)) for column in zip(table.header, *cells, strict=True)]
    rows = (table.header, ["-" * width for width in widths], *cells)
    return "\n".join([table.title, "", *(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)])
