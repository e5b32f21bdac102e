"""
On seeded random graphs, wheellock against uv alone, against pip, and against every solution, found by brute force.

DIFFERENTIAL_ROUNDS=2000 makes a longer run.
"""

import os
import random
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from wheellock.system.uv import uv_program

ROUNDS = int(os.environ.get("DIFFERENTIAL_ROUNDS", "60"))
PIP_TOOLS_ROUNDS = 3 + ROUNDS // 100
LIMITS = ("", "", "", "", "", "<3", "<2", ">=2", "==2", "!=3", "==1", ">2", ">=3rc1")
MARKERS = ("", "", "", "", "", "python_version >= '3'", "sys_platform == 'nowhere'", "extra == 'more'")


@dataclass
class Published:
    requires: list
    kind: str
    yanked: bool
    capped: bool


@dataclass
class World:
    """A few packages, an input, and perhaps the pins of an old lock."""

    packages: dict = field(default_factory=dict)
    lines: list = field(default_factory=list)
    pins: dict = field(default_factory=dict)

    def solutions(self, chosen=None):
        """Every set of versions that meets the input, with nothing to spare."""
        chosen = chosen or {}
        demands = self.demands(chosen)
        if any(each.name in chosen and not each.specifier.contains(chosen[each.name], True) for each in demands):
            return
        if name := next((each.name for each in demands if each.name not in chosen), None):
            for version in self.packages[name]:
                yield from self.solutions({**chosen, name: version})
        else:
            yield chosen

    def demands(self, chosen):
        demands, followed = [Requirement(line) for line in self.lines], set()
        for demand in demands:
            for extra in ["", *demand.extras] if demand.name in chosen else []:
                if (demand.name, extra) not in followed:
                    followed.add((demand.name, extra))
                    needs = self.packages[demand.name][chosen[demand.name]].requires
                    demands += [each for each in needs if not each.marker or each.marker.evaluate({"extra": extra})]
        return demands

    def rules_differ(self, solution):
        """The documented rules under which wheellock refuses what uv takes, or the other way about."""
        fresh = [self.packages[name][version] for name, version in solution.items() if self.pins.get(name) != version]
        return {
            *("yank" for each in fresh if each.yanked),
            *("Requires-Python cap" for each in fresh if each.capped),
            *("sdist that does not build" for each in fresh if each.kind == "broken"),
        }

    def moved(self, solution):
        return {name for name, version in solution.items() if self.pins.get(name, version) != version}

    def best(self, solutions):
        """The solution with the newest version of every package, if there is one and no special rule bears on it."""
        is_special = any(
            self.rules_differ(each) or any("rc" in version for version in each.values()) for each in solutions
        )
        for one in [] if is_special or self.pins else solutions:
            if all(Version(one[name]) >= Version(other[name]) for other in solutions for name in one.keys() & other):
                return one
        return None


def random_world(seed, index):
    chance, world = random.Random(seed), World()
    names = [f"r{seed}p{number}" for number in range(chance.randint(3, 6))]
    is_plain = chance.random() < 0.5

    def requirement(name):
        limit = chance.choice(LIMITS[:-1] if is_plain else LIMITS)
        return name + chance.choice(("", "", "", "[more]")) + limit

    for at, name in enumerate(names):
        versions = ["1", "2", "3"] if is_plain or chance.random() < 0.7 else ["1", "2", chance.choice(("3rc1", "4rc1"))]
        for version in versions:
            # Mostly downwards, with the odd cycle.
            others = [
                each for to, each in enumerate(names) if to != at and chance.random() < (0.4 if to > at else 0.07)
            ]
            texts = ["; ".join(filter(None, (requirement(each), chance.choice(MARKERS)))) for each in others]
            kind = chance.choices(["wheel", "sdist", "broken"], [90, 10, 0 if is_plain else 1])[0]
            yanked, capped = (not is_plain and chance.random() < 0.08 for _ in range(2))
            fields = {"yanked": yanked, "requires_python": "<3" if capped else None}
            if kind == "broken":
                index.sdist(name, version, dynamic="1 / 0", **fields)
            elif kind == "sdist" and "extra" not in str(texts):
                index.sdist(name, version, requires=texts, **fields)
            else:
                index.wheel(name, version, requires=texts, headers=["Provides-Extra: more"], **fields)
            published = Published([Requirement(each) for each in texts], kind, yanked, capped)
            world.packages.setdefault(name, {})[version] = published
    world.lines = [requirement(name) for name in chance.sample(names[:4], chance.randint(1, 3))]
    if chance.random() < 0.4:
        for name in chance.sample(names, chance.randint(1, len(names))):
            version = chance.choice(list(world.packages[name]))
            if world.packages[name][version].kind != "broken" and not world.packages[name][version].capped:
                world.pins[name] = version
    return world


