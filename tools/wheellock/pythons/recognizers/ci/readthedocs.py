"""Read the Docs."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer

OLD_KEY = Site("a key that Read the Docs replaced by build.tools.python, and that ends at 3.8", Role.LOOK)
_LAST_MINOR = 8


class ReadTheDocs(Recognizer):
    """Its settings. The Python under ``build.tools`` is a pin like any other."""

    formats = ("yaml",)
    files = r"/\.?readthedocs\.ya?ml$"

    def site(self, place: Place) -> Site | None:
        is_old_key = place.path == "python.version" and place.mention.python.minor == _LAST_MINOR
        return OLD_KEY if is_old_key else None


RECOGNIZER = ReadTheDocs
