"""What a check is, and how what it finds reaches the report."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

import msgspec

from wheellock.core.findings import Finding, Severity
from wheellock.core.report import Report
from wheellock.wheels.contents import Wheel
from wheellock.wheels.model.cause import Cause

ERROR, WARNING = Severity.ERROR, Severity.WARNING


class Fault(NamedTuple):
    """``tolerable`` marks a case of an error that may be meant, or that does no harm. It becomes a warning."""

    message: str
    member: str | None = None
    tolerable: bool = False


Finder = Callable[[Wheel], Iterable[Fault]]


class Rule(msgspec.Struct, frozen=True):
    """One row of the table of checks. A rule with no ``find`` is applied by the scan or by a live check."""

    code: str
    severity: Severity
    meaning: str
    fix: str
    find: Finder | None = None

    def errors(self, wheel: Wheel) -> list[Cause]:
        """The faults for which `rename` refuses a wheel."""
        faults = self.find(wheel) if self.find else ()
        return [Cause(self.code, fault.member, fault.message, self.fix) for fault in faults if not fault.tolerable]


def rule(code: str, severity: Severity, meaning: str, fix: str) -> Callable[[Finder], Rule]:
    """Make a function that yields faults into a row of the table."""
    return lambda find: Rule(code, severity, meaning, fix, find)


def relay(causes: Iterable[Cause | Finding]) -> Iterator[tuple[Rule, Fault]]:
    """Errors that the scan or an audit has found, with their own more exact fixes. `rename` reports these too."""
    for cause in causes:
        where = (cause.member, cause.tolerable) if isinstance(cause, Cause) else (None, False)
        yield Rule(cause.code, ERROR, "", cause.fix or ""), Fault(cause.message, *where)


class Recorder:
    """Writes the checks of one wheel into a report, without the findings that the user has chosen to ignore."""

    def __init__(self, report: Report, path: Path, ignore: Iterable[str]) -> None:
        self.report, self._path = report, path
        self._ignore = [split_ignore(entry) for entry in ignore]

    def judge(
        self,
        name: str,
        faults: Iterable[tuple[Rule, Fault]] = (),
        *,
        seconds: float | None = None,
        output: str | None = None,
    ) -> None:
        findings = [
            Finding(rule.code, WARNING if fault.tolerable else rule.severity, fault.message, self._path, fix=rule.fix)
            for rule, fault in faults
            if not self._ignored(rule, fault)
        ]
        self.report.judge(name, self._path.name, findings, seconds=seconds, output=output or None)

    def skip(self, name: str, reason: str) -> None:
        self.report.skip(name, self._path.name, reason)

    def unable(self, name: str, cause: Finding) -> None:
        self.report.unable(name, self._path.name, msgspec.structs.replace(cause, path=cause.path or self._path))

    def _ignored(self, rule: Rule, fault: Fault) -> bool:
        names = (self._path.name, fault.member or "")
        return any(code == rule.code and fnmatchcase(name, pattern) for code, pattern in self._ignore for name in names)


def split_ignore(entry: str) -> tuple[str, str]:
    """The code and the pattern of CODE or CODE:PATTERN."""
    code, _, pattern = entry.partition(":")
    return code.strip().lower(), pattern.strip() or "*"
