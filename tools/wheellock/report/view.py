"""What a format needs to know beyond the report, and what the formats for people share."""

from collections import Counter
from collections.abc import Sequence

import msgspec

from wheellock.core.findings import Finding, Severity
from wheellock.core.report import Check, Report, Status
from wheellock.core.wording import few, shown
from wheellock.report.cleaning import printable

_SHOWN_REPEATS = 5
_SHOWN_OUTPUT_LINES = 20
_WORST_LAST = (Severity.NOTE, Severity.WARNING, Severity.ERROR)


class View(msgspec.Struct, frozen=True):
    """The settings of one rendering. ``width`` is the terminal's, or None for a pipe or a file."""

    command: str
    verbose: bool = False
    width: int | None = None
    colour: bool = False


def place(finding: Finding) -> str:
    return ":".join(printable(str(part)) for part in (finding.path and shown(finding.path), finding.line) if part)


def sentence(finding: Finding) -> str:
    return ": ".join(filter(None, (place(finding), finding.message)))


class Shown(msgspec.Struct, frozen=True):
    """A finding to print, and a few words on those that it stands for."""

    finding: Finding
    others: str = ""


def lines_of(report: Report, view: View) -> list[str]:
    return [*report.lines, *report.details] if view.verbose else report.lines


def folded(findings: Sequence[Finding], view: View) -> list[Shown]:
    """The findings to show, the worst last. One cause is told once, and a long run of one kind is cut short."""
    ordered = sorted(findings, key=lambda finding: _WORST_LAST.index(finding.severity))
    if view.verbose:
        return list(map(Shown, ordered))
    by_cause: dict[object, list[Finding]] = {}
    for finding in ordered:
        if not finding.minor:
            by_cause.setdefault(_cause(finding), []).append(finding)
    totals = Counter(_kind(first) for first, *_ in by_cause.values())
    seen: Counter[object] = Counter()
    result = []
    for first, *same in by_cause.values():
        kind = _kind(first)
        seen[kind] += 1
        surplus = totals[kind] - _SHOWN_REPEATS
        # Saying that one more is hidden would take as much room as showing it.
        if seen[kind] < _SHOWN_REPEATS or surplus <= 1:
            result.append(Shown(first, _also(first, same)))
        elif seen[kind] == _SHOWN_REPEATS:
            result.append(Shown(first, "; ".join(filter(None, (_also(first, same), _more(surplus))))))
    return result


def _cause(finding: Finding) -> object:
    return finding.code, finding.severity, finding.cause or (finding.message, finding.fix)


def _kind(finding: Finding) -> object:
    # Each line that needs attention is its own piece of work, so only notes fold across places.
    return finding.code if finding.severity is Severity.NOTE else (finding.code, finding.path, finding.line)


def _also(first: Finding, same: Sequence[Finding]) -> str:
    places = [each for each in dict.fromkeys(map(place, same)) if each and each != place(first)]
    if places:
        return f"also in {few(places, 3)}"
    repeats = len(set(same) - {first})
    return _more(repeats) if repeats else ""


def _more(number: int) -> str:
    return f"and {number:,} more like it; -v shows them"


def skips(report: Report, view: View) -> list[str]:
    """One sentence for all that was skipped in the same way."""
    names: dict[tuple[str, str | None], list[str]] = {}
    for check in report.checks:
        if check.status is Status.SKIPPED and (view.verbose or not check.minor):
            names.setdefault((check.subject, check.reason), []).append(check.name)
    subjects: dict[str, list[str]] = {}
    for (subject, reason), skipped in names.items():
        subjects.setdefault(f"{', '.join(skipped)}: {reason}", []).append(subject)
    return [f"{few(each, len(each) if view.verbose else 3)}: {what}" for what, each in subjects.items()]


def with_output(report: Report, view: View) -> list[Check]:
    """The checks whose output to show. Without -v: the last lines of those that failed, once for each cause."""
    if view.verbose:
        return [check for check in report.checks if check.output]
    once: dict[object, Check] = {}
    for check in report.checks:
        if check.output and check.status in (Status.FAILED, Status.UNABLE):
            causes = frozenset(map(_cause, check.findings)) or check.output
            once.setdefault(causes, msgspec.structs.replace(check, output=_last_lines(check.output)))
    return list(once.values())


def _last_lines(output: str) -> str:
    lines = output.rstrip().split("\n")
    earlier = len(lines) - _SHOWN_OUTPUT_LINES
    return "\n".join([f"[{earlier:,} earlier lines; -v shows them]", *lines[earlier:]] if earlier > 1 else lines)
