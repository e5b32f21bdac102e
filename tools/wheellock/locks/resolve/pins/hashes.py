"""The hashes of a pin: sha256 of every file, and the old ones kept as evidence."""

from collections.abc import Iterator
from functools import cached_property

from wheellock.core.findings import Finding, Severity, error
from wheellock.core.wording import count, few
from wheellock.index.client import IndexClient
from wheellock.index.files import File
from wheellock.locks.formats.model import Pin, is_pylock
from wheellock.locks.resolve.candidates.cutoff import parse_cutoff
from wheellock.locks.resolve.pins.choice import Choice
from wheellock.locks.resolve.request import HashRules, Request

# In order of preference. pip refuses a whole pylock for an sdist of any other kind.
_PYLOCK_SDISTS = (".tar.gz", ".zip")


class Hashing:
    """The files of one pin that go in the lock, and how they differ from those that were locked before."""

    def __init__(self, request: Request, index: IndexClient, choice: Choice) -> None:
        self._request, self._downloads, self._choice = request, index.downloads, choice
        self._rules = request.hashes or HashRules()
        before = choice.before
        is_evidence = before is not None and self._is_same(before) and choice.name not in self._rules.accept
        self._evidence = before.hashes if before and is_evidence else frozenset()
        # What the page gives. There are thousands of files in a lock, so each is looked at once.
        self._stated = [(file.sha256, file) for file in choice.files]
        self._line = before.line if before and request.locked else None

    def downloads(self) -> list[File]:
        """The files that must be read to be hashed, which is worth doing side by side."""
        unhashed = [file for digest, file in self._stated if not digest]
        return [*unhashed, self._choice.usable[0]] if self._rules.verify_downloads and self._stated else unhashed

    def sha256(self, file: File) -> str:
        return self._downloads.sha256(file, verify=self._is_verified(file))

    @cached_property
    def files(self) -> dict[str, File]:
        """Those that go in the lock, by sha256."""
        if not self._evidence or not self._request.locked or self._rules.refresh:
            return self._eligible
        if self._evidence >= self._eligible.keys():
            return self._eligible
        known = {digest: file for digest, file in self._eligible.items() if digest in self._evidence}
        return known if self._serves_target(known) else self._eligible

    def findings(self) -> Iterator[Finding]:
        choice, path = self._choice, self._request.path
        if not choice.files:
            return
        late = [self._eligible[digest].filename for digest in sorted(self._eligible.keys() - self._evidence)]
        limiting = next((each for each in choice.entries if each.hashes), None)
        gone = sorted(self._evidence - self._published.keys())
        if gone and self._rules.tolerates_unlisted and self._is_target_file_locked():
            message = f"the index lists no file of {choice} for {count(len(gone), 'hash', 'hashes')} in the lock"
            fix = f"To drop such hashes, run `wheellock lock --accept-hashes {choice.name}`."
            yield Finding("hash-changed", Severity.WARNING, message, path, self._line, fix, cause="unlisted files")
        elif gone:
            message = f"a file of {choice} was replaced or removed since it was locked: none has hash sha256:{gone[0]}"
            message += f"; new: {few(late)}" if late else ""
            fix = f"Find out why. If it is sound, run `wheellock lock --accept-hashes {choice.name}`."
            yield error("hash-changed", message, path, self._line, fix)
        elif limiting and not self._serves_target(self.files):
            message = f"no file of {choice} for {self._request.target} has a hash that the input allows"
            yield error("hash-mismatch", message, limiting.path, limiting.line, "Correct the --hash, or find out why.")
        elif len(self.files) < len(self._eligible):
            message = f"{choice} has {count(len(late), 'file')} with no hash in the lock: {few(late, 2)}"
            fix = "Add all such files with `wheellock lock --refresh-hashes`."
            yield Finding("late-files", Severity.WARNING, message, path, self._line, fix, cause="late files")

    @cached_property
    def _published(self) -> dict[str, File]:
        """Every file of the version, by sha256, and those on other indexes that the lock has hashes of."""
        choice = self._choice
        published = {digest or self.sha256(file): file for digest, file in self._stated}
        if missing := self._evidence - published.keys():
            # pip-compile takes the hashes of a version from every index.
            for other in (choice.listing, *choice.listing.shadowed):
                theirs = {self.sha256(file): file for file in other.releases.get(choice.version, ())}
                published |= {digest: theirs[digest] for digest in missing & theirs.keys()}
        return published

    @cached_property
    def _eligible(self) -> dict[str, File]:
        files = self._published
        for entry in self._choice.entries:
            if entry.hashes:
                files = {digest: file for digest, file in files.items() if digest in entry.hashes}
        cutoff = parse_cutoff(self._request.rules.exclude_newer)
        # A pin that a cooldown spares may have no older file.
        if cutoff and not cutoff.excludes(self._choice.usable[0]):
            too_new = {digest for digest, file in files.items() if cutoff.excludes(file)} - self._evidence
            files = {digest: file for digest, file in files.items() if digest not in too_new}
        return self._for_pylock(files) if is_pylock(self._request.path) and not self._choice.address else files

    def _for_pylock(self, files: dict[str, File]) -> dict[str, File]:
        """The format has no --no-binary or --only-binary, and room for one sdist."""
        name, forbids = self._choice.name, self._request.inputs.forbids
        allowed = {digest: file for digest, file in files.items() if not forbids(name, wheel=file.is_wheel)}
        wheels = {digest: file for digest, file in allowed.items() if file.is_wheel}
        suffixes = _PYLOCK_SDISTS if self._serves_target(wheels) else (*_PYLOCK_SDISTS, "")
        for suffix in suffixes:
            for digest in sorted(allowed.keys() - wheels.keys()):
                if allowed[digest].filename.endswith(suffix):
                    return {**wheels, digest: allowed[digest]}
        return wheels

    def _is_verified(self, file: File) -> bool:
        return self._rules.verify_downloads and file.filename == self._choice.usable[0].filename

    def _is_target_file_locked(self) -> bool:
        return self.sha256(self._choice.usable[0]) in self._evidence

    def _is_same(self, before: Pin) -> bool:
        if before.version is None:
            return before.url == self._choice.url
        return before.version == self._choice.version and bool(before.url) == bool(self._choice.url)

    def _serves_target(self, files: dict[str, File]) -> bool:
        usable = {file.filename for file in self._choice.usable}
        return any(file.filename in usable for file in files.values())
