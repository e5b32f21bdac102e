"""Plans the edits that add a Python to a project, or drop one. Locks are left to the lock command."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import islice

from wheellock.core.errors import UsageError
from wheellock.core.findings import Finding, warning
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.pythons.check import ClosingCheck, is_checked_strictly
from wheellock.pythons.edit.attempts import edit_file
from wheellock.pythons.edit.checks.edited import EditedFile
from wheellock.pythons.edit.checks.overrides import removes_variable, uncovered_settings
from wheellock.pythons.edit.checks.references import breaches, is_linked, names_of_files
from wheellock.pythons.edit.files import copy_files, delete_files
from wheellock.pythons.edit.revision import Corrections
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.dropping import Removal
from wheellock.pythons.edit.summary import add_job_summary
from wheellock.pythons.edit.verdicts import LEFT, LOOK, verdict
from wheellock.pythons.reading.document import Document
from wheellock.pythons.reading.repository import Repository, SharedName
from wheellock.pythons.reading.version_files import VersionFiles
from wheellock.pythons.sites.folding import folded
from wheellock.pythons.sites.spellings import search_mentions
from wheellock.pythons.state import ProjectState
from wheellock.pythons.supported import stated_pythons
from wheellock.pythons.syntax.file_kinds import GENERATED, says_generated

# Tools that carry their own list of Pythons, with the files that may pin them and how they do.
_TOOLS_WITH_LISTS = {
    "rules_python": (r"(^|/)(WORKSPACE|MODULE)[^/]*$", rb"rules_python"),
    "cibuildwheel": (r"^\.[^/]+/.*\.ya?ml$|^[^/]*\.(ya?ml|toml)$", rb"cibuildwheel ?(@|[=~<]=?)"),
}
_FLOOR = re.compile(rb"""^(?:requires-python|[ \t]*python_requires) *= *["']?>=""", re.MULTILINE)


def plan_add(project: ProjectState, python: Python, progress: Progress) -> tuple[Report, Plan]:
    with progress.task(f"finding where to add {python}"):
        repository = Repository(project.config, project.files, project.locks)
        lines = {other.version for other in project.pythons if other != python}
        is_second = len(lines) == 1 and bool(project.locks or stated_pythons(project.config, project.files))
        addition = Addition(python, project.pythons, is_second)
        return _Planner(repository, addition, project.only_tested - {python}).run()


def plan_drop(project: ProjectState, python: Python, progress: Progress) -> tuple[Report, Plan]:
    with progress.task(f"finding where to drop {python}"):
        if list(project.pythons) == [python] and stated_pythons(project.config, project.files):
            message = f"{python} is the project's only Python"
            raise UsageError("last-python", message, fix="Add its successor first, with `wheellock python add`.")
        repository = Repository(project.config, project.files, project.locks, numeric_tests=True)
        removal = Removal(python, project.pythons, repository.names, _has_floor(repository))
        return _Planner(repository, removal, project.only_tested).run()


