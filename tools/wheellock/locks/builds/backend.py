"""Runs a project's build backend, in an environment of its own, as far as it takes to get the metadata."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wheellock.core.secrets import redact
from wheellock.index.installer import Installer
from wheellock.index.metadata import Metadata, parse_metadata
from wheellock.locks.builds.repositories import without_repository
from wheellock.system.environments import Environment
from wheellock.system.process import Completed, run
from wheellock.system.uv import clean_environment

_LONGEST_BUILD = 1800
_LINES_SHOWN = 12
# A traceback's frames, but for the last one, which is where it went wrong.
_OUTER_FRAMES = re.compile(
    r"""
    ^(?: Traceback\ \(most\ recent\ call\ last\):\n
       | \ \ File\ .*\n (?:\ {4}.*\n)* (?=\ \ File\ )  # a frame with its source lines, before another
       | \ +[~^]+\n                                    # the marks under a source line
    )""",
    re.MULTILINE | re.VERBOSE,
)


class BuildError(Exception):
    """A step of a build failed. It holds the step's output."""

    def last_lines(self, scratch: Path) -> str:
        """With no credential, and no name of the temporary folder."""
        output = redact(str(self)).replace(f"{scratch}{os.sep}", "")
        lines = _OUTER_FRAMES.sub("", output).splitlines()
        return "\n".join([line for line in lines if line.strip()][-_LINES_SHOWN:])


def check(done: Completed) -> None:
    if done.timed_out:
        raise BuildError(f"{done.output}\nIt was stopped after {_LONGEST_BUILD // 60} minutes.")
    if not done.ok:
        raise BuildError(done.output or f"It ended with status {done.status}, and said nothing.")


class Backend:
    """The build backend of one source folder. ``constraints`` limit the versions of whatever it needs."""

    def __init__(self, environment: Environment, installer: Installer, constraints: Sequence[str]) -> None:
        self._environment, self._installer, self._constraints = environment, installer, constraints

    def metadata_of(self, source: Path) -> Metadata:
        from build import BuildBackendException, BuildException, ProjectBuilder
        from pyproject_hooks import BuildBackendWarning

        # A backend's warnings are for its package's authors. Added, not scoped: catch_warnings is not safe in threads.
        warnings.filterwarnings("ignore", category=BuildBackendWarning)
        if (source / "setup.cfg").exists() and not (source / "setup.py").exists():
            (source / "pyproject.toml").touch()  # Without either, the folder would not count as a project.
        try:
            builder = ProjectBuilder(source, str(self._environment.python), self._run_hook)
            self._install(builder.build_system_requires)
            self._install(builder.get_requires_for_build("wheel"))
            folder = builder.metadata_path(self._environment.root / "metadata")
        except BuildException as problem:
            raise BuildError(str(problem)) from None
        except BuildBackendException as problem:
            # It wraps whatever a hook raised, which for a backend that cannot be imported holds a traceback.
            cause = problem.exception
            raise BuildError(getattr(cause, "traceback", None) or str(cause)) from None
        return parse_metadata(Path(folder, "METADATA").read_bytes())

    def _install(self, requirements: Iterable[str]) -> None:
        if wanted := sorted(requirements):
            constraints = self._environment.root / "build-constraints.txt"
            constraints.write_text("\n".join(self._constraints), encoding="utf-8")
            # As URLs, since uv splits these paths at spaces. The second is for sdists among the requirements.
            options = ["--constraints", constraints.as_uri(), "--build-constraints", constraints.as_uri()]
            check(self._installer.install(self._environment, [*(options if self._constraints else ()), "--", *wanted]))

    def _run_hook(
        self, cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        path = os.pathsep.join([str(self._environment.scripts), os.environ.get("PATH", os.defpath)])
        # An old setup.py installs its setup_requires with a pip of its own.
        with self._installer.mounted() as mount:
            env = {**without_repository(clean_environment()), **mount.variables, "PATH": path, **(extra_environ or {})}
            done = run(cmd, cwd=Path(cwd) if cwd else None, env=env, timeout=_LONGEST_BUILD)
        check(done)
