"""The entry point of this package: the metadata of sdists, folders and repositories, by a build where need be."""

import contextlib
import os
import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path

from msgspec.structs import replace
from packaging.utils import canonicalize_name

from wheellock.core.addresses import expand, local_path, without_user
from wheellock.core.errors import CannotRunError, InputError
from wheellock.core.plan import Plan
from wheellock.core.platform import host_platform
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.requirements import parse_version
from wheellock.core.wording import shown
from wheellock.index.client import IndexClient
from wheellock.index.files import File, split_filename
from wheellock.index.installer import Installer
from wheellock.index.metadata import Metadata
from wheellock.index.once import Once
from wheellock.index.store import Store
from wheellock.locks.builds.backend import Backend, BuildError
from wheellock.locks.builds.copies import LocalTree, unpack
from wheellock.locks.builds.repositories import Remote
from wheellock.locks.inputs.entries import UNNAMED
from wheellock.locks.inputs.model import Conventions, Entry, GitRepository, Inputs, StatedMetadata
from wheellock.locks.inputs.reader import InputReader
from wheellock.system.environments import create_environment
from wheellock.system.interpreters import Interpreter, find_interpreter, how_to_get, installed_pythons, own_interpreter

_STATE_THEM = "Or state the dependencies in its pyproject.toml, under [project]."
_CONSTRAINT_VARIABLES = ("PIP_BUILD_CONSTRAINT", "UV_BUILD_CONSTRAINT")
_LOOKS_AT_PYTHON = re.compile(rb"version_info|sys\.(?:hex)?version|python_version(?:_tuple)?\(")
# Targets ask side by side, each through a builder of its own.
_this_run: Once[Metadata] = Once()


class Builder:
    """
    A source of metadata that builds on this host, under ``python``. Each result is cached.

    ``constraints`` and ``allow`` limit what a backend itself is given. Without ``may_build`` nobody's code is run.
    """

    def __init__(
        self,
        index: IndexClient,
        python: Python,
        progress: Progress,
        *,
        constraints: Sequence[Entry] = (),
        allow: Callable[[File], bool] | None = None,
        may_build: bool = True,
    ) -> None:
        self.index, self._python, self._progress = index, python, progress
        self._given_constraints, self._allow, self._may_build = constraints, allow, may_build

    def sdist_metadata(self, name: str, file: File) -> Metadata:
        pin = "==".join(filter(None, (name, split_filename(file.filename)[1])))
        declare = f'Or declare its dependencies under [tool.wheellock.dependencies], as "{pin}" = [...].'

        def build() -> Metadata:
            self._permit(file.filename, declare)
            interpreter = self._interpreter(f"{name} ({file.filename})", declare)
            with self._building(file.filename, interpreter, f"Choose a version that has a wheel. {declare}") as scratch:
                source = unpack(self.index.downloads.path(file), scratch / "source") / file.subdirectory
                return self._run_backend(source, interpreter, scratch)

        return self._cached(f"{self.index.downloads.sha256(file)} {file.subdirectory}", self._python, build)

    def tree_metadata(self, entry: Entry) -> Metadata:
        """For a folder or a repository. Its name must be the entry's, unless that is yet to be named."""
        assert entry.tree
        if entry.tree.repository:
            metadata = self._repository_metadata(entry, entry.tree.repository, entry.tree.commit)
        else:
            assert entry.tree.folder
            stated = entry.tree.stated
            metadata = _if_complete(stated) or self.folder_metadata(entry.tree.folder, entry.tree.fingerprint, stated)
        is_namesake = entry.requirement.name == UNNAMED or canonicalize_name(metadata.name) == entry.name
        if not (is_namesake and parse_version(metadata.version)):
            place = without_user(entry.spelling or "")
            message = f"{place} holds {metadata.name} {metadata.version}, not a version of {entry.name}"
            raise InputError("wrong-package", message, entry.path, entry.line, "Correct the name or the address.")
        return metadata

    def folder_metadata(self, folder: Path, fingerprint: str, stated: StatedMetadata) -> Metadata:
        """By a build, in a copy. Whatever is ``stated`` stands, as it includes edits that are not on the disk yet."""
        # Where only the version is missing, one build serves every Python.
        interpreter = self.nearest_interpreter if stated.requires is None else own_interpreter()

        def built() -> Metadata:
            tree, what = LocalTree(folder), "the project" if folder == Path.cwd() else shown(folder)
            build = partial(self._build_tree, what, tree.copy, interpreter)
            return self._cached(f"{tree.state()} {fingerprint}", interpreter.python, build)

        metadata = _this_run.get((self.index, interpreter.python, folder, fingerprint), built)
        if stated.requires is not None:
            metadata = replace(metadata, requires=stated.requires, extras=stated.extras)
        return replace(metadata, requires_python=stated.requires_python or metadata.requires_python)

    @cached_property
    def nearest_interpreter(self) -> Interpreter:
        """The target's, or else the closest that is installed."""
        if interpreter := find_interpreter(self._python):
            return interpreter
        return find_interpreter(self._python.nearest(installed_pythons()) or self._python) or own_interpreter()

    @cached_property
    def _constraints(self) -> list[Entry]:
        """With those that the machine's variables name, as for pip and uv."""
        reader = InputReader(Inputs(conventions=Conventions(Path.cwd(), Path.cwd())), Plan())
        for value in filter(None, map(os.environ.get, _CONSTRAINT_VARIABLES)):
            for name in [value] if os.path.exists(value) else value.split():
                reader.read_file(local_path(name).absolute(), "--build-constraint")
        return [*self._given_constraints, *reader.inputs.build_constraints]

    def _repository_metadata(self, entry: Entry, repository: GitRepository, commit: str | None) -> Metadata:
        remote, what = Remote(entry, repository), without_user(repository.url)
        commit = commit or remote.commit(None)
        key = f"commit {commit} {repository.subdirectory}"

        def read() -> Metadata:
            with _scratch() as scratch, self._progress.task(f"fetching {what}"):
                folder = remote.check_out(commit, scratch / "source")
                stated = _stated_in_checkout(folder)
                if metadata := _if_complete(stated):
                    Store("builds", Metadata).save(key, metadata)  # It holds for every Python.
                    return metadata
                needs_target = stated.requires is None and looks_at_python(folder)
                interpreter = self._interpreter(what, _STATE_THEM) if needs_target else self.nearest_interpreter
                return self._build_tree(what, lambda _: folder, interpreter)

        return Store("builds", Metadata).load(key) or self._cached(key, self._python, read)

    def _build_tree(self, what: str, source_in: Callable[[Path], Path], interpreter: Interpreter) -> Metadata:
        """``source_in`` is given a scratch folder, and gives the folder to build."""
        self._permit(what, _STATE_THEM)
        with self._building(what, interpreter, f"Check that `pip install` can build it. {_STATE_THEM}") as scratch:
            return self._run_backend(source_in(scratch / "source"), interpreter, scratch)

    def _cached(self, source: str, python: Python, build: Callable[[], Metadata]) -> Metadata:
        limits = sorted(without_user(str(each.requirement)) for each in self._constraints)
        key = " ".join([source, str(python), str(host_platform()), *limits])

        def load_or_build() -> Metadata:
            store = Store("builds", Metadata)
            if not (metadata := store.load(key)):
                store.save(key, metadata := build())
            return metadata

        return _this_run.get((self.index, key), load_or_build)

    def _permit(self, what: str, other_way: str) -> None:
        if not self._may_build:
            message = f"only a build can tell what {what} depends on, and this command runs nobody's code"
            raise CannotRunError("needs-build", message, fix=f"Run `wheellock lock --check` first. {other_way}")

    def _interpreter(self, what: str, other_way: str) -> Interpreter:
        if interpreter := find_interpreter(self._python):
            return interpreter
        message = f"only a build under Python {self._python} can tell what {what} depends on, and none is here"
        raise CannotRunError("no-interpreter", message, fix=f"{how_to_get(self._python)} {other_way}")

    @contextlib.contextmanager
    def _building(self, what: str, interpreter: Interpreter, fix: str) -> Iterator[Path]:
        with _scratch() as scratch, self._progress.task(f"building {what} under {interpreter.python}"):
            try:
                yield scratch
            except BuildError as problem:
                message = f"{what} does not build under Python {interpreter.python}, so its dependencies are unknown:"
                raise CannotRunError("build-failed", f"{message}\n{problem.last_lines(scratch)}", fix=fix) from None

    def _run_backend(self, source: Path, interpreter: Interpreter, scratch: Path) -> Metadata:
        installer = Installer(self.index, allow=self._allow)
        constraints = [_constraint_line(each, installer) for each in self._constraints]
        return Backend(create_environment(interpreter, scratch / "env"), installer, constraints).metadata_of(source)


