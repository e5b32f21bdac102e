"""wheellock's own settings."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.syntax.tree import entries, innermost_record

PYTHONS = Site("settings", Role.LIST, binding=True, threading="t", declares=True)
LOCK_FAMILY = Site("lock family", Role.CHOICE, threading="t")
ONE_LOCK = Site("the Pythons of one lock", Role.SUBSET)
OTHER_SETTING = Site("a setting", Role.LOOK)


class OwnSettings(Recognizer):
    """wheellock.toml, or the table in pyproject.toml."""

    scope = Scope.SETTING
    formats = ("toml",)
    cues = ("wheellock",)

    def site(self, place: Place) -> Site | None:
        if not (place.under(r"^tool\.wheellock\.") or self.source.is_named(r"/[^/]*wheellock[^/]*$")):
            return None
        key = place.path.removeprefix("tool.wheellock.")
        if key == "pythons":
            return PYTHONS
        if key != "lock.pythons":
            return OTHER_SETTING if place.is_python else None
        output = entries(innermost_record(place.nodes)).get("output")
        return ONE_LOCK if output and "{python" not in self.source.value(output) else LOCK_FAMILY


RECOGNIZER = OwnSettings
