"""One lock to bring up to date: its inputs, its style, and what it holds now."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.config import Config
from wheellock.core.findings import Finding
from wheellock.core.plan import Change, Plan
from wheellock.core.target import Target
from wheellock.core.text import TextFile, read_text
from wheellock.index.lock_lines import LockAddresses
from wheellock.locks.files import LockFile
from wheellock.locks.formats.header import Header, read_header
from wheellock.locks.formats.line_ends import with_line_ends_of
from wheellock.locks.formats.model import Lock, Pin, is_pylock
from wheellock.locks.formats.reading import included_locks, parse_requirements
from wheellock.locks.formats.requirements import LockDocument
from wheellock.locks.formats.style import UNSAFE_PACKAGES, LockStyle, foreign_style, own_style
from wheellock.locks.inputs.model import Inputs
from wheellock.locks.locations import named
from wheellock.locks.options import LockOptions
from wheellock.locks.relock.index_lines import index_lines

if TYPE_CHECKING:
    from wheellock.index.metadata import Metadata
    from wheellock.locks.resolve.request import Resolution


class LockJob:
    """One lock in one run. Everything is read on first use, so that a lock whose digest matches is never parsed."""

    def __init__(self, config: Config, options: LockOptions, file: LockFile, inputs: Inputs, overlay: Plan) -> None:
        self.config, self.options, self.file, self.inputs = config, options, file, inputs
        self.path, self.family = file.path, file.family
        self._overlay = overlay
        # The job before any guess was settled, as the next run will start with it.
        self.first = self
        # With what only a download or a build could tell, once the resolver has found that out.
        self.complete_inputs = inputs
        self.text: TextFile | None = read_text(file.path) if file.exists else None
        self.header = read_header(self.text.text) if self.text else Header()

    @property
    def is_own(self) -> bool:
        """Whether the lock has, or is to get, wheellock's header."""
        return self.style.tool == "wheellock"

    @property
    def is_universal_by_guess(self) -> bool:
        provenance = self.file.provenance
        if not (self.family.universal and provenance.may_be_for_one_target):
            return False
        is_configured = any(each.universal and each.describes(self.family) for each in self.config.settings.lock)
        return not (is_configured or provenance.noted.switch("universal") or provenance.command.values("environments"))

    @property
    def exclude_newer(self) -> str | None:
        return self.family.exclude_newer or self.config.settings.exclude_newer

    @cached_property
    def document(self) -> LockDocument:
        """Empty for a lock in another format."""
        return LockDocument("", (), 0) if self._is_toml or not self.text else parse_requirements(self.text)

    @property
    def _is_toml(self) -> bool:
        return is_pylock(self.path) or self.file.is_uvs

    @cached_property
    def old(self) -> Lock:
        """What the file itself holds."""
        lock = self.file.read() if self.text and self._is_toml else self.document.lock
        return self.with_names(lock)

    def with_names(self, lock: Lock) -> Lock:
        """A line that is only a path or an address takes its package's name from the inputs."""
        return replace(lock, pins=tuple(named(pin, self.complete_inputs) for pin in lock.pins))

    @cached_property
    def included(self) -> dict[Path, Lock]:
        """The locks that this one brings in with -r, as they will be once earlier locks are written."""
        return included_locks(self.path, self.old, self._overlay.read)

    @cached_property
    def included_pins(self) -> list[Pin]:
        return [
            replace(named(pin, self.complete_inputs), line=None) for lock in self.included.values() for pin in lock.pins
        ]

    @cached_property
    def style(self) -> LockStyle:
        """That of the lock or, for a new one, of its sibling, as the settings and flags change it."""
        style, family = self.recorded_style, self.family
        tool = None if family.header == "none" else family.header or style.tool
        deleted, omitted = style.deleted | self._unlisted_project, style.omitted
        if "omit" in self.file.flagged:
            # The flag replaces what the lock remembers, but not what pip-compile leaves out unasked.
            omitted = omitted & UNSAFE_PACKAGES if style.tool != "uv" else frozenset()
        return replace(
            style,
            tool=tool,
            hashes=is_pylock(self.path) or (style.hashes if family.hashes is None else family.hashes),
            extras=style.extras if family.strip_extras is None else not family.strip_extras,
            omitted=omitted | deleted | frozenset(map(canonicalize_name, family.omit)),
            deleted=deleted,
        )

    @property
    def _unlisted_project(self) -> set[str]:
        """pip-compile writes `-e .` with a path of its own machine, so many delete that line. Its credits stay."""
        entries = self.complete_inputs.entries
        itself = {each.name for each in entries if each.tree and each.tree.folder == self.config.root}
        if not itself or self.header.tool != "pip-compile":
            return set()
        credited = {name for pin in self.old.pins for name in pin.via}
        return (itself & credited) - self.old.names - self.old.omitted - {pin.name for pin in self.included_pins}

    @cached_property
    def addresses(self) -> LockAddresses:
        """A new lock may hold what its sibling does."""
        model = self.file.provenance.model
        text = self.text or (read_text(model) if model else None)
        return LockAddresses(self.config.settings.index.public, text.text if text else "")

    @cached_property
    def index_lines(self) -> tuple[str, ...]:
        return index_lines(self.config, self.inputs, self.path, self.addresses)

    def lacks_extras(self, old: Pin, new: Pin) -> bool:
        """
        Whether a line of a lock that keeps extras has lost one. Other tools leave some out for reasons of their own,
        but pip-compile none that an input names.
        """
        missing = set(new.extras - old.extras)
        if not missing or not self.style.extras or old.url or is_pylock(self.path):
            return False
        if self.is_own:
            return True
        asking = (each for each in self.complete_inputs.entries if each.name == old.name and not each.constraint)
        named = {canonicalize_name(extra) for entry in asking for extra in entry.requirement.extras}
        return self.style.tool == "pip-compile" and not missing.isdisjoint(named)

    def completed(self, inputs: Inputs) -> "LockJob":
        if inputs is self.inputs:
            return self
        job = self.for_file(self.file)
        job.complete_inputs = inputs
        return job

    def for_file(self, file: LockFile) -> "LockJob":
        job = LockJob(self.config, self.options, file, self.inputs, self._overlay)
        job.first = self.first
        return job

    def for_target(self, target: Target) -> "LockJob":
        return self.for_file(replace(self.file, targets=(target,)))

    def change(self, text: str) -> Change:
        """``text`` with the encoding and line ends that the lock has now. A new one has its sibling's line ends."""
        assert not self.file.is_uvs, "only uv writes its lock"
        if self.text is None:
            model = self.file.provenance.model
            return Change(self.path, None, text.replace("\n", read_text(model).newline if model else "\n").encode())
        if text == self.header.comment + self.header.body or text == self.document.text:
            return Change(self.path, self.text.data, self.text.data)
        return Change(self.path, self.text.data, self.text.encode(with_line_ends_of(self.text, text)))

    @cached_property
    def recorded_style(self) -> LockStyle:
        provenance = self.file.provenance
        if provenance.is_own:
            return own_style(provenance.command)
        if is_pylock(self.path):
            return LockStyle()
        if self.text and (self.document.statements or self.header.tool):
            return foreign_style(self.header, provenance.command, self.document)
        if provenance.model:
            return foreign_style(provenance.header, provenance.command, parse_requirements(read_text(provenance.model)))
        return LockStyle()


class Outcome(msgspec.Struct, frozen=True):
    """The result of one job."""

    job: LockJob
    findings: tuple[Finding, ...] = ()
    # The lock as it should be; None where nothing was resolved.
    lock: Lock | None = None
    # Its text, with LF line ends; None where that is not known.
    text: str | None = None
    # Why the job could not be done.
    obstacle: Finding | None = None
    # One for each target, but none for a universal lock.
    resolutions: "tuple[Resolution, ...]" = ()
    # For a universal lock: that of its pins.
    metadata: "tuple[Metadata, ...]" = ()
