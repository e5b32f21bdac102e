"""On random graphs that fork, wheellock locks what `uv pip compile --universal` does."""

import os
import random
from collections import Counter

from tests.locks.universal.support import Universal, installs, lines, parse

# Set the variable to try more.
SEEDS = range(int(os.environ.get("UNIVERSAL_SEEDS", "12")))
NAMES = "abcdefghi"
MARKERS = [
    "sys_platform == 'win32'",
    "sys_platform != 'win32'",
    "platform_system == 'Darwin'",
    "os_name == 'nt'",
    "python_version < '3.11'",
    "python_version >= '3.12'",
    "python_full_version <= '3.11.0a6'",
    "python_version < '3.9'",
    "platform_python_implementation != 'PyPy'",
    "implementation_name == 'cpython'",
    "sys_platform == 'linux' and platform_machine == 'x86_64'",
    "python_version < '3.13' or sys_platform == 'darwin'",
]
SPLITS = [
    ("python_version < '3.12'", "python_version >= '3.12'"),
    ("sys_platform == 'linux'", "sys_platform != 'linux'"),
]


def requirements(rng, name):
    extra = rng.choice(["", "", "", "[x]", "[x,y]"])
    if rng.random() < 0.08:
        low, high = rng.choice(SPLITS)
        return [f"{name}{extra}<2; {low}", f"{name}>=2; {high}"]
    bound = rng.choice(["", "", "", "", "", ">=1", ">=2", "<4", "!=3.0"])
    return [f"{name}{extra}{bound}" + (f"; {rng.choice(MARKERS)}" if rng.random() < 0.35 else "")]


def dependencies(rng, name):
    later = [each for each in NAMES if each > name]
    found = []
    for needed in rng.sample(later, min(len(later), rng.randint(0, 3))):
        extra = rng.choice(["", "", "x", "y"])
        for text in requirements(rng, needed):
            requirement, _, marker = text.partition("; ")
            condition = f"({marker}) and " if marker else ""
            found.append(f"{requirement}; {condition}extra == '{extra}'" if extra else text)
    if rng.random() < 0.2:
        found.append(f"{name}[y]; extra == 'x'")
    return found


def publish(rng, index, needs, versions):
    """A release mostly needs what the one before it did."""
    for name in NAMES:
        for version in versions:
            if name not in needs or rng.random() < 0.3:
                needs[name] = dependencies(rng, name)
            is_first = version == "1.0"
            options = {
                "requires": needs[name],
                "requires_python": None if is_first else rng.choice([None, None, ">=3.8,<3.14", ">=3.11", ">=3.12.1"]),
                "yanked": not is_first and rng.random() < 0.05,
            }
            spelled = version if is_first or rng.random() < 0.9 else f"{version}rc1"
            index.wheel(name, spelled, headers=["Provides-Extra: x", "Provides-Extra: y"], **options)


def compare(seed, universal, tally):
    rng, needs = random.Random(seed), {}
    publish(rng, universal.index, needs, ["1.0", "2.0"])
    universal.wanted = [each for name in rng.sample(NAMES[:6], 3) for each in requirements(rng, name)]
    universal.constraints = [f"{rng.choice(NAMES)}<4; {rng.choice(MARKERS)}"] if rng.random() < 0.2 else []
    universal.overrides = [f"{rng.choice(NAMES[3:])}<3"] if rng.random() < 0.15 else []
    keep_extras, mode = rng.random() < 0.5, rng.choice(["highest"] * 8 + ["lowest-direct", "lowest"])
    flags = [f"--resolution={mode}", "--no-strip-extras" if keep_extras else "--strip-extras"]

    def step(kind, old, *more, **options):
        theirs, before = universal.uv(*flags, *more, old=old), universal.runs
        ours = universal.resolve(old, keep_extras=keep_extras, rules={"resolution": mode}, **options)
        where = f"seed {seed}, {kind}, {universal.wanted} {universal.constraints} {universal.overrides} {more}"
        assert (ours.pins is None) == (theirs is None), f"{where}: {ours}"
        if theirs is None:
            tally["no solution"] += 1
            return None
        is_kept = lines(ours.pins, keep_extras) == lines(parse(old))
        # uv may redo a lock that still fits a changed input. It then only merges forks.
        if is_kept and kind == "changed" and installs(parse(theirs)) != installs(parse(old)):
            pinned = {line.partition(" ; ")[0] for line in lines(parse(old), extras=False)}
            assert {str(pin) for pin in parse(theirs)} <= pinned, where
            tally["uv redid a sound lock"] += 1
            return theirs
        expected = parse(old if kind == "sound" else theirs)
        assert installs(ours.pins, keep_extras) == installs(expected), where
        assert {str(pin): pin.hashes for pin in ours.pins} == {str(pin): pin.hashes for pin in expected}, where
        # A marker is spelled as uv spells it, or else as the old lock did.
        spellings = {(pin.name, pin.marker) for pin in (*expected, *parse(old))}
        assert {(pin.name, pin.marker) for pin in ours.pins} <= spellings, where
        if lines(ours.pins, keep_extras) == lines(expected):
            assert [pin.via for pin in ours.pins] == [pin.via for pin in (parse(old) if is_kept else expected)], where
        else:
            assert sorted(lines(ours.pins, keep_extras)) != sorted(lines(expected)), where
            assert kind not in ("new", "sound"), where
            tally["old spelling kept"] += 1
        tally[kind, "with uv" if universal.runs > before else "without uv"] += 1
        tally["forked"] += len({pin.name for pin in expected}) < len({str(pin) for pin in expected})
        return theirs

    if not (old := step("new", "")):
        return
    publish(rng, universal.index, needs, ["3.0", "4.0"])
    # Given its own lock, uv may fork otherwise and move a pin for no reason. Go on from where it has settled.
    if (old := step("sound", old)) != universal.uv(*flags, old=old):
        return
    names = sorted({pin.name for pin in parse(old)})
    for name in rng.sample(names, min(2, len(names))):
        step("-P", old, "-P", name, names=[name])
    step("-U", old, "-U", everything=True)
    universal.wanted = [*universal.wanted[1:], *requirements(rng, rng.choice(NAMES))]
    step("changed", old)


def test_locks_what_uv_does(tmp_path, make_index, monkeypatch):
    tally = Counter()
    for seed in SEEDS:
        compare(seed, Universal(tmp_path, make_index(), monkeypatch), tally)
    assert not tally["sound", "with uv"]
    paths = [(kind, way) for kind in ("-P", "changed") for way in ("with uv", "without uv")]
    assert all(tally[each] for each in (*paths, ("sound", "without uv"), "forked")), tally
