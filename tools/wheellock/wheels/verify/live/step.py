"""The things that the live checks try, and how they become checks of the report."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from wheellock.core.config.wheels import Waiver
from wheellock.core.findings import Finding, Severity
from wheellock.core.report import Status
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.verify.recorder import Recorder
from wheellock.wheels.verify.results import worst_status


class Step(msgspec.Struct, frozen=True):
    """An install, an import or a test, with its outcome. One that did not run has a ``skip_reason``."""

    name: str
    problems: Sequence[WheelProblem] = ()
    seconds: float | None = None
    output: str | None = None
    skip_reason: str | None = None
    # A static error with one of these as its cause or code has reported this step's failure already.
    static_causes: Sequence[str] = ()


class StepRecorder(Recorder):
    """A recorder for the steps of one file's trials. It leaves out what an earlier trial or a static check has said."""

    def __init__(self, path: Path, waivers: Sequence[Waiver], *, strict: bool) -> None:
        super().__init__(path, waivers, strict=strict)
        self._said: set[tuple[str, str]] = set()
        # Their codes and their causes.
        self._static_errors: set[str | None] = set()
        self._failed_for_static_error = False

    @property
    def is_unable(self) -> bool:
        return worst_status(self.checks) is Status.UNABLE

    @property
    def has_failed(self) -> bool:
        return self._failed_for_static_error or worst_status(self.checks) is Status.FAILED

    def note_static(self, findings: Iterable[Finding]) -> None:
        errors = (each for each in findings if each.severity is Severity.ERROR)
        self._static_errors.update(name for each in errors for name in (each.code, each.cause))

    def has_static_error(self, code: str) -> bool:
        return code in self._static_errors

    def record(self, steps: Iterable[Step], setting: str = "", detail: str = "") -> None:
        """``setting`` tells a further trial from the first, and ``detail`` follows each of its messages."""
        for step in steps:
            name = f"{step.name} {setting}".strip()
            if step.skip_reason:
                if (step.name, step.skip_reason) not in self._said:
                    self.skip(name, step.skip_reason)
                self._said.add((step.name, step.skip_reason))
            elif step.problems and not self._static_errors.isdisjoint(step.static_causes):
                self._failed_for_static_error = True
            else:
                new = [each for each in step.problems if identity(each) not in self._said]
                self._said.update(map(identity, new))
                if setting:
                    new = [replace(each, message=f"{setting}, {each.message}{detail}") for each in new]
                if new or not step.problems:
                    self.judge(name, new, seconds=step.seconds, output=step.output)


def identity(problem: WheelProblem) -> tuple[str, str]:
    """What is equal where two trials meet the same problem."""
    return problem.code, problem.message
