"""GitHub's forms for new issues."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.syntax.tree import entries

MENU = Site("a menu of Pythons", Role.CASE)
EXAMPLE = Site("an example in a form", Role.KEEP)


class IssueForms(Recognizer):
    """A form, in which only a menu that asks for the reporter's Python follows the project."""

    scope = Scope.PHRASE
    formats = ("yaml",)
    files = r"/issue_template/"

    def site(self, place: Place) -> Site | None:
        labels = [label for node in place.nodes if (label := entries(node).get("label"))]
        asks_for_python = any("python" in self.source.value(label).lower() for label in labels)
        return MENU if place.key == "options" and asks_for_python and place.run > 2 else EXAMPLE


RECOGNIZER = IssueForms
