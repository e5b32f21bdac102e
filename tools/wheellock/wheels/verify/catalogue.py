"""Every rule of `verify`, static or live, for the reference page and for checking the codes of waivers."""

from wheellock.wheels.verify.checks import sdist
from wheellock.wheels.verify.checks.rule import Rule, rules_in
from wheellock.wheels.verify.checks.table import STATIC
from wheellock.wheels.verify.live import bats, building, code, extensions, install, trial

LIVE = (building, install, trial, code, extensions, bats)
# The sections of the reference page: what each is about, and the modules that define its rules.
SECTIONS = {
    **{name: (module.__doc__, [module]) for name, module in (STATIC | {"sdist": sdist}).items()},
    "live": ("What shows once the wheel is installed and run, or the sdist is built.", list(LIVE)),
}


def live_codes() -> set[str]:
    return {row.code for module in LIVE for row in rules_in(module)}


def all_rules() -> list[Rule]:
    return [row for _, modules in SECTIONS.values() for module in modules for row in rules_in(module)]
