"""Turns the problems of one wheel into findings that say each thing once."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from wheellock.core.findings import Finding
from wheellock.core.wording import count
from wheellock.wheels.model.problem import WheelProblem


def findings_of(problems: Iterable[WheelProblem], wheel: Path) -> list[Finding]:
    """A library is reported once, however many files need it. Those that were not found come first, with one fix."""
    groups: dict[object, list[WheelProblem]] = defaultdict(list)
    for problem in dict.fromkeys(problems):
        groups[(problem.code, problem.library.lower()) if problem.library else problem].append(problem)
    merged = list(map(_merged, groups.values()))
    required = [problem for problem in merged if _was_not_found(problem) and not problem.tolerable]
    optional = [problem for problem in merged if _was_not_found(problem) and problem.tolerable]
    others = [problem for problem in merged if not _was_not_found(problem)]
    return [problem.finding(wheel) for problem in (*_with_one_fix(required), *_with_one_fix(optional), *others)]


def _merged(group: list[WheelProblem]) -> WheelProblem:
    first, *others = group
    more = f" (the same goes for {count(len(others), 'more file')})" if others else ""
    return replace(first, message=first.message + more)


def _was_not_found(problem: WheelProblem) -> bool:
    return bool(problem.library) and problem.code in ("library-missing", "msvc-runtime")


def _with_one_fix(problems: list[WheelProblem]) -> list[WheelProblem]:
    flags = " ".join(f"--exclude {posixpath.basename(problem.library or '')}" for problem in problems)
    them = "it" if len(problems) == 1 else "them"
    fix = f"To bundle {them}, add --lib-dir with a folder that has {them}. If users supply {them}, add {flags}."
    return [replace(problem, fix=fix) for problem in problems]
