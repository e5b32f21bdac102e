"""A universal lock made by wheellock in this process, and by the real uv beside it."""

import re
import subprocess
import sys
from functools import cache
from itertools import product

from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.version import Version

from wheellock.core.platform import Platform
from wheellock.core.progress import Progress
from wheellock.core.python import Python
from wheellock.core.target import Target
from wheellock.index.policy import IndexPolicy, IndexSource
from wheellock.index.session import IndexSession
from wheellock.locks.formats.model import Pin
from wheellock.locks.inputs.model import Entry, Inputs
from wheellock.locks.resolve.request import Request, Rules, Upgrade
from wheellock.locks.universal.resolving import resolve_universal
from wheellock.locks.universal.rules import UniversalRules
from wheellock.locks.universal.search import solver
from wheellock.system.pip_settings import PipSettings
from wheellock.system.uv import uv_program

SYSTEMS = [
    ("linux", "Linux", "posix"),
    ("darwin", "Darwin", "posix"),
    ("win32", "Windows", "nt"),
    ("sunos5", "", "posix"),
]
MACHINES = [
    {
        **dict(zip(("sys_platform", "platform_system", "os_name"), system, strict=True)),
        "platform_machine": machine,
        "python_version": f"3.{minor}",
        "python_full_version": f"3.{minor}.{patch}",
        "implementation_name": implementation.lower(),
        "platform_python_implementation": implementation,
    }
    for system, machine, minor, patch, implementation in product(
        SYSTEMS, ("x86_64", "arm64"), range(10, 15), (0, 9), ("CPython", "PyPy")
    )
]


@cache
def machines_where(marker):
    return frozenset(at for at, machine in enumerate(MACHINES) if not marker or Marker(marker).evaluate(machine))


def installs(pins, extras=True):
    """For each release and extra, the machines that install it."""
    found = {}
    for pin in pins:
        for extra in "", *(pin.extras if extras else ()):
            found.setdefault((str(pin), extra), set()).update(machines_where(pin.marker))
    return {key: machines for key, machines in found.items() if machines}


def parse(text):
    """The pins of a lock in uv's format."""
    pins = []
    for block in re.findall(r"(?m)^\w.*\n(?: .*\n)*", text.rstrip() + "\n"):
        line, _, marker = block.splitlines()[0].removesuffix(" \\").partition(" ; ")
        requirement = Requirement(line)
        version = None if requirement.url else Version(line.rpartition("==")[2])
        hashes = frozenset(re.findall(r"sha256:(\w+)", block))
        via = tuple(sorted(re.findall(r"(?m)# (?:via|  ) ?(\S.*)$", block)))
        pin = Pin(
            requirement.name,
            version,
            hashes,
            requirement.url,
            marker or None,
            via,
            extras=frozenset(requirement.extras),
        )
        pins.append(pin)
    return pins


def lines(pins, extras=True):
    def line(pin):
        named = f"[{','.join(sorted(pin.extras))}]" if pin.extras and extras else ""
        return str(pin).replace(pin.name, pin.name + named, 1) + (f" ; {pin.marker}" if pin.marker else "")

    return [line(pin) for pin in pins]


class Universal:
    """A folder with a universal lock for Python 3.10 and up. ``runs`` counts how often wheellock has started uv."""

    def __init__(self, root, index, monkeypatch):
        self.root, self.index, self.runs = root, index, 0
        self.wanted, self.constraints, self.overrides = [], [], []
        run_uv = solver.run_uv

        def counted(*arguments, **options):
            self.runs += 1
            return run_uv(*arguments, **options)

        monkeypatch.setattr(solver, "run_uv", counted)

    def uv(self, *options, old=""):
        """The text that uv makes of the lock ``old``, or None if it finds no solution."""
        files = {"requirements.in": self.wanted, "constraints.in": self.constraints, "overrides.in": self.overrides}
        for name, content in {**files, "lock.txt": [old]}.items():
            (self.root / name).write_text("\n".join(content))
        command = "pip compile requirements.in -c constraints.in --override overrides.in -o lock.txt --universal"
        fixed = ["--python-version=3.10", "--generate-hashes", "--no-header", "--no-cache", "--python", sys.executable]
        arguments = [
            uv_program(),
            *command.split(),
            *fixed,
            "--no-python-downloads",
            "--index-url",
            self.index.url,
            *options,
        ]
        done = subprocess.run(arguments, cwd=self.root, capture_output=True, text=True)
        assert done.returncode == 0 or "No solution found" in done.stderr, done.stderr
        return None if done.returncode else (self.root / "lock.txt").read_text()

    def resolve(self, old="", *, names=(), everything=False, upgrade=None, rules=None, inputs=None, **options):
        """``options`` are fields of Request or of UniversalRules."""
        entries = [
            *(Entry(Requirement(each), "-r requirements.in", self.root) for each in self.wanted),
            *(Entry(Requirement(each), "-c constraints.in", self.root, constraint=True) for each in self.constraints),
            *(Entry(Requirement(each), "--override overrides.in", self.root, override=True) for each in self.overrides),
        ]
        universal = {key: options.pop(key) for key in UniversalRules.__struct_fields__ if key in options}
        request = Request(
            target=Target(Python.parse(options.pop("python", "3.10")), Platform.parse("linux-x86_64")),
            inputs=Inputs(entries, **(inputs or {})),
            policy=IndexPolicy((IndexSource(self.index.url),), (), {}, PipSettings()),
            path=self.root / "lock.txt",
            rules=Rules(**(rules or {})),
            upgrade=upgrade or Upgrade(everything=everything, names=frozenset(names)),
            **options,
        )
        with IndexSession(Progress()) as session:
            return resolve_universal(request, parse(old), session, UniversalRules(**universal))

    def lock(self, old="", **options):
        """The lines that wheellock makes of the lock ``old``."""
        resolution = self.resolve(old, **options)
        assert resolution.pins is not None, resolution
        return lines(resolution.pins)
