"""Installs a wheel with its dependencies and extras, and tells its faults from those of the machine."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name

from wheellock.core.errors import CannotRunError
from wheellock.core.secrets import redact
from wheellock.index.client import IndexClient
from wheellock.index.installer import Installer
from wheellock.system.environments import Environment
from wheellock.system.process import Completed, run
from wheellock.wheels.model.wheel import Wheel
from wheellock.wheels.verify.checks.rule import ERROR, WARNING, Rule
from wheellock.wheels.verify.live.context import LockedPackage, LockPins
from wheellock.wheels.verify.live.step import Step

INSTALL_FAILED = Rule(
    "install-failed",
    ERROR,
    "The installer refuses the wheel, or its dependencies cannot be resolved, built or matched to the lock's hashes. "
    "A warning under a Python that neither the project nor the wheel names.",
    "Correct the wheel or its Requires-Dist. If a pin of the lock is in the way, run `wheellock lock`.",
)
YANKED = Rule(
    "dependency-yanked",
    WARNING,
    "A plain install gets a yanked release, as it does only where a requirement pins exactly that one.",
    "Allow a version that is not yanked.",
)
INCONSISTENT = Rule(
    "dependencies-inconsistent",
    ERROR,
    "Once all is installed, some package lacks a dependency or has the wrong version of one.",
    "Correct the requirements of the wheel, or of the extra that brought the clash.",
)

# An index that fails raises in the gateway. These are what is left: the disk, and addresses that uv asks by itself.
_MACHINE_FAULT = re.compile(
    r"""
      error\ sending\ request
    | No\ space\ left | quota\ exceeded | File\ too\ large | Read-only\ file\ system
    | Too\ many\ open\ files | Permission\ denied\ \(os\ error
    """,
    re.VERBOSE,
)
_BUNDLED_PIP = "import ensurepip, pathlib; print(*pathlib.Path(*ensurepip.__path__).glob('_bundled/pip-*.whl'))"
_PROGRESS = re.compile(r"(?m)^ *(?:Using Python|Resolved|Download(?:ing|ed)|Building|Built|Prepared) .*\n")
# What uv puts before each link of a chain of causes: a word, or the branch of a tree.
_LINE_LABEL = re.compile(r"(?m)^\s*(?:error:|[Cc]aused by:|cause:|[^\w\s`]+ )")
_BUILD_LOG = re.compile(r" \[std(?:out|err)\] ")
_YANKED = re.compile(r"`(\S+)` is yanked")
_LONGEST_CAUSE = 2000


class WheelInstaller:
    """
    The installs into one environment: plain ones, or with the pins of ``lock``.

    ``siblings`` are the folders that hold the other projects of the same release.
    """

    def __init__(
        self,
        wheel: Wheel,
        environment: Environment,
        index: IndexClient,
        lock: LockPins | None,
        siblings: Sequence[Path],
    ) -> None:
        self._wheel, self._environment, self._siblings = wheel, environment, siblings
        self._index = index
        self._locked = lock.packages if lock else {}
        versions = {name: each.version for name, each in self._locked.items() if each.version and not each.url}
        self._installer = Installer(index, pins=versions)

    def install(self) -> Iterator[Step]:
        self._prefetch_pages()
        # Past the cache, which would keep an unpacked copy of every build that was ever verified.
        runs = [self._environment.install(["--quiet", "--no-cache", "--no-deps", self._requirement()])]
        if runs[0].ok and self._wheel.has_dependencies:
            runs.append(self._resolve(self._requirement()))
        return self._steps("", runs)

    def add_extra(self, extra: str) -> Iterator[Step]:
        return self._steps(f"[{extra}]", [self._resolve(self._requirement(extra))])

    @contextlib.contextmanager
    def with_tools(self, tools: Sequence[str]) -> Iterator[dict[str, str]]:
        """Add pip, and other programs that a suite needs. Yields the variables that lead that pip to the indexes."""
        # Most Pythons carry a pip, which needs no index.
        bundled = run([self._environment.python, "-I", "-c", _BUNDLED_PIP]).stdout.strip()
        pip = Path(bundled).as_uri() if Path(bundled).is_file() else "pip"
        done = self._installer.install(self._environment, ["--quiet", pip, *tools])
        if not done.ok:
            message = f"cannot install the tools that bats suites need: {cause_of(done)}"
            raise CannotRunError("environment", message, fix="Check that the index in pip's settings has them.")
        with self._installer.mounted() as mount:
            yield dict(mount.variables)

    def versions(self) -> dict[str, str]:
        """What is installed besides the wheel. A package that came from an address is marked so."""
        root = self._environment.root
        folders = [str(each) for pattern in ("lib/*/site-packages", "Lib/site-packages") for each in root.glob(pattern)]
        found = {
            canonicalize_name(each.name): each.version + (" (by address)" if each.read_text("direct_url.json") else "")
            for each in distributions(path=folders)
            if each.name
        }
        return {name: version for name, version in found.items() if name != self._wheel.project}

    def _prefetch_pages(self) -> None:
        """Unpacking a large wheel takes seconds, in which the index can answer for its dependencies."""
        for requirement in self._wheel.requirements:
            if not (requirement.marker or requirement.url):
                self._index.ahead(partial(self._index.project, canonicalize_name(requirement.name)))

    def _requirement(self, extra: str = "") -> str:
        return f"{self._wheel.project}[{extra}] @ {self._wheel.path.absolute().as_uri()}"

    def _resolve(self, requirement: str) -> Completed:
        # As addresses, because uv splits these values at spaces.
        arguments = [*(f"--find-links={folder.as_uri()}" for folder in self._siblings), requirement]
        if self._locked:
            constraints = self._environment.root / "pins.txt"
            constraints.write_text("".join(self._constraint(*each) for each in self._locked.items()), encoding="utf-8")
            arguments += ["--constraints", constraints.as_uri()]
        return self._installer.install(self._environment, arguments)

    def _constraint(self, name: str, package: LockedPackage) -> str:
        pin = f" @ {self._installer.local_address(package.url)}" if package.url else f"=={package.version}"
        return name + pin + "".join(f" --hash=sha256:{digest}" for digest in sorted(package.hashes)) + "\n"

    def _steps(self, extra: str, runs: Sequence[Completed]) -> Iterator[Step]:
        name, last, seconds = f"install {extra}".strip(), runs[-1], sum(each.seconds for each in runs)
        if not last.ok:
            raise_for_machine_fault(last, "the installation")
            # uv goes on with the whole log of a dependency's build, which belongs in the step's output.
            cause, *build_log = _BUILD_LOG.split(cause_of(last), maxsplit=1)
            problem = INSTALL_FAILED.problem(f"{self._wheel.project}{extra} does not install: {cause}")
            yield Step(name, [problem], seconds, redact(last.stderr) if build_log else None)
            return
        yield Step(name, (), seconds)
        done = self._environment.check()
        if not done.ok and "incompatibilit" not in done.stderr:
            raise CannotRunError("install-unable", f"the dependencies could not be checked: {cause_of(done)}")
        # uv also remarks on the WHEEL files of other projects, which are not the user's to mend.
        clashes = [INCONSISTENT.problem(line) for line in done.stderr.splitlines() if "` requires " in line]
        yanked = [] if self._locked else _YANKED.findall(last.stderr)
        clashes += [YANKED.problem(f"it installs {pin}, which is yanked") for pin in yanked]
        yield Step(f"dependencies {extra}".strip(), clashes, done.seconds)


def raise_for_machine_fault(done: Completed, work: str) -> None:
    if done.status < 0 or _MACHINE_FAULT.search(done.stderr):
        fix = "Check the network and the free disk space, then run it again."
        raise CannotRunError("install-unable", f"{work} could not run: {cause_of(done)}", fix=fix)


def cause_of(done: Completed) -> str:
    """uv's chain of causes on one line."""
    said = _PROGRESS.sub("", redact(done.stderr))
    text = _LINE_LABEL.sub(" ", said)
    return " ".join(text.split())[:_LONGEST_CAUSE] or f"uv ended with status {done.status}"
