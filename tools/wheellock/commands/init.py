"""``init``: finds the project's layout, and writes it down as settings."""

import contextlib
import re
from collections.abc import Sequence
from typing import Any

import msgspec
import tomlkit
from msgspec.structs import replace

from wheellock.core.config import Config
from wheellock.core.config.loading import SETTINGS_FILE
from wheellock.core.config.locks import LockFamily
from wheellock.core.errors import InputError, UsageError
from wheellock.core.findings import note
from wheellock.core.plan import Change, Plan
from wheellock.core.python import Python
from wheellock.core.report import Report
from wheellock.core.text import read_text
from wheellock.core.toml import parse_toml
from wheellock.core.wording import listing, shown
from wheellock.locks.inputs.reading import read_inputs
from wheellock.locks.upgrade.nightlies import is_nightly, likely_successor
from wheellock.project.discovery import families_of_locks, family_to_start
from wheellock.project.project import Project
from wheellock.pythons.supported import supported_pythons

_USES_WHEEL = re.compile(rb"\$\{?(TF_)?WHEEL\b")


def plan_init(project: Project, given: Sequence[Python]) -> tuple[Report, Plan]:
    config = project.config
    if config.file:
        return Report(f"The settings are already in {shown(config.file)}. Nothing was changed."), Plan()
    names = project.files
    families = families_of_locks(config.root, names) or list(filter(None, [family_to_start(config.root, names)]))
    pythons = sorted(set(given) or _pythons(config, families))
    if not pythons:
        fix = "Name them: `wheellock init --python 3.12 --python 3.13`."
        raise UsageError("no-pythons", "found no list of supported Pythons", fix=fix)
    nightlies, suites = _nightlies(config, families), _suites(config, names)
    settings = {
        "pythons": list(map(str, pythons)),
        "lock": [_family_table(family, families, pythons) for family in families],
        "nightlies": nightlies,
        "wheels": {"bats": suites} if suites else {},
    }
    settings = {key: value for key, value in settings.items() if value}
    report = Report(f"Next: `wheellock {'lock' if families else 'python check'}`.", data={"settings": settings})
    report.lines.append(f"Pythons: {listing(pythons)}")
    report.lines += [f"Locks: {family.output}, from {listing(family.sources)}" for family in families]
    report.lines += [f"Suite: {suite}" for suite in suites]
    for name, successor in nightlies.items():
        message = f"took {successor} for the stable successor of {name}, going by its name"
        report.findings.append(note("guessed-successor", message, fix="If that is wrong, correct `nightlies`."))
    return report, _written(config, settings)


def _pythons(config: Config, families: Sequence[LockFamily]) -> set[Python]:
    """Locks are what the project builds with. They may also be for an odd job, such as the docs on one Python."""
    declared, locked = set(supported_pythons(config)), {python for family in families for python in family.pythons}
    return locked if len(locked) > 1 and locked >= declared else declared or locked


def _family_table(family: LockFamily, families: Sequence[LockFamily], pythons: Sequence[Python]) -> dict[str, Any]:
    shares_output = sum(other.output == family.output for other in families) > 1
    if list(family.pythons) == pythons and not shares_output:
        family = replace(family, pythons=())
    table, defaults = (msgspec.to_builtins(each, enc_hook=str) for each in (family, LockFamily()))
    return {key: value for key, value in table.items() if key in ("source", "output") or value != defaults[key]}


def _nightlies(config: Config, families: Sequence[LockFamily]) -> dict[str, str]:
    names = set()
    for family in families:
        with contextlib.suppress(InputError):  # `lock` is the one to report a broken input.
            names |= {entry.name for entry in read_inputs(config.root, family).entries}
    return {name: likely_successor(name) for name in sorted(names) if is_nightly(name, config.settings)}


def _suites(config: Config, names: Sequence[str]) -> list[str]:
    """Those that are about the wheel. Others may test the source tree, or reformat it."""
    suites = [name for name in names if name.endswith(".bats") and (config.root / name).is_file()]
    return [name for name in suites if "wheel" in name.lower() or _USES_WHEEL.search((config.root / name).read_bytes())]


def _written(config: Config, settings: dict[str, Any]) -> Plan:
    plan, shared = Plan(), config.root / "pyproject.toml"
    if shared.is_file():
        file = read_text(shared)
        parse_toml(file)
        table = "\n" + tomlkit.dumps({"tool": {"wheellock": settings}})
        gap = "" if file.text.endswith("\n") or not file.text else "\n"
        plan.edit(file, file.text + (gap + table).replace("\n", file.newline))
    else:
        plan.add(Change(config.root / SETTINGS_FILE, None, tomlkit.dumps(settings).encode()))
    return plan
