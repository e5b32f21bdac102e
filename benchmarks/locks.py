"""``lock`` against loops of uv and pip-compile: on the replayed index, and at scale on a generated one."""

import os
import shutil
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from benchmarks.harness import DATA, SCRIPTS, WHEELLOCK, Case, Side, measure
from benchmarks.replay import ReplayedIndex, replayed_index
from tests.support.index import Index

Commands = Sequence[Sequence[str | Path]]

INPUTS = Path(__file__).with_name("inputs")
PYTHONS = ("3.10", "3.11", "3.12", "3.13")
LOCK = [WHEELLOCK, "lock", *(f"--python={python}" for python in PYTHONS)]
# With --python, uv does not search for an interpreter, which can take longer than its resolve.
UV = [SCRIPTS / "uv", "pip", "compile", "-q", "--generate-hashes", "--python", sys.executable]
IMPORTS = Side([[sys.executable, "-c", "import click, msgspec, packaging.requirements"]])
# Both sides see one index: uv does not read pip's settings.
ONE_INDEX = {"PIP_CONFIG_FILE": os.devnull, "PIP_FIND_LINKS": "", "PIP_EXTRA_INDEX_URL": ""}
NEW_LINE = "humanfriendly\n"
# For each input, a pin to upgrade. The ML input has no solution for Python 3.13.
UPGRADED = {
    "ml": "grpcio", "web": "pillow", "api": "asyncpg", "science": "requests", "airflow": "requests", "data": "requests",
}  # fmt: skip
LAYERS = (
    "pytest pytest-cov", "mypy types-requests", "ruff black", "sphinx furo", "mkdocs-material", "ipython",
    "pre-commit", "tox", "twine build", "factory-boy freezegun", "pandas openpyxl", "boto3", "locust", "bandit",
)  # fmt: skip


