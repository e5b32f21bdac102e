"""Gets an sdist's dependencies by running its build backend under the target's real interpreter."""

import os
import sys
import tarfile
import tempfile
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wheellock.core.errors import CannotRunError
from wheellock.core.platform import host_platform
from wheellock.index.files import File, split_filename
from wheellock.index.gateway import NO_PROXY, serve
from wheellock.index.metadata import Metadata, parse_metadata
from wheellock.locks.resolve.offer import Offer
from wheellock.system.environments import Environment, create_environment
from wheellock.system.interpreters import Interpreter, find_interpreter, how_to_get
from wheellock.system.process import Completed, run
from wheellock.system.uv import clean_environment, run_uv

_LONGEST_BUILD = 1800
_LINES_SHOWN = 12


def build_metadata(name: str, file: File, offer: Offer) -> Metadata:
    """``offer`` supplies what the build itself needs."""
    from build import BuildBackendException, BuildException
    from pyproject_hooks import BuildBackendWarning

    # A backend's warnings are for its package's authors. Added, not scoped: catch_warnings is not safe in threads.
    warnings.filterwarnings("ignore", category=BuildBackendWarning)
    interpreter = _interpreter(name, file, offer)
    with tempfile.TemporaryDirectory(prefix="wheellock-", ignore_cleanup_errors=True) as folder:
        try:
            source = _unpack(file, offer, Path(folder, "source")) / file.subdirectory
            return _Build(create_environment(interpreter, Path(folder, "env")), offer).metadata_of(source)
        except (BuildException, BuildBackendException, _StepError) as problem:
            output = "\n".join(str(problem).splitlines()[-_LINES_SHOWN:])
            message = f"{file.filename} does not build for {offer.target}, so its dependencies are unknown:\n{output}"
            fix = f"Choose a version that has a wheel. {_declare(name, file)}"
            raise CannotRunError("build-failed", message, fix=fix) from None


def _interpreter(name: str, file: File, offer: Offer) -> Interpreter:
    target = offer.target
    native = target.platform.family == host_platform()
    if native and (interpreter := find_interpreter(target.python)):
        return interpreter
    message = f"only a build under Python {target} can tell what {name} ({file.filename}) depends on, and none is here"
    way = how_to_get(target.python) if native else f"Lock this target on a {target.platform} machine."
    raise CannotRunError("no-interpreter", message, fix=f"{way} {_declare(name, file)}")


def _declare(name: str, file: File) -> str:
    key = "==".join(filter(None, (name, split_filename(file.filename)[1])))
    return f'Or declare its dependencies in the settings, under [tool.wheellock.dependencies], as "{key}" = [...].'


def _unpack(file: File, offer: Offer, folder: Path) -> Path:
    """In a process of its own: among busy threads, its thousands of small writes would each wait their turn."""
    with offer.index.downloads.whole(file) as stream:
        safely = ["--filter", "data"] if hasattr(tarfile, "data_filter") else []  # From Python 3.11.4.
        program = ["zipfile"] if stream.read(2) == b"PK" else ["tarfile", *safely]
        _check(run([sys.executable, "-I", "-S", "-m", *program, "--extract", stream.name, folder]))
    contents = list(folder.glob("*"))
    return contents[0] if len(contents) == 1 and contents[0].is_dir() else folder


class _StepError(Exception):
    """Holds the output of a step that failed."""


class _Build:
    """Also the shelf from which the build's own requirements are installed."""

    def __init__(self, environment: Environment, offer: Offer) -> None:
        self._environment, self._offer = environment, offer
        self._files: dict[str, File] = {}

    def metadata_of(self, source: Path) -> Metadata:
        from build import ProjectBuilder

        builder = ProjectBuilder(source, str(self._environment.python), self._run_hook)
        self._install(builder.build_system_requires)
        self._install(builder.get_requires_for_build("wheel"))
        folder = builder.metadata_path(self._environment.root / "metadata")
        return parse_metadata(Path(folder, "METADATA").read_bytes())

    def filenames(self, name: str) -> list[str]:
        files = filter(None, (self._offer.file(name, version) for version in self._offer.project(name).releases))
        listed = {file.filename: file for file in files}
        self._files.update(listed)
        return list(listed)

    def content(self, name: str, filename: str) -> bytes:
        with self._offer.index.downloads.whole(self._files[filename]) as stream:
            return stream.read()

    def _install(self, requirements: Iterable[str]) -> None:
        if wanted := sorted(requirements):
            with serve(self) as url:
                options = ["--no-cache", "--python", str(self._environment.python)]
                done = run_uv(["pip", "install", *options, "--", *wanted], env={**NO_PROXY, "UV_INDEX_URL": url})
            _check(done)

    def _run_hook(
        self, cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        path = os.pathsep.join([str(self._environment.scripts), os.environ.get("PATH", os.defpath)])
        env = {**clean_environment(), "PATH": path, **(extra_environ or {})}
        _check(run(cmd, cwd=Path(cwd) if cwd else None, env=env, timeout=_LONGEST_BUILD))


def _check(done: Completed) -> None:
    if not done.ok:
        raise _StepError(done.output)
