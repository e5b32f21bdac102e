"""Times wheellock and a peer in turn, in one run, and prints medians as a Markdown table."""

import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

SCRIPTS = Path(sysconfig.get_path("scripts"))
WHEELLOCK = SCRIPTS / "wheellock"
# Downloads and generated inputs are kept between runs.
DATA = Path(os.environ.get("WHEELLOCK_BENCHMARK_DATA") or Path(tempfile.gettempdir(), "wheellock-benchmarks"))

# A child inherits its parent's peak memory, so a small process of its own does the measuring.
STOPWATCH = """
import os, sys, time
started = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - started, usage.ru_maxrss, os.waitstatus_to_exitcode(status))
"""


@dataclass
class Side:
    """Commands that run one after another. ``prepare`` runs before each timing and is not timed."""

    commands: Sequence[Sequence[str | Path]]
    cwd: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    prepare: Callable[[], object] = lambda: None
    statuses: Sequence[int] = (0,)


@dataclass
class Case:
    """One row of the table. ``target`` is how many times faster than the peer wheellock should be."""

    name: str
    ours: Side
    peer: Side | None = None
    peer_name: str = ""
    target: str = ""
    runs: int = 5


def measure(side: Side) -> tuple[float, float]:
    """Seconds in all, and the peak resident MiB of the largest process."""
    side.prepare()
    env = {**os.environ, "PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}", **side.env}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed program has its bytecode.
    seconds, peak = 0.0, 0.0
    for command in side.commands:
        watched = [sys.executable, "-S", "-c", STOPWATCH, *command]
        done = subprocess.run(watched, cwd=side.cwd, env=env, capture_output=True, text=True, check=True)
        elapsed, kibibytes, status = done.stdout.split()
        if int(status) not in side.statuses:
            sys.exit(f"{command} exited {status}:\n{done.stderr[-3000:]}")
        seconds, peak = seconds + float(elapsed), max(peak, int(kibibytes) / 1024)
    return seconds, peak


def print_table(cases: Iterable[Case], runs: int | None = None) -> None:
    """``runs`` replaces each case's own number."""
    print("| case | wheellock | peak | peer | time | peak | times faster | target |\n" + "|---" * 8 + "|")
    for case in cases:
        sides = [side for side in (case.ours, case.peer) if side]
        rounds = [[measure(side) for side in sides] for _ in range(runs or case.runs)]
        medians = [
            [statistics.median(column) for column in zip(*each, strict=True)] for each in zip(*rounds, strict=True)
        ]
        cells = [f"{seconds:.2f} s | {peak:.0f} MiB" for seconds, peak in medians]
        peer = f"{case.peer_name} | {cells[1]} | {medians[1][0] / medians[0][0]:.2f}" if case.peer else "| | |"
        print(f"| {case.name} | {cells[0]} | {peer} | {case.target} |", flush=True)
