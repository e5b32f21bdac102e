"""Plans the edits that add a Python to a project, or drop one. Locks are left to the lock command."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain

from msgspec.structs import replace

from wheellock.core.errors import UsageError
from wheellock.core.findings import Finding, Severity
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.pythons.check import ClosingCheck
from wheellock.pythons.edit.checks.calls import calls_of_nothing
from wheellock.pythons.edit.checks.overrides import uncovered_settings
from wheellock.pythons.edit.checks.references import breaches, names_of_files
from wheellock.pythons.edit.files import copy_files, delete_files
from wheellock.pythons.edit.outcomes import FileEditor, Outcome
from wheellock.pythons.edit.reminders import reminders
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.dropping import Floor, Removal
from wheellock.pythons.edit.summary import add_job_summary
from wheellock.pythons.edit.verdicts import LOOK
from wheellock.pythons.reading.repository import Repository, narrowed
from wheellock.pythons.reading.search import Search
from wheellock.pythons.reading.version_files import VersionFiles
from wheellock.pythons.sites.folding import folded
from wheellock.pythons.state import ProjectState
from wheellock.pythons.supported import stated_pythons
from wheellock.pythons.syntax.file_kinds import PROSE, kind_by_name
from wheellock.system.forking import run_from_both_ends

_FLOOR = re.compile(rb"""^(?:requires-python|[ \t]*python_requires) *= *["']?>=""", re.MULTILINE)
_MAY_SET_FLOOR = re.compile(rb"requires.python|python_requires|tool\.poetry")


def plan_add(project: ProjectState, python: Python, search: Search, progress: Progress) -> tuple[Report, Plan]:
    with progress.task(f"finding where to add {python}"):
        repository = Repository(project.config, project.files, project.locks)
        lines = {other.version for other in project.pythons if other != python}
        is_second = len(lines) == 1 and bool(project.locks or stated_pythons(project.config, project.files))
        addition = Addition(python, project.pythons, is_second)
        return _Planner(repository, search, addition, _only_tested_after(project, addition)).run()


def plan_drop(project: ProjectState, python: Python, search: Search, progress: Progress) -> tuple[Report, Plan]:
    with progress.task(f"finding where to drop {python}"):
        if list(project.pythons) == [python] and stated_pythons(project.config, project.files):
            message = f"{python} is the project's only Python"
            raise UsageError("last-python", message, fix="Add its successor first, with `wheellock python add`.")
        repository = Repository(project.config, project.files, project.locks, numeric_tests=True)
        removal = Removal(python, project.pythons, repository.names, _floor(repository))
        return _Planner(repository, search, removal, project.only_tested).run()


