"""Renames one wheel: first decides, then writes."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import CannotRunError
from wheellock.core.findings import Finding, Severity, note, warning
from wheellock.core.wording import shown
from wheellock.system.digests import file_sha256
from wheellock.system.transaction import sync_folder
from wheellock.wheels.archive.directory import CONTROL_CHARACTER, DUPLICATE
from wheellock.wheels.model.distinfo import SIGNATURES, record_faults
from wheellock.wheels.model.scan import Scan, scan_wheel
from wheellock.wheels.platforms.audited import AuditedWheel
from wheellock.wheels.rename.bundling.backend import BundlingBackend, CannotBundleError, copy_names
from wheellock.wheels.rename.findings import findings_of
from wheellock.wheels.rename.identity.names import mover, new_identity
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.rename.output.head_start import HeadStart
from wheellock.wheels.rename.output.publish import Draft
from wheellock.wheels.rename.output.repack import MemberContent, WheelChanges, repack
from wheellock.wheels.rename.output.wheel_file import retagged, states_tags
from wheellock.wheels.rename.results import RenameAction, RenamedWheel
from wheellock.wheels.rename.tags.decide import decide, faults_once_edited


class RenameJob:
    """
    The renaming of one wheel, decided when the job is made and written by ``carry_out``. ``source`` describes the
    input, and ``refusals`` say why it cannot be renamed. Raises InputError or CannotRunError where it cannot go on.
    ``cleanup`` removes any draft that is not used.
    """

    def __init__(self, path: Path, options: RenameOptions, cleanup: contextlib.ExitStack) -> None:
        self._options, self._cleanup = options, cleanup
        self._folder = options.wheel_dir or path.parent
        self._fingerprint = _fingerprint(path)
        # A wheel that is replaced keeps its permissions.
        self._mode = self._fingerprint.mode if self._fingerprint and not options.wheel_dir else None
        self._head_start = HeadStart(path, options, self._mode, cleanup)
        meanwhile = self._head_start.begin if self._head_start.is_worth_it else None
        self.source = source = scan_wheel(path, hash_file=False, meanwhile=meanwhile)
        wheel = AuditedWheel(source, WheelSettings(exclude=options.exclude))
        self._dist_info = wheel.dist_info
        name = new_identity(source.name, options)
        self._decision = decide(wheel, options, name.project)
        self._name = replace(name, platforms=self._decision.platforms)
        self.destination = self._folder / str(self._name)
        problems = (*record_faults(source), *self._decision.problems)
        self.refusals = [flaw for flaw in source.flaws if flaw.code in (DUPLICATE, CONTROL_CHARACTER)]
        self.refusals += findings_of([problem for problem in problems if not problem.tolerable], path)

    @property
    def stays_put(self) -> bool:
        path, folder = self.source.path, self.destination.parent
        return self.destination.name == path.name and folder.is_dir() and folder.samefile(path.parent)

    def carry_out(self) -> RenamedWheel:
        if self.refusals:
            return self.refused(self.refusals)
        try:
            contents, remarks = self._edited_metadata()
            result = self._rewrite(contents) if contents or self._must_repack() else self._keep()
        except CannotBundleError as refusal:
            return self.refused([refusal.problem.finding(self.source.path)])
        except OSError as problem:
            message = f"cannot write to {shown(self._folder)}: {problem.strerror}; the wheel is whole"
            fix = "Check the free space and permissions there and in the temporary folder, then run it again."
            raise CannotRunError("cannot-write", message, self.source.path, fix=fix) from None
        if result.action is RenameAction.REFUSED:
            return result
        findings = (*remarks, *result.findings, *findings_of(self._decision.problems, self.destination))
        return replace(result, findings=[replace(each, path=self.destination) for each in findings])

    def refused(self, findings: list[Finding]) -> RenamedWheel:
        path = self.source.path
        return RenamedWheel(
            path, path, RenameAction.REFUSED, findings, self._source_sha256(), self._decision.earned_tag
        )

    @property
    def _backend(self) -> BundlingBackend | None:
        """None where no binary and no module is to change."""
        backend = self._decision.backend
        return backend if backend and (backend.destinations or backend.text_members) else None

    def _must_repack(self) -> bool:
        # A pure wheel is not ours to pack again, even where PyPI would refuse its zip structure.
        has_flaws = bool(self.source.flaws) and self._decision.earned_tag != "any"
        return self._name != self.source.name or has_flaws or self._backend is not None

    def _edited_metadata(self) -> tuple[dict[str, MemberContent], list[Finding]]:
        """The members of dist-info that change, and warnings of where an old name or version lives on."""
        source, options, contents = self.source, self._options, {}
        old = source.read(member := f"{self._dist_info}/WHEEL")
        if self._name.platforms != ("any",) and not states_tags(old, self._name):
            new = retagged(old, self._name, was_pure="any" in source.name.platforms)
            contents[member] = MemberContent.of(new)
        if not (options.name or options.version):
            return contents, []
        from wheellock.wheels.rename.identity.leftovers import leftovers
        from wheellock.wheels.rename.identity.metadata import reidentified

        old = source.read(member := f"{self._dist_info}/METADATA")
        new = reidentified(old, source.name, options.name, options.version, options.successors)
        if new != old:
            contents[member] = MemberContent.of(new)
        return contents, list(leftovers(source, self._name, new))

    def _rewrite(self, contents: dict[str, MemberContent]) -> RenamedWheel:
        source, backend, earned_tag = self.source, self._backend, self._decision.earned_tag
        in_place, warnings = self._options.wheel_dir is None, []
        if backend:
            self._head_start.give_up()
        draft = self._head_start.draft or self._new_draft()
        with contextlib.closing(draft):
            if backend:
                from wheellock.wheels.rename.bundling.bundler import bundle

                edits = bundle(source, self._name, backend, draft.work_folder())
                contents, warnings = {**edits.contents, **contents}, edits.warnings
            changes = WheelChanges(self._name, contents, mover(source, self._name), self._options.timestamp)
            written = repack(source, changes, draft)
            if backend:
                exclude = (*self._options.exclude, *backend.dependencies.excluded)
                audited = AuditedWheel(written, WheelSettings(exclude=exclude))
                if faults := faults_once_edited(audited, self._decision):
                    return self.refused(findings_of(faults, source.path))
                earned_tag = audited.earned_tag
            self._check_source_unchanged()
            draft.publish(self.destination, overwrite=in_place and self.stays_put)
        if in_place and not self.stays_put:
            # Else a power cut could keep the removal and lose the new name.
            sync_folder(self._folder)
            source.path.unlink(missing_ok=True)
        action = RenameAction.REWRITTEN if source.path.name == self.destination.name else RenameAction.RENAMED
        findings = [*findings_of(warnings, self.destination), *self._side_effects()]
        result = self._result(action, written, findings)
        return replace(result, earned_tag=earned_tag, bundled=copy_names(backend) if backend else {})

    def _keep(self) -> RenamedWheel:
        path, stays_put = self.source.path, self.stays_put
        sha256 = self._source_sha256()
        if not stays_put:
            with contextlib.closing(self._new_draft()) as draft, path.open("rb") as original:
                shutil.copyfileobj(original, draft.file)
                self._check_source_unchanged()
                draft.publish(self.destination)
        flaws = [replace(flaw, severity=Severity.WARNING) for flaw in self.source.flaws]
        action = RenameAction.UNCHANGED if stays_put else RenameAction.COPIED
        return self._result(action, replace(self.source, sha256=sha256), flaws)

    def _result(self, action: RenameAction, scan: Scan, findings: list[Finding]) -> RenamedWheel:
        path, earned_tag = self.destination, self._decision.earned_tag
        return RenamedWheel(
            self.source.path, path, action, findings, scan.sha256, earned_tag, scan=replace(scan, path=path)
        )

    def _new_draft(self) -> Draft:
        return Draft(self._folder, self._cleanup, self._mode, hash_file=self._options.hash_results)

    def _source_sha256(self) -> str:
        return file_sha256(self.source.path) if self._options.hash_results else ""

    def _check_source_unchanged(self) -> None:
        if _fingerprint(self.source.path) not in (self._fingerprint, None):
            message = "the wheel changed while wheellock was reading it, so nothing was written"
            raise CannotRunError("changed-meanwhile", message, self.source.path, fix="Run the command again.")

    def _side_effects(self) -> Iterator[Finding]:
        if backend := self._backend:
            for link in backend.dependencies.links:
                if not link.target:
                    yield note("libpython-removed", f"removed the link from {link.file} to {link.name}")
        for name in SIGNATURES:
            if f"{self._dist_info}/{name}" in self.source.members:
                message = f"dropped {name}, which signs the old RECORD"
                yield warning("signature-dropped", message, fix="Sign the wheel again.")


class _Fingerprint(NamedTuple):
    """Enough of a file's status to tell that it has been changed or replaced."""

    inode: int
    size: int
    changed: int
    mode: int


def _fingerprint(path: Path) -> _Fingerprint | None:
    try:
        facts = path.stat()
    except OSError:
        return None
    return _Fingerprint(facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_mode)
