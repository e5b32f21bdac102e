"""Installs a wheel with its dependencies and extras, and tells its faults from an outage."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import msgspec

from wheellock.core.errors import CannotRunError
from wheellock.core.wording import shown
from wheellock.system.environments import Environment
from wheellock.system.pip_settings import PipSettings
from wheellock.system.process import Completed, run
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, Rule
from wheellock.wheels.verify.recorder import Recorder

INSTALL_FAILED = Rule(
    "install-failed",
    ERROR,
    "The installer refuses the wheel, or its dependencies cannot be resolved, built or matched to the lock's hashes.",
    "Correct the wheel or its Requires-Dist. If a pin of the lock is in the way, run `wheellock lock`.",
)
INCONSISTENT = Rule(
    "dependencies-inconsistent",
    ERROR,
    "Once all is installed, some package lacks a dependency or has the wrong version of one.",
    "Correct the requirements of the wheel, or of the extra that brought the clash.",
)

_OUTAGE = re.compile(
    r"Failed to fetch|error sending request|HTTP status|Request failed|could not be queried|lack of valid auth"
    r"|40[13] (?:Unauthorized|Forbidden)|network (?:timeout|connectivity)|Failed to read `--find-links`"
    r"|No space left|quota exceeded|File too large|Read-only file system|Permission denied|Too many open files"
)
_BUNDLED_PIP = "import ensurepip, pathlib; print(*pathlib.Path(*ensurepip.__path__).glob('_bundled/pip-*.whl'))"


class Dependencies(msgspec.Struct, frozen=True):
    """Where dependencies come from. ``pins`` has the requirement line of each package in ``lock``."""

    index: PipSettings
    pins: Mapping[str, str] = {}
    lock: Path | None = None


class Installer:
    """``links`` are the folders that hold the other projects of the same release."""

    def __init__(self, wheel: Wheel, environment: Environment, sources: Dependencies, links: Iterable[Path]) -> None:
        self._wheel, self._environment, self._index, self._lock = wheel, environment, sources.index, sources.lock
        constraints = environment.root / "pins.txt"
        constraints.write_text("".join(f"{line}\n" for line in sources.pins.values()), encoding="utf-8")
        # As addresses, because uv splits these values at spaces.
        self._sources = ["--constraints", constraints.as_uri(), *(f"--find-links={link.as_uri()}" for link in links)]

    def install(self, recorder: Recorder) -> bool:
        # Past the cache, which would keep an unpacked copy of every build that was ever verified.
        steps = [self._uv(["--no-cache", "--no-deps", "--offline", self._requirement()], PipSettings())]
        if steps[0].ok and self._wheel.has_dependencies:
            steps.append(self._uv([*self._sources, self._requirement()], self._index))
        return self._record(recorder, "", steps)

    def add_extra(self, recorder: Recorder, extra: str) -> bool:
        return self._record(recorder, f"[{extra}]", [self._uv([*self._sources, self._requirement(extra)], self._index)])

    def add_tools(self, tools: Sequence[str]) -> None:
        """Add pip, and other programs that a suite needs. Most Pythons carry a pip, which needs no index."""
        bundled = run([self._environment.python, "-I", "-c", _BUNDLED_PIP]).stdout.strip()
        done = self._uv([Path(bundled).as_uri() if Path(bundled).is_file() else "pip", *tools], self._index)
        if not done.ok:
            message = f"cannot install the tools that bats suites need: {_cause(done)}"
            raise CannotRunError("environment", message, fix="Check that the index in pip's settings has them.")

    def _requirement(self, extra: str = "") -> str:
        return f"{self._wheel.project}[{extra}] @ {self._wheel.path.absolute().as_uri()}"

    def _uv(self, arguments: Sequence[str], index: PipSettings) -> Completed:
        done = self._environment.install(["--quiet", *arguments], index)
        if done.status < 0 or (not done.ok and _OUTAGE.search(done.stderr)):
            fix = "Check the index, pip's settings and the free disk space, then run it again."
            raise CannotRunError("install-unable", f"the installation could not run: {_cause(done)}", fix=fix)
        return done

    def _record(self, recorder: Recorder, extra: str, steps: Sequence[Completed]) -> bool:
        last = steps[-1]
        pinned = f" with the pins of {shown(self._lock)}" if self._lock and (extra or len(steps) > 1) else ""
        faults = (
            []
            if last.ok
            else [INSTALL_FAILED.problem(f"{self._wheel.project}{extra} does not install{pinned}: {_cause(last)}")]
        )
        seconds = sum(step.seconds for step in steps)
        recorder.judge(f"install {extra}".strip(), faults, seconds=seconds)
        if last.ok:
            done = self._environment.check()
            # uv also remarks on the WHEEL files of other projects, which are not the user's to mend.
            clashes = [INCONSISTENT.problem(line) for line in done.stderr.splitlines() if "` requires " in line]
            if not done.ok and "incompatibilit" not in done.stderr:
                raise CannotRunError("install-unable", f"the dependencies could not be checked: {_cause(done)}")
            recorder.judge(f"dependencies {extra}".strip(), clashes, seconds=done.seconds)
        return last.ok


def _cause(done: Completed) -> str:
    """uv's chain of causes on one line."""
    text = re.sub(r"(?m)^\s*(?:error:|[^\w\s`]+ |[Cc]aused by:|cause:)", " ", done.stderr)
    return " ".join(text.split())[:2000] or f"uv ended with status {done.status}"
