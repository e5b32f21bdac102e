"""Versions that look like the project's Pythons and are not: those of packages, of PyPy, and in web addresses."""

from wheellock.pythons.sites.model import OTHER_INTERPRETER, Role, Site
from wheellock.pythons.sites.naming import OR_LATER
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import BUILD_FORMATS, Recognizer, Scope

PACKAGE = Site("a package's version", Role.KEEP)
EXAMPLE = Site("an example in a description", Role.KEEP)
WARNING = Site("the text of a warning that pytest filters", Role.KEEP)
LINK = Site("a link", Role.KEEP)
SEVERAL = Site("a name for several Pythons", Role.LOOK)
DOWNLOAD = Site("a web address", Role.LOOK, provides=True)

# Any name but the interpreter's, a variable's or a verb: h5py, opencv-python and python-dateutil are packages.
_PACKAGE = r"(?<![\w.${-])(?!(c?python|py|must|be|is)(?![\w.-]))[a-z][\w-]*+(?<!version)(\[[\w,-]*\])?"


class Lookalikes(Recognizer):
    """A phrase that says whose version this is."""

    scope = Scope.PHRASE
    formats = (*BUILD_FORMATS, "source", "prose")

    def site(self, place: Place) -> Site | None:
        if place.is_in_phrase_of_pypy:
            # PyPy has the project's floor, as it obeys requires-python too. A document's lists are left to Prose.
            return None if place.precedes(OR_LATER) or self.source.kind.name == "prose" else OTHER_INTERPRETER
        if self.source.kind.name in BUILD_FORMATS and place.follows(r"\b(e\.g\.|eg |for example)"):
            return EXAMPLE
        if "filterwarnings" in place.keys:
            return WARNING
        if _starts_name_of_several(place):
            return SEVERAL
        if place.key in ("rev", "uses") and place.follows(r"(@|rev: *)\W?v?$"):
            return PACKAGE
        if not place.mention.named and "/badge/" not in place.before and self._is_of_package(place):
            return PACKAGE
        if "://" not in place.before or not place.follows(r"https?://[^\s)>]*$") or place.follows(r"/badge/\S*$"):
            return None
        is_fetched = self.source.kind.name in BUILD_FORMATS and not place.follows(r"docs\.python\.org")
        return DOWNLOAD if is_fetched and place.is_python else LINK

    def _is_of_package(self, place: Place) -> bool:
        form = self.source.kind.name
        if form == "toml" and place.under(r"(dependencies|packages)\.(?!python(\.version)?$)(?!.*\.python$|if$)"):
            return True
        if not place.before.rstrip().endswith(("=", "<", ">")):
            return False
        if form == "yaml" and place.key == "dependencies" and place.follows(rf"{_PACKAGE} ?= ?$"):
            return True
        spaces = r"\s*" if form in BUILD_FORMATS else ""
        return place.follows(rf"{_PACKAGE}{spaces}([<>]=?|[=!~]=){spaces}$") and not place.follows(r"requires\W*$")


def _starts_name_of_several(place: Place) -> bool:
    """As in wheels_py39_310, which would come to name one Python twice."""
    mention = place.mention
    following = f"3{mention.python.minor + 1}"
    is_compact = mention.named and not mention.joint and not mention.braced and place.source.kind.name in BUILD_FORMATS
    return is_compact and place.after.startswith((f"_{following}", f"-{following}"))


RECOGNIZER = Lookalikes