def uv_alone(world, index, folder):
    (folder / "uv.in").write_text("\n".join(world.lines))
    (folder / "uv.txt").write_text("\n".join(f"{name}=={version}" for name, version in world.pins.items()))
    options = ["--no-config", f"--cache-dir={folder / 'uv'}", f"--python={sys.executable}", f"--index-url={index.url}"]
    done = subprocess.run(
        [uv_program(), "pip", "compile", "uv.in", "-o", "uv.txt", *options], cwd=folder, capture_output=True
    )
    return None if done.returncode else dict(re.findall(r"(?m)^(\w+)==(\S+)", (folder / "uv.txt").read_text()))


def check(world, solutions, by_uv, answer):
    """What must hold of an answer by any path. Gives what kind of round it was."""
    usual = [each for each in solutions if not world.rules_differ(each)]
    if answer.obstacle:
        assert answer.obstacle.code == "build-failed"
        return "a first choice does not build"
    if answer.pins is None:
        assert not usual
        assert by_uv is None or world.rules_differ(by_uv)
        return "no solution"
    assert answer.pins in solutions
    assert world.rules_differ(answer.pins) <= {"yank"}
    exact = {each.name for each in world.demands(answer.pins) if str(each.specifier).startswith("==")}
    for name, version in answer.pins.items():
        assert not world.packages[name][version].yanked or name in exact or world.pins.get(name) == version
    if moved := world.moved(answer.pins):
        stable = [each for each in usual if "rc" not in "".join(v for n, v in each.items() if world.pins.get(n) != v)]
        assert not [each for each in stable if world.moved(each) < moved], "a pin moved needlessly"
        return "pins move"
    if best := world.best(solutions):
        assert answer.pins == best
        return "one best answer"
    return "pins stay" if world.pins else "several answers"


def test_random_graphs(resolving, no_shortcut, index, project, tmp_path):
    seen, lines = Counter(), []
    for seed in range(ROUNDS):
        world = random_world(seed, index)
        solutions, by_uv = list(world.solutions()), uv_alone(world, index, tmp_path)
        locked = " ".join(f"{name}=={version}" for name, version in world.pins.items()) or None
        print(f"seed {seed}: {world.lines}, {locked}")

        runs = resolving.runs.total()
        answer = resolving(world.lines, locked=locked)
        kind = check(world, solutions, by_uv, answer)
        seen[kind] += 1
        if answer.pins and resolving.runs.total() == runs:
            seen["by the shortcut alone"] += 1
        if kind in ("one best answer", "several answers"):
            seen["as uv alone"] += answer.pins == by_uv
        if kind == "one best answer":
            assert answer.pins == by_uv

        with pytest.MonkeyPatch.context() as patch:
            no_shortcut(patch)
            runs = resolving.runs["uv"]
            check(world, solutions, by_uv, resolving(world.lines, locked=locked))
            assert resolving.runs["uv"] > runs
            if kind == "one best answer" and len(answer.pins) > 2 and seen["by pip-tools"] < PIP_TOOLS_ROUNDS:
                assert resolving(world.lines, rules={"resolver": "pip-tools"}).pins == answer.pins
                seen["by pip-tools"] += 1

        # The rounds have no name in common, so one run of pip judges them all. It would build each sdist.
        packages = (answer.packages or {}).values()
        if all(file.is_wheel for package in packages for file in package.files.values()):
            for each in packages:
                hashes = "".join(f" --hash=sha256:{digest}" for digest in each.files)
                lines.append(f"{each.name}{sorted(each.extras) or ''}=={each.version}{hashes}".replace("'", ""))

    print(seen)
    project.install(project.write("\n".join(lines), "all.txt"))
    kinds = ("no solution", "pins move", "pins stay", "one best answer", "several answers", "by the shortcut alone")
    assert all(seen[kind] for kind in kinds), seen
    assert resolving.runs["pip-tools"] == PIP_TOOLS_ROUNDS
    assert len(lines) > ROUNDS
