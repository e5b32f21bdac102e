"""One lock to bring up to date: its inputs, and what it holds now."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import msgspec

from wheellock.core.addresses import is_path, local_path, without_password, without_token
from wheellock.core.config import Config
from wheellock.core.config.locks import LockFamily
from wheellock.core.findings import Finding
from wheellock.core.paths import relative
from wheellock.core.plan import Change
from wheellock.core.text import read_text
from wheellock.locks.files import LockFile, fill
from wheellock.locks.formats.header import read_header, render_header
from wheellock.locks.formats.model import Lock, Pin
from wheellock.locks.formats.reading import parse_lock
from wheellock.locks.inputs.model import ALL, Entry, Inputs
from wheellock.locks.options import LockOptions
from wheellock.system.digests import file_sha256

# Raise it when the same inputs would give another lock, so that old digests stop matching.
_DIGEST_VERSION = 1


class Job:
    def __init__(self, config: Config, options: LockOptions, file: LockFile, inputs: Inputs) -> None:
        self.config, self.options, self.file, self.inputs = config, options, file, inputs
        self.path, self.target = file.path, file.target
        self.text = read_text(file.path) if file.exists else None
        self.header = read_header(self.text.text if self.text else "")

    @cached_property
    def old(self) -> Lock:
        return parse_lock(self.text) if self.text else Lock()

    @cached_property
    def pins(self) -> dict[str, Pin]:
        return self.old.pins_for(self.target)

    @cached_property
    def entries(self) -> list[Entry]:
        return self.inputs.entries_for(self.target)

    @property
    def exclude_newer(self) -> str | None:
        return self.options.exclude_newer or self.config.settings.exclude_newer

    @property
    def is_fresh(self) -> bool:
        return self.header.digest is not None and self.header.digest == self._digest(self.header.body)

    @cached_property
    def option_lines(self) -> tuple[str, ...]:
        """What the project itself says about indexes and formats, in pip-compile's order."""
        inputs, index = self.inputs, self.config.settings.index
        main = inputs.index_url or index.url
        extras = [
            each for each in (*inputs.extra_index_urls, *index.extra_urls, *index.packages.values()) if each != main
        ]
        formats = [("--no-binary", inputs.no_binary), ("--only-binary", inputs.only_binary)]
        lines = [
            *["--no-index"] * inputs.no_index,
            *(f"--index-url {self._address(each, self.config.root)}" for each in filter(None, [main])),
            *(f"--extra-index-url {self._address(each, self.config.root)}" for each in extras),
            # pip looks for a folder of links beside the file that names it.
            *(f"--find-links {self._address(each, self.path.parent)}" for each in inputs.find_links),
            *(f"--trusted-host {each}" for each in inputs.trusted_hosts),
            *(f"{flag} {ALL}" for flag, names in formats if ALL in names),
            *(f"{flag} {name}" for flag, names in formats for name in sorted(names - {ALL})),
        ]
        return tuple(dict.fromkeys(lines))

    def change(self, body: str) -> Change:
        """Put ``body`` under a new header, with the line ends that the lock has now."""
        text = render_header(self.file.family.header, self.target, self._command(), self._digest(body)) + body
        if self.text is None:
            return Change(self.path, None, text.encode())
        return Change(self.path, self.text.data, self.text.encode(text.replace("\n", self.text.newline)))

    def _digest(self, body: str) -> str:
        """Indexes named by flags or by the machine are left out: a mirror does not make a lock stale."""
        entries = sorted(
            (str(each.requirement), each.via, sorted(each.hashes), file_sha256(each.local) if each.local else "")
            for each in self.inputs.entries
        )
        settings = self.config.settings
        rules = (self.option_lines, self.inputs.pre, self.inputs.prefer_binary, self.exclude_newer)
        parts = (_DIGEST_VERSION, str(self.target), entries, rules, settings.dependencies, settings.index.packages)
        return hashlib.sha256(msgspec.json.encode(parts, order="sorted") + body.encode()).hexdigest()[:32]

    def _command(self) -> str:
        family = self.file.filled_family
        if custom := os.environ.get("CUSTOM_COMPILE_COMMAND") or family.command:
            return re.sub(r"\S+", lambda word: without_password(word[0]), fill(custom, self.target))
        if family.header == "pip-compile":
            words = ["pip-compile", "--allow-unsafe", *_flags("constraint", family.constraints)]
            words += [*_flags("extra", family.extras), "--generate-hashes", "--no-emit-index-url"]
            words += [
                *_flags("output-file", [relative(self.path, self.config.root)]),
                "--strip-extras",
                *family.sources,
            ]
            return shlex.join(words)
        family, words = self.file.family, ["wheellock", "lock"]
        if family not in (self.config.settings.lock or [LockFamily()]):
            words += [*_flags("constraint", family.constraints), *_flags("extra", family.extras)]
            words += [*_flags("group", family.groups), *_flags("output-file", {family.output} - {LockFamily().output})]
            words += family.sources
        return shlex.join([*words, *_flags("exclude-newer", filter(None, [self.options.exclude_newer]))])

    def _address(self, location: str, folder: Path) -> str:
        if not is_path(location):
            return without_token(location)
        path = self.config.root / local_path(location)
        # A folder outside the project is no nearer by a relative path.
        spelled = relative(path, folder) if self.config.root.parent in path.parents else path.as_posix()
        return f'"{spelled}"' if " " in spelled else spelled


class Outcome(msgspec.Struct, frozen=True):
    """``lock`` and ``body`` are None where nothing was resolved. ``obstacle`` is why the job could not be done."""

    job: Job
    findings: list[Finding] = []
    lock: Lock | None = None
    body: str | None = None
    obstacle: Finding | None = None


def _flags(name: str, values: Iterable[str]) -> list[str]:
    return [f"--{name}={value}" for value in values]
