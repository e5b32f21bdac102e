"""What became of each wheel, and how the report says it."""

from collections import Counter
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path

import msgspec

from wheellock.core.findings import Finding
from wheellock.core.report import Report
from wheellock.core.wording import count, listing, shown
from wheellock.wheels.model.scan import Scan


class Action(StrEnum):
    RENAMED = "renamed"
    REWRITTEN = "rewritten"
    COPIED = "copied"
    UNCHANGED = "unchanged"
    REFUSED = "refused"
    FAILED = "failed"


class Outcome(msgspec.Struct, frozen=True):
    """One entry of ``wheels`` in JSON. ``path`` is the result, or the input where there is none."""

    source: Path
    path: Path
    action: Action
    sha256: str | None = None
    earned_tag: str | None = None
    bundled: Sequence[str] = ()


class Result(msgspec.Struct, frozen=True):
    outcome: Outcome
    findings: Sequence[Finding]
    scan: Scan | None = None


def report_on(results: list[Result]) -> Report:
    outcomes = [result.outcome for result in results]
    report = Report(_summary(outcomes), lines=list(map(_line, outcomes)))
    report.data["wheels"] = list(map(msgspec.structs.asdict, outcomes))
    for result in results:
        if result.outcome.action is Action.FAILED:
            report.unable("rename", result.outcome.source.name, result.findings[0])
        else:
            report.judge("rename", result.outcome.source.name, result.findings)
    return report


def _line(outcome: Outcome) -> str:
    moved = f" -> {shown(outcome.path)}" if outcome.path != outcome.source else ""
    bundled = f", with {listing(outcome.bundled)}" if outcome.bundled else ""
    return f"{outcome.action}: {shown(outcome.source)}{moved}{bundled}"


def _summary(outcomes: list[Outcome]) -> str:
    counts = Counter(outcome.action for outcome in outcomes)
    tally = listing(f"{counts[action]:,} {action}" for action in Action if counts[action])
    if counts[Action.REFUSED] or counts[Action.FAILED]:
        return f"{count(len(outcomes), 'wheel')}: {tally}. Nothing was lost; fix the errors and run it again."
    return f"{count(len(outcomes), 'wheel')}: {tally}. Next: wheellock verify."
