"""``lock`` against loops of uv and pip-compile, on the real index and on loopback."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from benchmarks.harness import DATA, SCRIPTS, WHEELLOCK, Case, Side, measure
from tests.support.index import Index
from wheellock.core.python import Python
from wheellock.locks.resolve.search.resolvers import pip_tools_python
from wheellock.system.cache import cache_folder
from wheellock.system.interpreters import find_interpreter
from wheellock.system.pip_settings import read_pip_settings

INPUTS = Path(__file__).with_name("inputs")
PYTHONS = ("3.9", "3.10", "3.11", "3.12")
LOCK = [WHEELLOCK, "lock", *(f"--python={python}" for python in PYTHONS)]
IMPORTS = Side([[sys.executable, "-c", "import click, msgspec, packaging.requirements"]])
# Both sides see one index: uv does not read pip's settings.
ONE_INDEX = {"PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": "", "PIP_EXTRA_INDEX_URL": ""}


class Bench:
    """A folder with an input, its locks and its caches."""

    def __init__(self, name: str, text: str, commands: Sequence[Sequence[str | Path]], index: str | None) -> None:
        self.folder, self.text, self.commands = DATA / "locks" / name.replace(" ", "-"), text, commands
        caches = ("WHEELLOCK_CACHE_DIR", "UV_CACHE_DIR", "PIP_CACHE_DIR", "PIP_TOOLS_CACHE_DIR")
        self.env = ONE_INDEX | {name: str(self.folder / "cache" / name) for name in caches}
        if index := index or read_pip_settings().index_url:
            self.env |= {"PIP_INDEX_URL": index, "UV_INDEX_URL": index}
        self.locked: dict[Path, bytes] = {}

    def cold(self, *, keep_tools: bool = False) -> Side:
        """``keep_tools`` spares wheellock the install of pip-tools, which the peer is always spared."""

        def prepare() -> None:
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
            (self.folder / "requirements.in").write_text(self.text)
            if keep_tools:
                cache = Path(self.env["WHEELLOCK_CACHE_DIR"])
                cache.mkdir(parents=True)
                (cache / "environments").symlink_to(cache_folder("environments"))

        return Side(self.commands, self.folder, self.env, prepare)

    def warm(self, edit: str = "", commands: Sequence[Sequence[str | Path]] = ()) -> Side:
        def prepare() -> None:
            if not self.locked:
                if not any(self.folder.glob("*.txt")) or (self.folder / "requirements.in").read_text() != self.text:
                    measure(self.cold())
                self.locked = {path: path.read_bytes() for path in self.folder.glob("*.txt")}
            for path, data in self.locked.items():
                path.write_bytes(data)
            (self.folder / "requirements.in").write_text(self.text + edit)

        return Side(commands or self.commands, self.folder, self.env, prepare)


def cases() -> Iterator[Case]:
    for name, runs in (("ml", 3), ("web", 3), ("data", 3)):
        yield from against_uv(name, (INPUTS / f"{name}-requirements.in").read_text(), "iniconfig\n", None, runs)
    yield against_pip_compile("ml", (INPUTS / "ml-requirements.in").read_text(), None)
    for size in (20, 200):
        with closing(generated_index(size)) as index:
            yield from against_uv(f"loopback, {size} pins", roots(size), "newcomer\n", index.url, 3)
            # One disputed package is enough to need the resolver, which the plain tree does not.
            disputed = f"{roots(size)}picky\n"
            yield from islice(against_uv(f"loopback, {size} pins, disputed", disputed, "newcomer\n", index.url, 3), 2)
            if size == 20:
                yield against_pip_compile(f"loopback, {size} pins", roots(size), index.url)
                yield against_pip_compile(f"loopback, {size} pins, disputed", disputed, index.url)
    with closing(generated_index(2000)) as index:
        yield from at_scale(index)


def against_uv(name: str, text: str, edit: str, index: str | None, runs: int) -> Iterator[Case]:
    options = ["requirements.in", "-q", "--generate-hashes", "--no-python-downloads"]
    loop = [[SCRIPTS / "uv", "pip", "compile", *options, "--python-version", v, "-o", f"{v}.txt"] for v in PYTHONS]
    ours, peer = Bench(name, text, [LOCK], index), Bench(f"{name}-uv", text, loop, index)
    targets = ("2x", "2x", "10x") if index is None else ("", "", "")
    yield Case(f"lock {name}: cold", ours.cold(), peer.cold(), "uv loop", targets[0], runs)
    yield Case(f"lock {name}: one line added", ours.warm(edit), peer.warm(edit), "uv loop", targets[1], runs)
    yield Case(f"lock {name}: unchanged", ours.warm(), peer.warm(), "uv loop", targets[2], 1 if index is None else runs)
    check = ours.warm(commands=[[*LOCK, "--check"]])
    yield Case(f"lock --check {name}", check, IMPORTS, "bare imports", "1.5 times + 50 ms at most", 9)


def against_pip_compile(name: str, text: str, index: str | None) -> Case:
    options = ["-m", "piptools", "compile", "-q", "--generate-hashes", "--allow-unsafe", "--strip-extras"]
    pythons = PYTHONS[1:]
    interpreters = {each: find_interpreter(Python.parse(each)) for each in pythons}
    loop = [
        [pip_tools_python(found, read_pip_settings()), *options, "requirements.in", "-o", f"{python}.txt"]
        for python, found in interpreters.items()
        if found
    ]
    lock = [WHEELLOCK, "lock", "--resolver=pip-tools", *(f"--python={each}" for each in pythons)]
    ours, peer = Bench(f"{name}-ours", text, [lock], index), Bench(f"{name}-pip-compile", text, loop, index)
    cold, target = ours.cold(keep_tools=index is not None), "" if index else "2x"
    return Case(f"lock --resolver pip-tools {name}: cold", cold, peer.cold(), "pip-compile loop", target, 1)


def at_scale(index: Index) -> Iterator[Case]:
    platforms = ("linux-x86_64", "linux-aarch64", "musllinux-x86_64", "macos-arm64", "windows-amd64")
    lock = [*LOCK, *(f"--platform={each}" for each in platforms), "-o", "{python}_{platform}.txt"]
    bench = Bench("large", roots(2000), [lock], index.url)
    yield Case("lock, 2,000 pins for 20 targets: cold", bench.cold(), runs=1)
    yield Case("lock, 2,000 pins for 20 targets: one line added", bench.warm("newcomer\n"), runs=1)
    yield Case("lock --check, 2,000 pins for 20 targets", bench.warm(commands=[[*lock, "--check"]]), runs=3)


def generated_index(size: int) -> Index:
    """A tree of packages, three versions each, with cache headers and PEP 658 metadata."""
    index = Index(max_age=600)
    index.wheel("newcomer")
    index.wheel("picky", requires=[f"package{size - 1}<2"])
    for number in range(size):
        children = [f"package{child}>=1" for child in range(size // 10 + 3 * number, size)[:3]]
        for version in ("1.0", "1.1", "2.0"):
            index.wheel(f"package{number}", version, requires=children)
    return index


def roots(size: int) -> str:
    return "".join(f"package{number}\n" for number in range(size // 10))
