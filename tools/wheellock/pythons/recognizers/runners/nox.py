"""nox."""

import re
from collections.abc import Iterator, Sequence

from wheellock.core.python import Python
from wheellock.pythons.sites.jobs import Job, JobGroup
from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.naming import NEGATIVE
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer
from wheellock.pythons.syntax.tree import Kind, Node

SESSIONS = Site("nox", Role.CHOICE, binding=True)
DEFAULT_SESSIONS = Site("nox", Role.CHOICE)
PINNED = Site("a session with pins of its own", Role.SUSPECT)
TABLE = Site("a table by the session's Python", Role.CASE)

# A row of parametrize, such as ("3.9", "1.21").
_ROW = re.compile(r"""\(["']3\.\d+["'], *["']((?!3\.)\d[\d.]*)["']""")


class Nox(Recognizer):
    """A noxfile: the Pythons of its sessions, and the constants that hold them."""

    formats = ("python",)
    files = r"/noxfile[^/]*$"

    def site(self, place: Place) -> Site | None:
        if place.under(rf"(^|\.)if |{NEGATIVE}[^.]*$"):
            return None
        if place.under(r"^nox\.options\.sessions$") and place.follows(r"\w-$"):
            return DEFAULT_SESSIONS
        if place.follows(r"""\.notify\(\s*["'][\w-]+-$"""):
            return DEFAULT_SESSIONS
        if place.keys and any(f"{place.keys[0]}{way}session.python" in self.source.text for way in ("[", ".get(")):
            return TABLE if place.precedes(r"""^["']\s*:""") else None
        if place.under("python") and self._has_its_own_pin(place):
            return PINNED
        return SESSIONS if place.under("python|version") and place.is_python else None

    def _has_its_own_pin(self, place: Place) -> bool:
        """Whether it starts a row, and no row for another Python has the release that follows it."""
        if not (own := place.covering(_ROW)):
            return False
        statement = place.nodes[1]
        rows = _ROW.finditer(self.source.text, statement.start, statement.end)
        return all(row[0] == own[0] for row in rows if row[1] == own[1])

    def jobs(self, pythons: Sequence[Python]) -> Iterator[JobGroup]:
        constants = {node.name: node for node in self.source.root.children if node.name}
        for statement in self.source.root.children:
            for argument in self._python_arguments(statement):
                value = constants.get(self.source.value(argument).partition("=")[2].strip(), argument)
                name = self.source.text[statement.start : statement.end].partition("def ")[2].partition("(")[0]
                jobs = [Job.of({"python": self.source.value(leaf)}) for _, leaf in value.leaves()]
                yield JobGroup(name, [value], jobs, noun="session")

    def _python_arguments(self, statement: Node) -> Iterator[Node]:
        for call in statement.children:
            if call.kind is Kind.RECORD and call.name.endswith("session"):
                yield from (argument for argument in call.children if argument.name in ("python", "py"))


RECOGNIZER = Nox
