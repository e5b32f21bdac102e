"""A rule: one kind of problem that `verify` reports, with its code, meaning and fix."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from types import ModuleType
from typing import Generic, TypeVar

import msgspec
from msgspec.structs import replace

from wheellock.core.findings import Finding, Severity
from wheellock.wheels.model.problem import WheelProblem

ERROR, WARNING, NOTE = Severity.ERROR, Severity.WARNING, Severity.NOTE

Checked_contra = TypeVar("Checked_contra", contravariant=True)


class Rule(msgspec.Struct, frozen=True):
    """A kind of problem, as docs/checks.md lists it. The scan, an audit or a live check applies a plain one."""

    code: str
    severity: Severity
    meaning: str
    fix: str

    def problem(self, message: str, member: str | None = None, *, tolerable: bool = False) -> WheelProblem:
        return self.adopt(defect(message, member, tolerable))

    def adopt(self, found: WheelProblem) -> WheelProblem:
        """Give a defect this rule's code, fix and severity."""
        tolerable = found.tolerable or self.severity is not ERROR
        return replace(found, code=self.code, fix=self.fix, tolerable=tolerable, is_remark=self.severity is NOTE)


class StaticRule(Rule, Generic[Checked_contra], frozen=True):
    """A rule with a function that finds its problems in a wheel or an sdist."""

    find: Callable[[Checked_contra], Iterable[WheelProblem]]

    def problems(self, file: Checked_contra) -> Iterator[WheelProblem]:
        return map(self.adopt, self.find(file))

    def errors(self, file: Checked_contra) -> list[WheelProblem]:
        """The problems for which `rename` refuses a wheel."""
        return [problem for problem in self.problems(file) if not problem.tolerable]


def rule(
    code: str, severity: Severity, meaning: str, fix: str
) -> Callable[[Callable[[Checked_contra], Iterable[WheelProblem]]], StaticRule[Checked_contra]]:
    """Make a function that yields defects into a row of the table."""
    return lambda find: StaticRule(code, severity, meaning, fix, find)


def defect(message: str, member: str | None = None, tolerable: bool = False) -> WheelProblem:
    """What a rule's function yields. The rule adds its code and its fix."""
    return WheelProblem("", member, message, tolerable=tolerable)


def as_problem(flaw: Finding) -> WheelProblem:
    return WheelProblem(flaw.code, None, flaw.message, flaw.fix)


@cache
def rules_in(module: ModuleType) -> list[Rule]:
    """A rule joins the table by being defined in a module, alone or in a tuple."""
    values = (each for value in vars(module).values() for each in (value if isinstance(value, tuple) else [value]))
    return [value for value in values if isinstance(value, Rule)]