class Bench:
    """A folder with an input, its locks and its caches. ``files`` are any other files that the commands need."""

    def __init__(
        self, name: str, text: str, commands: Commands, index: ReplayedIndex | str, files: Mapping[str, str] = {}
    ) -> None:
        self.folder, self.text, self.commands = DATA / "locks" / name.replace(" ", "-"), text, commands
        self._index, self._files = index, files
        caches = ("WHEELLOCK_CACHE_DIR", "UV_CACHE_DIR", "PIP_CACHE_DIR", "PIP_TOOLS_CACHE_DIR")
        self.env = ONE_INDEX | {name: str(self.folder / "cache" / name) for name in caches}
        self.env |= {"PIP_INDEX_URL": index, "UV_INDEX_URL": index} if isinstance(index, str) else index.variables
        self._locked: dict[Path, bytes] = {}
        self._yesterday: Path | None = None

    def cold(self) -> Side:
        """With no lock and no cache."""
        return Side(self.commands, self.folder, self.env, self._empty)

    def warm(self, edit: str = "", commands: Commands = ()) -> Side:
        """With the locks of a cold run, and whatever is in the cache by then."""

        def prepare() -> None:
            if not self._locked:
                if not any(self.folder.glob("*.txt")) or (self.folder / "requirements.in").read_text() != self.text:
                    measure(self.cold())
                self._locked = {path: path.read_bytes() for path in self.folder.glob("*.txt")}
            for path, data in self._locked.items():
                path.write_bytes(data)
            (self.folder / "requirements.in").write_text(self.text + edit)

        return Side(commands or self.commands, self.folder, self.env, prepare)

    def next_day(self, *flags: str, edit: str = "", commands: Commands = ()) -> Side:
        """With the locks and the cache of a cold run whose pages have since gone stale."""

        def prepare() -> None:
            yesterday = self._yesterday or self._keep_stale_copy()
            shutil.rmtree(self.folder)
            shutil.copytree(yesterday, self.folder, symlinks=True)
            if edit:
                (self.folder / "requirements.in").write_text(self.text + edit)

        return Side([[*command, *flags] for command in commands or self.commands], self.folder, self.env, prepare)

    def _empty(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        for name, text in {"requirements.in": self.text, **self._files}.items():
            (self.folder / name).write_text(text)

    def _keep_stale_copy(self) -> Path:
        assert isinstance(self._index, ReplayedIndex)
        usual, self._index.max_age = self._index.max_age, 1
        measure(self.cold())
        time.sleep(self._index.max_age)
        self._index.max_age = usual
        self._yesterday = self.folder.with_name(f"{self.folder.name}.yesterday")
        shutil.rmtree(self._yesterday, ignore_errors=True)
        return shutil.copytree(self.folder, self._yesterday, symlinks=True)


def cases() -> Iterator[Case]:
    for tls in (False, True):
        with replayed_index(tls=tls) as index:
            for name in UPGRADED:
                yield from for_each_python(name, index, "TLS" if tls else "HTTP")
            if tls:
                yield from universal("data", index)
                yield from layered(index)
                yield against_pip_compile("web", index)
            for name in ("web", "api", "science", "data"):
                yield from readiness(name, index, "TLS" if tls else "HTTP")
    with closing(generated_index(2000)) as index:
        yield from at_scale(index)


def read_input(name: str) -> str:
    return (INPUTS / f"{name}-requirements.in").read_text()


def for_each_python(name: str, index: ReplayedIndex, transport: str) -> Iterator[Case]:
    pythons = ("3.9", *PYTHONS[:3]) if name == "ml" else PYTHONS
    lock = [WHEELLOCK, "lock", *(f"--python={python}" for python in pythons)]
    loop = [[*UV, "requirements.in", "--python-version", python, "-o", f"{python}.txt"] for python in pythons]
    text = read_input(name)
    ours, peer = Bench(name, text, [lock], index), Bench(f"{name}-uv", text, loop, index)
    yield from against_uv(f"{name} over {transport}", ours, peer, UPGRADED[name])
    if transport == "TLS":
        yield Case(f"lock --check {name}", ours.next_day("--check"), IMPORTS, "bare imports", "", 9)


def against_uv(name: str, ours: Bench, peer: Bench, upgraded: str) -> Iterator[Case]:
    yield Case(f"lock {name}: cold", ours.cold(), peer.cold(), "uv", "2x")
    for label, flags, edit, target in (
        ("-U", ["-U"], "", "2x"),
        ("-P one", ["-P", upgraded], "", "2x"),
        ("one line added", [], NEW_LINE, "1x; 1.5x when large"),
        ("unchanged", [], "", "2x"),
    ):
        sides = (each.next_day(*flags, edit=edit) for each in (ours, peer))
        yield Case(f"lock {name}: {label}", *sides, "uv", target)


def universal(name: str, index: ReplayedIndex) -> Iterator[Case]:
    """One file for four Pythons on three platforms."""
    platforms = (f"--platform={each}" for each in ("linux-x86_64", "macos-arm64", "windows-amd64"))
    lock = [*LOCK, *platforms, "-o", "requirements.txt"]
    compile_all = [*UV, "requirements.in", "--universal", "--python-version", PYTHONS[0], "-o", "requirements.txt"]
    text = read_input(name)
    peer = Bench("universal-uv", text, [compile_all], index)
    yield from against_uv(f"{name} in one file", Bench("one-file", text, [lock], index), peer, UPGRADED[name])
    # uv's own lock, once it is adopted.
    adopted = Bench("universal", text, [compile_all, [WHEELLOCK, "lock"]], index)
    for label, flags in (("-U", ["-U"]), ("-P one", ["-P", UPGRADED[name]]), ("unchanged", [])):
        ours = adopted.next_day(*flags, commands=[[WHEELLOCK, "lock"]])
        yield Case(f"lock {name} in uv's universal lock: {label}", ours, peer.next_day(*flags), "uv", "2x")


def layered(index: ReplayedIndex) -> Iterator[Case]:
    """A web service's lock, and fourteen more that are held to it."""
    files = {f"layer{at}.in": "\n".join(["-c requirements.txt", *names.split(), ""]) for at, names in enumerate(LAYERS)}
    stems = ["requirements", *(name.removesuffix(".in") for name in files)]
    families = "".join(f'[[lock]]\nsource = "{stem}.in"\noutput = "{stem}.txt"\n' for stem in stems)
    settings = {"wheellock.toml": f'pythons = ["3.12"]\n{families}'}
    loop = [[*UV, f"{stem}.in", "--python-version", "3.12", "-o", f"{stem}.txt"] for stem in stems]
    text = read_input("web")
    ours = Bench("layered", text, [[WHEELLOCK, "lock"]], index, files | settings)
    yield from against_uv(f"{len(stems)} layers", ours, Bench("layered-uv", text, loop, index, files), UPGRADED["web"])


def readiness(name: str, index: ReplayedIndex, transport: str) -> Iterator[Case]:
    """From a lock for the Python before."""
    text = read_input(name)
    ours = Bench(f"ready-{name}", text, [[WHEELLOCK, "lock", "--python=3.12"]], index)
    ready = ours.warm(commands=[[WHEELLOCK, "python", "ready", "3.13"]])
    with_lock, ready.statuses = ready.prepare, (0, 1)
    ready.prepare = lambda: (with_lock(), shutil.rmtree(ours.folder / "cache", ignore_errors=True))
    peer = Bench(f"ready-{name}-uv", text, [[*UV, "requirements.in", "--python-version", "3.13"]], index)
    yield Case(f"python ready {name} over {transport}: cold", ready, peer.cold(), "one uv compile", "2x")
    next_day = ours.next_day(commands=ready.commands)
    next_day.statuses = ready.statuses
    yield Case(f"python ready {name} over {transport}: next day", next_day, peer.next_day(), "one uv compile", "2x")


def against_pip_compile(name: str, index: ReplayedIndex) -> Case:
    """pip-compile is spared the hashes: on this index it would download every file for them."""
    lock = [WHEELLOCK, "lock", "--resolver=pip-tools", f"--python=3.{sys.version_info.minor}"]
    compile_one = [sys.executable, "-m", "piptools", "compile", "-q", "--allow-unsafe", "--strip-extras"]
    ours = Bench(f"{name}-pip-tools", read_input(name), [lock], index)
    peer = Bench(f"{name}-pip-compile", read_input(name), [compile_one], index)
    return Case(f"lock --resolver pip-tools {name}: cold", ours.cold(), peer.cold(), "pip-compile", "2x", 3)


def at_scale(index: Index) -> Iterator[Case]:
    platforms = ("linux-x86_64", "linux-aarch64", "musllinux-x86_64", "macos-arm64", "windows-amd64")
    lock = [*LOCK, *(f"--platform={each}" for each in platforms), "-o", "{python}_{platform}.txt"]
    bench = Bench("large", roots(2000), [lock], index.url)
    yield Case("lock, 2,000 pins for 20 targets: cold", bench.cold(), runs=1)
    yield Case("lock, 2,000 pins for 20 targets: one line added", bench.warm("newcomer\n"), runs=1)
    yield Case("lock --check, 2,000 pins for 20 targets", bench.warm(commands=[[*lock, "--check"]]), runs=3)
    for version in ("1.0", "2.0"):
        members = [f"member{number}" for number in range(300)]
        index.wheel("family", version, requires=[f"{member}=={version}" for member in members])
        for member in members:
            index.wheel(member, version)
    family = Bench("family", "family<2\n", [LOCK], index.url)
    moved = family.warm()
    moved.prepare = lambda: (family.warm().prepare(), (family.folder / "requirements.in").write_text("family>=2\n"))
    cold = Bench("family-cold", "family>=2\n", [LOCK], index.url).cold()
    yield Case("lock, a family of 300 pins moves", moved, cold, "a cold lock", "0.5x", 3)


def generated_index(size: int) -> Index:
    """A tree of packages, three versions each, with cache headers and PEP 658 metadata."""
    index = Index(max_age=600)
    index.wheel("newcomer")
    for number in range(size):
        children = [f"package{child}>=1" for child in range(size // 10 + 3 * number, size)[:3]]
        for version in ("1.0", "1.1", "2.0"):
            index.wheel(f"package{number}", version, requires=children)
    return index


def roots(size: int) -> str:
    return "".join(f"package{number}\n" for number in range(size // 10))
