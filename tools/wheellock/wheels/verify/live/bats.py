"""Runs the user's bats suites, and makes a check of each test."""

import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec

from wheellock.core.config.wheels import WheelSettings
from wheellock.core.errors import CannotRunError
from wheellock.core.secrets import redact
from wheellock.core.wording import shown
from wheellock.system.process import Completed, run
from wheellock.wheels.verify.checks.rule import ERROR, Rule
from wheellock.wheels.verify.live.step import Step

TEST_FAILED = Rule("bats-failed", ERROR, "A bats test fails.", "Read the test's output; correct the wheel or the test.")
SUITE_BROKEN = Rule(
    "bats-incomplete",
    ERROR,
    "A bats suite has a syntax error, stops before its last test, or passes its time limit.",
    "Run bats on the suite to see why. If it is only slow, raise bats-timeout in the settings.",
)
SUITE_EMPTY = Rule("bats-empty", ERROR, "A bats suite has no tests.", "Add a @test, or take the suite off the list.")

# TAP and not JUnit: it keeps the tests that ended before a hang, and any bytes that a test printed.
_PLAN = re.compile(r"(?m)^1\.\.(\d+)$")
_RESULT = re.compile(
    r"""
    (?P<failed> not\  )? ok\ \d+\  (?P<name> .*? )
    (?: \ in\  (?P<milliseconds> \d+ ) ms )?
    (?: \ \#\  (?: (?P<skip> skip ) (?: \  (?P<reason> .* ) )? | timeout\ after\ \d+\ ?s ) )?
    """,
    re.VERBOSE,
)
_RUNS_AUDITWHEEL = re.compile(rb"(?m)^[^#\n]*-m\s+auditwheel")


class BatsTest(msgspec.Struct):
    """The result of one @test."""

    name: str
    failed: bool
    skip_reason: str | None
    seconds: float | None
    output: list[str]


def find_bats(settings: WheelSettings) -> str:
    if found := shutil.which(settings.bats_program or "bats"):
        return str(Path(found).absolute())
    message = f"the bats program is not {f'at {shown(settings.bats_program)}' if settings.bats_program else 'on PATH'}"
    fix = (
        "Install bats-core: `apt install bats`, `brew install bats-core`, `conda install -c conda-forge bats-core` "
        "or `npm install -g bats`. Or name it in the bats-program setting."
    )
    raise CannotRunError("no-bats", message, fix=fix)


def tools_for(suites: Iterable[Path]) -> list[str]:
    """Suites written for TensorFlow's script expect auditwheel in the first Python on PATH."""
    files = (file for suite in suites for file in (suite.glob("*.bats") if suite.is_dir() else [suite]))
    return ["auditwheel"] if any(_RUNS_AUDITWHEEL.search(file.read_bytes()) for file in files) else []


def run_suite(program: str, suite: Path, variables: dict[str, str], folder: Path, timeout: float) -> Iterator[Step]:
    command = [program, "--formatter", "tap", "--timing", "--print-output-on-failure", str(suite.absolute())]
    done = run(command, cwd=folder, env=variables, timeout=timeout)
    tests = parse_tap(redact(done.stdout))
    for test in tests:
        name = f"bats {suite.name}: {test.name}"
        if test.skip_reason is not None:
            yield Step(name, skip_reason=test.skip_reason or "the test gives no reason")
        else:
            problems = [TEST_FAILED.problem(f'the test "{test.name}" of {shown(suite)} failed')] if test.failed else []
            yield Step(name, problems, test.seconds, "\n".join(test.output))
    if trouble := _trouble(done, tests, timeout):
        rule, cause = trouble
        yield Step(f"bats {suite.name}", [rule.problem(f"the suite {shown(suite)} {cause}")], done.seconds, done.output)


def parse_tap(text: str) -> list[BatsTest]:
    """A failed test's output follows its result. What a test writes to descriptor 3 comes before."""
    tests: list[BatsTest] = []
    early: list[str] = []
    for line in text.split("\n"):
        if match := _RESULT.fullmatch(line):
            skip_reason = (match["reason"] or "") if match["skip"] and not match["failed"] else None
            seconds = int(match["milliseconds"]) / 1000 if match["milliseconds"] else None
            tests.append(BatsTest(match["name"], bool(match["failed"]), skip_reason, seconds, early))
            early = []
        elif line and not _PLAN.fullmatch(line):
            output = tests[-1].output if tests and tests[-1].failed else early
            output.append(line.removeprefix("#").removeprefix(" "))
    return tests


def _trouble(done: Completed, tests: list[BatsTest], timeout: float) -> tuple[Rule, str] | None:
    """What is wrong with a suite that its failed tests do not already say."""
    planned = int(plan[1]) if (plan := _PLAN.search(done.stdout)) else None
    if done.timed_out:
        return SUITE_BROKEN, f"hung in test {len(tests) + 1}: it timed out at the time limit of {timeout:g} s"
    if planned == 0 or (not tests and "Found no tests" in done.output):
        return SUITE_EMPTY, "is empty: it has no tests"
    if any(test.failed for test in tests) or (done.ok and planned and len(tests) >= planned):
        return None
    return SUITE_BROKEN, f"did not run to its end: bats exited {done.status} after {len(tests)} of its tests"
