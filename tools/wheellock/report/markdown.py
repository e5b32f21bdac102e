"""The report for a pull request or a CI step summary."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from wheellock.core.report import Check, Link, Report, Table
from wheellock.report.view import View, folded, lines_of, sentence, skips, with_output

# An underscore inside a word is no markup, and tags and file names are full of those.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$@!]|(?<![^\W_])_|_(?![^\W_])")


def render(report: Report, view: View) -> str:
    failure = "could not run" if report.incomplete else "failed"
    blocks = [
        f"### {_escaped(view.command)}: {'passed' if report.ok else failure}",
        _escaped(report.summary),
        "\n".join(map(_bullet, lines_of(report, view))),
        *map(_table, report.tables),
        "\n".join(_findings(report, view)),
        *map(_output, with_output(report, view)),
        _fenced(report.diff, "diff") if report.diff else "",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _bullet(line: str) -> str:
    """An indented line belongs under the one before."""
    return f"{'  ' if line.startswith('  ') else ''}- {_escaped(line.lstrip())}"


def _findings(report: Report, view: View) -> Iterator[str]:
    for each in reversed(folded(report.findings, view)):
        finding = each.finding
        more = f" ({_escaped(each.others)})" if each.others else ""
        fix = f"<br>Fix: {_escaped(finding.fix)}" if finding.fix else ""
        yield f"- **{finding.severity}** `{finding.code}` {_escaped(sentence(finding))}{more}{fix}"
    for skip in skips(report, view):
        yield f"- **skipped** {_escaped(skip)}"


def _output(check: Check) -> str:
    return _escaped(f"{check.subject}: {check.name}") + "\n\n" + _fenced(check.output or "")


def _table(table: Table) -> str:
    rows = [_row(table.header), "|" + " --- |" * len(table.header), *map(_row, table.rows)]
    return f"**{_escaped(table.title)}**\n\n" + "\n".join(rows)


def _row(cells: Sequence[str | Link]) -> str:
    return f"| {' | '.join(map(_cell, cells))} |"


def _cell(cell: str | Link) -> str:
    if isinstance(cell, str):
        return _escaped(cell)
    if not cell.url.startswith(("https://", "http://")):
        return _escaped(cell.url)
    return f"[{_escaped(cell.text)}]({quote(cell.url, safe=':/?#=&%+@')})"


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text).replace("\n", "<br>")


def _fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
