"""Every rule of `verify`, static or live, for the reference page and for checking the codes of waivers."""

from wheellock.wheels.verify.checks.rule import Rule, rules_in
from wheellock.wheels.verify.checks.table import STATIC
from wheellock.wheels.verify.live import bats, code, install, session

LIVE = (install, session, code, bats)


def all_rules() -> list[Rule]:
    return [row for module in (*STATIC.values(), *LIVE) for row in rules_in(module)]
