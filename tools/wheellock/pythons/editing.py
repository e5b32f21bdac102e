"""Plans the edits that add a Python to a project, or drop one. Locks are left to the lock command."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from wheellock.core.config import Config
from wheellock.core.errors import UsageError
from wheellock.core.findings import Finding, note, warning
from wheellock.core.plan import Plan
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.pythons.edits.adding import Addition
from wheellock.pythons.edits.dropping import Removal
from wheellock.pythons.edits.revision import LEFT, LOOK, Revision
from wheellock.pythons.edits.version_files import VersionFiles
from wheellock.pythons.file_kinds import GENERATED, LOCK, says_generated
from wheellock.pythons.repository import Repository
from wheellock.pythons.sites.document import Document
from wheellock.pythons.sites.spellings import search_mentions
from wheellock.pythons.supported import declared_pythons, stated_pythons

# Tools that carry their own list of Pythons, and the files that pin them.
_TOOLS_WITH_LISTS = {
    "rules_python": r"(^|/)(WORKSPACE|MODULE)[^/]*$",
    "cibuildwheel": r"^\.[^/]+/.*\.ya?ml$|^[^/]*\.(ya?ml|toml)$",
}


def plan_add(config: Config, python: Python, progress: Progress) -> tuple[Report, Plan]:
    with progress.task(f"finding where to add {python}"):
        repository, plan = Repository(config), Plan()
        addition, files = Addition(python, declared_pythons(repository)), VersionFiles(repository)
        findings = [*_revise(repository, addition, files.names(), plan), *files.add(addition, plan)]
        reminders = _reminders(repository, python) if plan else ()
        return _report(repository, [*findings, *reminders], plan), plan


def plan_drop(config: Config, python: Python, progress: Progress) -> tuple[Report, Plan]:
    with progress.task(f"finding where to drop {python}"):
        repository, plan = Repository(config, dead_code=True), Plan()
        supported = declared_pythons(repository)
        if supported == [python] and stated_pythons(repository):
            message = f"{python} is the project's only Python"
            raise UsageError("last-python", message, fix="Add its successor first, with `wheellock python add`.")
        removal, files = Removal(python, supported, repository.names), VersionFiles(repository)
        findings = [*_revise(repository, removal, files.names(), plan), *files.drop(removal, plan)]
        return _report(repository, findings, plan), plan


def _revise(repository: Repository, change: Addition | Removal, spared: set[str], plan: Plan) -> Iterator[Finding]:
    names = [name for name in repository.names if name not in spared]
    for document in repository.documents(names, change.concerns):
        if document.kind.is_spared:
            yield from _never_edited(document, change)
            continue
        revision = Revision(document)
        change.revise(revision)
        if (text := revision.finish()) != document.text:
            plan.edit(document.file, text)
            if says_generated(document.text):
                message = "edited, but a comment says that the file was generated"
                yield warning(LOOK, message, document.file.path, 1, "If it still is, change its template too.")
        yield from revision.verdicts.values()


def _never_edited(document: Document, change: Addition | Removal) -> Iterator[Finding]:
    is_stale = document.kind is GENERATED and document.file.path.suffix != ".txt"
    python = change.neighbour if is_stale and isinstance(change, Addition) else change.python
    mentions = (one for one in search_mentions(document.text, [python]) if one.named or one.joint == ".")
    # A lock can name a Python thousands of times, so its first mention stands for all.
    for mention in islice(mentions, 1 if document.kind in (LOCK, GENERATED) else None):
        place = document.file.path, document.line_of(mention)
        if is_stale:
            yield warning(LOOK, f"a generated file that names {python}", *place, "Generate it again.")
        else:
            yield note(LEFT, f"the whole file is {document.kind.name}", *place)


def _reminders(repository: Repository, python: Python) -> Iterator[Finding]:
    for tool, files in _TOOLS_WITH_LISTS.items():
        for name in filter(re.compile(files).search, repository.names):
            lead, found, _ = repository.read(name).partition(tool.encode())
            if found:
                message = f"{tool} knows only the Pythons of its day, so {python} may need a newer release of it"
                yield warning("tool-may-be-old", message, repository.root / name, lead.count(b"\n") + 1)
                break


def _report(repository: Repository, findings: Iterable[Finding], plan: Plan) -> Report:
    unique = dict.fromkeys([*repository.problems.values(), *findings])
    report = Report(findings=sorted(unique, key=lambda found: (str(found.path), found.line or 0)))
    report.data["files"] = [{"path": change.path, "change": change.verb} for change in plan]
    return report
