"""Renames one wheel: first decides, touching nothing; then writes."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import CannotRunError
from wheellock.core.findings import Finding, Severity, note, warning
from wheellock.core.wording import shown
from wheellock.system.digests import file_sha256
from wheellock.wheels.archive.directory import CONTROL_CHARACTER, DUPLICATE
from wheellock.wheels.contents import Wheel
from wheellock.wheels.model.distinfo import SIGNATURES, record_faults
from wheellock.wheels.model.scan import scan_wheel
from wheellock.wheels.rename import identity, metadata
from wheellock.wheels.rename.linux import faults_once_edited
from wheellock.wheels.rename.options import RenameOptions
from wheellock.wheels.rename.outcome import Action
from wheellock.wheels.rename.platforms import decide
from wheellock.wheels.rename.publish import Draft
from wheellock.wheels.rename.repack import Changes, Content, repack


class Job:
    """Raises InputError or CannotRunError where it cannot go on. Other faults of the wheel are in ``findings``."""

    def __init__(self, source: Path, options: RenameOptions) -> None:
        self._options = options
        self._fingerprint = _fingerprint(source)
        self.scan = scan = scan_wheel(source, hash_file=False)
        wheel = Wheel(scan, WheelSettings(exclude=options.exclude))
        self._info = wheel.dist_info
        self.decision = decide(wheel, options)
        self.earned_tag = self.decision.earned_tag
        self.findings = [flaw for flaw in scan.flaws if flaw.code in (DUPLICATE, CONTROL_CHARACTER)]
        causes = (*record_faults(scan), *self.decision.causes)
        self.findings += [cause.finding(source) for cause in causes if not cause.tolerable]
        self._name = replace(identity.new_identity(scan.name, options), platforms=self.decision.platforms)
        self.destination = (options.wheel_dir or source.parent) / str(self._name)
        self.bundled: list[str] = []

    @property
    def refused(self) -> bool:
        return any(finding.severity is Severity.ERROR for finding in self.findings)

    @property
    def stays_put(self) -> bool:
        return self.destination.name == self.scan.path.name and _same_folder(self.destination, self.scan.path)

    def carry_out(self) -> Action:
        """Afterwards ``scan`` describes the result, unless that is refused."""
        try:
            contents = {**self._edited_binaries(), **self._edited_metadata()}
            # A pure wheel is not ours to pack again, even where PyPI would refuse its zip structure.
            changed = contents or self._name != self.scan.name or (self.scan.flaws and self.earned_tag != "any")
            action = self._rewrite(contents) if changed else self._keep()
        except OSError as problem:
            message = f"cannot write to {shown(self.destination.parent) or '.'}: {problem.strerror}; the wheel is whole"
            fix = "Check the free space and permissions there and in the temporary folder, then run it again."
            raise CannotRunError("cannot-write", message, self.scan.path, fix=fix) from None
        if not self.refused:
            self.findings += [cause.finding(self.destination) for cause in self.decision.causes]
        return action

    def _edited_binaries(self) -> dict[str, Content]:
        if not (self.decision.needs or (self._options.strip and self.decision.elves)):
            return {}
        from wheellock.wheels.rename.bundle import Bundler

        with tempfile.TemporaryDirectory(prefix="wheellock-") as folder:
            bundler = Bundler(self.scan, self.decision, self._name, Path(folder), strip=self._options.strip)
            self.bundled = sorted(set(bundler.copies.values()))
            contents = bundler.contents(self._info)
        self.findings += bundler.warnings
        return contents

    def _edited_metadata(self) -> dict[str, Content]:
        scan, options, contents = self.scan, self._options, {}
        wheel = scan.read(name := f"{self._info}/WHEEL")
        if self._name.platforms != ("any",) and not metadata.states_tags(wheel, self._name):
            contents[name] = Content.of(metadata.retagged(wheel, self._name, was_pure="any" in scan.name.platforms))
        if options.name or options.version:
            old = scan.read(name := f"{self._info}/METADATA")
            new = metadata.reidentified(old, scan.name, options.name, options.version)
            contents |= {name: Content.of(new)} if new != old else {}
            self.findings += identity.leftovers(scan, self._name, new)
        return contents

    def _rewrite(self, contents: dict[str, Content]) -> Action:
        source, in_place = self.scan.path, self._options.wheel_dir is None
        changes = Changes(self._name, contents, identity.mover(self.scan, self._name), self._options.timestamp)
        with Draft(self.destination) as draft:
            with draft.open(self._fingerprint.mode if in_place and self._fingerprint else None) as file:
                result = repack(self.scan, changes, file)
            if any(content.facts for content in contents.values()):
                edited = Wheel(result, WheelSettings(exclude=(*self._options.exclude, *self.decision.excluded)))
                self.earned_tag = edited.earned_tag
                if faults := faults_once_edited(edited):
                    self.findings += [fault.finding(source) for fault in faults]
                    return Action.REFUSED
            self._check_source_unchanged()
            draft.publish(result.sha256, source, overwrite=in_place and self.stays_put)
        if in_place and not self.stays_put:
            source.unlink(missing_ok=True)
        self.findings += self._side_effects()
        self.scan = replace(result, path=self.destination)
        return Action.REWRITTEN if source.name == self.destination.name else Action.RENAMED

    def _keep(self) -> Action:
        source, stays_put = self.scan.path, self.stays_put
        sha256 = file_sha256(source)
        with Draft(self.destination) as draft:
            if stays_put:
                draft.sweep()
            else:
                with source.open("rb") as original, draft.open() as copy:
                    shutil.copyfileobj(original, copy)
                self._check_source_unchanged()
                draft.publish(sha256, source, overwrite=False)
        self.findings += [replace(flaw, severity=Severity.WARNING) for flaw in self.scan.flaws]
        self.scan = replace(self.scan, path=self.destination, sha256=sha256)
        return Action.UNCHANGED if stays_put else Action.COPIED

    def _check_source_unchanged(self) -> None:
        if _fingerprint(self.scan.path) not in (self._fingerprint, None):
            message = "the wheel changed while wheellock was reading it, so nothing was written"
            raise CannotRunError("changed-meanwhile", message, self.scan.path, fix="Run the command again.")

    def _side_effects(self) -> Iterator[Finding]:
        for need in self.decision.needs:
            if not need.source:
                message = f"removed the link from {need.file} to {need.library}"
                yield note("libpython-removed", message, self.destination)
        for name in SIGNATURES:
            if f"{self._info}/{name}" in self.scan.members:
                message = f"dropped {name}, which signs the old RECORD"
                yield warning("signature-dropped", message, self.destination, fix="Sign the wheel again.")


class _Fingerprint(NamedTuple):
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


def _same_folder(one: Path, other: Path) -> bool:
    return one.parent.is_dir() and one.parent.samefile(other.parent)
