from collections import Counter

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.support.locking import OWN
from wheellock.core.platform import host_platform
from wheellock.core.progress import Progress
from wheellock.core.target import Target
from wheellock.index.policy import IndexPolicy, IndexSource
from wheellock.index.session import IndexSession
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry, Inputs
from wheellock.locks.resolve.request import Request, Rules
from wheellock.locks.resolve.resolving import resolve
from wheellock.locks.resolve.search import resolvers
from wheellock.system.pip_settings import PipSettings


class Resolving:
    """Calls the resolver in this process. ``runs`` counts how often each program was run."""

    def __init__(self, index, folder):
        self.indexes, self.folder, self.runs = [index], folder, Counter()

    def request(self, lines, *, locked=None, overrides=(), constraints=(), platform=None, rules=None, **fields):
        """``locked`` has pins, or is a text such as "app==1 lib==2"."""
        path = self.folder / "requirements.in"
        entries = [
            Entry(Requirement(text), "-r requirements.in", path, number, **role)
            for texts, role in [(lines, {}), (overrides, {"override": True}), (constraints, {"constraint": True})]
            for number, text in enumerate(texts.split() if isinstance(texts, str) else texts, 1)
        ]
        if isinstance(locked, str):
            locked = [Pin(name, Version(version)) for name, version in (each.split("==") for each in locked.split())]
        return Request(
            target=Target(OWN, platform or host_platform()),
            inputs=Inputs(entries),
            policy=IndexPolicy(tuple(IndexSource(each.url) for each in self.indexes), (), {}, PipSettings()),
            path=self.folder / "requirements.txt",
            locked=locked and {pin.name: pin for pin in locked},
            rules=Rules(**(rules or {})),
            **fields,
        )

    def __call__(self, lines, **fields):
        with IndexSession(Progress()) as session:
            [resolution] = resolve([self.request(lines, **fields)], session)
        return Answer(resolution)


class Answer:
    """A resolution, with its versions as text (None if there are none) and the codes of its findings."""

    def __init__(self, resolution):
        self.packages, self.obstacle, self.findings = resolution.packages, resolution.obstacle, resolution.findings
        self.pins = self.packages and {name: str(each.version) for name, each in self.packages.items()}
        self.codes = sorted(each.code for each in self.findings if each.severity != "note")


@pytest.fixture
def resolving(index, tmp_path, monkeypatch):
    resolving = Resolving(index, tmp_path)

    def count(name, function):
        def counted(*arguments, **options):
            resolving.runs[name] += 1
            return function(*arguments, **options)

        return counted

    monkeypatch.setattr(resolvers, "run_uv", count("uv", resolvers.run_uv))
    monkeypatch.setattr(resolvers, "run", count("pip-tools", resolvers.run))
    return resolving


@pytest.fixture
def no_shortcut(monkeypatch):
    """Call it to have every search go to the resolver."""

    def no_shortcut(patch=monkeypatch):
        patch.setattr("wheellock.locks.resolve.search.shortcut.MOST_REJECTIONS", 0)
        patch.setattr("wheellock.locks.resolve.search.solver.Solver._evident", lambda *_: None)

    return no_shortcut
