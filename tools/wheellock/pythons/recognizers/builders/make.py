"""Makefiles. Their commands are the shell's."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.syntax.tree import Node

TARGET = Site("make target", Role.CHOICE)

_RULE = re.compile(r"([\w./-]+) *:(?!=)")
_NOT_IN_TARGETS = re.compile(r"[^\w./-]")


class Make(Recognizer):
    """The targets that are named after the Python that they run, wherever they are named."""

    scope = Scope.SETTING
    formats = ("script",)
    files = r"/makefile[^/]*$|\.mk$"

    def site(self, place: Place) -> Site | None:
        name = place.between(_NOT_IN_TARGETS)
        # A target may be a folder, with an interpreter in it.
        is_target = any(f"{name}/".startswith(f"{target}/") for target in self._rules)
        return TARGET if is_target else None

    def definitions(self) -> Mapping[str, Sequence[Node]]:
        return {target.rpartition("/")[2]: [rule] for target, rule in self._rules.items()}

    @cached_property
    def _rules(self) -> dict[str, Node]:
        found, within = {}, self.source.index.within
        for rule in self.source.root.children:
            target = _RULE.match(rule.name)
            titles = [one for one in within(rule) if target and one.start < rule.start + target.end()]
            if target and titles and any(one.named for one in within(rule, titles[0].python)):
                found[target[1]] = rule
        return found


RECOGNIZER = Make
