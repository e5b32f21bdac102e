"""Plans the edits that add a Python to a project, or drop one. Locks are left to the lock command."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from wheellock.core.config import Config
from wheellock.core.errors import UsageError
from wheellock.core.findings import Finding, Severity, warning
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.pythons.check import drift
from wheellock.pythons.edit.adding import Addition
from wheellock.pythons.edit.attempts import EditedFile, edit_file
from wheellock.pythons.edit.dropping import Removal
from wheellock.pythons.edit.files import copy_files, delete_files
from wheellock.pythons.edit.overrides import uncovered_settings
from wheellock.pythons.edit.references import breaches
from wheellock.pythons.edit.revision import Corrections
from wheellock.pythons.edit.summary import add_job_summary
from wheellock.pythons.edit.verdicts import LEFT, LOOK, verdict
from wheellock.pythons.reading.document import Document
from wheellock.pythons.reading.repository import Repository
from wheellock.pythons.reading.version_files import VersionFiles
from wheellock.pythons.sites.folding import folded
from wheellock.pythons.sites.spellings import find_mentions, search_mentions
from wheellock.pythons.supported import stated_pythons
from wheellock.pythons.syntax.file_kinds import GENERATED, PROSE, kind_by_name, says_generated

# Tools that carry their own list of Pythons, with the files that may pin them and how they do.
_TOOLS_WITH_LISTS = {
    "rules_python": (r"(^|/)(WORKSPACE|MODULE)[^/]*$", rb"rules_python"),
    "cibuildwheel": (r"^\.[^/]+/.*\.ya?ml$|^[^/]*\.(ya?ml|toml)$", rb"cibuildwheel ?(@|[=~<]=?)"),
}


def plan_add(
    config: Config,
    python: Python,
    progress: Progress,
    *,
    pythons: Sequence[Python],
    shipped: Sequence[Python] | None = None,
    locks: Collection[Path] = (),
    files: Sequence[str] | None = None,
) -> tuple[Report, Plan]:
    """The keyword arguments are the project's, as they are now."""
    with progress.task(f"finding where to add {python}"):
        repository = Repository(config, files, locks)
        lines = {other.version for other in pythons if other != python}
        is_second = len(lines) == 1 and bool(locks or stated_pythons(config, files))
        return _Planner(
            repository, Addition(python, pythons, is_second), _only_tested(pythons, shipped) - {python}
        ).run()


def plan_drop(
    config: Config,
    python: Python,
    progress: Progress,
    *,
    pythons: Sequence[Python],
    shipped: Sequence[Python] | None = None,
    locks: Collection[Path] = (),
    files: Sequence[str] | None = None,
) -> tuple[Report, Plan]:
    """The keyword arguments are the project's, as they are now."""
    with progress.task(f"finding where to drop {python}"):
        if list(pythons) == [python] and stated_pythons(config, files):
            message = f"{python} is the project's only Python"
            raise UsageError("last-python", message, fix="Add its successor first, with `wheellock python add`.")
        repository = Repository(config, files, locks, numeric_tests=True)
        return _Planner(repository, Removal(python, pythons, repository.names), _only_tested(pythons, shipped)).run()


class _Planner:
    """One add or drop, over all of a project's files."""

    def __init__(self, repository: Repository, change: Addition | Removal, only_tested: set[Python]) -> None:
        self._repository, self._change = repository, change
        self._shipped = [python for python in change.after if python not in only_tested]
        self._version_files = VersionFiles(repository)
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
        repository = self._repository
        editable = [name for name in repository.editable_names if name not in self._version_files.names]
        # Git searches the bulk of the project while the few files that can be edited are parsed.
        with ThreadPoolExecutor(1) as pool:
            search = pool.submit(repository.search, self._change.concerns)
            findings = list(self._visit(editable))
        seen = {*editable, *self._version_files.names}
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
        self._edited[document.name] = edit_file(document, self._change, self._corrections[document.name])

    def _copy_or_delete_files(self, plan: Plan) -> Iterator[Finding]:
        root = self._repository.root
        if isinstance(self._change, Addition):
            return copy_files(root, self._version_files, self._change, plan)
        return delete_files(root, self._version_files, self._change.python, self._files_in_use, plan)

    def _mend_references(self, plan: Plan) -> bool:
        """Takes back the edits that break something in another file. False once there are no more to take back."""
        before = {name for name in self._version_files.names if self._version_files.document(name)}
        after = before ^ {change.path.relative_to(self._repository.root).as_posix() for change in plan}
        again, in_use = set(), len(self._files_in_use)
        edited = list(self._edited.values())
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
        repository = self._repository
        names = (name for name in repository.editable_names if name not in self._version_files.names)
        documents = repository.documents(name for name in names if _may_fail_check(name) and not self._only_pins(name))
        revised = (self._edited[one.name].after if one.name in self._edited else one for one in documents)
        warned = {finding.path for finding in said if finding.code == LOOK}
        return [
            warning("left-to-do", finding.message, finding.path, finding.line, finding.fix)
            for finding in drift(revised, self._change.after, self._shipped)
            if finding.severity is Severity.ERROR and finding.path not in warned
        ]

    def _only_pins(self, name: str) -> bool:
        """Whether it is a workflow that names one supported Python and no other, as most do. It needs no parsing."""
        if not name.startswith(".github/") or name in self._edited:
            return False
        text = self._repository.read(name).decode(errors="replace")
        versions = {mention.python.version for mention in find_mentions(text)}
        is_supported = versions <= {python.version for python in self._change.after}
        return len(versions) < 2 and is_supported and "REQUIRES_PYTHON" not in text and "\0" not in text


def _only_tested(pythons: Sequence[Python], shipped: Sequence[Python] | None) -> set[Python]:
    return set(pythons) - set(shipped or pythons)


def _may_fail_check(name: str) -> bool:
    """Documents only ever warn, and so do Python scripts but those of setuptools and nox."""
    kind = kind_by_name(name)
    return kind is not PROSE and (kind.name != "python" or "setup" in name or "nox" in name)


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
                message = f"{tool} knows only the Pythons of its day, so {python} may need a newer release of it"
                yield warning("tool-may-be-old", message, repository.root / name, line)
                break
