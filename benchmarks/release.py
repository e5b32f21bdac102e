"""``init``, ``release`` and each output format."""

import shutil
from collections.abc import Iterator
from contextlib import closing

from benchmarks.harness import DATA, WHEELLOCK, Case, Side
from benchmarks.locks import Bench, generated_index, roots
from benchmarks.versions import repository
from tests.support.dists import build_wheel
from wheellock.core.wording import count
from wheellock.report.formats import FORMATS

LOCK = [WHEELLOCK, "lock", "--python=3.12"]


def cases() -> Iterator[Case]:
    for size in (20, 2_000, 50_000):
        yield Case(f"init, {size:,} files", Side([[WHEELLOCK, "init", "--dry-run"]], repository(size)), runs=3)
    for size, wheels in ((20, 1), (200, 10), (2_000, 100)):
        with closing(generated_index(size)) as index:
            for name, version in (("edge-nightly", "1.0.dev1"), ("edge", "1.0")):
                index.wheel(name, version)
            yield from releasing(size, wheels, index.url)
    yield from formats()


def releasing(size: int, wheels: int, index: str) -> Iterator[Case]:
    bench = Bench(f"release-{size}", roots(size) + "edge-nightly\n", [LOCK], index)
    shutil.rmtree(bench.folder, ignore_errors=True)
    bench.warm().prepare()
    (bench.folder / "wheellock.toml").write_text('pythons = ["3.12"]\nnightlies.edge-nightly = "edge"\n')
    yield Case(f"release pin, {size:,} pins", bench.warm(commands=[[WHEELLOCK, "release", "pin", "--dry-run"]]), runs=3)
    for number in range(wheels):
        build_wheel(bench.folder / "dist", f"project{number}", requires=["package0"], requires_python=">=3.12")
    gate = bench.warm(commands=[[WHEELLOCK, "release", "check", "dist", "--static"]])
    yield Case(f"release check --static, {size:,} pins and {count(wheels, 'wheel')}", gate, runs=3)


def formats() -> Iterator[Case]:
    for size in (1_000, 10_000):
        files = {f"demo/part{number}/.DS_Store": "" for number in range(size)} | {"demo/__init__.py": ""}
        wheel = build_wheel(DATA / f"findings-{size}", files=files)
        for name in FORMATS:
            command = [WHEELLOCK, "verify", wheel, "--static", "--verbose", "--format", name]
            yield Case(f"--format {name}, {size:,} findings", Side([command]), runs=3)