class _Planner:
    """One add or drop, over all of a project's files."""

    def __init__(self, repository: Repository, change: Addition | Removal, only_tested: set[Python]) -> None:
        self._repository, self._change = repository, change
        shipped = [python for python in change.after if python not in only_tested]
        self._closing_check = ClosingCheck(change.after, shipped or change.after[:1])
        self._version_files = VersionFiles(repository)
        self._editable = [name for name in repository.editable_names if name not in self._version_files.names]
        self._file_names = {name for name in self._version_files.names if self._version_files.document(name)}
        # Only the files that define or use a name may have to be edited again.
        self._linked: set[str] = set()
        self._corrections: dict[str, Corrections] = defaultdict(Corrections)
        self._edited: dict[str, EditedFile] = {}
        self._files_in_use: set[str] = set()

    def run(self) -> tuple[Report, Plan]:
        findings = self._edit_files()
        while True:
            plan = Plan()
            about_files = list(self._copy_or_delete_files(plan))
            if not self._mend_references(plan):
                break
        findings += about_files
        for file in self._edited.values():
            findings += file.findings
            if file.after is not file.before:
                plan.edit(file.before.file, file.after.text)
                findings += _if_generated(file.before)
        findings += self._left_to_do(findings)
        if plan and isinstance(self._change, Addition):
            findings += _reminders(self._repository, self._change.python)
        report = Report(findings=folded([*self._repository.problems.values(), *findings]))
        report.data["files"] = [{"path": change.path, "change": change.verb} for change in plan]
        add_job_summary(report, self._edited.values(), self._change.gaining_or_losing)
        return report, plan

    def _edit_files(self) -> list[Finding]:
        """Returns the findings on the files that are never edited."""
        # Git searches the bulk of the project while the few files that can be edited are parsed.
        with ThreadPoolExecutor(1) as pool:
            search = pool.submit(self._repository.search, self._change.concerns)
            findings = list(self._visit(self._editable))
        seen = {*self._editable, *self._version_files.names}
        return [*findings, *self._visit(name for name in search.result() if name not in seen)]

    def _visit(self, names: Iterable[str]) -> Iterator[Finding]:
        for document in self._repository.documents(names, self._change.concerns):
            if document.kind.is_spared:
                yield from _never_edited(document, self._change)
            elif document.kind.parse:
                self._edit(document)
            else:
                yield from edit_file(document, self._change, Corrections()).findings

    def _edit(self, document: Document) -> None:
        file = self._edited[document.name] = edit_file(document, self._change, self._corrections[document.name])
        if self._closing_check.may_fail(file.after):
            self._closing_check.read(file.after)
        if is_linked(document, self._shared_names) or removes_variable(file):
            self._linked.add(document.name)
        else:
            file.before.release()
            file.after.release()

    @cached_property
    def _shared_names(self) -> list[SharedName]:
        return [*names_of_files(self._file_names), *self._repository.shared_names]

    def _copy_or_delete_files(self, plan: Plan) -> Iterator[Finding]:
        root = self._repository.root
        if isinstance(self._change, Addition):
            return copy_files(root, self._version_files, self._change, plan)
        return delete_files(root, self._version_files, self._change.python, self._files_in_use, plan)

    def _mend_references(self, plan: Plan) -> bool:
        """Takes back the edits that break something in another file. False once there are no more to take back."""
        before = self._file_names
        after = before ^ {change.path.relative_to(self._repository.root).as_posix() for change in plan}
        again, in_use = set(), len(self._files_in_use)
        edited = [file for name, file in self._edited.items() if name in self._linked]
        for breach in *breaches(edited, before, after, self._change), *uncovered_settings(edited, self._repository):
            if not breach.node:
                self._files_in_use.add(breach.file)
            elif breach.node not in self._corrections[breach.file].hold:
                self._corrections[breach.file].hold[breach.node] = breach.reason
                again.add(breach.file)
        for name in again:
            self._edit(self._edited[name].before)
        return bool(again) or len(self._files_in_use) > in_use

    def _left_to_do(self, said: Iterable[Finding]) -> list[Finding]:
        """What would fail ``python check`` afterwards, in the files that have no warning yet."""
        unread = (name for name in self._editable if name not in self._edited and is_checked_strictly(name))
        for document in filter(None, map(self._repository.document, unread)):
            if self._closing_check.may_fail(document) and self._repository.parses(document):
                self._closing_check.read(document)
            document.release()
        warned = {finding.path for finding in said if finding.code == LOOK}
        return [
            warning("left-to-do", finding.message, finding.path, finding.line, finding.fix)
            for finding in self._closing_check.errors()
            if finding.path not in warned
        ]


def _has_floor(repository: Repository) -> bool:
    """Whether requires-python is written out where cibuildwheel finds it."""
    return any(_FLOOR.search(repository.read(name)) for name in ("pyproject.toml", "setup.cfg", "setup.py"))


def _if_generated(document: Document) -> Iterator[Finding]:
    if says_generated(document.text):
        message = "edited, but a comment says that the file was generated"
        yield verdict(LOOK, message, document.file.path, 1, "If it still is, change its template too.")


def _never_edited(document: Document, change: Addition | Removal) -> Iterator[Finding]:
    is_stale = document.kind is GENERATED and document.file.path.suffix not in (".txt", ".c", ".cc", ".cpp", ".h")
    python = change.neighbour if is_stale and isinstance(change, Addition) else change.python
    mentions = (one for one in search_mentions(document.text, [python]) if one.named or one.joint == ".")
    # A lock can name a Python thousands of times, so a file's first mention stands for all.
    for mention in islice(mentions, 1):
        place = document.file.path, document.text.count("\n", 0, mention.start) + 1
        if is_stale and "python" in document.source.lowered:
            yield verdict(LOOK, f"a generated file that names {python}", *place, "Generate it again.")
        else:
            yield verdict(LEFT, f"the whole file is {document.kind.name}", *place)


def _reminders(repository: Repository, python: Python) -> Iterator[Finding]:
    for tool, (files, pin) in _TOOLS_WITH_LISTS.items():
        for name in filter(re.compile(files).search, repository.editable_names):
            if found := re.search(pin, repository.read(name)):
                line = found.string.count(b"\n", 0, found.start()) + 1
                message = f"this release of {tool} may be too old to know Python {python}"
                yield warning("tool-may-be-old", message, repository.root / name, line, f"Upgrade {tool} if it is.")
                break
