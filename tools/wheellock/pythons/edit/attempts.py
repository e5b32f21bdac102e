"""Edits one file, again and again, until what the edit means is sound."""

from collections.abc import Sequence

from wheellock.core.findings import Finding
from wheellock.pythons.edit.checks.edited import EditedFile
from wheellock.pythons.edit.checks.halves import half_done
from wheellock.pythons.edit.checks.meaning import (
    Harm,
    JobChange,
    Remedy,
    harms_of_add,
    harms_of_drop,
    job_changes,
    lost_kinds,
    shortfall,
    unused_release,
)
from wheellock.pythons.edit.revision import Corrections, Revision
from wheellock.pythons.edit.rules.adding import Addition
from wheellock.pythons.edit.rules.dropping import Removal
from wheellock.pythons.edit.verdicts import LOOK, verdict
from wheellock.pythons.reading.document import Document
from wheellock.pythons.sites.jobs import JobGroup
from wheellock.pythons.syntax.tree import FormatError

# Enough to try the other treatment of a record, then to leave the record, and then its whole group.
_ATTEMPTS = 5


def edit_file(document: Document, change: Addition | Removal, corrections: Corrections) -> EditedFile:
    reason = "its jobs could not be shown to stay the same"
    for _ in range(_ATTEMPTS):
        revision = Revision(document, corrections)
        change.revise(revision)
        if torn := revision.half_moved_words():
            corrections.hold.update(dict.fromkeys(torn, "only a part of this name could be moved"))
            continue
        if unfinished := half_done(revision, change):
            corrections.hold.update(unfinished)
            continue
        if not (revised := revision.finish()):
            reason = "editing this file would have changed more than its Pythons"
            break
        if revised is document and isinstance(change, Removal):
            return EditedFile(document, document, list(revision.verdicts.values()))
        try:
            jobs = job_changes(document, revised, change)
        except FormatError as problem:
            reason = str(problem)
            break
        harms = [(one.before, harm) for one in jobs for harm in _harms(one, change, revision)]
        if not harms or revised is document:
            findings = [*revision.verdicts.values(), *_shortfalls(jobs, change, revision)]
            return EditedFile(document, revised, findings, jobs)
        _correct(corrections, harms)
    untouched = Revision(document, Corrections(hold={document.source.root: reason}))
    change.revise(untouched)
    return EditedFile(document, document, list(untouched.verdicts.values()))


def _harms(jobs: JobChange, change: Addition | Removal, revision: Revision) -> list[Harm]:
    if jobs.before.estimated or not (jobs.gained or jobs.lost):
        return []
    return list(harms_of_add(jobs, change) if isinstance(change, Addition) else harms_of_drop(jobs, change, revision))


def _correct(corrections: Corrections, harms: Sequence[tuple[JobGroup, Harm]]) -> None:
    """Each record gets one other treatment. After that it is left alone, and after that its group is."""
    tried, held = corrections.move | corrections.remove, set(corrections.hold)
    for group, harm in harms:
        if not harm.record or harm.record in held:
            # The first cause says more than what followed from it.
            within = (
                why for one, why in corrections.hold.items() if any(node.holds(one.start) for node in group.nodes)
            )
            corrections.hold.update(dict.fromkeys(group.nodes, next(within, harm.reason)))
        elif harm.record in tried or harm.remedy is Remedy.HOLD:
            corrections.hold.setdefault(harm.record, harm.reason)
        else:
            (corrections.move if harm.remedy is Remedy.MOVE else corrections.remove).add(harm.record)


def _shortfalls(changes: Sequence[JobChange], change: Addition | Removal, revision: Revision) -> list[Finding]:
    """What is worth a warning, though no reason to leave the edit unmade."""
    document, findings = revision.document, []
    for jobs in (jobs for jobs in changes if jobs.before.nodes):
        if isinstance(change, Addition):
            message = shortfall(jobs, change, revision)
        elif jobs.before.estimated:
            message = next((harm.reason for harm in lost_kinds(jobs, change.python)), None)
        else:
            message = unused_release(jobs, change.python)
        if message:
            line = document.source.line_at(jobs.before.nodes[0].start)
            findings.append(verdict(LOOK, message, document.file.path, line))
    return findings
