"""The result of one command, before it is rendered in any format."""

from collections.abc import Iterable, Sequence
from enum import StrEnum

import msgspec

from wheellock.core.findings import Finding, Severity

# The version of the JSON report, which users store and the gate reads back as evidence.
SCHEMA = 1


class Status(StrEnum):
    """What became of a check. An unable one should have run, and could not."""

    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    UNABLE = "unable"


class Check(msgspec.Struct, frozen=True):
    """One named check of one subject, such as ``import`` of a wheel. A check that did not run has a ``reason``."""

    name: str
    subject: str
    status: Status
    reason: str | None = None
    seconds: float | None = None
    output: str | None = None
    findings: tuple[Finding, ...] = ()
    # A skip that people see only under -v.
    minor: bool = False


class Link(msgspec.Struct, frozen=True):
    """A cell of a table that Markdown shows as a link, and text as its address."""

    text: str
    url: str

    def __str__(self) -> str:
        return self.url


class Table(msgspec.Struct, frozen=True):
    """For people only: programs get the same facts from ``Report.data``."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Link]]


class Report(msgspec.Struct):
    """All that a command has to say."""

    # The last line: what happened and what to do next.
    summary: str = ""
    findings: list[Finding] = []
    checks: list[Check] = []
    # Printed first; ``details`` follow them under -v.
    lines: list[str] = []
    details: list[str] = []
    tables: list[Table] = []
    # Joins the top level of the JSON output.
    data: dict[str, object] = {}
    diff: str | None = None
    # Whether warnings fail.
    strict: bool = False

    def fails(self, finding: Finding) -> bool:
        return finding.severity is Severity.ERROR or (self.strict and finding.severity is Severity.WARNING)

    def judge(
        self,
        name: str,
        subject: str,
        findings: Iterable[Finding] = (),
        *,
        seconds: float | None = None,
        output: str | None = None,
    ) -> None:
        """Record a check that ran; its findings decide whether it passed."""
        found = tuple(findings)
        status = Status.FAILED if any(map(self.fails, found)) else Status.PASSED
        self.findings.extend(found)
        self.checks.append(Check(name, subject, status, None, seconds, output, found))

    def skip(self, name: str, subject: str, reason: str, *, minor: bool = False) -> None:
        self.checks.append(Check(name, subject, Status.SKIPPED, reason, minor=minor))

    def unable(self, name: str, subject: str, cause: Finding) -> None:
        """Record a check that should have run and could not. The command will exit 3."""
        self.findings.append(cause)
        self.checks.append(Check(name, subject, Status.UNABLE, cause.message, findings=(cause,)))

    def absorb(self, other: "Report") -> None:
        """Take in everything of a part's report but its summary."""
        self.findings += other.findings
        self.checks += other.checks
        self.lines += other.lines
        self.details += other.details
        self.tables += other.tables
        self.data |= other.data

    @property
    def incomplete(self) -> bool:
        return any(check.status is Status.UNABLE for check in self.checks)

    @property
    def ok(self) -> bool:
        return not self.incomplete and not any(map(self.fails, self.findings))
