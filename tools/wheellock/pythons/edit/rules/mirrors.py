"""Lists that nothing shows to be of Pythons, except that they have just the project's versions."""

from collections.abc import Sequence

from wheellock.core.python import Python
from wheellock.pythons.sites.model import NOT_A_PYTHON
from wheellock.pythons.sites.naming import Subject
from wheellock.pythons.sites.place import Use
from wheellock.pythons.syntax.file_kinds import PROSE

_FEWEST = 3


def mirrors(use: Use, pythons: Sequence[Python]) -> bool:
    """Whether the mention is in such a list. One that is named for another product, or pins one, is not."""
    place = use.place
    if use.site is not NOT_A_PYTHON or not place.source.kind.parse or place.source.kind is PROSE:
        return False
    series, versions = place.membership[1], {python.version for python in pythons}
    if not series or len(versions) < _FEWEST or {python.version for python in series.members} != versions:
        return False
    evidence = place.evidence
    is_named_for_another = evidence.is_whole_value and evidence.name_says is Subject.OTHER and not series.keyed
    is_pinned = use.mention.patch or evidence.is_used or place.follows(r"\w([:=@]=?|\{[^}]*)$")
    return bool(use.mention.joint) and not is_named_for_another and not is_pinned
