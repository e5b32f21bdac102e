"""The result of ``release check``, and how a report says it."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wheellock.commands.release.coverage import grid
from wheellock.commands.release.model import ProjectRelease, ReleaseFile
from wheellock.commands.verification import Verification, count_causes
from wheellock.core.findings import Finding, Severity, warning
from wheellock.core.report import Check, Report, Status, Table
from wheellock.core.wording import count, did_you_mean, listing, shown
from wheellock.locks.files import LockFile
from wheellock.locks.formats.model import Lock
from wheellock.wheels.verify.waivers import Waived, waive, waiver_lines

# Only a gate that asks for live checks has these.
_EVIDENCE_CODES = ("not-imported", "evidence-failed")


class GateResult(msgspec.Struct, frozen=True):
    """What the gate judged, and what it found once the waivers are applied."""

    verification: Verification
    releases: Sequence[ProjectRelease]
    locks: Sequence[tuple[LockFile, Lock]]
    checks: Sequence[Check]
    findings: Sequence[Finding]
    waived: Sequence[Waived]
    # What the other commands add: their verdicts for -v, the tables of those that fail, and their JSON.
    details: Sequence[str]
    tables: Sequence[Table]
    data: dict[str, object]

    @classmethod
    def of(
        cls,
        verification: Verification,
        releases: Sequence[ProjectRelease],
        locks: Sequence[tuple[LockFile, Lock]],
        parts: Sequence[Report],
        waived_by_rules: Sequence[Waived],
    ) -> "GateResult":
        """``parts`` are the reports of everything but `verify`, which has applied the waivers itself."""
        checks = [check for part in parts for check in part.checks]
        found = dict.fromkeys(finding for part in parts for finding in part.findings)
        # A check that did not run is never a pass, so its cause cannot be waived.
        obstacles = {finding for check in checks if check.status is Status.UNABLE for finding in check.findings}
        waived = [
            each for finding in found if finding not in obstacles for each in waive(finding, verification.waivers)
        ]
        accepted = {each.finding for each in waived}
        findings = [*verification.findings, *(finding for finding in found if finding not in accepted)]
        checks = [
            *map(_quiet_if_untried, verification.checks),
            *(_without(check, accepted, strict=verification.strict) for check in checks),
        ]
        waived = [*verification.waived, *waived_by_rules, *waived]
        if not any(check.status is Status.UNABLE for check in checks):
            findings += _idle_waivers(verification, waived, findings)
        failing = [part for part in parts if any(part.fails(each) and each not in accepted for each in part.findings)]
        return cls(
            verification,
            releases,
            locks,
            checks,
            findings,
            waived,
            details=[part.summary for part in parts if part.summary],
            tables=[table for part in failing for table in part.tables],
            data={key: value for part in parts for key, value in part.data.items()},
        )

    @property
    def files(self) -> list[ReleaseFile]:
        return [file for release in self.releases for file in release.files]

    @property
    def ok(self) -> bool:
        return self._judged().ok

    def report(self, written: Sequence[Path] = ()) -> Report:
        verification = self.verification
        return replace(
            self._judged(),
            summary=self._summary(),
            lines=[
                *verification.heading,
                *verification.lines,
                *waiver_lines(self.waived),
                *(f"wrote {shown(path)}" for path in written),
            ],
            details=[*verification.details, *self.details],
            tables=[*self.tables, *filter(None, map(grid, self.releases))],
            data=self.data | verification.data | {"waived": [each.as_json() for each in self.waived]},
        )

    def _judged(self) -> Report:
        return Report(findings=list(self.findings), checks=list(self.checks), strict=self.verification.strict)

    def _summary(self) -> str:
        report = self._judged()
        subject = listing(f"{release.name} {release.version}" for release in self.releases) or "the files"
        if report.incomplete:
            return f"Could not finish checking {subject}. Fix the cause above and run it again."
        if problems := count_causes(list(filter(report.fails, self.findings))):
            return f"Do not release {subject}: fix the {count(problems, 'problem')} above."
        warnings = count_causes([finding for finding in self.findings if finding.severity is Severity.WARNING])
        return f"Ready to release {subject}" + (f", with {count(warnings, 'warning')} above." if warnings else ".")


def _quiet_if_untried(check: Check) -> Check:
    """The gate has its own finding, `not-imported`, for a wheel that cannot be tried here."""
    return replace(check, minor=True) if check.name == "live checks" and check.status is Status.SKIPPED else check


def _without(check: Check, accepted: set[Finding], *, strict: bool) -> Check:
    """The check as it stands without the waived findings, and under the gate's own --strict."""
    if check.status not in (Status.PASSED, Status.FAILED):
        return check
    findings = tuple(finding for finding in check.findings if finding not in accepted)
    fails = any(map(Report(strict=strict).fails, findings))
    return replace(check, findings=findings, status=Status.FAILED if fails else Status.PASSED)


def _idle_waivers(verification: Verification, waived: Sequence[Waived], standing: Sequence[Finding]) -> list[Finding]:
    unused = verification.unused_waivers(waived)
    if all(file.live == "not-run" for file in verification.files):
        unused = [waiver for waiver in unused if waiver.code not in _EVIDENCE_CODES]
    codes = {finding.code for finding in standing}
    return [
        warning(
            "waiver-unused",
            f"the waiver {waiver} matches no finding",
            fix=did_you_mean(waiver.code, codes - {waiver.code}) or "Remove it, or correct its pattern.",
        )
        for waiver in unused
    ]
