"""Where no resolver is run, the versions are those that a resolver would have chosen."""

import random
import re

from tests.support.locking import OWN

VERSIONS = ("1.0", "2.0", "3.0")
LIMITS = ("", "", "", "", "<3", "<2", ">=2", "==2.0", "!=3.0")


def test_random_graphs_lock_as_under_uv_alone(project, index):
    chance = random.Random(3)
    for round_ in range(12):
        names = [f"p{round_}x{number}" for number in range(5)]
        for at, name in enumerate(names):
            for version in VERSIONS:
                below = [each for each in names[at + 1 :] if chance.random() < 0.4 and version != "1.0"]
                index.wheel(name, version, requires=[each + chance.choice(LIMITS) for each in below])
        project.write(f"{names[0]}\n{names[1]}\n")
        project.lock()
        flags = ["--no-cache", "--no-config", f"--python-version={OWN}", f"--index-url={index.url}"]
        project.run("uv", "pip", "compile", "requirements.in", "-o", "uv.txt", *flags)
        assert project.pins() == dict(re.findall(r"(?m)^(\w+)==(\S+)", (project.root / "uv.txt").read_text()))


def test_pip_tools_is_not_installed_where_there_is_nothing_to_choose(project, index, other_python):
    index.wheel("app", requires=["lib<2"]), index.wheel("lib", "1.0"), index.wheel("lib", "2.0")
    project.write("app\n")
    project.resolver = "pip-tools"
    project.lock(pythons=[other_python], env={"WHEELLOCK_CACHE_DIR": project.root / "cache"})
    assert project.pins(other_python) == {"app": "1.0", "lib": "1.0"}
    assert not (project.root / "cache/environments").exists()
