"""Commands that remove a Python. Aimed at the next one, they would remove a Python that is in use."""

import re
from collections import defaultdict
from functools import cached_property
from itertools import chain

from wheellock.pythons.sites.evidence import REACH
from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.sites.source import searcher
from wheellock.pythons.syntax.lines import command_before
from wheellock.pythons.syntax.tree import Kind, entries, innermost_record

REMOVAL = Site("a command that removes something", Role.LOOK)

_VERBS = (
    *("rm", "del", "rd ", "unlink", "uninstall", "remove", "purge", "prune", "erase", "kill", "clean", "absent"),
    *("dpkg", "pacman", "rpm", "rimraf"),
)
_REMOVES = r"""(?x)
    (?: (?<![\w-]) (?: rm | rmi | rmdir | rmtree | rmvirtualenv | rimraf | rd | del | (?:\w+-)?delete | unlink | erase
        | uninstall(?:-\w+)? | (?:auto)?(?:remove|purge) | Remove-Item | prune | git\ clean | (?:p|task)?kill(?:all)? )
      | \b (?: dpkg\ -[rP] | rpm\ -e\w* | pacman\ -r\w* )
      | \$\(RM\)
      | \s --(?:remove|purge|erase|uninstall|delete)
    ) [\s("'] [^;&|]* $   # The rest of the command is what it removes.
"""
_REMOVES_WHAT_IT_FOUND = r"\s(-delete|-exec(dir)? rm|xargs( -\S+)* (sudo )?rm)\b|\| *Remove-Item\b|\)\.(unlink|rmdir)\("
_VARIABLE = re.compile(r"\$[{(]?([A-Za-z_]\w*)")
_SETS_VARIABLE = r"""(?x) \bfor\ (\w+)\ in\b [^;]*$ | ^\s* (?:(?:export|local|readonly|ARG|ENV)\s+)? (\w+) \s*[:?]?= """


class Removals(Recognizer):
    """Such a command in a script, or within the settings of any tool."""

    scope = Scope.PHRASE
    cues = _VERBS

    def site(self, place: Place) -> Site | None:
        removes = (
            _removes(self._command_before(place))
            or place.precedes(_REMOVES_WHAT_IT_FOUND)
            or self._is_wanted_absent(place)
            or self._is_only_for_removal(place)
        )
        return REMOVAL if removes and place.is_python else None

    def _command_before(self, place: Place) -> str:
        """It may have started some lines above: in a folded string, in a list of arguments, or before a backslash."""
        text, end = self.source.text, place.mention.start
        for node in reversed(place.nodes):
            is_folded = self.source.kind.name == "yaml" and text[node.start] == ">"
            is_call = self.source.kind.name == "python" and node.kind is Kind.RECORD and node.name
            if is_folded or is_call:
                return " ".join(text[max(node.start, end - REACH) : end].split())
        return place.command

    def _is_wanted_absent(self, place: Place) -> bool:
        """As Ansible and Salt put it."""
        state = entries(innermost_record(place.nodes)).get("state") if "absent" in self.source.text else None
        return bool(state and self.source.value(state) == "absent")

    def _is_only_for_removal(self, place: Place) -> bool:
        """Whether it is the value of a variable that nothing reads but such commands."""
        variable = searcher(_SETS_VARIABLE)(place.before)
        name = variable[1] or variable[2] if variable else place.key
        commands = (command_before(self.source.text, start) for start in self._uses_of_variables.get(name, ()))
        acts = (command for command in commands if not command.lstrip().startswith(("echo ", "if ", "[")))
        first = next(acts, "")
        return all(map(_removes, chain([first], acts)))

    @cached_property
    def _uses_of_variables(self) -> dict[str, list[int]]:
        starts = defaultdict(list)
        for use in _VARIABLE.finditer(self.source.text):
            starts[use[1]].append(use.start())
        return starts


def _removes(command: str) -> bool:
    lowered = command.lower()
    return any(verb in lowered for verb in _VERBS) and bool(searcher(_REMOVES)(command))


RECOGNIZER = Removals
