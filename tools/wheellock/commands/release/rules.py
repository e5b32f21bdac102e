"""The gate's own rules, in one table."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from wheellock.commands.release import agreement, checkout, coverage, dependencies, history, notes
from wheellock.commands.release.model import NotApplicable, ProjectRelease
from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.findings import Finding
from wheellock.core.report import Report
from wheellock.index.client import IndexClient
from wheellock.wheels.verify.waivers import Waived


def judge_release(release: ProjectRelease, index: IndexClient) -> tuple[Report, list[Waived]]:
    """A rule that names several things in one finding applies the waivers itself, and those are returned too."""
    rules: dict[str, Callable[[ProjectRelease], Iterable[Finding | Waived]]] = {
        "a wheel for every target": coverage.missing_wheels,
        "files agree": agreement.disagreements,
        "modules are packed": checkout.not_packed,
        "Requires-Python": agreement.requires_python,
        "classifiers": agreement.classifiers,
        "locks meet dependencies": dependencies.against_locks,
        "no pre-release dependencies": dependencies.prereleases,
        "release notes": notes.release_notes,
        "not yet published": partial(history.already_published, index=index),
        "against the previous release": partial(history.against_previous, index=index),
    }
    report, waived = Report(), list[Waived]()
    for name, rule in rules.items():
        with recorded(report, name, release.name):
            results = dict.fromkeys(rule(release))
            report.judge(name, release.name, [each for each in results if isinstance(each, Finding)])
            waived += [each for each in results if isinstance(each, Waived)]
    return report, waived


@contextlib.contextmanager
def recorded(report: Report, name: str, subject: str) -> Iterator[None]:
    """A check that cannot go on is noted as such, and does not stop the others."""
    try:
        yield
    except NotApplicable as reason:
        report.skip(name, subject, str(reason), minor=True)
    except InputError as problem:
        report.judge(name, subject, [problem.finding])
    except CannotRunError as problem:
        report.unable(name, subject, problem.finding)
