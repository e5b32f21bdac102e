"""``verify`` beside ``auditwheel show``, and ``rename --verify`` beside the steps of TensorFlow's release script."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import DATA, SCRIPTS, WHEELLOCK, Case, Side
from benchmarks.rename import PLAT, generated, published, unrepaired

OUT = DATA / "verify"
# C, C++, Rust and Fortran, from 1 to 40 MB.
MID_SIZED = (
    "pyarrow==18.0.0",
    "duckdb==1.1.3",
    "grpcio==1.68.0",
    "h5py==3.12.1",
    "lxml==5.3.0",
    "matplotlib==3.9.2",
    "numpy==2.1.3",
    "pandas==2.2.3",
    "pillow==11.0.0",
    "psycopg2-binary==2.9.10",
    "sentencepiece==0.2.0",
    "scikit-learn==1.5.2",
    "scipy==1.14.1",
    "shapely==2.0.6",
    "tokenizers==0.20.3",
)


def cases() -> Iterator[Case]:
    yield beside_show("20 KB wheel", [generated("small", members=8)], "", runs=5)
    yield beside_show("200 KB wheel", [generated("medium", members=80)], "", runs=5)
    yield beside_show("15 mid-sized wheels", mid_sized(), "10x", runs=1)
    yield beside_show("tensorflow 2.16.1", [published("tensorflow", "2.16.1")], "10x", runs=3)
    yield beside_release_script()
    yield alone("live checks, 20 KB wheel", generated("small", members=8))
    yield alone("live checks, numpy 2.1.3", published("numpy", "2.1.3"))
    for members, runs in ((25_000, 3), (250_000, 1)):
        wheel = generated(f"members{members}", members)
        yield alone(f"static, a wheel of {members:,} members", wheel, "--static", runs=runs)
    for number in (10, 100):
        wheels = [generated(f"project{index}", 200, f"folder{number}") for index in range(number)]
        yield beside_show(f"{number} wheels of 450 KB", wheels, "", runs=1)
    for name in ("json", "junit", "github"):
        yield alone(
            f"static, a folder of 100 wheels, as {name}", wheels[0].parent, "--static", f"--format={name}", runs=1
        )


def beside_show(name: str, wheels: list[Path], target: str, runs: int) -> Case:
    ours = Side([verify("--static", *wheels)])
    peer = Side([[SCRIPTS / "auditwheel", "show", wheel] for wheel in wheels])
    return Case(f"verify --static: {name}", ours, peer, "auditwheel show", target, runs)


def beside_release_script() -> Case:
    wheel, venv = unrepaired("jaxlib", "0.4.35"), OUT / "venv"
    repaired = OUT / wheel.name.replace("linux_x86_64", f"{PLAT}.manylinux_2_17_x86_64")
    clear_output = partial(shutil.rmtree, OUT, ignore_errors=True)
    ours = Side([[WHEELLOCK, "rename", wheel, "--plat", PLAT, "-w", OUT, "--verify"]], prepare=clear_output)
    steps = [
        [SCRIPTS / "auditwheel", "repair", wheel, "--plat", PLAT, "-w", OUT],
        [SCRIPTS / "auditwheel", "show", repaired],
        [sys.executable, "-m", "venv", venv],
        [venv / "bin" / "python", "-m", "pip", "install", repaired],
        [venv / "bin" / "python", "-I", "-c", "import jaxlib"],
    ]
    peer = Side(steps, prepare=clear_output)
    # The median of three leaves out the round that warms the caches.
    return Case("rename --verify: jaxlib 0.4.35", ours, peer, "TensorFlow's steps", "5x", runs=3)


def alone(name: str, path: Path, *flags: str, runs: int = 3) -> Case:
    return Case(f"verify: {name}", Side([verify(path, *flags)]), runs=runs)


def verify(*arguments: str | Path) -> list[str | Path]:
    """The generated wheels are tagged linux_x86_64, as a build leaves them."""
    return [WHEELLOCK, "verify", "--ignore=platform-refused", *arguments]


def mid_sized() -> list[Path]:
    return [published(*pin.replace("-", "_").split("==")) for pin in MID_SIZED]