class _Planner:
    """One add or drop, over all of a project's files."""

    def __init__(
        self, repository: Repository, search: Search, change: Addition | Removal, only_tested: set[Python]
    ) -> None:
        self._repository, self._search, self._change = repository, search, change
        shipped = [python for python in change.after if python not in only_tested]
        self._closing_check = ClosingCheck(change.after, shipped or change.after[:1])
        self._version_files = VersionFiles(repository)
        # Documents are many, and few name a Python, so they are left to the search.
        settings = (name for name in repository.editable_names if kind_by_name(name) is not PROSE)
        self._editable = [name for name in settings if name not in self._version_files.names]
        self._file_names = {name for name in self._version_files.names if self._version_files.document(name)}
        shared_names = [*names_of_files(self._file_names), *repository.shared_names]
        self._editor = FileEditor(repository, change, self._closing_check, shared_names)
        self._outcomes: dict[str, Outcome] = {}
        self._files_in_use: set[str] = set()

    def run(self) -> tuple[Report, Plan]:
        self._edit_files()
        while True:
            plan = Plan()
            findings = list(self._copy_or_delete_files(plan))
            if not self._mend_references(plan):
                break
        for outcome in self._outcomes.values():
            findings += outcome.findings
            if outcome.change:
                plan.add(outcome.change)
        findings += self._left_to_do(findings)
        findings += reminders(self._repository, self._change, plan)
        report = Report(findings=folded([*self._repository.problems.values(), *findings]))
        report.data["files"] = [{"path": change.path, "change": change.verb} for change in plan]
        add_job_summary(report, [outcome.jobs for outcome in self._outcomes.values() if outcome.jobs])
        return report, plan

    def _edit_files(self) -> None:
        # Few documents, source files and locks are edited, but what they mention is reported.
        seen = {*self._editable, *self._version_files.names}
        rest = [name for name in self._search.among(self._repository.names, self._change.concerns) if name not in seen]
        tasks = [partial(self._editor.outcome, name) for name in sorted(self._editable, key=self._turn)]
        tasks += (partial(self._editor.outcome, name, is_checked=False) for name in rest)
        outcomes = (outcome for outcome in run_from_both_ends(tasks) if outcome != Outcome(outcome.name))
        for outcome in sorted(outcomes, key=lambda outcome: outcome.name):
            self._outcomes[outcome.name] = outcome
            # The checks across files need its syntax trees, which do not come back from another process.
            if outcome.linked and outcome.name not in self._editor.linked_files:
                self._editor.outcome(outcome.name)

    def _turn(self, name: str) -> tuple[int, int]:
        """Large files go to the two ends, so that no process is left with one. Only one need load YAML's parser."""
        size = self._repository.size(name)
        return (0, -size) if name.endswith((".yml", ".yaml")) else (1, size)

    def _copy_or_delete_files(self, plan: Plan) -> Iterator[Finding]:
        root = self._repository.root
        if isinstance(self._change, Addition):
            return copy_files(root, self._version_files, self._change, plan)
        return delete_files(root, self._version_files, self._change.python, self._files_in_use, plan)

    def _mend_references(self, plan: Plan) -> bool:
        """Takes back the edits that break something in another file. False once there are no more to take back."""
        before = self._file_names
        after = before ^ {change.path.relative_to(self._repository.root).as_posix() for change in plan}
        again, in_use, corrections = set(), len(self._files_in_use), self._editor.corrections
        edited = [self._editor.linked_files[name] for name in self._outcomes if name in self._editor.linked_files]
        for breach in (
            *breaches(edited, before, after, self._change),
            *uncovered_settings(edited, self._repository),
            *calls_of_nothing(edited, self._change, cache(partial(self._build_files_after, plan))),
        ):
            if not breach.node:
                self._files_in_use.add(breach.file)
            elif breach.node not in corrections[breach.file].hold:
                corrections[breach.file].hold[breach.node] = breach.reason
                again.add(breach.file)
        for name in again:
            self._outcomes[name] = self._editor.outcome(name)
        return bool(again) or len(self._files_in_use) > in_use

    def _build_files_after(self, plan: Plan) -> list[str]:
        """Their texts once they are edited. ``plan`` has the files that are copied or deleted."""
        changes = [*plan, *filter(None, (outcome.change for outcome in self._outcomes.values()))]
        edited = {change.path: change.new or b"" for change in changes if kind_by_name(change.path.name) is not PROSE}
        names = (*self._editable, *(name for name in self._repository.names if name.endswith("package.json")))
        rest = (self._repository.read(name) for name in names if self._repository.root / name not in edited)
        return [narrowed(data).decode(errors="replace") for data in chain(edited.values(), rest)]

    def _left_to_do(self, said: Iterable[Finding]) -> list[Finding]:
        """What would fail ``python check`` afterwards, in the files that have no warning yet."""
        warned = {finding.path for finding in said if finding.code == LOOK}
        rows = [row for outcome in self._outcomes.values() for row in outcome.rows]
        errors = (finding for finding in self._closing_check.errors(rows) if finding.path not in warned)
        # Those that differ only in their site are shown as one.
        return [
            replace(one, code="left-to-do", severity=Severity.WARNING, cause=one.message.partition(": ")[2])
            for one in errors
        ]


def _only_tested_after(project: ProjectState, addition: Addition) -> set[Python]:
    """The new Python is shipped, unless its neighbour is not and no classifier will say otherwise."""
    if addition.neighbour in project.only_tested and not stated_pythons(project.config, project.files):
        return project.only_tested | {addition.python}
    return project.only_tested - {addition.python}


def _floor(repository: Repository) -> Floor:
    metadata = b"\n".join(map(repository.searchable, ("pyproject.toml", "setup.cfg", "setup.py")))
    if _FLOOR.search(metadata):
        return Floor.WRITTEN
    is_absent = b"Language :: Python ::" in metadata and not _MAY_SET_FLOOR.search(metadata)
    return Floor.ABSENT if is_absent else Floor.UNKNOWN
