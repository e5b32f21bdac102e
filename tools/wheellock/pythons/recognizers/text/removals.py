"""Commands that remove a Python. Aimed at the next one, they would remove a Python that is in use."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.sites.source import searcher

REMOVAL = Site("a command that removes something", Role.LOOK)

_VERBS = ("rm", "del", "unlink", "uninstall", "remove", "purge", "erase", "kill")
_REMOVES = r"""(?x) (?<![\w-])
    (?: rm | rmi | rmdir | rmtree | del | unlink | uninstall | (?:auto)?remove | Remove-Item | purge | erase | p?kill )
    [\s("'] [^;&|]* $   # The rest of the command is what it removes.
"""
_LONGEST_COMMAND = 1000


class Removals(Recognizer):
    """Such a command in a script, or within the settings of any tool."""

    scope = Scope.PHRASE
    cues = _VERBS

    def site(self, place: Place) -> Site | None:
        # The command may have started some lines above.
        lead = self.source.text[max(place.mention.start - _LONGEST_COMMAND, 0) : place.mention.start]
        command = lead.replace("\r", "").replace("\\\n", " ").rpartition("\n")[2]
        removes = searcher(_REMOVES)(command) or place.precedes(r"\s(-delete|-exec rm|xargs rm)\b")
        return REMOVAL if removes and place.is_python else None


RECOGNIZER = Removals
