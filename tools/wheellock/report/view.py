"""What a format needs to know beyond the report, and what the formats for people share."""

from collections import Counter
from collections.abc import Iterator, Sequence

import msgspec

from wheellock.core.findings import Finding, Severity
from wheellock.core.report import Check, Report, Status
from wheellock.core.wording import few, shown
from wheellock.report.cleaning import printable

_SHOWN_REPEATS = 5
_WORST_LAST = (Severity.NOTE, Severity.WARNING, Severity.ERROR)


class View(msgspec.Struct, frozen=True):
    """``width`` is the terminal's, or None for a pipe or a file."""

    command: str
    verbose: bool = False
    width: int | None = None
    colour: bool = False


def place(finding: Finding) -> str:
    return ":".join(printable(str(part)) for part in (finding.path and shown(finding.path), finding.line) if part)


def sentence(finding: Finding) -> str:
    return ": ".join(filter(None, (place(finding), finding.message)))


def folded(findings: Sequence[Finding], view: View) -> Iterator[tuple[Finding, int]]:
    """The findings to show, the worst last, each with the number of repeats that are left out after it."""
    totals = Counter(map(_kind, findings))
    seen: Counter[object] = Counter()
    for finding in sorted(findings, key=lambda finding: _WORST_LAST.index(finding.severity)):
        kind = _kind(finding)
        seen[kind] += 1
        if view.verbose or seen[kind] < _SHOWN_REPEATS or totals[kind] == _SHOWN_REPEATS + 1:
            yield finding, 0
        elif seen[kind] == _SHOWN_REPEATS:
            yield finding, totals[kind] - _SHOWN_REPEATS


def _kind(finding: Finding) -> object:
    # Each line that needs attention is its own piece of work, so only notes fold across places.
    return finding.code if finding.severity is Severity.NOTE else (finding.code, finding.path, finding.line)


def skips(report: Report, view: View) -> list[str]:
    """One sentence for all that was skipped in the same way."""
    names: dict[tuple[str, str | None], list[str]] = {}
    for check in report.checks:
        if check.status is Status.SKIPPED:
            names.setdefault((check.subject, check.reason), []).append(check.name)
    subjects: dict[str, list[str]] = {}
    for (subject, reason), skipped in names.items():
        subjects.setdefault(f"{', '.join(skipped)}: {reason}", []).append(subject)
    return [f"{few(each, len(each) if view.verbose else 3)}: {what}" for what, each in subjects.items()]


def with_output(report: Report, view: View) -> list[Check]:
    return [c for c in report.checks if c.output and (view.verbose or c.status in (Status.FAILED, Status.UNABLE))]
