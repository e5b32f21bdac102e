"""``python add``, ``drop`` and ``check`` on generated repositories, beside ``git grep``."""

import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import DATA, WHEELLOCK, Case, Side
from tests.support.bazel_repo import bzlmod_layout, write

PYTHONS = ["3.10", "3.11", "3.12", "3.13"]
# JAX has about 2,000 files, and 30 MB of text.
SIZES = (20, 2_000, 5_000, 50_000)
WORKFLOW = (
    """\
on: push
jobs:
  test:
    strategy:
      matrix:
        python: ["3.10", "3.11", "3.12", "3.13"]
    runs-on: ubuntu-latest
    steps:
"""
    + "      - run: pytest --shard 3\n" * 100
)


def source(chance: random.Random) -> str:
    """About 15 kB of code, full of numbers that are no Python."""
    return "".join(f"    result_{n} = compute(values[{n}], scale={chance.uniform(0, 40):.2f})\n" for n in range(300))


def repository(size: int) -> Path:
    folder = DATA / f"repository-{size}"
    if not (folder / ".git/index").exists():
        chance = random.Random(size)
        texts = [source(chance) for _ in range(200)]
        files = {f"src/package_{n // 50}/module_{n % 50}.py": chance.choice(texts) for n in range(size)}
        workflows = {f".github/workflows/test_{n}.yml": WORKFLOW for n in range(size // 100 + 1)}
        write(folder, files | workflows | bzlmod_layout(PYTHONS))
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
        subprocess.run(["git", "add", "."], cwd=folder, check=True)
    return folder


def cases() -> Iterator[Case]:
    yield Case("start-up", Side([[WHEELLOCK, "python", "add", "--help"]]))
    for size in SIZES:
        folder, runs = repository(size), 3 if size > 5_000 else 5
        for verb, version in (("add", "3.14"), ("drop", "3.10")):
            ours = Side([[WHEELLOCK, "python", verb, version, "--dry-run", "--no-lock"]], folder)
            peer = Side([["git", "grep", "-F", version]], folder, statuses=(0, 1))
            target = "10 times git grep, plus start-up" if verb == "add" else ""
            yield Case(f"python {verb}, {size:,} files", ours, peer, "git grep", target, runs)
        for verb in ("check", "list"):
            yield Case(f"python {verb}, {size:,} files", Side([[WHEELLOCK, "python", verb]], folder), runs=runs)
