"""uv and pip-tools, each asked only to choose versions."""

import os
import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import msgspec
from packaging.utils import canonicalize_name
from packaging.version import Version

from wheellock.core.config.locks import ResolverName
from wheellock.core.errors import CannotRunError, UsageError
from wheellock.core.platform import host_platform
from wheellock.core.requirements import plain
from wheellock.core.target import Target
from wheellock.index.gateway import NO_PROXY
from wheellock.index.policy import IndexPolicy
from wheellock.locks.inputs.model import Entry
from wheellock.system.environments import cached_environment
from wheellock.system.interpreters import Interpreter, find_interpreter, how_to_get, own_interpreter
from wheellock.system.pip_settings import PipSettings
from wheellock.system.process import Completed, run
from wheellock.system.uv import clean_environment, run_uv

# New releases of pip often break pip-tools, so each Python gets a pair that is known to work.
_PAIRS = {(3, 8): ("pip-tools==7.5.2", "pip==25.0.1"), (3, 9): ("pip-tools==7.6.1", "pip==26.0.1")}
_NEWEST_PAIR = ("pip-tools==7.7.0", "pip==26.3.1")
_OPTIONS = ("wanted.in", "-c", "limits.in", "-o", "chosen.txt", "--quiet", "--no-header", "--no-annotate")


class Conflict(msgspec.Struct, frozen=True):
    explanation: str

    @property
    def names(self) -> set[str]:
        """Every word of the explanation that could be a package."""
        return {canonicalize_name(word) for word in re.findall(r"[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?", self.explanation)}


class Resolver(Protocol):
    def compile(self, folder: Path, index_url: str, options: Sequence[str]) -> Conflict | None:
        """Run in ``folder``, with options that both programs take."""


def choose(resolver: Resolver, entries: Sequence[Entry], index_url: str, *, pre: bool) -> dict[str, Version] | Conflict:
    with tempfile.TemporaryDirectory(prefix="wheellock-") as name:
        folder = Path(name)
        wanted = [plain(entry.requirement) for entry in entries if not entry.constraint]
        limits = [f"{entry.name}{entry.requirement.specifier}" for entry in entries if entry.constraint]
        (folder / "wanted.in").write_text("\n".join(wanted), "utf-8")
        (folder / "limits.in").write_text("\n".join(limits), "utf-8")
        if conflict := resolver.compile(folder, index_url, [*_OPTIONS, *["--pre"] * pre]):
            return conflict
        chosen = re.findall(r"^([\w.-]+)===?(\S+)", (folder / "chosen.txt").read_text("utf-8"), re.MULTILINE)
    return {canonicalize_name(name): Version(version) for name, version in chosen}


def make_resolver(name: ResolverName, target: Target, sources: IndexPolicy) -> Resolver:
    return _Uv() if name == "uv" else _PipTools(target, sources)


class _Uv:
    def compile(self, folder: Path, index_url: str, options: Sequence[str]) -> Conflict | None:
        arguments = ["pip", "compile", *options, "--cache-dir", "cache", "--python", sys.executable]
        # The gateway answers only when it has, and has its own time limit.
        env = {**NO_PROXY, "UV_INDEX_URL": index_url, "UV_HTTP_TIMEOUT": "3600"}
        done = run_uv(arguments, cwd=folder, env=env)
        if done.ok:
            return None
        if found := re.search(r"No solution found.*?(Because.*?)(?:\n\s*hint:|\Z)", done.stderr, re.DOTALL):
            return Conflict("\n".join(map(str.strip, found[1].strip().splitlines())))
        raise _crashed("uv", done)


class _PipTools:
    def __init__(self, target: Target, sources: IndexPolicy) -> None:
        if target.platform.family != host_platform():
            message = f"pip-tools cannot lock for {target}: it serves only this machine's platform, {host_platform()}"
            raise UsageError("unserved-target", message, fix="Use --resolver uv, or run this on that platform.")
        if not (interpreter := find_interpreter(target.python)):
            message = f"pip-tools cannot lock for {target}: it must run under Python {target.python}, and none is here"
            raise CannotRunError("no-interpreter", message, fix=f"{how_to_get(target.python)} Or use --resolver uv.")
        self._interpreter, self._sources = interpreter, sources

    def compile(self, folder: Path, index_url: str, options: Sequence[str]) -> Conflict | None:
        own = ["--allow-unsafe", "--strip-extras", "--no-config", "--cache-dir", "cache"]
        pip = {"PIP_INDEX_URL": index_url, "PIP_CONFIG_FILE": os.devnull, "PIP_NO_INPUT": "1", "PIP_TIMEOUT": "3600"}
        python = pip_tools_python(self._interpreter, self._sources.of_the_machine())
        command = [python, "-m", "piptools", "compile", *options, *own]
        done = run(command, cwd=folder, env=clean_environment() | NO_PROXY | pip)
        if done.ok:
            return None
        if "DistributionNotFound" not in done.stderr and "ResolutionImpossible" not in done.stderr:
            raise _crashed("pip-tools", done)
        # pip-compile tells a conflict as a traceback of its last step; uv tells the whole of it in words.
        return _Uv().compile(folder, index_url, options) or Conflict(done.stderr.strip().splitlines()[-1])


def pip_tools_python(interpreter: Interpreter, supply: PipSettings) -> str:
    """A Python of the interpreter's version that has pip-tools."""
    if interpreter == own_interpreter():
        return sys.executable
    return str(cached_environment(interpreter, _PAIRS.get(interpreter.python.version, _NEWEST_PAIR), supply).python)


def _crashed(program: str, done: Completed) -> CannotRunError:
    message = f"{program} failed: " + "\n".join(done.output.splitlines()[-8:])
    return CannotRunError("resolver-failed", message, fix="Try the other --resolver.")
