"""Installs real packages under an index policy, through the gateway."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from wheellock.core.addresses import is_remote
from wheellock.core.errors import InputError
from wheellock.index.client import IndexClient
from wheellock.index.files import File, file_at
from wheellock.index.gateway import Mount, ServedFile
from wheellock.system.environments import Environment, cached_environment
from wheellock.system.interpreters import Interpreter
from wheellock.system.process import Completed
from wheellock.system.uv import run_uv


class Installer:
    """
    uv, given only what the policy allows. It sees no credential, and neither does a build that it starts.

    A package in ``pins`` is offered in that version alone. ``allow`` may withhold files, such as too new ones.
    """

    def __init__(
        self,
        index: IndexClient,
        *,
        pins: Mapping[str, Version] | None = None,
        allow: Callable[[File], bool] | None = None,
    ) -> None:
        self._index, self._packages = index, _Packages(index, pins or {}, allow)

    def install(self, environment: Environment, arguments: Sequence[str | Path]) -> Completed:
        """``uv pip install``. An index that is down, refuses us or sends the wrong bytes raises."""
        # uv would take a cached file by its name alone. With --refresh it asks the gateway, which compares hashes.
        caching = [] if "--no-cache" in arguments else ["--refresh"]
        with self.mounted() as mount:
            return run_uv(["pip", "install", "--python", environment.python, *caching, *arguments], env=mount.variables)

    @contextlib.contextmanager
    def mounted(self) -> Iterator[Mount]:
        """The same packages as an index, for another program."""
        sources = " ".join(map(str, self._index.policy))
        with self._index.gateway.mount(self._packages, path=hashlib.sha256(sources.encode()).hexdigest()[:16]) as mount:
            yield mount

    def local_address(self, url: str) -> str:
        """A file: address for a requirement's URL, so that its credentials stay with us. Others are given back."""
        if not is_remote(url):
            return url
        _, mark, fragment = url.partition("#")
        return self._index.downloads.path(file_at(url)).as_uri() + mark + fragment


def tool_environment(index: IndexClient, interpreter: Interpreter, requirements: Sequence[str]) -> Environment:
    """A cached environment with tools that wheellock runs. They come from the machine's index, not the project's."""

    def install(environment: Environment) -> Completed:
        return Installer(index.under(index.policy.for_tools())).install(environment, requirements)

    return cached_environment(interpreter, requirements, install)


class _Packages:
    """The gateway's back end for the real files of an index client."""

    def __init__(self, index: IndexClient, pins: Mapping[str, Version], allow: Callable[[File], bool] | None) -> None:
        self._index, self._pins, self._allow = index, pins, allow
        self._files: dict[str, File] = {}

    def files(self, name: str) -> list[ServedFile]:
        # Of two files with one name the first is served, as it is the one that was locked.
        files = {file.filename: file for file in filter(self._allow, reversed(self._offered(name)))}
        self._files.update(files)
        return [
            ServedFile(file.filename, file.requires_python, file.is_wheel, file.sha256, file.yanked or False)
            for file in files.values()
        ]

    def content(self, name: str, filename: str) -> Path:
        return self._index.downloads.path(self._files[filename])

    def metadata(self, name: str, filename: str) -> bytes:
        try:
            return self._index.metadata(self._files[filename]).render()
        except InputError as problem:
            if problem.finding.code != "bad-distribution":
                raise
            return b""  # uv passes over this version, which it may only have been looking ahead at.

    def _offered(self, name: str) -> list[File]:
        listing = self._index.project(name)
        if (pin := self._pins.get(name)) is None:
            return [file for files in listing.releases.values() for file in files]
        # A lock that another tool made may hold a version that only a later index has.
        return next((each.releases[pin] for each in (listing, *listing.shadowed) if pin in each.releases), [])
