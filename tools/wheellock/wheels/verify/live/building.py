"""Builds a wheel from an sdist, as an installer does for a user whom no wheel suits."""

import re
from collections.abc import Sequence
from pathlib import Path

from wheellock.core.secrets import redact
from wheellock.index.client import IndexClient
from wheellock.index.installer import Installer
from wheellock.system.cache import cache_folder
from wheellock.system.interpreters import Interpreter
from wheellock.system.process import Completed
from wheellock.system.uv import run_uv
from wheellock.wheels.model.sdist import Sdist
from wheellock.wheels.verify.checks.rule import ERROR, Rule
from wheellock.wheels.verify.live.install import cause_of, raise_for_machine_fault
from wheellock.wheels.verify.live.step import Step

BUILD_FAILED = Rule(
    "build-failed",
    ERROR,
    "No wheel can be built from the sdist, or the build gives another project or version.",
    "Pack every file that the build reads, and list its tools in build-system.requires. If it needs a compiler that "
    "this machine lacks, verify the sdist where it has one.",
)

_UNPACKED_IN = re.compile(r"[^\s'\"]*[/\\]\.tmp\w+[/\\][^/\\]+[/\\]")
_ERROR_LINE = re.compile(
    r"""
    ^ \s* (
        [\w.]+ (?: Error | Exception ) \b .*                                 # Python's.
      | (?: \S+:\  )? (?: fatal\  )? error:\  (?! Failed\ to\ build ) .*     # A compiler's or a backend's, not uv's.
    )
    """,
    re.VERBOSE | re.MULTILINE,
)


def build_wheel(
    sdist: Sdist, interpreter: Interpreter, index: IndexClient, siblings: Sequence[Path], folder: Path
) -> tuple[Step, Path | None]:
    """The backend sees no credential: its requirements come through the gateway."""
    arguments: list[str | Path] = ["build", "--wheel", "--no-sources", "--python", interpreter.path]
    arguments += ["--cache-dir", cache_folder("uv"), "--refresh", "--out-dir", folder]
    arguments += [f"--find-links={each.as_uri()}" for each in siblings]
    with Installer(index).mounted() as mount:
        timeout = sdist.settings.build_timeout
        done = run_uv([*arguments, sdist.path.absolute()], cwd=folder.parent, env=mount.variables, timeout=timeout)
    if done.ok:
        return Step("build", (), done.seconds), next(folder.glob("*.whl"))
    problem = BUILD_FAILED.problem(f"no wheel can be built from it: {_UNPACKED_IN.sub('', _cause(done, timeout))}")
    return Step("build", [problem], done.seconds, redact(done.output)), None


def _cause(done: Completed, timeout: float) -> str:
    if done.timed_out:
        return f"the build timed out at the time limit of {timeout:g} s"
    raise_for_machine_fault(done, "the build")
    said = _ERROR_LINE.findall(redact(done.stderr))
    # Where the backend raised nothing by name, its last line comes just before uv's own words.
    if not said and "backend returned an error" in done.stderr:
        said = redact(done.stderr).partition("\nerror: Failed to build")[0].splitlines()[1:]
    return said[-1].strip() if said else cause_of(done)
