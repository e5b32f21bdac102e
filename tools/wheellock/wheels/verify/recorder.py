"""Turns the problems of one file into checks with findings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from wheellock.core.config.wheels import Waiver
from wheellock.core.findings import Finding
from wheellock.core.report import Check, Report
from wheellock.core.wording import count
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.verify.results import VerifiedFile
from wheellock.wheels.verify.waivers import Waived, waive

# However many members have one of these, there is one thing to change in the build.
_ONE_CAUSE = ("debug-sections", "bytecode", "duplicate-content", "binary-in-purelib", "signature-invalid")
_PARTICULAR_TO_ONE_WHEEL = re.compile(
    r"""
      \. (?: cpython- | cp3 | abi3 ) [\w-]* \. (?: so | pyd )          # The suffix of an extension.
    | \b (?: cp3\d+t? | (?: many | musl )? linux_?\d\w+ | linux_\w+ | macosx_\w+ | win32 | win_\w+ )   # Tags.
    | [\d.]+ \  [KMG]iB
    | ^ (?: METADATA | PKG-INFO | as\ built\ from\ the\ sdist,\  )
    """,
    re.VERBOSE,
)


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
        standing = [problem for problem in problems if not self._waive(problem)]
        findings = [self._finding(problem) for problem in _once_for_each_library(standing)]
        self._report.judge(name, self._path.name, findings, seconds=seconds, output=output or None)

    def refuse(self, name: str, cause: Finding) -> None:
        """Record a fault that stops other checks, and so cannot be waived."""
        self._report.judge(name, self._path.name, [cause])

    def skip(self, name: str, reason: str) -> None:
        self._report.skip(name, self._path.name, reason)

    def unable(self, name: str, cause: Finding) -> None:
        self._report.unable(name, self._path.name, replace(cause, path=cause.path or self._path))

    def _finding(self, problem: WheelProblem) -> Finding:
        """Its cause leaves out what differs among the wheels of a release, so that people read it once."""
        cause = problem.cause or problem.library or _PARTICULAR_TO_ONE_WHEEL.sub("", problem.message.partition("\n")[0])
        return replace(problem.finding(self._path), cause=problem.code if problem.code in _ONE_CAUSE else cause)

    def _waive(self, problem: WheelProblem) -> bool:
        names = filter(None, (self._path.name, problem.member, problem.library))
        waived = waive(problem.finding(self._path), self._waivers, names)
        self.waived += waived
        return bool(waived)


def _once_for_each_library(problems: Iterable[WheelProblem]) -> Iterator[WheelProblem]:
    groups: dict[object, list[WheelProblem]] = {}
    for problem in problems:
        key = (problem.code, problem.tolerable, problem.library.lower()) if problem.library else problem
        groups.setdefault(key, []).append(problem)
    for first, *others in groups.values():
        members = {each.member for each in others} - {first.member}
        also = f" (as for {count(len(members), 'other file')})" if members else ""
        yield replace(first, message=first.message + also)
