"""maturin's interpreters. Its stable ABI is in abi3.py."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

INTERPRETERS = Site("maturin", Role.CHOICE, binding=True, spaced=True)


class Maturin(Recognizer):
    """The value of --interpreter or -i, written out or in a matrix."""

    scope = Scope.SETTING
    formats = ("yaml", "script")
    cues = ("maturin",)

    def site(self, place: Place) -> Site | None:
        is_in_record = place.under(r"\bmatrix\.include\.interpreter$") and "--interpreter" in self.source.text
        is_maturins = place.key == "args" or "maturin" in place.command
        option = "(--interpreter|\\s-i)" if is_maturins else "--interpreter"
        is_argument = place.follows(rf"""{option}[ =]['"]?([\w.]+ )*$""")
        return INTERPRETERS if (is_in_record or is_argument) and place.mention.joint == "." else None


RECOGNIZER = Maturin
