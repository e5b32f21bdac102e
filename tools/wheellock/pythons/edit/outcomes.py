"""What an add or a drop comes to in each file, taken on its own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from msgspec import Struct

from wheellock.core.findings import Finding
from wheellock.core.plan import Change
from wheellock.pythons.check import ClosingCheck, Row, is_checked_strictly
from wheellock.pythons.edit.attempts import edit_file
from wheellock.pythons.edit.checks.calls import new_calls
from wheellock.pythons.edit.checks.edited import EditedFile
from wheellock.pythons.edit.checks.overrides import removes_variable
from wheellock.pythons.edit.checks.references import is_linked
from wheellock.pythons.edit.revision import Corrections
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.dropping import Removal
from wheellock.pythons.edit.summary import JobSummary, summarize_jobs
from wheellock.pythons.edit.verdicts import LEFT, LOOK, verdict
from wheellock.pythons.reading.document import Document
from wheellock.pythons.reading.repository import Repository, SharedName
from wheellock.pythons.sites.evidence import REACH
from wheellock.pythons.sites.spellings import Mention, search_mentions
from wheellock.pythons.syntax.file_kinds import GENERATED, says_generated


class Outcome(Struct, frozen=True):
    """
    One file's edit and findings, without its syntax trees. ``rows`` are its sites afterwards, for the closing check.

    A ``linked`` file defines or uses a name that another may, so its edit may have to be taken back.
    """

    name: str
    findings: Sequence[Finding] = ()
    change: Change | None = None
    jobs: JobSummary | None = None
    rows: Sequence[Row] = ()
    linked: bool = False


class FileEditor:
    """Edits one file at a time. It keeps the linked ones whole, as ``linked_files``, and lets go of the rest."""

    def __init__(
        self, repository: Repository, change: Addition | Removal, check: ClosingCheck, shared: Sequence[SharedName]
    ) -> None:
        self._repository, self._change, self._check, self._shared_names = repository, change, check, shared
        self.corrections: dict[str, Corrections] = defaultdict(Corrections)
        self.linked_files: dict[str, EditedFile] = {}

    def outcome(self, name: str, is_checked: bool = True) -> Outcome:
        """A file that ``is_checked`` may fail the closing check even if it names none of the Pythons concerned."""
        document = self._repository.mentioning(name, self._change.concerns)
        if not document:
            rows = self._rows_of_unedited(name) if is_checked and is_checked_strictly(name) else ()
            problem = self._repository.problems.get(name)
            return Outcome(name, [problem] if problem else (), rows=rows)
        if document.kind.is_spared:
            return Outcome(name, list(_never_edited(document, self._change)))
        if not document.kind.parse:
            return Outcome(name, edit_file(document, self._change, Corrections()).findings)
        return self._edit(document)

    def _edit(self, document: Document) -> Outcome:
        file = edit_file(document, self._change, self.corrections[document.name])
        findings, change, jobs = list(file.findings), None, None
        if file.after is not document:
            findings += _if_generated(document)
            change = Change(document.file.path, document.file.data, document.file.encode(file.after.text))
            jobs = summarize_jobs(file, self._change.gaining_or_losing)
        rows = self._check.rows(file.after) if self._check.may_fail(file.after) else ()
        if linked := document.name in self.linked_files or self._is_linked(file):
            self.linked_files[document.name] = file
        else:
            document.release()
        return Outcome(document.name, findings, change, jobs, rows, linked)

    def _is_linked(self, file: EditedFile) -> bool:
        shares_names = is_linked(file.before, self._shared_names)
        return shares_names or removes_variable(file) or bool(new_calls(file, self._change))

    def _rows_of_unedited(self, name: str) -> Sequence[Row]:
        if not (document := self._repository.document(name)):
            return ()
        is_in_doubt = self._check.may_fail(document) and self._repository.parses(document)
        rows = self._check.rows(document) if is_in_doubt else ()
        document.release()
        return rows


def _if_generated(document: Document) -> Iterator[Finding]:
    if says_generated(document.text):
        message = "edited, but a comment says that the file was generated"
        yield verdict(LOOK, message, document.file.path, 1, "If it still is, change its template too.")


def _never_edited(document: Document, change: Addition | Removal) -> Iterator[Finding]:
    is_stale = document.kind is GENERATED and document.file.path.suffix not in (".txt", ".c", ".cc", ".cpp", ".h")
    python = change.neighbour if is_stale and isinstance(change, Addition) else change.python
    mentions = (one for one in search_mentions(document.text, [python]) if one.named or one.joint == ".")
    if is_stale:
        # It may be full of other numbers, such as 3.14.
        mentions = (one for one in mentions if one.named or _follows_python(document.text, one))
    # A lock can name a Python thousands of times, so a file's first mention stands for all.
    for mention in islice(mentions, 1):
        place = document.file.path, document.text.count("\n", 0, mention.start) + 1
        if is_stale and "python" in document.source.lowered:
            yield verdict(LOOK, f"a generated file that names {python}", *place, "Generate it again.")
        else:
            yield verdict(LEFT, f"the whole file is {document.kind.name}", *place)


def _follows_python(text: str, mention: Mention) -> bool:
    return "python" in text[max(mention.start - REACH, 0) : mention.start].lower()
