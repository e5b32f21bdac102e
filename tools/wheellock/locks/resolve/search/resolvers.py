"""uv and pip-tools, each asked only to choose versions."""

import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Protocol

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.errors import CannotRunError, UsageError
from wheellock.core.platform import host_platform
from wheellock.core.requirements import parse_requirement
from wheellock.core.secrets import redact
from wheellock.index.client import IndexClient
from wheellock.index.gateway import Mount
from wheellock.index.installer import tool_environment
from wheellock.locks.resolve.request import Request
from wheellock.system.interpreters import Interpreter, find_interpreter, how_to_get, own_interpreter
from wheellock.system.process import Completed, run
from wheellock.system.uv import clean_environment, run_uv

# New releases of pip often break pip-tools, so each Python gets a pair that is known to work.
_PAIRS = {(3, 8): ("pip-tools==7.5.2", "pip==25.0.1"), (3, 9): ("pip-tools==7.6.1", "pip==26.0.1")}
_NEWEST_PAIR = ("pip-tools==7.7.0", "pip==26.3.1")
_WORKING_TOGETHER = ("pip-tools>=7.7,<8", "pip>=26.2,<26.4")

_OPTIONS = ("wanted.in", "-c", "limits.in", "-o", "chosen.txt", "--quiet", "--no-header", "--no-annotate")
# uv exits 2 for every other failure.
_UV_NO_SOLUTION = 1
_LINES_OF_A_CRASH = 8

Versions = dict[str, Version]


class Problem(msgspec.Struct, frozen=True):
    """What a resolver is asked, as lines of requirements files."""

    requirements: Sequence[str]
    constraints: Sequence[str]
    preferences: Mapping[str, Version]


class Resolver(Protocol):
    """A program that chooses versions from the index that it is given."""

    def choose(self, problem: Problem, index: Mount) -> Versions | str:
        """The versions or, if there are none, the reason in words. The words are for people alone."""


def make_resolver(request: Request, index: IndexClient) -> Resolver:
    """Raises if the one that is asked for cannot serve the request."""
    return _Uv(request) if request.rules.resolver == "uv" else _PipTools(request, index)


class _Uv:
    """``uv pip compile``, which serves any target, as the stand-ins hide which it is."""

    def __init__(self, request: Request) -> None:
        self._options = ["--resolution", request.rules.resolution, *_pre_option(request)]

    def choose(self, problem: Problem, index: Mount) -> Versions | str:
        with tempfile.TemporaryDirectory(prefix="wheellock-") as name:
            folder = _written(problem, Path(name))
            arguments = ["pip", "compile", *_OPTIONS, *self._options, "--cache-dir", "cache"]
            done = run_uv([*arguments, "--python", sys.executable], cwd=folder, env=index.variables)
            return _chosen(folder) if done.ok else uv_conflict(done)


class _PipTools:
    """``pip-compile``, under the target's own Python."""

    def __init__(self, request: Request, index: IndexClient) -> None:
        target = request.target
        if target.platform.family != host_platform():
            message = f"pip-tools cannot lock for {target}: it serves only this machine's platform, {host_platform()}"
            raise UsageError("unserved-target", message, fix="Use --resolver uv, or run this on that platform.")
        if request.rules.resolution != "highest":
            message = f"pip-tools has no --resolution {request.rules.resolution}"
            raise UsageError("usage", message, fix="Use --resolver uv.")
        if not (interpreter := find_interpreter(target.python)):
            message = f"pip-tools cannot lock for {target}: it must run under Python {target.python}, and none is here"
            raise CannotRunError("no-interpreter", message, fix=f"{how_to_get(target.python)} Or use --resolver uv.")
        self._request, self._index, self._interpreter = request, index, interpreter

    def choose(self, problem: Problem, index: Mount) -> Versions | str:
        own = ["--allow-unsafe", "--strip-extras", "--no-config", "--cache-dir", "cache", *_pre_option(self._request)]
        command = [pip_tools_python(self._index, self._interpreter), "-m", "piptools", "compile", *_OPTIONS, *own]
        # pip-compile starts again for each preference that it must drop. uv finds those in one run.
        if problem.preferences:
            if isinstance(by_uv := _Uv(self._request).choose(problem, index), str):
                return by_uv
            possible = {name: pinned for name, pinned in problem.preferences.items() if by_uv.get(name) == pinned}
            problem = msgspec.structs.replace(problem, preferences=possible)
        with tempfile.TemporaryDirectory(prefix="wheellock-") as name:
            folder = _written(problem, Path(name))
            done = run(command, cwd=folder, env=clean_environment() | index.variables)
            if done.ok:
                return _chosen(folder)
        # pip-compile ends a conflict as it does a crash, with a traceback. uv knows which it was, and can explain it.
        if isinstance(explanation := _Uv(self._request).choose(problem, index), str):
            return explanation
        raise _crash("pip-tools", done)


def pip_tools_python(index: IndexClient, interpreter: Interpreter) -> str:
    """A Python of the interpreter's version that has pip-tools."""
    if interpreter == own_interpreter() and all(map(_is_installed, _WORKING_TOGETHER)):
        return sys.executable
    return str(tool_environment(index, interpreter, _PAIRS.get(interpreter.python.version, _NEWEST_PAIR)).python)


def uv_conflict(done: Completed) -> str:
    """uv's explanation of why a resolve has no solution. Any other failure raises."""
    if done.status != _UV_NO_SOLUTION:
        raise _crash("uv", done)
    output = redact(done.output)
    story = re.search(r"Because.*?(?=\n\s*hint:|\Z)", output, re.DOTALL)
    return "\n".join(map(str.strip, (story[0] if story else output).strip().splitlines()))


def _crash(program: str, done: Completed) -> CannotRunError:
    message = f"{program} failed: " + "\n".join(redact(done.output).splitlines()[-_LINES_OF_A_CRASH:])
    return CannotRunError("resolver-failed", message, fix="Try the other --resolver.")


def _is_installed(text: str) -> bool:
    requirement = parse_requirement(text)
    try:
        return version(requirement.name) in requirement.specifier
    except PackageNotFoundError:
        return False


def _pre_option(request: Request) -> list[str]:
    return ["--pre"] if request.inputs.pre else []


def _written(problem: Problem, folder: Path) -> Path:
    """Both programs take the pins of an existing output as preferences."""
    pins = [f"{name}=={pinned}" for name, pinned in problem.preferences.items()]
    for name, lines in ("wanted.in", problem.requirements), ("limits.in", problem.constraints), ("chosen.txt", pins):
        (folder / name).write_text("\n".join(lines), "utf-8")
    return folder


def _chosen(folder: Path) -> Versions:
    pins = re.findall(r"^([\w.-]+)===?(\S+)", (folder / "chosen.txt").read_text("utf-8"), re.MULTILINE)
    return {canonicalize_name(name): Version(pinned) for name, pinned in pins}