def looks_at_python(folder: Path) -> bool:
    """Whether a build may depend on the Python that runs it. Most do not."""
    return any(_LOOKS_AT_PYTHON.search(path.read_bytes()) for path in folder.glob("*.py"))


def _stated_in_checkout(folder: Path) -> StatedMetadata:
    from wheellock.locks.inputs.projects import poetry
    from wheellock.locks.inputs.projects.declarations import read_declarations
    from wheellock.locks.inputs.projects.metadata import stated_metadata
    from wheellock.locks.inputs.projects.model import ProjectFiles

    files = ProjectFiles(folder, Plan())
    stated = stated_metadata(read_declarations(files))
    # Poetry's paths and addresses are read apart from the requirements. Its backend puts them back together.
    sources = (each for listed in poetry.settings(files).sources.values() for each in listed)
    return replace(stated, requires=None) if any(not (each.index or each.group) for each in sources) else stated


def _if_complete(stated: StatedMetadata) -> Metadata | None:
    if not (stated.name and stated.version) or stated.requires is None:
        return None
    return Metadata(stated.name, stated.version, stated.requires_python, stated.requires, stated.extras)


def _constraint_line(entry: Entry, installer: Installer) -> str:
    """A file that it names is fetched by us, so that its credentials are not written down."""
    if not (url := entry.requirement.url):
        return str(entry.requirement)
    if place := entry.local or (entry.tree and entry.tree.folder):
        address = place.as_uri()
    else:
        address = url if entry.tree else installer.local_address(expand(url))
    return str(entry.requirement).replace(url, address)


@contextlib.contextmanager
def _scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="wheellock-", ignore_cleanup_errors=True) as folder:
        yield Path(folder)
