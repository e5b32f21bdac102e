"""``why`` and ``audit`` against start-up, and ``outdated`` against a loop of uv, on the replayed index."""

import hashlib
import json
import random
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from shutil import rmtree

from benchmarks.harness import DATA, WHEELLOCK, Case, Side, measure
from benchmarks.locks import LOCK, ONE_INDEX, PYTHONS, UV, Bench, read_input
from benchmarks.replay import ReplayedIndex, replayed_index
from tests.support.advisories import affected, record, zipped
from tests.support.index import File, Index

START_UP = Side([[WHEELLOCK, "python", "add", "--help"]])
PINS, RECORDS = 2_000, 20_000
# Of the pins, this many have records, and of those one in ten is affected.
PINS_WITH_RECORDS = 200


def cases() -> Iterator[Case]:
    with replayed_index(tls=True) as index:
        for name, package in (("web", "urllib3"), ("science", "packaging"), ("data", "packaging")):
            yield from on_real_packages(name, package, index)
    with closing(Index(max_age=3600)) as server:
        yield from audits(server)


def on_real_packages(name: str, package: str, index: ReplayedIndex) -> Iterator[Case]:
    loop = [[*UV, "requirements.in", "--python-version", python, "-o", f"{python}.txt"] for python in PYTHONS]
    ours = Bench(f"outdated-{name}", read_input(name), [LOCK], index)
    peer = Bench(f"outdated-{name}-uv", read_input(name), loop, index)
    # To learn the versions, uv needs no hashes.
    upgrade = [[word for word in command if word != "--generate-hashes"] for command in loop]
    outdated = ours.next_day(commands=[[WHEELLOCK, "outdated"]])
    yield Case(f"outdated {name}: next day", outdated, peer.next_day("-U", commands=upgrade), "uv -U loop", "2x")
    sides = (
        without_cache(ours.next_day(commands=[[WHEELLOCK, "outdated"]])),
        without_cache(peer.next_day("-U", commands=upgrade)),
    )
    yield Case(f"outdated {name}: no cache", *sides, "uv -U loop", "2x")
    why = [[WHEELLOCK, "why", package]]
    yield Case(f"why {name}: first after lock", ours.next_day(commands=why), START_UP, "start-up", "0.5x", 9)
    yield Case(f"why {name}: again", ours.warm(commands=why), START_UP, "start-up", "0.5x", 9)


def without_cache(side: Side) -> Side:
    def prepare() -> None:
        side.prepare()
        rmtree(Path(side.env["WHEELLOCK_CACHE_DIR"]).parent)

    return Side(side.commands, side.cwd, side.env, prepare)


def audits(server: Index) -> Iterator[Case]:
    folder = large_project()
    url = server.url_of(server.publish(File("records-1.zip", (folder / "all.zip").read_bytes())))
    cache = DATA / "audit-cache"
    env = ONE_INDEX | {"WHEELLOCK_CACHE_DIR": str(cache), "PIP_INDEX_URL": server.url}
    for label, database in (("a zip", "all.zip"), ("an address", url), ("a folder", str(DATA / "audit-records"))):
        audit = [[WHEELLOCK, "audit", "--database", database]]
        first = Side(audit, folder, env, lambda: rmtree(cache, ignore_errors=True), statuses=(1,))
        yield Case(f"audit, {label}: first run", first, runs=1)
        cached = Side(audit, folder, env, statuses=(1,))
        measure(cached)
        yield Case(f"audit, {label}: cached", cached, START_UP, "start-up", "0.33x", 9)


def large_project() -> Path:
    """One hashed lock, and a database as a zip and as a folder."""
    folder, records = DATA / "audit", DATA / "audit-records"
    if (folder / "all.zip").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    records.mkdir(exist_ok=True)
    (folder / "requirements.in").write_text("".join(f"package{number}\n" for number in range(PINS // 10)))
    (folder / "requirements_lock_3_12.txt").write_text("".join(map(pin_text, range(PINS))))
    seeded = random.Random(14)
    invented = [invented_record(number, seeded) for number in range(RECORDS)]
    for each in invented:
        (records / f"{each['id']}.json").write_text(json.dumps(each))
    (folder / "all.zip").write_bytes(zipped(*invented))
    return folder


def pin_text(number: int) -> str:
    digests = (hashlib.sha256(f"{number} {file}".encode()).hexdigest() for file in range(4))
    hashes = "".join(f" \\\n    --hash=sha256:{digest}" for digest in digests)
    via = "-r requirements.in" if number < PINS // 10 else f"package{number // 10}"
    return f"package{number}==9.{number % 50}{hashes}\n    # via {via}\n"


def invented_record(number: int, seeded: random.Random) -> dict[str, object]:
    """Ten for each package, each with a list of versions as long as PyPI's records have on average."""
    package = number // 10
    name = f"package{package}" if package < PINS_WITH_RECORDS else f"other{package}"
    fixed = "10.0" if number % 100 == 0 else f"{seeded.randrange(1, 9)}.{seeded.randrange(20)}"
    versions = [f"0.{minor}.{patch}" for minor in range(10) for patch in range(5)]
    entry = affected(name, f"introduced=0 fixed={fixed}", versions=versions)
    return record(entry, id=f"DEMO-{number}", aliases=[f"CVE-2000-{number}"], details="An invented fault. " * 40)
