"""Turns the problems of one file into checks with findings."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from wheellock.core.config.wheels import Waiver
from wheellock.core.findings import Finding
from wheellock.core.report import Check, Report
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.verify.results import VerifiedFile
from wheellock.wheels.verify.waivers import Waived, waivers_for


class Recorder:
    """The checks of one file so far, and the findings that were waived. It belongs to one thread."""

    def __init__(self, path: Path, waivers: Sequence[Waiver], *, strict: bool) -> None:
        self._path, self._waivers = path, waivers
        self._report = Report(strict=strict)
        self.waived: list[Waived] = []

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(self._report.checks)

    def added_to(self, file: VerifiedFile) -> VerifiedFile:
        return replace(file, checks=file.checks + self.checks, waived=(*file.waived, *self.waived))

    def judge(
        self,
        name: str,
        problems: Iterable[WheelProblem] = (),
        *,
        seconds: float | None = None,
        output: str | None = None,
    ) -> None:
        findings = [problem.finding(self._path) for problem in problems if not self._waive(problem)]
        self._report.judge(name, self._path.name, findings, seconds=seconds, output=output or None)

    def refuse(self, name: str, cause: Finding) -> None:
        """Record a fault that stops other checks, and so cannot be waived."""
        self._report.judge(name, self._path.name, [cause])

    def skip(self, name: str, reason: str) -> None:
        self._report.skip(name, self._path.name, reason)

    def unable(self, name: str, cause: Finding) -> None:
        self._report.unable(name, self._path.name, replace(cause, path=cause.path or self._path))

    def _waive(self, problem: WheelProblem) -> bool:
        names = list(filter(None, (self._path.name, problem.member, problem.library)))
        waivers = waivers_for(self._waivers, problem.code, names)
        self.waived += [Waived(problem.finding(self._path), waiver) for waiver in waivers]
        return bool(waivers)
