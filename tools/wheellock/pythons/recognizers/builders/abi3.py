"""The stable ABI's minimum, as maturin and PyO3, setuptools and scikit-build-core set it."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope
from wheellock.pythons.syntax.tree import innermost_record

MINIMUM = Site("stable ABI's minimum", Role.FLOOR)
FEATURE = Site("a feature that the crate offers", Role.KEEP)
UNCLEAR = Site("a stable ABI's minimum", Role.LOOK)

_SETTING = r"""(?x) abi3-py$                          # PyO3's feature.
    | (?:py.limited.api|py-api) \W* cp$               # setuptools and scikit-build-core."""
# cp39-abi3, and the same tag as setuptools' get_tag returns it.
_BEFORE_TAG = r"""^(-abi3\b|["'], *["']abi3["'])"""


class StableAbi(Recognizer):
    """The oldest Python that an abi3 wheel serves, which need not be the one that builds it."""

    scope = Scope.PHRASE
    cues = ("abi", "limited", "py-api")

    def site(self, place: Place) -> Site | None:
        if place.mention.hexadecimal:
            return UNCLEAR if place.under(r"(^|\.)if .*\d") else MINIMUM
        if place.follows(r"--assume-minimum-abi3[ =]$"):
            return MINIMUM
        if not place.mention.named or place.under(r"(^|\.)if "):
            return None
        if place.under(r"^features\.abi3-py3"):
            return FEATURE
        # A matrix may build several.
        if place.follows(_SETTING) or place.precedes(_BEFORE_TAG):
            return None if place.run > 1 else MINIMUM
        if place.under(r"(^|[._-])abi3?([_-]\w+)?$") and self._is_built_with_newer(place):
            return MINIMUM
        return UNCLEAR if place.follows(r"limited[-_]api|py[-_]api") else None

    def _is_built_with_newer(self, place: Place) -> bool:
        """As in {python: "3.11", abi: cp39}."""
        record = innermost_record(place.nodes)
        return bool(record and any(one.python > place.mention.python for one in self.source.index.within(record)))


RECOGNIZER = StableAbi
