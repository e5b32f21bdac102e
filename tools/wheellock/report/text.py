"""The report for people. A pipe gets whole lines, for grep; a terminal gets colour, and lines that fit."""

import re
import textwrap
from collections.abc import Iterator

import click

from wheellock.core.findings import Finding
from wheellock.core.report import Report, Table
from wheellock.report.view import View, folded, lines_of, place, sentence, skips, with_output

_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan", "skipped": "magenta"}
_INDENT = "    "
# Marks for use while a line is wrapped. A cleaned report has no control characters of its own.
_UNBREAKABLE_SPACE = "\x00"
_BREAK = "\x01"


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
    findings = [each.finding for each in shown]
    for each, before, after in zip(shown, [None, *findings], [*findings[1:], None], strict=False):
        finding = each.finding
        yield _labelled(finding.severity, f"{_sentence_after(finding, before, view)} [{finding.code}]", view)
        if each.others:
            yield _fit(f"  {each.others}", view)
        # A run of findings with one fix gives it once, at the end.
        next_words = after.fix if after else report.summary.rpartition(". ")[2]
        if finding.fix and finding.fix != next_words:
            yield _fit(f"  fix: {finding.fix}", view)


def _sentence_after(finding: Finding, before: Finding | None, view: View) -> str:
    """On a terminal a long path, such as a wheel's, is not said twice in a row. In a log each line stands alone."""
    is_long = view.width is not None and len(place(finding)) > view.width // 2
    if is_long and before and place(before) == place(finding):
        return f"same file: {finding.message}"
    return sentence(finding)


def _labelled(label: str, text: str, view: View) -> str:
    line = _fit(f"{label}: {text}", view)
    return click.style(label, _COLOURS[label], bold=True) + line.removeprefix(label) if view.colour else line


def _fit(text: str, view: View) -> str:
    first, *rest = text.split("\n")
    lines = [first, *(_INDENT + line for line in rest)]
    if view.width is None:
        return "\n".join(lines)
    return "\n".join(_wrapped(line, view.width) for line in lines)


def _wrapped(line: str, width: int) -> str:
    """Commands and addresses stay whole, to be copied. A file name that fits on no line breaks after a / or a -."""

    def breakable(word: re.Match[str]) -> str:
        is_too_long = len(word[0]) > width - len(_INDENT)
        if not is_too_long or "://" in word[0] or _UNBREAKABLE_SPACE in word[0]:
            return word[0]
        return re.sub(r"(?<=[/-])", f"{_BREAK} ", word[0])

    line = re.sub(r"`[^`]+`", lambda command: command[0].replace(" ", _UNBREAKABLE_SPACE), line)
    line = re.sub(r"\S+", breakable, line)
    line = textwrap.fill(line, width, subsequent_indent=_INDENT, break_long_words=False, break_on_hyphens=False)
    return re.sub(f"{_BREAK} ?", "", line).replace(_UNBREAKABLE_SPACE, " ")


def _table(table: Table, view: View) -> str:
    from wheellock.report import tables

    if view.width is None:
        return tables.for_pipe(table)
    return tables.for_terminal(table, view.width, lambda line: _fit(line, view))
