"""The outcome of editing one file, which the checks across files take up."""

from collections.abc import Sequence

from msgspec import Struct

from wheellock.core.findings import Finding
from wheellock.pythons.edit.checks.meaning import JobChange
from wheellock.pythons.reading.document import Document


class EditedFile(Struct, frozen=True):
    """A file before and after, with what was said of it. ``after`` is ``before`` if nothing changed."""

    before: Document
    after: Document
    findings: Sequence[Finding]
    jobs: Sequence[JobChange] = ()
