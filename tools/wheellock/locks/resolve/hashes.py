"""The hashes of a pin: sha256 of every file, and the old ones kept as evidence."""

from collections.abc import Iterator
from functools import cached_property

from wheellock.core.addresses import without_password
from wheellock.core.findings import Finding, error, warning
from wheellock.core.wording import count, few
from wheellock.index.files import File
from wheellock.locks.formats.model import Pin, is_pylock
from wheellock.locks.resolve.graph import Node
from wheellock.locks.resolve.offer import Offer
from wheellock.locks.resolve.request import HashRules, Request


class Hashing:
    """``before`` is the package's pin in the old lock or, for a new lock, in its neighbour."""

    def __init__(self, request: Request, offer: Offer, node: Node, before: Pin | None) -> None:
        self._request, self._offer, self._node = request, offer, node
        self._rules = request.hashes or HashRules()
        self._name, self._version = node.release.name, node.release.version
        urls = (each.requirement.url for each in node.demands if each.path)
        self.url = next(map(without_password, filter(None, urls)), None)
        same = before and self._is_same(before)
        self._all = offer.project(self._name).releases[self._version]
        accepted = self._name in self._rules.accept
        self._evidence = before.hashes if before and same and not accepted else frozenset()
        self._line = before.line if before and request.locked else None

    def must_download(self) -> bool:
        return self._rules.verify_downloads or not all(file.sha256 for file in self._all)

    @cached_property
    def published(self) -> dict[str, File]:
        """Every file of the version, by sha256."""
        downloads, taken = self._offer.index.downloads, self._node.release.file
        verify = self._rules.verify_downloads
        return {downloads.sha256(file, verify=verify and file is taken): file for file in self._all}

    @cached_property
    def files(self) -> dict[str, File]:
        """Those that go in the lock."""
        known = {digest: file for digest, file in self._eligible.items() if digest in self._evidence}
        keep = self._request.locked and not self._rules.refresh and self._serves_target(known)
        return known if keep else self._eligible

    def findings(self) -> Iterator[Finding]:
        pin, path = f"{self._name} {self._version}", self._request.path
        late = [file.filename for digest, file in self._eligible.items() if digest not in self._evidence]
        if gone := sorted(self._evidence - self.published.keys()):
            message = f"a file of {pin} was replaced or removed since it was locked: none has hash sha256:{gone[0]}"
            message += f"; new: {few(late)}" if late else ""
            fix = f"Find out why. If it is sound, run `wheellock lock --accept-hashes {self._name}`."
            yield error("hash-changed", message, path, self._line, fix)
        elif not self._serves_target(self.files):
            entry = next(each for each in self._node.demands if each.hashes)
            message = f"no file of {pin} for {self._request.target} has a hash that the input allows"
            yield error("hash-mismatch", message, entry.path, entry.line, "Correct the --hash, or find out why.")
        elif len(self.files) < len(self._eligible):
            message = f"{pin} has {count(len(late), 'file')} with no hash in the lock: {few(late)}"
            yield warning("late-files", message, path, self._line, "Add them with `wheellock lock --refresh-hashes`.")

    @cached_property
    def _eligible(self) -> dict[str, File]:
        allowed = [each.hashes for each in self._node.demands if each.hashes]
        files = {
            digest: file
            for digest, file in self.published.items()
            if all(digest in each for each in allowed) and (digest in self._evidence or not self._offer.too_new(file))
        }
        # The format has room for one sdist.
        sdists = sorted((not f.filename.endswith(".tar.gz"), digest) for digest, f in files.items() if not f.is_wheel)
        for _, digest in sdists[1:] if is_pylock(self._request.path) else ():
            del files[digest]
        return files

    def _is_same(self, before: Pin) -> bool:
        if before.version is None:
            return before.url == self.url
        return before.version == self._version and bool(before.url) == bool(self.url)

    def _serves_target(self, files: dict[str, File]) -> bool:
        usable = {file.filename for file in self._offer.usable(self._name, self._version)}
        return any(file.filename in usable for file in files.values())
